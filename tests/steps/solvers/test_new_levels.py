"""A line without a penalty stays near the targets on rows unlike those that it was fitted on."""

from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import runner
from runner.runs.fixes import FIXES, fixes_of_candidates
from runner.runs.step_changes import by_least_slopes
from runner.steps.models.linear import LeastSquares
from tests.pipelines import prepared

NOISE = 2000
WITHOUT_QUICK = "{_target_:sklearn.linear_model.QuantileRegressor,alpha:0,solver:highs}"


@cache
def houses(rows):
    random = np.random.default_rng(rows)
    town, year = random.zipf(1.5, rows) % 40, random.integers(1990, 2020, rows)
    price = 2e5 + 500 * (year - 2005) + random.normal(0, NOISE, 40)[town]
    columns = {"town": [f"town {n}" for n in town], "year": year * 1.0}
    frame = pd.DataFrame(columns | {"y": price + random.normal(0, NOISE, rows)})
    return frame.assign(rate=np.r_[1.1, np.full(rows - 1, 0.1)])


@pytest.mark.parametrize(
    "overrides",
    [
        "model=quantile model.solver=highs,highs-ds,highs-ipm",
        "model=voting model.estimators=[quantile,linear]",
        f"model={WITHOUT_QUICK}",
    ],
)
def test_a_new_level_and_a_new_value_of_a_constant_are_predicted_near_the_rest(overrides):
    setup = prepared(houses(150), *overrides.split(), "scaler=standard,none", target="y")
    for candidate in setup.candidates.grid:
        for rows in (150, 520):
            X, y = houses(rows).drop(columns="y")[1:], houses(rows)["y"][1:]
            line = setup.workspace.registry.pipeline(candidate).fit(X, y)
            assert abs(line.predict(X.assign(town="new")) - y).mean() < 2 * NOISE
            np.testing.assert_allclose(line.predict(X.assign(rate=1.1)), line.predict(X))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_what_scaling_leaves_of_a_constant_gets_no_slope(form):
    random = np.random.default_rng(0)
    X = np.c_[np.full(150, 3e-17), random.normal(size=150), np.eye(9)[np.arange(150) % 9]]
    assert LeastSquares().fit(form(X), random.normal(2e5, NOISE, 150)).coef_[0] == 0


def test_the_fix_is_named_for_quantile_regression_without_a_penalty():
    (fix,) = (fix for fix in FIXES if fix.touches is by_least_slopes)
    models = "model=quantile,ridge,voting model.alpha=0,0.1 model.estimators=[quantile,ridge]"
    grid = prepared(houses(150), *models.split(), target="y").candidates.grid
    touched = [c.model for c in grid if fix.touches(SimpleNamespace(), c)]
    assert {(m.name, m.params.get("alpha")) for m in touched} == {("quantile", 0), ("voting", None)}


@pytest.mark.parametrize("dropped", [[], ["rate"]])
def test_the_fix_is_named_for_least_squares_if_a_column_is_all_but_constant(tmp_path, dropped):
    keys = {"refit": False, "report": False, "progress": False, "executor__workers": 1}
    frame = houses(150).drop(columns=dropped)
    run = runner.run(frame, "model=linear", target="y", output_dir=tmp_path / "run", **keys)
    run.manifest["format"] = 1
    assert bool(fixes_of_candidates(run, [run.candidate()])) == (not dropped)
