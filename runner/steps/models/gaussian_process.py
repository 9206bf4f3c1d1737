"""A Gaussian process that learns which columns matter, in a time that is linear in the rows.

scikit-learn's keeps a matrix for each column's length scale, and takes cubic time. Here the kernel
is learnt on small batches, and the model is a penalised linear one on Nyström's features.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.linalg import cho_solve, solve_triangular
from scipy.special import softmax
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.linear_model import LogisticRegression
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from runner.parameters import Count, Positive
from runner.steps.base import CheckedEstimator
from runner.steps.models.learnt_kernel import LearntKernel, Ramps, factored
from runner.steps.models.units import TargetSize
from runner.steps.weights import row_weights

_MOMENTUM, _SQUARES_KEPT, _SMALL_SLOPE = 0.7, 0.9, 0.1
_STRETCH_RATE, _AVERAGED_SHARE, _LOG_LIMITS = 0.5, 0.2, (-30, 4)
_JITTER, _TOLERANCE = 1e-5, 3e-4
_LEAST_WEIGHT = 1e-12
_ROWS_FITTED_AT_ONCE, _ROWS_PREDICTED_AT_ONCE = 1024, 128
"""Products of features want many rows. Predicting is faster on few, which stay in the cache."""
_BALANCE = 0.75
"""A row is drawn with a chance of its class's size to minus this power."""


