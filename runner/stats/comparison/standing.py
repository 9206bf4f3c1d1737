"""What the scores say of a sweep's winner: its ties, its skill, and a cheaper stand-in."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from runner.metrics.scoring import Metric
from runner.stats.comparison.fold_scores import FoldScores
from runner.stats.comparison.out_of_fold import OutOfFold
from runner.summary import Corrected

MUCH_CHEAPER = 1 / 3
"""A stand-in takes at most this share of the winner's fitting time."""
_OF_THE_LEAD, _OF_THE_WAY_TO_PERFECT = 0.1, 0.05
"""It is close if it is shown to lose less than both of these shares."""
_UNLUCKY_ROWS = 8
"""Guessing on this many rows makes about four errors: as many as a perfect score may hide."""


def beats_no_skill(scored: FoldScores, ties: pd.DataFrame, no_skill: FoldScores) -> bool | None:
    """By the test of the ties, as if no skill were one more candidate. None if there is no test."""
    if scored.sign * (scored.means[scored.order[0]] - no_skill.means[0]) <= 0:
        return False
    if not scored.testable:
        return None
    (alike,) = np.nonzero(np.isclose(scored.scores, no_skill.scores, 1e-9, 0).all(axis=1))
    tied = (
        ties["tied"].iloc[alike[0]]
        if len(alike)
        else scored.join(no_skill).against_best()["tied"].iloc[-1]
    )
    return not tied


def likely_leak(leak: float, lead: float) -> float:
    """Of a blend that is `lead` ahead of no skill, and would be `leak` too good on pure noise.

    Where the lead is many times the leak, the weights follow the signal, and little of it is left.
    """
    return leak * leak / lead if lead > leak else leak


def cheaper_stand_in(
    scored: FoldScores, ties: pd.DataFrame, seconds: np.ndarray, metric: Metric, no_skill: float
) -> int | None:
    """The cheapest candidate that is much cheaper than the best, and shown to be close to it."""
    best = scored.order[0]
    score, perfect = scored.means[best], metric.limits[metric.higher_is_better]
    margin = min(
        _OF_THE_LEAD * abs(score - no_skill), _OF_THE_WAY_TO_PERFECT * abs(perfect - score)
    )
    most_lost = ties["high"] if scored.sign < 0 else -ties["low"]
    close = ties["tied"].astype(bool) & (most_lost <= margin)
    (found,) = np.nonzero((close & (seconds < MUCH_CHEAPER * seconds[best])).to_numpy())
    return int(found[seconds[found].argmin()]) if len(found) else None


@dataclass(frozen=True, eq=False)
class IntervalLimits:
    """Keeps intervals within a metric's range, and no narrower than the number of rows allows.

    Resampling rows can't show an error that no row has, so a perfect score would have no width.
    """

    data: OutOfFold
    metric: Metric
    no_skill: float

    def __call__(
        self, score: np.ndarray, low: np.ndarray, high: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        least, most = self.metric.limits
        rows, lead = self._rows(), np.nan_to_num(np.abs(score - self.no_skill))
        one_row = (most - least) / rows if np.isfinite(most - least) else 0.0
        unseen = _UNLUCKY_ROWS * lead / max(rows, _UNLUCKY_ROWS)
        if not self.data.truth.classes:  # small errors in numbers are measured well enough
            unseen = np.where(high - low > 1e-9 * lead, 0, unseen)
        below, above = np.maximum(unseen, one_row), one_row
        if not self.metric.higher_is_better:
            below, above = above, below
        ends = np.minimum(low, score - below), np.maximum(high, score + above)
        return tuple(np.clip(end, least, most) for end in ends)

    def corrected(self, found: Corrected) -> Corrected:
        estimate = np.clip(found.estimate, *self.metric.limits)
        low, high = self(estimate, np.array(found.low), np.array(found.high))
        return replace(found, estimate=float(estimate), low=float(low), high=float(high))

    def _rows(self) -> float:
        """A rare class makes the rows count for less."""
        count, truth = self.data.units[0], self.data.truth
        if not truth.classes:
            return count
        shares = np.bincount(truth.values) / len(truth.values)
        return count * min(1.0, 2 * float(1 - shares @ shares))
