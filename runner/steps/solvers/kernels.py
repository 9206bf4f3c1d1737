"""Support vector machines on an RBF kernel made by matrix products, not one pair at a time.

The distances between the training rows serve every `gamma`, and a kernel every `C`.
"""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.svm import SVC, SVR
from sklearn.utils import assert_all_finite, gen_batches
from sklearn.utils.validation import validate_data

from runner.steps.sharing import shared

_MOST_ROWS = 5000
"""For a whole kernel. With its distances, it then takes 400 MB."""
_CELLS_AT_ONCE = 2**21
_DENSE_SHARE = 1 / 30


def _distances(rows: Any, others: Any) -> np.ndarray:
    """Squared. Of a sparse matrix, the columns that many rows have are multiplied as dense."""
    found = None
    if sparse.issparse(others):
        rows, others = sparse.csr_array(rows), sparse.csr_array(others)
        counts = np.bincount(others.indices, minlength=others.shape[1])
        common = counts > _DENSE_SHARE * others.shape[0]
        rare, other_rare = rows[:, ~common], others[:, ~common]
        found = (rare @ other_rare.T).tocoo()
        norms = rare.power(2).sum(axis=1), other_rare.power(2).sum(axis=1)
        rows, others = rows[:, common].toarray(), others[:, common].toarray()
    else:
        rows, norms = rows.toarray() if sparse.issparse(rows) else rows, (0.0, 0.0)
    centre = others.mean(axis=0)
    rows, others = rows - centre, others - centre
    left = np.column_stack([-2 * rows, (rows**2).sum(axis=1) + norms[0], np.ones(len(rows))])
    right = np.column_stack([others, np.ones(len(others)), (others**2).sum(axis=1) + norms[1]])
    assert_all_finite(left[:, -2], input_name="X")
    distances = left @ right.T
    if found is not None:
        distances[found.row, found.col] -= 2 * found.data
    return distances


def _kernel(distances: np.ndarray, gamma: float) -> np.ndarray:
    kernel = np.multiply(distances, -gamma)
    return np.exp(np.minimum(kernel, 0, out=kernel), out=kernel)


def _gamma(machine: Any, X: Any) -> float:
    if machine.gamma == "scale":
        variance = X.power(2).mean() - X.mean() ** 2 if sparse.issparse(X) else X.var()
        return 1 / (X.shape[1] * variance) if variance else 1.0
    return 1 / X.shape[1] if machine.gamma == "auto" else machine.gamma


def _fit(machine: Any, library: Any, X: Any, y: Any, weights: Any) -> None:
    """`gamma_` is None where the library is also to predict, as it drops rows of no weight."""
    by_class = getattr(machine, "class_weight", None)
    given = [] if weights is None else [weights.min()]
    weightless = min([1, *given, *(by_class.values() if isinstance(by_class, dict) else ())]) <= 0
    machine.gamma_ = gamma = None if weightless else _gamma(machine, X)
    if gamma is None or X.shape[0] > _MOST_ROWS:
        library.fit(machine, X, y, weights)
        return
    distances = shared(X, "distances", lambda: _distances(X, X))
    kernel = shared(X, "kernel", lambda: _kernel(distances, gamma), gamma)
    with config_context(assume_finite=True):
        fitted = library(**machine.get_params() | {"kernel": "precomputed"}).fit(kernel, y, weights)
    vars(machine).update(vars(fitted), kernel="rbf", n_features_in_=X.shape[1])
    machine.support_vectors_ = X[machine.support_]


def _sums(machine: Any, X: Any, weigh: Any) -> np.ndarray:
    """`weigh` sums the kernel between some rows and the support vectors."""
    X = validate_data(machine, X, accept_sparse="csr", dtype=float, reset=False)
    vectors = machine.support_vectors_
    if not vectors.shape[0]:
        return weigh(np.empty((X.shape[0], 0))) + machine.intercept_
    batches = gen_batches(X.shape[0], max(256, _CELLS_AT_ONCE // vectors.shape[0]))
    sums = [weigh(_kernel(_distances(X[rows], vectors), machine.gamma_)) for rows in batches]
    return np.vstack(sums) + machine.intercept_


def _dual(machine: Any) -> np.ndarray:
    found = machine.dual_coef_
    return found.toarray() if sparse.issparse(found) else found


class SharedSVR(SVR):
    gamma_: float | None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        _fit(self, SVR, X, y, sample_weight)
        return self

    def predict(self, X: Any) -> np.ndarray:
        if self.gamma_ is None:
            return super().predict(X)
        return _sums(self, X, lambda kernel: kernel @ _dual(self).T)[:, 0]


class SharedSVC(SVC):
    gamma_: float | None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        _fit(self, SVC, X, y, sample_weight)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        if self.gamma_ is None:
            return super().decision_function(X)
        if len(self.classes_) == 2:
            return self._pairs(X)[:, 0]
        pairs, (first, second) = self._pairs(X), self._sides()
        margins = pairs @ (first - second)
        return self._votes(pairs >= 0) + margins / (3 * (np.abs(margins) + 1))

    def predict(self, X: Any) -> np.ndarray:
        if self.gamma_ is None:
            return super().predict(X)
        first_wins = self._pairs(X) < 0 if len(self.classes_) == 2 else self._pairs(X) > 0
        return self.classes_[self._votes(first_wins).argmax(axis=1)]

    def _sides(self) -> tuple[Any, Any]:
        """Pairs x classes, marking the first class of each pair, and the second."""
        each = sparse.eye_array(len(self.classes_), format="csr")
        first, second = np.triu_indices(len(self.classes_), 1)
        return each[first], each[second]

    def _votes(self, first_wins: np.ndarray) -> np.ndarray:
        first, second = self._sides()
        return first_wins @ (first - second) + second.sum(axis=0)

    def _pairs(self, X: Any) -> np.ndarray:
        """The margin of each pair of classes, in libsvm's layout of the coefficients."""
        dual, ends = _dual(self), np.cumsum(self.n_support_)
        first, second = np.triu_indices(len(ends), 1)

        def weigh(kernel: np.ndarray) -> np.ndarray:
            classes = map(slice, ends - self.n_support_, ends)
            sums = np.stack([dual[:, own] @ kernel[:, own].T for own in classes])
            return (sums[first, second - 1] + sums[second, first]).T

        return shared(X, "margins", lambda: _sums(self, X, weigh), self)
