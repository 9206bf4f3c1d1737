"""What no option may depend on: how the labels are spelt, and the target's unit.

The options are found in conf/. Those that need the same settings share a sweep.
"""

from collections import defaultdict
from functools import cache

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from runner.config.library import Library
from runner.config.options import parameter_names, why_skipped
from runner.option import Option
from tests.examples import every_kind, example, step_options
from tests.pipelines import engine_results, prepared

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
QUICK = {"n_estimators": 4, "epochs": 2, "k": 2, "cv": 2, "max_iter": 20}
RENAMINGS = {
    "binary": {"churn": "yes", "stay": "no"},
    "multiclass": {"churn": 2, "pause": 0, "stay": 1},
}
"""Each changes the sorted order. That of three classes is not its own inverse."""
SEE_THE_TARGET = ("model", "resampling", "calibration", "selector", "encoder", "reducer")
HAVE_A_UNIT = {"target_transform=log1p", "target_transform=yeo_johnson"}
"""They add 1 to the target, by definition."""


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


@cache
def table(kind):
    return every_kind(kind)


def sweeps(task, model, left_out=()):
    library, together = Library(), defaultdict(list)
    for entry in step_options():
        group, name = entry.group, entry.option
        option = Option.parse(library.option(group, name))
        if why_skipped(group, option, task) or f"{group}={name}" in left_out:
            continue
        known = parameter_names(group, option, task)
        quick = [f"{group}.{key}={value}" for key, value in QUICK.items() if key in known]
        lines = example(group, name, model, *quick)
        settings = tuple(line for line in lines if not line.startswith(f"{group}="))
        together[group, settings].append(name)
    for (group, settings), names in together.items():
        choice = f"{group}={','.join(names)}"
        yield pytest.param([choice, *settings], id=choice)


def scores(frame, overrides):
    """Each candidate's, on one split of the rows that a holdout leaves."""
    keys = {"target": "y", "holdout": 0.1}
    scheme = [] if any("validation" in line for line in overrides) else ["validation=split"]
    setup = prepared(frame, *overrides, *scheme, **keys)
    found, results = {}, engine_results(setup)
    for candidate in setup.runnable:
        result = results[candidate.id][0]
        assert result.error is None
        name = " ".join([*map(str, candidate.steps), str(candidate.settings)])
        found[name] = {k: np.nan if v is None else v for k, v in result.scores.items()}
    return found


def assert_same_scores(found, expected):
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        assert found[name] == pytest.approx(values, rel=1e-9, nan_ok=True), name


def spellings():
    # Nearest neighbours have many ties, and a distance sees any change in a column.
    for sweep in sweeps("classification", "knn", ["resampling=class_weight"]):
        group = sweep.id.partition("=")[0]
        yield pytest.param("binary", *sweep.values, id=f"{sweep.id}-binary")
        if group in SEE_THE_TARGET:
            yield pytest.param("multiclass", *sweep.values, id=f"{sweep.id}-multiclass")
    for kind in RENAMINGS:
        yield pytest.param(kind, ["model=tree", "resampling=class_weight"], id=f"weights-{kind}")
    grouped = ["dataset.group=count", "validation=group", "validation.folds=2", "model=knn"]
    yield pytest.param("multiclass", [*grouped, "calibration=isotonic"], id="groups")


@pytest.mark.parametrize(("kind", "overrides"), list(spellings()))
def test_renaming_the_labels_changes_no_score(kind, overrides):
    frame = table(kind)
    renamed = frame.assign(y=frame["y"].map(RENAMINGS[kind]))
    assert_same_scores(scores(renamed, overrides), scores(frame, overrides))


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("binary", "model=xgboost,lightgbm model.scale_pos_weight=100 model.n_estimators=5"),
        ("binary", "model=voting model.estimators=[{use:xgboost,scale_pos_weight:9}]"),
        ("binary", "model=logistic model.class_weight={CHURN:5}"),
        ("binary", "model=baseline model.strategy=constant model.constant=CHURN"),
        ("binary", "model=bagging model.estimator={use:tree,max_depth:2,class_weight:{CHURN:9}}"),
        ("multiclass", "model=voting model.estimators=[{use:logistic,class_weight:{CHURN:9}}]"),
        ("multiclass", "model=baseline model.strategy=constant model.constant=STAY"),
        ("multiclass", "model=knn resampling=tomek resampling.sampling_strategy=[STAY,CHURN]"),
        ("multiclass", "model=knn resampling=smote resampling.sampling_strategy={CHURN:90}"),
        (
            "multiclass",
            "model=knn resampling=smote_enn resampling.cleaner.sampling_strategy=[STAY]",
        ),
        ("multiclass", "model=rusboost model.n_estimators=4 model.sampling_strategy={STAY:9}"),
        ("multiclass", "model=tree resampling=class_weight resampling.weights={STAY:9}"),
        (
            "multiclass",
            "model=knn selector=rfe selector.k=3 "
            "selector.estimator={use:logistic,class_weight:{STAY:50}}",
        ),
    ],
)
def test_a_label_in_a_parameter_follows_its_class(kind, settings):
    if "xgboost" in settings:
        pytest.importorskip("xgboost")
    frame, found = table(kind), []
    for names in ({label: label for label in frame["y"]}, RENAMINGS[kind]):
        spelt = settings.replace("CHURN", str(names["churn"])).replace("STAY", str(names["stay"]))
        found.append(scores(frame.assign(y=frame["y"].map(names)), spelt.split()))
    assert_same_scores(found[1], found[0])


def r2(frame, overrides):
    return {name: values["r2"] for name, values in scores(frame, overrides).items()}


@pytest.mark.parametrize("overrides", list(sweeps("regression", "ridge", HAVE_A_UNIT)))
def test_the_targets_unit_does_not_change_r2(overrides):
    """The units are powers of two, as a tree breaks its ties by the last digit."""
    frame = table("regression")
    expected = r2(frame, overrides)
    sees_target = overrides[0].partition("=")[0] in (*SEE_THE_TARGET, "target_transform")
    for unit in (2.0**-33, 2.0**27) if sees_target else (2.0**-33,):
        found = r2(frame.assign(y=frame["y"] * unit), overrides)
        assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    "settings",
    [
        "model=voting model.estimators=[lasso,elastic_net,svm,linear_svm,huber,sgd,tree]",
        "model=stacking model.estimators=[svm,ridge] model.final_estimator=lasso model.cv=2",
        "model=bagging,adaboost model.estimator=svm model.n_estimators=3",
        "model=ridge selector=rfe selector.k=2 selector.estimator=lasso,tree",
        "model=lasso,elastic_net,svm tune=true",
        "model=lasso,svm search=random search.trials=4",
        "model=lasso,svm,knn encoder=target target_transform=none,log",
    ],
)
def test_nor_does_it_for_parts_and_search_spaces(settings):
    def found(unit):
        frame = table("regression").assign(y=lambda rows: rows["y"] * unit)
        setup = prepared(frame, *settings.split(), "validation=split", target="y")
        vars(setup.candidates)["grid"] = setup.preview
        return [results[0].scores["r2"] for results in engine_results(setup).values()]

    np.testing.assert_allclose([found(2.0**-33), found(2.0**27)], [found(1)] * 2, atol=1e-3)
