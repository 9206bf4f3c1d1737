"""`search=race`: score the grid a few folds at a time, and drop what clearly trails the leader."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from runner.data.splits.splitters import require_count
from runner.engine.search.base import Candidates, Trials
from runner.engine.search.grid import Grid
from runner.errors import ConfigError


@dataclass
class Race(Grid):
    min_folds: int = 3
    step: int = 2
    alpha: float = 0.05

    def __post_init__(self) -> None:
        require_count("search.min_folds", self.min_folds, 2)
        require_count("search.step", self.step, 1)
        if type(self.alpha) is not float or not 0 < self.alpha < 0.5:
            raise ConfigError(f"search.alpha must lie between 0 and 0.5, not {self.alpha!r}.")

    def run(self, candidates: Candidates, trials: Trials) -> None:
        trials.evaluate(candidates.grid(), [])
        alive = [candidate for candidate in candidates.grid() if not candidate.skipped]
        for folds in range(self.min_folds, len(trials.splits), self.step):
            if len(alive) < 2:
                break
            scores = trials.evaluate(alive, trials.splits[:folds])
            unscored, behind = np.isnan(scores).any(axis=1), trailing(scores, self.alpha)
            trials.eliminate(
                {
                    candidate.id: f"{'no score' if blank else 'trailing'} after {folds} folds"
                    for candidate, blank, lost in zip(alive, unscored, behind, strict=True)
                    if blank or lost
                }
            )
            alive = [c for c, out in zip(alive, unscored | behind, strict=True) if not out]
        trials.evaluate(alive, trials.splits)


def trailing(scores: np.ndarray, alpha: float) -> np.ndarray:
    """Which rows of candidates x folds a one-sided paired t-test puts behind the best row.

    A few folds can agree by chance, so each variance borrows a degree of freedom from the median.
    """
    means, folds = scores.mean(axis=1), scores.shape[1]
    if np.isnan(means).all():
        return np.zeros(len(scores), dtype=bool)
    gaps = scores[np.nanargmax(means)] - scores
    variances = gaps.var(axis=1, ddof=1)
    typical = np.median(variances[variances > 0]) if (variances > 0).any() else 0.0
    errors = np.sqrt(((folds - 1) * variances + typical) / folds**2)
    return gaps.mean(axis=1) > stdtrit(folds, 1 - alpha) * errors
