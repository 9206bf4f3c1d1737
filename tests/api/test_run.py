import json
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import Pipeline

import runner
from tests.sweeps import by_candidate, mixed_table, sweep


@pytest.fixture(scope="module")
def churn(tmp_path_factory):
    folder = tmp_path_factory.mktemp("churn")
    mixed_table("binary", 200).to_csv(folder / "churn.csv", index=False)
    overrides = (
        "model=logistic,tree,lasso model.C=0.1,1 model.max_depth=null,2 resampling=none,smote"
    )
    return sweep(folder / "run", overrides.split(), data=folder / "churn.csv", target="y")


def test_results_are_the_fold_scores_summarised_best_first(churn):
    results = pd.read_csv(churn.folder / "results.csv", keep_default_na=False, na_values=[""])
    scores = pd.read_csv(churn.folder / "scores.csv")
    assert list(results)[:9] == [
        "rank",
        "id",
        "status",
        "model",
        "model.C",
        "model.max_depth",
        "resampling",
        "roc_auc",
        "roc_auc_std",
    ]
    assert list(results)[-3:] == ["folds", "fit_seconds", "note"]
    assert results["status"].tolist() == ["ok"] * 8 + ["skipped"] * 2
    assert set(results["model.max_depth"].dropna()) == {"null", "2"}
    ranked = results[:8].set_index("id")
    assert ranked["rank"].tolist() == list(range(1, 9))
    assert ranked["roc_auc"].is_monotonic_decreasing
    by_id = scores.groupby("id")["roc_auc"]
    np.testing.assert_allclose(ranked["roc_auc"], by_id.mean()[ranked.index], 1e-14)
    np.testing.assert_allclose(ranked["roc_auc_std"], by_id.std()[ranked.index], 1e-12)


def test_the_holdout_is_in_no_fold_and_the_saved_model_then_learns_from_it(churn):
    frame = pd.read_csv(churn.folder.parent / "churn.csv")
    with churn.store() as store:
        (holdout,), folds = store.splits("holdout"), store.splits("cv")
    assert len(holdout.test) == 40
    assert all(np.array_equal(np.union1d(f.train, f.test), holdout.train) for f in folds)
    model = joblib.load(churn.folder / "model.joblib")
    assert isinstance(model, Pipeline)
    assert set(model.predict(frame.drop(columns="y")[frame.columns[-2::-1]])) == {"churn", "stay"}
    train, test = frame.iloc[holdout.train], frame.iloc[holdout.test]
    tested = clone(model).fit(train, train["y"])
    chance = tested.predict_proba(test)[:, list(model.classes_).index("churn")]
    assert churn.summary["holdout"] == pytest.approx(roc_auc_score(test["y"] == "churn", chance))
    np.testing.assert_allclose(
        clone(model).fit(frame, frame["y"]).predict_proba(test), model.predict_proba(test), 1e-8
    )


def test_the_manifest_describes_the_data(churn):
    manifest = json.loads((churn.folder / "manifest.json").read_text())
    assert manifest["format"] == 2
    assert manifest["data"]["rows"] == 200
    assert manifest["data"]["columns"]["shop"] == "categorical"
    assert "scikit-learn" in manifest["versions"]


def test_a_folder_is_never_overwritten(churn):
    with pytest.raises(runner.RunnerError, match="never overwritten"):
        sweep(churn.folder, dataset="iris")


def test_runs_that_start_in_the_same_second_get_their_own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runs = [sweep(None, dataset="iris", model="baseline", refit=False) for _ in range(4)]
    assert len({run.folder for run in runs}) == 4


def test_a_run_wide_key_makes_a_run_for_each_value(tmp_path):
    runs = sweep(tmp_path, "dataset=iris,diabetes", "model=knn", "seed=0,1")
    table = runs.results
    assert table[["dataset", "seed"]].to_numpy().tolist() == [
        ["iris", 0],
        ["iris", 1],
        ["diabetes", 0],
        ["diabetes", 1],
    ]
    assert table["rmse"].notna().tolist() == [False, False, True, True]
    assert table["rmse"][2] != table["rmse"][3]


def test_a_test_table_is_the_holdout_and_is_saved_with_the_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train, test = mixed_table("regression"), mixed_table("regression", 30, seed=1)
    run = sweep(tmp_path / "run", train, target="y", model="ridge", holdout=test)
    errors = run.model.predict(test) - test["y"]
    assert run.summary["holdout"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert runner.reproduce(run, progress=False).matches


SCRIPT = """
import pathlib, runner
from sklearn.base import BaseEstimator, RegressorMixin

with open("top-level", "a") as file:
    file.write("ran\\n")

class Mean(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.mean_ = y.mean()
        return self

    def predict(self, X):
        return [self.mean_] * len(X)

pathlib.Path("conf/model").mkdir(parents=True)
pathlib.Path("conf/model/mean.yaml").write_text("_target_: __main__.Mean")
run = runner.run("dataset=diabetes", "model=mean,baseline", config_dir="conf", report=False)
print(run.results["rmse"].round(8).nunique(), run.results["status"].tolist())
"""


def test_a_script_with_no_main_guard_runs_once_and_may_define_its_own_model(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout == "1 ['ok', 'ok']\n", done.stderr
    assert (tmp_path / "top-level").read_text() == "ran\n"


def test_the_same_sweep_twice_gives_the_same_scores(tmp_path):
    keys = {"target": "y", "resampling": ["smote", "undersample"], "model__n_estimators": 5}
    first, second = (sweep(tmp_path / name, mixed_table("binary"), **keys) for name in "ab")
    assert by_candidate(first).equals(by_candidate(second))


def test_carets_knn_table_on_ames(shared, tmp_path):
    run = sweep(
        tmp_path,
        ["model=knn", "model.n_neighbors=range(2,26)", "scaler=none", "validation=predefined"],
        data=shared / "ames.csv",
        target="Sale_Price",
        validation__path=shared / "ames_split.csv",
        metrics=["mae", "squared_correlation"],
    )
    ours = run.results.sort_values("model.n_neighbors")[
        ["model.n_neighbors", "rmse", "squared_correlation", "mae"]
    ]
    np.testing.assert_allclose(ours, pd.read_csv(shared / "ames_knn_raw.csv"), rtol=1e-3)
    assert run.summary["settings"] == {"model.n_neighbors": 6}


@pytest.mark.parametrize(
    ("file", "target", "swept", "beaten"),
    [
        (
            "attrition.csv",
            "Attrition",
            ["resampling=none,smote,class_weight", "model=logistic"],
            0.75,
        ),
        ("cars.csv.gz", "price_usd", ["model=ridge", "model.alpha=1,10"], -4000),
    ],
)
def test_real_tables_need_only_a_path_and_a_target(shared, tmp_path, file, target, swept, beaten):
    run = sweep(tmp_path, swept, data=shared / file, target=target)
    assert set(run.results["status"]) == {"ok"}
    assert np.sign(beaten) * run.summary["holdout"] > beaten
