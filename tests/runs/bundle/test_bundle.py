"""A bundle reproduces after the originals are gone, and says what differs."""

import json
import re
import shutil
import sqlite3
import sys
from contextlib import chdir, closing
from importlib.metadata import version

import pandas as pd
import pytest

import runner
from runner.cli.main import main
from runner.errors import ConfigError, DataError, StoreError

SAMPLER = """
import numpy as np
import openpyxl
from sklearn.base import BaseEstimator
from bundled_noise import NOISE

class Jitter(BaseEstimator):
    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit_resample(self, X, y):
        noise = np.random.default_rng(self.random_state).normal(0, NOISE, X[y == 1].shape)
        return np.vstack([X, X[y == 1] + noise]), np.r_[y, y[y == 1]]
"""
QUICK = ("model=logistic", "report=false", "executor.workers=1")


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def made(tmp_path_factory, table):
    """The bundles of a study whose folder is gone, and its two tables, which have one name."""
    root = tmp_path_factory.mktemp("bundles")
    home, before = root / "home", list(sys.path)
    (home / "conf/resampling").mkdir(parents=True)
    (home / "conf/resampling/jitter.yaml").write_text("_target_: bundled_sampler.Jitter")
    (home / "conf/bundled_sampler.py").write_text(SAMPLER)
    (home / "bundled_noise.py").write_text("NOISE = 0.5\n")
    (root / "tables").mkdir()
    for seed, name in enumerate("ab"):
        (home / name).mkdir()
        table(rows=80, seed=seed).to_csv(home / name / "rows.csv", index=False)
        shutil.copy(home / name / "rows.csv", root / "tables" / f"{name}.csv")
    with chdir(home):
        study = runner.run(
            *(*QUICK, "resampling=none,jitter", "validation.folds=${hunter2}", "+hunter2=2"),
            f"dataset.path={home}/a/rows.csv,{home}/b/rows.csv",
            target="y",
            config_dir="conf",
            progress=False,
        )
        (home / "bundled_noise.py").write_text("NOISE = 9\n")
        assert runner.export(study, "bundle", root / "whole").notes == ()
        runner.export(study, "bundle", root / "hashes", with_data=False)
        study.scores.to_pickle(root / "scores")
    shutil.rmtree(home)
    sys.path[:] = before
    return root


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def bundle(made, tmp_path):
    return shutil.copytree(made / "whole", tmp_path / "moved")


def test_a_study_reproduces_elsewhere_with_the_bundles_own_code(made, bundle, tmp_path):
    (tmp_path / "bundled_noise.py").write_text("NOISE = 3\n")
    before = contents(bundle)
    found = runner.reproduce(bundle, "executor.workers=1", progress=False)
    assert found.matches and found.compared == 2 * 2 * 2 and found.changes == ()
    expected = pd.read_pickle(made / "scores")["roc_auc"]
    assert list(found.run.scores["roc_auc"]) == pytest.approx(list(expected))
    assert contents(bundle) == before


def test_it_holds_no_path_of_the_machine_and_pins_what_the_modules_import(made):
    for text in filter(None, contents(made / "whole").values()):
        assert str(made).encode() not in text and b"hunter2" not in text
    pins = (made / "whole/requirements.txt").read_text().split()
    assert all(re.fullmatch(r"[\w-]+==[\w.]+", pin) for pin in pins)
    wanted = ("scikit-learn", "openpyxl", "et-xmlfile")  # the last is openpyxl's own need
    assert {f"{name}=={version(name)}" for name in wanted} <= set(pins)
    assert not [pin for pin in pins if pin.startswith(("tabular-runner", "pytest"))]


@pytest.mark.parametrize(
    "path", ["data/rows.csv", "code/bundled_noise.py", "runs/1/config.yaml", "runs/0/scores.csv"]
)
def test_a_changed_or_missing_file_is_named_before_any_fit(bundle, path, capsys, tmp_path):
    (bundle / path).write_text((bundle / path).read_text() + "\n")
    assert main(["reproduce", str(bundle)]) == 1
    assert f"{path} has changed" in capsys.readouterr().out
    (bundle / path).unlink()
    assert runner.reproduce(bundle).differences == (f"{path} is missing",)
    assert not (tmp_path / "outputs").exists()


def test_other_scores_are_named_and_nothing_is_written_from_inside(bundle, capsys, monkeypatch):
    before = contents(bundle)
    monkeypatch.setattr("tempfile.tempdir", str(bundle.parent))
    with chdir(bundle):
        assert main(["reproduce", ".", "seed=5", "executor.workers=1"]) == 1
        with pytest.raises(ConfigError, match="inside the bundle"):
            runner.reproduce(".", output_dir="again")
    said = capsys.readouterr().out
    assert "in run 1, roc_auc differs" in said and "seed from 0 to 5" in said
    assert contents(bundle) == before


