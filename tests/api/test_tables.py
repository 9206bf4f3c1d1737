"""X and y in every form that a script may hold them in."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold, cross_val_score

import runner
from runner.config.arguments import parse_arguments
from runner.errors import RunnerError
from tests.api.objects import numbers, only_scores, passengers, prepared_sweep

X, y = numbers()
NAMED = pd.DataFrame(X, columns=["x0", "x1", "x2", "x3"])
QUIET = {"report": False, "progress": False, "executor__workers": 1}


@pytest.mark.parametrize(
    "given",
    [
        (X, y),
        (X.tolist(), y.tolist()),
        (X.astype(object), y[:, None]),
        (sparse.csr_array(X), pd.Series(y, np.arange(60) + 5)),
        (NAMED, pd.DataFrame({"y": y})),
        (NAMED.to_dict("records"), tuple(y)),
        (NAMED.to_records(index=False), pa.array(y)),
        (pl.from_pandas(NAMED), pl.Series(y)),
        (pl.from_pandas(NAMED).lazy(), pl.DataFrame({"y": y})),
        (pa.Table.from_pandas(NAMED), pa.chunked_array([y[:9], y[9:]])),
        (NAMED.assign(y=y), pd.Series(y, name="y")),
    ],
)
def test_every_form_gives_the_same_table(given):
    arguments = parse_arguments(given, None, {})
    pd.testing.assert_frame_equal(arguments.frame, NAMED.assign(y=y))
    assert arguments.overrides == ("dataset.target='y'",)


def test_labels_in_a_list_are_not_overrides_and_an_unnamed_y_takes_a_free_name():
    labels = ["a=1", "a=2"] * 30
    arguments = parse_arguments((NAMED.assign(y=0.5), labels, ["seed=1", "model=knn"]), None, {})
    assert arguments.frame["y.1"].tolist() == labels
    assert arguments.overrides == ("seed=1", "model=knn", "dataset.target='y.1'")
    assert list(NAMED) == ["x0", "x1", "x2", "x3"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ((X, y[1:]), "X has 60 rows, but y has 59"),
        ((NAMED, pd.Series(y).sample(frac=1, random_state=0)), r"y.loc\[X.index\]"),
        ((NAMED.set_axis(range(1, 61)), pd.Series(y, range(2, 62))), "index of y differs"),
        ((NAMED.assign(price=y), pd.Series(np.log(y), name="price")), "give the answer away"),
        ((X, X), "y has 4 columns"),
        ((X.reshape(60, 2, 2), y), "3 dimensions"),
        (([[1, 2], [3]], [1, 2]), "differ in length"),
        ((sparse.csr_array((10**5, 10**5)), y), "sparse matrix of 10,000,000,000 cells"),
        ((X, y, y), "only X and y"),
        ((X, LinearRegression()), "model="),
    ],
)
def test_what_would_be_misread_is_refused(given, message):
    with pytest.raises(RunnerError, match=message):
        parse_arguments(given, None, {})


def test_polars_types_are_kept():
    rows = np.arange(40)
    table = pl.DataFrame(
        {
            "city": pl.Series(["b", "a", None, "c"] * 10, dtype=pl.Categorical),
            "size": pl.Series(["low", "high"] * 20, dtype=pl.Enum(["low", "high"])),
            "day": pl.Series(np.datetime64("2024-01-01") + rows),
            "count": [None, 3, 1, 7] * 10,
            "y": np.sin(rows),
        }
    )
    with prepared_sweep(table, target="y") as setup:
        frame, kinds = setup.dataset.frame, setup.dataset.kinds
    assert list(kinds.values()) == ["categorical", "categorical", "date", "numeric", "numeric"]
    assert frame.isna().sum().tolist() == [10, 0, 0, 10, 0]
    assert frame["size"].cat.categories.tolist() == ["low", "high"]


def test_groups_and_weights_are_no_predictors_and_give_scikit_learns_scores():
    groups, weights, cv = np.arange(60) % 12, 1 + np.arange(60) % 7 / 3, GroupKFold(3)
    model, keys = LinearRegression(), {"scoring": "r2", "cv": cv, "groups": groups}
    assert only_scores(X, y, model=model, **keys) == pytest.approx(
        cross_val_score(model, X, y, **keys)
    )
    expected = [
        model.fit(X[train], y[train], weights[train]).score(X[test], y[test], weights[test])
        for train, test in cv.split(X, y, groups)
    ]
    assert only_scores(X, y, model=model, sample_weight=weights, **keys) == pytest.approx(expected)


def test_a_model_trained_on_an_array_is_tested_on_one_and_predicts_from_one(tmp_path):
    keys = {"groups": np.arange(50) % 10, "holdout": (X[50:], y[50:]), "output_dir": tmp_path}
    run = runner.run(X[:50], y[:50], model="linear", **keys, **QUIET)
    expected = LinearRegression().fit(X[:50], y[:50]).predict(X[50:])
    assert run.summary["holdout"] == pytest.approx(np.mean((expected - y[50:]) ** 2) ** 0.5)
    for rows in (X[50:], X[50:].tolist(), pd.DataFrame(X[50:]), pl.from_pandas(NAMED[50:])):
        assert run.model.predict(rows) == pytest.approx(expected)
        assert runner.predict(run, rows)["prediction"].to_numpy() == pytest.approx(expected)
    with pytest.raises(RunnerError, match="X has 5 columns, but in training it had 4"):
        runner.predict(run, np.c_[y, X])


def test_a_model_with_named_columns_refuses_an_array(fitted):
    model = fitted(NAMED.add_prefix("a").assign(y=y), "model=linear")
    with pytest.raises(RunnerError, match="an array has none"):
        model.predict(X)


def test_the_other_commands_take_them_too(tmp_path):
    table, fate = passengers()
    described = runner.profile(
        pl.from_pandas(table[["age"]]), fate, report=False, output_dir=tmp_path / "p"
    )
    assert pd.read_parquet(described.folder / "data.parquet")["fate"].tolist() == fate.tolist()
    fit = runner.diagnose(X, y, report=False, output_dir=tmp_path / "d")
    assert fit.coefficients["estimate"][1:].to_numpy() == pytest.approx(
        LinearRegression().fit(X, y).coef_
    )
