"""Steps that take a quicker way to the library's answer."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.preprocessing import PowerTransformer, RobustScaler

from runner.steps.preprocessing.fill import median
from runner.steps.preprocessing.nearest import QuickKNNImputer
from runner.steps.preprocessing.quick import quickly_fitted
from runner.steps.preprocessing.transforms import YeoJohnson


def with_missing_values(kind, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(330, 6)) * 10.0 ** random.integers(-1, 3, 6)
    if kind == "ties":
        X = random.integers(0, 6, X.shape).astype(float)
    X[random.random(X.shape) < (0.6 if kind == "sparse" else 0.1)] = np.nan
    if kind == "awkward":
        X[:300, 0], X[3:300, 1], X[5], X[305] = np.nan, np.nan, np.nan, np.nan
        X[X[:, 2] > 0, 3] = np.nan
    if kind == "only new rows":
        X[:300] = np.nan_to_num(X[:300], nan=0.5)
    return X[:300], X[300:]


@pytest.mark.parametrize("kind", ["plain", "ties", "sparse", "awkward", "only new rows"])
@pytest.mark.parametrize(("seed", "neighbours"), [(0, 5), (1, 1), (2, 40)])
def test_the_nearest_rows_fill_as_in_the_library(kind, seed, neighbours):
    train, test = with_missing_values(kind, seed)
    keys = {"n_neighbors": neighbours, "keep_empty_features": seed == 1}
    ours, theirs = QuickKNNImputer(**keys).fit(train), KNNImputer(**keys).fit(train)
    for rows in (train, test):
        before = rows.copy()
        np.testing.assert_allclose(ours.transform(rows), theirs.transform(rows), atol=1e-12)
        np.testing.assert_array_equal(rows, before)


def test_distances_that_underflow_are_left_to_the_library():
    train = with_missing_values("plain", 0)[0][:, :3] * 1e-162
    ours, theirs = (kind(n_neighbors=1) for kind in (QuickKNNImputer, KNNImputer))
    np.testing.assert_array_equal(ours.fit_transform(train), theirs.fit_transform(train))


def test_rows_without_ties_never_reach_the_library(monkeypatch):
    train, _ = with_missing_values("plain", 0)
    monkeypatch.setattr(KNNImputer, "transform", lambda self, X: X)
    assert np.isnan(QuickKNNImputer().fit_transform(train)).sum() < np.isnan(train).sum() / 20


@pytest.mark.parametrize("seed", range(3))
def test_yeo_johnson_finds_the_powers_of_the_library(seed):
    random = np.random.default_rng(seed)
    z = random.normal(size=(200, 8))
    columns = [z[:, 0], np.exp(z[:, 1]), -np.exp(z[:, 2]), 1e4 * z[:, 3] ** 3, z[:, 4] > 1]
    X = np.column_stack([*columns, np.full(200, 0.1), np.zeros(200), z[:, 7] / 1000])
    X[::9, :2] = np.nan
    ours = YeoJohnson(standardize=seed > 0).fit(X[:150])
    theirs = PowerTransformer(standardize=seed > 0).fit(X[:150])
    np.testing.assert_allclose(ours.lambdas_, theirs.lambdas_, rtol=1e-12)
    np.testing.assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-12)


@pytest.mark.parametrize("size", [1, 2, 3, 4, 101, 1000])
def test_the_median(size):
    values = np.random.default_rng(size).integers(0, size, size) / 3
    assert median(values) == np.median(values)


def long_table(rows=5000):
    random = np.random.default_rng(rows)
    return random.normal(size=(rows, 20)) @ random.normal(size=(20, 20)) + 1000


@pytest.mark.parametrize(
    ("transformer", "rows"),
    [
        *((RobustScaler(), rows) for rows in range(500, 504)),
        *((PCA(size, svd_solver="full"), 5000) for size in (None, 3, 20, 0.9)),
        (PCA(4, svd_solver="full", whiten=True), 5000),
        (KNNImputer(), 500),
    ],
)
def test_a_quick_fit_leaves_what_the_library_would(transformer, rows):
    X = long_table(rows)
    X[:, 0] = X[:, 0] > 1005
    fitted, made = quickly_fitted(clone(transformer), X)
    theirs = clone(transformer)
    np.testing.assert_allclose(made, theirs.fit_transform(X), atol=1e-9)
    np.testing.assert_allclose(fitted.transform(X[:9] + 1), theirs.transform(X[:9] + 1), atol=1e-9)
    for name, value in vars(theirs).items():
        if name.endswith("_") and value is not None:
            np.testing.assert_allclose(getattr(fitted, name), value, rtol=1e-9, atol=1e-10)


@pytest.mark.parametrize(
    ("transformer", "first_column"),
    [
        (KNNImputer(weights="distance"), None),
        (KNNImputer(add_indicator=True), None),
        (KNNImputer(missing_values=-1), None),
        (KNNImputer(copy=False), None),
        (SimpleImputer(strategy=median, add_indicator=True), None),
        (SimpleImputer(strategy=median), lambda X: np.nan),
        (SimpleImputer(), None),
        (RobustScaler(quantile_range=(10, 90)), None),
        (RobustScaler(), lambda X: np.nan),
        (PCA(2, svd_solver="randomized"), None),
        (PCA(21, svd_solver="full"), None),
        (PCA(2, svd_solver="full"), lambda X: X[:, 1] + X[:, 2]),
        (PCA(2, svd_solver="full"), lambda X: X[:, 0] * 1e6),
        (PCA(2, svd_solver="full"), lambda X: np.nan),
    ],
)
def test_other_settings_and_awkward_columns_are_left_to_the_library(transformer, first_column):
    X = long_table()
    if first_column:
        X[:, 0] = first_column(X)
    assert quickly_fitted(transformer, X) is None


def mirrored(X):
    """Two standardised columns that correlate with no others have equal loadings."""
    both = np.vstack([X - X.mean(axis=0), (X - X.mean(axis=0)) * np.r_[1, 1, -np.ones(18)]])
    return both / both.std(axis=0)


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X + 1e9,
        lambda X: X * 1e153,
        lambda X: X * 1e-20,
        lambda X: np.vstack([X, X[:3]]),
        mirrored,
    ],
    ids=["far from zero", "huge", "tiny", "repeated rows", "equal loadings"],
)
def test_components_that_rounding_would_decide_are_left_to_the_library(change):
    assert quickly_fitted(PCA(2, svd_solver="full"), change(long_table())) is None


def test_a_column_whose_variance_overflows_keeps_the_power_one():
    X = np.random.default_rng(0).normal(size=(50, 1)) * 1e160
    with np.errstate(all="ignore"):
        ours, theirs = YeoJohnson(False).fit(X), PowerTransformer(standardize=False).fit(X)
    assert ours.lambdas_ == theirs.lambdas_ == 1


def test_medians_fill_as_in_the_library():
    X = long_table(600)
    X[np.random.default_rng(0).random(X.shape) < 0.2] = np.nan
    fitted, made = quickly_fitted(SimpleImputer(strategy=median), X[:500])
    theirs = SimpleImputer(strategy="median")
    np.testing.assert_array_equal(made, theirs.fit_transform(X[:500]))
    np.testing.assert_array_equal(fitted.transform(X[500:]), theirs.transform(X[500:]))
