"""Filters, imputers, outliers, transforms and scalers, against hand values and other libraries."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from runner.steps.preprocessing import filters, transforms
from tests.pipelines import engine_results, prepared, preprocessed

VALUES = np.array([2, 45, -23, 85, 28, 2, 35, -12], dtype=float)
RANDOM = np.random.default_rng(0)


def table(**columns):
    frame = pd.DataFrame(columns)
    return frame.assign(y=np.random.default_rng(1).normal(size=len(frame)))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (["scaler=minmax"], 0.231481),
        (["scaler=symmetric"], 2 * 25 / 108 - 1),
        (["scaler=maxabs"], 2 / 85),
        (["transform=log"], 3.258097),
        (["transform=log", "transform.base=10"], 1.414973),
        (["transform=log1p"], 3.258097),
        (["transform=sqrt"], 5),
        (["transform=power", "transform.exponent=3"], 8),
        (["transform=power", "transform.exponent=-1"], 1 / 26),
        (["transform=tanh", "transform.a=4"], 0.462117),
        (["transform=sigmoid", "transform.a=1"], 0.880797),
        (["transform=tanh"], np.tanh(stats.zscore(VALUES)[0])),
        (["transform=box_cox"], stats.zscore(stats.boxcox(VALUES + 24)[0])[0]),
        (["transform=yeo_johnson"], stats.zscore(stats.yeojohnson(VALUES)[0])[0]),
    ],
)
def test_what_becomes_of_two(settings, expected):
    keys = dict(line.split("=") for line in settings)
    train, _ = preprocessed(table(x=VALUES), **keys)
    assert train["x"][0] == pytest.approx(expected, abs=1e-6)


@settings(max_examples=40)
@given(
    st.sampled_from([transforms.Log, transforms.Log1p, transforms.Sqrt, transforms.Sigmoid]),
    arrays(float, (6, 2), elements=st.floats(-1e18, 1e18)),
    arrays(float, (4, 2), elements=st.floats(-1e18, 1e18)),
)
def test_a_transform_keeps_the_training_order_and_takes_any_new_value(kind, train, new):
    fitted = kind().fit(np.sort(train, axis=0))
    assert (np.diff(fitted.transform(np.sort(train, axis=0)), axis=0) >= 0).all()
    assert np.isfinite(fitted.transform(new)).all()


def test_box_cox_keeps_years_apart_and_passes_a_constant():
    years = 1900 + RANDOM.exponential(8, 200).round()
    made = transforms.BoxCox().fit_transform(np.column_stack([years, np.ones(200)]))
    assert len(np.unique(made[:, 0])) == len(np.unique(years))
    assert (made[:, 1] == 1).all()


@pytest.mark.parametrize(
    ("settings", "upper"),
    [
        (["outliers=zscore"], lambda x: x.mean() + 3 * x.std(ddof=0)),
        (["outliers=iqr"], lambda x: x.quantile(0.75) + 1.5 * stats.iqr(x)),
        (["outliers=percentile"], lambda x: x.quantile(0.99)),
        (["outliers=clip", "outliers.upper=2"], lambda x: 2),
    ],
)
def test_outliers_are_clipped_everywhere_but_dropped_only_in_training(settings, upper):
    frame = table(x=[*RANDOM.uniform(size=99), 50], flag=[1.0, 1.0] + [0.0] * 98)
    new = frame.assign(x=1000.0)
    train, test = preprocessed(frame, settings, new=new)
    assert train["x"].max() == test["x"][0] == pytest.approx(upper(frame["x"]))
    assert train["flag"].sum() == 2
    train, test = preprocessed(frame, settings, "outliers.action=drop", new=new)
    assert train["x"].max() < 1 and len(train) >= 98
    assert test["x"].tolist() == [1000] * 100


@pytest.mark.parametrize(
    "step", ["isolation_forest", "[{_target_:sklearn.neighbors.LocalOutlierFactor}]"]
)
def test_any_outlier_detector_drops_training_rows(step):
    frame = table(a=[*RANDOM.uniform(size=99), 50], b=[*RANDOM.uniform(size=99), 50])
    train, test = preprocessed(frame, f"outliers={step}")
    assert train["a"].max() < 1 and 90 <= len(train) < len(test) == 100


def test_dropping_a_whole_class_is_a_named_failure():
    frame = pd.DataFrame({"x": RANDOM.normal(size=100), "z": RANDOM.normal(size=100), "y": "ok"})
    frame.loc[:9, "x"], frame.loc[:9, "y"] = 90 + np.arange(10), "fraud"
    frame.loc[10:12, "x"] = 95.5
    setup = prepared(frame, "outliers=iqr", "outliers.action=drop", target="y")
    (results,) = engine_results(setup).values()
    assert 'every training row of class "fraud"' in results[0].error


def test_the_missing_filter_drops_columns_and_then_training_rows():
    frame = table(**{name: RANDOM.normal(size=20) for name in "abcd"})
    frame.loc[:14, "a"] = np.nan
    frame.loc[0, ["b", "c"]] = frame.loc[1, "b"] = np.nan
    train, test = preprocessed(frame, "filter=missing")
    assert list(train) == ["b", "c", "d"]
    assert train["d"].tolist() == frame["d"][1:].tolist() and len(test) == 20


def test_a_filter_decides_from_the_training_rows_alone():
    frame = table(x=RANDOM.normal(size=40), rare=[1.0] + [0.0] * 39)
    setup = prepared(frame, "filter=zero_variance", "model=ridge", target="y")
    (results,) = engine_results(setup).values()
    widths = [result.prediction.features for result in results]
    assert widths == [1 + (0 in split.train) for split in setup.folds.splits]


@settings(max_examples=25)
@given(st.integers(0, 999), st.floats(0.2, 0.95), st.sampled_from([0, 0.2]))
def test_no_correlation_above_the_threshold_is_left_and_none_goes_without_one(
    seed, threshold, gaps
):
    random = np.random.default_rng(seed)
    X = (
        1e9
        + random.normal(size=(40, 3)) @ random.normal(size=(3, 8))
        + random.normal(size=(40, 8)) / 3
    )
    X[random.uniform(size=X.shape) < gaps] = np.nan
    kept = filters.Correlated(threshold).fit(X).get_support()
    close = (pd.DataFrame(X).corr().abs().to_numpy() > threshold) & ~np.eye(8, dtype=bool)
    assert not close[np.ix_(kept, kept)].any()
    assert close[~kept].any(axis=1).all()


@pytest.mark.parametrize("imputer", ["iterative", "bagged_trees"])
def test_a_gap_is_predicted_from_the_other_columns(imputer):
    x = np.linspace(0, 10, 200)
    frame = table(x=x, twice=np.where(np.arange(200) % 10 == 5, np.nan, 2 * x))
    train, _ = preprocessed(frame, imputer=imputer, imputer__add_indicator=True)
    np.testing.assert_allclose(train["twice"], 2 * x, atol=0.6)
    assert train["missingindicator_twice"].sum() == 20


@pytest.mark.parametrize("imputer", ["median", "knn", "iterative", "bagged_trees"])
def test_a_column_that_is_empty_in_one_fold_shifts_no_name(imputer):
    frame = table(
        empty=[1.0, 2.0] + [np.nan] * 28, a=RANDOM.normal(size=30), b=-np.arange(30.0) % 7
    )
    settings = {"imputer": imputer, "scaler": "none", "transform": "power", "model": "ridge"}
    setup = prepared(frame, "transform.columns=[empty,b]", target="y", **settings)
    with pytest.warns(UserWarning, match="left out empty: no training row"):
        pipeline = setup.workspace.registry.pipeline(setup.candidates.grid[0]).fit(
            frame[2:], frame["y"][2:]
        )
    made = pipeline[:-1].transform(frame).to_frame()
    pd.testing.assert_frame_equal(made, frame[["a", "b"]] ** [1, 2])