def test_tables_that_were_left_out_are_found_by_their_hashes(made, tmp_path):
    bundle, tables = made / "hashes", made / "tables"
    assert not list(bundle.glob("data*"))
    with pytest.raises(DataError, match=r"(?s)only the hash of data-2/rows\.csv.*--data"):
        runner.reproduce(bundle, data=tables / "a.csv")
    (tmp_path / "b.csv").write_text((tables / "b.csv").read_text().replace("yes", "no", 1))
    (wrong,) = runner.reproduce(bundle, data=[tables / "a.csv", "b.csv"]).differences
    assert "b.csv can't stand for data-2/rows.csv" in wrong
    assert main(["reproduce", str(bundle), "--data", str(tables), "executor.workers=1"]) == 0


def test_a_run_takes_its_test_folds_and_levels_files_along(table, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    table(rows=60, categories=True).to_csv(home / "train.csv", index=False)
    table(rows=30, categories=True, seed=1).to_csv(home / "test.csv", index=False)
    folds = pd.DataFrame({"row": range(60), "part": "train", "repeat1": [1, 2] * 30})
    files = {
        "folds.csv": folds.to_csv(index=False),
        "levels.json": json.dumps({"size": ["S", "L"]}),
    }
    edits = {
        "folds.csv": folds.assign(repeat1=[1, 1, 2, 2] * 15).to_csv(index=False),
        "levels.json": json.dumps({"size": ["L", "S"]}),
        "test.csv": table(rows=30, categories=True, seed=2).to_csv(index=False),
    }
    for name, text in files.items():
        (home / name).write_text(text)
    run = runner.run(
        *(*QUICK, "validation=predefined", "validation.path=home/folds.csv"),
        *("holdout=home/test.csv", "dataset.levels=home/levels.json", "output_dir=home/run"),
        path="home/train.csv",
        target="y",
        progress=False,
    )
    for name, text in edits.items():
        original = (home / name).read_text()
        (home / name).write_text(text)
        with pytest.raises(DataError, match=f"can't bundle.*{name.partition('.')[0]}"):
            runner.export(run, "bundle", "out")
        (home / name).write_text(original)
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
    with pytest.raises(StoreError, match="never overwritten"):
        runner.export(run, "bundle", "home")
    assert main(["export", "home/run", "bundle", "-o", "out"]) == 0
    shutil.rmtree(home)
    index = json.loads((tmp_path / "out/bundle.json").read_text())
    (scores,) = index["runs"][0]["holdout"].values()
    scores["roc_auc"] = 0.125
    (tmp_path / "out/bundle.json").write_text(json.dumps(index))
    found = runner.reproduce("out", "executor.workers=1", progress=False)
    (difference,) = found.differences
    assert difference.startswith("the holdout's roc_auc was 0.125") and found.changes == ()


def test_a_querys_rows_travel_without_the_database(table, tmp_path):
    pytest.importorskip("sqlalchemy")
    with closing(sqlite3.connect(tmp_path / "private.db")) as database:
        table(rows=60).to_sql("rows", database, index=False)
    query = {"dataset.url": f"sqlite:///{tmp_path}/private.db", "dataset.sql": "SELECT * FROM rows"}
    run = runner.run(*QUICK, query, target="y", output_dir="run", progress=False)
    runner.export(run, "bundle", "out")
    (tmp_path / "private.db").unlink(), shutil.rmtree("run")
    assert not any(b"private.db" in (text or b"") for text in contents(tmp_path / "out").values())
    found = runner.reproduce("out", "executor.workers=1", progress=False)
    assert found.matches and found.compared


def test_what_a_bundle_cannot_hold_is_said(sweep, table, tmp_path, monkeypatch):
    (tmp_path / "conf/model").mkdir(parents=True)
    (tmp_path / "conf/model/script.yaml").write_text("_target_: __main__.Mine")
    (tmp_path / "conf/model/filed.yaml").write_text(f"_target_: filed.Mine\nfile: {tmp_path}/conf")
    source = (
        "from sklearn.dummy import DummyClassifier\n"
        "class Mine(DummyClassifier):\n"
        "    def __init__(self, file=None):\n"
        "        super().__init__()\n"
        "        self.file = file\n"
    )
    (tmp_path / "filed.py").write_text(source)
    run = sweep(table(rows=60), "model=filed", config_dir="conf")
    (note,) = runner.export(run, "bundle", "out").notes
    assert "model.file is a path of this machine" in note
    script = {"__name__": "__main__"}
    exec(source, script)
    monkeypatch.setattr(sys.modules["__main__"], "Mine", script["Mine"], raising=False)
    run = sweep(table(rows=60), "model=script", config_dir="conf")
    with pytest.raises(ConfigError, match=r"uses __main__\.Mine"):
        runner.export(run, "bundle", "other")


def test_combinations_that_were_left_out_stay_out(sweep, table):
    swept = ("model=knn,tree", "scaler=minmax,none", "imputer=median,mean", "pair=[model,imputer]")
    run = sweep(table(rows=60), *swept, "exclude=[{model:knn,scaler:none}]")
    found = runner.reproduce(runner.export(run, "bundle", "out").folder, progress=False)
    assert found.matches and len(found.results) == 3
