import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_validate

import runner
from runner.errors import DataError
from runner.runs.reopen import reopen
from runner.runs.stored_results import StoredResults
from runner.validation.folds import InnerFolds
from runner.validation.layouts import RECORD
from tests.validation.test_splitters import every_cut

PREDICTORS = ["a", "b", "c"]


def copied(frame, rows=None, times=2):
    """Shuffled, with an id that tells the copies apart."""
    parts = [frame, *[frame[:rows]] * (times - 1)]
    both = pd.concat(parts).sample(frac=1, random_state=0, ignore_index=True)
    return both.assign(id=range(len(both)))


def assert_together(frame, cuts):
    for train, test in cuts:
        assert len(test) and not set(frame.a[train]) & set(frame.a[test])


def positions(setup):
    return [(train.tolist(), test.tolist()) for train, test in every_cut(setup)]


@pytest.mark.parametrize(
    "overrides",
    ["validation.repeats=2", "validation.shuffle=false", "validation=split", "validation=bootstrap"]
    + ["validation=loo metric=accuracy", "validation=time_series"],
)
@pytest.mark.parametrize("rows", [None, 12])
def test_no_cut_parts_a_row_from_its_copy(prepared, table, overrides, rows):
    frame = copied(table(rows=150, share=0.5), rows)
    setup = prepared(frame, *overrides.split())
    assert_together(frame, every_cut(setup))
    assert any(
        note.startswith(f"{2 * (rows or 150)} rows have a duplicate") for note in setup.folds.notes
    )


def test_nested_folds_keep_copies_together(prepared, table):
    frame = copied(table("regression"))
    outer = prepared(frame, "validation.outer=3").folds.outer
    assert_together(frame, [(s.train, s.test) for split, inner in outer for s in (split, *inner)])


def test_folds_of_copies_are_even_and_stratified(prepared, table):
    frame = copied(table(rows=500, share=0.1), 200, times=3)
    folds = prepared(frame).folds
    assert len(folds.holdout.test) == pytest.approx(180, abs=6)
    assert sorted(np.concatenate([s.test for s in folds.splits])) == folds.holdout.train.tolist()
    for split in folds.splits:
        assert len(split.test) == pytest.approx(144, abs=6)
        assert (frame.y[split.test] == "yes").mean() == pytest.approx(0.1, abs=0.03)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_copies_may_differ_in_their_target(prepared, table, task):
    frame = copied(table(task))
    frame["y"] = frame.y.sample(frac=1, random_state=1).to_numpy()
    assert_together(frame, every_cut(prepared(frame)))


def test_an_oversampled_class_has_too_few_distinct_rows(prepared, table):
    frame = table(rows=400, share=0.01).sort_values("y", ascending=False)
    with pytest.raises(DataError, match='class "yes" has 4 distinct rows'):
        prepared(copied(frame, 4, times=15), holdout=0)


@pytest.mark.parametrize("sites", [8, 200])
def test_copies_and_groups_are_both_kept(prepared, table, sites):
    frame = copied(table(rows=300, share=0.5), 40)
    frame["site"] = np.random.default_rng(0).integers(sites, size=len(frame))
    cuts = every_cut(prepared(frame, dataset__group="site"))
    assert_together(frame, cuts)
    assert not any(set(frame.site[train]) & set(frame.site[test]) for train, test in cuts)


def test_copies_are_kept_with_places_and_with_time(prepared, table):
    frame = copied(table(rows=300, share=0.5), 100)
    frame[["u", "v", "day"]] = np.random.default_rng(0).integers(100, size=(400, 3))
    assert_together(
        frame, every_cut(prepared(frame.drop(columns="day"), dataset__coordinates=["u", "v"]))
    )
    cuts = every_cut(prepared(frame, dataset__time="day", dataset__columns=PREDICTORS))
    assert_together(frame, cuts)
    assert all(frame.day[train].max() < frame.day[test].min() for train, test in cuts)


def test_a_panel_with_fixed_predictors_keeps_its_past(prepared, table):
    frame = pd.concat([table("regression", rows=40).assign(day=day) for day in range(8)])
    frame["y"] += np.random.default_rng(0).normal(size=320)
    assert (
        len(prepared(frame.reset_index(drop=True), dataset__time="day").folds.holdout.train) == 240
    )


def chance_tables(rows):
    random = np.random.default_rng(rows)
    a, b, c = (random.integers(levels, size=rows) for levels in (8, 10, 6))
    few = pd.DataFrame({"a": a, "b": b, "c": c})
    yield few
    yield few.assign(product=a * b, total=a + b + c, log=np.log1p(a), wave=np.sin(a * b + c))
    yield pd.get_dummies(few.astype(str), dtype=float)
    height, weight = random.normal([170, 70], [8, 10], (rows, 2)).round().T
    yield pd.DataFrame({"height": height, "weight": weight, "bmi": weight / height**2})
    yield pd.DataFrame(random.normal(size=(rows, 1)) + random.normal(0, 0.4, (rows, 20)) > 0)
    yield pd.DataFrame(random.exponential(size=(rows, 6)) * (random.random((rows, 1)) < 0.7))
    yield pd.DataFrame(random.normal(size=(10, 6))[b])


