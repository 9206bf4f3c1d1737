import numpy as np
import pytest
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import runner
from runner.engine.search.race import trailing
from tests.sweeps import by_candidate, mixed_table, sweep

RIDGE = ["dataset=diabetes", "model=ridge", "model.alpha=tag(log,interval(0.01,1e5))"]


@pytest.mark.parametrize("search", ["random", "optuna"])
def test_a_search_is_seeded_and_a_larger_budget_continues_it(tmp_path, search):
    short = sweep(tmp_path / "short", RIDGE, search=search, search__trials=6)
    whole = sweep(tmp_path / "whole", RIDGE, search=search, search__trials=18, executor__workers=1)
    other = sweep(tmp_path / "other", RIDGE, search=search, search__trials=6, seed=1)
    alphas = whole.results["model.alpha"]
    assert len(alphas) == 18
    assert alphas.between(0.01, 1e5).all()
    assert (alphas < 100).sum() >= 4  # on a linear scale, hardly any would be
    assert not set(other.results["id"]) & set(short.results["id"])
    resumed = runner.resume(short, search__trials=18, progress=False)
    assert by_candidate(resumed).equals(by_candidate(whole))


def test_optuna_gathers_near_the_best_value(tmp_path):
    run = sweep(
        tmp_path, RIDGE[:2], "model.alpha=interval(0,1e5)", search="optuna", search__trials=40
    )
    with run.store() as store:
        alphas = [candidate.settings["model.alpha"] for candidate in store.candidates()]
    assert np.median(alphas[-12:]) < np.median(alphas[:12]) / 2


def test_random_search_takes_each_model_its_own_space_and_stops_when_there_is_no_more(tmp_path):
    run = sweep(
        tmp_path / "a",
        dataset="iris",
        model=["knn", "logistic"],
        search="random",
        search__trials=12,
    )
    rows = run.results
    assert len(rows) == 12
    assert rows["model.C"].notna().equals(rows["model"] == "logistic")
    assert rows["model.n_neighbors"].dropna().between(3, 25).all()
    few = sweep(
        tmp_path / "b",
        dataset="iris",
        model=["knn", "lasso"],
        model__n_neighbors=[1, 2],
        search="random",
    )
    assert few.results["status"].tolist() == ["ok", "ok", "skipped"]


def test_a_time_budget_is_saved_as_the_count_it_reached(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = sweep(tmp_path / "run", RIDGE, search="random", search__seconds=0.3)
    assert run.config["search"]["trials"] == len(run.results)
    assert runner.reproduce(run, progress=False).matches


def test_a_grid_refuses_an_interval(tmp_path):
    with pytest.raises(runner.RunnerError, match="search=random"):
        sweep(tmp_path, RIDGE)


def test_a_race_drops_clear_losers_and_keeps_the_grids_scores(tmp_path):
    keys = {
        "dataset": "diabetes",
        "model": ["ridge", "tree", "baseline"],
        "model__alpha": [1, 10, 1e4],
        "validation__repeats": 3,
    }
    grid, race = sweep(tmp_path / "grid", **keys), sweep(tmp_path / "race", search="race", **keys)
    rows = race.results
    losers = rows[rows["status"] == "eliminated"]
    assert {"tree", "baseline"} < set(losers["model"])
    assert losers["rank"].isna().all()
    assert (losers["folds"] < 15).all()
    assert rows["id"][0] == grid.results["id"][0]
    assert len(race.scores.merge(grid.scores)) == len(race.scores) < len(grid.scores) * 0.6
    widened = runner.resume(race, search="grid", progress=False)
    assert by_candidate(widened).equals(by_candidate(grid))
    assert set(widened.results["status"]) == {"ok"}


def test_the_race_rarely_drops_a_candidate_as_good_as_the_leader():
    random = np.random.default_rng(0)
    folds = random.normal(size=(2000, 1, 3))
    scores = folds + random.normal(scale=0.1, size=(2000, 3, 3)) - np.array([[0], [0], [2]])
    dropped = np.mean([trailing(one, 0.05) for one in scores], axis=0)
    assert dropped[:2].max() < 0.06
    assert dropped[2] == 1
    assert not trailing(np.ones((3, 4)), 0.05).any()


def test_nested_validation_equals_a_grid_search_inside_each_outer_fold(tmp_path):
    alphas = [0.1, 30, 300]
    run = sweep(
        tmp_path, dataset="diabetes", model="ridge", model__alpha=alphas, validation__outer=3
    )
    X, y = load_diabetes(return_X_y=True, scaled=False)
    expected = []
    with run.store() as store:
        held_out = store.splits("holdout")[0].test
        for outer in store.splits("outer3"):
            inner = store.splits(f"inner3-{outer.fold}")
            assert not np.isin(np.r_[outer.train, outer.test], held_out).any()
            folds = [
                (outer.train.searchsorted(s.train), outer.train.searchsorted(s.test)) for s in inner
            ]
            pipeline = make_pipeline(StandardScaler(), Ridge())
            search = GridSearchCV(
                pipeline, {"ridge__alpha": alphas}, cv=folds, scoring="neg_root_mean_squared_error"
            )
            search.fit(X[outer.train], y[outer.train])
            expected.append(-search.score(X[outer.test], y[outer.test]))
    assert run.summary["nested"]["scores"] == pytest.approx(expected, rel=1e-8)
    assert run.summary["nested"]["estimate"] == pytest.approx(np.mean(expected))


@pytest.mark.parametrize("search", ["race", "optuna"])
def test_nested_validation_takes_any_search_and_leaves_the_leaderboard_alone(tmp_path, search):
    keys = {"target": "y", "model": "knn", "model__n_neighbors": range(1, 30), "search": search}
    plain = sweep(tmp_path / "plain", mixed_table("binary"), **keys)
    nested = sweep(tmp_path / "nested", mixed_table("binary"), validation__outer=2, **keys)
    assert by_candidate(nested).equals(by_candidate(plain))
    assert 0.5 < nested.summary["nested"]["estimate"] < 1


def test_the_forecast_grows_with_the_work():
    keys = {"dataset": "synthetic", "dataset__rows": 3000, "model": "tree", "estimate": True}
    (small,) = runner.plan(model__max_depth=[2, 3], **keys).estimates
    (large,) = runner.plan(model__max_depth=range(2, 202), **keys).estimates
    assert small.stored_bytes == 2 * 2400 * 3 * 8
    assert large.stored_bytes == 100 * small.stored_bytes
    assert large.seconds > small.seconds > 0
    assert small.worker_bytes > 2**20
