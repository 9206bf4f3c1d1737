"""Turn a model's class scores into probabilities that can be taken at their word."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from scipy.special import logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV

from runner.errors import DataError
from runner.spec import Prediction
from runner.steps.base import CheckedEstimator

_TINY = 1e-15


class GivenScores(ClassifierMixin, BaseEstimator):
    """A classifier whose input is its scores, as scikit-learn's calibrators take only a model."""

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: Any = None) -> Self:
        self.classes_ = np.arange(X.shape[1])
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return X[:, 1] if X.shape[1] == 2 else X

    def predict(self, X: np.ndarray) -> np.ndarray:
        return X.argmax(axis=1)


@dataclass(eq=False, repr=False)
class Calibration(CheckedEstimator):
    """A `Rule`. A sigmoid of probabilities is fitted both to them and to their log odds, and the
    closer fit kept: log odds suit a linear model, and plain shares suit votes."""

    learns = True
    calibrates = True

    method: Literal["sigmoid", "isotonic", "temperature"] = "sigmoid"
    class_order: tuple[int, ...] = ()

    def fit(
        self, prediction: Prediction | None, truth: np.ndarray, weights: np.ndarray | None
    ) -> Self:
        self.check()
        assert prediction is not None and prediction.scores is not None
        if len(np.unique(truth)) < prediction.scores.shape[1]:
            raise DataError("a class is absent from the rows that the inner folds test on.")
        rows, fits = np.arange(len(truth)), []
        order = self._order(prediction)
        truth = np.argsort(order)[truth]
        both = prediction.probabilities and self.method == "sigmoid"
        for log_odds in (True, False) if both else (False,):
            scores = _scores(prediction, log_odds)[:, order]
            calibrator = CalibratedClassifierCV(
                GivenScores(), method=self.method, cv=[(rows, rows)], ensemble=False
            ).fit(scores, truth, sample_weight=weights)
            of_truth = calibrator.predict_proba(scores)[rows, truth]
            loss = -np.average(np.log(of_truth + _TINY), weights=weights)
            fits.append((loss, log_odds, calibrator))
        _, self.log_odds_, self.calibrator_ = min(fits, key=lambda fit: fit[0])
        return self

    def apply(self, prediction: Prediction) -> Prediction:
        order = self._order(prediction)
        found = self.calibrator_.predict_proba(_scores(prediction, self.log_odds_)[:, order])
        values, scores = order[found.argmax(axis=1)], found[:, np.argsort(order)]
        return replace(prediction, values=values, scores=scores, probabilities=True, decisions=None)

    def _order(self, prediction: Prediction) -> np.ndarray:
        """Of equally likely classes, the first in this order is predicted."""
        count = np.asarray(prediction.scores).shape[1]
        return np.array(self.class_order if len(self.class_order) == count else range(count))


def _scores(prediction: Prediction, log_odds: bool) -> np.ndarray:
    scores = np.asarray(prediction.scores)
    return logit(np.clip(scores, _TINY, 1 - _TINY)) if log_odds else scores
