import html
import json
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import root_mean_squared_error
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeRegressor

import runner
from runner.cli.main import main
from runner.errors import ConfigError, DataError, StoreError
from runner.reports.scripts import data_tables
from tests.runs.analysis.conftest import LABELS, ODD
from tests.sweeps import ENVIRONMENT, mixed_table, sweep

pytestmark = pytest.mark.filterwarnings("error:the report failed")


def reported(folder, *overrides, **keys):
    return runner.run(*overrides, output_dir=folder, progress=False, executor__workers=1, **keys)


def page(run):
    return html.unescape((run.folder / "report.html").read_text("utf-8"))


def figures(run):
    return {
        path.stem: [node.text for node in ElementTree.parse(path).findall(".//{*}text")]
        for path in run.folder.glob("figures/*.svg")
    }


def view(run):
    with run.store() as store:
        return store.results("holdout")[0].facts["view"]


def test_a_binary_sweep_has_every_part(odd_run):
    summary = odd_run.summary
    assert summary["corrected"]["low"] < summary["corrected"]["estimate"] <= summary["cv"]
    assert summary["baseline"] == 0.5 and summary["tied"][0] == summary["best"]
    assert summary["beats_baseline"] is True
    assert {row["resampling"] for row in summary["balancing"]} == {
        "none", "none, tuned threshold", "oversample"
    }  # fmt: skip
    assert set(figures(odd_run)) == {
        "leaderboard", "effects", "score_by_model_c", "roc", "precision_recall", "lift",
        "calibration", "confusion", "coefficients", "path", "learning_curve", "importance",
        "partial_dependence", "train_scores",
    }  # fmt: skip
    assert "view" not in summary["winner"]


def test_effects_csv_compares_values_at_their_best_on_the_other_folds(odd_run):
    scores = odd_run.scores.pivot(index="id", columns="fold", values="roc_auc")
    ways, best = odd_run.results.set_index("id")["resampling"], {}
    for way, own in scores.loc[odd_run.scores["id"].unique()].groupby(ways):
        best[way] = np.mean([own[k][own.drop(columns=k).mean(axis=1).idxmax()] for k in own])
    effects = pd.read_csv(odd_run.folder / "effects.csv").set_index("value")
    expected = best["oversample"] - best["none"]
    assert effects.loc["oversample", ["effect", "pairs"]].tolist() == pytest.approx([expected, 4])


def test_users_text_stays_text(odd_run):
    source, drawn = (odd_run.folder / "report.html").read_text("utf-8"), figures(odd_run)
    source = source.replace(data_tables(), "")
    assert "<b>" not in source and "<i>" not in source and ODD in page(odd_run)
    assert set(LABELS.values()) <= set(drawn["confusion"])
    assert all(ODD in drawn[name] for name in ("coefficients", "importance", "partial_dependence"))
    assert all(
        link[0] == "#" or link[:5] == "data:"
        for link in re.findall(r'(?:src|href)="([^"]*)', source)
    )


def test_importance_is_by_original_column(odd_run):
    found = json.loads((odd_run.folder / "explanations.json").read_text())[odd_run.summary["best"]]
    importance = found["importance"]["column"]
    assert set(importance) == {"size", ODD, "count", "colour", "shop"} and importance[0] == "size"
    assert found["train_scores"]["validation"] == pytest.approx(odd_run.summary["cv"])
    assert found["learning_curve"]["validation"][-1] == pytest.approx(odd_run.summary["cv"])
    size = found["partial_dependence"]["columns"][0]
    assert size["name"] == "size" and (np.diff(np.ravel(size["means"])) > 0).all()


