"""Boosters: the rows are binned once for all rates and sizes of tree, and scored at each round."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from runner.steps.library_internals import bin_edges, share_bins
from runner.steps.pipeline.model import Fit, Model
from runner.steps.sharing import is_shared, may_recur, shared
from runner.steps.shortcuts import ensembles
from runner.steps.shortcuts.rescaled import on_same_bins

_AFTER_BINNING = {
    *("n_estimators", "learning_rate", "num_leaves", "max_depth", "max_leaves", "gamma"),
    *("reg_alpha", "reg_lambda", "subsample", "colsample_bytree", "min_child_weight"),
}
_CATBOOST_BINS_BY_COUNT = {
    *("n_estimators", "learning_rate", "max_depth", "max_bin", "l2_leaf_reg", "random_strength"),
    *("leaf_estimation_iterations", "max_ctr_complexity", "loss_function", "rsm", "subsample"),
    *("random_state", "random_seed", "thread_count", "verbose", "allow_writing_files"),
}
"""Of these parameters, only `max_bin` has a say in the bins."""
_CATBOOST_SAMPLES = 100_000
"""With more rows, it may find the bins from a random sample."""


def histogram(model: Model, fit: Fit, test: Any, sizes: Sequence[int]) -> Iterator[Any]:
    return ensembles.staged(model, *histogram_for(fit, test), sizes)


def histogram_for(fit: Fit, test: Any) -> tuple[Any, Any]:
    """A fitted histogram booster, and `test` as it takes it.

    A column with too few rows off zero to fill a leaf is never split, so it is left out. The first
    stays, as the library sums the gradients over its bins.
    """
    booster, X = fit.estimator, fit.X
    by_column = (booster.monotonic_cst, booster.interaction_cst)
    only_numbers = booster.categorical_features in (None, "from_dtype")
    if booster.max_features == 1 and by_column == (None, None) and only_numbers:
        kept = shared(X, "filled", lambda: np.count_nonzero(X, axis=0)) >= booster.min_samples_leaf
        kept[0] = True
        if not kept.all():
            fit, test = replace(fit, X=shared(X, "kept", lambda: X[:, kept], kept)), test[:, kept]
    if booster.early_stopping is not False:
        return fit.run(), test

    def fitted(**changes: Any) -> Any:
        share_bins(twin := clone(booster).set_params(**changes), fit.X)
        return replace(fit, estimator=twin).run()

    if not (
        only_numbers and may_recur() and is_shared(fit.X) and type(booster.random_state) is int
    ):
        return fitted(), test
    edges = bin_edges(fitted(max_iter=1, max_leaf_nodes=2))
    return on_same_bins(fit, test, fitted, edges, "left")


def lightgbm(model: Model, fit: Fit, test: Any, sizes: Sequence[int]) -> Iterator[Any]:
    import lightgbm as library

    params = fit.estimator.get_params()
    if (
        _is_unusual(model, fit)
        or params["objective"]
        or params["class_weight"]
        or params["n_jobs"] != 1
    ):
        return ensembles.lightgbm(model, fit, test, sizes)
    for name in ("class_weight", "importance_type", "n_estimators"):
        del params[name]
    params |= _objective(model, "regression", "binary", "multiclass")
    weights = fit.params.get("sample_weight")

    def binned() -> Any:
        return library.Dataset(fit.X, fit.y, weight=weights, params=params).construct()

    rows = shared(fit.X, "binned", binned, fit.y, weights, _before_binning(params))
    booster = library.train(params, rows, sizes[-1], keep_training_booster=True)  # not via text
    return (_answer(model, booster.predict(test, num_iteration=n, num_threads=1)) for n in sizes)


def xgboost(model: Model, fit: Fit, test: Any, sizes: Sequence[int]) -> Iterator[Any]:
    import xgboost as library

    own = fit.estimator
    usual = own.objective in ("reg:squarederror", "binary:logistic") and own.tree_method is None
    if _is_unusual(model, fit) or not usual or own.feature_types or own.feature_weights is not None:
        return ensembles.xgboost(model, fit, test, sizes)
    params = own.get_xgb_params()
    params |= _objective(model, own.objective, own.objective, "multi:softprob")
    weights = fit.params.get("sample_weight")

    def binned() -> Any:
        return library.QuantileDMatrix(
            fit.X,
            fit.y,
            weight=weights,
            missing=own.missing,
            nthread=own.n_jobs,
            max_bin=own.max_bin,
        )

    rows = shared(fit.X, "binned", binned, fit.y, weights, own.missing, _before_binning(params))
    train = partial(library.train, params, rows, sizes[-1])
    if may_recur() and np.isnan(own.missing):
        starts, cuts = rows.get_quantile_cut()
        edges = np.split(cuts, starts[1:-1].astype(int))
        booster, test = on_same_bins(fit, test, train, edges, "right")
    else:
        booster = train()
    predict = partial(booster.inplace_predict, test, missing=own.missing)
    return (_answer(model, predict(iteration_range=(0, n))) for n in sizes)


def catboost(model: Model, fit: Fit, test: Any, sizes: Sequence[int]) -> Iterator[Any]:
    if levels := fit.params.get("cat_features"):  # it takes these only as whole numbers
        X, test = (pd.DataFrame(rows).astype(dict.fromkeys(levels, int)) for rows in (fit.X, test))
        fit = replace(fit, X=X)
    params = fit.estimator.get_params()
    usual = params.keys() <= _CATBOOST_BINS_BY_COUNT and not fit.params and "max_bin" in params
    if usual and may_recur() and isinstance(fit.X, np.ndarray) and len(fit.X) < _CATBOOST_SAMPLES:
        count = params["max_bin"]
        edges = shared(fit.X, "edges", partial(_catboost_edges, fit.X, count), count)
        booster, test = on_same_bins(fit, test, fit.run, list(edges), "left")
    else:
        booster = fit.run()
    predict = getattr(booster, model.gives() or "predict")
    return (ensembles.answer(model, predict(test, ntree_end=n, thread_count=1)) for n in sizes)


def _catboost_edges(X: np.ndarray, count: int) -> list[np.ndarray]:
    from catboost import Pool

    pool, edges = Pool(X, thread_count=1), [list[float]() for _ in X.T]
    pool.quantize(border_count=count)
    with TemporaryDirectory() as folder:
        pool.save_quantization_borders(str(file := Path(folder, "borders")))
        for column, edge, *_ in map(str.split, file.read_text().splitlines()):
            edges[int(column)].append(float(edge))
    return [np.array(found, np.float32) for found in edges]


def _is_unusual(model: Model, fit: Fit) -> bool:
    """A matrix that is not shared, such as one with categories, has no bins to share."""
    return model.adds_decisions() or not is_shared(fit.X)


def _objective(model: Model, of_numbers: str, of_two: str, of_more: str) -> dict[str, Any]:
    classes = len(model.fitted_classes_) if model.task == "classification" else 0
    if classes > 2:
        return {"objective": of_more, "num_class": classes}
    return {"objective": of_two if classes else of_numbers}


def _before_binning(params: Mapping[str, Any]) -> str:
    return repr({name: value for name, value in params.items() if name not in _AFTER_BINNING})


def _answer(model: Model, output: Any) -> Any:
    two = model.task == "classification" and output.ndim == 1
    return ensembles.answer(model, np.column_stack([1 - output, output]) if two else output)
