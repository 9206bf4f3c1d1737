"""Generalised linear and additive models as estimators, on statsmodels' families and links."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data
from statsmodels.genmod import families
from statsmodels.genmod.families import links

from runner.errors import ConfigError, DataError, nearest
from runner.stats.regression.irls import Problem, Solution
from runner.stats.regression.smooth import Smooth
from runner.steps.models.linear import Whitening

_LINKS = {
    "identity": links.Identity,
    "log": links.Log,
    "sqrt": links.Sqrt,
    "inverse": links.InversePower,
    "logit": links.Logit,
    "probit": links.Probit,
    "cloglog": links.CLogLog,
}
_POSITIVE = ("log", "identity", "sqrt", "inverse")
_FAMILIES = {  # the links, with the default first, and the targets that the family takes
    "gaussian": (families.Gaussian, ("identity", "log", "inverse"), "any number"),
    "binomial": (families.Binomial, ("logit", "probit", "cloglog"), "from 0 to 1"),
    "poisson": (families.Poisson, _POSITIVE, "from 0"),
    "negative_binomial": (families.NegativeBinomial, _POSITIVE, "from 0"),
    "tweedie": (families.Tweedie, _POSITIVE, "from 0"),
    "gamma": (families.Gamma, _POSITIVE, "above 0"),
    "inverse_gaussian": (families.InverseGaussian, _POSITIVE, "above 0"),
}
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


class _Model(BaseEstimator):
    family: str
    link: str | None
    alpha: float

    def _family(self, y: np.ndarray, **shape: float) -> Any:
        if self.family not in _FAMILIES:
            raise ConfigError(f"there is no family {self.family}.", nearest(self.family, _FAMILIES))
        kind, served, takes = _FAMILIES[self.family]
        if self.link is not None and self.link not in served:
            raise ConfigError(
                f"link={self.link} does not go with family={self.family}.", nearest("", served)
            )
        outside = {"from 0 to 1": (y < 0) | (y > 1), "from 0": y < 0, "above 0": y <= 0}.get(takes)
        if outside is not None and outside.any():
            raise DataError(
                f"family={self.family} needs targets {takes}, but one is {y[outside][0]:g}."
            )
        return kind(link=_LINKS[self.link or served[0]](), check_link=False, **shape)

    def _find_curves(self, X: np.ndarray) -> list[_Curve]:
        return []

    def _fit(self, X: np.ndarray, targets: list[np.ndarray], family: Any, weights: Any) -> Self:
        if not isinstance(self.alpha, int | float) or self.alpha < 0:
            raise ConfigError(f"model.alpha must be a number from 0, not {self.alpha!r}.")
        weights = _check_sample_weight(weights, X)
        X, targets, weights = (
            X[weights > 0],
            [y[weights > 0] for y in targets],
            weights[weights > 0],
        )
        self.family_, self.curves_ = family, self._find_curves(X)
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
        """Each curve's penalty is found by Schall's update, which converges to REML."""
        family, sizes = self.family_, [curve.smooth.size for curve in self.curves_]
        if not sizes:
            return problem.solve(family, ridge)
        owner, curved = np.repeat(np.arange(len(sizes)), sizes), slice(len(ridge), None)
        mean = np.average(problem.y, weights=problem.weights)
        unit = float(family.weights(np.array([mean]))[0])
        strengths, degrees, solution = np.full(len(sizes), 0.01 * unit), np.zeros(len(sizes)), None
        for _ in range(_ROUNDS):
            penalty = np.r_[ridge, strengths[owner]]
            solution = problem.solve(family, penalty, solution)
            if not solution.converged:
                break
            shares = 1 - penalty * np.diag(np.linalg.pinv(solution.hessian, hermitian=True))
            before, degrees = degrees, np.bincount(owner, shares[curved]).astype(float)
            if np.abs(degrees - before).max() < 0.02:
                break
            pearson = problem.weights @ (
                (problem.y - solution.mu) ** 2 / family.variance(solution.mu)
            )
            spare = max(problem.weights.sum() - shares.sum(), 1)
            dispersion = 1 if isinstance(self, ClassifierMixin) else pearson / spare
            wiggles = np.maximum(np.bincount(owner, solution.b[curved] ** 2), 1e-150)
            strengths = np.clip(dispersion * degrees / wiggles, 1e-10 * unit, 1e7 * unit)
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


class GLMRegressor(RegressorMixin, _Model):
    """`alpha` is a ridge penalty on standardised columns. `power` is the Tweedie family's, and
    `dispersion` the negative binomial's: its variance is mean + dispersion * mean**2."""

    def __init__(
        self,
        family: str = "gaussian",
        link: str | None = None,
        alpha: float = 0.0,
        power: float = 1.5,
        dispersion: float = 1.0,
    ) -> None:
        self.family = family
        self.link = link
        self.alpha = alpha
        self.power = power
        self.dispersion = dispersion

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True)
        shapes = {
            "tweedie": {"var_power": self.power},
            "negative_binomial": {"alpha": self.dispersion},
        }
        self._fit(
            X, [y.astype(float)], self._family(y, **shapes.get(self.family, {})), sample_weight
        )
        self.coef_, self.intercept_ = self.coef_[0], self.intercept_[0]
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._means(X)[:, 0]


class GLMClassifier(ClassifierMixin, _Model):
    """With several classes, each against the rest."""

    def __init__(
        self, family: str = "binomial", link: str | None = None, alpha: float = 0.0
    ) -> None:
        self.family = family
        self.link = link
        self.alpha = alpha

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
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
        return self._fit(X, targets, self._family(targets[0]), sample_weight)

    def predict_proba(self, X: Any) -> np.ndarray:
        chances = self._means(X)
        if chances.shape[1] == 1:
            return np.hstack([1 - chances, chances])
        chances = np.maximum(chances, np.finfo(float).tiny)
        return chances / chances.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class _Additive(_Model):
    """A penalised cubic spline of `n_splines` basis functions in each column of many values."""

    n_splines: int

    def _find_curves(self, X: np.ndarray) -> list[_Curve]:
        if type(self.n_splines) is not int or self.n_splines < 4:
            raise ConfigError(
                f"model.n_splines must be a whole number from 4, not {self.n_splines!r}."
            )
        return [
            _Curve(Smooth.of("", index, values, self.n_splines))
            for index, values in enumerate(map(np.unique, X.T))
            if len(values) >= _FEWEST_VALUES
        ]


class GAMRegressor(_Additive, GLMRegressor):
    def __init__(
        self,
        family: str = "gaussian",
        link: str | None = None,
        alpha: float = 0.0,
        power: float = 1.5,
        dispersion: float = 1.0,
        n_splines: int = 10,
    ) -> None:
        super().__init__(family, link, alpha, power, dispersion)
        self.n_splines = n_splines


class GAMClassifier(_Additive, GLMClassifier):
    def __init__(
        self,
        family: str = "binomial",
        link: str | None = None,
        alpha: float = 0.0,
        n_splines: int = 10,
    ) -> None:
        super().__init__(family, link, alpha)
        self.n_splines = n_splines
