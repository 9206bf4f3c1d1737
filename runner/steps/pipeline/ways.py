"""For each class of model, the matrix and the solver that fit it fastest.

The choice follows the training rows and the model's own parameters, never the sweep or a clock.
It goes by the class, so that it also reaches an ensemble's parts.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context, get_config

from runner.importing import locate
from runner.steps.library_internals import check_library_parameters
from runner.steps.models.defaults import PARTS
from runner.steps.sharing import shared
from runner.steps.table import FeatureTable
from runner.wording import as_list

FEWEST_ROWS = 500
"""With fewer, there is little to save, and the library's own estimator gets a dense matrix."""
_LEAST_CHUNK_BYTES, _DISTANCES_PER_CELL = 2**24, 8


@dataclass(frozen=True)
class Way:
    sparse_below: float = 0.0
    """The share of stored cells below which a sparse matrix was measured to be the faster."""
    solver: str | None = None
    """A subclass in `runner.models`."""
    only: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    """With any other value of these parameters, neither applies."""
    solver_only: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    """With any other value of these, the library's own class is fitted."""
    penalised_below: float | None = None
    """In place of `sparse_below`, for an estimator that has a penalty."""
    sparse_missing: bool = False
    """Whether a sparse matrix may hold missing values."""
    only_indicators: bool = False
    """It takes an empty cell for missing, which splits a 0/1 column, and no other, as 0 does."""


def _either(stem: str, way: Way) -> dict[str, Way]:
    return {f"{stem}Classifier": way, f"{stem}Regressor": way}


_TREES, _DEEP_TREES, _OF_ITS_PARTS = Way(0.04), Way(0.02), Way(1.0)
_PLAIN = {"fit_intercept": (True,), "positive": (False,)}
_RIDGE = {**_PLAIN, "solver": ("auto", "cholesky")}
_DESCENT = {"fit_intercept": (True,), "precompute": (False,)}
_STOCHASTIC = Way(0.3, penalised_below=0.1)
"""It judges when to stop by the penalty on only those columns that a row stores, so it may stop at
another epoch. That is worth it only where a dense matrix would be several times slower."""
_QUIET = {"fit_intercept": (True,), "verbose": (0,)}
_LBFGS = {**_QUIET, "solver": ("lbfgs",), "penalty": ("deprecated",), "l1_ratio": (0,)}
_LBFGS |= {"dual": (False,), "warm_start": (False,)}
_MARGIN = {**_QUIET, "intercept_scaling": (1,), "dual": ("auto",)}
_SQUARED_HINGE = {
    **_MARGIN,
    "loss": ("squared_hinge",),
    "penalty": ("l2",),
    "multi_class": ("ovr",),
}
_SQUARED_MARGIN = {**_MARGIN, "loss": ("squared_epsilon_insensitive",)}
_QUANTILE = Way(0.15, "DualQuantile", {"solver": ("highs", "highs-ipm", "highs-ds")})
_RBF = {"kernel": ("rbf",), "probability": ("deprecated", False), "break_ties": (False, None)}
_NORMAL = {"covariance_estimator": (None,), "priors": (None,), "store_covariance": (False,)}
_SEARCH = {"algorithm": ("auto", "brute"), "metric": ("minkowski",), "p": (1, 2)}
_ADAM = {
    **{"solver": ("adam",), "activation": ("relu",), "batch_size": ("auto",)},
    **{"shuffle": (True,), "early_stopping": (False,), "verbose": (False,)},
}
_XGBOOST = {
    "booster": (None, "gbtree"),
    "tree_method": (None, "hist"),
    "monotone_constraints": (None,),
    "missing": (np.nan,),
}
WAYS: Mapping[str, Way] = {
    "Ridge": Way(0.15, "SharedRidge", _RIDGE),
    "RidgeClassifier": Way(0.15, "SharedRidgeClassifier", _RIDGE),
    "Lasso": Way(0.15, "SharedLasso", _DESCENT),
    "ElasticNet": Way(0.15, "SharedElasticNet", _DESCENT),
    "LeastSquares": Way(0.15, only=_PLAIN),
    "QuantileRegressor": _QUANTILE,
    "LeastSlopesQuantile": _QUANTILE,
    "SVC": Way(0.1, "SharedSVC", _RBF),
    "SVR": Way(0.1, "SharedSVR", _RBF),
    "LinearDiscriminantAnalysis": Way(
        0, "SharedLDA", {"solver": ("lsqr", "svd"), "n_components": (None,), **_NORMAL}
    ),
    "QuadraticDiscriminantAnalysis": Way(0, "SharedQDA", {"solver": ("eigen",), **_NORMAL}),
    "GaussianNB": Way(0, "SharedGaussianNB", {"priors": (None,)}),
    "LogisticRegression": Way(0.15, "LeanLogistic", solver_only=_LBFGS),
    "LinearSVC": Way(0.15, "NewtonSVC", solver_only=_SQUARED_HINGE),
    "LinearSVR": Way(0.15, "NewtonSVR", solver_only=_SQUARED_MARGIN),
    "Perceptron": _STOCHASTIC,
    "HuberRegressor": Way(0.15, "ClippedHuber", {"fit_intercept": (True,)}),
    **_either("SGD", _STOCHASTIC),
    "MLPClassifier": Way(0.1, "FlatMLPClassifier", _ADAM),
    "MLPRegressor": Way(0.1, "FlatMLPRegressor", {**_ADAM, "loss": ("squared_error",)}),
    **_either("KNeighbors", Way(0.03, only={**_SEARCH, "metric_params": (None,)})),
    **_either("DecisionTree", _DEEP_TREES),
    **_either("ExtraTree", _DEEP_TREES),
    **_either("RandomForest", _DEEP_TREES),
    **_either("ExtraTrees", _DEEP_TREES),
    **_either("AdaBoost", _TREES),
    **_either("Bagging", _TREES),
    "BalancedRandomForestClassifier": _DEEP_TREES,
    "BalancedBaggingClassifier": _TREES,
    "EasyEnsembleClassifier": _TREES,
    "RusBoost": _TREES,
    **_either("HistGradientBoosting", Way()),
    **_either("LGBM", Way(0.15, only={"linear_tree": (None, False)}, sparse_missing=True)),
    **_either("XGB", Way(0.3, only=_XGBOOST, sparse_missing=True, only_indicators=True)),
    **_either("CatBoost", Way(0.1, sparse_missing=True)),
    **_either("Dummy", Way(1.0, sparse_missing=True)),
    **_either("Vote", _OF_ITS_PARTS),
    **_either("Stack", _OF_ITS_PARTS),
    "OnScaledTarget": _OF_ITS_PARTS,
}


