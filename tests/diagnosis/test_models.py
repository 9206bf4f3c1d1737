"""Fits against statsmodels' own, and the cases in which no number may be given."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.diagnostic import linear_reset

from runner.diagnosis.run import fit_models
from runner.diagnosis.specification import Specification
from runner.errors import RunnerError
from runner.spec import Roles
from runner.stats.regression import irls
from runner.stats.regression.formula import parse
from runner.stats.regression.matrix import build_design
from runner.stats.regression.residuals import durbin_watson, morans_i


def table(seed=0, n=120):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, n))
    g = np.arange(n) % 24
    mean = np.exp(0.5 + 0.5 * x)
    return pd.DataFrame(
        {
            "x": x,
            "z": z,
            "f": rng.choice(list("abc"), n),
            "g": g,
            "w": rng.integers(1, 6, n),
            "y": 1
            + x
            + rng.normal(size=24)[g] * 2
            + x * rng.normal(size=24)[g]
            + rng.normal(size=n),
            "yes": (x + rng.logistic(size=n) > 0).astype(int),
            "count": rng.negative_binomial(2, 2 / (2 + mean)),
            "size": rng.gamma(4, mean / 4),
        }
    )


def assert_same(model, oracle, rel=1e-6):
    found = model.coefficients.set_index("term")
    assert found["estimate"].to_dict() == pytest.approx(
        oracle.params[found.index].to_dict(), rel=rel
    )
    assert found["se"].to_dict() == pytest.approx(oracle.bse[found.index].to_dict(), rel=rel)


def verdicts(model):
    return {verdict.title: verdict.status for verdict in model.verdicts}


@pytest.mark.parametrize("errors", ["classical", "hc0", "hc1", "hc2", "hc3"])
@pytest.mark.parametrize("formula", ["y ~ x*f + I(z**2)", "y ~ 0 + x + z", "y ~ 0 + f + x"])
def test_least_squares(fit, formula, errors):
    oracle = smf.ols(formula, table()).fit(
        cov_type=errors.upper().replace("CLASSICAL", "nonrobust")
    )
    model = fit(table(), formula, errors=errors)
    assert_same(model, oracle)
    assert model.statistics["adj_r2"] == pytest.approx(oracle.rsquared_adj)


def test_weights(fit):
    oracle = smf.wls("y ~ x + f", table(), weights=table().w).fit()
    model = fit(table(), "y ~ x + f", roles=Roles(weight="w"))
    assert_same(model, oracle)
    assert model.statistics["loglik"] == pytest.approx(oracle.llf)
    assert model.statistics["r2"] == pytest.approx(oracle.rsquared)


@pytest.mark.parametrize("asked", [{"cluster": "g"}, {"roles": Roles(group="g")}])
def test_clustered_errors(fit, asked):
    oracle = smf.ols("y ~ x + f", table()).fit("pinv", "cluster", {"groups": table().g}, use_t=True)
    model = fit(table(), "y ~ x + f", **asked)
    assert_same(model, oracle)
    assert model.coefficients.set_index("term")["p"]["x"] == pytest.approx(oracle.pvalues["x"])
    assert model.statistics["f_p"] == pytest.approx(stats.f.sf(oracle.fvalue, 3, 23))


@pytest.mark.parametrize(
    ("response", "asked", "family"),
    [
        ("yes", {}, sm.families.Binomial()),
        ("yes", {"link": "probit"}, sm.families.Binomial(sm.families.links.Probit())),
        ("count", {"family": "poisson"}, sm.families.Poisson()),
        ("size", {"family": "gamma"}, sm.families.Gamma(sm.families.links.Log())),
    ],
)
def test_generalised_linear_models(fit, response, asked, family):
    data = table()
    oracle = smf.glm(f"{response} ~ x + f", data, family=family, offset=data.z / 9).fit(tol=1e-13)
    model = fit(data, f"{response} ~ x + f + offset(z / 9)", **asked)
    assert_same(model, oracle, 1e-5)
    assert model.statistics["null_deviance"] == pytest.approx(oracle.null_deviance)
    influence = oracle.get_influence(observed=False)
    assert list(model.influence.cooks_distance) == pytest.approx(influence.cooks_distance[0], 1e-3)


def test_odds_ratios_and_robust_errors_of_a_logit(fit):
    oracle = smf.logit("yes ~ x + f", table()).fit(disp=0, cov_type="HC0")
    model = fit(table(), "yes ~ x + f", errors="hc0")
    assert_same(model, oracle)
    row = model.coefficients.set_index("term").loc["x"]
    assert [row.odds_ratio_low, row.odds_ratio_high] == pytest.approx(
        list(np.exp(oracle.conf_int().loc["x"]))
    )


def test_shares_with_their_trials(fit):
    data = table().assign(hits=lambda d: np.random.default_rng(0).binomial(d.w, 0.4))
    data = data.assign(share=data.hits / data.w, misses=data.w - data.hits)
    oracle = smf.glm("hits + misses ~ x", data, family=sm.families.Binomial()).fit()
    model = fit(data, "share ~ x", family="binomial", roles=Roles(weight="w"))
    assert_same(model, oracle, 1e-5)
    assert model.statistics["aic"] == pytest.approx(oracle.aic)


def test_overdispersion_leads_to_the_negative_binomial(fit):
    assert verdicts(fit(table(), "count ~ x", family="poisson"))["Overdispersion"] == "problem"
    oracle = smf.negativebinomial("count ~ x", table()).fit(disp=0, gtol=1e-9)
    model = fit(table(), "count ~ x", family="negative_binomial")
    assert model.statistics["theta"] == pytest.approx(1 / oracle.params["alpha"], rel=1e-5)
    assert model.statistics["aic"] == pytest.approx(oracle.aic)


@pytest.mark.parametrize("seed", range(3))
def test_mixed_models(fit, seed):
    data = table(seed)
    mixed = smf.mixedlm("y ~ x + f", data, groups="g", re_formula="~x")
    oracle = mixed.fit(gtol=1e-7)
    model = fit(data, "y ~ x + f", group="g", slopes=["x"])
    assert model.statistics["loglik"] == pytest.approx(oracle.llf, abs=1e-6)
    assert model.random.covariance.to_numpy() == pytest.approx(oracle.cov_re.to_numpy(), abs=1e-3)
    assert list(model.random.by_group.loc["3"]) == pytest.approx(
        list(oracle.random_effects[3]), 1e-3
    )
    assert model.statistics["aic"] == pytest.approx(mixed.fit(reml=False).aic, abs=1e-4)


def test_groups_that_explain_nothing_are_a_singular_fit(fit):
    data = table().assign(z=lambda d: d.z - d.groupby("g").z.transform("mean"))
    model = fit(data, "z ~ 1 + (1 | g)")
    assert verdicts(model)["Random effects"] == "warning"
    assert model.coefficients.se[0] == pytest.approx(data.z.sem())


@settings(max_examples=10)
@given(st.integers(-9, 9), st.integers(-9, 9), st.sampled_from(["y", "yes", "y ~ (1 | g) +"]))
def test_units_change_no_test_statistic(fit, x_power, y_power, start):
    formula = f"{start} x + z" if "~" in start else f"{start} ~ x + z"
    scaled = table().assign(
        x=lambda d: (d.x + 1e4) * 10.0**x_power, y=lambda d: d.y * 10.0**y_power
    )
    before, after = (fit(data, formula).coefficients.statistic[1:] for data in (table(), scaled))
    assert list(after) == pytest.approx(list(before), rel=1e-4)


def test_an_aliased_term_is_named_and_changes_nothing_else(fit):
    data = table().assign(no=lambda d: 1 - d.yes)
    model = fit(data, "y ~ yes + no + x")
    rows = model.coefficients.set_index("term")
    assert rows.loc["no"].drop("note").isna().all()
    assert rows.note["no"] == "aliased with Intercept and yes"
    assert rows.p["x"] == pytest.approx(smf.ols("y ~ yes + x", data).fit().pvalues["x"])
    assert list(np.isinf(model.vif.gvif)) == [True, True, False]


@pytest.mark.parametrize(("name", "value", "family"), [("yes", 1, "auto"), ("count", 0, "poisson")])
def test_a_separated_level_gets_no_number(fit, name, value, family):
    data = table()
    data.loc[:4, ["f", name]] = ["rare", value]
    model = fit(data, f"{name} ~ x + f", family=family)
    rows = model.coefficients.set_index("term")
    assert rows.loc["f[T.rare]"].drop("note").isna().all()
    assert "separation" in rows.note["f[T.rare]"] and verdicts(model)["Separation"] == "problem"
    rest = fit(data[5:], f"{name} ~ x + f", family=family).coefficients.set_index("term")
    pd.testing.assert_frame_equal(rows.loc[rest.index], rest)


def test_a_separated_reference_level_takes_its_contrasts_with_it(fit):
    data = table()
    data.loc[data.f == "a", "yes"] = 0
    rows = fit(data, "yes ~ x + f").coefficients
    assert list(rows.term[rows.estimate.notna()]) == ["x"]


def test_an_extreme_row_is_not_separation(fit):
    data = table()
    data.loc[0, ["x", "yes"]] = [500, 1]
    assert_same(fit(data, "yes ~ x"), smf.logit("yes ~ x", data[1:]).fit(disp=0))


@pytest.mark.parametrize(
    ("formula", "title"),
    [("I(x + z > 0) ~ x + z", "Separation"), ("I(2 * x + 1) ~ I(x + 0) + z", "Exact fit")],
)
def test_fits_with_nothing_to_report(fit, formula, title):
    model = fit(table(), formula)
    assert verdicts(model) == {title: "problem"}
    assert model.coefficients[["estimate", "p"]].isna().all(axis=None)
    assert "aic" not in model.statistics


def test_a_fit_that_does_not_converge_gives_no_number(fit, monkeypatch):
    monkeypatch.setattr(irls, "_MAX_STEPS", 2)
    model = fit(table(), "count ~ x", family="poisson")
    assert model.coefficients.estimate.isna().all() and not model.statistics["converged"]


def test_aic_of_a_transformed_response_is_on_the_original_scale(fit):
    data = table()
    oracle = smf.ols("np.log(size) ~ x", data).fit()
    found = fit(data, "log(size) ~ x").statistics
    assert found["aic_transformed"] == pytest.approx(oracle.aic + 2)
    assert found["aic"] == pytest.approx(oracle.aic + 2 + 2 * np.log(data["size"]).sum())
    assert fit(data, "scale(y) ~ x").statistics["aic"] == pytest.approx(
        fit(data, "y ~ x").statistics["aic"]
    )


def test_any_column_name_is_only_a_name(fit):
    names = {"x": "Sepal.Length", "z": "log", "f": "class", "y": "Sale Price", "w": "exit(`1`)"}
    data = table()[list(names)].rename(columns=names)
    model = fit(data, "Sale Price ~ . + I(Sepal.Length^2) + log(`log` + 9)", reference=["class:b"])
    assert list(model.coefficients.term) == [
        "Intercept", "Sepal.Length", "log", "class[T.a]", "class[T.c]", "exit(`1`)",
        "I(Sepal.Length ** 2)", "log(log + 9)",
    ]  # fmt: skip


def test_formulas_share_their_rows_and_count_the_dropped():
    data = table()
    data.loc[:9, "z"] = np.nan
    models = fit_models(data, Specification(["y ~ x", "y ~ x + z"]), max)
    assert [(m.statistics["n"], m.statistics["rows_dropped"]) for m in models] == [(110, 10)] * 2
    assert "10 of 120 rows were dropped for missing values in z (10)" in str(models[0].verdicts)


def test_each_of_several_classes_is_set_against_the_rest():
    models = fit_models(table(), Specification(["f ~ x"]), max)
    assert [model.statistics["response"] for model in models] == ["f = a", "f = b", "f = c"]
    assert_same(models[1], smf.logit("I(1 * (f == 'b')) ~ x", table()).fit(disp=0))


def test_a_curve_is_found_named_and_cured(fit):
    data = table().assign(y=lambda d: d.x + d.z**2 + np.random.default_rng(1).normal(size=120))
    model = fit(data, "y ~ x + z")
    assert "s(z)" in str(model.verdicts)
    reset = linear_reset(smf.ols("y ~ x + z", data).fit(), use_f=True)
    assert model.statistics["reset_p"] == pytest.approx(reset.pvalue)
    for cure in ("s(z)", "s(z, k=6)", "ns(z, 4)", "bs(z, df=4)", "poly(z, 2)"):
        model = fit(data, f"y ~ x + {cure}")
        assert verdicts(model)["Linearity"] == "ok"
        curve = next(effect.curve for effect in model.effects if effect.column == "z")
        middle = curve[curve.x.abs() < 1.5]
        assert list(middle.fit) == pytest.approx(list(middle.x**2 + data.x.mean()), abs=0.5)


@pytest.mark.parametrize("term", ["s(x)", "ns(x, 4)", "bs(x, df=4)"])
def test_formulaic_keeps_a_splines_state_for_new_rows(term):
    data = table()
    formula = parse(f"y ~ {term}", list(data), target=None, dot=[])
    design = build_design(formula, data, np.ones(len(data)))
    assert design.rebuild(data[:7]) == pytest.approx(design.X[:7])


def test_effects_of_an_interaction_equal_predictions(fit):
    data = table()
    (effect,) = fit(data, "yes ~ x*f").effects
    oracle = smf.glm("yes ~ x*f", data, family=sm.families.Binomial()).fit(tol=1e-12)
    expected = oracle.get_prediction(effect.curve.rename(columns={"by": "f"})).summary_frame()
    assert list(effect.curve.low) == pytest.approx(list(expected.mean_ci_lower), rel=1e-5)


def test_a_terms_test_equals_the_nested_comparison(fit):
    full, without = (smf.ols(formula, table()).fit() for formula in ("y ~ x + f", "y ~ x"))
    found = fit(table(), "y ~ x + f").terms.set_index("term").loc["f"]
    assert (found.f, found.p, found.df) == pytest.approx(full.compare_f_test(without))


def test_autocorrelation_tests_hold_their_level_and_find_a_pattern():
    rng = np.random.default_rng(0)
    places = rng.uniform(size=(60, 2))
    q = np.linalg.qr(np.c_[np.ones(60), places, np.arange(60)])[0]
    noise = rng.normal(size=(60, 300))
    noise -= q @ (q.T @ noise)
    for test, where in ((durbin_watson, np.arange(60)), (morans_i, places)):
        assert stats.kstest([test(e, q, where).p for e in noise.T], "uniform").pvalue > 0.01
    wave = np.sin(9 * places[:, 0])
    assert morans_i(wave - q @ (q.T @ wave), q, places).p < 1e-6


@pytest.mark.parametrize(
    ("formula", "asked", "words"),
    [
        ("y ~ sizes", {}, 'Did you mean "size"'),
        ("y ~ x +", {}, "can't be read"),
        ("y ~ log(x +)", {}, "can't be read"),
        ("y ~ x ~ z", {}, "can't be read"),
        ("y + z ~ x", {}, "one response"),
        ("~ x", {}, "dataset.target"),
        ("y ~ x + y", {}, "both sides"),
        ("y ~ C(g) + (1 | g)", {}, "its own Intercept"),
        ("y ~ 0", {}, "no terms"),
        ("y ~ log(count)", {}, r"log\(count\) is not a finite number"),
        ("y ~ nope(x)", {}, "nope"),
        ("y ~ log(f)", {}, r"log\(f\)"),
        ("y ~ s(f)", {}, "number column"),
        ("y ~ s(x, z)", {}, "k must"),
        ("y ~ s(x):f", {}, "interaction"),
        ("y ~ C(x):C(z)", {}, "limits"),
        ("y ~ C(x)", {}, "more rows"),
        ("y ~ x + (1 | g) + (1 | f)", {}, "one grouping"),
        ("y ~ x + (1 | g/f)", {}, "one grouping"),
        ("y ~ x + (0 + x | g)", {}, "not served"),
        ("y ~ x + (1 | z)", {}, "120 groups"),
        ("y ~ x", {"group": "g", "slopes": ["f"]}, "random slope"),
        ("yes ~ x", {"group": "g"}, "cluster=g"),
        ("y ~ x", {"family": "poisson"}, "counts"),
        ("y ~ x", {"family": "gamma"}, "positive"),
        ("y ~ x", {"family": "binomial"}, "two values"),
        ("f ~ x", {"family": "gaussian"}, "labels"),
        ("y ~ x", {"family": "poison"}, "poisson"),
        ("y ~ x", {"link": "logit"}, "identity"),
        ("y ~ x", {"errors": "white"}, "robust"),
        ("y ~ x", {"level": 95}, "above 0 and below 1"),
        ("y ~ f", {"reference": ["f:d"]}, "no level"),
    ],
)
def test_mistakes_are_named(fit, formula, asked, words):
    with pytest.raises(RunnerError, match=words):
        fit(table(), formula, **asked)