@dataclass(eq=False, repr=False)
class _GaussianProcess(CheckedEstimator):
    smooth: bool = True
    pieces: Count = 8
    centres: Count = 1000
    steps: Count = 30
    batch_size: Count = 300
    learning_rate: Positive = 0.2
    random_state: Any = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.check()
        X, y = validate_data(self, X, y, dtype=float, order="C")
        weights = row_weights(sample_weight, X)
        y, kept = self._encoded(y, weights), weights > 0
        X, y, weights = X[kept], y[kept], weights[kept]
        weights = np.maximum(weights / weights.mean(), _LEAST_WEIGHT)
        random = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        chances = self._chances(y)

        def draw(count: int) -> np.ndarray:
            return random.choice(len(X), min(count, len(X)), replace=False, p=chances)

        ramps = Ramps(X, self.pieces)
        self.kernel_ = LearntKernel.first(ramps, self.smooth, X[draw(_ROWS_FITTED_AT_ONCE)])
        self._learn(X, y, weights, (draw(self.batch_size) for _ in range(self.steps)))
        self.centres_ = self.kernel_.embed(X[draw(self.centres)])[0]
        root = factored(self.kernel_.matern(self.centres_, self.centres_), _JITTER)[0]
        found, self.intercept_ = self._solve(self._features(X, root), y, weights)
        self.dual_coef_ = solve_triangular(root, found[: len(root)], lower=True, trans="T")
        self.coefficients_ = found[len(root) :]
        return self

    def _learn(
        self, X: np.ndarray, y: np.ndarray, weights: np.ndarray, batches: Iterator[np.ndarray]
    ) -> None:
        """Adam, averaged over its latest steps. Stopping early keeps it from overfitting."""
        kernel = self.kernel_
        rates = np.full(len(kernel.logs), float(self.learning_rate))
        rates[kernel.stretches] *= _STRETCH_RATE
        mean, square, averaged = np.zeros((3, len(rates)))
        for step, rows in enumerate(batches, 1):
            target = self._batch_target(y[rows])
            slope = kernel.slope(X[rows], target, weights[rows], len(X) / len(rows))
            mean += (1 - _MOMENTUM) * (slope - mean)
            square += (1 - _SQUARES_KEPT) * (slope**2 - square)
            size = np.sqrt(square / (1 - _SQUARES_KEPT**step)) + _SMALL_SLOPE
            kernel.logs += rates * mean / (1 - _MOMENTUM**step) / size
            kernel.logs = kernel.logs.clip(*_LOG_LIMITS)
            averaged += (kernel.logs - averaged) / max(1, _AVERAGED_SHARE * step)
        kernel.logs = averaged

    def _parts(self, X: np.ndarray, size: int) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """Some rows at a time: their likeness to each centre, and their additive terms."""
        for rows in gen_batches(len(X), size):
            points, terms = self.kernel_.embed(X[rows])
            yield rows, self.kernel_.matern(points, self.centres_), terms

    @property
    def _feature_count(self) -> int:
        return len(self.centres_) + len(self.kernel_.ramps.group)

    def _features(self, X: np.ndarray, root: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Those whose coefficients have a standard normal prior."""
        for rows, likeness, terms in self._parts(X, _ROWS_FITTED_AT_ONCE):
            whitened = solve_triangular(
                root, likeness.T, lower=True, overwrite_b=True, check_finite=False
            )
            yield rows, np.hstack([whitened.T, terms])

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=float, order="C")
        parts = self._parts(X, _ROWS_PREDICTED_AT_ONCE)
        sums = [near @ self.dual_coef_ + terms @ self.coefficients_ for _, near, terms in parts]
        return np.concatenate(sums) + self.intercept_

    def _encoded(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _solve(
        self, features: Iterator[tuple[slice, np.ndarray]], y: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, Any]:
        """The features' coefficients, and the intercept."""
        raise NotImplementedError

    def _chances(self, y: np.ndarray) -> np.ndarray | None:
        """Of each row, to be in a batch or a centre."""
        return None

    def _batch_target(self, y: np.ndarray) -> np.ndarray:
        return y


class GaussianProcessRegressor(RegressorMixin, _GaussianProcess):
    def predict(self, X: Any) -> np.ndarray:
        return self._scores(X) * self.spread_ + self.mean_

    def _encoded(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        size = TargetSize.of(y.astype(float), weights)
        self.mean_, self.spread_ = size.centre, size.spread
        return (y.astype(float) - self.mean_) / self.spread_

    def _solve(
        self, features: Iterator[tuple[slice, np.ndarray]], y: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, Any]:
        """Through the products of the rows or of the features, whichever are fewer."""
        roots, noise = np.sqrt(weights), self.kernel_.noise
        parts = (
            (np.c_[part, np.ones(len(part))] * roots[rows, None], y[rows] * roots[rows])
            for rows, part in features
        )
        if len(y) <= self._feature_count:
            matrix = np.vstack([part for part, _ in parts])
            found = matrix.T @ cho_solve(factored(matrix @ matrix.T, noise), y * roots)
        else:
            products = np.zeros((self._feature_count + 1,) * 2)
            with_target = np.zeros(len(products))
            for part, target in parts:
                products += part.T @ part
                with_target += part.T @ target
            found = cho_solve(factored(products, noise), with_target)
        return found[:-1], found[-1]


class GaussianProcessClassifier(ClassifierMixin, _GaussianProcess):
    """The classes share one kernel. A batch sets the class of its first row against the rest."""

    def predict_proba(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        return softmax(np.c_[-scores, scores] / 2 if scores.shape[1] == 1 else scores, axis=1)

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _encoded(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        check_classification_targets(y)
        self.classes_ = np.unique(y[weights > 0])
        return np.searchsorted(self.classes_, y)

    def _chances(self, y: np.ndarray) -> np.ndarray:
        """Drawing more of a rare class changes only the intercept of a logistic model."""
        chances = np.bincount(y)[y] ** -_BALANCE
        return chances / chances.sum()

    def _batch_target(self, y: np.ndarray) -> np.ndarray:
        return y == y[0]

    def _solve(
        self, features: Iterator[tuple[slice, np.ndarray]], y: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, Any]:
        matrix = np.empty((len(y), self._feature_count), np.float32)
        for rows, part in features:
            matrix[rows] = part
        model = LogisticRegression(tol=_TOLERANCE, max_iter=1000).fit(matrix, y, weights)
        return model.coef_.T.astype(float), model.intercept_.astype(float)
