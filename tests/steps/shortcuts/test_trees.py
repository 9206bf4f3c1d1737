"""The shortcuts of trees give the library's answer, to the last bit."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from runner.spec import Candidate
from runner.steps.library_internals import tree_grower
from runner.steps.pipeline.objects import as_floats
from runner.steps.pipeline.recipe import Context
from runner.steps.pipeline.registry import Registry
from runner.steps.sharing import EarlierFits, SharedWork, earlier_or, shared
from runner.steps.shortcuts import binned
from runner.steps.shortcuts.models import shortcut_for
from runner.steps.shortcuts.stumps import SortedColumns
from runner.steps.table import ColumnBlock, FeatureTable
from tests.pipelines import engine_results
from tests.steps.shortcuts.test_shortcuts import step_of
from tests.steps.solvers.test_solvers import fitted, swept

FEW = {"n_estimators": 3}
PARTS = [{"use": "random_forest", **FEW}, {"use": "gradient_boosting", "max_iter": 2}]
EITHER = [
    ("tree", {"max_features": 0.5}),
    ("random_forest", FEW),
    ("random_forest", {**FEW, "min_samples_leaf": 3, "max_depth": 4}),
    ("extra_trees", FEW),
    ("bagging", {**FEW, "max_features": 0.7}),
    ("adaboost", {"n_estimators": 12}),
    ("gradient_boosting", {"max_iter": 3, "max_bins": 16, "min_samples_leaf": 3}),
    ("xgboost", {**FEW, "max_bin": 16}),
    ("catboost", {**FEW, "max_bin": 16, "max_depth": 3}),
    ("voting", {"estimators": PARTS}),
]
CASES = [
    *((task, *case) for task in ("classification", "regression") for case in EITHER),
    ("classification", "random_forest", {**FEW, "class_weight": "balanced"}),
    ("classification", "balanced_random_forest", {**FEW, "criterion": "entropy"}),
    ("classification", "balanced_bagging", {**FEW, "max_features": 4}),
    ("classification", "easy_ensemble", {"n_estimators": 1}),
]
NO_TWINS = ("extra_trees", "adaboost", "easy_ensemble")


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr("runner.steps.pipeline.model.FEWEST_ROWS", 0)
    with threadpool_limits(1):
        yield


def rows(kind, task, random):
    """Columns with ties, and a rare class. New rows lie between the old, and beyond them."""
    X = random.normal(size=(160, 4))
    X[:, 1:3], X[120:] = X[:, 1:3].round(), X[120:] * 3
    X[120:, 2] = X[120:, 2] / 6
    y = X[:120, 0] + X[:120, 1] + random.normal(0, 0.5, 120)
    if task == "classification":
        y = np.digitize(y, np.quantile(y, [0.6] if kind == "weights" else [0.5, 0.8, 0.95]))
    if kind == "missing":
        X[random.random(160) < 0.2, 0] = np.nan
    levels = 300 if kind == "sparse" else 2
    return X, sparse.csr_array(np.eye(levels)[random.zipf(1.5, 160) % levels]), y


def table(numbers, levels, roles):
    def block(values, prefix):
        names = tuple(f"{prefix}{at}" for at in range(values.shape[1]))
        return ColumnBlock(values, names, names)

    blocks = {"numeric": block(numbers, "x"), "encoded": block(levels, "c")}
    return FeatureTable(len(numbers), blocks, roles)


@pytest.mark.parametrize(("task", "name", "params"), CASES)
@pytest.mark.parametrize("kind", ["plain", "weights", "missing", "sparse"])
def test_each_scale_of_the_columns_gets_the_librarys_answer(task, name, params, kind):
    if name in ("xgboost", "catboost"):
        pytest.importorskip(name)
    random = np.random.default_rng(len(name + kind))
    takes_missing = name not in ("adaboost", "easy_ensemble")
    X, levels, y = rows("plain" if kind == "missing" and not takes_missing else kind, task, random)
    weighs = kind == "weights" and name not in ("easy_ensemble", "balanced_bagging")
    roles = {"weight": random.integers(1, 4, 120) / 2} if weighs else {}
    step = step_of(task, name, params)
    model = Registry(Context(task, {}, {}, {}, {}, seed=1)).recipe(Candidate((step,))).model
    shortcut, earlier, kept = shortcut_for(step), EarlierFits(), []
    for scaled in (X, np.exp(X / 2) - 3, -X):
        train, test = table(scaled[:120], levels[:120], roles), table(scaled[90:], levels[90:], {})
        work, ours = SharedWork(train, test), clone(model.estimator)
        work.earlier = earlier
        with work.active():
            fit = ours.prepare(train, y)
            (answer,) = shortcut.run(ours, fit, ours.matrix(test), [shortcut.setting(step)])
        theirs = clone(model.estimator).fit(train, y).prediction(test)
        np.testing.assert_array_equal(ours.read(*answer).values, theirs.values)
        np.testing.assert_array_equal(ours.read(*answer).scores, theirs.scores)
        kept.append(len(earlier.kept))
    if kind == "plain" and name not in NO_TWINS and "class_weight" not in params:
        assert 0 < kept[0] == kept[1] < kept[2]


@pytest.mark.parametrize("classes", [2, 5])
def test_sorted_columns_give_the_librarys_stump(classes):
    random, found = np.random.default_rng(classes), 0
    y = np.arange(200) % classes
    X = np.c_[random.normal(size=(200, 45)).round(1), random.random((200, 60)) < 0.3].astype("f4")
    columns, stump = SortedColumns.of(X, y), DecisionTreeClassifier(max_depth=1)
    grow = tree_grower(stump, X.shape[1], classes)
    for _ in range(40):
        weights = random.lognormal(0, 1, 200)
        ours = columns.stump(partial(grow, y=y, weights=weights, seed=0), weights)
        theirs = stump.fit(X, y, weights).tree_
        found += ours is not None
        if ours is not None:
            assert (ours.feature[0], ours.threshold[0]) == (theirs.feature[0], theirs.threshold[0])
    assert found > 35
    twice = SortedColumns.of(np.c_[X, -X], y)
    assert twice.stump(partial(grow, y=y, weights=weights, seed=0), weights) is None


FOREST = "model=random_forest model.n_estimators=3"
STACK = "model=stacking model.cv=2 model.estimators=[{use:random_forest,n_estimators:3}]"


@pytest.mark.parametrize(
    ("model", "room", "trees"), [(FOREST, 2**28, 6), (FOREST, 9000, 1), (STACK, 2**28, 18)]
)
def test_a_sweep_of_scalers_grows_each_tree_once_if_there_is_room(monkeypatch, model, room, trees):
    earlier = EarlierFits(room)
    monkeypatch.setattr("runner.engine.evaluate.EarlierFits", lambda: earlier)
    words = f"{model} scaler=standard,minmax encoder=ordinal"
    frame, setup = swept("classification", words)
    results, new = engine_results(setup), frame.iloc[setup.folds.splits[0].test].drop(columns="y")
    for candidate in setup.candidates.grid:
        expected = fitted(setup, candidate, frame).predict_proba(new)
        np.testing.assert_array_equal(results[candidate.id][0].prediction.scores, expected)
    assert len(earlier.kept) == trees  # of two folds


def test_every_fit_is_charged_what_it_would_take_alone(monkeypatch):
    """As a vote under two scalers and two weightings: its forest's answer is made of kept trees."""
    spent, earlier, charged = [], EarlierFits(), []
    monkeypatch.setattr("runner.steps.sharing.fit_time", lambda: sum(spent))

    def answer():
        spent.append(1)
        earlier_or("tree", lambda: spent.append(100), lambda _: 8, lambda _: spent.append(10))

    for rows in (object(), object()):
        work = SharedWork(rows)
        work.earlier = earlier
        for _ in range(2):
            before = sum(spent)
            with work.active():
                shared(rows, "answer", answer)
                shared(rows, "answer", answer)
            charged.append(sum(spent) - before + work.saved_seconds)
    assert (charged, sum(spent)) == ([101] * 4, 112)


