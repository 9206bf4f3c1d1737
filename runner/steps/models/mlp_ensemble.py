"""A few small perceptrons, trained side by side and averaged.

scikit-learn's has no dropout, and trains one network at a time. Here the rate is constant and the
weights are averaged over the latest steps, so every step is a finished model, and one fit serves
every number of `steps`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from runner.parameters import Count, NotNegative, Positive, number
from runner.steps.base import CheckedEstimator
from runner.steps.weights import row_weights

Layers = list[np.ndarray]
"""Each layer's weights and then its biases, with the network as the first axis."""

_FARTHEST_INPUT = 4.0
_MOMENTUM, _SQUARES_KEPT = 0.9, 0.99
_AVERAGED_SHARE = 0.2
_ROWS_AT_ONCE = 4096


def activations(layers: Layers, X: np.ndarray, masks: Sequence[np.ndarray] = ()) -> Layers:
    """The input of each layer, and last the output. `masks` multiply the hidden units."""
    found = [X]
    for at in range(0, len(layers), 2):
        output = found[-1] @ layers[at]
        output += layers[at + 1]
        if at + 2 < len(layers):
            output *= output > 0
            output *= masks[at // 2] if masks else 1
        found.append(output)
    return found


def gradients(layers: Layers, inputs: Layers, error: np.ndarray, kept: float) -> Layers:
    """`error` is the loss's slope in the output, and `kept` the share that dropout leaves."""
    found: Layers = []
    for at in reversed(range(len(inputs))):
        found[:0] = inputs[at].mT @ error, error.sum(axis=1, keepdims=True)
        if at:
            error = (error / kept) @ layers[2 * at].mT
            error *= inputs[at] > 0
    return found


def softly_clipped(X: np.ndarray) -> np.ndarray:
    X = np.clip(X, -1e6, 1e6, out=np.empty(X.shape, np.float32), casting="unsafe")
    X /= np.sqrt(1 + np.square(X / _FARTHEST_INPUT))
    return X


@dataclass(eq=False, repr=False)
class _MlpEnsemble(CheckedEstimator):
    networks: Count = 3
    hidden_layer_sizes: tuple[Count, ...] = (64, 64)
    steps: Count = 400
    batch_size: Count = 128
    learning_rate: Positive = 0.005
    dropout: Annotated[float, number(0, below=1)] = 0.1
    weight_decay: NotNegative = 0.1
    sparsity: NotNegative = 0.03
    random_state: Any = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        for _ in self.fit_by_steps(X, y, sample_weight):
            pass
        return self

    def fit_by_steps(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator[Self]:
        """After each step, the estimator as it would be with only that many."""
        self.check()
        X, y = validate_data(self, X, y)
        weights = row_weights(sample_weight, X)
        weights = (weights / weights.mean() / self.batch_size).astype(np.float32)[:, None]
        X, (targets, start) = softly_clipped(X), self._targets(y, weights[:, 0])
        random = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        layers = self._first_layers(X.shape[1], start, random)
        self.layers_ = [layer.copy() for layer in layers]
        moments = [np.zeros((2, *layer.shape), np.float32) for layer in layers]
        for step in range(1, self.steps + 1):
            rows = random.integers(len(X), size=(self.networks, self.batch_size))
            *inputs, output = activations(layers, X[rows], self._masks(random))
            error = (self._mean(output) - targets[rows]) * weights[rows]
            self._move(layers, gradients(layers, inputs, error, 1 - self.dropout), moments, step)
            for mean, layer in zip(self.layers_, layers, strict=True):
                mean += (layer - mean) / max(1, _AVERAGED_SHARE * step)
            yield self

    def _first_layers(self, columns: int, start: np.ndarray, random: Any) -> Layers:
        layers = []
        for before, after in pairwise([columns, *self.hidden_layer_sizes, len(start)]):
            weights = random.normal(0, before**-0.5, (self.networks, before, after))
            layers += [weights, np.zeros((self.networks, 1, after))]
        layers[-2] *= 0.1
        layers[-1] += start
        return [layer.astype(np.float32) for layer in layers]

    def _masks(self, random: Any) -> Layers:
        shapes = ((self.networks, self.batch_size, size) for size in self.hidden_layer_sizes)
        draws = (random.random(shape, np.float32) for shape in shapes if self.dropout)
        return [(draw >= self.dropout) / np.float32(1 - self.dropout) for draw in draws]

    def _move(self, layers: Layers, slopes: Layers, moments: Layers, step: int) -> None:
        """A step of AdamW. Then each column's weights shrink together, as in the group lasso."""
        rate = self.learning_rate * (1 - _SQUARES_KEPT**step) ** 0.5 / (1 - _MOMENTUM**step)
        for layer, slope, (mean, square) in zip(layers, slopes, moments, strict=True):
            slope += 1e-12  # or a dead unit's moments would sink to slow, subnormal numbers
            mean += (1 - _MOMENTUM) * (slope - mean)
            square += (1 - _SQUARES_KEPT) * (slope * slope - square)
            layer -= rate * mean / (np.sqrt(square) + 1e-5)
        for weights in layers[::2]:
            weights *= 1 - self.learning_rate * self.weight_decay
        sizes = np.sqrt(np.mean(layers[0] ** 2, axis=2, keepdims=True))
        layers[0] *= sizes / (sizes + self.learning_rate * self.sparsity + 1e-12)

    def _averaged(self, X: Any) -> np.ndarray:
        """In double precision, so that a row's answer doesn't depend on the rows beside it."""
        check_is_fitted(self)
        X = softly_clipped(validate_data(self, X, reset=False)).astype(float)
        parts = (X[at : at + _ROWS_AT_ONCE] for at in range(0, len(X), _ROWS_AT_ONCE))
        outputs = (activations(self.layers_, part)[-1] for part in parts)
        return np.concatenate([self._mean(output).mean(axis=0) for output in outputs])

    def _targets(self, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A column for each output, and the outputs that give their mean."""
        raise NotImplementedError

    def _mean(self, output: np.ndarray) -> np.ndarray:
        return output


class MlpEnsembleClassifier(ClassifierMixin, _MlpEnsemble):
    def predict_proba(self, X: Any) -> np.ndarray:
        return self._averaged(X)

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _targets(self, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        shares = np.bincount(codes, weights) / weights.sum()
        return np.eye(len(shares), dtype=np.float32)[codes], np.log(shares + 1e-9)

    def _mean(self, output: np.ndarray) -> np.ndarray:
        return softmax(output, axis=-1)


class MlpEnsembleRegressor(RegressorMixin, _MlpEnsemble):
    def predict(self, X: Any) -> np.ndarray:
        return self._averaged(X)[:, 0]

    def _targets(self, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        targets = y.astype(np.float32)[:, None]
        return targets, np.average(targets, axis=0, weights=weights)
