"""Every option of every step group, for each supervised task that it serves.

The options are found in conf/, so a new one is tested as soon as its file is there. The engine is
held to the registry's own pipeline, and to one written by hand in by_hand.py.
"""

import ast
import pickle
from functools import cache
from pathlib import Path

import cloudpickle
import numpy as np
import pytest
from sklearn import metrics
from sklearn.base import clone
from sklearn.model_selection import cross_validate
from threadpoolctl import threadpool_limits

from runner.config.library import Library
from runner.config.options import parameter_names, tasks_of, why_skipped
from runner.option import Option
from tests import by_hand
from tests.examples import VARIANTS, every_kind, example, step_options
from tests.pipelines import engine_results, prepared

TASKS = {"regression": "regression", "binary": "classification", "multiclass": "classification"}
QUICK = {"n_estimators": 3, "epochs": 2, "steps": 5, "k": 1, "cv": 2}
LIBRARY = Library()


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


def defined(group, option):
    return Option.parse(LIBRARY.option(group, option))


def cases():
    for entry in step_options():
        node = defined(entry.group, entry.option)
        meta = node.meta
        for kind, task in TASKS.items():
            # Other steps treat three classes as they treat two, since they never see the target.
            sees_target = entry.group in ("model", "resampling", "calibration") or meta.tasks
            wanted = kind != "multiclass" or (sees_target and not meta.binary)
            if wanted and task in tasks_of(entry.group, node):
                name = f"{entry.group}={entry.option}-{kind}"
                yield pytest.param(entry.group, entry.option, kind, id=name)


def overrides(group, option, task):
    node = defined(group, option)
    if reason := why_skipped(group, node, task):
        pytest.skip(reason)
    known = parameter_names(group, node, task)
    quick = [f"{group}.{name}={value}" for name, value in QUICK.items() if name in known]
    model = "ridge" if task == "regression" else "logistic"
    return example(group, option, model, *quick, *VARIANTS.get(group, ()))


def plain_score(pipeline, X, y):
    predicted = pipeline.predict(X)
    if y.dtype == float:
        return metrics.root_mean_squared_error(y, predicted)
    return metrics.accuracy_score(y, predicted)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("group", "option", "kind"), list(cases()))
def test_option(group, option, kind):
    frame, metric = every_kind(kind), "rmse" if kind == "regression" else "accuracy"
    settings = overrides(group, option, TASKS[kind])
    setup = prepared(frame, settings, "validation.folds=2", target="y", metric=metric)
    X, y = frame.drop(columns="y"), frame["y"]
    new = X.head(6).assign(shop="never seen", share=[np.nan, -3, 0, 1, 9, 0.5])
    results = engine_results(setup)
    for candidate in setup.candidates.grid:
        assert candidate.skipped is None
        ours = results[candidate.id]
        assert [result.error for result in ours if result.error] == []
        plain = cross_validate(
            setup.workspace.registry.pipeline(candidate),
            X,
            y,
            cv=[(split.train, split.test) for split in setup.folds.splits],
            scoring=plain_score,
            error_score="raise",
            return_estimator=True,
        )
        np.testing.assert_allclose([r.scores[metric] for r in ours], plain["test_score"], 1e-8)
        saved = pickle.loads(cloudpickle.dumps(plain["estimator"][0]))
        if hasattr(saved, "predict_proba"):
            expected = saved.predict_proba(X.iloc[setup.folds.splits[0].test])
            np.testing.assert_allclose(ours[0].prediction.scores, expected, 1e-8, 1e-12)
        predicted = saved.predict(new)
        assert len(predicted) == len(new)
        assert np.isfinite(predicted).all() if y.dtype == float else set(predicted) <= set(y)


def written_for(group, option, task):
    return [case for case in all_written(task) if case.option == f"{group}={option}"]


@cache
def all_written(task):
    return list(by_hand.by_hand(task))


def cases_by_hand():
    for param in cases():
        group, option, kind = param.values
        for case in written_for(group, option, TASKS[kind]):
            name = "-".join([param.id, *case.settings.split()])
            yield pytest.param(case, kind, id=name)


CASES_BY_HAND = list(cases_by_hand())


@cache
def table(kind):
    return by_hand.awkward(every_kind(kind))


def predictions(pipeline, X, y, split):
    """For a split's test rows: the values or classes, and a classifier's score for each class."""
    fitted, new = clone(pipeline).fit(X.iloc[split.train], y[split.train]), X.iloc[split.test]
    if y.dtype == float:
        return fitted.predict(new), None
    if hasattr(fitted, "predict_proba"):
        return np.ravel(fitted.predict(new)), fitted.predict_proba(new)
    scores = fitted.decision_function(new)
    return fitted.predict(new), np.c_[-scores, scores] if scores.ndim == 1 else scores


