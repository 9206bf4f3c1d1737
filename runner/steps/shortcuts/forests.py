"""Forests and bags, a tree at a time: each is grown as the library would grow it, and asked.

On a few thousand rows, cloning, checking and dispatching a tree takes the library about as long as
growing it. On many rows, no forest has to be held in memory.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import joblib
import numpy as np
from scipy import sparse
from sklearn.base import clone, is_classifier

from runner.steps.library_internals import check_library_parameters, tree_grower
from runner.steps.pipeline.model import Fit, Model
from runner.steps.sharing import earlier_or, may_recur, shared
from runner.steps.shortcuts import adaboost, ensembles, members, rescaled

_UNSET = ("class_weight", "sampler", "n_jobs")
_OFF = ("oob_score", "bootstrap_features", "min_weight_fraction_leaf", "verbose")
_NODE_BYTES = 72


class _Grown(NamedTuple):
    tree: Any
    X: Any
    """The matrix in whose units its thresholds are."""


def tree_by_tree(model: Model, fit: Fit, test: Any, sizes: Sequence[int]) -> Iterator[Any]:
    if not model.meta.quick or (each := answers_of_members(fit, test)) is None:
        whole = ensembles.bagged if _is_bag(fit.estimator) else ensembles.forest
        return whole(model, fit, test, sizes)
    totals = ensembles.at_sizes(accumulate(each), sizes)
    return (
        ensembles.answer(model, total / size) for size, total in zip(sizes, totals, strict=True)
    )


def one_tree(model: Model, fit: Fit, test: Any, sizes: Sequence[Any]) -> Iterator[Any]:
    tree, each = fit.estimator, None
    if type(tree.random_state) is int and may_recur():
        draw = members.MemberDraw(tree.random_state, fit.params.get("sample_weight"))
        each = _trees(tree, iter([draw]), fit, test, fit.X.shape[1])
    yield model.ask(fit.run(), test) if each is None else ensembles.answer(model, next(each))


def answers_of_members(fit: Fit, test: Any) -> Iterator[np.ndarray] | None:
    """Each member's probabilities or values. None for an ensemble that only the library can fit."""
    ensemble, weights, width = fit.estimator, fit.params.get("sample_weight"), fit.X.shape[1]
    check_library_parameters(ensemble)
    if not _is_usual(ensemble, weights):
        return None
    y: Any = fit.y
    if not _is_bag(ensemble):
        params = {name: getattr(ensemble, name) for name in ensemble.estimator_params}
        tree = clone(ensemble.estimator).set_params(**params)
        return _trees(tree, members.for_forest(ensemble, y, weights), fit, test, width)
    draws, member = members.for_bag(ensemble, y, weights, width), ensemble.estimator
    if ensemble.bootstrap:
        return _trees(member, draws, fit, test, members.columns_per_member(ensemble, width))
    is_easy = type(ensemble).__name__ == "EasyEnsembleClassifier"
    return adaboost.on_each(draws, fit, test) if is_easy and member is None else None


def _is_bag(ensemble: Any) -> bool:
    return hasattr(ensemble, "bootstrap_features")


def _is_usual(ensemble: Any, weights: Any) -> bool:
    """Whether `members` knows how the library draws its rows and columns."""
    is_set = (getattr(ensemble, name, None) is not None for name in _UNSET)
    if any(is_set) or any(getattr(ensemble, name, False) for name in _OFF):
        return False
    if not members.is_balanced(ensemble):
        return ensemble.max_samples is None
    if ensemble.sampling_strategy not in ("auto", "all"):
        return False
    if _is_bag(ensemble):
        every_row = isinstance(ensemble.max_samples, float) and ensemble.max_samples == 1
        return every_row and weights is None
    return ensemble.max_samples is None and not ensemble.bootstrap


def _trees(
    tree: Any, draws: Iterator[members.MemberDraw], fit: Fit, test: Any, width: int
) -> Iterator[np.ndarray] | None:
    """The answer of a copy of `tree` for each draw of `width` columns."""
    y: Any = fit.y
    classes = y.max() + 1 if is_classifier(fit.estimator) else 0
    if (grow := tree_grower(tree, width, classes)) is None:
        return None
    X, test = ensembles.as_singles(fit.X, "csc"), ensembles.as_singles(test, "csr")
    missing = None if sparse.issparse(X) else np.isnan(X).any(axis=0, keepdims=True)
    key = _key(tree, fit, X)

    def answer(at: int, draw: members.MemberDraw) -> np.ndarray:
        def grown() -> _Grown:
            lacking = None if missing is None else np.ascontiguousarray(draw.columns_of(missing)[0])
            return _Grown(grow(draw.of(X), draw.targets(y), draw.weights, draw.seed, lacking), X)

        def size(kept: _Grown) -> int:
            rows = X.nbytes if at == 0 else 0  # all the members hold the one matrix
            return rows + kept.tree.node_count * (_NODE_BYTES + 8 * classes)

        def moved(kept: _Grown) -> _Grown:
            return _Grown(rescaled.moved(kept.tree, draw.of(kept.X), draw.of(X), draw.weights), X)

        found = earlier_or(key and (key, at), grown, size, moved).tree
        values = found.predict(draw.columns_of(test))
        return values if classes else values[:, 0]

    return (answer(at, draw) for at, draw in enumerate(draws))


def _key(tree: Any, fit: Fit, X: Any) -> str | None:
    """The same for two fits only if they split their rows alike."""
    if not may_recur() or tree.splitter != "best" or sparse.issparse(X):
        return None
    order = shared(fit.X, "order", partial(rescaled.order_of, X))
    return order and joblib.hash((order, fit.estimator, fit.y, fit.params))
