"""R's own results, from the reference tables."""

import json
import re

import numpy as np
import pytest

import runner


@pytest.fixture
def case(shared, tmp_path):
    def case(name, formula=None, **settings):
        expected = json.loads((shared / "reference.json").read_text())[name]
        formula = formula or re.search(r"\w+ ~ [^,]*(?=,|\)$)", expected["call"])[0]
        keys = {"formula": formula, "report": False, "output_dir": tmp_path, **settings}
        return runner.diagnose(data=shared / expected["file"], **keys).models[0], expected

    return case


def assert_coefficients(model, expected, rel):
    ours = {"t": "statistic", "z": "statistic", "wald_ci_low": "ci_low", "wald_ci_high": "ci_high"}
    table = model.coefficients.set_index("term")
    table.index = [re.sub(r"\[T\.|\]", "", term) for term in table.index]
    assert set(table.index) == {term.strip("()") for term in expected}
    for term, numbers in expected.items():
        for key, value in numbers.items():
            found = table.loc[term.strip("()"), ours.get(key, key)]
            assert found == pytest.approx(value, rel=rel, abs=1e-300), (term, key)


def assert_statistics(model, expected, rel):
    found = {key: model.statistics[key] for key in expected}
    assert found == pytest.approx(expected, rel=rel, abs=0)


@pytest.mark.parametrize("name", ["lm_mtcars", "lm_duncan", "lm_prestige", "lm_longley"])
def test_linear_models(case, name):
    model, r = case(name)
    assert_coefficients(model, r["coefficients"], 1e-9)
    same = ["n", "r2", "adj_r2", "sigma", "f", "f_p", "loglik", "aic", "bic", "durbin_watson"]
    expected = {key: r[key] for key in same} | {
        "breusch_pagan": r["breusch_pagan"]["statistic"],
        "breusch_pagan_p": r["breusch_pagan"]["p"],
        "breusch_pagan_unstudentized_p": r["breusch_pagan_unstudentized"]["p"],
        "shapiro_statistic": r["shapiro"]["statistic"],
        "shapiro_p": r["shapiro"]["p"],
    }
    assert_statistics(model, expected, 1e-6)
    vif = model.vif.set_index("term")
    for term, value in (r.get("gvif") or r["vif"]).items():
        value = value if isinstance(value, dict) else {"gvif": value}
        assert vif.loc[term, list(value)].to_dict() == pytest.approx(value, rel=1e-9)
    top = model.influence.nlargest(5, "cooks_distance")
    assert list(top["row"]) == [row["row"] for row in r["cooks_top"]]
    assert list(top["cooks_distance"]) == pytest.approx([row["distance"] for row in r["cooks_top"]])


def test_longleys_certified_values(case):
    model, nist = case("longley_nist_certified", "TOTEMP ~ .")
    assert_coefficients(model, nist["coefficients"], 1e-11)
    assert_statistics(model, {key: nist[key] for key in ("sigma", "r2")}, 1e-11)


@pytest.mark.parametrize("name", ["glm_binomial_birthwt", "glm_poisson_warpbreaks"])
def test_generalised_linear_models(case, name):
    model, r = case(name, family=name.split("_")[1])
    assert_coefficients(model, r["coefficients"], 1e-6)
    same = ["n", "deviance", "null_deviance", "df_residual", "loglik", "aic"]
    assert_statistics(model, {key: r[key] for key in same}, 1e-9)


@pytest.mark.parametrize("name", ["lmer_sleepstudy_intercept", "lmer_sleepstudy_slope"])
def test_mixed_models(case, name):
    model, r = case(name)
    assert_coefficients(model, r["fixed"], 1e-4)
    same = ["n", "residual_variance", "reml_criterion", "loglik"]
    assert_statistics(model, {key: r[key] for key in same}, 1e-4)
    covariance = model.random.covariance.to_numpy()
    assert np.diag(covariance) == pytest.approx(list(r["random_variance"].values()), rel=1e-4)
    if "slope" in name:
        assert covariance[0, 1] == pytest.approx(r["random_covariance"], rel=1e-4)
        assert list(model.coefficients["df"]) == pytest.approx([17, 17], rel=1e-3)


@pytest.mark.parametrize("name", ["gam_mcycle", "gam_trees"])
def test_additive_models(case, name):
    model, r = case(name)
    assert model.statistics["adj_r2"] == pytest.approx(r["adj_r2"], abs=0.005)
    assert model.statistics["edf"] == pytest.approx(r["edf"], rel=0.3)
