"""A linear model's coefficients with each category's levels set against a reference level.

A one-hot level's own coefficient says nothing: any amount can move between all the levels and the
intercept. Only the differences between levels reach a prediction.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from runner.steps.table import ENCODED_FROM, FeatureTable


@dataclass(frozen=True, eq=False)
class IndicatorColumns:
    """The columns that mark the levels of one category."""

    names: list[str]
    labels: list[str]
    """Each level's contrast, in words."""
    low: np.ndarray
    step: np.ndarray
    """A column is `low`, or `low + step` at its own level: 0 and 1, unless it was scaled."""
    reference: int | None
    """The position of the reference level, or None if it has no column."""


def indicator_columns(table: FeatureTable) -> Iterator[IndicatorColumns]:
    """Those of the table that a model gets."""
    if ENCODED_FROM not in table.blocks or "encoded" not in table.blocks:
        return
    categories, encoded = table.blocks[ENCODED_FROM], table.blocks["encoded"]
    values = encoded.values.tocsc() if sparse.issparse(encoded.values) else encoded.values
    by_source = defaultdict(list)
    for at, source in enumerate(encoded.sources):
        by_source[source].append(at)
    for index, category in enumerate(categories.names):
        related = by_source[categories.sources[index]]
        own = [at for at in related if encoded.names[at].startswith(f"{category}_")]
        levels = categories.values[:, index], categories.levels[index].categories
        names = [encoded.names[at] for at in own]
        if own and (found := _indicators(category, names, values[:, own], *levels)):
            yield found


def _indicators(
    category: str, names: list[str], values: Any, codes: np.ndarray, known: pd.Index
) -> IndicatorColumns | None:
    """None unless each column has two values, and no row has the higher one twice."""
    low = np.zeros(len(names)) if sparse.issparse(values) else values.min(axis=0)
    marked = sparse.coo_array(values - low if low.any() else values)
    step = np.ones(len(names))
    step[marked.col] = marked.data
    if (step[marked.col] != marked.data).any() or len(np.unique(marked.row)) < marked.nnz:
        return None
    levels, reference = [name.removeprefix(f"{category}_") for name in names], None
    unmarked = np.unique(np.delete(codes, marked.row))
    if not len(unmarked):
        # A rare reference would shift every contrast by its own noise.
        sizes = np.bincount(marked.col)
        reference = int(np.argmax(sizes >= sizes.max() / 2)) if len(names) > 2 else 0
        base = levels[reference]
    elif len(unmarked) == 1 and not np.isnan(unmarked[0]):
        base = known[int(unmarked[0])]
    else:
        base = "the rest"
    labels = [f"{category}: {level} vs {base}" for level in levels]
    return IndicatorColumns(names, labels, low, step, reference)


def contrasted(coefficients: pd.DataFrame, categories: list[IndicatorColumns]) -> pd.DataFrame:
    """The same model, with its intercept (the first row) at the reference levels."""
    values, labels = coefficients.to_numpy(float, copy=True), coefficients.index.to_numpy(object)
    labels, kept = labels.copy(), np.ones(len(values), dtype=bool)
    for category in categories:
        rows = coefficients.index.get_indexer(category.names)
        values[0] += category.low @ values[rows]
        values[rows] *= category.step[:, None]
        labels[rows] = category.labels
        if category.reference is not None:
            base = values[rows[category.reference]].copy()
            values[0] += base
            values[rows] -= base
            kept[rows[category.reference]] = False
    return pd.DataFrame(values[kept], labels[kept], coefficients.columns)
