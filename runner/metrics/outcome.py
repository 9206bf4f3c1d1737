"""What a metric is given: the truth, a prediction, and one or many weightings of the rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeVar

import numpy as np

from runner.spec import Prediction

MetricFunction = TypeVar("MetricFunction", bound=Callable[..., np.ndarray])

_FEW_LABELS = 16
"""Up to here, a dense product is the faster."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """A metric maps this to one value per weighting, with NaN where it is undefined."""

    truth: np.ndarray
    """Numbers, or positions in the sorted classes."""
    prediction: Prediction
    weights: np.ndarray
    """Weightings x rows. A bootstrap is a matrix of draw counts."""
    classes: int = 0
    positive: int | None = None
    pooled: bool = False
    """Whether the predictions come from several folds, each with a model of its own."""
    scale: np.ndarray | None = None
    """Of a rating: each class's step, or the sorted values that a number may take."""

    @cached_property
    def total(self) -> np.ndarray:
        return self.weights.sum(axis=1)

    @cached_property
    def unweighted(self) -> bool:
        return len(self.weights) == 1 and bool((self.weights == 1).all())

    def mean(self, values: np.ndarray) -> np.ndarray:
        """NaN if a row that has weight has no finite value."""
        finite = np.isfinite(values)
        if finite.all():
            return self.weights @ values / self.total
        spoiled = self.weights[:, ~finite].any(axis=1)
        return np.where(spoiled, np.nan, self.weights @ np.where(finite, values, 0) / self.total)

    def totals(self, labels: np.ndarray, size: int) -> np.ndarray:
        """Weightings x `size`: the weight of the rows that have each label."""
        if len(self.weights) == 1:
            return np.bincount(labels, self.weights[0], size)[None]
        if max(size, self.classes) <= _FEW_LABELS:
            return self.weights @ np.eye(size)[labels]
        from scipy.sparse import csc_array

        rows = len(labels)
        members = csc_array((np.ones(rows), labels, np.arange(rows + 1)), (size, rows))
        return (members @ self._by_row).T

    @cached_property
    def _by_row(self) -> np.ndarray:
        return np.ascontiguousarray(self.weights.T)

    @cached_property
    def actual(self) -> np.ndarray:
        """Weightings x classes: the weight of each class's rows."""
        return self.totals(self.truth, self.classes)

    @cached_property
    def called(self) -> np.ndarray:
        return self.totals(self.prediction.values, self.classes)

    @cached_property
    def hits(self) -> np.ndarray:
        labels = np.where(self.truth == self.prediction.values, self.truth, self.classes)
        return self.totals(labels, self.classes + 1)[:, :-1]

    @cached_property
    def ranks(self) -> np.ndarray:
        """For each row, by the score of its own class: how many rows score less, how many score no
        more, and how many of that class score less. Weights are left out."""
        scores = self.prediction.scores
        assert scores is not None
        own = scores[np.arange(len(scores)), self.truth]
        order, ranks = np.lexsort((own, self.truth)), np.empty((3, len(own)))
        ends = np.bincount(self.truth, minlength=self.classes).cumsum()
        for rows, column in zip(np.split(order, ends[:-1]), scores.T, strict=True):
            ordered, marks = np.sort(column), own[rows]
            less, no_more = ordered.searchsorted(marks), ordered.searchsorted(marks, "right")
            ranks[:, rows] = less, no_more, marks.searchsorted(marks)
        return ranks

    @property
    def reported(self) -> list[int]:
        """The classes that a per-class metric averages: the positive one, or else all."""
        return list(range(self.classes)) if self.positive is None else [self.positive]


@dataclass(frozen=True)
class Traits:
    """What the analysis needs to know of one of our metrics. As a decorator, it marks one."""

    least: float = -np.inf
    most: float = np.inf
    by_class: bool = False
    """Whether, with several classes, it is the mean of a score for each."""
    needs_spread: bool = False
    """Whether it divides by the variance of the rows, which a small fold has too few to give."""
    of_constant: float = np.nan
    """The score of no skill, for a correlation, which one answer for all rows leaves undefined."""
    rests_on: Literal["rows", "classes", "calls"] = "classes"
    """For classes, what there must be enough of: any rows, rows of each class, or also rows that
    are predicted to be of each."""

    def __call__(self, function: MetricFunction) -> MetricFunction:
        vars(function)["traits"] = self
        return function
