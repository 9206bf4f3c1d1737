"""What a sweep's page says first, and of each candidate."""

import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

import runner
from runner.cli.main import main
from tests.reports.pages import MARKUP, candidates_in, first_screen


def rerun(run, name, folder, monkeypatch):
    """The page's command, from another folder."""
    program, *words = shlex.split(f"{candidates_in(run)['command']} {name}")
    folder.mkdir()
    monkeypatch.chdir(folder)
    assert program == "runner" and main([*words, "report=false", "executor.workers=1"]) == 0
    return runner.load(next(folder.glob("outputs/*/*"))).results.set_index("id").loc[name]


def test_the_first_screen_has_the_pipeline_the_runner_up_and_the_metric(sweep, table):
    frame = table().assign(day=pd.date_range("2020", periods=12).repeat(20)[::-1])
    run = sweep(frame, model="lda", scaler=["minmax", "none"], holdout=0.25, refit=True)
    runner.report(run)
    words, (best, second) = first_screen(run), run.results.itertuples()
    assert f"model=lda scaler={best.scaler} ({best.id})" in words
    assert "Features dates Missing values median" in words and "Model lda" in words
    assert f"Runner-up Next is model=lda scaler={second.scaler} ({second.id})" in words
    assert "On 60 rows set aside" in words and words.count("95% interval") == 1
    assert 'the chance that a row of the class "yes" is ranked above' in words


@pytest.mark.parametrize(("repeated", "above"), [(2, False), (60, True)])
def test_only_a_grave_leak_stands_above_the_result(sweep, table, repeated, above):
    frame = table().assign(key=np.r_[np.arange(240 - repeated), np.arange(repeated)])
    run = sweep(frame, model="lda", dataset__id="key")
    runner.report(run)
    words = first_screen(run)
    assert (words.index("Possible leak") < words.index("The candidate is")) == above


@pytest.mark.parametrize("which", ["model == 'blend'", "model == 'lda'"])
def test_the_command_gives_the_candidates_score(marked_up_run, which, tmp_path, monkeypatch):
    own = marked_up_run.results.query(which).iloc[-1]
    again = rerun(marked_up_run, own["id"], tmp_path / "elsewhere", monkeypatch)
    assert again["roc_auc"] == pytest.approx(own["roc_auc"], rel=1e-8)


def test_an_object_is_written_out_and_runs_again(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    models = [make_pipeline(PolynomialFeatures(3), Ridge(alpha=7)), "linear"]
    keys = {"target": "y", "progress": False, "executor__workers": 1, "refit": False}
    run = runner.run(table("regression"), model=models, output_dir="relative", **keys)
    own, found = run.results.query("model != 'linear'").iloc[0], candidates_in(run)
    (parts,) = found["byId"][own["id"]]["steps"]
    step = ["".join(found["texts"][at] for at in part) for part in parts]
    assert step[1:3] == ["Pipeline", "steps=[PolynomialFeatures(degree=3), Ridge(alpha=7)]"]
    again = rerun(run, own["id"], tmp_path / "elsewhere", monkeypatch)
    assert again["rmse"] == pytest.approx(own["rmse"], rel=1e-8)


def test_the_title_names_the_data(marked_up_run, tmp_path):
    run = runner.run("dataset=iris", model="lda", output_dir=tmp_path / "r", progress=False)
    assert "<h1>species in iris</h1>" in (run.folder / "report.html").read_text("utf-8")
    assert ": y in a table from Python</h1>" in (marked_up_run.folder / "report.html").read_text(
        "utf-8"
    )


def test_fold_scores_are_those_of_the_run(marked_up_run):
    found = candidates_in(marked_up_run)
    for name, folds in marked_up_run.scores.dropna(subset="roc_auc").groupby("id"):
        expected = folds[found["metrics"]].to_numpy().T
        shown = np.array(found["byId"][name]["scores"], float)
        assert shown == pytest.approx(expected, rel=1e-5, nan_ok=True)
    assert f"drop=[{MARKUP}]" in found["texts"]
