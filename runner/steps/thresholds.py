"""Call a row positive when its score reaches a threshold. Each class here is a `Rule`."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from runner.errors import ConfigError, DataError
from runner.spec import Prediction
from runner.stats.metrics.classification import balanced_accuracy, cost
from runner.stats.metrics.outcome import Outcome
from runner.stats.metrics.scoring import Metric, make_metric

_MOST_SLOW_CUTS = 200
"""A user's own metric is called once per cut, so it gets a sample of them."""


class _Threshold(BaseEstimator):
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
        self.threshold_ = float(self._choose(prediction, truth, weights))
        self.facts_ = {"threshold": self.threshold_}
        return self

    def apply(self, prediction: Prediction) -> Prediction:
        assert prediction.scores is not None
        called = prediction.scores[:, self.positive] >= self.threshold_
        return replace(prediction, values=np.where(called, self.positive, 1 - self.positive))


class FixedThreshold(_Threshold):
    learns = False

    def __init__(self, positive: int, value: float = 0.5) -> None:
        self.positive = positive
        self.value = value

    def _choose(self, prediction: Any, truth: np.ndarray, weights: Any) -> float:
        if not isinstance(self.value, int | float) or not 0 <= self.value <= 1:
            raise ConfigError(f"threshold.value must lie from 0 to 1, not {self.value!r}.")
        return self.value


class CostThreshold(_Threshold):
    """The cheapest cut on the inner predictions, which need not be calibrated for it."""

    def __init__(self, positive: int, costs: Mapping[str, Any]) -> None:
        self.positive = positive
        self.costs = costs

    def _metric(self) -> Metric:
        return Metric("cost", lambda outcome: cost(outcome, self.costs), higher_is_better=False)

    def _choose(self, prediction: Any, truth: np.ndarray, weights: Any) -> float:
        return best_cut(
            prediction.scores[:, self.positive], truth == self.positive, weights, self._metric()
        )


class TunedThreshold(CostThreshold):
    def __init__(self, positive: int, costs: Mapping[str, Any], metric: Mapping[str, Any]) -> None:
        super().__init__(positive, costs)
        self.metric = metric

    def _metric(self) -> Metric:
        ranking = make_metric(self.metric, self.costs)
        if ranking.needs == "values":
            return ranking
        other = Metric("balanced_accuracy", balanced_accuracy, higher_is_better=True)
        other = other if None in self.costs.values() else super()._metric()
        warnings.warn(
            f"tuned for {other.name}, as no threshold changes {ranking.name}", stacklevel=1
        )
        return other


def best_cut(
    scores: np.ndarray, actual: np.ndarray, weights: np.ndarray | None, metric: Metric
) -> float:
    """Halfway between two neighbouring scores; of equally good cuts, the middle one."""
    weights = np.ones(len(scores)) if weights is None else weights
    distinct, places = np.unique(scores, return_inverse=True)
    missed, passed = (
        np.r_[0, np.bincount(places, weights * side).cumsum()] for side in (actual, ~actual)
    )
    if not missed[-1] or not passed[-1]:
        raise DataError("a class is absent from the rows that the inner folds test on.")
    halves = np.maximum((distinct[:-1] + distinct[1:]) / 2, np.nextafter(distinct[:-1], np.inf))
    cuts = np.r_[min(distinct[0], 0), halves, max(np.nextafter(distinct[-1], np.inf), 1)]
    cells = np.column_stack([passed, passed[-1] - passed, missed, missed[-1] - missed])
    if metric.slow:
        some = np.unique(np.linspace(0, len(cuts) - 1, _MOST_SLOW_CUTS).astype(int))
        cuts, cells = cuts[some], cells[some]
    # Every cut at once: the four cells of its confusion matrix are four weighted rows.
    truth, called = np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])
    values = metric.sign * metric(Outcome(truth, Prediction(called), cells, 2, positive=1))
    if np.isnan(values).all():
        raise DataError(f"no threshold gives {metric.name} a value.")
    best = np.flatnonzero(np.isclose(values, np.nanmax(values), rtol=1e-12, atol=0))
    return cuts[best[len(best) // 2]]
