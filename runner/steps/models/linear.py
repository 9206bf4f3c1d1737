"""Least squares whose answer doesn't depend on the columns' units."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.linear_model import LinearRegression
from sklearn.utils.sparsefuncs import mean_variance_axis, min_max_axis
from sklearn.utils.validation import validate_data

from runner.steps.base import CheckedEstimator
from runner.steps.solvers.levels import OneHotSplit, WithinLevels
from runner.steps.weights import row_weights

_SPARSE_ROUNDS = 3
"""LSQR stops at a fixed number of steps, so it is run again on what it left."""


class LeastSquares(LinearRegression, CheckedEstimator):
    """`LinearRegression` drops directions whose singular value is small beside the largest, so a
    column in millions hides one in fractions. This solves on columns of equal spread instead."""

    def __init__(
        self, *, fit_intercept: bool = True, positive: bool = False, tol: float = 1e-11
    ) -> None:
        super().__init__(fit_intercept=fit_intercept, positive=positive, tol=tol)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=float, multi_output=True)
        scale = _scales(X, row_weights(sample_weight, X), self.fit_intercept)
        solver = LinearRegression(**self.get_params(), copy_X=False)
        scaled = X @ sparse.diags_array(1 / scale) if sparse.issparse(X) else X / scale
        coef: Any = 0.0
        intercept: Any = 0.0
        plain = self.fit_intercept and not self.positive and y.ndim == 1
        if sparse.issparse(X) and plain and (split := OneHotSplit.of(scaled)):
            within = WithinLevels.of(split, y, row_weights(sample_weight, X))
            coef, intercept = (found[..., 0][()] for found in within.least_squares(self.tol))
        elif sparse.issparse(X):
            for _ in range(_SPARSE_ROUNDS):
                solver.fit(scaled, y, sample_weight)
                coef, intercept = coef + solver.coef_, intercept + solver.intercept_
                y = y - solver.predict(scaled)
        else:
            solver.fit(scaled, y, sample_weight)
            coef, intercept = solver.coef_, solver.intercept_
        self.coef_, self.intercept_ = coef / scale, intercept
        return self


def _scales(X: Any, weights: np.ndarray, has_intercept: bool) -> np.ndarray:
    """Standard deviations; but indicators keep their scale, and constants their size.

    Beside an intercept, a constant is scaled to nothing, or its rounding errors would get a slope.
    """
    if not weights.all():
        X, weights = X[weights > 0], weights[weights > 0]
    if sparse.issparse(X):
        (low, high), spread = min_max_axis(X, 0), np.sqrt(mean_variance_axis(X, 0, weights)[1])
    else:
        low, high, shares = X.min(axis=0), X.max(axis=0), weights / weights.sum()
        centred = X - shares @ X
        spread = np.sqrt(shares @ np.square(centred, out=centred))
    size = np.maximum(np.abs(low), np.abs(high))
    scale = np.where((spread <= 1e-13 * size) | ((low == 0) & (high == 1)), size, spread)
    if has_intercept:
        scale = np.where(high - low <= 1e-13 * size, np.inf, scale)
    return np.where(scale > 0, scale, 1.0)


@dataclass(frozen=True, eq=False)
class Whitening:
    """Orthonormal columns, a constant first, that span a design whatever its units and rank."""

    mean: np.ndarray
    rotation: np.ndarray
    constant: float
    penalty: np.ndarray
    """sum(penalty * b**2) is the sum of the squared coefficients of standardised columns."""

    @classmethod
    def of(cls, X: np.ndarray, weights: np.ndarray) -> "Whitening":
        shares = weights / weights.sum()
        mean = shares @ X
        scaled = (X - mean) * np.sqrt(shares)[:, None]
        spread = np.linalg.norm(scaled, axis=0)
        indicator = ((X == 0) | (X == 1)).all(axis=0)
        scale = np.where(np.ptp(X, axis=0) == 0, np.inf, np.where(indicator, 1, spread))
        scaled /= scale
        values, vectors = np.linalg.eigh(scaled.T @ scaled)
        kept = values > 1e-11 * values.max()
        sizes = len(X) * values[kept]
        rotation = vectors[:, kept] / np.sqrt(sizes) / scale[:, None]
        return cls(mean, rotation, len(X) ** -0.5, np.r_[0, 1 / sizes])

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return np.column_stack([np.full(len(X), self.constant), (X - self.mean) @ self.rotation])

    def raw(self, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Coefficients on these columns, as slopes and an intercept in the design's own units."""
        slopes = b[..., 1:] @ self.rotation.T
        return slopes, b[..., 0] * self.constant - slopes @ self.mean
