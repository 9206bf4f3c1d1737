"""Runs that the first release made, whose folds a fix has since changed. Never make them again."""

import tarfile
from pathlib import Path

import pandas as pd
import pytest

import runner

QUIET = {"report": False, "progress": False}


@pytest.fixture
def old(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with tarfile.open(Path(__file__).parent / "released-runs.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


@pytest.mark.parametrize(
    ("name", "cause"), [("copies", "copies of a row stay"), ("periods", "equal numbers of rows")]
)
def test_the_fix_is_named_and_the_run_still_opens(old, name, cause):
    with pytest.raises(runner.RunnerError, match=f"a fault was fixed: .*{cause}"):
        runner.resume(old / name, **QUIET)
    again = runner.reproduce(old / name, **QUIET)
    (fix,) = (change for change in again.changes if "a fault was fixed" in change)
    assert cause in fix and not again.matches
    frame = pd.read_parquet(old / name / "data.parquet")
    model = runner.load(old / name).model
    assert len(runner.predict(old / name, frame)) == len(frame)
    assert model.fit(frame, frame.y).score(frame, frame.y) > 0.7
    assert len(runner.export(old / name, "data")) == len(frame)
    table = runner.compare(old / name, again.run.folder).table
    assert len(table) == 2 and "validation.split_copies" not in table


def test_the_old_folds_can_be_asked_for(old):
    key = "validation.split_copies=true"
    assert runner.reproduce(old / "copies", key, **QUIET).matches
    assert len(runner.resume(old / "copies", key, "model=baseline", **QUIET).results) == 2
