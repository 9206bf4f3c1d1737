"""Differences between candidates, judged by how their scores vary from row to row.

Five folds give a variance only four degrees of freedom; the rows give it hundreds. A row's
influence is the change in a score when the row counts twice. For AUC its variance is DeLong's, and
for a loss the delta method's. Rows are taken in random batches, so that one call of a metric gives
all the influences.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from runner.metrics.scoring import Metric
from runner.spec import Prediction
from runner.stats.comparison.out_of_fold import OutOfFold
from runner.stats.comparison.paired import LEVEL, t_interval

INFLATION = 2.5
"""Influences hold the fitted models still, but each row also helps to train the models that score
the others. On shuffled labels, that multiplies a difference's variance by up to this much."""
_INFLATION_OF_LARGEST = 2.0
"""The largest of many t values seldom comes from the pair with the most inflation."""

_BATCHES = (30, 100)
_USUAL_WORK = 30_000_000
_MOST_WORK = 1_000_000_000
"""Batches x candidates x scored rows."""
_FEWEST_UNITS = 20
_DRAWS = (2_000, 10_000)
_DRAWN_CELLS = 4_000_000


class Influences:
    """Gives a candidate's influences: for each split, a value for each batch of rows."""

    def __init__(self, data: OutOfFold, metric: Metric, batches: int) -> None:
        self.data, self.metric = data, metric
        count, units = data.units
        self.batches = min(batches, count)
        batch_of = np.random.default_rng(0).permutation(count) % self.batches
        self._batches = [batch_of[each] for each in units]

    @classmethod
    def affordable(cls, data: OutOfFold, metric: Metric, candidates: int) -> "Influences | None":
        """None if the rows are too few to tell, or so many that it would take minutes."""
        work = candidates * sum(len(split.test) for split in data.splits)
        work *= metric.passes(data.truth.classes)
        batches = int(np.clip(_USUAL_WORK // work, *_BATCHES))
        if metric.slow or batches * work > _MOST_WORK or data.units[0] < _FEWEST_UNITS:
            return None
        return cls(data, metric, batches)

    def __call__(self, predictions: Sequence[Prediction]) -> np.ndarray:
        found = np.empty((len(predictions), self.batches))
        for at, (split, batches) in enumerate(zip(self.data.splits, self._batches, strict=True)):
            weights = np.ones((self.batches + 1, len(batches)))
            weights[batches, np.arange(len(batches))] = 2
            scores = self.metric(self.data.truth.outcome(split.test, predictions[at], weights))
            # The extra weight also dilutes the batch's own share of the fold.
            found[at] = (scores[:-1] - scores[-1]) * weights[:-1].mean(axis=1)
        return np.nan_to_num(found)


def row_interval(means: np.ndarray, influences: np.ndarray) -> pd.DataFrame:
    """As `mean_interval`, given each mean's influences."""
    return t_interval(means, np.linalg.norm(_scaled(influences), axis=1), influences.shape[1] - 1)


def _scaled(influences: np.ndarray) -> np.ndarray:
    """Such that their length is the standard error."""
    batches = influences.shape[1]
    centred = influences - influences.mean(axis=1, keepdims=True)
    return centred * np.sqrt(INFLATION * batches / (batches - 1))


def max_t_p(t: np.ndarray, influences: np.ndarray) -> np.ndarray:
    """For each candidate, the chance that among equals some t against the best is as large as its.

    Equal candidates are simulated with the real ones' covariance, and each draw has its own best.
    Those that are shown to be worse are left out, and the rest are tested again.
    """
    t = t * np.sqrt(INFLATION / _INFLATION_OF_LARGEST)
    points, p = _scaled(influences), np.ones(len(t))
    left, floor = np.ones(len(t), dtype=bool), 0.0
    while left.sum() > 1:
        largest = np.sort(_largest_t(points[left]))
        as_large = len(largest) - np.searchsorted(largest, t[left])
        p[left] = np.maximum((as_large + 1) / (len(largest) + 1), floor)
        if not (worse := left & (p <= LEVEL)).any():
            break
        left, floor = left & ~worse, p[worse].max()
    return p


@lru_cache(maxsize=1)
def _noise(draws: int, batches: int) -> tuple[np.ndarray, np.ndarray]:
    """Every test of a run takes the same draws, and making them is most of its time."""
    random = np.random.default_rng(0)
    normal = random.normal(size=(draws, batches))
    return normal, np.sqrt(random.chisquare(batches - 1, (draws, 1)) / (batches - 1))


def _largest_t(points: np.ndarray) -> np.ndarray:
    count, batches = points.shape
    draws = int(np.clip(_DRAWN_CELLS // count, *_DRAWS))
    normal, spread = _noise(draws, batches)
    scores = normal @ points.T
    scores /= spread
    bests, largest = scores.argmax(axis=1), np.zeros(draws)
    for best in np.unique(bests):
        se, won = np.linalg.norm(points - points[best], axis=1), bests == best
        apart = se > 1e-9 * se.max()
        leads = scores[won, best, None] - scores[np.ix_(won, apart)]
        largest[won] = (leads / se[apart]).max(axis=1, initial=0)
    return largest