@pytest.mark.parametrize("rows", [300, 3000])
def test_repeats_by_chance_are_left_alone(prepared, rows):
    for at, frame in enumerate(chance_tables(rows)):
        score = frame.iloc[:, 0] / frame.iloc[:, 0].std() + np.sin(np.arange(rows) ** 2.0)
        frame = frame.rename(columns=str).assign(y=score if at % 2 else score > score.median())
        assert frame.drop(columns="y").duplicated().any()
        assert prepared(frame).folds.copies is None, list(frame)


def test_iris_keeps_its_folds(prepared):
    frame = load_iris(as_frame=True).frame.rename(columns={"target": "y"})
    assert positions(prepared(frame)) == positions(prepared(frame, "validation.split_copies=true"))


def test_a_common_row_is_no_copy_though_others_are(prepared, table):
    frame = table("regression", rows=400)
    frame.loc[200:, PREDICTORS] = 0.0
    frame = copied(frame, 100)
    setup = prepared(frame)
    for train, test in every_cut(setup):
        assert set(frame.a[train]) & set(frame.a[test]) == {0.0}


def test_copies_of_coarse_rows_are_known_by_their_target(prepared):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(4, size=(300, 3)), columns=PREDICTORS)
    frame = copied(frame.assign(y=random.normal(size=300)))
    for train, test in every_cut(prepared(frame)):
        assert not set(frame.y[train]) & set(frame.y[test])


def test_noise_copied_has_no_skill_and_is_drawn_by_record(sweep, table):
    frame = copied(table(rows=300, share=0.5, signal=0))
    keys = {"model": "knn", "model__n_neighbors": 1, "metric": "accuracy"}
    assert sweep(frame, "validation.split_copies=true", **keys).results.accuracy[0] > 0.85
    run = sweep(frame, **keys)
    assert run.results.accuracy[0] == pytest.approx(0.5, abs=0.08)
    with run.store() as store:
        stored = StoredResults(run, store)
        assert stored.out_of_fold.units[0] == stored.influences("accuracy", 1).data.units[0] == 300


@pytest.mark.parametrize(
    "step", ["calibration=sigmoid", "threshold=tuned", "encoder=target", "model=stacking"]
)
def test_the_plain_pipeline_keeps_copies_together_and_scores_the_same(
    sweep, table, step, monkeypatch
):
    frame = table(rows=120, categories=True)
    frame.loc[100:, [*PREDICTORS, "colour", "size"]] = 0.0, 0.0, 0.0, "red", "S"
    frame = copied(frame, 80)
    model = ["model.estimators=[logistic,tree]"] if step == "model=stacking" else ["model=logistic"]
    run = sweep(frame, step, *model, "validation.folds=2", metrics=["brier"], metric="f1")
    with run.store() as store:
        folds = [(split.train, split.test) for split in store.splits("cv")]
        pipeline = reopen(run).workspace.registry.pipeline(store.candidates()[0])
    cut, seen = InnerFolds.__call__, []

    def watched(self, target, roles, *count):
        seen.append((roles[RECORD], cut(self, target, roles, *count)))
        return seen[-1][1]

    monkeypatch.setattr(InnerFolds, "__call__", watched)
    X, y = frame.drop(columns="y"), frame.y
    plain = cross_validate(
        pipeline,
        X,
        y,
        cv=folds,
        scoring=lambda fit, X, y: np.mean((fit.predict_proba(X)[:, 1] - (y == "yes")) ** 2),
    )
    np.testing.assert_allclose(run.scores.brier, plain["test_score"], 1e-8)
    for (rows, _), (_, cuts) in zip(folds, seen, strict=True):
        values = frame.a.to_numpy()[rows]
        assert all(set(values[train]) & set(values[test]) <= {0.0} for train, test in cuts)


@pytest.mark.parametrize("model", ["gradient_boosting", "sgd", "mlp"])
def test_early_stopping_is_given_each_record_once(fitted, table, model):
    frame = table("regression", rows=100)
    keys = {"model": model, "model__early_stopping": True, "scaler": "none"}
    tripled = pd.concat([frame] * 3, ignore_index=True)
    once, thrice = (fitted(each, "model.max_iter=999", **keys) for each in (frame, tripled))
    assert thrice.predict(frame) == pytest.approx(once.predict(frame))


def test_a_profile_names_only_the_repeats_beyond_chance(table, tmp_path):
    few = next(chance_tables(300))
    for at, (frame, named) in enumerate([(few, False), (pd.concat([table()] * 2), True)]):
        found = runner.profile(frame.reset_index(drop=True), output_dir=tmp_path / str(at), plots=1)
        assert ("Repeated rows" in [verdict.title for verdict in found.verdicts]) == named
