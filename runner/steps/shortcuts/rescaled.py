"""Trees follow the order of a column's values, so a fit after one scaler serves after another.

Two matrices are compared as the library sees them, after its rounding. Only the thresholds differ.
"""

import hashlib
import pickle
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from typing import Any, Literal

import joblib
import numpy as np
from scipy import sparse

from runner.steps.pipeline.model import Fit
from runner.steps.sharing import earlier_or, shared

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
    paths, left, right = tree.decision_path(before), tree.children_left, tree.children_right
    rows = np.repeat(np.arange(len(now)), np.diff(paths.indptr) - 1)
    children = paths.indices[paths.indices != 0]
    splits, sign = np.flatnonzero(left > 0), np.ones(tree.node_count, now.dtype)
    columns, nearest = np.zeros(tree.node_count, int), np.full_like(sign, -np.inf)
    columns[left[splits]] = columns[right[splits]] = tree.feature[splits]
    sign[right[splits]] = -1
    np.maximum.at(nearest, children, now[rows, columns[children]] * sign[children])
    tree, halves = copy(tree), nearest.astype(float) / 2
    tree.threshold[splits] = halves[left[splits]] - halves[right[splits]]
    return tree


def on_same_bins(
    fit: Fit,
    test: Any,
    train: Callable[[], Any],
    edges: Sequence[np.ndarray],
    side: Literal["left", "right"],
) -> tuple[Any, Any]:
    """A booster whose training rows fell into the same bins, and `test` in that booster's units.

    `edges` are each column's thresholds, and a value that equals one goes to `side`.
    """
    kind = edges[0].dtype

    def bins() -> str:
        found = hashlib.sha256(np.array(list(map(len, edges))).tobytes())
        for column, cuts in zip(_columns(X := _by_column(fit.X, kind)), edges, strict=True):
            found.update(np.where(np.isnan(column), -1, cuts.searchsorted(column, side)).tobytes())
        return joblib.hash((found.digest(), sparse.issparse(X) and (X.indices, X.indptr)))

    rows = shared(fit.X, "bins", bins, joblib.hash(np.concatenate(edges)))
    key = joblib.hash((rows, type(fit.estimator), fit.estimator.get_params(), fit.y, fit.params))
    booster, own = earlier_or(key, lambda: (train(), edges), lambda kept: len(pickle.dumps(kept)))
    if own is edges:
        return booster, test
    test, most = _by_column(test, kind), np.finfo(kind).max
    for column, cuts, theirs in zip(_columns(test), edges, own, strict=True):
        within = np.append(theirs, most) if side == "left" else np.append(-most, theirs)
        column[:] = np.where(np.isnan(column), np.nan, within[cuts.searchsorted(column, side)])
    return booster, test.tocsr() if sparse.issparse(test) else np.ascontiguousarray(test)


def _by_column(X: Any, kind: np.dtype) -> Any:
    return X.tocsc().astype(kind) if sparse.issparse(X) else np.array(X, kind, order="F")


def _columns(X: Any) -> Iterator[np.ndarray]:
    return iter(np.split(X.data, X.indptr[1:-1]) if sparse.issparse(X) else X.T)
