"""A Gaussian mixture under the name that every other method has for its size."""

from typing import Any, Self

import numpy as np
from sklearn import mixture
from sklearn.base import BaseEstimator, ClusterMixin


class GaussianMixture(ClusterMixin, BaseEstimator):
    def __init__(
        self,
        n_clusters: int = 3,
        covariance_type: str = "full",
        n_init: int = 3,
        init_params: str = "kmeans",
        max_iter: int = 100,
        tol: float = 1e-3,
        reg_covar: float = 1e-6,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.covariance_type = covariance_type
        self.n_init = n_init
        self.init_params = init_params
        self.max_iter = max_iter
        self.tol = tol
        self.reg_covar = reg_covar
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        params = self.get_params()
        self.mixture_ = mixture.GaussianMixture(params.pop("n_clusters"), **params)
        self.labels_ = self.mixture_.fit_predict(X)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.mixture_.predict(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.mixture_.predict_proba(X)
