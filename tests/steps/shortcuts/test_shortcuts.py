"""One fit for many settings gives what the separate fits give."""

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from sklearn.base import clone

from runner.config.library import Library
from runner.config.options import make_step
from runner.option import Option
from runner.spec import Candidate
from runner.steps.pipeline.recipe import Context
from runner.steps.pipeline.registry import Registry
from runner.steps.shortcuts.models import shortcut_for
from runner.steps.table import ColumnBlock, FeatureTable

EITHER = [
    ("random_forest", {}),
    ("random_forest", {"max_samples": 0.5, "max_features": 1}),
    ("extra_trees", {}),
    ("bagging", {"max_features": 0.7}),
    ("bagging", {"estimator": "ridge"}),
    ("adaboost", {}),
    ("adaboost", {"estimator": "tree"}),
    ("gradient_boosting", {"min_samples_leaf": 3, "max_features": 0.5}),
    (
        "lightgbm",
        {"min_child_samples": 3, "subsample": 0.7, "subsample_freq": 1, "colsample_bytree": 0.5},
    ),
    ("lightgbm", {"min_child_samples": 100}),
    ("xgboost", {"subsample": 0.7, "colsample_bytree": 0.5}),
    ("catboost", {"rsm": 0.5, "max_depth": 2}),
    ("mlp_ensemble", {"hidden_layer_sizes": [4], "batch_size": 16}),
    ("knn", {}),
    ("knn", {"weights": "distance"}),
    ("knn", {"algorithm": "brute"}),
    ("knn", {"algorithm": "brute", "weights": "distance", "p": 1}),
]
BALANCED = ["balanced_random_forest", "balanced_bagging", "rusboost"]
CASES = [
    *((task, *case) for task in ("classification", "regression") for case in EITHER),
    *(("classification", name, {}) for name in BALANCED),
    ("classification", "easy_ensemble", {"estimator": {"use": "adaboost", "n_estimators": 2}}),
    ("regression", "ridge", {}),
]
LIBRARY = Library()


def step_of(task, name, params):
    return make_step(
        "model", Option.parse({**LIBRARY.option("model", name), **params}), task, LIBRARY
    )


def as_table(values, roles):
    names = tuple(map(str, range(values.shape[1])))
    return FeatureTable(len(values), {"numeric": ColumnBlock(values, names, names)}, roles)


@pytest.mark.parametrize(("task", "name", "params"), CASES)
@settings(max_examples=5, phases=[Phase.generate])
@given(
    seed=st.integers(0, 999),
    coarse=st.booleans(),
    classes=st.integers(2, 3),
    weighted=st.booleans(),
)
def test_each_setting_equals_its_own_fit(task, name, params, seed, coarse, classes, weighted):
    if name in ("lightgbm", "xgboost", "catboost"):
        pytest.importorskip(name)
    random = np.random.default_rng(seed)
    X = random.normal(size=(110, 90 if name == "ridge" and coarse else 4))
    X = X.round() if coarse else X  # whole numbers make duplicates and ties
    y = X[:80, 0] + random.normal(0, 0.5, 80)
    if task == "classification":
        y = np.digitize(y, np.quantile(y, [0.5, 0.8][: classes - 1]))
    weighs = weighted and name not in ("knn", "ridge", "easy_ensemble", "balanced_bagging")
    train = as_table(X[:80], {"weight": random.uniform(0.5, 2, 80)} if weighs else {})
    test = as_table(X[70:], {})
    step = step_of(task, name, params)
    shortcut, values = shortcut_for(step), [0.01, 1, 30.0] if name == "ridge" else [1, 2, 7]
    registry = Registry(Context(task, {}, {}, {}, {}, seed=seed))
    steps = [step_of(task, name, {**params, shortcut.parameter: v}) for v in values]
    models = [registry.recipe(Candidate((s,))).model.estimator for s in steps]
    largest = clone(models[-1])
    answers = shortcut.run(largest, largest.prepare(train, y), largest.matrix(test), values)
    for model, answer in zip(models, answers, strict=True):
        shared, alone = largest.read(*answer), clone(model).fit(train, y).prediction(test)
        np.testing.assert_allclose(shared.values, alone.values, rtol=1e-9, atol=1e-12)
        if task == "classification":
            np.testing.assert_allclose(shared.scores, alone.scores, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("lightgbm", {"boosting_type": "dart"}),
        ("xgboost", {"booster": "gblinear"}),
        ("xgboost", {"early_stopping_rounds": 3}),
        ("catboost", {"max_ctr_complexity": None}),
        ("catboost", {"model_shrink_rate": 0.1}),
        ("catboost", {"iterations": 9}),
        ("ridge", {"solver": "sag"}),
        ("ridge", {"alpha": 0}),
    ],
)
def test_no_shortcut_where_it_would_differ(name, params):
    assert shortcut_for(step_of("regression", name, params)) is None
