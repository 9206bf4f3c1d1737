"""Functions of one number, made safe for columns that lie outside their domain."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from scipy.special import expit
from sklearn.base import OneToOneFeatureMixin
from sklearn.preprocessing import PowerTransformer, StandardScaler

from runner.formatting import is_number
from runner.parameters import Allowed, Positive
from runner.steps.preprocessing import yeo_johnson
from runner.steps.preprocessing.base import NumberTransformer

_LEAST_SPREAD = 1e-8
_BASE = Allowed("a positive number other than 1", lambda base: is_number(base) and 0 < base != 1)
_EXPONENT = Allowed("a number other than 0", lambda power: is_number(power) and power != 0)


class Shifted(OneToOneFeatureMixin, NumberTransformer):
    """A column with training values outside the domain is shifted so that they begin at `start`.

    A new value that is still outside it is treated as the smallest training value.
    """

    start = 1.0

    def _outside(self, X: np.ndarray) -> np.ndarray:
        return X <= 0

    def _function(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _fit(self, X: np.ndarray) -> None:
        least = np.nan_to_num(np.fmin.reduce(X), nan=self.start)
        shifted = self._outside(least)
        self.origin_, self.start_ = np.where(shifted, least, 0), np.where(shifted, self.start, 0)
        self.least_ = np.where(shifted, self.start, least)

    def shifts(self) -> dict[int, float]:
        """What is added to each shifted column, by its position."""
        added = self.start_ - self.origin_
        return {int(column): float(added[column]) for column in np.flatnonzero(added)}

    def _moved(self, X: np.ndarray) -> np.ndarray:
        X = X - self.origin_ + self.start_
        return np.where(self._outside(X), self.least_, X)

    def _transform(self, X: np.ndarray) -> np.ndarray:
        return self._function(self._moved(X))


@dataclass(eq=False, repr=False)
class Log(Shifted):
    base: Literal["e"] | Annotated[float, _BASE] = "e"

    def _function(self, X: np.ndarray) -> np.ndarray:
        return np.log(X) / (1 if self.base == "e" else np.log(float(self.base)))


class Log1p(Shifted):
    start = 0.0

    def _outside(self, X: np.ndarray) -> np.ndarray:
        return X <= -1

    def _function(self, X: np.ndarray) -> np.ndarray:
        return np.log1p(X)


@dataclass(eq=False, repr=False)
class Power(Shifted):
    exponent: Annotated[float, _EXPONENT] = 2

    @property
    def start(self) -> float:  # type: ignore[override]
        return float(self.exponent < 0)

    def _outside(self, X: np.ndarray) -> np.ndarray:
        return X <= 0 if self.exponent < 0 else (X < 0) & (self.exponent % 1 != 0)

    def _function(self, X: np.ndarray) -> np.ndarray:
        return X**self.exponent


@dataclass(eq=False, repr=False)
class Sqrt(Power):
    exponent: ClassVar[float] = 0.5  # type: ignore[misc]


@dataclass(eq=False, repr=False)
class BoxCox(Shifted):
    """scikit-learn's, which alone refuses constant columns and values that are not positive."""

    standardize: bool = True

    def _fit(self, X: np.ndarray) -> None:
        super()._fit(X)
        X = self._moved(X)
        self.varied_ = np.fmax.reduce(X) > np.fmin.reduce(X)
        X = X[:, self.varied_]
        # Standardising undoes a change of unit, and powers of values near 1 keep their precision.
        self.unit_ = np.nanmedian(X, axis=0) if self.standardize and X.size else 1.0
        self.power_ = PowerTransformer("box-cox", standardize=self.standardize)
        if X.size:
            self.power_.fit(X / self.unit_)

    def _function(self, X: np.ndarray) -> np.ndarray:
        if self.varied_.any():
            X[:, self.varied_] = self.power_.transform(X[:, self.varied_] / self.unit_)
        return X


@dataclass(eq=False, repr=False)
class YeoJohnson(OneToOneFeatureMixin, NumberTransformer):
    """scikit-learn's `PowerTransformer`. Far from zero, as years are, a power can leave a column
    little but rounding; such a column is standardised first."""

    standardize: bool = True

    def _fit(self, X: np.ndarray) -> None:
        self.lambdas_ = yeo_johnson.likeliest_powers(X)
        powers = yeo_johnson.transformed(X, self.lambdas_)
        low, high = np.fmin.reduce(powers), np.fmax.reduce(powers)
        lost = ~(high - low > _LEAST_SPREAD * np.abs(high)) & (
            np.fmax.reduce(X) > np.fmin.reduce(X)
        )
        self.centre_, self.unit_ = np.zeros(X.shape[1]), np.ones(X.shape[1])
        if lost.any():
            self.centre_[lost] = np.nanmean(X[:, lost], axis=0)
            self.unit_[lost] = np.nanstd(X[:, lost], axis=0)
            X = (X - self.centre_) / self.unit_
            self.lambdas_[lost] = yeo_johnson.likeliest_powers(X[:, lost])
            powers = yeo_johnson.transformed(X, self.lambdas_)
        self.scaler_ = StandardScaler().fit(powers) if self.standardize else None

    def _transform(self, X: np.ndarray) -> np.ndarray:
        X = (X - self.centre_) / self.unit_
        if "lambdas_" not in vars(self):  # format 1
            return vars(self)["power_"].transform(X)
        powers = yeo_johnson.transformed(X, self.lambdas_)
        return self.scaler_.transform(powers) if self.scaler_ else powers


@dataclass(eq=False, repr=False)
class _Squashed(OneToOneFeatureMixin, NumberTransformer):
    """A function of x / a. Without `a`, of the z-score: raw years or prices would all become 1."""

    a: Positive | None = None

    def _fit(self, X: np.ndarray) -> None:
        empty = np.isnan(X).all(axis=0)
        self.scaler_ = StandardScaler().fit(np.where(empty, 0, X))

    def _scaled(self, X: np.ndarray) -> np.ndarray:
        return self.scaler_.transform(X) if self.a is None else X / self.a


class Tanh(_Squashed):
    def _transform(self, X: np.ndarray) -> np.ndarray:
        return np.tanh(self._scaled(X))


class Sigmoid(_Squashed):
    def _transform(self, X: np.ndarray) -> np.ndarray:
        return expit(self._scaled(X))
