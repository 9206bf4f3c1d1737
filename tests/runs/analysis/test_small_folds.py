"""R2 and its kin, pooled over folds that are too small for them."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

import runner
from runner.runs.store.database import Store
from runner.runs.stored_results import StoredResults
from tests.sweeps import mixed_table, sweep


@pytest.fixture(scope="module")
def data():
    frame = mixed_table("regression", 60)
    frame["wide"] = np.random.default_rng(1).normal(size=len(frame)) + frame["y"]
    return {"data": frame[["share", "wide", "y"]], "target": "y", "executor__workers": 1}


def test_runs_compare_whether_or_not_they_pooled_the_metric(tmp_path, data):
    pooled = sweep(tmp_path / "a", "model=linear", metric="r2", **data)
    other = sweep(tmp_path / "b", "model=linear,ridge", metric="r2", **data)
    expected = other.results.set_index("id")["r2_pooled"].to_dict()
    with Store(other.folder, write=True) as store:  # as in format 1, or before the run's end
        store.set_meta(pooled_scores={})
    table = runner.compare(pooled, other).table
    assert dict(zip(table["id"], table["r2_pooled"], strict=True)) == pytest.approx(expected)


@pytest.mark.parametrize("metric", ["r2", "adjusted_r2"])
def test_nested_validation_picks_and_scores_as_the_leaderboard_does(tmp_path, data, metric):
    frame = data["data"].head(15)  # no fold has an adjusted R2 of its own
    keys = {**data, "data": frame, "metric": metric, "holdout": 0}
    run = sweep(tmp_path / "r", "model=linear,baseline", "validation.outer=5", **keys)
    with run.store() as store:
        outer = store.splits("outer5")
    x, y = frame[["share", "wide"]].to_numpy(), frame["y"].to_numpy()
    predicted = np.empty(len(y))
    for split, winner in zip(outer, run.summary["nested"]["winners"], strict=True):
        line = LinearRegression().fit(x[split.train], y[split.train]).predict(x[split.test])
        is_line = winner["settings"]["model"] == "linear"
        predicted[split.test] = line if is_line else y[split.train].mean()
    expected = 1 - (1 - r2_score(y, predicted)) * (1 if metric == "r2" else 14 / 12)
    assert run.summary["nested"]["estimate"] == pytest.approx(expected)


@pytest.mark.parametrize("repeats", [1, 3])
def test_groups_are_tested_by_their_folds_not_by_their_repeats(tmp_path, data, repeats):
    frame = data["data"].assign(g=np.arange(60) // 2)
    keys = {**data, "data": frame, "metric": "r2", "holdout": 0, "validation__repeats": repeats}
    run = sweep(tmp_path / "r", "model=linear,baseline", "dataset.group=g", **keys)
    with run.store() as store:
        stored = StoredResults(run, store)
        values = stored.scored("r2", stored.fold_scores("r2"), None).scores[0]
        folds = stored.splits[:5]
        each = stored.out_of_fold.predictions(stored.complete[0])
    y, predicted = frame["y"].to_numpy(), np.empty(60)
    for fold, prediction in zip(folds, each, strict=False):
        predicted[fold.test] = prediction.values
    without = [r2_score(y[fold.train], predicted[fold.train]) for fold in folds]
    assert len(values) == 5 * repeats
    assert values[:5].mean() == pytest.approx(r2_score(y, predicted))
    assert values[:5].var(ddof=1) / 5 == pytest.approx(4 * np.var(without))  # the jackknife's
    assert run.summary["tied"] is not None
    assert run.summary["baseline"] == pytest.approx(run.results["r2_pooled"].iloc[-1])
    assert len(runner.compare(run, by="model").table) == 2


@pytest.mark.parametrize("scheme", ["loo", "kfold"])
def test_the_mean_of_the_other_rows_has_no_squared_correlation(tmp_path, data, scheme):
    keys = {**data, "data": data["data"].head(25), "metric": "squared_correlation", "holdout": 0}
    run = sweep(tmp_path / "r", "model=baseline,linear", validation=scheme, **keys)
    shown = run.read_summary().as_shown(run.results).set_index("model")["squared_correlation"]
    assert shown["baseline"] == run.summary["baseline"] == 0
    assert run.summary["settings"] == {"model": "linear"}


def test_a_holdout_of_few_rows_is_not_called_unlike_the_others(tmp_path, data):
    held = data["data"].tail(4).assign(y=[6.0, 6.01, 6.02, 6.03])
    held.to_csv(tmp_path / "held.csv", index=False)
    keys = {**data, "data": data["data"].head(56), "holdout": str(tmp_path / "held.csv")}
    run = sweep(tmp_path / "r", "model=linear", metric="r2", **keys)
    (finding,) = (v["finding"] for v in run.summary["conclusions"] if v["title"] == "Holdout")
    assert "unsteady r2" in finding and "not like" not in finding


def test_a_metric_of_ones_own_is_never_given_no_rows(tmp_path, data):
    (tmp_path / "metric").mkdir()
    text = "_target_: sklearn.metrics.mean_absolute_error\n_meta_: {better: lower}\n"
    (tmp_path / "metric" / "own.yaml").write_text(text)
    keys = {**data, "data": data["data"].head(40), "holdout": 0, "config_dir": tmp_path}
    own = sweep(tmp_path / "a", "model=linear", metric="own", **keys).summary["corrected"]
    ours = sweep(tmp_path / "b", "model=linear", metric="mae", **keys).summary["corrected"]
    assert own["estimate"] == pytest.approx(ours["estimate"], rel=0.02)
