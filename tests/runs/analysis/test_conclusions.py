"""What a run says at its end, against values worked out by hand or by scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_predict

import runner
from runner.cli.leaderboard import show
from tests.sweeps import mixed_table, sweep


def titled(run):
    return {verdict["title"]: verdict for verdict in run.summary["conclusions"]}


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ("metric=cost costs.false_positive=20 costs.false_negative=100", 0.7 * 20),
        ("metric=cost costs.false_positive=20 costs.false_negative=10", 0.3 * 10),
        ("metric=f1", 2 * 0.3 / 1.3),
        ("metric=precision", 0.3),
        ("metric=accuracy", 0.7),
        ("metric=brier", 0.3 * 0.7),
    ],
)
def test_no_skill_is_the_best_constant_decision(tmp_path, overrides, expected):
    keys = {"data": mixed_table("binary", 200), "target": "y", "holdout": 0}
    run = sweep(tmp_path / "r", "model=logistic", overrides.split(), **keys)
    assert run.summary["baseline"] == pytest.approx(expected)


def test_no_skill_in_absolute_error_is_the_median(tmp_path):
    frame = mixed_table("regression", 400).assign(y=lambda rows: np.exp(rows["y"]))
    run = sweep(tmp_path / "r", "model=ridge", "metric=mae", data=frame, target="y", holdout=0)
    by_median, by_mean = (
        (frame["y"] - centre).abs().mean() for centre in frame["y"].agg(["median", "mean"])
    )
    assert (
        run.summary["baseline"] == pytest.approx(by_median, rel=0.01) and by_median < 0.9 * by_mean
    )


@pytest.mark.parametrize("signal", [0.0, 0.15, 0.25, 0.35, 1.0])
def test_skill_and_the_tie_with_the_baseline_model_agree(tmp_path, table, signal):
    frame = table("regression", 300, signal=signal)
    run = sweep(tmp_path / "r", "model=linear,baseline", data=frame, target="y")
    plain = run.results.set_index("model")["id"]["baseline"]
    assert ("Skill" in titled(run)) == (plain in run.summary["tied"])
    assert {0.0: "Skill" in titled(run), 1.0: "Skill" not in titled(run)}.get(signal, True)
    assert run.summary["cheapest"] is None and "What mattered" not in titled(run)


def test_what_mattered_names_the_better_value(tmp_path):
    frame = mixed_table("regression", 400)
    run = sweep(
        tmp_path / "r", "model=knn,ridge,baseline", "model.n_neighbors=1,2", data=frame, target="y"
    )
    finding = titled(run)["What mattered"]["finding"]
    assert "model=ridge is better than knn (by " in finding and "baseline" not in finding


@pytest.mark.parametrize("ranking", ["rmse", "r2"])
def test_r2_on_small_folds_is_pooled_and_says_so(tmp_path, capsys, ranking):
    frame = mixed_table("regression", 40)[["share", "count", "y"]]
    run = sweep(tmp_path / "r", "model=ridge", metric=ranking, data=frame, target="y", holdout=0)
    with run.store() as store:
        cuts = [(split.train, split.test) for split in store.splits("cv")]
    pooled = r2_score(frame["y"], cross_val_predict(clone(run.model), frame, frame["y"], cv=cuts))
    row = pd.read_csv(run.folder / "results.csv").iloc[0]
    assert (row["r2_pooled"], row["r2"]) == pytest.approx((pooled, run.scores["r2"].mean()))
    assert run.summary["cv"] == pytest.approx(pooled if ranking == "r2" else row["rmse"])
    show(run)
    printed = capsys.readouterr().out
    assert (
        "r2 (pooled)" in printed
        and f"{pooled:.4f}" in printed
        and f"{row['r2']:.4f}" not in printed
    )
    compared = runner.compare(run, metric="r2").table
    assert compared["r2_pooled"][0] == pytest.approx(pooled)


def test_a_holdout_far_outside_the_interval_is_a_conclusion(tmp_path):
    train, test = mixed_table("regression", 300), mixed_table("regression", 80, seed=1)
    keys = {"data": train, "target": "y", "model": "ridge"}
    assert "Holdout" not in titled(sweep(tmp_path / "alike", holdout=test, **keys))
    test.loc[0, "share"] = 500
    verdict = sweep(tmp_path / "odd", holdout=test, **keys).summary["conclusions"][0]
    assert (verdict["title"], verdict["status"]) == ("Holdout", "warning")
    assert "far worse" in verdict["finding"]


def test_a_leak_leads_the_conclusions(tmp_path):
    frame = mixed_table("regression", 200).assign(refund=lambda rows: 2 * rows["y"])
    run = sweep(tmp_path / "r", "model=ridge", data=frame, target="y")
    assert '"refund"' in run.summary["conclusions"][0]["finding"]


def test_without_a_report_only_the_page_and_the_figures_are_missing(tmp_path, monkeypatch):
    keys = {"data": mixed_table("binary"), "target": "y", "model": ["logistic", "knn"]}
    run = sweep(tmp_path / "plain", **keys)
    before = run.summary
    assert before["corrected"] and (run.folder / "effects.csv").is_file()
    assert not (run.folder / "report.html").exists() and not (run.folder / "figures").exists()
    runner.report(run)
    assert run.summary == before

    bare = sweep(tmp_path / "bare", refit=False, **keys).summary
    assert bare["corrected"] is None and "conclusions" not in bare
    monkeypatch.setattr("runner.runs.analysis.findings._QUICK_WORK", 100)
    large = sweep(tmp_path / "large", **keys)
    assert large.summary["corrected"] is None
    assert "runner report" in titled(large)["Analysis"]["next_step"]


def test_the_saved_model_never_learns_from_a_test_file(tmp_path):
    train, test = mixed_table("regression"), mixed_table("regression", 40, seed=1)
    run = sweep(tmp_path / "r", "model=tree", data=train, target="y", holdout=test)
    assert runner.predict(run, test).attrs["scores"]["rmse"] == pytest.approx(
        run.summary["holdout"]
    )


def test_compare_and_the_report_find_the_same_ties(tmp_path):
    keys = {"data": mixed_table("binary", 300), "target": "y"}
    run = sweep(tmp_path / "r", "model=logistic,tree,knn", "model.n_neighbors=1,9,25", **keys)
    table = runner.compare(run).table
    assert table["id"][table["tied"]].tolist() == run.summary["tied"] != table["id"].tolist()


def test_a_correlation_has_a_no_skill_score(tmp_path):
    frame = mixed_table("binary")
    frame["y"] = np.random.default_rng(0).permutation(frame["y"])
    run = sweep(tmp_path / "r", "model=tree", metric="mcc", data=frame, target="y")
    assert run.summary["baseline"] == 0 and "Skill" in titled(run)


def test_conclusions_after_a_race_say_that_they_leave_its_losers_out(tmp_path):
    grid = ["model=logistic", "model.C=0.00001,0.0001,1,1.01"]
    frame = mixed_table("binary", 300)
    run = sweep(tmp_path / "r", grid, search="race", metric="log_loss", data=frame, target="y")
    assert "The race dropped 2 more." in titled(run)["Ties"]["finding"]
    assert "only the values that finished the race" in titled(run)["What mattered"]["finding"]


def test_the_summary_describes_the_model_that_a_resume_saved(tmp_path):
    mixed_table("binary").to_csv(path := tmp_path / "t.csv", index=False)
    keys = {"data": path, "target": "y", "model": "logistic", "threshold": "tuned", "metric": "f1"}
    on_all = sweep(tmp_path / "a", **keys).summary["chosen_threshold"]
    on_part = sweep(tmp_path / "b", refit=True, **keys).summary["chosen_threshold"]
    resumed = runner.resume(tmp_path / "a", "refit=true", progress=False)
    assert resumed.summary["chosen_threshold"] == on_part != on_all
