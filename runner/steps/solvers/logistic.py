"""Logistic regression by the library's own steps of L-BFGS, on a loss that is quicker to compute.

A better solver would stop elsewhere: under a weak penalty, the library stops far from the optimum.
"""

import warnings
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.utils import gen_batches

from runner.steps.sharing import shared
from runner.steps.solvers.lbfgs import minimise
from runner.steps.solvers.losses import cross_entropy
from runner.steps.solvers.split_matrix import SplitMatrix
from runner.steps.weights import row_weights, with_class_weights

_CACHED_CELLS = 2**17
_MOST_COLUMNS = 100
"""With more, the time goes into the two products, which the library does as well."""


def _blocks(X: Any, outputs: int) -> list[tuple[slice, SplitMatrix]]:
    """A few rows at a time stay in the processor's cache from the scores to the gradient."""
    if sparse.issparse(X):
        return [(slice(None), shared(X, "split", lambda: SplitMatrix.of(X)))]
    X = shared(X, "by rows", lambda: np.ascontiguousarray(X))
    size = _CACHED_CELLS // (X.shape[1] + outputs) + 1
    return [(rows, SplitMatrix.of(X[rows])) for rows in gen_batches(len(X), size)]


class LeanLogistic(LogisticRegression):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if not sparse.issparse(X) and X.shape[1] > _MOST_COLUMNS:
            return super().fit(X, y, sample_weight)
        self.classes_, codes = np.unique(y, return_inverse=True)
        weights = with_class_weights(row_weights(sample_weight, X), self.class_weight, y)
        found = self._minimum(X, codes, weights) if len(self.classes_) > 1 else None
        if found is None:
            return super().fit(X, y, sample_weight)
        point, steps = found[0].reshape(X.shape[1] + 1, -1), found[1]
        if steps >= self.max_iter:
            remedy = "try a scaler, or a larger model.max_iter"
            message = f"it did not converge in {steps} steps; {remedy}"
            warnings.warn(message, ConvergenceWarning, stacklevel=1)
        self.coef_, self.intercept_ = point[:-1].T, point[-1]
        self.n_iter_, self.n_features_in_ = np.array([steps], np.int32), X.shape[1]
        return self

    def _minimum(self, X: Any, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, int] | None:
        outputs = len(self.classes_) if len(self.classes_) > 2 else 1
        blocks, shares = _blocks(X, outputs), weights / weights.sum()
        penalty = 1 / (self.C * weights.sum())

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            point = flat.reshape(-1, outputs)
            gradient = penalty * point
            gradient[-1] = 0
            value = np.vdot(gradient, point) / 2
            for rows, block in blocks:
                scores = block.times(point[:-1])
                scores += point[-1, :, None]
                losses, errors = cross_entropy(scores, y[rows], shares[rows])
                value += shares[rows] @ losses
                gradient[:-1] += block.sums(errors)
                gradient[-1] += errors.sum(axis=1)
            return value, gradient.ravel()

        with np.errstate(all="ignore"):
            return minimise(loss, (X.shape[1] + 1) * outputs, self.tol, max(self.max_iter, 1))
