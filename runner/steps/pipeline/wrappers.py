"""The steps that go around a whole pipeline: a transformed target, calibration and a threshold.

Each has a small core (`TargetScale`, `learn_rules`) that the engine also calls on shared fits.
"""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np
from sklearn.base import BaseEstimator, clone

from runner.spec import Prediction, join_predictions
from runner.steps.labels import encode_labels
from runner.steps.pipeline.model import Predictor
from runner.steps.protocol import as_table, takes_table
from runner.steps.table import FeatureTable
from runner.validation.folds import InnerFolds
from runner.wording import bounded_text

if TYPE_CHECKING:
    from imblearn.pipeline import Pipeline

_LEEWAY = 1 / 3


def preprocess(pipeline: Pipeline, X: Any) -> FeatureTable:
    """New rows as a fitted pipeline's last step would get them."""
    for _, step in pipeline.steps[:-1]:
        X = step.transform(X) if hasattr(step, "transform") else X
    return as_table(X)


def predict(pipeline: Pipeline, X: Any) -> Prediction:
    return pipeline.steps[-1][1].prediction(preprocess(pipeline, X))


@dataclass(eq=False, repr=False)
class TargetScale(BaseEstimator):
    """A transformer of one column, applied to the target and undone on predictions.

    An inverse that is not linear can turn a modest error into a huge one, so its results are
    bounded. A model of format 1 has no `bounds_`.
    """

    transformer: Any
    bounds_ = (-np.inf, np.inf)

    def fit_forward(self, y: Any) -> np.ndarray:
        self.transformer_ = clone(self.transformer)
        column = np.array(y, dtype=float).reshape(-1, 1)
        low, high = float(column.min()), float(column.max())
        scaled = np.ravel(self.transformer_.fit_transform(column))
        self.bounds_ = (-np.inf, np.inf) if self._is_linear(scaled) else _bounds(low, high)
        return scaled

    def _is_linear(self, scaled: np.ndarray) -> bool:
        points = np.linspace(scaled.min(), scaled.max(), 5).reshape(-1, 1)
        steps = np.diff(np.ravel(self.transformer_.inverse_transform(points)))
        return np.allclose(steps, steps[0], rtol=1e-6, atol=0)

    def log_jacobian(self, scaled: np.ndarray) -> float:
        """What makes a likelihood on this scale comparable with one on the target's own."""
        column, step = scaled.reshape(-1, 1), 1e-5 * scaled.std()
        undo = self.transformer_.inverse_transform
        return -float(np.log(np.abs(undo(column + step) - undo(column - step)) / (2 * step)).sum())

    def back(self, prediction: Prediction) -> Prediction:
        return self.back_and_count(prediction)[0]

    def back_and_count(self, prediction: Prediction) -> tuple[Prediction, int]:
        """On the target's own scale, with the number of values that were bounded."""
        with np.errstate(over="ignore"):
            values = np.ravel(self.transformer_.inverse_transform(prediction.values.reshape(-1, 1)))
        low, high = self.bounds_
        count = int(((values < low) | (values > high)).sum())
        return replace(prediction, values=np.clip(values, low, high)), count


def _bounds(low: float, high: float) -> tuple[float, float]:
    """Beyond each end by a share of the range, or of that end's size if that is more."""
    below, above = (_LEEWAY * max(high - low, abs(end)) for end in (low, high))
    return low - below, high + above


@dataclass(eq=False, repr=False)
class TransformedTarget(Predictor):
    task = "regression"

    pipeline: Pipeline
    scale: TargetScale

    def gives(self) -> None:
        return None

    @takes_table
    def fit(self, X: FeatureTable, y: Any) -> Self:
        self.scale_ = clone(self.scale)
        self.pipeline_ = clone(self.pipeline).fit(X, self.scale_.fit_forward(y))
        return self

    @takes_table
    def prediction(self, X: FeatureTable) -> Prediction:
        prediction, count = self.scale_.back_and_count(predict(self.pipeline_, X))
        if count:
            warnings.warn(bounded_text(count), stacklevel=1)
        return prediction


class Rule(Protocol):
    """Calibration or a threshold: a function from predictions to better predictions."""

    learns: bool
    """Whether `fit` needs predictions for training rows that the model has not seen."""
    calibrates: bool

    def fit(
        self, prediction: Prediction | None, truth: np.ndarray, weights: np.ndarray | None
    ) -> Self:
        """`truth` holds positions in the sorted classes. It may set `facts_`."""

    def apply(self, prediction: Prediction) -> Prediction: ...


def learn_rules(
    rules: Sequence[Rule],
    inner: Sequence[tuple[np.ndarray, Prediction]],
    truth: np.ndarray,
    roles: Mapping[str, np.ndarray],
) -> list[Rule]:
    """Fit each rule on the inner folds' predictions, as the rules before it left them."""
    rows = np.concatenate([test for test, _ in inner]) if inner else np.arange(len(truth))
    seen = join_predictions([prediction for _, prediction in inner]) if inner else None
    weights = roles["weight"][rows] if "weight" in roles else None
    fitted = []
    for rule in rules:
        fitted.append(clone(rule).fit(seen, truth[rows], weights))
        seen = None if seen is None else fitted[-1].apply(seen)
    return fitted


def apply_rules(rules: Sequence[Rule], prediction: Prediction) -> Prediction:
    for rule in rules:
        prediction = rule.apply(prediction)
    return prediction


@dataclass(eq=False, repr=False)
class WithRules(Predictor):
    """A pipeline with rules learnt on its inner predictions, for rows that were never resampled."""

    task = "classification"

    pipeline: Pipeline
    rules: Sequence[Rule]
    inner: InnerFolds
    classes: tuple[Any, ...]

    def gives(self) -> str | None:
        calibrated = any(rule.calibrates for rule in self.rules)
        return "predict_proba" if calibrated else self.pipeline.steps[-1][1].gives()

    def adds_decisions(self) -> bool:
        calibrated = any(rule.calibrates for rule in self.rules)
        return not calibrated and self.pipeline.steps[-1][1].adds_decisions()

    @takes_table
    def fit(self, X: FeatureTable, y: Any) -> Self:
        self.classes_, truth = encode_labels(y, self.classes)
        labels = self.classes_[truth]
        folds = self.inner(truth, X.roles) if self.inner.needed_by(self.rules) else []
        inner = [
            (test, predict(clone(self.pipeline).fit(X.take(train), labels[train]), X.take(test)))
            for train, test in folds
        ]
        self.rules_ = learn_rules(self.rules, inner, truth, X.roles)
        self.pipeline_ = clone(self.pipeline).fit(X, labels)
        return self

    @takes_table
    def prediction(self, X: FeatureTable) -> Prediction:
        return apply_rules(self.rules_, predict(self.pipeline_, X))


def unwrap(pipeline: Pipeline) -> list[tuple[str, Any]]:
    """A fitted pipeline's steps in their order, with those inside a wrapper brought out."""
    *steps, (_, last) = pipeline.steps
    steps += last.pipeline_.steps if "pipeline_" in vars(last) else pipeline.steps[-1:]
    return [(name, step) for name, step in steps if step != "passthrough"]
