"""A sparse matrix as one category's one-hot columns beside a few dense ones.

No row has two levels, so their part of the Gram matrix is diagonal. Least squares can then be
solved within the levels, exactly, at a cost that hardly grows with their number.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg, sparse

_MOST_OTHERS = 1000
_MOST_CELLS = 2**26


def level_columns(X: Any) -> np.ndarray | None:
    """Marks the longest run of columns in which no row has two entries.

    None if too many columns are left.
    """
    X = sparse.csr_array(X)
    X = X if X.has_sorted_indices else X.sorted_indices()
    columns = np.arange(X.shape[1])
    before = np.roll(X.indices, 1)
    before[X.indptr[:-1][np.diff(X.indptr) > 0]] = -1
    nearest = np.full(len(columns), -1, before.dtype)
    np.maximum.at(nearest, X.indices, before)
    starts = np.maximum.accumulate(nearest) + 1
    last = np.argmax(columns - starts)
    is_level = (columns >= starts[last]) & (columns <= last)
    return is_level if (~is_level).sum() <= min(_MOST_OTHERS, _MOST_CELLS // X.shape[0]) else None


@dataclass(frozen=True, eq=False)
class OneHotSplit:
    is_level: np.ndarray
    levels: Any
    others: np.ndarray

    @classmethod
    def of(cls, X: Any) -> "OneHotSplit | None":
        X = sparse.csr_array(X)
        if (is_level := level_columns(X)) is None:
            return None
        return cls(is_level, X[:, is_level], X[:, ~is_level].toarray())


@dataclass(frozen=True, eq=False)
class WithinLevels:
    """The other columns, a constant and the targets, each regressed on the levels."""

    is_level: np.ndarray
    centre: np.ndarray
    sizes: np.ndarray
    """Each level's weight."""
    means: np.ndarray
    """Levels x those columns."""
    left: np.ndarray
    """Their weighted residuals."""
    scatter: np.ndarray

    @classmethod
    def of(cls, split: OneHotSplit, targets: np.ndarray, weights: np.ndarray) -> "WithinLevels":
        centre = weights @ split.others / weights.sum()
        columns = np.column_stack([split.others - centre, np.ones(len(weights)), targets])
        sizes = split.levels.power(2).T @ weights
        means = split.levels.T @ (columns * weights[:, None])
        means /= np.where(sizes > 0, sizes, 1)[:, None]
        columns -= split.levels @ means
        columns *= np.sqrt(weights)[:, None]
        return cls(split.is_level, centre, sizes, means, columns, columns.T @ columns)

    def ridge(self, alpha: float) -> tuple[np.ndarray, np.ndarray]:
        """Columns x targets of slopes, and the intercepts."""
        width, kept = len(self.centre) + 1, self.sizes / (self.sizes + alpha)
        between = self.means[:, :width].T @ (self.means * (alpha * kept)[:, None])
        sums = self.scatter[:width] + between
        left = sums[:, :width] + np.diag(np.append(np.full(width - 1, alpha), 0))
        return self._whole(linalg.cho_solve(linalg.cho_factor(left), sums[:, width:]), kept)

    def least_squares(self, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
        """Of all solutions, that with the shortest slopes, as a dense solver gives."""
        width = len(self.centre) + 1
        triangle = np.asarray(np.linalg.qr(self.left, mode="r"))
        U, sizes, Vt = linalg.svd(triangle[:, :width])
        rank = (sizes > tolerance * max(sizes[0], np.sqrt(self.sizes.sum()))).sum()
        found = Vt[:rank].T @ (U[:, :rank].T @ triangle[:, width:] / sizes[:rank, None])
        if rank < width:
            slopes = np.vstack([np.eye(width)[:-1], self.means[:, :width]])
            aim = np.vstack([np.zeros_like(found[:-1]), self.means[:, width:]])
            found += Vt[rank:].T @ linalg.lstsq(slopes @ Vt[rank:].T, aim - slopes @ found)[0]
        return self._whole(found, np.ones(len(self.sizes)))

    def _whole(self, found: np.ndarray, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        width, slopes = len(found), np.empty((len(self.is_level), found.shape[1]))
        of_levels = self.means[:, width:] - self.means[:, :width] @ found
        slopes[self.is_level], slopes[~self.is_level] = kept[:, None] * of_levels, found[:-1]
        return slopes, found[-1] - self.centre @ found[:-1]
