"""Outliers: clip values to bounds learnt from the training rows, or drop those training rows."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import OneToOneFeatureMixin
from sklearn.ensemble import IsolationForest

from runner.errors import ConfigError
from runner.steps.preprocessing.base import NumberTransformer

Bounds = tuple[np.ndarray, np.ndarray]


class _Bounded(OneToOneFeatureMixin, NumberTransformer):
    action: str

    @property
    def drops_rows(self) -> bool:
        return self.action == "drop"

    def check(self) -> None:
        self.require_among("action", ("clip", "drop"))

    def fit_predict(self, X: Any, y: Any = None) -> np.ndarray:
        """1 for a row within the bounds, and -1 for an outlier."""
        self.fit(X)
        X = np.asarray(X, dtype=float)
        return np.where((np.less(X, self.lower_) | np.greater(X, self.upper_)).any(axis=1), -1, 1)

    def _fit(self, X: np.ndarray) -> None:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # an empty column
            lower, upper = self._bounds(X)
        # A flag's rarer value is no outlier, and bounds that meet would erase the column.
        between = np.greater(X, np.fmin.reduce(X)) & np.less(X, np.fmax.reduce(X))
        usable = between.any(axis=0) & (lower < upper)
        self.lower_, self.upper_ = np.where(usable, lower, -np.inf), np.where(usable, upper, np.inf)

    def _transform(self, X: np.ndarray) -> np.ndarray:
        return X.copy() if self.drops_rows else np.clip(X, self.lower_, self.upper_)

    def _bounds(self, X: np.ndarray) -> Bounds:
        raise NotImplementedError


class ZScore(_Bounded):
    def __init__(self, threshold: float = 3.0, action: str = "clip") -> None:
        self.threshold = threshold
        self.action = action

    def check(self) -> None:
        super().check()
        self.require_number("threshold", 0)

    def _bounds(self, X: np.ndarray) -> Bounds:
        centre, reach = np.nanmean(X, axis=0), self.threshold * np.nanstd(X, axis=0)
        return centre - reach, centre + reach


class Fences(_Bounded):
    """Tukey's: `factor` interquartile ranges beyond the quartiles."""

    def __init__(self, factor: float = 1.5, action: str = "clip") -> None:
        self.factor = factor
        self.action = action

    def check(self) -> None:
        super().check()
        self.require_number("factor", 0)

    def _bounds(self, X: np.ndarray) -> Bounds:
        first, third = np.nanpercentile(X, [25, 75], axis=0)
        return first - self.factor * (third - first), third + self.factor * (third - first)


class Winsor(_Bounded):
    """`lower` and `upper` are percentiles, from 0 to 100."""

    def __init__(self, lower: float = 1, upper: float = 99, action: str = "clip") -> None:
        self.lower = lower
        self.upper = upper
        self.action = action

    def check(self) -> None:
        super().check()
        self.require_number("lower", 0, 50)
        self.require_number("upper", 50, 100)

    def _bounds(self, X: np.ndarray) -> Bounds:
        lower, upper = np.nanpercentile(X, [self.lower, self.upper], axis=0)
        return lower, upper


class Clip(_Bounded):
    def __init__(
        self, lower: float | None = None, upper: float | None = None, action: str = "clip"
    ) -> None:
        self.lower = lower
        self.upper = upper
        self.action = action

    def check(self) -> None:
        super().check()
        if self.lower is None and self.upper is None:
            raise ConfigError("it has no bounds.", "Set outliers.lower, outliers.upper or both.")
        if self.lower is not None:
            self.require_number("lower")
        if self.upper is not None:
            self.require_number("upper", self._given[0])

    @property
    def _given(self) -> tuple[float, float]:
        lower = -np.inf if self.lower is None else self.lower
        return lower, np.inf if self.upper is None else self.upper

    def _fit(self, X: np.ndarray) -> None:
        self.lower_, self.upper_ = (np.full(X.shape[1], bound, float) for bound in self._given)


class Isolation(_Bounded):
    """An isolation forest judges whole rows. The bounds are the range of the rows it accepts."""

    def __init__(
        self,
        contamination: float | str = 0.02,
        n_estimators: int = 100,
        action: str = "drop",
        random_state: int | None = None,
    ) -> None:
        self.contamination = contamination
        self.n_estimators = n_estimators
        self.action = action
        self.random_state = random_state

    def fit_predict(self, X: Any, y: Any = None) -> np.ndarray:
        self.fit(X)
        return self.labels_

    def _bounds(self, X: np.ndarray) -> Bounds:
        settings = {name: value for name, value in self.get_params().items() if name != "action"}
        self.labels_ = IsolationForest(**settings).fit_predict(X)
        accepted = X[self.labels_ == 1]
        return np.fmin.reduce(accepted, initial=np.inf), np.fmax.reduce(accepted, initial=-np.inf)
