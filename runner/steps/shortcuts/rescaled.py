"""Trees follow the order of a column's values, so a fit after one scaler serves after another.

Two matrices are compared as the library sees them, after its rounding. Only the thresholds differ.
"""

import hashlib
import pickle
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import partial
from typing import Any, Literal

import joblib
import numpy as np
from scipy import sparse

from runner.steps.pipeline.model import Fit
from runner.steps.sharing import earlier_or, shared

_Edges = Sequence[np.ndarray]
_Side = Literal["left", "right"]

_CLOSEST = np.float32(1e-7)
"""scikit-learn's trees don't split between values that are as close as this."""


def are_apart(ascending: np.ndarray) -> bool:
    return bool((ascending[1:] > ascending[:-1] + _CLOSEST).all())


def order_of(X: np.ndarray) -> str | None:
    """A hash of each column's ranks. None if a value is missing, or too close to another."""
    found = hashlib.sha256()
    for column in X.T:
        values, ranks = np.unique(column, return_inverse=True)
        if not are_apart(values) or np.isnan(values[-1]):
            return None
        found.update(ranks.tobytes())
    return found.hexdigest()


def moved(tree: Any, before: np.ndarray, now: np.ndarray, weights: np.ndarray | None) -> Any:
    """A tree of the rows `before`, with each threshold midway between the same two rows `now`."""
    if weights is not None:
        before, now = before[weights != 0], now[weights != 0]
    left, right = tree.children_left, tree.children_right
    splits = np.flatnonzero(left > 0)
    parents_column = np.zeros(tree.node_count, int)
    parents_column[left[splits]] = parents_column[right[splits]] = tree.feature[splits]
    sign = np.ones(tree.node_count, now.dtype)
    sign[right[splits]] = -1

    # A left child's largest value in its parent's column, and minus a right child's smallest.
    paths = tree.decision_path(before)
    rows = np.repeat(np.arange(len(now)), np.diff(paths.indptr) - 1)
    children = paths.indices[paths.indices != 0]
    nearest = np.full_like(sign, -np.inf)
    np.maximum.at(nearest, children, now[rows, parents_column[children]] * sign[children])

    tree, halves = copy(tree), nearest.astype(float) / 2
    tree.threshold[splits] = halves[left[splits]] - halves[right[splits]]
    return tree


def on_same_bins(
    fit: Fit, test: Any, train: Callable[[], Any], edges: _Edges, side: _Side
) -> tuple[Any, Any]:
    """A booster whose training rows fell into the same bins, and `test` in that booster's units.

    `train` fits one if none is kept. `edges` are each column's thresholds, and a value that equals
    one goes to `side`.
    """
    bins = shared(fit.X, "bins", partial(_bins_of, fit.X, edges, side), np.concatenate(edges))
    key = joblib.hash((bins, type(fit.estimator), fit.estimator.get_params(), fit.y, fit.params))
    booster, its_edges = earlier_or(
        key, lambda: (train(), edges), lambda kept: len(pickle.dumps(kept)), lambda kept: kept
    )
    return booster, test if its_edges is edges else _in_same_bins(test, edges, its_edges, side)


def _bins_of(X: Any, edges: _Edges, side: _Side) -> str:
    """A hash of the bin that each cell falls into."""
    X, found = _by_column(X, edges[0].dtype), hashlib.sha256()
    for column, cuts in zip(_columns(X), edges, strict=True):
        found.update(np.where(np.isnan(column), -1, cuts.searchsorted(column, side)).tobytes())
    stored = (X.indices, X.indptr) if sparse.issparse(X) else None
    return joblib.hash((found.digest(), list(map(len, edges)), stored))


def _in_same_bins(X: Any, edges: _Edges, other_edges: _Edges, side: _Side) -> Any:
    """A matrix whose cells fall between `other_edges` as those of `X` do between `edges`."""
    X, most = _by_column(X, edges[0].dtype), np.finfo(edges[0].dtype).max
    for column, cuts, others in zip(_columns(X), edges, other_edges, strict=True):
        in_each = np.append(others, most) if side == "left" else np.append(-most, others)
        column[:] = np.where(np.isnan(column), np.nan, in_each[cuts.searchsorted(column, side)])
    return X.tocsr() if sparse.issparse(X) else np.ascontiguousarray(X)


def _by_column(X: Any, kind: np.dtype) -> Any:
    """A copy that `_columns` gives views of."""
    return X.tocsc().astype(kind) if sparse.issparse(X) else np.array(X, kind, order="F")


def _columns(X: Any) -> Iterator[np.ndarray]:
    return iter(np.split(X.data, X.indptr[1:-1]) if sparse.issparse(X) else X.T)
