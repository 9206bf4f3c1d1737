"""`resume STUDY`: a study that was added to equals one whose command named everything."""

import shutil
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import runner
from runner.runs.sweep import execute
from tests.sweeps import ROOT, mixed_table, sweep

BARE = ("refit=false", "executor.workers=1", "validation.folds=2")


def resume(study, *overrides, **keys):
    return runner.resume(study, *overrides, progress=False, **keys)


def scores(study, keys=("dataset", "seed")):
    order = [*keys, "id", "fold"]
    table = study.scores.drop(columns="run").sort_values(order)
    return table.sort_index(axis=1).reset_index(drop=True)


def stamps(study):
    return {
        file: file.stat().st_mtime_ns for run in study.runs for file in run.folder.glob("[!.]*")
    }


def write_tables(folder, names):
    for seed, name in enumerate(names):
        mixed_table("binary", seed=seed).to_csv(folder / f"{name}.csv", index=False)


def test_new_data_sets_and_seeds_are_crossed_and_the_old_runs_left_alone(tmp_path):
    words = ("model=knn,tree", "model.max_depth=1,2", *BARE)
    study = sweep(tmp_path / "s", "dataset=iris,breast_cancer", *words)
    before = stamps(study)
    grown = resume(study, "dataset=diabetes", "seed=2", "executor.workers=1")
    whole = sweep(tmp_path / "whole", "dataset=iris,breast_cancer,diabetes", "seed=0,2", *words)
    pd.testing.assert_frame_equal(scores(grown), scores(whole))
    assert stamps(study) == before
    before = stamps(grown)
    assert stamps(resume(grown, "dataset=diabetes,iris", "seed=0,2")) == before


def test_a_new_file_is_read_as_the_others_were_and_an_option_as_it_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tables(tmp_path, "abcd")
    (tmp_path / "conf" / "dataset").mkdir(parents=True)
    (tmp_path / "conf" / "dataset" / "mine.yaml").write_text("name: file\npath: d.csv\ntarget: y\n")
    words = ("dataset.target=y", "dataset.drop=[shop]", "model=logistic", "metric=accuracy", *BARE)
    sweep("s", "dataset.path=a.csv,b.csv", *words, config_dir="conf")
    resume("s", "dataset.path=c.csv")
    resume("s", "dataset=mine,iris")
    study = resume("s", mixed_table("binary", seed=9))
    dropped = [run.config["dataset"]["drop"] for run in study.runs]
    assert dropped == [["shop"]] * 3 + [None] * 2 + [["shop"]]
    assert {run.summary["metric"] for run in study.runs} == {"accuracy"}
    names = runner.compare(study, pivot="dataset").table["dataset"].tolist()
    assert names == ["a.csv", "b.csv", "c.csv", "mine", "iris", "data.parquet"]
    assert len(resume("s", seed=1).runs) == 12


def test_a_moved_file_is_no_new_data_set_and_a_changed_one_takes_no_seed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tables(tmp_path, "ab")
    sweep("s", "dataset.path=a.csv", "dataset.target=y", "seed=0,1", "model=logistic", *BARE)
    shutil.move("a.csv", "moved.csv")
    shutil.move("b.csv", "a.csv")
    with pytest.raises(runner.RunnerError, match="the data has changed"):
        resume("s", "seed=2")
    study = resume("s", "dataset.path=moved.csv", "seed=2")
    assert [run.config["dataset"]["path"] for run in study.runs] == [
        str(tmp_path / "moved.csv")
    ] * 3


