import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import root_mean_squared_error
from sklearn.tree import DecisionTreeRegressor

import runner
from runner.engine.search import halving
from runner.engine.search.halving import late_starters, promising
from runner.validation.layouts import RECORD, Rows
from runner.validation.samples import effective_rows, places
from tests.sweeps import by_candidate, sweep

TREES = ["model=tree", "model.max_depth=1,2,3,4,5,7", "scaler=none", "metric=rmse", "holdout=0"]
SMALL = {"search": "halving", "search__min_rows": 40, "executor__workers": 1, "target": "y"}


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.uniform(size=(1500, 3)), columns=list("abc"))
    return X.assign(y=np.sin(6 * X.a) + X.b + random.normal(size=len(X)) / 10)


@pytest.fixture(scope="module")
def halved(frame, tmp_path_factory):
    folder = tmp_path_factory.mktemp("halving")
    frame.to_csv(folder / "table.csv", index=False)
    return sweep(folder / "run", *TREES, path=folder / "table.csv", blend=True, **SMALL)


def test_only_the_finalists_are_ranked_and_the_rest_say_how_far_they_got(halved):
    table = halved.results
    dropped, ranked = table[table["status"] == "eliminated"], table[table["rank"].notna()]
    assert len(dropped) == 4
    assert dropped[["rank", "rmse"]].isna().all(axis=None)
    assert dropped["train_rows"].is_monotonic_decreasing
    assert dropped["train_rows"].between(130, 410).all()
    assert (ranked["train_rows"] == 1200).all() and ranked["sample_score"].isna().all()
    assert set(halved.scores["id"]) == set(ranked["id"])
    with halved.store() as store:
        assert {m.id for c in store.candidates() for m in c.members} <= set(ranked["id"])
    assert "halving dropped" in halved.summary["corrected_note"]


def test_a_sample_score_is_the_plain_models_on_those_rows(halved, frame):
    row = halved.results.query("status == 'eliminated'").iloc[-1]
    X, y, scores = frame[list("abc")].to_numpy(), frame["y"].to_numpy(), []
    with halved.store() as store:
        for fold in store.splits("cv"):
            rows = Rows(len(fold.train), "regression", y[fold.train])
            train = fold.train[places(rows, 0) < 1 / 9]
            tree = DecisionTreeRegressor(max_depth=int(row["model.max_depth"]), random_state=0)
            predicted = tree.fit(X[train], y[train]).predict(X[fold.test])
            scores.append(root_mean_squared_error(y[fold.test], predicted))
    assert row["sample_score"] == pytest.approx(np.mean(scores), rel=1e-8)


def test_it_reproduces_resumes_and_becomes_the_grid(halved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    again = runner.reproduce(halved, progress=False)
    assert again.matches
    first = again.results.drop(columns="fit_seconds")
    resumed = runner.resume(again.run, progress=False)
    pd.testing.assert_frame_equal(resumed.results.drop(columns="fit_seconds"), first)
    grid = runner.resume(resumed, search="grid", blend=False, progress=False)
    assert (grid.results["status"] == "ok").all() and "train_rows" not in grid.results
    assert grid.results["id"][0] in set(first["id"][first["rank"].notna()])


def test_a_small_table_gets_the_whole_grid(frame, tmp_path):
    run = sweep(tmp_path, frame, *TREES, search="halving", target="y", refit=False)
    assert (run.results["status"] == "ok").all()
    assert "runs the whole grid" in (run.folder / "run.log").read_text()


@pytest.mark.parametrize("role", ["time", "group"])
def test_it_nests_and_keeps_to_the_roles(frame, tmp_path, role, monkeypatch):
    monkeypatch.setattr(halving, "_TESTED_ROWS", 100)  # so that one whole fold is a round
    table, keys = frame.assign(unit=np.arange(len(frame)) // 5), {f"dataset__{role}": "unit"}
    run = sweep(tmp_path, table, *TREES, validation__outer=2, refit=False, **keys, **SMALL)
    assert run.results["rank"].notna().sum() == 2
    assert run.results.query("status == 'eliminated'")["rmse"].isna().all()
    assert 0.1 < run.summary["nested"]["estimate"] < 0.5
    assert by_candidate(run)["id"].value_counts().max() == 5


def test_a_candidate_that_needs_more_rows_than_a_sample_has_goes_on(frame, tmp_path):
    keys = {"model": "knn", "model__n_neighbors": [3, 5, 9, 500], "refit": False, "holdout": 0}
    table = sweep(tmp_path, frame, **keys, **SMALL).results.set_index("model.n_neighbors")
    assert table.loc[500, "status"] == "ok"


def test_the_one_that_gains_fastest_goes_on_beside_the_best():
    now, projected = np.array([0.8, 0.79, 0.78, 0.6]), np.array([0.8, 0.79, 0.78, 0.9])
    assert promising(now, projected, 2).tolist() == [True, False, False, True]


def test_one_that_would_pass_the_leader_gets_another_sample():
    now, hoped = np.array([0.8, 0.79, 0.6, 0.5]), np.array([0.8, 0.79, 0.85, 0.9])
    assert late_starters(now, hoped, now == 0.8, 1).tolist() == [False, False, True, False]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("role", [None, "group", "time", RECORD])
def test_samples_keep_units_whole_and_hold_every_class(role, seed):
    random = np.random.default_rng(seed)
    y, units = random.choice(3, 6000, p=[0.8, 0.195, 0.005]), random.integers(2000, size=6000)
    weights = np.arange(6000) % 2
    rows = Rows(6000, "classification", y, {"weight": weights} | ({role: units} if role else {}))
    taken = places(rows, seed, keep_classes=True) < 0.1
    assert 0.09 < taken.mean() < 0.13
    assert (weights * taken)[y == 2].sum() == min(20, weights[y == 2].sum())
    assert (y[taken] == 1).mean() == pytest.approx(0.195, abs=0.05 if role else 0.01)
    if role:
        assert not set(units[taken]) & set(units[~taken])
    if role == "time":
        assert taken[units > 1850].all()


def test_a_rare_event_or_few_groups_count_as_few_rows():
    y = (np.arange(100_000) < 30).astype(int)
    assert effective_rows(Rows(len(y), "classification", y)) == 300
    assert effective_rows(Rows(len(y), "regression", y, {"group": np.arange(len(y)) % 4})) == 200
