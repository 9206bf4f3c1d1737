"""DBSCAN, whose memory grows with the number of pairs of rows that are neighbours."""

from typing import Any, Self

from sklearn.cluster import DBSCAN
from sklearn.neighbors import NearestNeighbors

from runner.errors import DataError
from runner.steps.base import CheckedEstimator
from runner.steps.clustering.checks import MAX_PAIRWISE_ROWS

_PROBES = 100


class Dbscan(DBSCAN, CheckedEstimator):
    """Refuses a radius that would fill the memory with lists of neighbours."""

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        rows = X.shape[0]
        if rows > MAX_PAIRWISE_ROWS:
            super().fit(X[:_PROBES])  # a wrong parameter is named as DBSCAN's, not the search's
            search = NearestNeighbors(
                radius=self.eps,
                algorithm="brute",
                metric=self.metric,
                metric_params=self.metric_params,
                p=self.p or 2,
            ).fit(X)
            probes = range(0, rows, rows // _PROBES)
            found = (search.radius_neighbors(X[[row]], return_distance=False) for row in probes)
            each = sum(len(neighbours[0]) for neighbours in found) / len(probes)
            if each * rows > MAX_PAIRWISE_ROWS**2:
                raise DataError(
                    f"with model.eps={self.eps} each of {rows:,} rows has about {each:,.0f} "
                    f"neighbours, which would take {8 * each * rows / 2**30:.1f} GiB.",
                    "Try a smaller model.eps, or model=hdbscan, which needs little memory.",
                )
        return super().fit(X, y, sample_weight)
