"""Splines for formulas: the penalised `s(x)` of a GAM, and R's `ns`.

`_state` is where formulaic lets a transform keep what it learns. No other module names it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from formulaic.transforms import stateful_transform
from formulaic.transforms.basis_spline import basis_spline
from formulaic.transforms.cubic_spline import cubic_spline
from scipy.interpolate import BSpline

DEFAULT_SIZE = 15
MIN_SIZE = 4


@dataclass(frozen=True, eq=False)
class Smooth:
    """The curved part of a cubic spline in one column of the design.

    The straight part is that column itself, and goes unpenalised. The curved part is expressed so
    that the integral of the squared second derivative is the sum of its squared coefficients.
    """

    term: str
    column: int
    curves: BSpline
    line: np.ndarray
    """Each curve's best straight line, which is taken off so that the two parts are orthogonal."""
    low: float
    span: float

    @classmethod
    def of(cls, term: str, column: int, x: np.ndarray, size: int | None) -> "Smooth":
        low, span = x.min(), np.ptp(x)
        unit = (x - low) / span
        distinct = np.unique(unit)
        size = min(size or min(DEFAULT_SIZE, len(x) // 3), len(distinct))
        breaks = np.quantile(distinct, np.linspace(0, 1, max(size, MIN_SIZE) - 2))
        knots = np.r_[[0] * 3, breaks, [1] * 3]
        splines = BSpline(knots, np.eye(len(knots) - 4), 3)
        # Two Gauss-Legendre points an interval integrate the squared second derivative exactly.
        half = np.diff(breaks) / 2
        points = (breaks[:-1] + half)[:, None] + half[:, None] * np.array([-1, 1]) / np.sqrt(3)
        root = splines(points.ravel(), nu=2) * np.sqrt(np.repeat(half, 2))[:, None]
        _, singular, right = np.linalg.svd(root)
        curved = len(right) - 2
        mixing = right[:curved].T / singular[:curved]
        values, straight = splines(unit) @ mixing, np.column_stack([np.ones(len(x)), unit])
        line = np.linalg.lstsq(straight, values)[0]
        length = np.linalg.norm(values - straight @ line)
        return cls(term, column, BSpline(knots, mixing / length, 3), line / length, low, span)

    @property
    def size(self) -> int:
        return self.line.shape[1]

    def __call__(self, X: np.ndarray) -> np.ndarray:
        unit = (X[:, self.column] - self.low) / self.span
        return self.curves(unit) - self.line[0] - unit[:, None] * self.line[1]


@stateful_transform
def straight_part(x: Any, k: int | None = None, _state: Any = None) -> Any:
    """What s(x) puts in the design: x, centred. `Smooth` adds the curves."""
    return x - _state.setdefault("mean", x.mean()) if x.dtype.kind in "iuf" else x


@stateful_transform
def b_spline(x: Any, *given: Any, _state: Any = None, **settings: Any) -> Any:
    """formulaic's `bs`, which by default refuses new values beyond the range it was made on."""
    return basis_spline(x, *given, **{"extrapolation": "extend", **settings}, _state=_state)


@stateful_transform
def natural_spline(x: Any, df: int = 3, _state: Any = None) -> Any:
    knots = _state.setdefault("inner", np.quantile(x, np.linspace(0, 1, df + 1)[1:-1]))
    return cubic_spline(x, knots=knots, constraints="center", _state=_state.setdefault("of", {}))
