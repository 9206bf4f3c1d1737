"""A sweep's out-of-fold predictions, and the scores that can be had from them without a fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from runner.metrics.scoring import Metric, Truth
from runner.spec import Prediction, Split


@dataclass(frozen=True, eq=False)
class OutOfFold:
    truth: Truth
    splits: Sequence[Split]
    predictions: Callable[[str], Sequence[Prediction]]
    """A candidate's prediction for each split. They are read when asked for, and not kept."""
    groups: np.ndarray | None = None

    def scores(self, metric: Metric, predictions: Sequence[Prediction]) -> np.ndarray:
        """One for each split."""
        pairs = zip(self.splits, predictions, strict=True)
        return np.array([metric(self.truth.outcome(split.test, p))[0] for split, p in pairs])

    def baseline(self, metric: Metric) -> float:
        """The score of ignoring the predictors: the training rows' mean, or their class shares."""
        return float(self.scores(metric, [self._no_skill(split) for split in self.splits]).mean())

    def _no_skill(self, split: Split) -> Prediction:
        truth, count = self.truth, len(split.test)
        values = truth.values[split.train]
        weights = None if truth.weights is None else truth.weights[split.train]
        if not truth.classes:
            return Prediction(np.full(count, np.average(values, weights=weights)))
        totals = np.bincount(values, weights, truth.classes)
        shares = np.broadcast_to(totals / totals.sum(), (count, truth.classes))
        return Prediction(np.full(count, totals.argmax()), shares, probabilities=True)


def size_ratio(splits: Sequence[Split]) -> float:
    """n_test / n_train, over all the splits."""
    return sum(len(split.test) for split in splits) / sum(len(split.train) for split in splits)
