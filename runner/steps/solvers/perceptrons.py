"""The library's multilayer perceptron, with the same random numbers and the same steps of Adam.

All weights lie in one array, which is changed in place. The library spends most of a batch's time
on checks and on copies of each layer.
"""

import warnings
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy.linalg.blas import daxpy
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.utils import check_random_state

from runner.steps.solvers.losses import cross_entropy, squared_loss
from runner.steps.solvers.split_matrix import SplitMatrix
from runner.steps.weights import row_weights

_BATCH = 200
_LARGEST_ENTROPY = -np.log(np.finfo(float).eps)


def _layers(flat: np.ndarray, units: list[int]) -> list[np.ndarray]:
    """A view of each layer's slopes, with its intercepts as one more row."""
    parts = np.split(flat, np.cumsum([(a + 1) * b for a, b in pairwise(units)])[:-1])
    return [part.reshape(-1, size) for part, size in zip(parts, units[1:], strict=True)]


class _Training:
    def __init__(self, network: Any, units: list[int], random: np.random.RandomState) -> None:
        self.network, self.steps = network, 0
        size = sum((a + 1) * b for a, b in pairwise(units))
        self.flat, self.gradient, self.sum, self.squares = np.zeros((4, size))
        self.layers, self.gradients = _layers(self.flat, units), _layers(self.gradient, units)
        self.slopes = [
            (layer[:-1].ravel(), gradient[:-1].ravel())
            for layer, gradient in zip(self.layers, self.gradients, strict=True)
        ]
        self.hidden = [np.ones((size + 1, _BATCH)) for size in units[1:-1]]
        for layer in self.layers:
            bound = np.sqrt(6 / (sum(layer.shape) - 1))
            layer[:] = random.uniform(-bound, bound, layer.shape)

    def epoch(self, X: SplitMatrix, y: np.ndarray, weights: np.ndarray, order: np.ndarray) -> float:
        total = 0.0
        for start in range(0, len(y), _BATCH):
            rows = order[start : start + _BATCH]
            total += self._loss_and_gradient(X.rows(rows), y[rows], weights[rows]) * len(rows)
            self._step()
        return total / len(y)

    def _loss_and_gradient(self, X: SplitMatrix, y: np.ndarray, weights: np.ndarray) -> float:
        total, hidden = weights.sum(), [values[:, : len(y)] for values in self.hidden]
        shares, sums = weights / total, X.times(self.layers[0])
        for layer, values in zip(self.layers[1:], hidden, strict=True):
            np.maximum(sums, 0, out=values[:-1])
            sums = layer.T @ values
        if self.network.out_activation_ == "identity":
            losses, errors = squared_loss(sums, y, shares)
        else:
            losses, errors = cross_entropy(sums, y, shares)
            np.minimum(losses, _LARGEST_ENTROPY, out=losses)
        for at in range(len(hidden), 0, -1):
            np.matmul(hidden[at - 1], errors.T, out=self.gradients[at])
            errors = np.dot(self.layers[at][:-1], errors)
            errors *= hidden[at - 1][:-1] > 0
        self.gradients[0][:] = X.sums(errors)
        loss, penalty = shares @ losses, self.network.alpha / total
        for slopes, gradient in self.slopes:
            daxpy(slopes, gradient, a=penalty)
            loss += penalty / 2 * (slopes @ slopes)
        return loss

    def _step(self) -> None:
        """Adam's two means are kept as fading sums, and their factors are in the rate."""
        network, spare, self.steps = self.network, self.gradient, self.steps + 1
        first, second = network.beta_1, network.beta_2
        rate = (1 - first) / (1 - first**self.steps) * network.learning_rate_init
        rate *= ((1 - second**self.steps) / (1 - second)) ** 0.5
        self.sum *= first
        self.sum += self.gradient
        self.squares *= second
        self.squares += np.square(self.gradient, out=spare)
        np.add(np.sqrt(self.squares, out=spare), network.epsilon / (1 - second) ** 0.5, out=spare)
        daxpy(np.divide(self.sum, spare, out=spare), self.flat, a=-rate)


def _fit(network: Any, X: Any, y: np.ndarray, outputs: int, weights: np.ndarray) -> bool:
    """False if it could not, for the library to say why."""
    units = [X.shape[1], *np.ravel(network.hidden_layer_sizes).tolist(), outputs]
    if min(units) <= 0:
        return False
    random, order = check_random_state(network.random_state), np.arange(len(y))
    training, curve, stale = _Training(network, units, random), list[float](), 0
    rows = SplitMatrix.of(X).with_ones()
    while stale <= network.n_iter_no_change and len(curve) < network.max_iter:
        order = order[random.permutation(len(y))]
        loss = training.epoch(rows, y, weights, order)
        if not np.isfinite(loss):
            return False
        stale = stale + 1 if loss > min(curve, default=np.inf) - network.tol else 0
        curve.append(loss)
    if stale <= network.n_iter_no_change:
        message = f"it did not converge in {len(curve)} epochs; try a larger model.max_iter"
        warnings.warn(message, ConvergenceWarning, stacklevel=1)
    network.coefs_ = [layer[:-1].copy() for layer in training.layers]
    network.intercepts_ = [layer[-1].copy() for layer in training.layers]
    network.loss_curve_, network.loss_, network.best_loss_ = curve, curve[-1], min(curve)
    network.n_features_in_, network.n_outputs_ = units[0], units[-1]
    network.n_layers_, network.n_iter_ = len(units), len(curve)
    return True


class FlatMLPRegressor(MLPRegressor):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.out_activation_ = "identity"
        fitted = _fit(self, X, y, 1, row_weights(sample_weight, X))
        return self if fitted else super().fit(X, y, sample_weight)


class FlatMLPClassifier(MLPClassifier):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        outputs = len(self.classes_) if len(self.classes_) > 2 else 1
        self.out_activation_ = "logistic" if outputs == 1 else "softmax"
        fitted = _fit(self, X, codes, outputs, row_weights(sample_weight, X))
        return self if fitted else super().fit(X, y, sample_weight)

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X)[:, : len(self.classes_)].argmax(axis=1)]
