"""Clusters around medoids: rows of the table that stand for the rest."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

import kmedoids
import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from runner.parameters import Count, whole
from runner.steps.base import CheckedEstimator
from runner.steps.clustering.distances import Distance, distances


class _AroundMedoids(ClusterMixin, CheckedEstimator):
    """PAM's BUILD, then FasterPAM's swaps."""

    n_clusters: int
    metric: str
    max_iter: int

    def fit(self, X: Any, y: Any = None) -> Self:
        self.check()
        X = validate_data(self, X)
        self.medoid_indices_ = self._choose(X)
        self.cluster_centers_ = X[self.medoid_indices_]
        self.labels_ = self.predict(X)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return distances(X, self.cluster_centers_, self.metric).argmin(axis=1)

    def _choose(self, X: np.ndarray) -> np.ndarray:
        between = distances(X, X, self.metric)
        found = kmedoids.fasterpam(between, self.n_clusters, self.max_iter, "build", n_cpu=1)
        return np.sort(found.medoids).astype(int)


@dataclass(eq=False, repr=False)
class Pam(_AroundMedoids):
    n_clusters: Count = 3
    metric: Distance = "euclidean"
    max_iter: Count = 100


@dataclass(eq=False, repr=False)
class Clara(_AroundMedoids):
    """PAM on several samples. Each holds the best medoids so far, as judged on all rows."""

    n_clusters: Count = 3
    metric: Distance = "euclidean"
    samples: Count = 5
    sample_size: Annotated[int, whole(2, 20_000)] = 1000
    max_iter: Count = 100
    random_state: Any = None

    def _choose(self, X: np.ndarray) -> np.ndarray:
        size = max(self.sample_size, 2 * self.n_clusters)
        if size >= len(X):
            return super()._choose(X)
        random = check_random_state(self.random_state)
        best, least = np.array([], dtype=int), np.inf
        for _ in range(self.samples):
            sample = np.union1d(best, random.choice(len(X), size - len(best), replace=False))
            medoids = sample[super()._choose(X[sample])]
            cost = distances(X, X[medoids], self.metric).min(axis=1).sum()
            if cost < least:
                best, least = medoids, cost
        return best
