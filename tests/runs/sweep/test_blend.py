"""`blend=true`, from the command to the saved model."""

import shutil
from collections import Counter
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import f1_score, root_mean_squared_error

import runner
from runner.engine.refit import RefitJob
from runner.engine.scheduler import Scheduler
from runner.errors import ConfigError
from runner.stats.comparison.standing import likely_leak

QUIET = {"report": False, "progress": False}
UNLIKE = ("model=ridge,knn", "target_transform=none,log")


@pytest.fixture(scope="module")
def curved():
    """Neither a line nor neighbours fit it alone."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(300, 6)), columns=list("abcdef"))
    value = frame.sum(axis=1) + 1.5 * frame.a * frame.b + random.normal(size=300) / 3
    return frame.assign(y=value + 20)


@pytest.fixture(scope="module")
def run(curved, tmp_path_factory):
    folder = tmp_path_factory.mktemp("blend") / "run"
    return runner.run(curved, *UNLIKE, target="y", blend=True, output_dir=folder, **QUIET)


@pytest.fixture
def fits(monkeypatch):
    """The candidate and split of each final fit that the workers are given."""
    found, original = [], Scheduler.run

    def counting(self, jobs):
        found.extend((j.candidate.id, j.split.key) for j in jobs if isinstance(j, RefitJob))
        return original(self, jobs)

    monkeypatch.setattr(Scheduler, "run", counting)
    return found


def predicted(run, frame, **keys):
    return runner.predict(run, frame, progress=False, **keys)


def test_it_wins_and_its_model_is_the_weighted_mean_of_its_members(run, curved):
    blend, top = run.summary["blend"], run.results.iloc[0]
    assert (top["model"], top["id"]) == ("blend", blend["id"])
    each = [
        w * predicted(run, curved, candidate=n)["prediction"] for n, w in blend["weights"].items()
    ]
    model = joblib.load(run.folder / "model.joblib")
    assert model.predict(curved) == pytest.approx(sum(each).to_numpy())
    assert len(model[-1].members_) == len(model[-1].weights) > 1
    assert clone(model).fit(curved, curved.y).predict(curved) == pytest.approx(
        model.predict(curved)
    )


def test_its_scores_are_those_of_its_stored_predictions(run):
    table = runner.export(run, "predictions").fillna({"fold": 0}).groupby("fold")
    holdout, *folds = [root_mean_squared_error(t["actual"], t["prediction"]) for _, t in table]
    assert (run.summary["cv"], run.summary["holdout"]) == pytest.approx((np.mean(folds), holdout))


def test_the_conclusions_give_its_gain_members_and_costs(run):
    blend, scores = run.summary["blend"], run.results["rmse"]
    assert blend["single"] == run.results["id"][1]
    assert blend["low"] < blend["gain"] == pytest.approx(scores[1] - scores[0])
    assert blend["cost"]["bytes"] == (run.folder / "model.joblib").stat().st_size
    assert blend["cost"]["seconds"] > 0 and blend["single_cost"]["bytes"] < blend["cost"]["bytes"]
    assert {"Blend", "Cost"} <= {each["title"] for each in run.summary["conclusions"]}
    members = pd.read_csv(run.folder / "blend.csv").set_index("id")
    assert members["weight"].to_dict() == pytest.approx(blend["weights"])
    assert "blend" not in (run.folder / "effects.csv").read_text()


def test_best_yaml_gives_the_same_blend(run, curved, tmp_path):
    again = runner.reproduce(
        run.folder / "best.yaml", output_dir=tmp_path / "a", progress=False
    ).run
    assert (again.summary["best"], again.summary["cv"]) == (run.summary["best"], run.summary["cv"])
    assert (again.model.predict(curved) == run.model.predict(curved)).all()
    alone = runner.reproduce(
        run, candidate=run.summary["best"], output_dir=tmp_path / "b", progress=False
    )
    assert (alone.matches, alone.compared, alone.changes) == (True, 5, ())


def test_only_a_boosters_best_rounds_take_part_and_best_yaml_keeps_them_all(curved, tmp_path):
    keys = "model=ridge,lightgbm", "model.n_estimators=5,20,60", "model.learning_rate=0.9"
    run = runner.run(
        curved, *keys, target="y", blend=True, refit=False, output_dir=tmp_path / "run", **QUIET
    )
    results = run.results.set_index("id")
    best = results["rmse"].groupby(results["model"]).idxmin()
    assert set(run.summary["blend"]["weights"]) == {best["ridge"], best["lightgbm"]}
    again = runner.reproduce(run.folder / "best.yaml", output_dir=tmp_path / "a", progress=False)
    assert again.run.results.set_index("id")["rmse"].to_dict() == results["rmse"].to_dict()


def test_other_commands_take_it(run):
    table = runner.compare(run).table
    assert table["model"][0] == "blend" and "scaler" not in table
    assert "heaviest member" in runner.export(run, "data").attrs["notes"][0]


def test_a_finished_run_is_blended_and_widened_with_no_fit_made_twice(run, curved, sweep, fits):
    plain = sweep(curved, *UNLIKE, holdout=0.2, refit="all")
    single, seconds = plain.summary["best"], plain.results.set_index("id")["fit_seconds"]
    fits.clear()
    blended = runner.resume(plain, "blend=true", progress=False)
    assert blended.summary["best"] == run.summary["best"]
    assert blended.summary["blend"]["single"] == single and blended.summary["holdout_looks"] == 2
    assert blended.results.set_index("id")["fit_seconds"][seconds.index].equals(seconds)
    assert Counter(fits) == Counter(
        (name, split)
        for name in run.summary["blend"]["weights"]
        for split in ("holdout/1/1", "all/1/1")
    )
    fits.clear()
    runner.resume(plain, progress=False)
    assert not fits
    wider = runner.resume(plain, "model=svm", progress=False)
    assert list(wider.results["model"]).count("blend") == 1
    assert run.summary["best"] not in set(wider.scores["id"])
    unblended = runner.resume(plain, "blend=false", progress=False)
    assert "blend" not in unblended.summary and not (plain.folder / "blend.csv").exists()


def test_a_run_of_format_1_can_be_blended(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "pinned" / "run-1", tmp_path / "run")
    run = runner.resume(folder, "blend=true", progress=False)
    assert list(run.results["model"]).count("blend") == 1
    assert run.summary["blend"]["cost"] and run.summary["blend"]["single_cost"]


def test_nested_validation_blends_inside_each_outer_fold(curved, sweep):
    run = sweep(curved, *UNLIKE, "validation.outer=2", blend=True)
    nested, name = run.summary["nested"], run.summary["blend"]["id"]
    with run.store() as store:
        (outer, _), found = store.splits("outer2"), store.predictions(name, "outer2")
    assert nested["winners"][0]["id"] == name
    expected = root_mean_squared_error(curved.y[outer.test], found[outer.key].values)
    assert nested["scores"][0] == pytest.approx(expected)
    assert len(run.results) == 5


def test_it_takes_a_threshold_of_its_own(table, sweep):
    frame = table(share=0.15)
    models = "model=logistic,naive_bayes,linear_svm"
    run = sweep(frame, models, "threshold=tuned", metric="f1", blend=True)
    blend = run.summary["blend"]
    assert "leaves out 1 candidate without probabilities" in (run.folder / "run.log").read_text()
    new = predicted(run, frame, candidate=blend["id"])
    assert ((new["prediction"] == "yes") == (new["probability_yes"] >= blend["threshold"])).all()
    assert 0.05 < blend["threshold"] < 0.5
    folds = runner.export(run, "predictions", candidate=blend["id"]).groupby("fold")
    scores = [f1_score(t["actual"], t["prediction"], pos_label="yes") for _, t in folds]
    assert run.results.set_index("id")["f1"][blend["id"]] == pytest.approx(np.mean(scores))


def test_its_members_can_be_limited(run, curved, sweep):
    heaviest = next(iter(run.summary["blend"]["weights"]))
    limited = sweep(curved, *UNLIKE, f"blend_without=[{heaviest}]", blend=1).summary["blend"]
    assert len(limited["weights"]) == 1 and heaviest not in limited["weights"]


def test_the_model_has_a_column_though_it_is_not_swept(curved, sweep):
    results = sweep(curved, "model=knn", "model.n_neighbors=2,9", blend=True).results
    assert sorted(results["model"]) == ["blend", "knn", "knn"]


def test_one_candidate_and_clustering_have_no_blend(curved, sweep):
    run = sweep(curved, "model=ridge", blend=True)
    assert len(run.results) == 1 and "there is no blend" in (run.folder / "run.log").read_text()
    with pytest.raises(ConfigError, match="clustering has none"):
        sweep(curved, "model=kmeans", blend=True, target=None)


def test_on_noise_the_corrected_score_and_the_skill_allow_for_its_luck(sweep):
    random = np.random.default_rng(3)
    frame = pd.DataFrame(random.normal(size=(120, 8))).add_prefix("x").assign(y=["a", "b"] * 60)
    run = sweep(
        frame, "model=knn", "model.n_neighbors=1,3,5,9", "model.p=1,2", blend=True, refit=True
    )
    with run.store() as store:
        assert store.meta("blend")["leak"] > 0
    assert run.summary["beats_baseline"] is False and run.summary["corrected"]["low"] < 0.5
    assert likely_leak(0.1, 0.05) == 0.1 and likely_leak(0.01, 0.4) < 0.001


def test_a_preferred_blend_ranks_first_unless_a_single_candidate_is_clearly_ahead(sweep, table):
    frame = table("regression", rows=100, signal=0.2, seed=4)
    keys = {"model": ["ridge", "knn"], "model__alpha": [1, 30, 1000], "blend": True}
    plain = sweep(frame, **keys).results
    assert plain["model"][0] != "blend"
    run = sweep(frame, **keys, prefer_blend=True, refit=True, validation__outer=2)
    blend = plain[plain["model"] == "blend"].iloc[0]
    assert list(run.results["id"]) == [blend["id"], *plain["id"][plain["model"] != "blend"]]
    assert (run.summary["best"], run.summary["cv"]) == (blend["id"], blend["rmse"])
    assert len(run.model[-1].members_) == len(run.summary["blend"]["weights"])
    assert run.summary["corrected"]["estimate"] >= blend["rmse"]
    assert {winner["id"] for winner in run.summary["nested"]["winners"]} == {blend["id"]}
    assert "ranks first all the same" in str(run.summary["conclusions"])
    runner.report(run, progress=False)
    assert "ahead: a difference that may be" in (run.folder / "report.html").read_text("utf-8")

    # A classifier without probabilities can't be a member, and only it can find a ring.
    ring = frame.assign(y=np.hypot(frame.a, frame.b) > 1.1)
    models = ["svm", "logistic", "baseline"]
    run = sweep(ring, model=models, blend=True, prefer_blend=True)
    assert run.results["model"][0] == "svm"
