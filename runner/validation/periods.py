"""Cut a stretch of time into periods that hold about equal numbers of rows.

A candidate's score is the plain mean over the folds, so a tiny fold would weigh as much as any.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from runner.spec import Split

_EVEN = 2
"""The most that the largest test period may hold, in times the smallest."""
_TOLERABLE = 3
"""The same, where the only other way is a single fold."""
_FEW_ROWS = 10
"""Periods that differ by no more than this are even, however small."""
_MOST_CLASSES = 6


def period_bounds(sizes: np.ndarray, count: int, gap: int) -> np.ndarray:
    """The time step at which each of at most `count` test periods starts, and then the end.

    `sizes` has the number of rows at each step. Periods of equal length are kept if they are even.
    """
    before = np.r_[0, np.cumsum(sizes)]
    bounds = equal_lengths(len(sizes), count, gap)
    if _is_even(before, bounds, gap, _EVEN, _FEW_ROWS):
        return bounds
    for ratio in (_EVEN, _TOLERABLE):
        for fewer in range(count, 1, -1):
            bounds = _equal_rows(before, fewer, gap)
            if _is_even(before, bounds, gap, ratio):
                return bounds
    return _equal_rows(before, 1, gap)


def equal_lengths(steps: int, count: int, gap: int) -> np.ndarray:
    """As scikit-learn's `TimeSeriesSplit` cuts rows."""
    length = (steps - gap) // (count + 1)
    return steps - length * np.arange(count, -1, -1)


def _is_even(
    before: np.ndarray, bounds: np.ndarray, gap: int, ratio: float, slack: int = 0
) -> bool:
    tested, first_training = np.diff(before[bounds]), before[bounds[0] - gap]
    most = max(ratio * tested.min(), tested.min() + slack)
    return bool(tested.max() <= most and tested.mean() <= ratio * first_training)


def _equal_rows(before: np.ndarray, count: int, gap: int) -> np.ndarray:
    """The first training rows are at least about half a period. Later periods share the rest."""
    steps, period = len(before) - 1, before[-1] / (count + 1)
    trained = max(_nearest(before, np.array([period]))[0], np.searchsorted(before, period / _EVEN))
    start = min(trained + gap, steps - 1)
    return _nearest(before, np.linspace(before[start], before[-1], count + 1))


def _nearest(before: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    above = np.searchsorted(before, wanted).clip(1, len(before) - 1)
    return above - (wanted - before[above - 1] < before[above] - wanted)


def period_table(splits: Sequence[Split], target: Any, classes: Sequence[Any]) -> pd.DataFrame:
    """Each fold's sizes, and the classes' shares of its test rows: the rarest, if they are many."""
    sizes = [(split.fold, len(split.train), len(split.test)) for split in splits]
    table = pd.DataFrame(sizes, columns=["fold", "training rows", "test rows"])
    if classes:
        counts = np.array([np.bincount(target[s.test], minlength=len(classes)) for s in splits])
        for at in np.sort(np.argsort(counts.sum(axis=0), kind="stable")[:_MOST_CLASSES]):
            table[f'share of "{classes[at]}"'] = counts[:, at] / counts.sum(axis=1)
    return table
