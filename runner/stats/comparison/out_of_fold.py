"""A sweep's out-of-fold predictions, and the scores that can be had from them without a fit."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Final

import numpy as np

from runner.metrics.scoring import Metric, Truth
from runner.spec import Prediction, Split, join_predictions

SMALL_FOLD = 30
"""With fewer rows, a fold's own variance is so unsteady that its R2 runs far too low."""

_LOWER: Final = "inverted_cdf"


@dataclass(frozen=True, eq=False)
class OutOfFold:
    truth: Truth
    splits: Sequence[Split]
    predictions: Callable[[str], Sequence[Prediction]]
    """A candidate's prediction for each split. They are read when asked for, and not kept."""
    groups: np.ndarray | None = None
    folds: Sequence[Sequence[Split]] = ()
    """Where the splits are pooled: the folds that each is made of."""

    @cached_property
    def units(self) -> tuple[int, list[np.ndarray]]:
        """How many independent rows or groups were scored, and for each split, each row's own."""
        tested = np.concatenate([split.test for split in self.splits])
        names = tested if self.groups is None else self.groups[tested]
        distinct, units = np.unique(names, return_inverse=True)
        return len(distinct), np.split(units, np.cumsum([len(s.test) for s in self.splits])[:-1])

    def scores(self, metric: Metric, predictions: Sequence[Prediction]) -> np.ndarray:
        """One for each split."""
        pairs = zip(self.splits, predictions, strict=True)
        return np.array([metric(self.truth.outcome(split.test, p))[0] for split, p in pairs])

    def fold_values(self, metric: Metric, predictions: Sequence[Prediction]) -> np.ndarray:
        """One for each fold, to test by. For a pool they are the jackknife's pseudo-values, whose
        mean is its score. Its repeats would not do: they differ by the cuts alone, not the rows.
        """
        if not self.folds:
            return self.scores(metric, predictions)
        found = []
        for split, folds, prediction in zip(self.splits, self.folds, predictions, strict=True):
            fold_of = np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds])
            kept = fold_of != np.arange(-1, len(folds))[:, None]
            scores = metric(self.truth.outcome(split.test, prediction, kept.astype(float)))
            without = np.where(np.isnan(scores[1:]), scores[0], scores[1:])
            found.append(scores[0] - (len(folds) - 1) * (without - without.mean()))
        return np.concatenate(found)

    def pooled(self) -> "OutOfFold":
        """With the folds of each repeat as one split."""
        repeats: dict[int, list[int]] = {}
        for at, split in enumerate(self.splits):
            repeats.setdefault(split.repeat, []).append(at)
        splits = []
        for repeat, folds in repeats.items():
            train = np.unique(np.concatenate([self.splits[at].train for at in folds]))
            test = np.concatenate([self.splits[at].test for at in folds])
            splits.append(Split(train, test, repeat))

        def predictions(candidate: str) -> list[Prediction]:
            each = self.predictions(candidate)
            return [join_predictions([each[at] for at in folds]) for folds in repeats.values()]

        parts = [[self.splits[at] for at in folds] for folds in repeats.values()]
        return OutOfFold(replace(self.truth, pooled=True), splits, predictions, self.groups, parts)

    def no_skill(self, metric: Metric) -> list[Prediction]:
        """For each split, the one answer for all rows that is best on its training rows."""
        return [
            join_predictions([self._best_constant(fold, metric) for fold in folds])
            for folds in self.folds or [[split] for split in self.splits]
        ]

    def _best_constant(self, split: Split, metric: Metric) -> Prediction:
        truth, answers = self._constants(split.train, metric)
        rows = np.arange(len(truth.values))
        scores = [metric(truth.outcome(rows, _repeated(a, len(rows))))[0] for a in answers]
        best = np.nan_to_num(metric.sign * np.array(scores), nan=-np.inf).argmax()
        return _repeated(answers[best], len(split.test))

    def _constants(self, rows: np.ndarray, metric: Metric) -> tuple[Truth, list[Prediction]]:
        """The rows to judge them on, and the answers that some metric is best served by."""
        truth = self.truth
        values = truth.values[rows]
        weights = np.ones(len(rows)) if truth.weights is None else truth.weights[rows]
        if truth.classes:
            totals = np.bincount(values, weights, truth.classes)
            labels = np.argsort(-totals, kind="stable")[: None if metric.needs == "values" else 1]
            answers = [Prediction(np.array([c]), totals[None] / totals.sum(), True) for c in labels]
            # One weighted row can stand for each class, unless the metric may take no weights.
            if not metric.slow:
                values, weights = np.arange(truth.classes), totals
        else:
            centres = _centres(values, weights, metric.quantile or 0.5)
            answers = [Prediction(np.array([value])) for value in centres]
        return replace(truth, values=values, weights=weights), answers


def _centres(values: np.ndarray, weights: np.ndarray, quantile: float) -> Iterator[float]:
    """What is best for squared, absolute, percentage, logarithmic and lopsided errors."""
    yield np.average(values, weights=weights)
    shares = [quantile, 0.1, 0.25, 0.75, 0.9]
    yield from np.quantile(values, shares, weights=weights, method=_LOWER)
    if values.all():
        yield np.quantile(values, 0.5, weights=weights / np.abs(values), method=_LOWER)
    if values.min() > -1:
        yield np.expm1(np.average(np.log1p(values), weights=weights))


def _repeated(answer: Prediction, count: int) -> Prediction:
    return answer.take(np.zeros(count, dtype=int))


def needs_pooling(metric: Metric, splits: Sequence[Split]) -> bool:
    """Whether these folds are too small for the metric, and can be taken together."""
    several = any(split.fold > 1 for split in splits)
    return metric.traits.needs_spread and several and min(len(s.test) for s in splits) < SMALL_FOLD


def size_ratio(splits: Sequence[Split]) -> float:
    """n_test / n_train, over all the splits."""
    return sum(len(split.test) for split in splits) / sum(len(split.train) for split in splits)
