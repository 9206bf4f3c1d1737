"""A pipeline's last step that averages several pipelines, each with its own preprocessing."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import clone

from runner.spec import Prediction
from runner.steps.pipeline.model import Predictor
from runner.steps.pipeline.wrappers import predict
from runner.steps.protocol import takes_table
from runner.steps.table import FeatureTable
from runner.tasks import Task

if TYPE_CHECKING:
    from imblearn.pipeline import Pipeline


@dataclass(eq=False, repr=False)
class Blend(Predictor):
    """The weighted mean of its members' probabilities, or of their values on the target's scale.

    `members_` are the fitted members. Each takes the table that this step is given.
    """

    members: Sequence[Pipeline]
    weights: Sequence[float]
    task: Task
    threshold: float | None = None
    """The probability from which the class at the position `positive` is predicted."""
    positive: int | None = None
    class_order: tuple[int, ...] = ()
    """Of equally likely classes, the first in this order is predicted."""

    def gives(self) -> str | None:
        return "predict_proba" if self.task == "classification" else None

    @takes_table
    def fit(self, X: FeatureTable, y: Any) -> Self:
        state, fitted = np.random.get_state(), []
        for member in self.members:
            np.random.set_state(state)  # as if alone, for estimators that have no random_state
            fitted.append(clone(member).fit(X, y))
        return self.adopt(fitted)

    def adopt(self, fitted: Sequence[Pipeline]) -> Self:
        """Take members that were fitted elsewhere."""
        self.members_ = list(fitted)
        if self.task == "classification":
            self.classes_ = fitted[0][-1].classes_
        self.facts_ = {} if self.threshold is None else {"threshold": self.threshold}
        return self

    @takes_table
    def prediction(self, X: FeatureTable) -> Prediction:
        return self.average(predict(member, X) for member in self.members_)

    def average(self, predictions: Iterable[Prediction]) -> Prediction:
        """Given each member's prediction of the same rows."""
        total: Any = 0.0
        features = 0
        for weight, prediction in zip(self.weights, predictions, strict=True):
            total = total + weight * averaged_part(prediction)
            features = max(features, prediction.features)
        return self.read(total / sum(self.weights), features)

    def read(self, mean: np.ndarray, features: int = 0) -> Prediction:
        if self.task != "classification":
            return Prediction(mean, features=features)
        if self.threshold is not None and self.positive is not None:
            called = mean[:, self.positive] >= self.threshold
            values = np.where(called, self.positive, 1 - self.positive)
        else:
            count = mean.shape[1]
            order = np.array(self.class_order if len(self.class_order) == count else range(count))
            values = order[mean[:, order].argmax(axis=1)]
        return Prediction(values, mean, True, features)


def averaged_part(prediction: Prediction) -> np.ndarray:
    return prediction.values if prediction.scores is None else prediction.scores
