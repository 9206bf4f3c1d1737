"""Boosters: the rows are binned once for all rates and sizes of tree, and scored at each round."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from runner.steps.library_internals import share_bins
from runner.steps.pipeline.model import Fit, Model
from runner.steps.sharing import is_shared, shared
from runner.steps.shortcuts import ensembles

_AFTER_BINNING = {
    *("n_estimators", "learning_rate", "num_leaves", "max_depth", "max_leaves", "gamma"),
    *("reg_alpha", "reg_lambda", "subsample", "colsample_bytree", "min_child_weight"),
}


def histogram(model: Model, fit: Fit, test: Any, sizes: Sequence[int]) -> Iterator[Any]:
    """A column with too few rows off zero to fill a leaf is never split, so it is left out.

    The first stays, as the library sums the gradients over its bins.
    """
    booster, X = fit.estimator, fit.X
    by_column = (booster.monotonic_cst, booster.interaction_cst)
    if booster.max_features == 1 and by_column == (None, None) and "levels_" not in vars(model):
        kept = shared(X, "filled", lambda: np.count_nonzero(X, axis=0)) >= booster.min_samples_leaf
        kept[0] = True
        if not kept.all() and booster.categorical_features in (None, "from_dtype"):
            fit, test = replace(fit, X=shared(X, "kept", lambda: X[:, kept], kept)), test[:, kept]
    if booster.early_stopping is False:
        share_bins(booster, fit.X)
    return ensembles.staged(model, fit, test, sizes)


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
    booster = library.train(params, rows, sizes[-1])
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
    predict = library.train(params, rows, sizes[-1]).inplace_predict
    return (_answer(model, predict(test, (0, n), missing=own.missing)) for n in sizes)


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
