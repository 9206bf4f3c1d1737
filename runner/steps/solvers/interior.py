"""Quantile regression by Mehrotra's interior point method, as Portnoy and Koenker apply it.

Each step is one weighted least squares. HiGHS, which treats the matrix as sparse, takes as many.

The dual programme gives each row a pull, within limits that its weight sets. The pulls must
balance on each column, and their products with the targets are to be the largest. A slope's penalty
is one more row, which holds only that column and has a target of 0.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import linalg

from runner.steps.solvers.split_matrix import SplitMatrix

_MOST_STEPS = 100
_PRECISION = 1e-10
"""What the loss may have above its least, for each row, in the target's spreads."""
_NO_EFFECT = 1e-5
"""In the target's spreads. A penalised slope that moves no row further is on its way to 0."""
_LEAST_VALUE, _ROUNDING = 1e-9, 1e-13
"""A column that varies by less than the first, as for HiGHS, or by this share, is constant."""
_TOWARDS_BOUND = 0.9995
_SIDES = np.array([[-1.0], [1.0]])
"""What a pull's rise does to its room to rise, and to its room to fall."""


@dataclass(frozen=True, eq=False)
class _Rows:
    """Those of the table, and then those of the penalty."""

    table: SplitMatrix
    penalised: int
    """How many slopes are."""

    def times(self, slopes: np.ndarray) -> np.ndarray:
        return np.append(self.table.times(slopes), slopes[: self.penalised])

    def sums(self, pulls: np.ndarray) -> np.ndarray:
        own, added = self._parts(pulls)
        return self.table.sums(own) + added

    def inverse(self, weights: np.ndarray) -> Any:
        return self.table.inverse(*self._parts(weights))

    def _parts(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows, added = len(self.table.dense), np.zeros(self.table.width)
        added[: self.penalised] = values[rows:]
        return values[:rows], added


def least_pinball_loss(
    X: SplitMatrix, y: np.ndarray, weights: np.ndarray, quantile: float, alpha: float
) -> tuple[np.ndarray, int]:
    """The slopes with the intercept last, and the steps taken. `LinAlgError` if it can't."""
    centre, (centred, medians) = np.median(y), _about_medians(X)
    spread = np.median(np.abs(y - centre)[y != centre])
    rows = _Rows(centred, X.width - 1 if alpha > 0 else 0)
    own = np.outer([quantile, 1 - quantile], weights / weights.mean())
    room = np.hstack([own, np.full((2, rows.penalised), alpha * len(y))])
    slopes, steps = _solve(rows, np.pad((y - centre) / spread, (0, rows.penalised)), room)
    slopes *= spread
    slopes[-1] += centre - medians @ slopes[X.at]
    return slopes, steps


def _about_medians(X: SplitMatrix) -> tuple[SplitMatrix, np.ndarray]:
    """A constant column becomes 0, or else its rounding errors would get a huge slope."""
    sample = X.dense[:: len(X.dense) // 1000 + 1]
    medians = np.append(np.median(sample[:, :-1], axis=0), 0)
    dense = X.dense - medians
    dense[:, replace(X, dense=dense).peaks()[X.at] <= _LEAST_VALUE + _ROUNDING * abs(medians)] = 0
    return replace(X, dense=dense), medians


def _solve(rows: _Rows, targets: np.ndarray, limits: np.ndarray) -> tuple[np.ndarray, int]:
    count, room, steps = len(rows.table.dense), limits, 0
    errors = np.maximum(-_SIDES * targets, 0) + 1 / room.sum(axis=0).clip(min=1)
    slopes, pulls = np.zeros(rows.table.width), np.zeros(len(targets))
    while (gap := np.vdot(errors, room)) > _PRECISION * count and steps < _MOST_STEPS:
        step, shift, change = _step(rows, pulls, room, errors, gap)
        slopes, pulls, steps = slopes + step, pulls + shift, steps + 1
        room, errors = room + _SIDES * shift, errors + change
    peaks = rows.table.peaks()
    imbalance = np.abs(rows.sums(pulls)) * (peaks > 0)
    reached = gap + np.abs(slopes) @ imbalance <= 10 * _PRECISION * count
    if not (reached and (imbalance <= _PRECISION * count * peaks).all()):
        raise linalg.LinAlgError("it did not converge")
    if rows.penalised:  # of a slope's effect and its pull's room, one has all but vanished
        free = (room / limits).min(axis=0)[count:]
        slopes[:-1][np.abs(slopes * peaks)[:-1] <= _NO_EFFECT * free] = 0
    return slopes, steps


def _step(rows: _Rows, pulls: Any, room: Any, errors: Any, gap: float) -> tuple[Any, Any, Any]:
    """The changes of the slopes, the pulls and the errors.

    `room` is how far each pull may rise and fall, and `errors` each residual's part above and below
    zero. At the optimum, all their products are 0.
    """
    ratios = errors / room
    weights = 1 / ratios.sum(axis=0)
    solve = rows.inverse(weights)

    def towards(aims: np.ndarray) -> tuple[Any, ...]:
        free = weights * (aims[0] - aims[1])
        step = solve(rows.sums(pulls - free))
        shift = -weights * rows.times(step) - free
        moved = _SIDES * shift
        change = aims - ratios * moved
        return step, moved, change, _length(room, moved), _length(errors, change)

    _, moved, change, of_pulls, of_errors = towards(-errors)
    left = np.vdot(room + of_pulls * moved, errors + of_errors * change)
    aim = (left / gap) ** 3 * gap / room.size
    step, moved, change, of_pulls, of_errors = towards((aim - moved * change) / room - errors)
    return of_errors * step, of_pulls * moved[1], of_errors * change


def _length(values: np.ndarray, changes: np.ndarray) -> float:
    """The share of the changes that keeps all the values positive."""
    return _TOWARDS_BOUND / max(_TOWARDS_BOUND, -(changes / values).min())
