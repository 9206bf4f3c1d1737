"""Transforms of a numeric target whose inverse is defined for any prediction."""

import warnings
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.preprocessing import PowerTransformer

from runner.errors import DataError
from runner.steps.base import CheckedEstimator
from runner.wording import counted


def square(values: np.ndarray) -> np.ndarray:
    """Undo a square root. A root predicted below zero means zero, not its mirror image."""
    return np.maximum(values, 0) ** 2


@dataclass(eq=False, repr=False)
class PowerScale(TransformerMixin, CheckedEstimator):
    """`PowerTransformer`, kept from its two numerical failures.

    A negative power of large numbers rounds them all to one value, so they are then put in smaller
    units first. And the transform's range is bounded, so a prediction can lie beyond it.
    """

    method: Literal["yeo-johnson", "box-cox"] = "yeo-johnson"

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        self.check()
        self.range_ = X.min(), X.max()
        for self.unit_ in (1.0, np.abs(X).mean()):
            self.power_ = PowerTransformer(self.method).fit(X / self.unit_)
            undone = self._undo(self.transform(X))
            spread = self.transform(X).std()
            if np.allclose(undone, X, rtol=1e-9, atol=1e-9 * X.std()) and spread > 0.5:
                return self
        raise DataError("the target can't be recovered from it.", "Try target_transform=log1p.")

    def transform(self, X: np.ndarray) -> np.ndarray:
        return self.power_.transform(X / self.unit_)

    def inverse_transform(self, X: np.ndarray) -> np.ndarray:
        values = self._undo(X)
        if (beyond := ~np.isfinite(values)).any():
            warnings.warn(
                f"bounded {counted(int(beyond.sum()), 'prediction')} beyond the transform's range "
                "to the nearest training target",
                stacklevel=1,
            )
        return np.where(beyond, np.where(X > 0, self.range_[1], self.range_[0]), values)

    def _undo(self, X: np.ndarray) -> np.ndarray:
        with warnings.catch_warnings(action="ignore"):
            return self.power_.inverse_transform(X) * self.unit_
