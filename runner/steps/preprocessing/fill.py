"""What `SimpleImputer` lacks: filling the codes of categories, and a quick median."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer

from runner.steps.preprocessing.base import Preprocessor
from runner.steps.table import ColumnBlock, FeatureTable


def median(values: np.ndarray) -> float:
    """A `strategy`. The built-in one sorts the whole table, at several times the cost.

    `np.median` takes over twice as long on the column of a small fold.
    """
    if not len(values):
        return np.nan
    middle = len(values) // 2
    parted = np.partition(values, middle)  # at two places, it would take no vector instructions
    return (parted[: (len(values) + 1) // 2].max() + parted[middle]) / 2


def with_quick_median(imputer: Any) -> Any:
    """Any other imputer, and one that keeps empty columns, stays as it is."""
    if type(imputer) is SimpleImputer and imputer.strategy == "median":
        imputer.strategy = "median" if imputer.keep_empty_features else median
    return imputer


@dataclass(eq=False, repr=False)
class FillCategories(Preprocessor):
    """With each column's mode (the first level, of equals), or with a `level` of their own.

    It works on a table's codes: `SimpleImputer` can't add a level to them.
    """

    level: str | None = None
    add_indicator: bool = False

    def fit(self, X: FeatureTable, y: Any = None) -> Self:
        block = X.blocks["categorical"]
        missing = np.isnan(block.values)
        self.indicated_ = np.flatnonzero(missing.any(axis=0) & self.add_indicator)
        self.known_ = [len(levels.categories) for levels in block.levels]
        if self.level is None:
            # Missing is counted as code 0 and then left out. An empty column stays empty.
            shifted = np.fmax(block.values.T + 1, 0).astype(int, order="C")
            counts = [np.bincount(codes, minlength=2)[1:] for codes in shifted]
            self.modes_ = np.array([c.argmax() if c.any() else np.nan for c in counts])
        return self

    def transform(self, X: FeatureTable) -> FeatureTable:
        block = X.blocks["categorical"]
        missing = np.isnan(block.values)
        if self.level is None:
            blocks = {
                "categorical": replace(block, values=np.where(missing, self.modes_, block.values))
            }
        else:
            blocks = {"categorical": self._with_level(block, missing, self.level)}
        names = tuple(f"missingindicator_{block.names[i]}" for i in self.indicated_)
        blocks["encoded"] = ColumnBlock(missing[:, self.indicated_].astype(float), names, names)
        return replace(X, blocks=blocks)

    def _with_level(self, block: ColumnBlock, missing: np.ndarray, level: str) -> ColumnBlock:
        """The level's code follows the known ones, ahead of those of any levels met since."""
        values, dtypes = block.values.copy(), []
        for column, (known, dtype) in enumerate(zip(self.known_, block.levels, strict=True)):
            old = dtype.categories
            new = (
                old
                if level in old[:known]
                else old.drop(level, errors="ignore").insert(known, level)
            )
            codes = np.append(new.get_indexer(old), new.get_loc(level))
            values[:, column] = codes[
                np.where(missing[:, column], -1, values[:, column]).astype(int)
            ]
            dtypes.append(pd.CategoricalDtype(new, dtype.ordered))
        return replace(block, values=values, levels=tuple(dtypes))
