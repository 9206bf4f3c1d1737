"""Clusters around medoids: rows of the table that stand for the rest."""

from numbers import Integral
from typing import Any, ClassVar, Self

import kmedoids
import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import validate_data

from runner.steps.clustering.distances import DISTANCES, distances

_COUNT = [Interval(Integral, 1, None, closed="left")]


class Pam(ClusterMixin, BaseEstimator):
    """PAM's BUILD, then FasterPAM's swaps."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_clusters": _COUNT,
        "metric": [StrOptions(set(DISTANCES))],
        "max_iter": _COUNT,
    }

    def __init__(self, n_clusters: int = 3, metric: str = "euclidean", max_iter: int = 100) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.max_iter = max_iter

    def fit(self, X: Any, y: Any = None) -> Self:
        self._validate_params()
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


class Clara(Pam):
    """PAM on several samples. Each holds the best medoids so far, as judged on all rows."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **Pam._parameter_constraints,
        "samples": _COUNT,
        "sample_size": [Interval(Integral, 2, 20_000, closed="both")],
    }

    def __init__(
        self,
        n_clusters: int = 3,
        metric: str = "euclidean",
        samples: int = 5,
        sample_size: int = 1000,
        max_iter: int = 100,
        random_state: Any = None,
    ) -> None:
        super().__init__(n_clusters, metric, max_iter)
        self.samples = samples
        self.sample_size = sample_size
        self.random_state = random_state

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