def _way(estimator: Any) -> Way | None:
    way = WAYS.get(type(estimator).__name__)
    if way is None or not _has(estimator, way.only):
        return None
    if way.penalised_below is None or getattr(estimator, "penalty", None) is None:
        return way
    return replace(way, sparse_below=way.penalised_below)


def _has(estimator: Any, allowed: Mapping[str, tuple[Any, ...]]) -> bool:
    return all(_is_among(getattr(estimator, name, None), allowed[name]) for name in allowed)


def _is_among(value: Any, allowed: tuple[Any, ...]) -> bool:
    if isinstance(value, float) and np.isnan(value):  # which equals nothing, not even its copy
        value = np.nan
    return (value is None or np.isscalar(value)) and value in allowed


def _ways(estimator: Any) -> Iterator[Way | None]:
    """Of it and of the parts that get its matrix. A stack's final model gets only their answers."""
    yield _way(estimator)
    for name in PARTS:
        for part in as_list(getattr(estimator, name, None)):
            yield from () if name == "final_estimator" else _ways(part)


def quickest_form(estimator: Any, X: FeatureTable) -> str | None:
    """`sparse` or `dense`. None for a model, or a part, of which nothing is known."""
    found = list(_ways(estimator))
    if len(ways := list(filter(None, found))) < len(found):
        return None
    if "categorical" in X.blocks or X.stored_share >= min(way.sparse_below for way in ways):
        return "dense"
    has_missing, indicators = shared(X, "values", lambda: _kinds_of_values(X))
    suits = all(
        (way.sparse_missing or not has_missing) and (indicators or not way.only_indicators)
        for way in ways
    )
    return "sparse" if suits else "dense"


def sparse_form(estimator: Any, X: FeatureTable, sparse_kinds: Collection[str]) -> Any:
    """Any rows, for a model whose training rows were sparse in the blocks of `sparse_kinds`.

    Trees that are given a missing value only now need it in a dense matrix. And to XGBoost a stored
    0 is not an empty cell, so each block is stored as it was, whatever a step made of fewer rows.
    """
    if not all(way and way.sparse_missing for way in _ways(estimator)):
        has_missing, _ = shared(X, "values", lambda: _kinds_of_values(X))
        if has_missing and not any(way and way.only_indicators for way in _ways(estimator)):
            return X.matrix()
    return shared(X, "sparse", lambda: _stored_as(X, sparse_kinds))


def _stored_as(X: FeatureTable, sparse_kinds: Collection[str]) -> sparse.csr_matrix:
    blocks = dict(X.blocks)
    for kind, block in X.predictors():
        if sparse.issparse(values := block.values) != (kind in sparse_kinds):
            values = sparse.csr_array(values) if kind in sparse_kinds else values.toarray()
            blocks[kind] = replace(block, values=values)
    return sparse.csr_matrix(replace(X, blocks=blocks).sparse_matrix())  # CatBoost takes no array


def _kinds_of_values(X: FeatureTable) -> tuple[bool, bool]:
    """Whether any is missing, and whether all the sparse columns are of 0 and 1."""
    blocks = [block.values for _, block in X.predictors()]
    stored = [values.data for values in blocks if sparse.issparse(values)]
    dense = [values for values in blocks if not sparse.issparse(values)]
    has_missing = any(np.isnan(values).any() for values in (*stored, *dense))
    return has_missing, all((values == 1).all() for values in stored)


def in_small_chunks(estimator: Any, X: Any) -> AbstractContextManager[Any]:
    """For asking nearest neighbours about sparse rows, whose distances are the same in any chunk.

    The library would hold a gibibyte of them, which is slow. But it copies the training rows for
    each chunk, so a chunk has several distances for each of their stored cells.
    """
    if not (sparse.issparse(X) and hasattr(estimator, "n_samples_fit_")):
        return nullcontext()
    stored = estimator.n_samples_fit_ * max(1, X.nnz / max(1, X.shape[0]))
    size = max(_LEAST_CHUNK_BYTES, 8 * _DISTANCES_PER_CELL * stored) / 2**20
    return config_context(working_memory=min(size, get_config()["working_memory"]))


def with_solvers(estimator: Any) -> Any:
    """An unfitted estimator, with our subclass in its place or in that of any of its parts."""
    for name in PARTS:
        if isinstance(value := getattr(estimator, name, None), list):
            setattr(estimator, name, list(map(with_solvers, value)))
        elif value is not None:
            setattr(estimator, name, with_solvers(value))
    if (way := _way(estimator)) is None or not way.solver or not _has(estimator, way.solver_only):
        return estimator
    solver = locate(f"runner.models.{way.solver}")
    if not issubclass(solver, type(estimator)):  # a user's class of the same name
        return estimator
    check_library_parameters(estimator)
    return solver(**estimator.get_params(deep=False))
