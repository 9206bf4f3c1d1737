"""Models of normal classes, whose means and spreads serve every amount of shrinkage."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import linalg
from scipy.special import log_softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler
from sklearn.utils import assert_all_finite
from sklearn.utils.validation import validate_data

from runner.steps.sharing import shared

_MOST_KEPT_CELLS = 2**25
_LEAST_TOLERANCE = 1e-5
"""Below it, singular values are lost in the rounding of their squares."""
_LEAST_ADDED = 1e-8
"""The share of each variance that shrinkage has to add, for Cholesky's method to be safe."""
_FARTHEST = 1e4
"""In standard deviations. The rounding of a class's score grows with the square of this."""


@dataclass(frozen=True, eq=False)
class _Classes:
    labels: np.ndarray
    priors: np.ndarray
    means: np.ndarray
    deviations: list[np.ndarray]
    """Of each class's rows from its mean."""

    @classmethod
    def of(cls, X: np.ndarray, y: np.ndarray) -> "_Classes":
        labels, counts = np.unique(y, return_counts=True)
        groups = np.split(X[np.argsort(y, kind="stable")], np.cumsum(counts)[:-1])
        # Exact for a constant, whose rounding would otherwise pass for a very small spread.
        means = np.array([rows[0] + (rows - rows[0]).mean(axis=0) for rows in groups])
        assert_all_finite(means, input_name="X")
        for rows, mean in zip(groups, means, strict=True):
            rows -= mean
        return cls(labels, counts / len(y), means, groups)

    def pooled(self, shares: Any = 1.0) -> np.ndarray:
        """The pooled covariance, in which each class's counts by its share."""
        shares = np.broadcast_to(shares, len(self.labels))
        rows = np.vstack([d * np.sqrt(s) for d, s in zip(self.deviations, shares, strict=True)])
        return rows.T @ rows / len(rows)

    def by_ledoit_wolf(self) -> tuple[np.ndarray, np.ndarray]:
        """What is left of the covariance, and what is added to its diagonal."""
        shrinkages, added = [], np.zeros(self.means.shape[1])
        for rows, mean, prior in zip(self.deviations, self.means, self.priors, strict=True):
            scale = StandardScaler().fit(rows + mean).scale_
            shrinkage, variance = _ledoit_wolf(rows / scale)
            shrinkages.append(shrinkage)
            added += prior * shrinkage * variance * scale**2
        return self.pooled(1 - np.array(shrinkages)), added


def _ledoit_wolf(X: np.ndarray) -> tuple[float, float]:
    """The shrinkage and the mean variance, from one product where the library takes three."""
    (rows, columns), norms = X.shape, np.einsum("ij,ij->i", X, X)
    variance = norms.mean() / columns
    size = np.square(X.T @ X if rows > columns else X @ X.T).sum() / rows**2
    distance = size / columns - variance**2
    noise = min((np.square(norms).mean() - size) / X.size, distance)
    return noise / distance if noise > 0 and columns > 1 else 0.0, variance


class SharedLDA(LinearDiscriminantAnalysis):
    coef_: np.ndarray
    intercept_: np.ndarray

    def fit(self, X: Any, y: Any) -> Self:
        classes = shared(X, "classes", lambda: _Classes.of(X, y), y)
        whole = partial(shared, classes, "pooled", classes.pooled)
        shrinks, wide = bool(self.shrinkage), X.shape[1] > X.shape[0]
        if len(classes.labels) in (1, len(y)) or shrinks != (self.solver == "lsqr"):
            return super().fit(X, y)
        if not shrinks and (wide or self.tol < _LEAST_TOLERANCE or self.shrinkage is not None):
            return super().fit(X, y)
        self.classes_, self.priors_, self.means_ = classes.labels, classes.priors, classes.means
        if not shrinks:
            self._project(whole())
        elif self.shrinkage == "auto":
            self._solve(*classes.by_ledoit_wolf())
        else:
            self._solve((1 - self.shrinkage) * whole(), self.shrinkage * whole().diagonal().mean())
        if len(self.classes_) == 2:
            self.coef_, self.intercept_ = np.diff(self.coef_, axis=0), np.diff(self.intercept_)
        self.n_features_in_ = X.shape[1]
        return self

    def _solve(self, covariance: np.ndarray, added: Any) -> None:
        covariance.flat[:: len(covariance) + 1] += added
        centre = self.priors_ @ self.means_
        centre[centre**2 <= _FARTHEST**2 * covariance.diagonal()] = 0
        means = self.means_ - centre
        if (added > _LEAST_ADDED * covariance.diagonal()).all():
            self.coef_ = linalg.cho_solve(linalg.cho_factor(covariance), means.T).T
        else:
            self.coef_ = linalg.lstsq(covariance, means.T)[0].T
        self.intercept_ = np.log(self.priors_) - ((means / 2 + centre) * self.coef_).sum(axis=1)
        self.covariance_ = covariance

    def _project(self, covariance: np.ndarray) -> None:
        """The library's `svd`, from the correlations and not from the rows."""
        spread = np.sqrt(np.where(covariance.diagonal() > 0, covariance.diagonal(), 1))
        values, axes = np.linalg.eigh(covariance / np.outer(spread, spread))
        kept = values > self.tol**2
        whitening = axes[:, kept] / np.sqrt(values[kept]) / spread[:, None]
        self.xbar_ = self.priors_ @ self.means_
        apart = np.sqrt(self.priors_)[:, None] * (self.means_ - self.xbar_) @ whitening
        _, sizes, directions = linalg.svd(apart, full_matrices=False)
        self.explained_variance_ratio_ = (sizes**2 / (sizes @ sizes))[: len(apart) - 1]
        self.scalings_ = whitening @ directions[sizes > self.tol * sizes[0]].T
        centres = (self.means_ - self.xbar_) @ self.scalings_
        self.coef_ = centres @ self.scalings_.T
        self.intercept_ = np.log(self.priors_) - (centres**2).sum(1) / 2 - self.coef_ @ self.xbar_

    def transform(self, X: Any) -> np.ndarray:
        if self.solver != "svd":
            return super().transform(X)
        return (X - self.xbar_) @ self.scalings_[:, : len(self.classes_) - 1]


