"""`search=race`: score the grid a few folds at a time, and drop what clearly trails the leader."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy.special import stdtrit

from runner.engine.candidates import Candidates
from runner.engine.search.grid import Grid
from runner.engine.trials import Trials
from runner.parameters import Count, check_parameters, number, whole


@dataclass
class Race(Grid):
    min_folds: Annotated[int, whole(2)] = 3
    step: Count = 2
    alpha: Annotated[float, number(above=0, below=0.5)] = 0.05

    def __post_init__(self) -> None:
        check_parameters(self, "search.")

    def run(self, candidates: Candidates, trials: Trials) -> None:
        trials.evaluate(candidates.grid, [])
        alive = [candidate for candidate in candidates.grid if not candidate.skipped]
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
    shortfalls = scores[np.nanargmax(means)] - scores
    variances = shortfalls.var(axis=1, ddof=1)
    typical = np.median(variances[variances > 0]) if (variances > 0).any() else 0.0
    errors = np.sqrt(((folds - 1) * variances + typical) / folds**2)
    return shortfalls.mean(axis=1) > stdtrit(folds, 1 - alpha) * errors
