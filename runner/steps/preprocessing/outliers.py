"""Outliers: clip values to bounds learnt from the training rows, or drop those training rows."""

import warnings
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from sklearn.base import OneToOneFeatureMixin
from sklearn.ensemble import IsolationForest

from runner.errors import ConfigError
from runner.formatting import is_number
from runner.parameters import Allowed, Count, at_least, number, require
from runner.steps.preprocessing.base import NumberTransformer

Bounds = tuple[np.ndarray, np.ndarray]
_Action = Literal["clip", "drop"]
_Bound = Annotated[float, Allowed("a number", is_number)]


class _Bounded(OneToOneFeatureMixin, NumberTransformer):
    action: str

    @property
    def drops_rows(self) -> bool:
        return self.action == "drop"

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


@dataclass(eq=False, repr=False)
class ZScore(_Bounded):
    threshold: Annotated[float, at_least(0)] = 3.0
    action: _Action = "clip"

    def _bounds(self, X: np.ndarray) -> Bounds:
        centre, reach = np.nanmean(X, axis=0), self.threshold * np.nanstd(X, axis=0)
        return centre - reach, centre + reach


@dataclass(eq=False, repr=False)
class Fences(_Bounded):
    """Tukey's: `factor` interquartile ranges beyond the quartiles."""

    factor: Annotated[float, at_least(0)] = 1.5
    action: _Action = "clip"

    def _bounds(self, X: np.ndarray) -> Bounds:
        first, third = np.nanpercentile(X, [25, 75], axis=0)
        return first - self.factor * (third - first), third + self.factor * (third - first)


@dataclass(eq=False, repr=False)
class Winsor(_Bounded):
    """`lower` and `upper` are percentiles, from 0 to 100."""

    lower: Annotated[float, number(0, 50)] = 1
    upper: Annotated[float, number(50, 100)] = 99
    action: _Action = "clip"

    def _bounds(self, X: np.ndarray) -> Bounds:
        lower, upper = np.nanpercentile(X, [self.lower, self.upper], axis=0)
        return lower, upper


@dataclass(eq=False, repr=False)
class Clip(_Bounded):
    lower: _Bound | None = None
    upper: _Bound | None = None
    action: _Action = "clip"

    def check(self) -> None:
        super().check()
        if self.lower is None and self.upper is None:
            raise ConfigError("it has no bounds.", "Set outliers.lower, outliers.upper or both.")
        lower, upper = self._given
        require("upper", upper, at_least(lower))

    @property
    def _given(self) -> tuple[float, float]:
        lower = -np.inf if self.lower is None else self.lower
        return lower, np.inf if self.upper is None else self.upper

    def _fit(self, X: np.ndarray) -> None:
        self.lower_, self.upper_ = (np.full(X.shape[1], bound, float) for bound in self._given)


@dataclass(eq=False, repr=False)
class Isolation(_Bounded):
    """An isolation forest judges whole rows. The bounds are the range of the rows it accepts."""

    contamination: Literal["auto"] | Annotated[float, number(most=0.5, above=0)] = 0.02
    n_estimators: Count = 100
    action: _Action = "drop"
    random_state: int | None = None

    def fit_predict(self, X: Any, y: Any = None) -> np.ndarray:
        self.fit(X)
        return self.labels_

    def _bounds(self, X: np.ndarray) -> Bounds:
        settings = {name: value for name, value in self.get_params().items() if name != "action"}
        self.labels_ = IsolationForest(**settings).fit_predict(X)
        accepted = X[self.labels_ == 1]
        return np.fmin.reduce(accepted, initial=np.inf), np.fmax.reduce(accepted, initial=-np.inf)
