"""Fuzzy c-means from scikit-fuzzy, as a scikit-learn estimator."""

import warnings
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from skfuzzy.cluster import cmeans, cmeans_predict
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import KMeans
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import validate_data

from runner.steps.clustering.distances import DISTANCES, distances, scipy_name

_FLAT = 0.01


class FuzzyCMeans(ClusterMixin, BaseEstimator):
    """It starts from k-means' clusters, as random memberships often end in a poor optimum."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_clusters": [Interval(Integral, 1, None, closed="left")],
        "fuzziness": [Interval(Real, 1, None, closed="neither")],
        "metric": [StrOptions(set(DISTANCES) - {"hamming", "jaccard"})],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left")],
    }

    def __init__(
        self,
        n_clusters: int = 3,
        fuzziness: float = 2.0,
        metric: str = "euclidean",
        max_iter: int = 300,
        tol: float = 1e-5,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.fuzziness = fuzziness
        self.metric = metric
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        self._validate_params()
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
