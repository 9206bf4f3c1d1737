import json
import shutil

import pytest

import runner
from runner.cli.main import main
from tests.probes import write_options
from tests.sweeps import mixed_table, sweep


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mixed_table("regression").rename(columns={"y": "1e3 ${y}"}).to_csv("table.csv", index=False)
    return sweep(
        tmp_path / "run",
        [
            "dataset.path=table.csv",
            "dataset.target=1e3 ${y}",
            "model=probe,knn",
            "model.alpha=1,10",
        ],
        ["model.n_neighbors=7", "imputer=[constant,mean],median", "scaler.columns=[size]"],
        config_dir=write_options(tmp_path / "conf"),
    )


def reproduce(*arguments, **keys):
    return runner.reproduce(*arguments, progress=False, **keys)


def test_a_run_reproduces_from_its_config_alone(run, tmp_path, monkeypatch):
    (tmp_path / "conf/model/probe.yaml").write_text("_target_: sklearn.dummy.DummyRegressor")
    (tmp_path / "conf/scaler/standard.yaml").write_text("_target_: sklearn.preprocessing.Binarizer")
    monkeypatch.chdir(tmp_path / "conf")
    again = reproduce(run.folder)
    assert (again.matches, again.compared, again.changes) == (True, 30, ())
    assert again.results.drop(columns="fit_seconds").equals(run.results.drop(columns="fit_seconds"))


def test_the_winner_and_any_other_candidate_run_alone(run):
    rows = run.results
    best = reproduce(run.folder / "best.yaml").results
    assert best[["id", "rmse"]].equals(rows[["id", "rmse"]][:1])
    last = reproduce(run, candidate=rows["id"].iloc[-1])
    assert (last.matches, last.compared) == (True, 5)
    named = sweep(None, config_dir=run.folder, config_name="best")
    assert named.results["rmse"][0] == rows["rmse"][0]


def test_changed_data_is_named_even_where_the_scores_hold(run, tmp_path):
    with (tmp_path / "table.csv").open("a") as file:
        file.write("\n")
    again = reproduce(run)
    assert not again.differences
    assert not again.matches
    assert "the data changed" in again.changes[0]


def test_an_edited_config_is_named(run):
    config = run.folder / "config.yaml"
    config.write_text(config.read_text().replace("seed: 0", "seed: 4"))
    again = reproduce(run)
    assert "rmse differs in 30 of 30" in again.differences[0]
    assert "seed from 0 to 4" in again.changes[-1]


def test_other_versions_are_named_but_equal_scores_still_match(run):
    manifest = run.manifest | {"versions": run.manifest["versions"] | {"numpy": "1.0"}}
    (run.folder / "manifest.json").write_text(json.dumps(manifest))
    again = reproduce(run.folder)
    assert again.matches
    assert "numpy 1.0 to" in again.changes[0]


def test_a_dataframe_travels_with_its_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sweep(tmp_path / "a", mixed_table("binary"), target="y", model="logistic")
    shutil.move(tmp_path / "a", tmp_path / "b")
    copy = reproduce(tmp_path / "b")
    shutil.rmtree(tmp_path / "b")
    assert copy.matches
    assert reproduce(copy.run).matches


def test_a_studys_folder_runs_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first = runner.diagnose(mixed_table("regression"), formula="y ~ size + colour", report=False)
    assert main(["reproduce", str(first.folder), "output_dir=again"]) == 0
    written = (first.folder / "coefficients.csv").read_text()
    assert (tmp_path / "again" / "coefficients.csv").read_text() == written
    assert (reproduce(first.folder).folder / "coefficients.csv").read_text() == written


def test_a_part_does_not_take_the_values_of_the_model_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    keys = {"model": "logistic", "model__C": 0.01, "selector__estimator": "logistic"}
    run = sweep(tmp_path / "run", dataset="wine", selector="rfe", selector__k=3, **keys)
    again = reproduce(run)
    assert (again.matches, again.changes) == (True, ())