def test_trees_are_not_kept_without_room_for_their_rows(monkeypatch):
    earlier = EarlierFits(1500)  # the 130 rows of three columns take 1,560 bytes
    monkeypatch.setattr("runner.engine.evaluate.EarlierFits", lambda: earlier)
    words = f"{FOREST} model.max_depth=1 scaler=standard,minmax encoder=ordinal"
    engine_results(swept("regression", words)[1])
    assert not earlier.kept


@pytest.mark.parametrize("bad", ["n_jobs=0", "max_depth=0", "random_state=-1"])
def test_a_forest_fails_where_the_library_would(bad):
    _, setup = swept("regression", f"{FOREST} model.{bad} encoder=ordinal")
    ((result, _),) = engine_results(setup).values()
    assert bad.partition("=")[0] in result.error


def test_one_fit_of_catboost_serves_every_size_with_its_own_categories():
    pytest.importorskip("catboost")
    frame, setup = swept("regression", "model=catboost model.n_estimators=2,5 encoder=native")
    train, test = frame.iloc[:200], frame.iloc[200:]
    small, large = (setup.workspace.registry.pipeline(c) for c in setup.candidates.grid)
    expected = [p.fit(train.drop(columns="y"), train.y).predict(test) for p in (small, large)]
    model, steps = clone(large[-1]), large[:-1]
    fit = model.prepare(steps.transform(train), train.y)
    assert fit.params["cat_features"]
    fit, new = replace(fit, X=as_floats(fit.X)), as_floats(model.matrix(steps.transform(test)))
    found = [values for values, _ in binned.catboost(model, fit, new, [2, 5])]
    np.testing.assert_allclose(found, expected, rtol=1e-12)
