"""The Yeo-Johnson transform by SciPy's own search, which takes its logarithms anew at every step.

Taking them once gives the same powers, to the last bit, several times sooner.
"""

import numpy as np
from scipy.optimize import fminbound

_FLOAT = np.finfo(float)
_LEAST_LOG = (np.log(_FLOAT.tiny) - np.log(_FLOAT.eps)) / 2
_MOST_LOG = (np.log(_FLOAT.max) + np.log(_FLOAT.eps)) / 2
_TOLERANCE = 1.48e-8


def transformed(X: np.ndarray, powers: np.ndarray) -> np.ndarray:
    logs = np.copysign(np.log1p(np.abs(X)), X)
    slopes = np.where(X < 0, powers - 2, powers)
    return np.divide(np.expm1(slopes * logs), slopes, out=logs, where=np.abs(slopes) >= _FLOAT.eps)


def likeliest_powers(X: np.ndarray) -> np.ndarray:
    """1 for a column that is constant but for rounding, as in `PowerTransformer`."""
    variances, rounding = X.var(axis=0), len(X) * _FLOAT.eps
    constant = variances <= rounding * variances + (rounding * X.mean(axis=0)) ** 2
    columns = (column[~np.isnan(column)] for column in X.T)
    with np.errstate(invalid="ignore"):
        each = zip(columns, constant, strict=True)
        return np.array([1.0 if same or not x.any() else _likeliest(x) for x, same in each])


def _likeliest(x: np.ndarray) -> float:
    logs, negative = np.copysign(np.log1p(np.abs(x)), x), (x < 0).astype(np.intp)
    total, signed = logs.sum(), negative.any()

    def loss(power: float) -> float:
        if min(abs(power), abs(2 - power)) < _FLOAT.eps:
            values = transformed(x, np.array(power))
        else:
            slopes = np.array([power, power - 2]).take(negative) if signed else power
            values = slopes * logs
            np.expm1(values, out=values)
            values /= slopes
        values -= values.sum() / len(x)
        variance = np.square(values, out=values).sum() / len(x)
        if not variance >= _FLOAT.smallest_normal:
            return np.inf
        return len(x) / 2 * np.log(variance) - (power - 1) * total

    reach = np.log1p(20 * np.abs(x).max())
    low, high = _LEAST_LOG / reach, _MOST_LOG / reach
    if negative.all():
        low, high = 2 - high, 2 - low
    elif signed:
        low, high = max(2 - high, low), min(2 - low, high)
    return fminbound(loss, low, high, xtol=_TOLERANCE)