@cache
def swept(kind, columns, *settings):
    """A sweep and its results, by ridge or logistic regression unless a model is set."""
    model = "ridge" if kind == "regression" else "logistic"
    latest = {line.partition("=")[0]: line for line in (f"model={model}", *settings)}
    frame = table(kind)[[*columns, "y"]]
    setup = prepared(frame, *latest.values(), "validation.folds=2", target="y")
    return setup, engine_results(setup)


def out_of_fold(case, kind):
    """The splits, and the engine's prediction for each.

    Options with the same settings are swept together, as composing costs more than fitting.
    """
    group, option = case.option.split("=")
    together = [
        other.option.removeprefix(f"{group}=")
        for other, its_kind in (param.values for param in CASES_BY_HAND)
        if other.option.startswith(f"{group}=")
        and (its_kind, other.columns, other.settings) == (kind, case.columns, case.settings)
    ]
    choice = f"{group}={','.join(together)}"
    setup, results = swept(kind, case.columns, choice, *case.settings.split())
    (candidate,) = (c for c in setup.candidates.grid if c.of(group)[0].name == option)
    assert candidate.skipped is None
    assert [result.error for result in results[candidate.id] if result.error] == []
    return setup.folds.splits, [result.prediction for result in results[candidate.id]]


def without_the_option(case, kind):
    group = case.option.partition("=")[0]
    others = [line for line in case.settings.split() if not line.startswith(f"{group}.")]
    (results,) = swept(kind, case.columns, *others)[1].values()
    return [result.prediction for result in results]


def alike(one, other):
    same_scores = one.scores is None or np.allclose(one.scores, other.scores)
    return same_scores and np.allclose(one.values, other.values)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("case", "kind"), CASES_BY_HAND)
def test_option_predicts_as_the_pipeline_written_by_hand(case, kind):
    X, y = table(kind)[list(case.columns)], table(kind)["y"].to_numpy()
    if kind != "regression":
        order = ["stay", "churn"] if kind == "binary" else list(dict.fromkeys(y))
        y, in_sorted = np.array([order.index(label) for label in y]), np.argsort(order)
    close = {"rtol": case.tolerance, "atol": case.tolerance / 100}
    splits, ours = out_of_fold(case, kind)
    for split, prediction in zip(splits, ours, strict=True):
        values, scores = predictions(case.pipeline, X, y, split)
        if scores is not None:
            np.testing.assert_allclose(prediction.scores, scores[:, in_sorted], **close)
            values = np.argsort(in_sorted)[values]
        np.testing.assert_allclose(prediction.values, values, **close)
    # An option that changes nothing on this table would pass whatever it did.
    assert all(map(alike, ours, without_the_option(case, kind))) == case.is_default


@pytest.mark.parametrize("case", all_written("clustering"), ids=lambda case: case.option)
def test_clusters_are_those_of_the_pipeline_written_by_hand(case):
    X = table("regression")[list(case.columns)]
    setup = prepared(X, case.option, *case.settings.split())
    ((result,),) = engine_results(setup).values()
    ours, expected = result.prediction.values, clone(case.pipeline).fit_predict(X)
    assert len(set(expected) - {-1}) > 1
    assert metrics.adjusted_rand_score(expected, ours) == 1
    np.testing.assert_array_equal(ours == -1, expected == -1)


def test_every_option_is_written_by_hand_or_has_a_reason():
    unwritten = set()
    for entry in step_options():
        group, option = entry.group, entry.option
        node = defined(group, option)
        served = set(tasks_of(group, node))
        # Preprocessing is compared under the supervised tasks, so only models under clustering.
        for task in served if group == "model" else served - {"clustering"}:
            written = written_for(group, option, task)
            installed = why_skipped(group, node, task) is None
            if not written and (installed or f"{group}={option}" in by_hand.NO_EQUIVALENT):
                unwritten.add(f"{group}={option}")
    assert unwritten == set(by_hand.NO_EQUIVALENT)
    for _, file in by_hand.NO_EQUIVALENT.values():
        assert (Path(__file__).parent / "steps" / file).is_file()


def test_the_pipelines_by_hand_import_nothing_of_ours():
    nodes = list(ast.walk(ast.parse(Path(by_hand.__file__).read_text())))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [
        alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names
    ]
    assert not {name.partition(".")[0] for name in modules} & {"runner", "tests"}
