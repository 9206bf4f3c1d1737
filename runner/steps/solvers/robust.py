"""Huber regression: the library's problem, in a form that is quicker to solve."""

import warnings
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import optimize
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import HuberRegressor

from runner.steps.sharing import shared
from runner.steps.solvers.split_matrix import SplitMatrix
from runner.steps.weights import row_weights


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
