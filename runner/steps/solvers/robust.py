"""Regression that resists outliers: the library's problems, in forms that are quicker to solve."""

import warnings
from contextlib import suppress
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import linalg, optimize, sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import HuberRegressor, QuantileRegressor
from sklearn.utils import assert_all_finite

from runner.steps.sharing import shared
from runner.steps.solvers.interior import least_pinball_loss
from runner.steps.solvers.split_matrix import SplitMatrix
from runner.steps.weights import row_weights

_MOST_COLUMNS_PER_CELL = 10
"""Of a row's stored cells. Where more would be held dense, HiGHS is quicker and takes less room."""


class ClippedHuber(HuberRegressor):
    """The library copies the rows at each step, to part the outliers from the rest."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        weights = row_weights(sample_weight, X)
        split = shared(X, "split", partial(SplitMatrix.of, X))

        def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
            slopes, intercept, scale = point[:-2], point[-2], point[-1]
            errors = y - split.times(slopes) - intercept
            clipped = np.clip(errors / scale, -self.epsilon, self.epsilon)
            pulls = weights * clipped
            by_scale, by_slopes = weights.sum() - pulls @ clipped, self.alpha * slopes
            value = scale * by_scale + 2 * pulls @ errors + by_slopes @ slopes
            rest = [-2 * pulls.sum(), by_scale]
            return value, np.concatenate([2 * (by_slopes - split.sums(pulls)), rest])

        start = np.append(np.zeros(X.shape[1] + 1), 1)
        least = np.append(np.full(X.shape[1] + 1, -np.inf), 10 * np.finfo(float).eps)
        options = {"maxiter": self.max_iter, "gtol": self.tol}
        bounds = optimize.Bounds(least, np.inf)
        found = optimize.minimize(loss, start, (), "L-BFGS-B", True, bounds=bounds, options=options)
        if found.status == 2 or not np.isfinite(found.fun):
            return super().fit(X, y, sample_weight)
        if not found.success:
            message = f"it did not converge in {found.nit} steps; try a larger model.max_iter"
            warnings.warn(message, ConvergenceWarning, stacklevel=1)
        self.coef_, self.intercept_, self.scale_ = found.x[:-2], found.x[-2], found.x[-1]
        self.n_iter_, self.n_features_in_ = found.nit, X.shape[1]
        self.outliers_ = np.abs(y - self.predict(X)) > self.scale_ * self.epsilon
        return self


class DualQuantile(QuantileRegressor):
    """The dual programme has a constraint for each column, and not for each row.

    HiGHS solves it if the matrix is very sparse, or if our own steps don't reach the optimum.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        assert_all_finite(X, input_name="X")
        weights = row_weights(sample_weight, X)
        found = self._by_least_squares(X, y, weights) or self._by_highs(X, y, weights)
        if found is None:
            return super().fit(X, y, sample_weight)
        slopes, self.n_iter_ = found
        self.coef_, self.intercept_, self.n_features_in_ = slopes[:-1], slopes[-1], X.shape[1]
        return self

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
        """The targets are centred, as a level that is new may be predicted as 0."""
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
