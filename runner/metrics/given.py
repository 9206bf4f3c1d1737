"""A metric that was given from Python. It is called as a scikit-learn scorer would call it."""

import inspect
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from runner.errors import ConfigError
from runner.importing import instantiate
from runner.option import Option
from runner.spec import Prediction

RESPONSE = "_response_"
"""The key of the model's methods that it takes the answer of, in its order of preference; or
`scores` for any that rank the rows, `ranks` for those with decision values first, or `estimator`
if it takes the model itself."""
CLASSES = "_classes_"
_TRIED_ROWS = 500

Scorer = Callable[..., float]
"""Takes the truth, the `Prediction` and perhaps `sample_weight`."""


def wants_decisions(metric: Option) -> bool:
    return metric.node.get(RESPONSE, "").startswith("decision_function")


def ranks_by_decisions(metric: Option) -> bool:
    return metric.node.get(RESPONSE) == "ranks"


class _NoColumns:
    """In place of X: scores are computed from the stored predictions."""

    def __getattr__(self, name: Any) -> Any:
        raise TypeError("it can use only the model's predictions for X, and y")

    __getitem__ = __getattr__


class _Answers:
    """In place of the model: its answers for the scored rows, in the user's own labels."""

    def __init__(self, prediction: Prediction, classes: Sequence[Any]) -> None:
        self._prediction, self.classes_ = prediction, np.array(classes)

    def labels(self, values: np.ndarray) -> np.ndarray:
        return self.classes_[values] if len(self.classes_) else values.copy()

    def predict(self, X: Any) -> np.ndarray:
        return self.labels(self._prediction.values)

    def predict_proba(self, X: Any) -> np.ndarray:
        if not self._prediction.probabilities:
            raise AttributeError("the model gives no probabilities")
        return np.array(self._prediction.scores)

    def decision_function(self, X: Any) -> np.ndarray:
        if self._prediction.probabilities or self._prediction.scores is None:
            raise AttributeError("the model's decision values are not kept")
        scores = np.array(self._prediction.scores)
        return scores[:, 1] if len(self.classes_) == 2 else scores


def scorer_of(option: Option) -> tuple[Scorer, bool]:
    """With whether it takes `sample_weight`."""
    function = instantiate({**option.node, "_partial_": True})
    response, classes = option.node[RESPONSE], option.node.get(CLASSES, [])
    taken = inspect.signature(function).parameters
    label = taken["pos_label"].default if "pos_label" in taken else None
    column = classes.index(label) if label in classes else 1

    def score(truth: np.ndarray, prediction: Prediction, **weights: Any) -> float:
        model = _Answers(prediction, classes)
        if response == "estimator":
            return function(model, _NoColumns(), model.labels(truth), **weights)
        if response == "decision_function" and prediction.probabilities:
            return np.nan
        decides = response == "ranks" and prediction.decisions is not None
        scores = prediction.decisions if decides else prediction.scores
        answer = model.predict(None) if response == "predict" else np.array(scores)
        answer = answer[:, column] if answer.shape[1:] == (2,) else answer
        return function(model.labels(truth), answer, **weights)

    return score, "sample_weight" in taken


def settled(option: Option, truth: np.ndarray | None, classes: Sequence[Any]) -> Option:
    """With the run's classes; and with its direction, which is tried out if it is not declared.

    `truth` is the target, as numbers or as positions in `classes`. None is for finding clusters.
    """
    if not option.meta.as_given:
        return option
    meta = dict(option.node["_meta_"])
    if truth is None:
        taken = inspect.signature(instantiate({**option.node, "_partial_": True})).parameters
        meta["needs"] = "points" if next(iter(taken)) == "X" else "labels"
        return Option.parse({**option.node, "_meta_": meta})
    node = {**option.node, CLASSES: list(classes)}
    if node[RESPONSE] == "estimator":
        meta["needs"] = "values"
    if option.meta.better is None:
        meta["better"] = _direction(Option.parse(node), truth, len(classes))
    return Option.parse({**node, "_meta_": meta})


def _direction(option: Option, truth: np.ndarray, classes: int) -> str:
    """Right answers must beat, or equal, every kind of wrong one."""
    every_class = np.unique(truth, return_index=True)[1][:classes]
    truth = truth[np.r_[every_class, 0 : len(truth) : 1 + len(truth) // _TRIED_ROWS]]
    score, wrong = scorer_of(option)[0], []
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        try:
            right = float(score(truth, _as_prediction(option, truth, classes)))
        except Exception as error:  # anyone's code
            raise ConfigError(
                f"the metric {option.name} fails on right answers: {error}",
                "It is called with the true values and the predicted ones. For anything else, "
                "such as probabilities or average='macro', use sklearn.metrics.make_scorer.",
            ) from error
        for values in _wrong_answers(truth, classes):
            with suppress(Exception):  # such as the logarithm of a negative number
                wrong.append(float(score(truth, _as_prediction(option, values, classes))))
    signs = {right > w for w in wrong if not np.isnan(right - w) and not np.isclose(right, w)}
    if len(signs) != 1:
        raise ConfigError(
            f"can't tell whether the metric {option.name} is better when higher or when lower.",
            f"Say so, as in make_scorer({option.name}, greater_is_better=False).",
        )
    return "higher" if signs.pop() else "lower"


def _wrong_answers(truth: np.ndarray, classes: int) -> Iterator[np.ndarray]:
    yield np.random.default_rng(0).permutation(truth)
    if classes:
        yield from ((truth + 1) % classes, np.zeros_like(truth), np.full_like(truth, classes - 1))
    else:
        yield from (truth + truth.std(), truth - truth.std(), truth * 2, truth / 2)


def _as_prediction(option: Option, values: np.ndarray, classes: int) -> Prediction:
    if not classes:
        return Prediction(values)
    if wants_decisions(option):
        return Prediction(values, 2 * np.eye(classes)[values] - 1)
    return Prediction(values, 0.99 * np.eye(classes)[values] + 0.01 / classes, True)
