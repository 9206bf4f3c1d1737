"""The `sample_weight` of an estimator's `fit`."""

from typing import Any

import numpy as np
from sklearn.utils import check_array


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
