"""Quicker ways to fit some of scikit-learn's transformers, with its answer to rounding.

The choice follows the training rows and the step's own parameters, never the sweep.
"""

from collections.abc import Callable, Mapping
from copy import copy
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.preprocessing import RobustScaler

from runner.steps.library_internals import check_library_parameters, output_format
from runner.steps.preprocessing.fill import median
from runner.steps.preprocessing.nearest import QuickKNNImputer

FittedTransformer = tuple[Any, Any]
"""A fitted transformer, and what it made of the training rows."""

QUICK_ROWS = 500
"""With fewer, there is little to save."""
_FEWEST_PCA_CELLS, _FEWEST_PCA_COLUMNS = 100_000, 10
_LEAST_VARIANCE, _LEAST_SPACING = 1e-6, 1e-8
"""Of the components, as shares of the first one's variance."""
_MOST_MEAN = 1e6
"""In standard deviations of the last component."""
_LEAST_LEAD = 1e-6
"""Of a component's largest loading over its second. The largest gives it its sign."""


def quickly_fitted(transformer: Any, X: Any) -> FittedTransformer | None:
    """None if the transformer has to fit itself."""
    fit = _QUICK_FITS.get(type(transformer))
    if fit is None or not isinstance(X, np.ndarray) or len(X) < QUICK_ROWS:
        return None
    check_library_parameters(transformer)
    return fit(transformer, X) if output_format(transformer) == "default" else None


def _only_fills(imputer: Any) -> bool:
    return not imputer.add_indicator and repr(imputer.missing_values) == "nan"


def _medians(imputer: SimpleImputer, X: np.ndarray) -> FittedTransformer | None:
    """The library spends longer on its masks and copies than on the medians."""
    if imputer.strategy is not median or not _only_fills(imputer) or np.isinf(X).any():
        return None
    medians = np.array([median(column[~np.isnan(column)]) for column in X.T.copy()])
    if not np.isfinite(medians).all():
        return None
    imputer.set_params(strategy="mean").fit(medians[None]).set_params(strategy=median)
    return imputer, np.where(np.isnan(X), medians, X)


def _nearest_rows(imputer: KNNImputer, X: np.ndarray) -> FittedTransformer | None:
    is_usual = imputer.weights == "uniform" and imputer.metric == "nan_euclidean" and imputer.copy
    if not (is_usual and _only_fills(imputer)):
        return None
    quick = QuickKNNImputer(**imputer.get_params())
    return quick, quick.fit_transform(X)


def _sorted_once(scaler: RobustScaler, X: np.ndarray) -> FittedTransformer | None:
    """The library partitions each column on its own, twice."""
    if scaler.get_params() != RobustScaler().get_params() or not np.isfinite(X).all():
        return None
    ordered = X.T.copy()
    ordered.sort()
    last = len(X) - 1
    low, high = (
        np.quantile(ordered[:, int(at) : int(at) + 2], at % 1, axis=1)
        for at in (0.25 * last, 0.75 * last)
    )
    scaler.n_features_in_ = X.shape[1]
    scaler.center_ = (ordered[:, last // 2] + ordered[:, len(X) // 2]) / 2
    scaler.scale_ = np.where(high - low < 10 * np.finfo(float).eps, 1.0, high - low)
    return scaler, (X - scaler.center_) / scaler.scale_


def _from_covariances(pca: PCA, X: np.ndarray) -> FittedTransformer | None:
    """The library's exact solver decomposes the rows themselves."""
    size, (rows, columns) = pca.n_components, X.shape
    is_large = X.size >= _FEWEST_PCA_CELLS and _FEWEST_PCA_COLUMNS <= columns <= rows / 1.5
    is_sized = size is None or (size != "mle" and 0 < size <= columns)
    if pca.svd_solver != "full" or not (is_large and is_sized):
        return None
    if not np.isfinite(np.vdot(X, X)) or _repeats_rows(X):
        return None
    whole, mean = clone(pca).set_params(n_components=None, svd_solver="covariance_eigh"), X.mean(0)
    centred = X - mean
    with np.errstate(all="ignore"):
        if not _is_precise(whole.fit(centred), mean):
            return None
    made = whole.transform(centred)
    whole.mean_ += mean
    return (whole, made) if size is None else first_components((whole, made), size)


def _repeats_rows(X: np.ndarray) -> bool:
    """The exact solver rounds equal rows apart, which decides a model's neighbours and bins."""
    marks = np.einsum("ij,j->i", X, np.random.default_rng(0).random(X.shape[1]))
    return len(np.unique(marks)) < len(X)


def _is_precise(whole: PCA, mean: np.ndarray) -> bool:
    """Whether rounding has no say in any component."""
    variances, loadings = whole.explained_variance_, np.sort(np.abs(whole.components_))
    return bool(
        variances[-1] > max(_LEAST_VARIANCE * variances[0], np.finfo(float).eps)
        and -np.diff(variances).max() > _LEAST_SPACING * variances[0]
        and np.abs(mean).max() < _MOST_MEAN * np.sqrt(variances[-1])
        and (loadings[:, -1] - loadings[:, -2]).min() > _LEAST_LEAD
    )


def first_components(learnt: FittedTransformer, size: float) -> FittedTransformer:
    """As `PCA` itself cuts its full decomposition."""
    pca, made = copy(learnt[0]), learnt[1]
    count: Any = size
    if isinstance(size, float):
        count = np.searchsorted(np.cumsum(pca.explained_variance_ratio_), size, side="right") + 1
    if count > pca.n_components_:
        raise ValueError(f"there are only {pca.n_components_} components")
    rest = pca.explained_variance_[count:]
    pca.n_components, pca.n_components_ = size, count
    pca.noise_variance_ = rest.mean() if len(rest) else 0.0
    for name in (
        "components_",
        "explained_variance_",
        "explained_variance_ratio_",
        "singular_values_",
    ):
        setattr(pca, name, np.array(getattr(pca, name)[:count]))
    return pca, made[:, :count]


_QUICK_FITS: Mapping[type, Callable[[Any, np.ndarray], FittedTransformer | None]] = {
    SimpleImputer: _medians,
    KNNImputer: _nearest_rows,
    RobustScaler: _sorted_once,
    PCA: _from_covariances,
}
