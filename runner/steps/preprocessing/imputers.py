"""Imputers that predict each number from the others."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.utils.validation import check_is_fitted

from runner.parameters import Count, Positive
from runner.steps.preprocessing.base import NumberTransformer, input_names

__all__ = ["BaggedTrees", "IterativeImputer"]
"""A config names `IterativeImputer` here, as it can be imported only once it is switched on."""


@dataclass(eq=False, repr=False)
class BaggedTrees(NumberTransformer):
    """One round of trees, for each column that some training row lacks. Others get the median.

    Each tree draws as many rows as the column has values; fewer in a table of over `max_samples`.
    """

    n_estimators: Count = 25
    min_samples_leaf: Positive = 5
    max_samples: Positive = 10000
    add_indicator: bool = False
    random_state: int | None = None

    def _fit(self, X: np.ndarray) -> None:
        # With every column on offer at each split, as here, a random forest is bagged trees.
        trees = RandomForestRegressor(
            self.n_estimators,
            min_samples_leaf=self.min_samples_leaf,
            max_samples=min(1.0, self.max_samples / len(X)),
            random_state=self.random_state,
        )
        self.imputer_ = IterativeImputer(
            trees,
            max_iter=1,
            initial_strategy="median",
            skip_complete=True,
            add_indicator=self.add_indicator,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.imputer_.fit(X)

    def _transform(self, X: np.ndarray) -> np.ndarray:
        return self.imputer_.transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return self.imputer_.get_feature_names_out(input_names(self, input_features))
