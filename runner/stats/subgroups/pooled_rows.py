"""Some of a candidate's out-of-fold predictions, with their scores and how sure those are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import stdtrit

from runner.metrics.outcome import Outcome
from runner.metrics.scoring import Metric
from runner.spec import join_predictions
from runner.stats.comparison.corrected import SKEW_ALLOWANCE
from runner.stats.comparison.out_of_fold import OutOfFold
from runner.stats.comparison.paired import LEVEL

_BATCHES = 50
_CHUNK_CELLS = 4_000_000


@dataclass(frozen=True, eq=False)
class PooledRows:
    """The folds are taken together, and a row's repeats share its weight."""

    outcome: Outcome
    rows: np.ndarray
    """Each prediction's row in the data set."""
    units: np.ndarray
    """A number that predictions share if they are not independent: of one row, or one group."""

    @classmethod
    def of(cls, data: OutOfFold, candidate: str) -> Self:
        rows = np.concatenate([split.test for split in data.splits])
        prediction = join_predictions(data.predictions(candidate))
        shares = 1 / np.bincount(rows)[rows]
        outcome = replace(data.truth, pooled=True).outcome(rows, prediction, shares[None])
        return cls(outcome, rows, rows if data.groups is None else data.groups[rows])

    def take(self, positions: np.ndarray) -> Self:
        whole = self.outcome
        truth, prediction = whole.truth[positions], whole.prediction.take(positions)
        part = replace(
            whole, truth=truth, prediction=prediction, weights=self.weights[None, positions]
        )
        return replace(self, outcome=part, rows=self.rows[positions], units=self.units[positions])

    @property
    def weights(self) -> np.ndarray:
        return self.outcome.weights[0]

    @cached_property
    def _unit_codes(self) -> np.ndarray:
        return np.unique(self.units, return_inverse=True)[1]

    def _size(self, counted: np.ndarray | bool = True) -> float:
        totals = np.bincount(self._unit_codes, self.weights * counted)
        return totals.sum() ** 2 / (totals @ totals) if totals.any() else 0.0

    @cached_property
    def size(self) -> float:
        """Kish's: how many independent rows of equal weight these are worth."""
        return self._size()

    def evidence(self, metric: Metric) -> float:
        """As `size`, but of the rarest kind of row that the metric rests on."""
        if not self.outcome.classes or metric.traits.rests_on == "rows":
            return self.size
        if metric.traits.rests_on == "calls":
            return min(self._of_rarest_class, self._of_rarest(self.outcome.prediction.values))
        return self._of_rarest_class

    @cached_property
    def _of_rarest_class(self) -> float:
        return self._of_rarest(self.outcome.truth)

    def _of_rarest(self, labels: np.ndarray) -> float:
        """With many classes, each one's errors count for less in their mean."""
        rarest = np.bincount(labels, self.weights, self.outcome.classes).argmin()
        size = self._size(labels == rarest)
        return min(size * (self.outcome.classes - 1), self.size) if size > 1 else size

    def scores(self, metrics: Sequence[Metric]) -> tuple[np.ndarray, np.ndarray]:
        """Each metric's value and standard error, by a jackknife over random batches of units."""
        count = self._unit_codes.max() + 1
        batches = min(count, _BATCHES)
        batch_of = (np.random.default_rng(0).permutation(count) % batches)[self._unit_codes]
        left_out, step = np.arange(-1, batches)[:, None], _CHUNK_CELLS // len(batch_of) + 1
        outcomes = (
            replace(self.outcome, weights=self.weights * (batch_of != left_out[at : at + step]))
            for at in range(0, batches + 1, step)
        )
        found = np.hstack([[metric(outcome) for metric in metrics] for outcome in outcomes])
        errors = found[:, 1:].std(axis=1) * np.sqrt(batches - 1 or np.nan)
        return found[:, 0], errors


def freedom(evidence: np.ndarray) -> np.ndarray:
    """NaN where there is too little to give a spread."""
    return np.where(evidence > 1.5, np.minimum(evidence, _BATCHES) - 1, np.nan)


def interval(
    metric: Metric, values: np.ndarray, errors: np.ndarray, evidence: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """95% intervals within the metric's range: Wilson's, or on a log scale if it has one end."""
    (least, most), t = metric.limits, stdtrit(freedom(evidence), 1 - LEVEL / 2)
    with np.errstate(all="ignore"):
        if np.isfinite(most - least):
            share = np.clip((values - least) / (most - least), 0, 1)
            variance = (errors / (most - least)) ** 2
            # Rows that all agree show no spread, so their number has to set the width.
            k = t**2 * np.where(variance > 1e-20, variance / (share * (1 - share)), 1 / evidence)
            reach = np.sqrt(k * share * (1 - share) + k**2 / 4)
            low, high = ((share + k / 2 + side * reach) / (1 + k) for side in (-1, 1))
            low, high = least + (most - least) * low, least + (most - least) * high
            return np.clip(low, least, values), np.clip(high, values, most)
        if np.isfinite(least) or np.isfinite(most):
            end = least if np.isfinite(least) else most
            reach = t * errors / np.abs(values - end)
            is_loss = end == metric.limits[metric.higher_is_better]
            further = reach * (1 + SKEW_ALLOWANCE / np.sqrt(evidence)) if is_loss else reach
            near, far = (end + (values - end) * np.exp(power) for power in (-reach, further))
            return np.minimum(near, far), np.maximum(near, far)
    return values - t * errors, values + t * errors
