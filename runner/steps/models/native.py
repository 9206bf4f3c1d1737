"""What boosters are told of the columns: which are categories, and which have a direction."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from runner.errors import ConfigError, nearest
from runner.steps.base import with_parts
from runner.steps.table import FeatureTable

MAX_LEVELS = 255
"""What scikit-learn's histograms hold. Rarer levels than these count as missing."""
_CATBOOST = "cat_features"


@dataclass(frozen=True, eq=False)
class NativeLevels:
    """Renumbers each category from 0 by the training rows alone. Other levels become missing."""

    levels: list[list[str]]

    @classmethod
    def of(cls, X: FeatureTable, way: str) -> "NativeLevels":
        most = None if way == _CATBOOST else MAX_LEVELS
        block, levels = X.blocks["categorical"], []
        for column, dtype in zip(block.values.T, block.levels, strict=True):
            codes, counts = np.unique(column[~np.isnan(column)], return_counts=True)
            commonest = np.sort(codes[np.argsort(-counts, kind="stable")[:most]])
            levels.append(dtype.categories[commonest.astype(int)].tolist())
        return cls(levels)

    def renumbered(self, X: FeatureTable) -> FeatureTable:
        block, columns = X.blocks["categorical"], []
        for column, dtype, kept in zip(block.values.T, block.levels, self.levels, strict=True):
            numbers = np.full(len(dtype.categories) + 1, np.nan)
            numbers[dtype.categories.get_indexer(kept)] = np.arange(len(kept))
            numbers[-1] = np.nan
            columns.append(numbers[np.nan_to_num(column, nan=-1).astype(int)])
        renumbered = replace(block, values=np.column_stack(columns))
        return replace(X, blocks={**X.blocks, "categorical": renumbered})


def declare(estimator: Any, way: str, X: FeatureTable) -> dict[str, Any]:
    """Tell the estimator which columns are categories. Returns what its `fit` has to be given.

    `way` is the option's `_meta_.takes_categories`: the name of a constructor parameter that takes
    their positions, or else one of the boosters' own.
    """
    positions = [index for index, kind in enumerate(X.kinds) if kind == "categorical"]
    if way in ("categorical_feature", _CATBOOST):
        return {way: positions}
    if way == "feature_types":
        types = ["c" if kind == "categorical" else "q" for kind in X.kinds]
        estimator.set_params(feature_types=types, enable_categorical=True)
    else:
        estimator.set_params(**{way: positions})
    return {}


def as_taken(matrix: np.ndarray, way: str | None, X: FeatureTable) -> Any:
    """CatBoost takes categories only as whole numbers, so a missing one is a level of its own."""
    if way != _CATBOOST:
        return matrix
    frame = pd.DataFrame(matrix)
    for at in np.flatnonzero(np.array(X.kinds) == "categorical"):
        frame[at] = np.nan_to_num(matrix[:, at], nan=-1).astype(int)
    return frame


def number_constraints(estimator: Any, columns: list[str]) -> None:
    """Turn directions by column name into one for each column of the matrix."""
    for part in with_parts(estimator):
        for name in ("monotone_constraints", "monotonic_cst"):
            if not isinstance(given := vars(part).get(name), dict):
                continue
            named = {str(column): direction for column, direction in given.items()}
            if unknown := sorted(named.keys() - set(columns)):
                raise ConfigError(
                    f'{name} names "{unknown[0]}", which the model does not get.',
                    nearest(unknown[0], columns),
                )
            part.set_params(**{name: tuple(named.get(column, 0) for column in columns)})
