"""DIANA, the divisive hierarchy of Kaufman and Rousseeuw."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils.validation import validate_data

from runner.parameters import Count
from runner.steps.base import CheckedEstimator
from runner.steps.clustering.distances import Distance, distances
from runner.steps.clustering.trees import LEAVES, describe


@dataclass(eq=False, repr=False)
class Divisive(ClusterMixin, CheckedEstimator):
    """Splits the widest cluster, again and again. A split's height is that cluster's diameter."""

    n_clusters: Count = 3
    metric: Distance = "euclidean"

    def fit(self, X: Any, y: Any = None) -> Self:
        self.check()
        X = validate_data(self, X)
        between = distances(X, X, self.metric)
        parts = np.zeros(len(X), dtype=int)
        self.labels_, leaves = parts.copy(), parts.copy()
        widths, splits = [float(between.max())], list[tuple[int, int, float]]()
        while len(widths) < max(self.n_clusters, LEAVES) and max(widths) > 0:
            old, new = int(np.argmax(widths)), len(widths)
            rows = np.flatnonzero(parts == old)
            leaving = _splinter(between, rows)
            parts[rows[leaving]] = new
            splits.append((old, new, widths[old]))
            widths[old] = _diameter(between, rows[~leaving])
            widths.append(_diameter(between, rows[leaving]))
            self.labels_ = parts.copy() if new < self.n_clusters else self.labels_
            leaves = parts.copy() if new < LEAVES else leaves
        self.tree_ = describe(_as_merges(splits[: LEAVES - 1]), leaves, self.labels_)
        return self


def _diameter(between: np.ndarray, rows: np.ndarray) -> float:
    return float(max(between[row, rows].max() for row in rows)) if len(rows) > 1 else 0.0


def _splinter(between: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Which rows leave: the most remote, then each that is nearer to the leavers on average."""
    to_rest = np.array([between[row, rows].sum() for row in rows])
    to_leavers, leaving = np.zeros(len(rows)), np.zeros(len(rows), dtype=bool)
    mover = to_rest.argmax()
    for gone in range(1, len(rows)):
        leaving[mover] = True
        if gone == len(rows) - 1:
            break
        moved = between[rows[mover], rows]
        to_rest -= moved
        to_leavers += moved
        gain = np.where(leaving, -np.inf, to_rest / (len(rows) - gone - 1) - to_leavers / gone)
        mover = gain.argmax()
        if gain[mover] <= 0:
            break
    return leaving


def _as_merges(splits: list[tuple[int, int, float]]) -> list[Any]:
    """The splits undone from the last to the first."""
    node = list(range(len(splits) + 1))
    merges: list[Any] = []
    for old, new, height in reversed(splits):
        merges.append([node[old], node[new], height])
        node[old] = len(splits) + len(merges)
    return merges
