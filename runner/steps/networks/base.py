"""What the networks share: their settings for training, and a fit that keeps only arrays.

The weights are kept as NumPy arrays and the module is built anew for each prediction, so a model
that was trained on a GPU loads anywhere.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils._param_validation import Interval

from runner.errors import ConfigError, DataError

for _package in ("torch", "skorch"):  # a missing extra shows when the option's class is looked up
    if find_spec(_package) is None:
        raise ModuleNotFoundError(f"No module named {_package!r}", name=_package)

COUNT = Interval(Integral, 1, None, closed="left")

Inputs = Callable[[np.ndarray], np.ndarray]
"""From the positions of some rows to the network's input for them."""


@dataclass(eq=False, repr=False, kw_only=True)
class Network(BaseEstimator):
    """`cv` holds folds of the training rows, of which the last serves for early stopping."""

    dropout: float = 0.0
    epochs: int = 50
    learning_rate: float = 0.003
    batch_size: int = 32
    weight_decay: float = 0.01
    early_stopping: bool = True
    patience: int = 10
    cv: Any = 10
    device: str = "auto"
    random_state: int = 0

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "dropout": [Interval(Real, 0, 1, closed="left")],
        "epochs": [COUNT],
        "learning_rate": [Interval(Real, 0, None, closed="neither")],
        "batch_size": [COUNT],
        "weight_decay": [Interval(Real, 0, None, closed="left")],
        "early_stopping": ["boolean"],
        "patience": [COUNT],
        "device": [str],
        "random_state": [Integral],
    }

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

        self._validate_params()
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


def widths(layers: Any, first: int, growth: int = 1) -> list[int]:
    """`layers` is their number, or a list of their widths."""
    found = [first * growth**n for n in range(layers)] if isinstance(layers, int) else list(layers)
    if not found or not all(type(width) is int and width > 0 for width in found):
        raise ConfigError(f"model.layers must be a count or a list of widths, not {layers!r}.")
    return found


def complete(values: Any) -> np.ndarray:
    values = np.asarray(values, dtype=float)
    if not np.isfinite(values).all():
        raise DataError("a network takes no missing values.", "Choose an imputer.")
    return values
