"""Linear support vector machines with a squared loss, by Newton's method.

The loss is that of least squares on the rows outside their margin. So the optimum is reached in a
few steps, exactly, where the library can take thousands.
"""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import linalg, optimize
from sklearn.svm import LinearSVC, LinearSVR

from runner.steps.sharing import SharedWork, is_shared, shared
from runner.steps.solvers.split_matrix import SplitMatrix
from runner.steps.weights import row_weights, with_class_weights

_FEWEST_CELLS = 50_000
_MOST_PRODUCTS = 1000
"""For each stored cell. Outside these two limits, the library can be the quicker."""
_MOST_STEPS = 200
_NO_GAIN = 1e-18
"""A share of the loss. With unscaled columns, rounding keeps the gradient from getting small."""
_LEAST_LEFT = 1e-6
"""The share of a sum of squares that a subtraction must leave, for the rest to be exact enough."""


@dataclass(frozen=True, eq=False)
class _Problem:
    """Each row's score should lie between its `low` and `high`. The intercept has a penalty too."""

    X: SplitMatrix
    penalty: float
    low: np.ndarray
    high: np.ndarray
    weights: np.ndarray

    def excess(self, scores: np.ndarray) -> np.ndarray:
        return scores - np.minimum(np.maximum(scores, self.low), self.high)

    def solve(self, tolerance: float, most_steps: int) -> tuple[np.ndarray, int]:
        """The slopes, and the steps taken.

        The gradient over the penalty bounds their distance from the optimum.
        """
        slopes, scores = np.zeros(self.X.width), np.zeros(len(self.weights))
        for steps in range(most_steps):
            excess = self.excess(scores)
            gradient = self.penalty * slopes + self.X.sums(self.weights * excess)
            if np.linalg.norm(gradient) <= tolerance * self.penalty * np.linalg.norm(slopes):
                return slopes, steps
            outside, added = excess != 0, np.full(self.X.width, self.penalty)
            step = -self.X.inverse(self.weights * outside, added, self._products(outside))(gradient)
            loss = self.penalty * (slopes @ slopes) + self.weights @ excess**2
            if abs(gradient @ step) <= _NO_GAIN * loss:
                return slopes, steps
            moves = self.X.times(step)
            length = self._length(slopes, step, scores, moves)
            slopes, scores = slopes + length * step, scores + length * moves
        raise linalg.LinAlgError("it did not converge")

    def _products(self, outside: np.ndarray) -> np.ndarray:
        """The Gram matrix of those rows. If they are many, it is that of all less the others'."""
        X, weights = self.X, self.weights
        if outside.mean() > 0.5:
            whole = shared(X, "products", lambda: X.products(weights), weights)
            left = whole - X.products(weights, ~outside)
            if (left.diagonal() + self.penalty >= _LEAST_LEFT * whole.diagonal()).all():
                return left
        return X.products(weights, outside)

    def _length(self, slopes: Any, step: Any, scores: Any, moves: Any) -> float:
        """The whole step, or the share of it at which the loss is least."""
        pulls = self.weights * moves
        start, growth = self.penalty * (slopes @ step), self.penalty * (step @ step)

        def descent(length: float) -> float:
            return start + length * growth + pulls @ self.excess(scores + length * moves)

        if not (first := descent(0)) < 0:
            raise linalg.LinAlgError("the step is not downhill")
        return 1.0 if descent(1) <= -first / 100 else optimize.brentq(descent, 0, 1, rtol=0.01)


def _if_it_pays(X: Any) -> SplitMatrix | None:
    if X.size < _FEWEST_CELLS:
        return None
    rows, most = X.shape[0], _MOST_PRODUCTS * X.size
    return SplitMatrix.for_solving(X, lambda width: width**2 * (rows + 2 * width) <= most)


def _fit(machine: Any, X: Any, margins: Any) -> bool:
    """`margins` has each output's lows, highs and weights. False leaves the fit to the library."""
    if (split := shared(X, "for margins", lambda: _if_it_pays(X))) is None:
        return False
    limits = machine.tol, min(machine.max_iter, _MOST_STEPS)
    work = nullcontext() if is_shared(split) else SharedWork(split).active()
    try:
        with work, np.errstate(all="ignore"):
            found = [_Problem(split, 0.5 / machine.C, *one).solve(*limits) for one in margins]
    except (linalg.LinAlgError, ValueError):
        return False
    slopes = np.array([slopes for slopes, _ in found])
    machine.coef_, machine.intercept_ = slopes[:, :-1], slopes[:, -1]
    machine.n_iter_, machine.n_features_in_ = max(steps for _, steps in found), X.shape[1]
    return True


class NewtonSVR(LinearSVR):
    coef_: np.ndarray

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        weights = row_weights(sample_weight, X)
        margins = [(y - self.epsilon, y + self.epsilon, weights)]
        if self.epsilon < 0 or weights.min() <= 0 or not _fit(self, X, margins):
            return super().fit(X, y, sample_weight)
        self.coef_ = self.coef_[0]
        return self


class NewtonSVC(LinearSVC):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        weights, count = row_weights(sample_weight, X), len(self.classes_)
        weighted = with_class_weights(weights, self.class_weight, y)

        def margins(own: np.ndarray) -> tuple[np.ndarray, ...]:
            """Against the rest of several classes, only a class's own weight counts."""
            sides = np.where(own, 1, -np.inf), np.where(own, np.inf, -1)
            return *sides, weighted if count == 2 else np.where(own, weighted, weights)

        each = (margins(codes == at) for at in ([1] if count == 2 else range(count)))
        if count > 1 and weighted.min() > 0 and _fit(self, X, each):
            return self
        return super().fit(X, y, sample_weight)
