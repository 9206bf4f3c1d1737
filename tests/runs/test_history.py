"""Names and notes, `runner runs`, and names in place of folders."""

import io
import json
import shutil

import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import FunctionTransformer

import runner
from runner.cli.main import main
from runner.errors import ConfigError, StoreError
from runner.runs.store.lock import locked
from tests.sweeps import ROOT, mixed_table

NOTE = "=A1, 'b' <i>$5 ${x} 007\nC:\\new\\"
KEYS = {"target": "y", "report": False, "progress": False, "executor__workers": 1}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    root, frame = tmp_path_factory.mktemp("week"), mixed_table("binary")
    frame.to_csv(root / "t.csv", index=False)
    wider = frame.assign(area=frame["size"] * frame["share"], count=frame["count"] + 1)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        runner.run(frame, model="logistic", name="007", note=NOTE, **KEYS)
        runner.run(wider, model="logistic", model__C=3, name="a,b/c", output_dir="own/x", **KEYS)
        words = "-m dataset=iris model=knn seed=0,1 name=seeds report=false executor.workers=1"
        assert main(words.split()) == 0
    return root


@pytest.fixture
def week(made, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(made, tmp_path / "week"))
    return tmp_path / "week"


def test_the_list_says_what_changed_newest_first(week):
    table = runner.list_runs()
    assert table["name"].tolist() == ["seeds", "seeds", "a,b/c", "007"]
    assert table["data"].tolist() == ["iris", "iris", "DataFrame", "DataFrame"]
    assert table["changes"][0] == "seed=1 (was 0)"
    assert table["changes"][1].startswith("other data: iris; model=knn (was logistic)")
    assert table["changes"][2] == "added column area; changed column count; model.C=3 (was 1.0)"
    first, summary = table.iloc[-1], runner.load("007").summary
    assert (first["note"], first["state"], first["winner"]) == (NOTE, "finished", "logistic")
    assert (first["cv"], first["holdout"]) == (summary["cv"], summary["holdout"])


def test_filters_and_formats(week, capsys):
    def printed(*words):
        assert main(["runs", *words]) == 0
        return capsys.readouterr().out

    assert runner.list_runs(name="A,*")["run"].tolist() == ["own/x"]
    assert len(runner.list_runs("outputs", data="frame", since="2020-01-01")) == 1
    assert runner.list_runs(task="regression").empty and len(runner.list_runs("seeds", top=1)) == 1
    assert pd.read_csv(io.StringIO(printed("--format", "csv")))["note"].iloc[-1] == f"'{NOTE}"
    assert json.loads(printed("--name", "007", "--format", "json"))[0]["note"] == NOTE
    assert r"\<i\>" in printed("--format", "markdown") and r"\$5" in printed("--format", "latex")
    assert "changed: seed=1 (was 0)" in printed() and printed("--state", "failed") == ""
    assert main(["runs", "--since", "soon"]) == main(["runs", "nowhere"]) == 2


def test_every_folder_is_a_row_with_its_state(week):
    def copy(name, **changes):
        folder = shutil.copytree(week / "own/x", week / "more" / name)
        described = json.loads((folder / "manifest.json").read_text()) | changes
        (folder / "manifest.json").write_text(json.dumps(described))
        return folder

    copy("newer", format=99)
    (copy("damaged") / "manifest.json").write_text("{")
    (copy("damaged store") / "store.sqlite").write_text("no database at all")
    (copy("damaged summary") / "summary.json").write_text("{}")
    for folder in (copy("interrupted"), copy("running"), copy("failed", failure="OSError")):
        (folder / "summary.json").unlink()
    shutil.copytree(ROOT / "tests/runs/pinned/run-1", week / "more/finished")
    (week / "more/app").mkdir()
    (week / "more/app/manifest.json").write_text('{"name": "a web app"}')
    with locked(week / "more/running"):
        table = runner.list_runs("more").set_index("run")
    assert len(table) == 8
    assert table["state"].to_dict() == {run: run[5:].split()[0] for run in table.index}
    assert table["winner"]["more/finished"] == "logistic resampling=none model.C=0.1"


def test_every_command_takes_a_name(week, capsys):
    assert main(["predict", "007", "t.csv"]) == main(["export", "own/last", "folds"]) == 0
    assert main(["diagnose", "007", "report=false"]) == main(["compare", "007", "a,b/c"]) == 0
    assert main(["reproduce", "007", "output_dir=again"]) == 0
    capsys.readouterr()
    again = runner.load("last")
    assert "The last run is again." in capsys.readouterr().err
    assert (again.folder.name, again.name, again.note) == ("again", None, NOTE)
    assert len(runner.load("seeds").runs) == 2
    with pytest.raises(StoreError, match='Did you mean "seeds"'):
        runner.report("seed")
    with pytest.raises(ConfigError, match="means the newest run"):
        runner.resume("007", name="last")


def test_a_name_that_is_used_twice_is_never_taken_in_silence(week, capsys):
    first = runner.load("007").folder
    (week / "own/x/data.parquet").unlink()  # a new name needs no data
    renamed = runner.resume("a,b/c", name="007", note="second")
    assert (renamed.note, renamed.config["note"]) == ("second", "second")
    assert runner.load("007").folder == renamed.folder
    assert f"Older ones: {first}" in capsys.readouterr().err
    runner.resume("seeds", name="007")
    with pytest.raises(StoreError, match='different runs are named "007"'):
        runner.load("007")
    first.rename("007")
    assert runner.load("007").note == NOTE


def test_a_process_finds_its_own_runs_anywhere(week, tmp_path):
    run = runner.run(data="t.csv", model="baseline", output_dir=tmp_path / "far", **KEYS)
    assert runner.load("last").folder == run.folder
    wider = runner.resume("last", model="logistic", note="widened", progress=False)
    assert wider.note == "widened"
    assert set(runner.load("007").results["id"]) < set(wider.results["id"])


def test_objects_show_their_parameters_and_their_edits(sweep, table, tmp_path):
    for by, c in [(1, 1.0), (1, 3), (2, 3)]:

        def shift(x, by=by):
            return x + by

        sweep(table(), transform=FunctionTransformer(shift), model=LogisticRegression(C=c))
    edited, changed, _ = runner.list_runs(tmp_path)["changes"]
    assert changed == "model.C=3 (was default)"
    assert edited == "edited shift"


def test_a_run_that_stops_on_an_error_has_failed_until_it_is_resumed(
    sweep, table, tmp_path, monkeypatch
):
    def full_disk(store):
        raise StoreError("the disk is full.")

    with monkeypatch.context() as patch, pytest.raises(StoreError, match="disk is full"):
        patch.setattr("runner.runs.sweep.finish.write_outputs", full_disk)
        sweep(table(), model="baseline")
    assert runner.list_runs(tmp_path)["state"].tolist() == ["failed"]
    assert "failure" not in runner.resume(tmp_path / "run0", progress=False).manifest
    assert runner.list_runs(tmp_path)["state"].tolist() == ["finished"]
