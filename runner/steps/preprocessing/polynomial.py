"""Powers and products of numbers."""

from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.validation import check_is_fitted

from runner.errors import DataError
from runner.parameters import Count
from runner.steps.preprocessing.base import NumberTransformer, input_names
from runner.steps.table import MAX_DENSE_BYTES

_MOST_COLUMNS = 20_000


@dataclass(eq=False, repr=False)
class Polynomial(NumberTransformer):
    """`PolynomialFeatures` with missing values: a term is missing where one of its factors is."""

    degree: Count = 2
    interaction_only: bool = False

    def _fit(self, X: np.ndarray) -> None:
        self.terms_ = PolynomialFeatures(**self.get_params(), include_bias=False)
        if reason := self.too_large(len(X), X.shape[1]):
            raise DataError(reason)
        self.terms_.fit(np.zeros((1, X.shape[1])))

    def width(self, columns: int) -> int:
        if self.interaction_only:
            return sum(comb(columns, size) for size in range(1, min(self.degree, columns) + 1))
        return comb(columns + self.degree, columns) - 1

    def too_large(self, rows: int, columns: int) -> str | None:
        width = self.width(columns)
        if width <= _MOST_COLUMNS and 8 * width * rows <= MAX_DENSE_BYTES:
            return None
        return (
            f"degree {self.degree} makes {width:,} columns of {columns:,}; the limits are "
            f"{_MOST_COLUMNS:,} columns and {MAX_DENSE_BYTES // 2**30} GiB. "
            "Name fewer in features.columns, or lower features.degree."
        )

    def _transform(self, X: np.ndarray) -> np.ndarray:
        missing = np.isnan(X)
        made, rows = self.terms_.transform(np.where(missing, 0, X)), missing.any(axis=1)
        if rows.any():
            made[rows] = np.where(self.terms_.transform(~missing[rows]), made[rows], np.nan)
        return made

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        names = input_names(self, input_features)
        # scikit-learn puts a space between factors, which names can hold too.
        marked = self.terms_.get_feature_names_out([name.replace(" ", "\0") for name in names])
        return np.array([n.replace(" ", "*").replace("\0", " ") for n in marked], dtype=object)