class _ByDistance:
    """Predicts from the rows' squared distances to each class, along that class's own axes."""

    classes_: np.ndarray

    def _normals(self) -> tuple[np.ndarray, np.ndarray, Any, Any]:
        """Each class's prior, mean and variances; and its axes, if not the columns.

        All the directions that the axes leave out have one variance.
        """
        raise NotImplementedError

    def _scores(self, X: Any) -> np.ndarray:
        X = validate_data(self, X, dtype=float, reset=False)
        priors, means, variances, axes = self._normals()

        def squares(at: int) -> np.ndarray:
            off = X - means[at]
            along = off if axes is None else off @ axes[at]
            np.square(along, out=along)
            if along.shape == off.shape:
                return along
            return np.column_stack([along, np.square(off).sum(axis=1) - along.sum(axis=1)])

        def distances(at: int) -> np.ndarray:
            found = each(at)
            return found @ (1 / variances[at][: found.shape[1]]) + np.log(variances[at]).sum()

        each: Callable[[int], np.ndarray] = squares
        if X.size * len(means) <= _MOST_KEPT_CELLS:
            kept = shared(X, "squares", lambda: list(map(squares, range(len(means)))), means)
            each = kept.__getitem__
        return np.log(priors) - np.column_stack(list(map(distances, range(len(means))))) / 2

    def predict_log_proba(self, X: Any) -> np.ndarray:
        return log_softmax(self._scores(X), axis=1)

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_log_proba(X).argmax(axis=1)]


def _spectrum(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Falling variances, and their axes. Few rows have no variance beyond as many axes."""
    count, width = rows.shape
    if 2 * count < width:
        axes, sizes, _ = linalg.svd(rows.T, full_matrices=False)
        return np.pad(sizes**2 / count, (0, width - count)), axes
    values, axes = np.linalg.eigh(rows.T @ rows / count)
    return values[::-1], axes[:, ::-1].copy()


class SharedQDA(_ByDistance, QuadraticDiscriminantAnalysis):
    """Shrinking towards a multiple of the identity leaves a covariance's axes as they are."""

    def fit(self, X: Any, y: Any) -> Self:
        def spectra() -> tuple[list[np.ndarray], list[np.ndarray]]:
            found = list(map(_spectrum, classes.deviations))
            return [values for values, _ in found], [axes for _, axes in found]

        if not self.shrinkage or self.shrinkage == "auto":
            return super().fit(X, y)
        classes = shared(X, "classes", lambda: _Classes.of(X, y), y)
        variances, self.rotations_ = shared(classes, "spectra", spectra)
        self.scalings_ = [(1 - self.shrinkage) * v + self.shrinkage * v.mean() for v in variances]
        if len(classes.labels) < 2 or np.min(self.scalings_) <= self.tol:
            return super().fit(X, y)  # for its error
        self.classes_, self.priors_, self.means_ = classes.labels, classes.priors, classes.means
        self.n_features_in_ = X.shape[1]
        return self

    def _normals(self) -> tuple[np.ndarray, np.ndarray, Any, Any]:
        return self.priors_, self.means_, self.scalings_, self.rotations_

    def decision_function(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores


class SharedGaussianNB(_ByDistance, GaussianNB):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        def unsmoothed() -> tuple[GaussianNB, float]:
            return GaussianNB(var_smoothing=0).fit(X, y, sample_weight), X.var(axis=0).max()

        plain, largest = shared(X, "unsmoothed", unsmoothed, y, sample_weight)
        self.__dict__.update(vars(plain) | self.get_params())
        self.epsilon_ = self.var_smoothing * largest
        self.var_ = plain.var_ + self.epsilon_
        return self

    def _normals(self) -> tuple[np.ndarray, np.ndarray, Any, Any]:
        return self.class_prior_, self.theta_, self.var_, None
