"""All that the steps rely on in scikit-learn and imbalanced-learn beyond their public interfaces.

Neither offers another way to these things. Each has a test, and both have an upper pin.
"""

import warnings
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn import clone, get_config
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from runner.steps.sharing import shared

_NOTHING_TO_DO = ("The specified ratio required", "No samples will be", "Not any neigbours")


class SelectsBySupport(SelectorMixin):
    """A selector whose `fit` sets `support_`."""

    support_: np.ndarray

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_


def searches_by_brute_force(neighbours: Any) -> bool:
    """What a fitted nearest-neighbours estimator made of `algorithm=auto`."""
    return neighbours._fit_method == "brute"


def donor_rows(imputer: Any) -> np.ndarray:
    """Those that a `KNNImputer` was fitted on."""
    return imputer._fit_X


def check_library_parameters(estimator: Any) -> None:
    """As its own `fit` would."""
    estimator._validate_params()


def share_bins(booster: Any, X: np.ndarray) -> None:
    """Let a histogram booster, which is to be fitted on all of `X`, take bins that another made."""
    bin_data = type(booster)._bin_data
    booster = weakref.proxy(booster)

    def once(rows: np.ndarray, weights: Any, is_training_data: bool) -> np.ndarray:
        del booster._bin_data

        def work() -> tuple[np.ndarray, Any]:
            return bin_data(booster, rows, weights, is_training_data), booster._bin_mapper

        settings = booster.max_bins, booster.random_state, repr(booster.categorical_features)
        binned, booster._bin_mapper = shared(X, "binned", work, weights, *settings)
        return binned

    booster._bin_data = once


def bin_edges(booster: Any) -> list[np.ndarray]:
    """A fitted histogram booster's thresholds for each column."""
    return list(booster._bin_mapper.bin_thresholds_)


def tree_grower(tree: Any, width: int, classes: int) -> Callable[..., Any] | None:
    """What makes the `tree_` of that estimator's `fit`, without checking the rows each time.

    It takes `width` columns of float32, and classes numbered from 0. None for another estimator,
    or for parameters that take more than one pass of the builder.
    """
    from sklearn.tree import _classes as library

    kinds = library.DecisionTreeClassifier, library.ExtraTreeClassifier
    if type(tree) not in (*kinds, library.DecisionTreeRegressor, library.ExtraTreeRegressor):
        return None
    leaf, split, depth = tree.min_samples_leaf, tree.min_samples_split, tree.max_depth or 2**31 - 1
    others = tree.class_weight, tree.monotonic_cst, tree.max_leaf_nodes
    if (
        any(value is not None for value in others)
        or any((tree.ccp_alpha, tree.min_weight_fraction_leaf, isinstance(leaf + split, float)))
        or tree.criterion not in ("gini", "entropy", "log_loss", "squared_error")
    ):
        return None
    tried = clone(tree).set_params(random_state=0).fit(np.zeros((1, width)), [0]).max_features_
    sizes, random = np.array([classes or 1], np.intp), np.random.RandomState(0)
    criterion = (library.CRITERIA_CLF if classes else library.CRITERIA_REG)[tree.criterion]
    limits = max(split, 2 * leaf), leaf, 0.0, depth, tree.min_impurity_decrease

    def grow(X: Any, y: np.ndarray, weights: Any, seed: int, missing: Any = None) -> Any:
        random.seed(seed)
        kind = library.DENSE_SPLITTERS if isinstance(X, np.ndarray) else library.SPARSE_SPLITTERS
        measure = criterion(1, sizes if classes else len(y))
        splitter = kind[tree.splitter](measure, tried, leaf, 0.0, random, None)
        grown, column = library.Tree(X.shape[1], sizes, 1), y.astype(float).reshape(-1, 1)
        library.DepthFirstTreeBuilder(splitter, *limits).build(grown, X, column, weights, missing)
        return grown

    return grow


@contextmanager
def with_whole_intercept_steps() -> Iterator[None]:
    """On a sparse matrix, stochastic descent would move the intercept a hundredth as far."""
    from sklearn import linear_model

    usual, linear_model._base.SPARSE_INTERCEPT_DECAY = (
        linear_model._base.SPARSE_INTERCEPT_DECAY,
        1.0,
    )
    try:
        yield
    finally:
        linear_model._base.SPARSE_INTERCEPT_DECAY = usual


def histogram_trees(booster: Any) -> tuple[dict[str, Any], list[int], Callable[[Any], np.ndarray]]:
    """A histogram booster as trees for shap, which would take its categories for numbers.

    Each split of levels becomes a split on a new column, which is 0 for the levels that go left.
    Also given are the booster's column behind each of the trees', and what makes the trees' matrix.
    """
    order = np.argsort(~booster.is_categorical_, kind="stable")  # as the booster holds its columns
    splits: dict[tuple[int, bytes], int] = {}
    trees = []
    for predictors in booster._predictors:
        for output, predictor in zip(np.eye(len(predictors)), predictors, strict=True):
            nodes = predictor.nodes
            features, thresholds = nodes["feature_idx"].astype(int), nodes["num_threshold"].copy()
            for at in np.flatnonzero(nodes["is_categorical"] & ~nodes["is_leaf"].astype(bool)):
                key = (
                    features[at],
                    predictor.raw_left_cat_bitsets[nodes["bitset_idx"][at]].tobytes(),
                )
                features[at], thresholds[at] = len(order) + splits.setdefault(key, len(splits)), 0.5
            left, right = (
                np.where(nodes["is_leaf"], -1, nodes[s].astype(int)) for s in ("left", "right")
            )
            trees.append(
                {
                    "children_left": left,
                    "children_right": right,
                    "children_default": np.where(nodes["missing_go_to_left"], left, right),
                    "features": features,
                    "thresholds": thresholds,
                    "values": np.outer(nodes["value"], output),
                    "node_sample_weight": nodes["count"].astype(float),
                }
            )
    columns = np.array([column for column, _ in splits], dtype=int)
    bits = np.frombuffer(b"".join(bits for _, bits in splits), np.uint8).reshape(-1, 32)
    goes_right = np.c_[
        1.0 - np.unpackbits(bits, axis=1, bitorder="little"), np.full(len(bits), np.nan)
    ]

    def as_numbers(X: Any) -> np.ndarray:
        X = booster._preprocess_X(X, reset=False)
        codes = np.nan_to_num(X[:, columns], nan=-1).astype(int)
        return np.hstack([X, goes_right[np.arange(len(columns)), codes]])

    model = {"trees": trees, "base_offset": np.ravel(booster._baseline_prediction)}
    return model, [*order, *order[columns]], as_numbers


def output_format(transformer: Any) -> str:
    """What `set_output`, or else scikit-learn's config, asks of `transform`."""
    own = getattr(transformer, "_sklearn_output_config", {})
    return own.get("transform") or get_config()["transform_output"]


def resampled_if_needed(sampler: Any, X: np.ndarray, y: np.ndarray) -> tuple[Any, Any] | None:
    """None if the sampler has no rows to add or drop, which only its error's text tells."""
    try:
        return sampler.fit_resample(X, y)
    except (ValueError, RuntimeError) as error:
        if not str(error).startswith(_NOTHING_TO_DO):
            raise
        return None


@contextmanager
def without_warnings_by_position() -> Iterator[None]:
    """Two plain `UserWarning`s name columns by their position, which tells our user nothing."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Found unknown categories|Skipping features without")
        yield
