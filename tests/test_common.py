"""Every option of every step group, for each supervised task that it serves.

The options are found in conf/, so a new one is tested as soon as its file is there.
"""

import pickle

import cloudpickle
import numpy as np
import pytest
from sklearn import metrics
from sklearn.model_selection import cross_validate
from threadpoolctl import threadpool_limits

from runner.config.library import Library
from runner.config.options import parameter_names, tasks_of, why_skipped
from tests.examples import VARIANTS, every_kind, example, step_options
from tests.pipelines import engine_results, prepared

TASKS = {"regression": "regression", "binary": "classification", "multiclass": "classification"}
QUICK = {"n_estimators": 3, "epochs": 2, "k": 1, "cv": 2}
LIBRARY = Library()


def cases():
    for entry in step_options():
        node = LIBRARY.option(entry.group, entry.option)
        meta = node["_meta_"]
        for kind, task in TASKS.items():
            # Other steps treat three classes as they treat two, since they never see the target.
            sees_target = entry.group in ("model", "resampling", "calibration") or "tasks" in meta
            wanted = kind != "multiclass" or (sees_target and not meta.get("binary"))
            if wanted and task in tasks_of(entry.group, node):
                name = f"{entry.group}={entry.option}-{kind}"
                yield pytest.param(entry.group, entry.option, kind, id=name)


def overrides(group, option, task):
    node = LIBRARY.option(group, option)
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
    with threadpool_limits(1):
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