def test_report_and_compare_run_none_of_the_runs_code(tmp_path):
    (tmp_path / "metric").mkdir()
    (tmp_path / "metric" / "mine.yaml").write_text(
        "_target_: sklearn.metrics.max_error\n_meta_: {better: lower}\n"
    )
    keys = {"data": mixed_table("regression"), "target": "y", "config_dir": tmp_path}
    run = sweep(tmp_path / "r", "model=ridge,baseline", "metric=mine", "refit=false", **keys)
    (run.folder / "model.joblib").write_bytes(b"not a pickle")
    script = (
        "import runner, sys; runner.report('r'); runner.compare('r', metric='huber');"
        "sys.exit('sklearn' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=ENVIRONMENT, check=True)
    assert run.summary["corrected"] is None and "code of your own" in page(run)
    assert run.summary["tied"]


def test_the_run_itself_corrects_a_users_metric(tmp_path):
    (tmp_path / "metric").mkdir()
    (tmp_path / "metric" / "mine.yaml").write_text(
        "_target_: tests.runs.analysis.test_report.mean_error\n_meta_: {better: lower}\n"
    )
    keys = {"data": mixed_table("regression"), "target": "y", "config_dir": tmp_path}
    run = reported(tmp_path / "r", "model=ridge", "metric=mine", "refit=false", **keys)
    corrected = run.summary["corrected"]
    assert corrected["estimate"] == pytest.approx(run.summary["cv"], rel=0.02)
    runner.report(run)
    assert run.summary["corrected"] == corrected


def mean_error(truth, predicted):
    return np.abs(truth - predicted).mean()


@pytest.mark.parametrize(
    ("task", "overrides", "corrected", "tied"),
    [
        ("regression", "validation=time_series explain=[learning_curve]", "time order", True),
        ("regression", "validation=bootstrap validation.repeats=4 holdout=0", None, True),
        ("regression", "dataset.group=g dataset.weight=w explain=[learning_curve]", None, True),
        ("regression", "search=race validation.folds=8", "race", True),
        ("regression", "validation.outer=2 refit=false", None, True),
        ("binary", "validation=loo metric=brier resampling=none,undersample", None, True),
        ("binary", "validation=split resampling=oversample,undersample", None, True),
        ("regression", "validation=split dataset.group=g", None, False),
        ("multiclass", "metric=f1 resampling=none,class_weight explain=[all]", None, True),
    ],
)
def test_every_scheme_gives_a_number_or_a_reason(tmp_path, task, overrides, corrected, tied):
    frame = mixed_table(task, 50 if "loo" in overrides else 150)
    if "dataset.group" in overrides:
        frame = frame.assign(g=frame.index // 3, w=frame.index % 4 + 0.5)
    models = "model=logistic,baseline" if task == "binary" else "model=ridge,baseline"
    run = reported(tmp_path / "r", models, overrides.split(), data=frame, target="y")
    summary = run.summary
    assert (summary["corrected"] is None) == (corrected is not None)
    assert corrected is None or corrected in summary["corrected_note"] in page(run)
    assert (summary["tied"] is not None) == tied
    assert ("Nested validation" in page(run)) == ("outer" in overrides)
    assert ("roc" in figures(run)) == (task != "regression" and "loo" not in overrides)
    assert ("learning_curve" in figures(run)) == ("explain" in overrides)
    plain = run.results.query("model == 'baseline' and status == 'ok'")
    if len(plain) == 1:
        assert summary["baseline"] == pytest.approx(plain[summary["metric"]].iloc[0])


def test_failures_are_listed_even_without_a_winner(tmp_path):
    keys = {"data": mixed_table("regression"), "target": "y"}
    run = reported(tmp_path / "r", "model=ridge", "model.alpha=-1,-2", **keys)
    assert "No winner" in page(run) and "model=ridge failed" in page(run)
    with pytest.raises(StoreError, match='status "failed"'):
        runner.report(run, candidate=run.results["id"][0])


def test_noise_is_not_taken_for_skill(tmp_path, capsys):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(80, 4)), columns=list("abcd"))
    frame.assign(y=random.permutation(80) % 2).to_csv(tmp_path / "t.csv", index=False)
    words = f"-m dataset.path={tmp_path}/t.csv dataset.target=y model=knn output_dir={tmp_path}/r"
    assert main([*words.split(), "model.n_neighbors=range(1,20)", "executor.workers=1"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "not shown to beat" in printed and "95% interval" in printed and "no skill" in printed


def test_coefficients_point_to_the_positive_class(tmp_path):
    frame = load_iris(as_frame=True).frame[50:].reset_index(drop=True)
    keys = {"data": frame, "target": "target", "holdout": 0}
    found = view(sweep(tmp_path / "r", "model=logistic", "dataset.positive=1", **keys))
    model = LogisticRegression().fit(scale(frame.iloc[:, :4]), frame["target"] == 1)
    expected = pd.Series(model.coef_[0], frame.columns[:4])[found["terms"]]
    assert found["functions"] == ["towards 1"]
    assert np.ravel(found["coefficients"]) == pytest.approx(expected.to_numpy(), abs=1e-3)


def test_the_path_and_the_baseline_agree_with_scikit_learn(tmp_path):
    frame = mixed_table("regression")[["share", "count", "y"]]
    run = reported(tmp_path / "r", "model=ridge", data=frame, target="y", holdout=0)
    path = json.loads((run.folder / "explanations.json").read_text())[run.summary["best"]]["path"]
    model = Ridge(path["values"][-1]).fit(scale(frame[path["terms"]]), frame["y"])
    assert path["coefficients"][-1] == pytest.approx(model.coef_)
    with run.store() as store:
        parts = [(frame.iloc[s.train], frame.iloc[s.test]) for s in store.splits("cv")]
    errors = [
        root_mean_squared_error(test["y"], DummyRegressor().fit(train, train["y"]).predict(test))
        for train, test in parts
    ]
    assert run.summary["baseline"] == pytest.approx(np.mean(errors))


def test_a_trees_rules_are_in_the_tables_own_units(tmp_path):
    frame = mixed_table("regression").dropna()[["size", "y"]]
    keys = {"data": frame, "target": "y", "holdout": 0}
    low, high = view(sweep(tmp_path / "r", "model=tree", "model.max_depth=1", **keys))["rules"]
    tree = DecisionTreeRegressor(max_depth=1).fit(frame[["size"]], frame["y"]).tree_
    assert low["when"] == f"size <= {tree.threshold[0]:.6g}"
    assert [low["prediction"], high["prediction"]] == pytest.approx(tree.value[1:].ravel())


def test_another_candidate_and_other_formats(odd_run, tmp_path):
    run = runner.load(shutil.copytree(odd_run.folder, tmp_path / "r"))
    (run.folder / "figures" / "mine.png").write_text("kept")
    tree = run.results.query("model == 'tree'")["id"].iloc[0]
    words = ["report", str(run.folder), "--candidate", tree, "--explain", "model"]
    assert main([*words, "--figures", "pdf"]) == 0
    assert "The tree's rules" in page(run) and run.summary == odd_run.summary
    names = {path.name for path in run.folder.glob("figures/*")}
    assert {"roc.pdf", "mine.png"} <= names and not {"roc.svg", "coefficients.pdf"} & names


def test_a_failing_report_loses_nothing_and_a_stale_one_goes(tmp_path, monkeypatch):
    keys = {"data": mixed_table("regression"), "target": "y"}
    monkeypatch.setattr("runner.runs.analysis.report.sweep_page", lambda found: 1 / 0)
    with pytest.warns(UserWarning, match="runner report"):
        run = reported(tmp_path / "r", "model=baseline", **keys)
    assert not run.failed and (run.folder / "model.joblib").exists()
    monkeypatch.undo()
    assert runner.report(run).exists()
    runner.resume(run, "model=ridge", report=False, progress=False)
    assert not (run.folder / "report.html").exists()


def test_an_unknown_analysis_is_refused_before_the_sweep(tmp_path):
    with pytest.raises(ConfigError, match='Did you mean "importance"'):
        reported(tmp_path / "r", "explain=[importanse]")
    assert not (tmp_path / "r").exists()


def test_a_config_saved_without_the_reports_keys_still_runs(odd_run, tmp_path):
    text = (odd_run.folder / "best.yaml").read_text("utf-8")
    older, count = re.subn(r"(?m)^(explain|figures):.*\n(- .*\n)*", "", text)
    (tmp_path / "old.yaml").write_text(older, "utf-8")
    again = runner.reproduce(tmp_path / "old.yaml", output_dir=tmp_path / "r", progress=False).run
    assert count == 2 and "roc" in figures(again)


def test_data_that_has_gone_costs_only_the_parts_that_need_it(tmp_path, monkeypatch):
    def gone(run):
        raise DataError("the data has changed")

    monkeypatch.setattr("runner.runs.analysis.explain.reopen", gone)
    run = reported(tmp_path / "r", "model=ridge", data=mixed_table("regression"), target="y")
    assert "coefficients" in figures(run) and "path" not in figures(run)
    with pytest.raises(DataError):
        runner.report(run, explain="importance")
    assert "coefficients" in figures(run)
