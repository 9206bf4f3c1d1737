"""A sweep's out-of-fold predictions, and the scores that can be had from them without a fit."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Final

import numpy as np

from runner.metrics.scoring import Metric, Truth
from runner.spec import Prediction, Split, join_predictions

_LOWER: Final = "inverted_cdf"


@dataclass(frozen=True, eq=False)
class OutOfFold:
    truth: Truth
    splits: Sequence[Split]
    predictions: Callable[[str], Sequence[Prediction]]
    """A candidate's prediction for each split. They are read when asked for, and not kept."""
    groups: np.ndarray | None = None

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

        return replace(self, splits=splits, predictions=predictions)

    def no_skill(self, metric: Metric) -> list[Prediction]:
        """For each split, the one answer for all rows that is best on its training rows."""
        found = []
        for split in self.splits:
            truth, answers = self._constants(split.train, metric)
            rows = np.arange(len(truth.values))
            scores = [metric(truth.outcome(rows, _repeated(a, len(rows))))[0] for a in answers]
            best = np.nan_to_num(metric.sign * np.array(scores), nan=-np.inf).argmax()
            found.append(_repeated(answers[best], len(split.test)))
        return found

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
            answers = [Prediction(np.array([value])) for value in _centres(values, weights)]
        return replace(truth, values=values, weights=weights), answers


def _centres(values: np.ndarray, weights: np.ndarray) -> Iterator[float]:
    """What is best for squared, absolute, percentage, logarithmic and lopsided errors."""
    yield np.average(values, weights=weights)
    yield from np.quantile(values, [0.5, 0.1, 0.25, 0.75, 0.9], weights=weights, method=_LOWER)
    if values.all():
        yield np.quantile(values, 0.5, weights=weights / np.abs(values), method=_LOWER)
    if values.min() > -1:
        yield np.expm1(np.average(np.log1p(values), weights=weights))


def _repeated(answer: Prediction, count: int) -> Prediction:
    return answer.take(np.zeros(count, dtype=int))


def size_ratio(splits: Sequence[Split]) -> float:
    """n_test / n_train, over all the splits."""
    return sum(len(split.test) for split in splits) / sum(len(split.train) for split in splits)
