"""Distances by name, for the methods that can use any."""

from typing import Any, Literal

import numpy as np
from scipy.spatial.distance import cdist

from runner.errors import DataError

ContinuousDistance = Literal[
    "euclidean", "sqeuclidean", "manhattan", "cityblock", "chebyshev", "cosine", "correlation",
    "canberra", "braycurtis",
]  # fmt: skip
Distance = Literal[ContinuousDistance, "hamming", "jaccard"]
"""Those that depend on two rows alone, so that a new row is measured as the fitted ones were."""


def scipy_name(metric: str) -> str:
    return "cityblock" if metric == "manhattan" else metric


def distances(rows: Any, others: Any, metric: str) -> np.ndarray:
    found = cdist(rows, others, scipy_name(metric))
    if np.isnan(found.sum()):
        raise DataError(
            f"the {metric} distance is undefined for some rows, such as a row of zeros.",
            "Try another model.metric.",
        )
    return found
