"""Call a row positive when its score reaches a threshold. Each class here is a `Rule`."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from runner.metrics.classification import balanced_accuracy, cost
from runner.metrics.scoring import Metric, make_metric
from runner.metrics.thresholds import best_cut, capacity_cut
from runner.metrics.top import TopShare
from runner.option import Option, upgraded
from runner.parameters import Share
from runner.spec import Prediction
from runner.steps.base import CheckedEstimator

_FULL_ENOUGH = 0.75


class _Threshold(CheckedEstimator):
    calibrates = False
    learns = True
    positive: int

    def _choose(
        self, prediction: Prediction | None, truth: np.ndarray, weights: np.ndarray | None
    ) -> float:
        raise NotImplementedError

    def fit(
        self, prediction: Prediction | None, truth: np.ndarray, weights: np.ndarray | None
    ) -> Self:
        self.check()
        self.threshold_ = float(self._choose(prediction, truth, weights))
        self.facts_ = {"threshold": self.threshold_}
        return self

    def apply(self, prediction: Prediction) -> Prediction:
        assert prediction.scores is not None
        called = prediction.scores[:, self.positive] >= self.threshold_
        return replace(prediction, values=np.where(called, self.positive, 1 - self.positive))


@dataclass(eq=False, repr=False)
class FixedThreshold(_Threshold):
    learns = False

    positive: int
    value: Share = 0.5

    def _choose(self, prediction: Any, truth: np.ndarray, weights: Any) -> float:
        return self.value


@dataclass(eq=False, repr=False)
class CapacityThreshold(_Threshold):
    """A cut that is fixed when it is learnt, so a row's label never depends on the other rows."""

    positive: int
    share: TopShare = 0.1

    def _choose(self, prediction: Any, truth: np.ndarray, weights: Any) -> float:
        cut, called = capacity_cut(prediction.scores[:, self.positive], weights, self.share)
        if called < _FULL_ENOUGH * self.share:
            warnings.warn(
                f"calls only {called:.1%} of the rows, as the next score would pass the capacity",
                stacklevel=1,
            )
        return cut


@dataclass(eq=False, repr=False)
class CostThreshold(_Threshold):
    """The cheapest cut on the inner predictions, which need not be calibrated for it."""

    positive: int
    costs: Mapping[str, Any]

    def _metric(self) -> Metric:
        return Metric("cost", lambda outcome: cost(outcome, self.costs), higher_is_better=False)

    def _choose(self, prediction: Any, truth: np.ndarray, weights: Any) -> float:
        return best_cut(
            prediction.scores[:, self.positive], truth == self.positive, weights, self._metric()
        )


@dataclass(eq=False, repr=False)
class TunedThreshold(CostThreshold):
    metric: Mapping[str, Any]

    def _metric(self) -> Metric:
        ranking = make_metric(Option.parse(upgraded(self.metric)), self.costs)
        if ranking.needs == "values":
            return ranking
        other = Metric("balanced_accuracy", balanced_accuracy, higher_is_better=True)
        other = other if None in self.costs.values() else super()._metric()
        warnings.warn(
            f"tuned for {other.name}, as no threshold changes {ranking.name}", stacklevel=1
        )
        return other
