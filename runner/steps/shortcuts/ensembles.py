"""Ensembles whose first members are the smaller ensemble: fit the largest, score at each size."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from itertools import accumulate
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from runner.boosters import without_aliases
from runner.steps.pipeline.model import Fit, Model

_OTHER_WAYS = ("rate_drop", "one_drop", "callbacks")
_CHOSEN_BY_ROUNDS = {"learning_rate", "leaf_estimation_iterations", "max_ctr_complexity"}
_CHANGE_EARLIER_TREES = {
    *("n_estimators", "model_shrink_rate", "monotone_constraints", "langevin"),
    *("posterior_sampling", "diffusion_temperature", "early_stopping_rounds", "eval_fraction"),
}


def forest(model: Model, fit: Fit, test: Any, sizes: Sequence[int]) -> Iterator[Any]:
    trees = fit.run().estimators_
    test = test.astype(np.float32)
    method = model.gives() or "predict"
    # Summed in the forest's own order, so the rounding is the same too.
    totals = accumulate(getattr(tree, method)(test) for tree in trees)
    for size, total in zip(sizes, at_sizes(totals, sizes), strict=True):
        yield answer(model, total / size)


def staged(model: Model, fitted: Any, test: Any, sizes: Sequence[int]) -> Iterator[Any]:
    stages = getattr(fitted, f"staged_{model.gives() or 'predict'}")(test)
    added = [fitted.staged_decision_function(test)] if model.adds_decisions() else []
    for stage, *decisions in at_sizes(zip(stages, *added, strict=True), sizes):
        yield *answer(model, stage.copy()), *map(np.copy, decisions)


def bagged(model: Model, fit: Fit, test: Any, sizes: Sequence[int]) -> Iterator[Any]:
    """Bagging and AdaBoost: a copy that holds only the first members predicts by its own rule."""
    whole = fit.run()
    for size in sizes:
        part = copy(whole)
        part.n_estimators = size
        for name in ("estimators_", "estimators_features_", "estimator_weights_"):
            if name in vars(whole):
                setattr(part, name, getattr(whole, name)[:size])
        yield model.ask(part, test)


def lightgbm(model: Model, fit: Fit, test: Any, sizes: Sequence[int]) -> Iterator[Any]:
    predict = getattr(fit.run(), model.gives() or "predict")
    added = [fit.estimator.decision_function] if model.adds_decisions() else []
    for size in sizes:
        output, *decisions = (method(test, num_iteration=size) for method in (predict, *added))
        yield *answer(model, output), *decisions


def xgboost(model: Model, fit: Fit, test: Any, sizes: Sequence[int]) -> Iterator[Any]:
    predict = getattr(fit.run(), model.gives() or "predict")
    return (answer(model, predict(test, iteration_range=(0, size))) for size in sizes)


def by_steps(model: Model, fit: Fit, test: Any, sizes: Sequence[int]) -> Iterator[Any]:
    stages = fit.estimator.fit_by_steps(fit.X, fit.y, **fit.params)
    return (model.ask(stage, test) for stage in at_sizes(stages, sizes))


def ignores_rounds(params: Mapping[str, Any]) -> bool:
    """CatBoost chooses some defaults by the number of rounds, and can shrink its earlier trees."""
    others = {k: v for k, v in params.items() if k != "n_estimators" and v is not None}
    others = without_aliases("catboost.CatBoostRegressor", others)
    return others.keys() >= _CHOSEN_BY_ROUNDS and not others.keys() & _CHANGE_EARLIER_TREES


def adds_trees(target: str, params: Mapping[str, Any]) -> bool:
    """DART rescales earlier trees, a linear booster changes its one model, and an alias of
    `n_estimators` overrides it."""
    others = without_aliases(target, {k: v for k, v in params.items() if k != "n_estimators"})
    chosen = {others.get(name) for name in ("boosting_type", "booster")}
    stops = any("early_stop" in name or name in _OTHER_WAYS for name in others)
    return chosen <= {None, "gbdt", "goss", "gbtree"} and not stops and "n_estimators" not in others


def as_singles(X: Any, layout: str = "csr") -> Any:
    """A matrix as scikit-learn's trees take it. Only a dense one may have missing values."""
    finite = sparse.issparse(X) or "allow-nan"
    return check_array(X, accept_sparse=layout, dtype=np.float32, ensure_all_finite=finite)


def answer(model: Model, output: np.ndarray) -> Any:
    """Probabilities, from which the likeliest class follows; or a regression's values."""
    return (None, output) if model.task == "classification" else (output, None)


def at_sizes(stages: Iterable[Any], sizes: Sequence[int]) -> Iterator[Any]:
    """An ensemble that stopped early answers for every larger size with its last stage."""
    pending = list(sizes)
    for size, stage in enumerate(stages, 1):
        while pending and pending[0] == size:
            pending.pop(0)
            yield stage
    for _ in pending:
        yield stage
