"""Runs of the first release, on files that are now read differently or refused."""

import tarfile

import numpy as np
import pandas as pd
import pytest

import runner
from runner.errors import DataError, StoreError
from runner.runs.reopen import reopen
from tests.runs.pin_misread import ARCHIVE

FIXED = {
    "tick_box": "tick-box column",
    "offset": "local time",
    "row_names": "row names",
    "positive": "positive class",
    "period": "one label",
    "survey": "header rows",
}
QUIET = {"report": False, "progress": False}
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@pytest.fixture(autouse=True)
def unpacked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(filter="data")


@pytest.mark.parametrize("name", [*FIXED, "clean", "coded", "headerless"])
def test_it_keeps_its_own_rows_and_rules(name, tmp_path):
    stored = runner.export(name, "predictions").query("part == 'holdout'")
    scores = [column for column in stored if column.startswith("probability")] or ["prediction"]
    new = pd.read_csv(f"{name}.csv").iloc[stored["row"]]
    saved = runner.predict(name, new)
    assert saved[scores].to_numpy() == pytest.approx(stored[scores].to_numpy())
    exported = runner.export(name, "data").query("part == 'test'")
    assert sorted(exported["row"]) == sorted(stored["row"])
    # Fitted again from the file, the model is the one that the release saved.
    (tmp_path / name / "model.joblib").unlink()
    assert runner.predict(name, new)[scores].to_numpy() == pytest.approx(saved[scores].to_numpy())
    assert len(runner.compare(name).table) == 1


def test_a_refused_file_still_gets_its_report_and_predictions(tmp_path):
    runner.report("headerless", explain=["importance"], progress=False)
    assert (tmp_path / "headerless" / "explanations.json").is_file()
    assert len(runner.predict("headerless", "headerless.csv")) == 59


@pytest.mark.parametrize(("name", "words"), FIXED.items())
def test_reproduce_names_the_fix_and_resume_refuses(name, words):
    again = runner.reproduce(name, "validation.split_copies=true", **QUIET)
    fixes = [change for change in again.changes if change.startswith("a fault was fixed")]
    if name == "survey":  # The row had no target, so it was never scored.
        assert again.matches
    else:
        assert not again.matches and len(fixes) == 1 and words in fixes[0]
    with pytest.raises(StoreError, match=words):
        runner.resume(name, "model=baseline", **QUIET)


def test_a_run_that_no_fix_touches_reproduces_and_resumes():
    assert runner.reproduce("clean", **QUIET).matches
    assert len(runner.resume("clean", "model=baseline", **QUIET).results) == 2


@pytest.mark.parametrize(
    ("name", "question", "answer"),
    [
        ("coded", "-200", "dataset.not_missing=[-200]"),
        ("headerless", "no header", "dataset.header=true"),
    ],
)
def test_an_old_config_is_asked_the_new_question(name, question, answer):
    with pytest.raises(DataError, match=question):
        runner.reproduce(name, **QUIET)
    assert runner.reproduce(name, answer, **QUIET).matches
    assert len(runner.resume(name, answer, "model=baseline", **QUIET).results) == 2


def test_other_rows_are_never_taken_for_the_runs_own(tmp_path):
    run = runner.load("clean")
    run.manifest["data"]["rows"] += 1
    with pytest.raises(DataError, match="no longer gives the rows"):
        reopen(run)
    run = runner.load("clean")
    run.truth.values[:] = np.roll(run.truth.values, 1)
    with pytest.raises(DataError, match="no longer gives the target"):
        reopen(run)
