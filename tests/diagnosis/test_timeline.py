"""HAC errors against statsmodels', for series, series with holes, and panels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

from runner.errors import RunnerError
from runner.spec import Roles
from tests.diagnosis.test_models import assert_same, table

BY_TIME = {"errors": "hac", "roles": Roles(time="t")}


def newey_west(lags, correct=True):
    return {"cov_type": "HAC", "cov_kwds": {"maxlags": lags, "use_correction": correct}}


@pytest.mark.parametrize(
    "times",
    [
        np.arange(120) * 5.0,
        (1990 + np.arange(120) / 12).round(3),
        *(
            pd.date_range("2001-01-01", periods=120, freq=step)
            for step in ("h", "D", "B", "W", "MS", "ME", "BME", "QE", "YS")
        ),
    ],
)
def test_rows_are_taken_in_order_of_time(fit, times):
    data = table().assign(t=times)
    model = fit(data.sample(frac=1, random_state=0).reset_index(drop=True), "y ~ x + f", **BY_TIME)
    assert (model.statistics["lags"], model.statistics["missing_periods"]) == (4, 0)
    assert_same(model, smf.ols("y ~ x + f", data).fit(use_t=True, **newey_west(4)))


def test_weights_a_glm_and_no_lags(fit):
    data = table()
    model = fit(data, "y ~ x", errors="hac", lags=7, roles=Roles(weight="w"))
    assert_same(model, smf.wls("y ~ x", data, weights=data.w).fit(use_t=True, **newey_west(7)))
    model = fit(data, "count ~ x", errors="hac", lags=2, family="poisson")
    assert_same(model, smf.poisson("count ~ x", data).fit(disp=0, **newey_west(2)))
    model = fit(data, "y ~ x", errors="hac", lags=0)
    assert_same(model, smf.ols("y ~ x", data).fit(use_t=True, cov_type="HC1"))


@pytest.mark.parametrize("how", ["absent rows", "missing values", "the file's order"])
def test_lags_count_the_holes(fit, how):
    data = table().assign(t=np.arange(120.0))
    hole = data.t.isin([5, 6, 7, 40, 90])
    given = data[~hole] if how == "absent rows" else data.assign(x=data.x.mask(hole))
    model = fit(given, "y ~ x", **({"errors": "hac"} if how == "the file's order" else BY_TIME))
    # A row of zeros adds nothing to the fit, but keeps its neighbours apart.
    zeroed = sm.OLS(data.y * ~hole, sm.add_constant(data.x).mul(~hole, axis=0))
    expected = zeroed.fit(**newey_west(4, correct=False)).bse * np.sqrt(115 / 113)
    assert list(model.coefficients.se) == pytest.approx(list(expected))
    assert model.statistics["missing_periods"] == 5


def test_a_panel_gets_driscoll_and_kraays(fit):
    data = table().assign(t=lambda d: d.g.astype(float)).drop(index=[3, 50])
    options = {"time": data.g.to_numpy(), "maxlags": 2, "use_correction": "cluster"}
    oracle = smf.ols("y ~ x", data).fit(cov_type="hac-groupsum", cov_kwds=options, use_t=True)
    model = fit(data, "y ~ x", **BY_TIME)
    assert (model.statistics["hac"], model.statistics["lags"]) == ("Driscoll-Kraay", 2)
    assert_same(model, oracle)


@pytest.mark.parametrize(
    ("times", "settings", "words"),
    [
        (np.cumsum(np.random.default_rng(0).uniform(1, 3, 120)), BY_TIME, "unevenly spaced"),
        (200001.0 + np.arange(120) // 12 * 100 + np.arange(120) % 12, BY_TIME, "skip most"),
        (np.arange(120.0) % 2, BY_TIME, "needs 3 periods"),
        (1.0, BY_TIME, "needs 3 periods"),
        (0, {"errors": "hac", "roles": Roles(group="g")}, "each row's period"),
        (0, {"errors": "hac", "lags": 120}, "too many for 120 periods"),
        (0, {"errors": "hac", "lags": 1.5}, "lags must be a whole number"),
        (0, {"errors": "hac", "cluster": "g"}, "does not go with"),
        (0, {"errors": "hac", "group": "g"}, "its own standard errors"),
        (0, {"lags": 2}, "is for HAC errors"),
    ],
)
def test_refusals(fit, times, settings, words):
    with pytest.raises(RunnerError, match=words):
        fit(table().assign(t=times), "y ~ x", **settings)


def test_the_autocorrelation_check_points_to_hac_and_then_to_more_lags(fit):
    data = table().assign(t=np.arange(120.0), y=lambda d: d.z.ewm(alpha=0.25).mean())

    def verdict(**settings):
        found = fit(data, "y ~ x", roles=Roles(time="t"), **settings).verdicts
        return next(each for each in found if each.title == "Autocorrelation")

    assert "`errors=hac`" in verdict().next_step
    assert "Raise `lags=`" in verdict(errors="hac", lags=1).next_step
    assert verdict(errors="hac", lags=20).status == "note"
