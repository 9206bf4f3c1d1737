"""The threshold on a score that is best for a metric, or that fills a capacity."""

import numpy as np

from runner.errors import DataError
from runner.metrics.outcome import Outcome
from runner.metrics.scoring import Metric
from runner.spec import Prediction

_MOST_SLOW_CUTS = 200
"""A user's own metric is called once per cut, so it gets a sample of them."""


def _cuts(distinct: np.ndarray) -> np.ndarray:
    """Below all the sorted scores, halfway between each two, and above all."""
    halves = np.maximum((distinct[:-1] + distinct[1:]) / 2, np.nextafter(distinct[:-1], np.inf))
    return np.r_[min(distinct[0], 0), halves, max(np.nextafter(distinct[-1], np.inf), 1)]


def capacity_cut(
    scores: np.ndarray, weights: np.ndarray | None, share: float
) -> tuple[float, float]:
    """The lowest cut that at most `share` of the rows reach, and the share that do."""
    distinct, places = np.unique(scores, return_inverse=True)
    below = np.r_[0, np.bincount(places, weights).cumsum()]
    called = 1 - below / below[-1]
    at = np.argmax(called <= share + 1e-12)
    return _cuts(distinct)[at], called[at]


def best_cut(
    scores: np.ndarray, actual: np.ndarray, weights: np.ndarray | None, metric: Metric
) -> float:
    """Halfway between two neighbouring scores; of equally good cuts, the middle one."""
    weights = np.ones(len(scores)) if weights is None else weights
    distinct, places = np.unique(scores, return_inverse=True)
    missed, passed = (
        np.r_[0, np.bincount(places, weights * side).cumsum()] for side in (actual, ~actual)
    )
    if not missed[-1] or not passed[-1]:
        raise DataError("a class is absent from the rows that the inner folds test on.")
    cuts = _cuts(distinct)
    cells = np.column_stack([passed, passed[-1] - passed, missed, missed[-1] - missed])
    if metric.slow:
        some = np.unique(np.linspace(0, len(cuts) - 1, _MOST_SLOW_CUTS).astype(int))
        cuts, cells = cuts[some], cells[some]
    # Every cut at once: the four cells of its confusion matrix are four weighted rows.
    truth, called = np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])
    values = metric.sign * metric(Outcome(truth, Prediction(called), cells, 2, positive=1))
    if np.isnan(values).all():
        raise DataError(f"no threshold gives {metric.name} a value.")
    best = np.flatnonzero(np.isclose(values, np.nanmax(values), rtol=1e-12, atol=0))
    return cuts[best[len(best) // 2]]
