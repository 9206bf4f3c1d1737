"""A Gaussian mixture under the name that every other method has for its size."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
from sklearn import mixture
from sklearn.base import ClusterMixin

from runner.parameters import Count, NotNegative, whole
from runner.steps.base import CheckedEstimator


@dataclass(eq=False, repr=False)
class GaussianMixture(ClusterMixin, CheckedEstimator):
    n_clusters: Count = 3
    covariance_type: Literal["full", "tied", "diag", "spherical"] = "full"
    n_init: Count = 3
    init_params: Literal["kmeans", "k-means++", "random", "random_from_data"] = "kmeans"
    max_iter: Annotated[int, whole(0)] = 100
    tol: NotNegative = 0.001
    reg_covar: NotNegative = 1e-06
    random_state: Any = None

    def fit(self, X: Any, y: Any = None) -> Self:
        self.check()
        params = self.get_params()
        self.mixture_ = mixture.GaussianMixture(params.pop("n_clusters"), **params)
        self.labels_ = self.mixture_.fit_predict(X)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.mixture_.predict(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.mixture_.predict_proba(X)
