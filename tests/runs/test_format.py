"""Every released format opens whole. `pinned/run-N` was written by that format's release: never
make it again, and add a folder for each new format."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import runner
from runner.spec import FORMAT

STORED = Path(__file__).parent / "pinned"


@pytest.fixture(params=sorted(STORED.glob("run-*")), ids=lambda path: path.name)
def folder(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(request.param, tmp_path / "run")


def test_it_opens_with_the_tables_that_it_wrote(folder):
    run, written = runner.load(folder), pd.read_csv(folder / "results.csv")
    assert run.results["id"].tolist() == written["id"].tolist()
    assert run.results["roc_auc"].tolist() == pytest.approx(
        written["roc_auc"].tolist(), nan_ok=True
    )
    pd.testing.assert_frame_equal(run.scores, pd.read_csv(folder / "scores.csv"))


def test_it_compares_and_reports(folder):
    table = runner.compare(folder, metric="brier").table
    assert table["brier"].dropna().between(0, 0.5).sum() == 6
    runner.report(folder)
    assert runner.load(folder).summary["best"] in (folder / "report.html").read_text()


def test_it_reproduces(folder):
    again = runner.reproduce(folder, report=False, progress=False)
    assert (again.differences, again.matches, again.compared) == ((), True, 18)
    best = runner.reproduce(folder / "best.yaml", report=False, progress=False)
    assert best.run.summary["best"] == runner.load(folder).summary["best"]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_it_predicts(folder):
    run = runner.load(folder)
    with run.store() as store:
        rows = store.splits("holdout")[0].test
        (stored,) = store.predictions(run.summary["best"], "holdout").values()
    frame = pd.read_parquet(folder / "data.parquet").iloc[rows]
    assert run.model.predict_proba(frame) == pytest.approx(stored.scores)
    predicted = runner.predict(folder, frame)["prediction"]
    assert predicted.tolist() == [run.manifest["classes"][code] for code in stored.values]


def test_it_resumes_and_fits_only_what_is_new(folder):
    before = runner.load(folder).scores
    after = runner.resume(folder, "model=baseline", report=False, progress=False)
    assert after.manifest["format"] == FORMAT
    pd.testing.assert_frame_equal(after.scores.head(len(before)), before)
    assert (after.scores["roc_auc"][len(before) :] == 0.5).all() and len(after.scores) > len(before)
    assert runner.reproduce(folder, report=False, progress=False).matches


def test_a_newer_format_is_refused(folder):
    config = folder / "config.yaml"
    config.write_text(config.read_text().replace("format: ", "format: 9", 1))
    with pytest.raises(runner.RunnerError, match=r"(?s)has format 9\d.*Upgrade"):
        runner.reproduce(config)
    with closing(sqlite3.connect(folder / "store.sqlite")) as database:
        database.execute(f"PRAGMA user_version = {FORMAT + 1}")
    with pytest.raises(runner.RunnerError, match=f"written in format {FORMAT + 1}"):
        runner.compare(folder)
    (folder / "manifest.json").write_text(json.dumps({"format": FORMAT + 1}))
    with pytest.raises(runner.RunnerError, match=f"written in format {FORMAT + 1}"):
        runner.load(folder)
