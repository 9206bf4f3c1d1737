"""Each distinct step is fitted once per fold, and `plan` says so beforehand."""

from collections import Counter

import pytest
from sklearn import ensemble, impute, linear_model, neighbors, preprocessing

import runner
from runner.config.arguments import parse_arguments
from runner.engine.divide import divide
from runner.engine.jobs import ScoreJob
from runner.engine.plan import grow
from runner.engine.prepare import compose, prepare
from runner.steps.shortcuts import members
from tests.probes import write_options
from tests.sweeps import mixed_table, sweep

COUNTED = [
    impute.SimpleImputer,
    impute.KNNImputer,
    preprocessing.StandardScaler,
    preprocessing.RobustScaler,
    neighbors.KNeighborsRegressor,
    ensemble.RandomForestRegressor,
    ensemble.HistGradientBoostingRegressor,
    linear_model.Ridge,
]
SWEEP = [
    "imputer=median,knn",
    "scaler=standard,robust",
    "model=knn,random_forest,gradient_boosting,ridge",
    "model.n_neighbors=2,3,4",
    "model.n_estimators=2,4",
    "model.max_iter=2,4",
]


def prepared(*overrides):
    request = parse_arguments(overrides, mixed_table("regression"), {"target": "y"})
    return prepare(compose(request, None, None)[0], request)


def test_one_fold_fits_each_distinct_step_once(monkeypatch):
    fits = Counter()
    for owner in COUNTED:

        def counting(self, *args, _fit=owner.fit, **kwargs):
            fits[type(self).__name__] += 1
            return _fit(self, *args, **kwargs)

        monkeypatch.setattr(owner, "fit", counting)

    def drawing(forest, *args, _draw=members.for_forest):  # a forest is grown without its `fit`
        fits[type(forest).__name__] += 1
        return _draw(forest, *args)

    monkeypatch.setattr(members, "for_forest", drawing)
    events = []
    for overrides in (
        SWEEP[:2] + ["model=ridge", "model.alpha=1,2,3"],
        SWEEP[:2] + ["model=knn,random_forest,gradient_boosting", *SWEEP[3:]],
    ):
        setup = prepared(*overrides)
        ScoreJob(setup.candidates.grid, setup.folds.splits[0]).run(setup.workspace, events.append)
    results = [result for event in events for result in getattr(event, "results", ())]
    assert [result.error for result in results] == [None] * (12 + 28)
    assert [getattr(event, "label", None) for event in events].count("encoder=onehot") == 2 * 1
    assert fits == {
        "SimpleImputer": 2 * 1,
        "KNNImputer": 2 * 1,
        "StandardScaler": 2 * 2,
        "RobustScaler": 2 * 2,
        "KNeighborsRegressor": 4,
        "RandomForestRegressor": 4,
        "HistGradientBoostingRegressor": 4,
    }


def test_a_whole_run_fits_what_plan_says(tmp_path):
    log = tmp_path / "fits"
    keys = {
        "config_dir": write_options(tmp_path / "conf"),
        "scaler": "counted",
        "scaler__by": [0, 1],
        "scaler__log": log,
        "model": "probe",
        "model__alpha": [1, 2, 3],
        "model__log": log,
        "dataset": "diabetes",
        "executor__workers": 1,
    }
    fits = runner.plan(**keys).fits.set_index("step")
    assert not log.exists()
    sweep(tmp_path / "run", refit=False, **keys)
    counts = Counter(line.split()[0] for line in log.read_text().splitlines())
    assert counts == {"shift": 2 * 5, "ok": 6 * 5}
    assert fits.loc["scaler"].tolist() == [30, 10, 20]
    assert fits.loc["model"].tolist() == [30, 30, 0]


@pytest.mark.parametrize("parts", [1, 2, 3, 50])
def test_dividing_loses_no_candidate_and_keeps_shortcuts_whole(parts):
    setup = prepared(*SWEEP)
    tree = grow(map(setup.workspace.registry.recipe, setup.candidates.grid))
    pieces = divide(tree, parts, {})
    fits = [len(list(grow(map(setup.workspace.registry.recipe, p)).leaves())) for p in pieces]
    assert sorted(c.id for piece in pieces for c in piece) == sorted(
        c.id for c in setup.candidates.grid
    )
    assert sum(fits) == len(list(tree.leaves()))
    assert len(pieces) == min(parts, sum(fits))


def test_a_job_is_not_divided_when_its_shared_steps_dominate():
    setup = prepared("model=tree,svm")
    tree = grow(map(setup.workspace.registry.recipe, setup.candidates.grid))
    costs = {node.key: 5.0 for node in tree.below()} | {f.key: 0.01 for _, f in tree.leaves()}
    assert len(divide(tree, 2, costs)) == 1
