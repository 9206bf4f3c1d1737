"""The steps of SciPy's L-BFGS-B where nothing is bounded, without its work for bounds.

On thousands of coefficients, that work takes as long as a sparse matrix's loss.
"""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import optimize
from scipy.linalg.blas import daxpy, ddot

Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]

_REMEMBERED = 10
_ENOUGH_FALL, _FLAT_ENOUGH = 1e-3, 0.9
"""Wolfe's conditions, as SciPy sets them."""
_LEAST_GAIN = 64 * np.finfo(float).eps


def minimise(loss: Loss, size: int, tol: float, most_steps: int) -> tuple[np.ndarray, int] | None:
    """From 0, the point at which it stops, and the steps taken. None if it finds no way down."""
    point, steps, past = np.zeros(size), 0, deque[Any](maxlen=_REMEMBERED)
    value, gradient = loss(point)
    while not np.abs(gradient).max() <= tol and steps < most_steps:
        step = _direction(gradient, past)
        found = loss(point + step)
        if not _is_good(step, value, gradient, *found):
            step *= _search(loss, point, step, abs(gradient @ step))
            found = loss(point + step)
        if not value - found[0] > _LEAST_GAIN * max(value, 1):
            return (point + step, steps + 1) if _is_good(step, value, gradient, *found) else None
        change = found[1] - gradient
        if (curvature := ddot(step, change)) > 0:
            past.append((step, change, curvature))
        point, (value, gradient), steps = point + step, found, steps + 1
    return point, steps


def _is_good(step: Any, value: float, gradient: Any, new_value: float, new_gradient: Any) -> bool:
    slope = ddot(gradient, step)
    falls = slope < 0 and new_value <= value + _ENOUGH_FALL * slope
    return falls and abs(ddot(new_gradient, step)) <= -_FLAT_ENOUGH * slope


def _direction(gradient: np.ndarray, past: Any) -> np.ndarray:
    if not past:
        return -gradient / np.linalg.norm(gradient)
    found, shares = -gradient, []
    for step, change, curvature in reversed(past):
        shares.append(ddot(step, found) / curvature)
        daxpy(change, found, a=-shares[-1])
    _, change, curvature = past[-1]
    found *= curvature / np.dot(change, change)
    for step, change, curvature in past:
        daxpy(step, found, a=shares.pop() - ddot(change, found) / curvature)
    return found


def _search(loss: Loss, point: np.ndarray, step: np.ndarray, slope: float) -> float:
    """SciPy's own line search: its first step on the line.

    With the loss in units of its `slope`, that starts at a length of 1 however flat the line is.
    """

    def along(length: np.ndarray) -> tuple[float, float]:
        value, gradient = loss(point + length * step)
        return value / slope, gradient @ step / slope

    options = {"maxiter": 1, "maxls": 50, "gtol": 0}
    return optimize.minimize(along, [0.0], (), "L-BFGS-B", True, options=options).x[0]
