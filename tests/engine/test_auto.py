"""`+experiment=auto`. No test reads the real clock: they count trials, or set the time by hand."""

import sys

import numpy as np
import pandas as pd
import pytest

import runner
from runner import clock
from runner.engine.scheduler import Scheduler
from runner.engine.search.auto import budget
from runner.engine.search.auto.entries import FitCost
from runner.engine.search.auto.shape import TableShape
from runner.engine.search.auto.timed import TimedSearch
from runner.errors import ConfigError
from tests.examples import every_kind
from tests.pipelines import prepared
from tests.sweeps import by_candidate

AUTO = "+experiment=auto", "validation.folds=2"
UNTIMED = "search.seconds=null"


def entries(setup):
    return {candidate.settings["variant"].partition("(")[0] for candidate in setup.runnable}


def steps_of(setup, group):
    return {"+".join(step.name for step in c.of(group)) or "none" for c in setup.runnable}


def test_it_blends_resumes_and_reproduces(table, sweep, tmp_path):
    keys = *AUTO, UNTIMED, "search.trials=2", "scaler=robust", "metric=log_loss"
    run = sweep(table(categories=True), *keys, refit=True)
    first = set(run.results["id"][run.results["model"] != "blend"])
    assert set(run.results["model"]) == {"lightgbm", "logistic", "blend"}
    assert run.summary["corrected"]["estimate"] >= run.summary["cv"]
    run = runner.resume(run, "search.trials=3", progress=False)
    assert first < set(run.results["id"]) and set(run.results["status"]) == {"ok"}
    assert [each["name"] for each in run.config["search"]["tried"]][2:] == ["ranked_process"]
    again = runner.reproduce(run, output_dir=tmp_path / "again", progress=False)
    assert again.matches and again.run.summary["best"] == run.summary["best"]
    pd.testing.assert_frame_equal(by_candidate(again.run), by_candidate(run))
    singles = again.run.results["id"][again.run.results["model"] != "blend"]
    assert {again.run.candidate(name).of("scaler")[0].name for name in singles} == {"robust"}


def test_a_spent_budget_still_gives_a_model(table, sweep):
    frame = table("regression", signal=3)
    run = sweep(frame, *AUTO, "search.seconds=0.001", refit=True)
    assert len(run.config["search"]["tried"]) == 1
    assert np.corrcoef(run.model.predict(frame), frame.y)[0, 1] > 0.3


def test_a_fit_that_outlasts_the_budget_leaves_no_trace(table, sweep, monkeypatch):
    monkeypatch.setattr(clock, "elapsed", lambda: 0.0)
    monkeypatch.setattr(budget, "slowness", lambda: 1e-3)
    monkeypatch.setattr(budget.Budget, "load", 1.0)
    endless = "{use:mlp,max_iter:100000000,n_iter_no_change:100000000}"
    keys = f"model=logistic,{endless}", "search.candidates=null", "search.trials=2"
    keys += ("model.C=1.0", "model.alpha=0.1", "model.hidden_layer_sizes=[4]")
    run = sweep(table(), *AUTO, *keys, "search.seconds=0.6", "blend=false")
    assert list(run.results["model"]) == ["logistic"]
    assert [each["name"] for each in run.config["search"]["tried"]] == ["logistic"]


@pytest.mark.parametrize(
    ("folds", "fold_seconds", "fits"), [(20, 1.7, False), (20, 0.5, True), (3, 3.5, True)]
)
def test_a_candidate_slower_than_foreseen_is_kept_only_if_all_its_folds_fit(
    table, sweep, monkeypatch, folds, fold_seconds, fits
):
    passed = [45.0]

    def serve(scheduler, more):
        while job := more():
            seconds = fold_seconds if job.candidates[0].model.name == "tree" else 0
            passed.append(min(seconds, job.limit))
            if seconds > job.limit:
                scheduler.called_off.update((each.id, job.limit) for each in job.candidates)
            else:
                scheduler.evaluate(job.candidates, [job.split])

    monkeypatch.setattr(Scheduler, "serve", serve)
    monkeypatch.setattr(clock, "elapsed", lambda: sum(passed))
    monkeypatch.setattr(budget, "slowness", lambda: 1e-3)
    monkeypatch.setattr(budget.Budget, "load", 1.0)
    keys = "model=logistic,tree", "search.candidates=null", "search.trials=2", "blend=false"
    keys += ("search.seconds=60", f"validation.folds={folds}")
    run = sweep(table(), "+experiment=auto", *keys)
    assert sum(passed) <= 60
    assert set(run.results["model"]) == ({"logistic", "tree"} if fits else {"logistic"})


def test_an_interrupted_search_goes_on_where_it_was(table, sweep, monkeypatch, tmp_path):
    def finish(search, trial):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(TimedSearch, "_finish", finish)
        sweep(table(), *AUTO, UNTIMED, "search.trials=2", "model=logistic")
    before = pd.read_csv(tmp_path / "run0" / "results.csv").set_index("id")["fit_seconds"]
    after = runner.resume(tmp_path / "run0", progress=False).results.set_index("id")
    assert set(after["status"]) == {"ok"} and len(after) > len(before)
    np.testing.assert_allclose(after["fit_seconds"][before.index], before)