def test_a_test_file_goes_with_its_own_data_set(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tables(tmp_path, "abcd")
    sweep("s", "seed=0,1", "holdout=b.csv", "model=logistic", *BARE, path="a.csv", target="y")
    with pytest.raises(runner.RunnerError, match="holdout=FILE"):
        resume("s", "dataset.path=c.csv")
    study = resume("s", "dataset.path=c.csv", "holdout=d.csv")
    assert [run.config["holdout"][-5:] for run in study.runs] == ["b.csv"] * 2 + ["d.csv"] * 2


def test_a_plain_resume_finishes_an_interrupted_addition_and_widening(tmp_path, monkeypatch):
    study = sweep(tmp_path / "s", "dataset=iris,wine", "model=knn", *BARE)

    def interrupt(session):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(execute, "_work", interrupt)
        with pytest.raises(KeyboardInterrupt, match=f"runner resume {study.folder}$"):
            resume(study, "seed=1", "model=tree")
    whole = sweep(tmp_path / "whole", "dataset=iris,wine", "seed=0,1", "model=knn,tree", *BARE)
    pd.testing.assert_frame_equal(scores(resume(study)), scores(whole))


@pytest.mark.parametrize(
    ("overrides", "named"),
    [
        ("dataset=nonesuch model=tree", 'no option "nonesuch"'),
        ("dataset=digits validation.folds=3", "the folds changed"),
        ("seed=3", r"model.n_neighbors=\$\{seed\} depends on it"),
        ("dataset.drop=[alcohol]", "alcohol"),
    ],
)
def test_a_mistake_changes_nothing(tmp_path, overrides, named):
    study = sweep(
        tmp_path, "dataset=wine", "seed=1,2", "model=knn", "model.n_neighbors=${seed}", *BARE
    )
    before = {file: file.read_bytes() for file in tmp_path.glob("*/*.[cjy]*")}
    with pytest.raises(runner.RunnerError, match=named):
        resume(study, overrides.split())
    assert before == {file: file.read_bytes() for file in tmp_path.glob("*/*.[cjy]*")}


def test_runs_gathered_by_hand_each_get_the_new_data_set(tmp_path):
    for model in ("knn", "tree"):
        sweep(tmp_path / model, "dataset=iris", f"model={model}", *BARE)
    table = runner.compare(resume(tmp_path, "dataset=wine"), pivot="dataset").table
    assert table[["knn", "tree"]].notna().to_numpy().tolist() == [[True, True]] * 2


def test_a_single_run_is_told_how_to_become_a_study(tmp_path):
    run = sweep(tmp_path / "run", "dataset=iris", "model=knn", *BARE)
    for override in ("seed=1", "seed=1,2", "dataset=wine"):
        with pytest.raises(runner.RunnerError, match=r"make it a study: mkdir study && mv \S+run"):
            resume(run, override)


def test_a_run_of_the_release_takes_a_new_seed_in_a_study(tmp_path):
    shutil.copytree(ROOT / "tests" / "runs" / "pinned" / "run-1", tmp_path / "0")
    old, new = resume(tmp_path, "seed=0,7", "report=false", "refit=false").runs
    assert new.config["seed"] == 7 and set(new.results["id"]) == set(old.results["id"])
    assert len(runner.compare(tmp_path, pivot="dataset").table) == 1


def test_a_sweep_writes_the_page_and_it_is_kept_up_to_date(tmp_path):
    words = ("dataset=iris,wine", "model=baseline", *BARE)
    study = runner.run(*words, output_dir=tmp_path, progress=False)
    assert 'href="./1/report.html"' in (tmp_path / "report.html").read_text("utf-8")
    resume(study, "dataset=diabetes", "report=false")
    assert "diabetes" in (tmp_path / "report.html").read_text("utf-8")


def test_a_new_query_runs_on_the_studys_database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "t.db")) as database:
        mixed_table("binary").to_sql("t", database, index=False)
    keys = {"dataset__url": f"sqlite:///{tmp_path / 't.db'}", "dataset__sql": "select * from t"}
    study = sweep(tmp_path / "s", "seed=0,1", "model=logistic", *BARE, target="y", **keys)
    study = resume(study, dataset__sql="select * from t limit 80")
    assert [run.manifest["data"]["rows"] for run in study.runs] == [120, 120, 80, 80]
    assert len(runner.compare(study, pivot="dataset").table) == 2
