"""Summaries of values that are already sorted.

NumPy's and matplotlib's would sort or partition them again, which slows a profile by a quarter.
"""

from typing import Any

import numpy as np

_OUTLIERS_SHOWN = 40


def quartiles(ordered: np.ndarray) -> np.ndarray:
    """Linear between neighbours: R's default, type 7."""
    position = np.array([0.25, 0.5, 0.75]) * (len(ordered) - 1)
    below = ordered[np.floor(position).astype(int)]
    return below + (ordered[np.ceil(position).astype(int)] - below) * (position % 1)


def value_counts(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    starts = np.flatnonzero(np.r_[len(ordered) > 0, ordered[1:] != ordered[:-1]])
    return ordered[starts], np.diff(np.r_[starts, len(ordered)])


def within(ordered: np.ndarray, low: float, high: float) -> np.ndarray:
    return ordered[np.searchsorted(ordered, low) : np.searchsorted(ordered, high, "right")]


def spaced(ordered: np.ndarray, count: int) -> np.ndarray:
    """Values at evenly spaced ranks: a small sample with the whole's distribution."""
    count = min(count, len(ordered))
    return ordered[((np.arange(count) + 0.5) * len(ordered) / count).astype(int)]


def box(ordered: np.ndarray) -> dict[str, Any]:
    """Tukey's box, under matplotlib's names. Many outliers are thinned, keeping the farthest."""
    q1, median, q3 = quartiles(ordered)
    inside = within(ordered, q1 - 1.5 * (q3 - q1), q3 + 1.5 * (q3 - q1))
    outside = np.r_[ordered[ordered < inside[0]], ordered[ordered > inside[-1]]]
    if len(outside) > _OUTLIERS_SHOWN:
        even = np.linspace(outside[0], outside[-1], _OUTLIERS_SHOWN)
        outside = np.union1d(outside[np.searchsorted(outside, even)], spaced(outside, 20))
    whiskers = {"whislo": min(inside[0], q1), "whishi": max(inside[-1], q3)}
    return {"med": median, "q1": q1, "q3": q3, **whiskers, "fliers": outside}
