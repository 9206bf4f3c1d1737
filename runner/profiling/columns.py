"""Each column on its own: its summary, its frequency table, and the same within groups."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from runner.profiling import numbers
from runner.profiling.transforms import Transform, suggest_transform
from runner.stats.ordered import value_counts
from runner.stats.variance import Variety
from runner.wording import label_text

MOST_LEVELS = 100
MOST_GROUPS = 50
FEW_VALUES = 20
TALLIED = ("numeric", "categorical")  # names, identifiers and prose stay out of the report
OTHER, MISSING = "(other)", "(missing)"


@dataclass(frozen=True, eq=False)
class Description:
    summary: dict[str, Any]
    frequencies: pd.Series
    transform: Transform | None = None


def describe(column: pd.Series, kind: str) -> Description:
    if kind != "numeric":
        counts = column.value_counts()
        counts = counts[counts > 0]
        summary = _variety(counts.index, counts.to_numpy(), len(column))
        if column.dtype.kind == "M":
            summary |= {"first": column.min(), "last": column.max()}
        if kind not in TALLIED:
            return Description(summary | {"mode": None}, counts[:0])
        in_order = column.dtype == "category" and column.cat.ordered and len(counts) <= MOST_LEVELS
        return Description(summary, _capped(counts.sort_index() if in_order else counts))
    ordered = numbers.finite_sorted(column.to_numpy(float))
    values, tally = value_counts(ordered)
    summary = _variety(values, tally, len(column)) | numbers.summarise(ordered)
    transform = suggest_transform(ordered, tally, summary.get("skew", 0))
    labels = [label_text(value) for value in values[: FEW_VALUES + 1]]
    if len(values) > FEW_VALUES:
        edges = numbers.bin_edges(ordered)
        labels = _bin_labels(edges, numbers.is_whole(values))
        tally = numbers.bin_counts(ordered, edges)
    return Description(summary, pd.Series(tally, labels), transform)


def _bin_labels(edges: np.ndarray, whole: bool) -> list[str]:
    if whole:
        return [f"{low + 0.5:.0f} to {high - 0.5:.0f}" for low, high in pairwise(edges)]
    return [f"{low:.14g} to under {high:.14g}" for low, high in pairwise(edges)]


def _variety(values: Any, counts: np.ndarray, rows: int) -> dict[str, Any]:
    variety, count = Variety.from_counts(counts, rows), int(counts.sum())
    return {
        "count": count,
        "missing": rows - count,
        "missing_share": 1 - count / rows,
        "distinct": variety.distinct,
        "mode": label_text(values[counts.argmax()]) if count else None,
        "mode_share": counts.max() / count if count else np.nan,
        "frequency_ratio": variety.frequency_ratio,
        "distinct_percent": variety.distinct_percent,
        "near_zero_variance": variety.is_near_zero(),
    }


def _capped(counts: pd.Series) -> pd.Series:
    shown = counts.iloc[:MOST_LEVELS].set_axis(list(map(label_text, counts.index[:MOST_LEVELS])))
    rest = counts.iloc[MOST_LEVELS:].sum()
    return pd.concat([shown, pd.Series({OTHER: rest})]) if rest else shown


def frequency_table(name: str, counts: pd.Series) -> pd.DataFrame:
    """Shares are of the rows that have a value."""
    tally = counts.to_numpy(int)
    total = max(tally.sum(), 1)
    return pd.DataFrame(
        {
            "column": name,
            "level": counts.index.astype(str),
            "count": tally,
            "share": tally / total,
            "cumulative_count": tally.cumsum(),
            "cumulative_share": tally.cumsum() / total,
        }
    )


def as_groups(column: pd.Series, classes: bool) -> pd.Series:
    """A column as a few labelled groups: quartiles of a quantity, and one for missing values."""
    if not classes and column.dtype.kind in "iufM" and column.nunique() > 10:
        column = pd.qcut(column, 4, duplicates="drop")
    groups = column.astype("category").cat.remove_unused_categories()
    groups = groups.cat.rename_categories(label_text)
    common = groups.value_counts().index[:MOST_GROUPS]
    for name, rows in ((OTHER, ~groups.isin(common) & groups.notna()), (MISSING, groups.isna())):
        if rows.any():
            groups = groups.cat.set_categories([*dict.fromkeys([*groups.cat.categories, name])])
            groups = groups.mask(rows, name)
    return groups.cat.remove_unused_categories()


def split_sorted(column: pd.Series, members: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The column's sorted values in each group that has any."""
    values = column.to_numpy(float)
    parts = {name: numbers.finite_sorted(values[rows]) for name, rows in members.items()}
    return {name: part for name, part in parts.items() if len(part)}
