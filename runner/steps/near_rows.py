"""Near rows of a large table, for the samplers. Comparing all pairs would take hours."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.neighbors import NearestNeighbors

EXACT_ROWS = 20_000
"""The search is exact for as many pairs as this many rows have."""
_TREE_COLUMNS = 6
"""With so few columns, a k-d tree is quick on any number of rows."""
_PART_ROWS = 4_000
_OVERLAP = 0.05
_PROBES = 500


@dataclass(eq=False, repr=False)
class NearRows(BaseEstimator):
    """`NearestNeighbors` as imbalanced-learn uses it, in a time that grows as n log n.

    The rows are halved again and again along the direction in which they vary most, with some
    overlap, and a row's neighbours are sought in its own part.
    """

    n_neighbors: int = 5
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        self.rows_ = X
        return self

    def kneighbors(
        self, X: Any, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        count, (rows, width) = n_neighbors or self.n_neighbors, self.rows_.shape
        quick = rows * X.shape[0] <= EXACT_ROWS**2 or width <= _TREE_COLUMNS
        if quick and not sparse.issparse(X):
            exact = NearestNeighbors(n_neighbors=count).fit(self.rows_)
            return exact.kneighbors(X, return_distance=return_distance)
        distances, found = np.empty((X.shape[0], count)), np.empty((X.shape[0], count), int)
        parts = [(np.arange(rows), np.arange(X.shape[0]))]
        while parts:
            known, asked = parts.pop()
            if len(known) > max(_PART_ROWS, 4 * count):
                parts += (part for part in self._halves(known, X, asked) if len(part[1]))
            else:
                distances[asked], near = _nearest(self.rows_[known], X[asked], count)
                found[asked] = known[near]
        return (distances, found) if return_distance else found

    def kneighbors_graph(self, X: Any) -> sparse.csr_array:
        """imbalanced-learn takes only a search that has it."""
        found = self.kneighbors(X, return_distance=False)
        starts, shape = (
            np.arange(len(found) + 1) * found.shape[1],
            (len(found), self.rows_.shape[0]),
        )
        return sparse.csr_array((np.ones(found.size), found.ravel(), starts), shape)

    def _halves(
        self, known: np.ndarray, X: Any, asked: np.ndarray
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        direction = _main_direction(self.rows_[known[:: len(known) // _PROBES]])
        along = self.rows_[known] @ direction
        order, size = known[np.argsort(along, kind="stable")], int(len(known) * (0.5 + _OVERLAP))
        low = X[asked] @ direction <= np.median(along)
        return [(np.sort(order[:size]), asked[low]), (np.sort(order[-size:]), asked[~low])]


def _main_direction(rows: Any) -> np.ndarray:
    """Roughly, by power iteration. Its random start also parts rows that these don't tell apart."""
    direction = start = np.random.default_rng(0).normal(size=rows.shape[1])
    for _ in range(8):
        along = rows @ direction
        direction = rows.T @ (along - along.mean())
        direction /= np.linalg.norm(direction) or 1
    return direction + 1e-6 * start


def _nearest(known: Any, asked: Any, count: int) -> tuple[np.ndarray, np.ndarray]:
    if sparse.issparse(known):
        used = np.union1d(known.indices, asked.indices)
        if 0 < len(used) < _PROBES:  # dense is quicker
            known, asked = known[:, used].toarray(), asked[:, used].toarray()
    return NearestNeighbors(n_neighbors=count, algorithm="brute").fit(known).kneighbors(asked)
