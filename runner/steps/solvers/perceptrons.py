"""The library's multilayer perceptron, with the same random numbers and the same steps of Adam.

All weights lie in one array, which is changed in place. The library spends most of a batch's time
on checks and on copies of each layer.
"""

import warnings
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy.special import expit, softmax, xlogy
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.utils import check_random_state

from runner.steps.weights import row_weights

_BATCH = 200
_TINY = np.finfo(float).eps


def _layers(flat: np.ndarray, units: list[int]) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Views of each layer's slopes, which come first, and of its intercepts."""
    shapes = [*pairwise(units), *((size,) for size in units[1:])]
    parts = np.split(flat, np.cumsum([np.prod(shape) for shape in shapes])[:-1])
    views = [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]
    return views[: len(units) - 1], views[len(units) - 1 :]


class _Training:
    def __init__(self, network: Any, units: list[int], random: np.random.RandomState) -> None:
        self.network, self.steps = network, 0
        self.slopes = slice(sum(a * b for a, b in pairwise(units)))
        size = self.slopes.stop + sum(units[1:])
        self.flat, self.gradient, self.mean, self.square, self.spare = np.zeros((5, size))
        self.layers, self.gradients = _layers(self.flat, units), _layers(self.gradient, units)
        for slopes, intercepts in zip(*self.layers, strict=True):
            bound = np.sqrt(6 / sum(slopes.shape))
            slopes[:] = random.uniform(-bound, bound, slopes.shape)
            intercepts[:] = random.uniform(-bound, bound, len(intercepts))

    def epoch(self, X: Any, y: np.ndarray, weights: np.ndarray) -> float:
        total = 0.0
        for start in range(0, len(y), _BATCH):
            rows = slice(start, start + _BATCH)
            total += self._loss_and_gradient(X[rows], y[rows], weights[rows]) * len(y[rows])
            self._step()
        return total / len(y)

    def _loss_and_gradient(self, X: Any, y: np.ndarray, weights: np.ndarray) -> float:
        inputs = [X]
        for slopes, intercepts in zip(*self.layers, strict=True):
            inputs.append(inputs[-1] @ slopes)
            inputs[-1] += intercepts
            if len(inputs) <= len(self.layers[0]):
                np.maximum(inputs[-1], 0, out=inputs[-1])
        outputs, losses = self._outputs_and_losses(inputs.pop(), y)
        errors = (outputs - y) * weights[:, None]
        for at in reversed(range(len(inputs))):
            self.gradients[0][at][:] = inputs[at].T @ errors
            errors.sum(axis=0, out=self.gradients[1][at])
            if at:
                errors = np.dot(errors, self.layers[0][at].T)
                errors *= inputs[at] > 0
        slopes, alpha, total = self.flat[self.slopes], self.network.alpha, weights.sum()
        self.gradient[self.slopes] += np.multiply(slopes, alpha, out=self.spare[self.slopes])
        self.gradient /= total
        return ((weights @ losses).sum() + alpha / 2 * (slopes @ slopes)) / total

    def _outputs_and_losses(self, sums: np.ndarray, y: np.ndarray) -> tuple[Any, Any]:
        if self.network.out_activation_ == "identity":
            return sums, (y - sums) ** 2 / 2
        outputs = expit(sums) if y.shape[1] == 1 else softmax(sums, axis=1)
        chances = np.clip(outputs, _TINY, 1 - _TINY)
        return outputs, -xlogy(y, chances) - (xlogy(1 - y, 1 - chances) if y.shape[1] == 1 else 0)

    def _step(self) -> None:
        network, gradient, spare = self.network, self.gradient, self.spare
        first, second, self.steps = network.beta_1, network.beta_2, self.steps + 1
        rate = (
            network.learning_rate_init * np.sqrt(1 - second**self.steps) / (1 - first**self.steps)
        )
        self.mean *= first
        self.mean += np.multiply(gradient, 1 - first, out=spare)
        self.square *= second
        self.square += np.multiply(np.square(gradient, out=spare), 1 - second, out=spare)
        np.add(np.sqrt(self.square, out=spare), network.epsilon, out=spare)
        self.flat -= np.divide(np.multiply(self.mean, rate, out=gradient), spare, out=spare)


def _fit(network: Any, X: Any, y: np.ndarray, weights: np.ndarray) -> bool:
    """False if it could not, for the library to say why."""
    units = [X.shape[1], *np.ravel(network.hidden_layer_sizes).tolist(), y.shape[1]]
    if min(units) <= 0:
        return False
    random, order = check_random_state(network.random_state), np.arange(len(y))
    training, curve, stale = _Training(network, units, random), list[float](), 0
    while stale <= network.n_iter_no_change and len(curve) < network.max_iter:
        order = order[random.permutation(len(y))]
        loss = training.epoch(X[order], y[order], weights[order])
        if not np.isfinite(loss):
            return False
        stale = stale + 1 if loss > min(curve, default=np.inf) - network.tol else 0
        curve.append(loss)
    if stale <= network.n_iter_no_change:
        message = f"it did not converge in {len(curve)} epochs; try a larger model.max_iter"
        warnings.warn(message, ConvergenceWarning, stacklevel=1)
    network.coefs_, network.intercepts_ = _layers(training.flat.copy(), units)
    network.loss_curve_, network.loss_, network.best_loss_ = curve, curve[-1], min(curve)
    network.n_features_in_, network.n_outputs_ = units[0], units[-1]
    network.n_layers_, network.n_iter_ = len(units), len(curve)
    return True


class FlatMLPRegressor(MLPRegressor):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.out_activation_ = "identity"
        fitted = _fit(self, X, y[:, None], row_weights(sample_weight, X))
        return self if fitted else super().fit(X, y, sample_weight)


class FlatMLPClassifier(MLPClassifier):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.classes_ = np.unique(y)
        scored = self.classes_[1:] if len(self.classes_) <= 2 else self.classes_
        self.out_activation_ = "logistic" if len(scored) == 1 else "softmax"
        fitted = _fit(self, X, (y[:, None] == scored) * 1.0, row_weights(sample_weight, X))
        return self if fitted else super().fit(X, y, sample_weight)

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X)[:, : len(self.classes_)].argmax(axis=1)]
