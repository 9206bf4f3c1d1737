"""What the networks share: their settings for training, and a fit that keeps only arrays.

The weights are kept as NumPy arrays and the module is built anew for each prediction, so a model
that was trained on a GPU loads anywhere.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from numbers import Integral
from typing import Annotated, Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import ClassifierMixin, RegressorMixin

from runner.errors import ConfigError, DataError
from runner.parameters import Allowed, Count, NotNegative, Positive, list_of, number, whole
from runner.steps.base import CheckedEstimator
from runner.steps.networks import Inputs

for _package in ("torch", "skorch"):  # a missing extra shows when the option's class is looked up
    if find_spec(_package) is None:
        raise ModuleNotFoundError(f"No module named {_package!r}", name=_package)

_DEVICE = Allowed(
    "auto, cpu, cuda or cuda:N",
    lambda name: bool(re.fullmatch(r"auto|(cpu|cuda)(:\d+)?", str(name))),
)


@dataclass(eq=False, repr=False, kw_only=True)
class Network(CheckedEstimator):
    """`cv` holds folds of the training rows, of which the last serves for early stopping."""

    dropout: Annotated[float, number(0, below=1)] = 0.0
    epochs: Count = 50
    learning_rate: Positive = 0.003
    batch_size: Count = 32
    weight_decay: NotNegative = 0.01
    early_stopping: bool = True
    patience: Count = 10
    cv: Any = 10
    device: Annotated[str, _DEVICE] = "auto"
    random_state: Annotated[int, whole(0)] = 0

    def learn_inputs(self, X: Any) -> None:
        raise NotImplementedError

    def inputs(self, X: Any) -> Inputs:
        raise NotImplementedError

    def module(self) -> Any:
        """A new PyTorch module with `outputs_` outputs."""
        raise NotImplementedError

    def learn_target(self, y: np.ndarray) -> tuple[np.ndarray, int]:
        """The target as the loss takes it, and the number of outputs."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        from runner.steps.networks.training import train

        self.check()
        self.learn_inputs(X)
        target, self.outputs_ = self.learn_target(np.asarray(y))
        weights = np.ones(len(target)) if sample_weight is None else np.asarray(sample_weight)
        if self.early_stopping and isinstance(self.cv, int):
            raise ConfigError(
                "a network inside another model has no rows to stop early on.",
                "Give it early_stopping: false.",
            )
        rows = self.cv[-1] if self.early_stopping else (np.arange(len(target)), None)
        weights = weights / weights.mean()
        self.weights_, self.losses_ = train(self, self.inputs(X), target, weights, *rows)
        return self

    def outputs(self, X: Any) -> np.ndarray:
        from runner.steps.networks.training import apply

        return apply(self, self.inputs(X), len(X))


class Classifies(ClassifierMixin):
    outputs: Callable[[Any], np.ndarray]

    def learn_target(self, y: np.ndarray) -> tuple[np.ndarray, int]:
        self.classes_, codes = np.unique(y, return_inverse=True)
        return codes.astype(np.int64), len(self.classes_)

    def predict_proba(self, X: Any) -> np.ndarray:
        return softmax(self.outputs(X), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.outputs(X).argmax(axis=1)]


class Regresses(RegressorMixin):
    """The network learns the standardised target, so one learning rate suits any unit."""

    outputs: Callable[[Any], np.ndarray]

    def learn_target(self, y: np.ndarray) -> tuple[np.ndarray, int]:
        self.centre_, self.spread_ = y.mean(), y.std() or 1.0
        return ((y - self.centre_) / self.spread_).astype(np.float32), 1

    def predict(self, X: Any) -> np.ndarray:
        return self.outputs(X)[:, 0] * self.spread_ + self.centre_


def sizes(text: str, most: float = np.inf) -> Allowed:
    """A list of whole numbers from 1: at least one of them, and up to `most`."""
    return Allowed(text, lambda value: list_of(whole(1)).holds(value) and 1 <= len(value) <= most)


def widths(layers: Any, first: int, growth: int = 1) -> list[int]:
    """`layers` is their number, or a list of their widths."""
    return (
        [first * growth**n for n in range(layers)] if isinstance(layers, Integral) else list(layers)
    )


def complete(values: Any) -> np.ndarray:
    values = np.asarray(values, dtype=float)
    if not np.isfinite(values).all():
        raise DataError("a network takes no missing values.", "Choose an imputer.")
    return values
