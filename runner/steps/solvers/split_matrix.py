"""A matrix whose well-filled columns are held dense, as BLAS multiplies those many times faster."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, sparse

from runner.steps.solvers.levels import level_columns

_DENSE_SHARE = 1 / 4
_JITTER = 1e-13
"""The share of itself that is added to a diagonal, so that collinear columns have a factor."""


@dataclass(frozen=True, eq=False)
class SplitMatrix:
    dense: np.ndarray
    at: Any
    """Which columns those are."""
    rest: Any = None
    """Sparse, and as wide as the whole matrix."""

    @classmethod
    def of(cls, X: Any, is_dense: np.ndarray | None = None) -> "SplitMatrix":
        if not sparse.issparse(X):
            return cls(X, slice(None))
        X = sparse.csr_array(X)
        if is_dense is None:
            is_dense = np.bincount(X.indices, minlength=X.shape[1]) > _DENSE_SHARE * X.shape[0]
        rare = X[:, ~is_dense]
        places = np.flatnonzero(~is_dense).astype(rare.indices.dtype)[rare.indices]
        rest = sparse.csr_array((rare.data, places, rare.indptr), X.shape)
        return cls(X[:, is_dense].toarray(), np.flatnonzero(is_dense), rest)

    @classmethod
    def for_solving(cls, X: Any, pays: Callable[[int], bool]) -> "SplitMatrix | None":
        """With a column of ones, and only one category's levels sparse.

        `pays` judges the number of the other columns.
        """
        is_level = level_columns(X) if sparse.issparse(X) else np.zeros(X.shape[1], bool)
        if is_level is None or not pays(int(np.count_nonzero(~is_level))):
            return None
        return cls.of(X, ~is_level).with_ones()

    def with_ones(self) -> "SplitMatrix":
        """One more column, for an intercept."""
        dense = np.ones((len(self.dense), self.dense.shape[1] + 1))
        dense[:, :-1] = self.dense
        if self.rest is None:
            return SplitMatrix(dense, self.at)
        rest = self.rest.copy()
        rest.resize(len(dense), self.width + 1)
        return SplitMatrix(dense, np.append(self.at, self.width), rest)

    @property
    def width(self) -> int:
        return (self.dense if self.rest is None else self.rest).shape[1]

    @cached_property
    def _transposed(self) -> Any:
        return self.rest.T

    def rows(self, which: np.ndarray) -> "SplitMatrix":
        rest = None if self.rest is None else self.rest[which]
        return SplitMatrix(self.dense.take(which, axis=0), self.at, rest)

    def times(self, slopes: np.ndarray) -> np.ndarray:
        """Outputs x rows, from columns x outputs."""
        found = slopes[self.at].T @ self.dense.T
        if self.rest is not None:
            found += (self.rest @ slopes).T
        return found

    def sums(self, errors: np.ndarray) -> np.ndarray:
        """Columns x outputs, from outputs x rows."""
        if self.rest is None:
            return self.dense.T @ errors.T
        found = self._transposed @ errors.T
        found[self.at] = self.dense.T @ errors.T
        return found

    def peaks(self) -> np.ndarray:
        """Each column's largest absolute value."""
        found = np.zeros(self.width) if self.rest is None else abs(self.rest).max(axis=0).toarray()
        found[self.at] = np.maximum(self.dense.max(axis=0), -self.dense.min(axis=0))
        return found

    def products(self, weights: np.ndarray, rows: Any = slice(None)) -> np.ndarray:
        """The weighted Gram matrix of the dense columns."""
        scaled = self.dense[rows] * np.sqrt(weights[rows])[:, None]
        return scaled.T @ scaled

    def inverse(
        self, weights: np.ndarray, added: np.ndarray, products: np.ndarray | None = None
    ) -> Callable[[np.ndarray], np.ndarray]:
        """Solves with the weighted Gram matrix, with `added` on its diagonal.

        It needs a matrix made `for_solving`, whose levels can be eliminated one by one.
        """
        left = self.products(weights) if products is None else products
        np.fill_diagonal(left, left.diagonal() * (1 + _JITTER) + added[self.at])
        if self.rest is None:
            return _solver(left)
        weighted = self._transposed.copy()
        weighted.data *= np.repeat(weights, np.diff(weighted.indptr))
        across = weighted @ self.dense
        squares = np.bincount(weighted.indices, weighted.data * self.rest.data, len(added))
        sizes = squares * (1 + _JITTER) + added
        sizes[sizes == 0] = 1
        means = across / sizes[:, None]
        of_dense = _solver(left - across.T @ means)

        def solve(right: np.ndarray) -> np.ndarray:
            slopes = of_dense(right[self.at] - right @ means)
            found = right / sizes - means @ slopes
            found[self.at] = slopes
            return found

        return solve


def _solver(matrix: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    np.fill_diagonal(matrix, np.where(matrix.diagonal() == 0, 1, matrix.diagonal()))
    factor = linalg.cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    return lambda right: linalg.cho_solve(factor, right, check_finite=False)
