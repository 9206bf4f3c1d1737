"""A method that stands for several candidates is ranked by a score that allows for the picking."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor

import runner
from benchmarks.studies import judge, make_study
from runner.cli.main import main
from tests.sweeps import sweep

BARE = ("holdout=0", "refit=false", "executor.workers=1")
GRID = ("dataset=diabetes", "scaler=none", "model=ridge,knn", "model.alpha=0.001,0.03,0.1")
GRID += ("model.n_neighbors=10,15,20", *BARE)


def methods(*runs, **keys):
    return runner.compare(*runs, by="model", **keys).table.set_index("model")


def test_each_fold_is_scored_by_the_best_on_the_other_folds_of_its_repeat(tmp_path):
    run = sweep(tmp_path, *GRID, "validation.repeats=2")
    scores, table = run.scores.merge(run.results[["id", "model"]]), methods(run)
    for model, own in scores.groupby("model"):
        picked = []
        for (repeat, fold), tested in own.groupby(["repeat", "fold"]):
            others = own[(own["repeat"] == repeat) & (own["fold"] != fold)]
            picked.append(tested.set_index("id")["rmse"][others.groupby("id").rmse.mean().idxmin()])
        assert table.loc[model, "rmse"] == pytest.approx(np.mean(picked))
    assert table.loc["knn", "rmse"] > table.loc["knn", "best_raw"]
    assert table["difference"].max() == pytest.approx(np.ptp(table["rmse"]))
    assert "best on the other folds" in runner.compare(run, by="model").notes[0]


def test_nested_scores_equal_each_methods_own_grid_search(tmp_path):
    run = sweep(tmp_path, *GRID, "validation.outer=3", "validation.folds=3")
    table, (X, y) = methods(run), load_diabetes(return_X_y=True, scaled=False)
    searches = {
        "ridge": (Ridge(), {"alpha": [0.001, 0.03, 0.1]}),
        "knn": (KNeighborsRegressor(), {"n_neighbors": [10, 15, 20]}),
    }
    with run.store() as store:
        folds = [(outer, store.splits(f"inner3-{outer.fold}")) for outer in store.splits("outer3")]
    for name, (model, grid) in searches.items():
        expected = []
        for outer, inner in folds:
            cv = [tuple(map(outer.train.searchsorted, (s.train, s.test))) for s in inner]
            search = GridSearchCV(model, grid, cv=cv, scoring="neg_root_mean_squared_error")
            search.fit(X[outer.train], y[outer.train])
            expected.append(-search.score(X[outer.test], y[outer.test]))
        assert table.loc[name, "rmse"] == pytest.approx(np.mean(expected))
    assert set(table["scored_as"]) == {"nested"} and table["p_adjusted"].notna().all()
    assert set(methods(run, metric="mae")["scored_as"]) == {"other folds"}


def test_a_race_is_warned_of_unless_it_has_a_nested_score(tmp_path):
    race = ("dataset=diabetes", "model=knn", "model.n_neighbors=1,15,20", "search=race", *BARE)
    plain = sweep(tmp_path / "plain", "dataset=diabetes", "model=ridge", *BARE)
    run = sweep(tmp_path / "race", *race)
    assert "a search chose" in " ".join(runner.compare(run, plain, by="model").notes)
    run = runner.resume(run, "validation.outer=2", progress=False)
    assert "a search chose" not in " ".join(runner.compare(run, plain, by="model").notes)
    assert methods(run, plain)["rmse"].to_dict() == pytest.approx(
        {"knn": run.summary["nested"]["estimate"], "ridge": plain.summary["cv"]}
    )


def test_without_other_folds_the_corrected_score_is_ranked(tmp_path):
    one_split = ("dataset=diabetes", "validation=split", *BARE)
    knn = sweep(tmp_path / "knn", *one_split, "model=knn", "model.n_neighbors=range(10,20)")
    ridge = sweep(tmp_path / "ridge", *one_split, "model=ridge")
    runner.report(knn, progress=False)
    table = methods(knn, ridge)
    assert table["scored_as"].to_dict() == {"knn": "corrected", "ridge": "single"}
    assert table.loc["knn", "rmse"] == pytest.approx(knn.summary["corrected"]["estimate"])
    assert "p_adjusted" not in table


def test_clustering_has_only_its_best_score_and_says_so(tmp_path):
    run = sweep(tmp_path, "dataset=iris", "model=kmeans,agglomerative", "model.n_clusters=2,3")
    found = runner.compare(run, by="model")
    assert set(found.table["scored_as"]) == {"best"} and "best raw score" in found.notes[0]


def test_a_repeated_by_adds_up(tmp_path, capsys):
    words = ("dataset=iris", "model=knn,baseline", "scaler=none,standard", *BARE)
    run = sweep(tmp_path, *words, "model.n_neighbors=1,9")
    tables = [runner.compare(run, by=by).table for by in ("model, scaler", ["model", "scaler"])]
    pd.testing.assert_frame_equal(*tables)
    assert main(["compare", str(tmp_path), "--by", "model", "--by", "scaler", "--format=csv"]) == 0
    assert len(capsys.readouterr().out.splitlines()) - 1 == len(tables[0]) == 4


def test_a_larger_grid_gains_nothing_on_noise_and_a_real_lead_is_found(tmp_path):
    grids = ("model=logistic,knn", "model.n_neighbors=range(1,60,4)")
    found = {}
    for signal, tables in ((0, 20), (3, 8)):
        (folder := tmp_path / str(signal)).mkdir()
        found[signal] = judge(make_study(folder, 0, tables, signal, grids))
    assert found[0]["best raw score"]["either"] and not found[0]["compare"]["either"]
    assert found[3]["compare"]["either"]
