"""Ridge, lasso and elastic net from one Gram matrix, which serves every penalty."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import linalg, sparse
from sklearn.linear_model import ElasticNet, Lasso, Ridge, RidgeClassifier
from sklearn.utils import assert_all_finite
from sklearn.utils.class_weight import compute_sample_weight

from runner.steps.sharing import shared
from runner.steps.solvers.descent import descend
from runner.steps.solvers.levels import OneHotSplit, WithinLevels
from runner.steps.weights import row_weights

_MOST_COLUMNS = 5000
_TIGHT = {"solver": "sparse_cg", "tol": 1e-13, "max_iter": 100_000}


@dataclass(frozen=True, eq=False)
class Gram:
    """Of the centred columns and targets, with each row times the root of its weight."""

    mean: np.ndarray
    target_mean: np.ndarray
    targets: np.ndarray
    products: np.ndarray
    right: np.ndarray
    rows: np.ndarray | None = None
    """Kept if the products are of the rows with each other, and not of the columns."""

    @classmethod
    def of(cls, X: np.ndarray, y: np.ndarray, weights: np.ndarray, by_rows: bool) -> "Gram":
        mean, X = _centred(X, weights)
        target_mean, y = _centred(y, weights)
        if by_rows:
            return cls(mean, target_mean, y, X @ X.T, y, X)
        return cls(mean, target_mean, y, X.T @ X, X.T @ y)

    @classmethod
    def of_split(cls, split: OneHotSplit, y: np.ndarray, weights: np.ndarray) -> "Gram":
        centre, others = _centred(split.others, weights)
        target_mean, y = _centred(y, weights)
        levels, rest = np.flatnonzero(split.is_level), np.flatnonzero(~split.is_level)
        weighted = sparse.diags_array(np.sqrt(weights)) @ split.levels
        mean, right = np.zeros(len(split.is_level)), np.empty((len(split.is_level), y.shape[1]))
        mean[levels] = split.levels.T @ weights / weights.sum()
        products = np.outer(mean, -weights.sum() * mean)
        products[levels, levels] += weighted.power(2).sum(axis=0)
        across = weighted.T @ others
        products[np.ix_(levels, rest)], products[np.ix_(rest, levels)] = across, across.T
        products[np.ix_(rest, rest)] = others.T @ others
        mean[rest], right[levels], right[rest] = centre, weighted.T @ y, others.T @ y
        return cls(mean, target_mean, y, products, right)

    def ridge(self, alpha: float) -> tuple[np.ndarray, np.ndarray]:
        """Columns x targets of slopes, and the intercepts."""
        penalised = self.products.copy()
        penalised.flat[:: len(penalised) + 1] += alpha
        factor = linalg.cho_factor(penalised.T, lower=True, overwrite_a=True, check_finite=False)
        slopes = linalg.cho_solve(factor, self.right, check_finite=False)
        slopes = slopes if self.rows is None else self.rows.T @ slopes
        return slopes, self.target_mean - self.mean @ slopes


def _centred(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean = weights @ values / weights.sum()
    assert_all_finite(mean, input_name="X")
    centred = values - mean
    if (weights != 1).any():
        centred *= np.sqrt(weights)[:, None]
    return mean, centred


def _with_full_columns_centred(X: Any) -> tuple[Any, np.ndarray]:
    """The library doesn't centre a sparse matrix, and so loses a column that lies far from 0."""
    if not sparse.issparse(X):
        return X, np.zeros(X.shape[1])
    X = X.tocsc(copy=True)
    counts = np.diff(X.indptr)
    centre = np.where(counts == X.shape[0], np.ravel(X.mean(axis=0)), 0)
    X.data -= np.repeat(centre, counts)
    return X, centre


class _Ridge:
    alpha: Any

    def _fit(self, X: Any, y: np.ndarray, weights: Any, targets: Any) -> Self:
        """`targets` makes a column for each from `y`."""

        def statistics() -> Gram | WithinLevels | None:
            row_weight = row_weights(weights, X)
            if not sparse.issparse(X):
                return Gram.of(X, targets(), row_weight, by_rows=X.shape[1] > X.shape[0])
            split = OneHotSplit.of(X)
            return WithinLevels.of(split, targets(), row_weight) if split else None

        found = None
        if np.ndim(self.alpha) == 0 and self.alpha > 0:
            with suppress(linalg.LinAlgError):
                known = shared(X, "ridge", statistics, y, weights)
                found = known.ridge(self.alpha) if known else None
        if found is None:
            params = _TIGHT if sparse.issparse(X) else {}
            library = Ridge(self.alpha, **params).fit(X, targets(), weights)
            found = np.atleast_2d(library.coef_).T, library.intercept_
        self.coef_, self.intercept_ = found[0].T, found[1]
        if len(self.coef_) == 1:
            self.coef_ = self.coef_[0]
        self.n_features_in_ = X.shape[1]
        return self


class SharedRidge(_Ridge, Ridge):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._fit(X, y, sample_weight, lambda: y[:, None])
        self.intercept_ = self.intercept_[0]
        return self


class SharedRidgeClassifier(_Ridge, RidgeClassifier):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.classes_ = np.unique(y)
        if self.class_weight:
            by_class = compute_sample_weight(self.class_weight, y)
            sample_weight = row_weights(sample_weight, X) * by_class
        scored = self.classes_[1:] if len(self.classes_) == 2 else self.classes_
        return self._fit(X, y, sample_weight, lambda: np.where(y[:, None] == scored, 1.0, -1.0))

    def predict(self, X: Any) -> np.ndarray:
        return self.labels(self.decision_function(X))

    def labels(self, scores: np.ndarray) -> np.ndarray:
        best = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        return self.classes_[best if len(self.classes_) > 1 else 0 * best]


class SharedElasticNet(ElasticNet):
    """Coordinate descent takes the same steps on the Gram matrix as on the rows."""

    coef_: np.ndarray
    intercept_: float

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        def statistics() -> Gram | None:
            weights = row_weights(sample_weight, X)
            weights = weights / weights.mean()
            if not sparse.issparse(X):
                return Gram.of(X, y[:, None], weights, by_rows=False)
            split = OneHotSplit.of(X)
            return Gram.of_split(split, y[:, None], weights) if split else None

        pays = self.alpha > 0 and X.shape[1] <= min(2 * X.shape[0], _MOST_COLUMNS)
        gram = shared(X, "gram", statistics, y, sample_weight) if pays else None
        if gram is None:
            X, centre = _with_full_columns_centred(X)
            super().fit(X, y, sample_weight)
            self.intercept_ -= centre @ self.coef_
            return self
        found = descend(self, gram.products, gram.right[:, 0], gram.targets[:, 0])
        self.coef_, self.dual_gap_, self.n_iter_ = found
        self.intercept_ = gram.target_mean[0] - gram.mean @ self.coef_
        self.n_features_in_ = X.shape[1]
        return self


class SharedLasso(Lasso, SharedElasticNet):
    """It has the parameters of the first, and the `fit` of the second."""
