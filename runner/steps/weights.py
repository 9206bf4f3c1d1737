"""The `sample_weight` of an estimator's `fit`."""

from typing import Any

import numpy as np
from sklearn.utils import check_array, compute_class_weight


def row_weights(sample_weight: Any, X: Any) -> np.ndarray:
    """A finite float for each row of `X`. None means 1 for each, and a number means that number."""
    rows = X.shape[0]
    if sample_weight is None or np.isscalar(sample_weight):
        sample_weight = np.full(rows, 1.0 if sample_weight is None else sample_weight)
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=float, order="C", input_name="sample_weight"
    )
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight must have the shape {(rows,)}, not {weights.shape}.")
    if not weights.any():
        raise ValueError("Sample weights must contain at least one non-zero number.")
    return weights


def with_class_weights(weights: np.ndarray, class_weight: Any, y: np.ndarray) -> np.ndarray:
    """Each row's weight times its class's. `balanced` counts the rows by their weights."""
    if class_weight is None:
        return weights
    classes, codes = np.unique(y, return_inverse=True)
    by_class = compute_class_weight(class_weight, classes=classes, y=y, sample_weight=weights)
    return weights * by_class[codes]
