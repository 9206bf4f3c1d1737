"""Tests between nested models against statsmodels', and the pairs that must get none."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats

from runner.spec import Roles
from tests.diagnosis.test_models import table

ADDED = "z = 0, f[T.b] = 0, f[T.c] = 0"


def only(done):
    (row,) = done.nested.itertuples()
    return row


@pytest.mark.parametrize(
    ("smaller", "larger", "as_statsmodels"),
    [
        ("x", "x + z + f", None),
        ("1", "x*f", None),
        ("0 + x", "x", None),
        ("I(x + z)", "x + z", None),
        ("I(f == 'a')", "0 + f", None),
        ("scale(x)", "poly(x, 3)", "x + I(x**2) + I(x**3)"),
        ("x", "x + z + I(2*z)", "x + z"),
    ],
)
def test_f_on_common_rows_with_weights(compare, smaller, larger, as_statsmodels):
    data = table()
    data.loc[:9, "z"] = np.nan
    rows = data.dropna() if "z" in larger else data
    small, large = (
        smf.wls(f"y ~ {terms}", rows, weights=rows.w).fit()
        for terms in (smaller, as_statsmodels or larger)
    )
    row = only(compare(data, f"y ~ {larger}", f"y ~ {smaller}", roles=Roles(weight="w")))
    assert (row.test, row.larger, row.df_residual) == ("F", 1, large.df_resid)
    assert (row.statistic, row.p, row.df) == pytest.approx(large.compare_f_test(small))


@pytest.mark.parametrize("errors", ["classical", "hc1"])
def test_an_offset_is_a_coefficient_held_at_one(compare, errors):
    oracle = smf.ols("y ~ x + z", table()).fit(cov_type="HC1" if errors == "hc1" else "nonrobust")
    row = only(compare(table(), "y ~ offset(x) + z", "y ~ x + z", errors=errors))
    assert row.statistic == pytest.approx(oracle.f_test("x = 1").fvalue)


@pytest.mark.parametrize(
    ("settings", "covariance"),
    [
        ({"errors": "robust"}, {"cov_type": "HC3"}),
        ({"cluster": "g"}, {"cov_type": "cluster", "cov_kwds": {"groups": table().g}}),
        (
            {"errors": "hac", "lags": 3},
            {"cov_type": "HAC", "cov_kwds": {"maxlags": 3, "use_correction": True}},
        ),
    ],
)
def test_other_errors_get_a_wald_test(compare, settings, covariance):
    oracle = smf.ols("y ~ x + z + f", table()).fit(use_t=True, **covariance).f_test(ADDED)
    data = table().assign(z=lambda d: 1e9 * d.z + 1e12)  # units must not matter
    row = only(compare(data, "y ~ x", "y ~ f + z + x", **settings))
    assert (row.test, row.df, row.df_residual) == ("Wald F", 3, oracle.df_denom)
    assert (row.statistic, row.p) == pytest.approx((oracle.fvalue, oracle.pvalue))


@pytest.mark.parametrize(
    ("family", "y", "model"),
    [
        ("binomial", "yes", smf.logit),
        ("poisson", "count", smf.poisson),
        ("negative_binomial", "count", smf.negativebinomial),
    ],
)
def test_likelihood_ratio(compare, family, y, model):
    formulas = f"{y} ~ x", f"{y} ~ x + z + f"
    small, large = (model(text, table()).fit(disp=0, maxiter=200) for text in formulas)
    statistic, row = 2 * (large.llf - small.llf), only(compare(table(), *formulas, family=family))
    assert (row.test, "overdispersed" in row.note) == ("likelihood ratio", family == "poisson")
    assert (row.statistic, row.p) == pytest.approx((statistic, stats.chi2.sf(statistic, 3)), 1e-5)


def test_a_glm_with_robust_errors_and_one_with_a_dispersion(compare):
    robust = smf.poisson("count ~ x + z + f", table()).fit(disp=0, cov_type="HC0")
    oracle = robust.wald_test(ADDED, scalar=True)
    row = only(compare(table(), "count ~ x", "count ~ x + z + f", family="poisson", errors="hc0"))
    assert row.test == "Wald chi-squared"
    assert (row.statistic, row.p) == pytest.approx((oracle.statistic, oracle.pvalue))
    gamma, formulas = sm.families.Gamma(sm.families.links.Log()), ("size ~ x", "size ~ x + f")
    small, large = (smf.glm(text, table(), family=gamma).fit(tol=1e-13) for text in formulas)
    row = only(compare(table(), *formulas, family="gamma"))
    assert row.test == "F"
    assert row.statistic == pytest.approx((small.deviance - large.deviance) / 2 / large.scale)


def test_mixed_models_are_compared_by_maximum_likelihood(compare):
    data = table()
    oracles = [
        smf.ols("y ~ x", data).fit(),
        smf.mixedlm("y ~ x", data, groups="g").fit(reml=False),
        smf.mixedlm("y ~ x + f", data, groups="g").fit(reml=False),
        smf.mixedlm("y ~ x", data, groups="g", re_formula="~x").fit(reml=False),
    ]
    formulas = "y ~ x", "y ~ x + (1 | g)", "y ~ x + f + (1 | g)", "y ~ x + (1 + x | g)"
    tests = compare(data, *formulas).nested.set_index(["first", "second"])
    for (first, second), df in {(1, 2): 1, (2, 3): 2, (2, 4): 2, (1, 4): 3}.items():
        row, gain = tests.loc[first, second], oracles[second - 1].llf - oracles[first - 1].llf
        assert (row.statistic, row.df) == pytest.approx((2 * gain, df), abs=1e-3)
        assert ("variance of 0" in row.note) == ((first, second) != (2, 3))
    assert tests.note[3, 4] == "neither is nested in the other"


def test_terms_beside_the_same_smooth_get_the_wald_test_of_the_term(compare):
    done = compare(table(), "size ~ s(x)", "size ~ f + s(x)")
    term = done.terms.set_index("term").loc["f"]
    assert (only(done).statistic, only(done).p) == pytest.approx((term.f, term.p))


def test_the_likelihood_ratio_survives_separation(compare):
    data = table().assign(yes=lambda d: d.yes.where(d.f != "c", 1))
    small = smf.logit("yes ~ x", data).fit(disp=0)
    limit = smf.logit("yes ~ x + f", data[data.f != "c"]).fit(disp=0)
    row = only(compare(data, "yes ~ x", "yes ~ x + f"))
    assert (row.statistic, row.df) == pytest.approx((2 * (limit.llf - small.llf), 2))
    assert "separation" in only(compare(data, "yes ~ x", "yes ~ x + f", errors="robust")).note


@pytest.mark.parametrize(
    ("formulas", "settings", "reason"),
    [
        (["y ~ x", "y ~ z + f"], {}, "neither is nested"),
        (["y ~ x", "y ~ 0 + x + z"], {}, "neither is nested"),
        (["y ~ x + offset(w)", "y ~ x + z"], {}, "neither is nested"),
        (["y ~ x + (1 | f)", "y ~ x + z + (1 | g)"], {}, "neither is nested"),
        (["y ~ x + (1 | g)", "y ~ x + z"], {}, "neither is nested"),
        (["size ~ x", "log(size) ~ x + z"], {}, "responses differ"),
        (["y ~ x + z", "y ~ I(x + z) + I(x - z)"], {}, "the same model"),
        (["y ~ x", "y ~ s(x)"], {}, "s() terms differ"),
        (["y ~ s(x, k=5)", "y ~ s(x, k=9) + z"], {}, "s() terms differ"),
        (["y ~ x", "y ~ x + I(2*y)"], {}, "no estimates"),
        (["y ~ x + z", "y ~ x + z + f"], {"cluster": "f"}, "single out a cluster"),
        (["y ~ 1", "y ~ x + z + w"], {"cluster": "f"}, "too few clusters"),
    ],
)
def test_no_test_and_the_reason(compare, formulas, settings, reason):
    done = compare(table(), *formulas, **settings)
    assert np.isnan(only(done).p) and reason in only(done).note
    assert f"No test of (1) and (2): {only(done).note}." in done.footnotes
    assert "Test" not in set(done.comparison.term)


def test_each_class_is_tested_against_its_own(compare):
    tests = compare(table(), "f ~ x", "f ~ x + z").nested
    assert tests[["first", "second", "df"]].to_numpy().tolist() == [[1, 4, 1], [2, 5, 1], [3, 6, 1]]
    assert "nested.csv" not in compare(table(), "f ~ x").files()


def test_against_r(compare, shared):
    r = json.loads((shared / "reference.json").read_text())
    anova, glm = r["anova_one_way"], r["glm_poisson_warpbreaks"]
    row = only(compare(pd.read_csv(shared / anova["file"]), "weight ~ 1", "weight ~ group"))
    assert (row.statistic, row.p) == pytest.approx((anova["f"], anova["p"]), rel=1e-9)
    formulas = "breaks ~ 1", glm["call"].partition("(")[2].partition(",")[0]
    row = only(compare(pd.read_csv(shared / glm["file"]), *formulas, family="poisson"))
    assert row.statistic == pytest.approx(glm["null_deviance"] - glm["deviance"])
