"""Build metrics from their definitions, and score predictions with them."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, get_origin

import numpy as np

from runner.importing import instantiate
from runner.metrics.applies import lacks
from runner.metrics.given import CLASSES, Scorer, scorer_of
from runner.metrics.outcome import Outcome, Traits
from runner.metrics.twins import twin_of
from runner.option import Meta, Option
from runner.parameters import require
from runner.spec import Prediction

_LACKING = {
    "probabilities": "the model gives no probabilities (calibration=sigmoid adds them)",
    "scores": "the model gives no scores to rank rows by",
}
_CHECKED = 3
_SINGLE_PRECISION = 1e-6
"""XGBoost's probabilities add up to 1 no closer than this."""
_CALL_COST = 100_000
"""A call of one of scikit-learn's metrics takes about as long as ours on this many rows."""
_TWIN_COST = 1_000
"""The same for the calls that check a twin, shared among a bootstrap's draws."""
_CLASSES_PER_PASS = 4
"""Ranking the rows for this many of many classes costs about as much as for one of two."""


@dataclass(frozen=True, eq=False)
class Metric:
    name: str
    function: Callable[[Outcome], np.ndarray]
    higher_is_better: bool
    needs: str = "values"
    """`values` (numbers or labels), `scores` to rank by, or `probabilities`."""
    undefined: str = Meta.undefined
    slow: bool = False
    """Whether it is called once for each weighting, as a user's own function is."""
    traits: Traits = Traits()
    call_cost: int = 0
    """The work, counted in rows, that each weighting takes besides its rows."""

    @property
    def limits(self) -> tuple[float, float]:
        return self.traits.least, self.traits.most

    @property
    def sign(self) -> int:
        """The factor that makes higher better."""
        return 1 if self.higher_is_better else -1

    @property
    def quantile(self) -> float | None:
        """The one that it scores, if it has such a parameter."""
        return getattr(self.function, "keywords", {}).get("quantile")

    def passes(self, classes: int) -> int:
        """How many times the work of a plain metric it takes, as each class ranks the rows anew."""
        return max(1, classes // _CLASSES_PER_PASS) if self.needs == "scores" else 1

    def lacks(self, prediction: Prediction) -> str | None:
        """What the model would have to give for this metric, if it doesn't."""
        lacking = lacks(self.needs, prediction.scores is not None, prediction.probabilities)
        return lacking and _LACKING[lacking]

    def __call__(self, outcome: Outcome) -> np.ndarray:
        """One value per weighting, NaN where the metric is undefined."""
        if self.lacks(outcome.prediction):
            return np.full(len(outcome.weights), np.nan)
        with np.errstate(all="ignore"):
            values = self.function(outcome)
        return np.where(np.isfinite(values), values, np.nan)


def make_metric(option: Option, costs: Mapping[str, float | None]) -> Metric:
    """Our own metrics take an `Outcome`. Any other function is called in scikit-learn's style."""
    meta = option.meta
    given: dict[str, Any] = {"costs": costs} if "costs" in meta.inject else {}
    function = instantiate({**option.node, "_partial_": True}, **given)
    traits = getattr(function.func, "traits", Traits(*meta.limits[:2]))  # type: ignore[arg-type]
    twin = None
    if slow := meta.as_given and meta.needs not in ("points", "labels"):
        twin = twin_of(option.target, function.keywords, option.node.get(CLASSES, []))
        function = partial(_of_object, *scorer_of(option), twin)
    elif slow := not _takes_outcome(function):
        from runner.metrics.clustering import of_function  # which imports scikit-learn

        function = (
            partial(of_function, function, meta.needs, meta.sign > 0)
            if meta.needs in ("points", "labels")
            else partial(_each_weighting, function, meta.needs)
        )
    else:
        _check_keywords(function)
    cost = _TWIN_COST if twin else _CALL_COST if slow else 0
    return Metric(
        meta.name, function, meta.sign > 0, meta.needs, meta.undefined, slow, traits, cost
    )


def _check_keywords(function: Any) -> None:
    for name, parameter in inspect.signature(function).parameters.items():
        if get_origin(parameter.annotation) is Annotated and parameter.default is not None:
            require(f"metric.{name}", parameter.default, parameter.annotation.__metadata__[0])


def _takes_outcome(function: Callable[..., Any]) -> bool:
    annotations = (each.annotation for each in inspect.signature(function).parameters.values())
    first = next(annotations, None)
    return isinstance(first, type) and issubclass(first, Outcome)


def _each_weighting(function: Callable[..., float], needs: str, outcome: Outcome) -> np.ndarray:
    """Call a metric in scikit-learn's style. Of two classes, the positive one is 1."""
    truth, predicted = outcome.truth, outcome.prediction.values
    if needs != "values":
        assert outcome.prediction.scores is not None
        predicted = outcome.prediction.scores
    if (positive := outcome.positive) is not None:
        truth = (truth == positive).astype(int)
        predicted = (
            (predicted == positive).astype(int) if needs == "values" else predicted[:, positive]
        )
    weighs = "sample_weight" in inspect.signature(function).parameters
    return _over_weights(lambda at, **w: function(truth[at], predicted[at], **w), weighs, outcome)


def _of_object(scorer: Scorer, weighs: bool, twin: Any, outcome: Outcome) -> np.ndarray:
    """For a bootstrap's many weightings, our `twin` stands in if it agrees on the first few."""

    def of_rows(rows: Any, **weights: Any) -> float:
        return scorer(outcome.truth[rows], outcome.prediction.take(rows), **weights)

    if twin is not None and len(outcome.weights) > _CHECKED:
        own = _over_weights(of_rows, weighs, replace(outcome, weights=outcome.weights[:_CHECKED]))
        quick = twin(outcome)
        if not (np.abs(own - quick[:_CHECKED]) > _SINGLE_PRECISION * np.abs(own) + 1e-12).any():
            return quick
    return _over_weights(of_rows, weighs, outcome)


def _over_weights(of_rows: Callable[..., float], weighs: bool, outcome: Outcome) -> np.ndarray:
    """`weighs` is whether it takes `sample_weight`. Small whole weights repeat their rows."""
    values = []
    for weights in outcome.weights:
        if not weights.any():  # a draw may hold all of a small fold, or none of it
            values.append(np.nan)
        elif (weights == weights.round()).all() and (
            not weighs or weights.sum() <= 2 * len(weights)
        ):
            rows = np.repeat(np.arange(len(weights)), weights.astype(int))
            values.append(of_rows(rows))
        else:
            values.append(of_rows(slice(None), sample_weight=weights))
    return np.array(values, dtype=float)


@dataclass(frozen=True, eq=False)
class Truth:
    """The target of every row of a data set, as the metrics see it."""

    values: np.ndarray
    """Numbers, or positions in the sorted classes."""
    weights: np.ndarray | None = None
    classes: int = 0
    positive: int | None = None
    pooled: bool = False
    """Whether it is set against the predictions of several folds together."""
    scale: np.ndarray | None = None
    """Of a rating: each class's step, or the sorted values that a number may take."""

    def outcome(
        self, rows: np.ndarray, prediction: Prediction, draws: np.ndarray | None = None
    ) -> Outcome:
        """`draws` holds a count for each of `rows`, in a row for each bootstrap sample."""
        weights = np.ones((1, len(rows))) if draws is None else draws
        if self.weights is not None:
            weights = weights * self.weights[rows]
        values = self.values[rows]
        return Outcome(
            values, prediction, weights, self.classes, self.positive, self.pooled, self.scale
        )


def score(metrics: Sequence[Metric], outcome: Outcome) -> tuple[dict[str, float | None], list[str]]:
    """Each metric's value, and the reason for each that is blank."""
    scores: dict[str, float | None] = {}
    notes = []
    for metric in metrics:
        value = float(metric(outcome)[0])
        scores[metric.name] = None if np.isnan(value) else value
        if np.isnan(value):
            reason = metric.lacks(outcome.prediction) or metric.undefined
            notes.append(f"no {metric.name}: {reason}")
    return scores, notes
