"""scikit-learn's metrics in a form that scores a thousand bootstrap samples at once.

They follow scikit-learn where our own metrics are undefined, as for a class that is never called.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from runner.metrics import classification, regression
from runner.metrics.outcome import Outcome


def _ratio(
    above: np.ndarray, below: np.ndarray, outcome: Outcome, average: str, zero_division: Any
) -> np.ndarray:
    """Of counts by class. A macro average is over the classes that occur or are called."""
    if average == "micro":
        return above.sum(axis=1) / below.sum(axis=1)
    each = np.where(below > 0, above / below, 0 if zero_division == "warn" else zero_division)
    if average == "binary":
        return each[:, outcome.positive]
    shares = outcome.actual if average == "weighted" else outcome.actual + outcome.called > 0
    return np.nansum(each * shares, axis=1) / (shares * np.isfinite(each)).sum(axis=1)


def _fbeta(
    outcome: Outcome, beta: float = 1, average: str = "binary", zero_division: Any = 0
) -> np.ndarray:
    below = beta**2 * outcome.actual + outcome.called
    return _ratio((1 + beta**2) * outcome.hits, below, outcome, average, zero_division)


def _recall(outcome: Outcome, average: str = "binary", zero_division: Any = 0) -> np.ndarray:
    return _ratio(outcome.hits, outcome.actual, outcome, average, zero_division)


def _jaccard(outcome: Outcome, average: str = "binary", zero_division: Any = 0) -> np.ndarray:
    either = outcome.actual + outcome.called - outcome.hits
    return _ratio(outcome.hits, either, outcome, average, zero_division)


def _of_scores(
    metric: Callable[[Outcome], np.ndarray],
    outcome: Outcome,
    average: str = "macro",
    multi_class: str = "ovr",
) -> np.ndarray:
    if outcome.classes == 2 or average == "macro":
        return metric(outcome)
    each = np.array([metric(replace(outcome, positive=at)) for at in range(outcome.classes)])
    return (each.T * outcome.actual).sum(axis=1) / outcome.total


_TWINS: Mapping[str, Callable[..., np.ndarray]] = {
    "sklearn.metrics.accuracy_score": classification.accuracy,
    "sklearn.metrics.balanced_accuracy_score": lambda outcome: _recall(outcome, "macro", np.nan),
    "sklearn.metrics.f1_score": _fbeta,
    "sklearn.metrics.fbeta_score": _fbeta,
    "sklearn.metrics.precision_score": partial(_fbeta, beta=0),
    "sklearn.metrics.recall_score": _recall,
    "sklearn.metrics.jaccard_score": _jaccard,
    "sklearn.metrics.cohen_kappa_score": classification.kappa,
    "sklearn.metrics.matthews_corrcoef": lambda outcome: np.nan_to_num(
        classification.mcc(outcome), posinf=0
    ),
    "sklearn.metrics.roc_auc_score": partial(_of_scores, classification.roc_auc),
    "sklearn.metrics.average_precision_score": partial(
        _of_scores, classification.average_precision
    ),
    "sklearn.metrics.log_loss": classification.log_loss,
    "sklearn.metrics.brier_score_loss": classification.brier,
    "sklearn.metrics.mean_squared_error": regression.mse,
    "sklearn.metrics.root_mean_squared_error": regression.rmse,
    "sklearn.metrics.mean_absolute_error": regression.mae,
    "sklearn.metrics.mean_absolute_percentage_error": regression.mape,
    "sklearn.metrics.mean_squared_log_error": lambda outcome: regression.rmsle(outcome) ** 2,
    "sklearn.metrics.root_mean_squared_log_error": regression.rmsle,
    "sklearn.metrics.mean_poisson_deviance": regression.deviance,
    "sklearn.metrics.mean_gamma_deviance": partial(regression.deviance, power=2),
    "sklearn.metrics.r2_score": regression.r2,
}
SAME_AS_OURS = {
    "sklearn.metrics.accuracy_score": "runner.metrics.accuracy",
    "sklearn.metrics.balanced_accuracy_score": "runner.metrics.balanced_accuracy",
    "sklearn.metrics.roc_auc_score": "runner.metrics.roc_auc",
    "sklearn.metrics.log_loss": "runner.metrics.log_loss",
    "sklearn.metrics.r2_score": "runner.metrics.r2",
}
"""Whichever class is the positive one. So a run that a scorer ranks pairs with one that ours do."""


def twin_of(
    target: str | None, keywords: Mapping[str, Any], classes: Sequence[Any]
) -> Callable[[Outcome], np.ndarray] | None:
    """None if there is none for this function with these keywords."""
    keywords = dict(keywords)
    label = keywords.pop("pos_label", 1)
    if (twin := _TWINS.get(target or "")) is None or keywords.get("multi_class", "ovr") != "ovr":
        return None
    if keywords.keys() - inspect.signature(twin).parameters.keys():
        return None
    if keywords.get("average") == "micro" and "multi_class" in inspect.signature(twin).parameters:
        return None
    positive = (classes.index(label) if label in classes else 1) if len(classes) == 2 else None
    return lambda outcome: twin(replace(outcome, positive=positive), **keywords)
