"""Fuzzy c-means from scikit-fuzzy, as a scikit-learn estimator."""

import warnings
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from skfuzzy.cluster import cmeans, cmeans_predict
from sklearn.base import ClusterMixin
from sklearn.cluster import KMeans
from sklearn.utils.validation import validate_data

from runner.parameters import Count, NotNegative, number
from runner.steps.base import CheckedEstimator
from runner.steps.clustering.distances import ContinuousDistance, distances, scipy_name

_FLAT = 0.01


@dataclass(eq=False, repr=False)
class FuzzyCMeans(ClusterMixin, CheckedEstimator):
    """It starts from k-means' clusters, as random memberships often end in a poor optimum."""

    n_clusters: Count = 3
    fuzziness: Annotated[float, number(above=1)] = 2.0
    metric: ContinuousDistance = "euclidean"
    max_iter: Count = 300
    tol: NotNegative = 1e-05
    random_state: Any = None

    def fit(self, X: Any, y: Any = None) -> Self:
        self.check()
        X = validate_data(self, X)
        distances(X, X[:1], self.metric)  # refuses the rows that it is undefined for
        crisp = KMeans(self.n_clusters, n_init=3, random_state=self.random_state).fit_predict(X)
        self.cluster_centers_, *_ = cmeans(
            X.T,
            self.n_clusters,
            self.fuzziness,
            self.tol * len(X) ** 0.5,
            self.max_iter,
            scipy_name(self.metric),
            init=np.eye(self.n_clusters)[:, crisp],
        )
        memberships = self.predict_proba(X)
        self.labels_ = memberships.argmax(axis=1)
        if self.n_clusters > 1 and np.ptp(memberships, axis=1).mean() < _FLAT:
            warnings.warn("its centres have merged. Try model.fuzziness=1.2.", stacklevel=1)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)

    def predict_proba(self, X: Any) -> np.ndarray:
        X, centres = validate_data(self, X, reset=False), self.cluster_centers_
        distances(X, centres[:1], self.metric)
        even = np.ones((len(centres), len(X)))
        found = cmeans_predict(X.T, centres, self.fuzziness, 0, 1, scipy_name(self.metric), even)
        return found[0].T
