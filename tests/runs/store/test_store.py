"""A run's folder on other disks, with large arrays, and after a kill."""

import gzip
import os
import pickle
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import joblib
import numpy as np
import psutil
import pytest

import runner
from runner.files import write_text
from runner.runs.store import database, model_file, starting
from runner.runs.store.database import Store
from runner.runs.store.disks import is_local
from runner.spec import FoldResult, Prediction
from tests.sweeps import sweep

QUICK = {"dataset": "iris", "model": "tree", "validation__folds": 2, "executor__workers": 1}
GONE = 99_999_999
"""No process has this number."""


def mounted(monkeypatch, *mounts):
    found = [SimpleNamespace(mountpoint=str(at), fstype=kind, opts="rw") for at, kind in mounts]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: found)


@pytest.mark.parametrize(
    ("kind", "journal"), [("xfs", "wal"), ("nfs4", "delete"), ("lustre", "delete")]
)
def test_the_log_is_used_only_on_a_local_disk(tmp_path, monkeypatch, kind, journal):
    mounted(monkeypatch, ("/", "ext4"), (tmp_path, "tmpfs"), (tmp_path, kind), (f"{tmp_path}s", ""))
    with Store(tmp_path, write=True), closing(sqlite3.connect(tmp_path / "store.sqlite")) as other:
        assert other.execute("PRAGMA journal_mode").fetchone() == (journal,)
    assert is_local(tmp_path.parent)


def test_a_whole_run_on_a_network_disk_under_an_odd_name(tmp_path, monkeypatch):
    mounted(monkeypatch, ("/", "nfs"))
    run = runner.run(**QUICK, output_dir=tmp_path / "a?b#c %41", progress=False)
    assert runner.compare(run).table["rank"].tolist() == [1]


def test_a_reader_gets_past_a_write_that_was_killed(tmp_path):
    with Store(tmp_path, write=True) as store:
        store.set_meta(kept=1)
    killed = (
        "import os, sqlite3; c = sqlite3.connect('store.sqlite'); c.execute('PRAGMA cache_size=1');"
        "c.execute('INSERT INTO meta VALUES (1, zeroblob(1000000))'); os._exit(0)"
    )
    subprocess.run([sys.executable, "-S", "-c", killed], cwd=tmp_path, check=True)
    assert (tmp_path / "store.sqlite-journal").exists()
    with Store(tmp_path) as store:
        assert (store.meta("kept"), store.meta("1")) == (1, None)
        with pytest.raises(runner.RunnerError, match="readonly"):
            store.set_meta(kept=2)


def test_predictions_longer_than_a_row_may_be_are_stored_in_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "_PIECE_BYTES", 1000)
    random = np.random.default_rng(0)
    with Store(tmp_path, write=True) as store:
        store._connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 3000)
        for rows in (2000, 109, 110, 500, 3):
            made = Prediction(random.integers(0, 3, rows), random.random((rows, 3)), True, 4)
            store.add_results([FoldResult("c", "cv/1/1", {}, made)])
            (read,) = store.predictions("c", "cv").values()
            np.testing.assert_array_equal(read.values, made.values)
            np.testing.assert_array_equal(read.scores, made.scores)


def test_the_model_is_compressed_and_a_large_one_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(model_file, "_LARGE", 1000)
    monkeypatch.setattr(model_file, "_PIECE", 1000)
    run = sweep(tmp_path, **QUICK | {"model": "random_forest", "model__n_estimators": 30})
    packed = (tmp_path / "model.joblib").read_bytes()
    assert len(packed) < len(gzip.decompress(packed)) / 3
    assert "though it is compressed" in (tmp_path / "run.log").read_text()
    forests = [m[-1].estimator_ for m in (run.model, joblib.load(tmp_path / "model.joblib"))]
    assert joblib.hash(forests[0]) == joblib.hash(forests[1])
    assert len(pickle.dumps(forests[0])) > 10_000


def test_what_a_kill_left_half_written_is_removed(tmp_path):
    run = sweep(tmp_path / "run", **QUICK)
    left = [f".partial-{GONE}.model.joblib", ".123.model.joblib", f".partial-{GONE}.out.csv"]
    kept = [f".partial-{os.getppid()}.out.csv", ".2024.notes.csv"]
    for name in (*left, *kept):
        (run.folder / name).touch()
        (tmp_path / name).touch()
    runner.resume(run, progress=False)
    assert {path.name for path in run.folder.glob(".*")} - {".lock"} == set(kept)
    write_text("", tmp_path / "out.csv")
    assert {path.name for path in tmp_path.glob(".*")} == {*left[:2], *kept}


@pytest.mark.parametrize("written", [0, 1])
def test_a_study_killed_as_it_starts_resumes_every_seed(tmp_path, monkeypatch, written):
    write_json = starting.write_json

    def until_killed(value, path):
        if path == tmp_path / str(written) / "manifest.json":
            raise SystemExit
        write_json(value, path)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(starting, "write_json", until_killed)
        sweep(tmp_path, **QUICK, refit=False, seed=[0, 1, 2])
    study = runner.resume(tmp_path, progress=False)
    assert [run.config["seed"] for run in study.runs if run.finished] == [0, 1, 2]
    assert not list(tmp_path.glob(".*.json"))


def test_runs_that_have_not_begun_are_passed_over_by_compare_but_not_by_resume(tmp_path):
    study = sweep(tmp_path, **QUICK, refit=False, seed=[0, 1, 2, 3])
    for run in study.runs[1:]:
        (run.folder / "summary.json").unlink()
    (tmp_path / "1" / "store.sqlite").unlink()
    with closing(sqlite3.connect(tmp_path / "2" / "store.sqlite")) as store:
        store.executescript("DELETE FROM candidates; DELETE FROM results; DELETE FROM predictions")
    shutil.rmtree(tmp_path / "3")
    (tmp_path / "3").mkdir()
    for sources in ([tmp_path], sorted(tmp_path.glob("[0-9]"))):
        found = runner.compare(*sources)
        assert len(found.table) == 1 and "Unfinished runs" in " ".join(found.notes)
    assert len(runner.compare(tmp_path, pivot="dataset").table) >= 1
    with pytest.raises(runner.RunnerError, match=r"saved the settings of .*3\.\n.*Delete them"):
        runner.resume(tmp_path, progress=False)
