"""What a notebook shows."""

import pytest

import runner
from runner.errors import ConfigError

HOSTILE = "<b>$x$</b>"
ESCAPED = "&lt;b&gt;$x$&lt;/b&gt;"


def test_results_show_their_conclusions_and_keep_text_as_text(sweep, table, tmp_path):
    frame = table().rename(columns={"a": HOSTILE})
    base = sweep(frame.drop(columns=HOSTILE), model="logistic", note=HOSTILE)
    run = sweep(frame, model=["logistic", "baseline"], name=HOSTILE, refit=True)
    keys = {"report": False, "target": "y"}
    test = {"test": "welch", "test__value": HOSTILE, "test__by": "y"}
    shown = {
        "clearly ahead": run,
        "The change helped": runner.compare(base, run),
        "added column": runner.list_runs(tmp_path),
        "A study of 2 runs": sweep(frame, model="baseline", seed=[0, 1], note=HOSTILE),
        "It finds 2 clusters": sweep(frame, model="kmeans", model__n_clusters=2, note=HOSTILE),
        "Rows": runner.profile(frame, output_dir=tmp_path / "p", **keys),
        "odds_ratio": runner.diagnose(frame, output_dir=tmp_path / "d", **keys),
        "Welch": runner.hypothesis(frame, output_dir=tmp_path / "h", **test, **keys),
    }
    for words, result in shown.items():
        html = result._repr_html_()
        assert words in html and "<table" in html and ESCAPED in html, words
        assert HOSTILE not in html and "<img" not in html
    assert list(shown["The change helped"].figures()) == ["changes"]
    assert "<svg" in shown["Welch"].figure("null_distribution").svg
    (base.folder / "summary.json").unlink()
    assert "Unfinished" in base._repr_html_()


def test_a_run_without_a_report_has_figures_too(sweep, table):
    run = sweep(table("regression"), model="knn")
    figures = run.figures()
    assert set(figures) == {file.stem for file in (run.folder / "figures").iterdir()}
    assert figures._repr_html_().count("<img") == len(figures)
    assert run.figure("residuals").svg == (run.folder / "figures/residuals.svg").read_text("utf-8")
    with pytest.raises(ConfigError, match='Did you mean "residuals"'):
        run.figure("residual")
