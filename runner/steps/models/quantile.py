"""Quantile regression that is sound on new levels, and its quicker form for many rows."""

from contextlib import suppress
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import linalg, optimize, sparse
from sklearn.linear_model import QuantileRegressor
from sklearn.utils import assert_all_finite

from runner.steps.models.linear import LeastSquares
from runner.steps.sharing import shared
from runner.steps.solvers.interior import least_pinball_loss
from runner.steps.solvers.split_matrix import SplitMatrix
from runner.steps.weights import row_weights

_MOST_COLUMNS_PER_CELL = 10
"""Of a row's stored cells. Where more would be held dense, HiGHS is quicker and takes less room."""
LEAST_PENALTY = 1e-8
"""A smaller `alpha` is lost in the tolerances of HiGHS."""


class LeastSlopesQuantile(QuantileRegressor):
    """The library's fit of the training rows, by the smallest slopes that give it.

    Without a penalty, HiGHS may put the whole intercept into a constant column or into every level
    of a category. A row with another value or a new level is then far off.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        super().fit(X, y, sample_weight)
        return self._with_least_slopes(X, row_weights(sample_weight, X))

    def _with_least_slopes(self, X: Any, weights: np.ndarray) -> Self:
        if self.alpha < LEAST_PENALTY:
            line = LeastSquares(fit_intercept=self.fit_intercept)
            line.fit(X, self.predict(X), np.sign(weights))
            self.coef_, self.intercept_ = line.coef_, line.intercept_
        return self


class DualQuantile(LeastSlopesQuantile):
    """The dual programme has a constraint for each column, and not for each row.

    HiGHS solves it if the matrix is very sparse, or if our own steps don't reach the optimum.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        assert_all_finite(X, input_name="X")
        weights = row_weights(sample_weight, X)
        inner = self._by_least_squares(X, y, weights)
        if (found := inner or self._by_highs(X, y, weights)) is None:
            return super().fit(X, y, sample_weight)
        slopes, self.n_iter_ = found
        self.coef_, self.intercept_, self.n_features_in_ = slopes[:-1], slopes[-1], X.shape[1]
        return self if inner else self._with_least_slopes(X, weights)

    def _by_least_squares(self, X: Any, y: Any, weights: Any) -> tuple[np.ndarray, int] | None:
        usual = self.solver == "highs-ipm" and self.fit_intercept and not self.solver_options
        if not usual or weights.min() <= 0 or not np.ptp(y):
            return None
        most = min(2 * len(y), _MOST_COLUMNS_PER_CELL * X.size / len(y))
        make = partial(SplitMatrix.for_solving, X, lambda width: width <= most)
        if (split := shared(X, "for quantiles", make)) is not None:
            with suppress(linalg.LinAlgError), np.errstate(all="ignore"):
                return least_pinball_loss(split, y, weights, self.quantile, self.alpha)
        return None

    def _by_highs(self, X: Any, y: Any, weights: Any) -> tuple[np.ndarray, int] | None:
        width, centre = X.shape[1] + 1, np.median(y) if self.fit_intercept else 0
        columns = sparse.hstack([sparse.csr_array(X), np.ones((len(y), 1))], "csr")
        slack = np.full(width, self.alpha * weights.sum())
        slack[-1] = 0 if self.fit_intercept else np.inf
        lower = np.append(weights * (self.quantile - 1), -slack)
        found = optimize.linprog(
            np.append(centre - y, np.zeros(width)),
            A_eq=sparse.hstack([columns.T, sparse.eye_array(width)], "csc"),
            b_eq=np.zeros(width),
            bounds=np.column_stack([lower, np.append(weights * self.quantile, slack)]),
            method=self.solver,
            options={"presolve": False} | (self.solver_options or {}),
        )
        if not found.success:
            return None
        slopes = -found.eqlin.marginals
        slopes[-1] += centre
        return slopes, found.nit