def test_a_short_budget_on_resuming_drops_nothing_that_was_scored(table, sweep):
    keys = "model=logistic", "blend=false", "search.trials=2"
    before = sweep(table(), *AUTO, UNTIMED, *keys)
    ids = set(before.results["id"])
    after = runner.resume(before, "resampling=oversample", "search.seconds=0.001", progress=False)
    assert ids < set(after.results["id"]) and len(after.results) == 2 * len(ids)


def test_past_the_list_it_varies_the_best(table, sweep):
    run = sweep(table(), *AUTO, UNTIMED, "search.trials=4", "model=knn,baseline", "blend=false")
    labels = sorted(variant.partition("_")[0] for variant in run.results["variant"])
    assert labels == ["baseline", "knn", "knn", "knn"]


def test_the_list_follows_the_table_and_the_metric(table):
    plain = entries(prepared(table(), *AUTO, target="y"))
    text = "dataset.types=[{column:remark,type:text}]"
    mixed = entries(prepared(every_kind("binary"), *AUTO, text, target="y", metric="f1"))
    assert mixed - plain == {"words", "thresholded", "target_statistics"}
    amounts = entries(prepared(table("regression"), *AUTO, target="y", metric="mae"))
    assert {"median", "multiplicative", "amounts"} <= amounts and "linear" not in amounts


def test_thousands_of_rows_get_larger_models_but_many_numbers_no_splined_network(table):
    frame = table(rows=5_000)
    large = entries(prepared(frame, *AUTO, target="y"))
    assert {"sloped", "curved_network", "deep_network"} <= large and "depthwise" not in large
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(len(frame), 30))).add_prefix("x")
    assert large - entries(prepared(frame.join(noise), *AUTO, target="y")) == {"curved_network"}


def test_gaussian_processes_are_left_out_for_hundreds_of_columns(table):
    frame = table("regression")
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(len(frame), 300))).add_prefix("x")
    narrow, wide = (entries(prepared(f, *AUTO, target="y")) for f in (frame, frame.join(noise)))
    assert narrow - wide == {"process", "ranked_process", "log_process", "ranked_log_process"}


def test_a_fits_cost_counts_rows_cells_numeric_columns_and_classes():
    shape = TableShape(
        9, columns=20, numbers=5, classes=4, levels=0, text=False, skew=0, least_target=0
    )
    cost = FitCost(seconds=1, per_numeric_column=2, per_million_rows=30, per_million_cells=4)
    assert cost.on(500_000, shape) == pytest.approx((1 + 10 + 15 + 40) * 2)


def test_overrides_take_the_place_of_the_entries_own(table):
    frame = table()
    frame.loc[:9, "a"] = np.nan
    keys = "model=lightgbm,tree", "encoder=ordinal", "resampling=none,smote", "model.num_leaves=5"
    setup = prepared(frame, *AUTO, *keys, target="y")
    assert len(setup.runnable) == len(setup.preview)
    assert steps_of(setup, "model") == {"lightgbm", "tree"}
    assert steps_of(setup, "encoder") == {"ordinal"}
    assert steps_of(setup, "resampling") == {"none", "smote"}
    assert {c.model.params.get("num_leaves") for c in setup.runnable} == {5, None}


def test_without_the_boosters_it_has_scikit_learns(table, monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    monkeypatch.setitem(sys.modules, "catboost", None)
    planned = runner.plan(table(), *AUTO, target="y").candidates
    assert planned["model"][0] == "gradient_boosting"
    skipped = planned[planned["status"] == "skipped"]
    assert set(skipped["model"]) == {"lightgbm", "catboost"}
    assert skipped["note"].str.contains("needs the boost extra").all()


@pytest.mark.parametrize(
    ("rows", "keys", "folds"),
    [
        (240, "search.seconds=60", 20),
        (240, "search.seconds=60 dataset.time=c", 5),
        (240, "search.seconds=2", 3),
        (240, "search.seconds=2 validation.folds=4", 4),
        (12, "search.seconds=4", 3),
        (20_000, "search.seconds=5", 1),
    ],
)
def test_the_folds_follow_the_size_and_the_time(table, rows, keys, folds):
    keys = AUTO[0], "model=logistic", "search.candidates=null", *keys.split()
    setup = prepared(table(rows=rows), *keys, target="y")
    assert len(setup.folds.splits) == folds
    assert setup.settings.validation.name == ("split" if folds == 1 else "kfold")


@pytest.mark.parametrize(
    ("key", "message"),
    [
        (UNTIMED, "would never end"),
        ("search.candidates.shallow.when.max_row=5", 'Did you mean "max_rows"'),
        ("search.candidates.mine.scaler=none", "search.candidates.mine names no model"),
        ("search.tried=[{name:shalow}]", 'Did you mean "shallow"'),
    ],
)
def test_mistakes_are_named(table, key, message):
    with pytest.raises(ConfigError, match=message):
        prepared(table(), *AUTO, key, target="y")
