"""`KNNImputer` with one search for each row, in blocks that fit in the processor's cache.

The library counts the columns that two rows share by a product of integers, which has no BLAS, and
then searches again for each missing cell.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.impute import KNNImputer
from sklearn.utils.validation import check_is_fitted, validate_data

from runner.steps.library_internals import donor_rows

_BLOCK_CELLS, _FEWEST_IN_BLOCK = 2**17, 32
_SHORTLIST = 8
"""How many times more rows are found than are needed, since some of them lack the same column."""
_ROUNDING = 1e-14
"""Of a squared distance, as a share of the two rows' squared lengths."""


class QuickKNNImputer(KNNImputer):
    """A row whose neighbours tie, or mostly lack the same column, is left to the library."""

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(
            self, X, dtype=float, ensure_all_finite="allow-nan", reset=False, copy=True
        )
        donors = donor_rows(self)
        wanted = np.isnan(X) & ~np.isnan(donors).all(axis=0)
        rows, count = np.flatnonzero(wanted.any(axis=1)), _SHORTLIST * (self.n_neighbors + 1)
        if len(rows) and count < len(donors):
            with np.errstate(all="ignore"):
                for block, near, distances, noise in _nearest(X[rows], donors, count):
                    self._fill(X, rows[block], wanted[rows[block]], near, distances, noise)
        return super().transform(X)

    def _fill(
        self,
        X: np.ndarray,
        rows: np.ndarray,
        wanted: np.ndarray,
        near: np.ndarray,
        distances: np.ndarray,
        noise: np.ndarray,
    ) -> None:
        """In place, and only the rows for all of whose `wanted` cells the donors are certain."""
        (at, columns), k = np.nonzero(wanted), self.n_neighbors
        values = donor_rows(self)[near[at], columns[:, None]]
        first = np.argsort(np.isnan(values), axis=1, kind="stable")[:, : k + 1]
        values = np.take_along_axis(values, first, axis=1)
        last, next_ = (distances[at, first[:, place]] for place in (k - 1, k))
        certain = ~np.isnan(values[:, k]) & (next_ - last > noise[at] + np.finfo(float).tiny)
        filled = ~np.isin(at, at[~certain])
        X[rows[at[filled]], columns[filled]] = values[filled, :k].mean(axis=1)


def _nearest(X: np.ndarray, donors: np.ndarray, count: int) -> Iterator[tuple[Any, ...]]:
    """For each block of rows: its slice, the nearest donors in order, their mean squared
    differences, and how far rounding may have moved those."""
    lacks, they_lack = np.isnan(X), np.isnan(donors)
    X, donors = np.where(lacks, 0, X), np.where(they_lack, 0, donors)
    here, there = lacks.any(axis=0), they_lack.any(axis=0)
    lengths, their_lengths = (np.einsum("ij,ij->i", each, each) for each in (X, donors))
    ones, their_ones = np.ones(len(X)), np.ones(len(donors))
    # Both are products of two matrices. The squared differences sum to x² - 2xy + y², less the
    # squares in the columns that the other row lacks.
    sums = (
        np.column_stack([-2 * X, -(X[:, there] ** 2), -1.0 * lacks[:, here], lengths, ones]),
        np.column_stack(
            [donors, they_lack[:, there], donors[:, here] ** 2, their_ones, their_lengths]
        ),
    )
    has = X.shape[1] - lacks.sum(axis=1)
    shared_columns = (
        np.column_stack([lacks[:, here & there], has, ones]),
        np.column_stack([they_lack[:, here & there], their_ones, -they_lack.sum(axis=1)]),
    )
    size = max(_FEWEST_IN_BLOCK, _BLOCK_CELLS // len(donors))
    for block in (slice(start, start + size) for start in range(0, len(X), size)):
        distances, shared = (ours[block] @ theirs.T for ours, theirs in (sums, shared_columns))
        distances /= shared
        if shared.min() == 0:
            distances[shared == 0] = np.inf
        near = np.argpartition(distances, count, axis=1)[:, :count]
        order = np.argsort(np.take_along_axis(distances, near, axis=1), axis=1)
        near = np.take_along_axis(near, order, axis=1)
        sizes = (lengths[block, None] + their_lengths[near]) / np.take_along_axis(shared, near, 1)
        yield block, near, np.take_along_axis(distances, near, 1), _ROUNDING * sizes.max(axis=1)
