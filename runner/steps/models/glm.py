"""Generalised linear and additive models as estimators, on statsmodels' families and links."""

import warnings
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from runner.errors import ConfigError, DataError
from runner.parameters import NotNegative, Positive, number, one_of, whole
from runner.stats.regression.families import FAMILIES, chosen_link, distribution
from runner.stats.regression.irls import Penalties, Problem, Solution
from runner.stats.regression.smooth import MIN_SIZE, Smooth
from runner.steps.base import CheckedEstimator
from runner.steps.models.linear import Whitening
from runner.steps.weights import row_weights

_FamilyName = Annotated[str, one_of(*FAMILIES)]
_FEWEST_VALUES = 8
"""A column with fewer distinct values gets a straight line."""
_ROUNDS = 30


@dataclass(frozen=True, eq=False)
class _Curve:
    """Beyond the training range, only the column's straight part goes on."""

    smooth: Smooth

    def __call__(self, X: np.ndarray) -> np.ndarray:
        smooth = self.smooth
        column = np.clip(X[:, smooth.column], smooth.low, smooth.low + smooth.span)
        return smooth(np.broadcast_to(column[:, None], X.shape))


class _GLM(CheckedEstimator):
    family: str
    link: str | None
    alpha: float
    n_splines: int = 0
    """The basis functions of the penalised cubic spline in each column of many values, if any."""

    def _fit(self, X: np.ndarray, targets: np.ndarray, weights: Any, **shape: float) -> Self:
        """A model for each row of `targets`."""
        self.family_ = distribution(self.family, chosen_link(self.family, self.link), **shape)
        weights = row_weights(weights, X)
        X, targets, weights = X[weights > 0], targets[:, weights > 0], weights[weights > 0]
        self.curves_ = [
            _Curve(Smooth.of("", index, values, self.n_splines))
            for index, values in enumerate(map(np.unique, X.T) if self.n_splines else [])
            if len(values) >= _FEWEST_VALUES
        ]
        whitening = Whitening.of(X, weights)
        q = np.hstack([whitening(X), *(curve(X) for curve in self.curves_)])
        ridge = self.alpha * whitening.penalty
        solutions = [self._solve(Problem(q, y, weights, np.zeros(len(y))), ridge) for y in targets]
        if not all(np.isfinite(solution.deviance) for solution in solutions):
            raise DataError("the fit left the family's range.", "Try model.link=log.")
        if not all(solution.converged for solution in solutions):
            message = "the fit did not settle, as when classes are separable; try model.alpha=1"
            warnings.warn(message, ConvergenceWarning, stacklevel=1)
        found = np.array([solution.b for solution in solutions])
        self.coef_, self.intercept_ = whitening.raw(found[:, : len(ridge)])
        self.curve_coef_ = found[:, len(ridge) :]
        return self

    def _solve(self, problem: Problem, ridge: np.ndarray) -> Solution:
        if not self.curves_:
            return problem.solve(self.family_, ridge)
        mean = np.average(problem.y, weights=problem.weights)
        unit = float(self.family_.weights(np.array([mean]))[0])
        penalties = Penalties(ridge, [curve.smooth.size for curve in self.curves_], unit)
        rows = None if isinstance(self, ClassifierMixin) else problem.weights.sum()
        solution = None
        for _ in range(_ROUNDS):
            solution = problem.solve(self.family_, penalties.values, solution)
            if not solution.converged:
                break
            inverse = np.linalg.pinv(solution.hessian, hermitian=True)
            if penalties.update(solution, inverse, rows) < 0.02:
                break
        assert solution is not None
        return solution

    def _means(self, X: Any) -> np.ndarray:
        """A column for each fitted target."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=float, reset=False)
        linear = X @ np.atleast_2d(self.coef_).T + self.intercept_
        if self.curves_:
            linear += np.hstack([curve(X) for curve in self.curves_]) @ self.curve_coef_.T
        with np.errstate(over="ignore"):
            return self.family_.link.inverse(linear)


@dataclass(eq=False, repr=False)
class GLMRegressor(RegressorMixin, _GLM):
    """`alpha` is a ridge penalty on standardised columns. `power` is the Tweedie family's, and
    `dispersion` the negative binomial's: its variance is mean + dispersion * mean**2."""

    family: _FamilyName = "gaussian"
    link: str | None = None
    alpha: NotNegative = 0.0
    power: Annotated[float, number()] = 1.5
    dispersion: Positive = 1.0

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.check()
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True)
        _check_range(self.family, y)
        targets = np.array([y], dtype=float)
        self._fit(X, targets, sample_weight, dispersion=self.dispersion, power=self.power)
        self.coef_, self.intercept_ = self.coef_[0], self.intercept_[0]
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._means(X)[:, 0]


@dataclass(eq=False, repr=False)
class GLMClassifier(ClassifierMixin, _GLM):
    """With several classes, each against the rest."""

    family: _FamilyName = "binomial"
    link: str | None = None
    alpha: NotNegative = 0.0

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.check()
        X, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        if self.family != "binomial":
            raise ConfigError(
                f"family={self.family} models numbers, but the task is classification.",
                "Set dataset.task=regression, or model.family=binomial.",
            )
        self.classes_ = np.unique(y)
        if len(self.classes_) < 2:
            raise ValueError("the training rows hold only one class")
        targets = [(y == label) * 1.0 for label in self.classes_[int(len(self.classes_) == 2) :]]
        return self._fit(X, np.array(targets), sample_weight)

    def predict_proba(self, X: Any) -> np.ndarray:
        chances = self._means(X)
        if chances.shape[1] == 1:
            return np.hstack([1 - chances, chances])
        chances = np.maximum(chances, np.finfo(float).tiny)
        return chances / chances.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


@dataclass(eq=False, repr=False)
class GAMRegressor(GLMRegressor):
    n_splines: Annotated[int, whole(MIN_SIZE)] = 10


@dataclass(eq=False, repr=False)
class GAMClassifier(GLMClassifier):
    n_splines: Annotated[int, whole(MIN_SIZE)] = 10


def _check_range(family: str, y: np.ndarray) -> None:
    takes, outside = "from 0", y < 0
    if family == "binomial":
        takes, outside = "from 0 to 1", outside | (y > 1)
    elif family in ("gamma", "inverse_gaussian"):
        takes, outside = "above 0", y <= 0
    if family != "gaussian" and outside.any():
        raise DataError(f"family={family} needs targets {takes}, but one is {y[outside][0]:g}.")
