import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.diagnostic import het_breuschpagan
from statsmodels.stats.outliers_influence import variance_inflation_factor

import runner
from runner.diagnosis.specification import Specification
from runner.stats.regression.design import design_diagnostics
from runner.stats.regression.vif import inflation, prune
from runner.stats.variance import Variety


def correlated(seed, n=80, p=4):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, p)) @ rng.normal(size=(p, p)), rng


@settings(max_examples=15)
@given(st.integers(0, 1000))
def test_vif_equals_the_loop_whatever_the_units(seed):
    X, rng = correlated(seed)
    expected = [variance_inflation_factor(sm.add_constant(X), j + 1) for j in range(4)]
    rescaled = (X + 1000) * 10.0 ** rng.integers(-8, 9, size=4)
    assert inflation(rescaled, list("abcd")).gvif == pytest.approx(expected, rel=1e-6)


def test_gvif_is_the_same_for_any_reference_level_and_for_the_full_block():
    X, _ = correlated(0, 100, 2)
    block = np.eye(3)[np.repeat([0, 1, 2], [2, 49, 49])]
    R = np.corrcoef(np.c_[X, block[:, 1:]].T)
    expected = np.linalg.det(R[:2, :2]) * np.linalg.det(R[2:, 2:]) / np.linalg.det(R)
    for columns in ([0, 1], [1, 2], [0, 1, 2]):
        found = inflation(np.c_[X, block[:, columns]], ["a", "b"] + ["f"] * len(columns))
        assert (found.gvif[2], found.df[2]) == (pytest.approx(expected), 2)


def test_only_aliased_terms_are_infinite():
    X, rng = correlated(1)
    d = rng.integers(0, 2, len(X))
    found = inflation(np.c_[X, d, 1 - d, np.full(len(X), 0.1)], list("abcdefg"))
    assert found.aliased == ["e", "f", "g"]
    assert found.gvif[:4] == pytest.approx(inflation(np.c_[X, d], list("abcde")).gvif[:4])


def test_rows_in_several_blocks_and_weights():
    X, rng = correlated(2, 9000)
    weights = rng.integers(1, 4, len(X))
    expected = np.diag(np.linalg.inv(np.corrcoef(np.repeat(X, weights, axis=0).T)))
    assert inflation(X, list("abcd"), weights).gvif == pytest.approx(expected)


def test_prune_drops_the_worst_until_all_are_under_the_threshold():
    rng = np.random.default_rng(0)
    a, b, c, noise = rng.normal(size=(4, 200))
    X = np.c_[a + b + 0.1 * noise, a, b, c, c]
    assert prune(X, ["sum", "a", "b", "c", "copy"], 5) == ["a", "b", "c"]


@pytest.mark.parametrize("weighted", [False, True])
def test_fit_columns_equal_statsmodels(weighted):
    X, rng = correlated(3)
    y = np.exp(X[:, 0] / 4 + rng.normal(size=len(X)))
    weights = rng.uniform(1, 3, len(X)) if weighted else np.ones(len(X))
    fit = sm.WLS(np.log(y), sm.add_constant(X), weights).fit()
    found = design_diagnostics(
        X, list("abcd"), np.log(y), log_jacobian=-np.log(y).sum(), weights=weights
    )
    sigma = np.sqrt(fit.ssr / len(y) / weights)
    lognormal = stats.lognorm.logpdf(y, sigma, scale=np.exp(fit.fittedvalues)).sum()
    assert found["aic"] == pytest.approx(2 * 6 - 2 * lognormal)
    assert found["adj_r2"] == pytest.approx(fit.rsquared_adj)
    assert found["breusch_pagan_p"] == pytest.approx(
        het_breuschpagan(fit.wresid, fit.model.exog)[1]
    )
    assert found["shapiro_p"] == pytest.approx(stats.shapiro(fit.wresid).pvalue)


def test_what_is_withheld_is_explained():
    X, rng = correlated(4, 5, 8)
    found = design_diagnostics(X, list("abcdefgh"), rng.normal(size=5))
    assert found["max_vif"] == np.inf and "aic" not in found and "exactly" in found["note"]
    assert "missing values" in design_diagnostics(X * np.nan, list("abcdefgh"), None)["note"]
    assert set(design_diagnostics(X[:, :2], ["a", "b"], None)) == {"max_vif", "condition_number"}


def test_aliased_columns_do_not_hide_the_others_vif():
    X, _ = correlated(5)
    found = design_diagnostics(np.c_[X, 1 - X[:, 3], np.ones(len(X))], list("abcdef"), None)
    others = [
        1 / (1 - sm.OLS(X[:, j], sm.add_constant(np.delete(X, j, 1))).fit().rsquared)
        for j in range(3)
    ]
    assert found["max_vif"] == pytest.approx(max(others)) and found["aliased"] == "d, e, f"
    assert np.isfinite(found["condition_number"])


def test_near_zero_variance_equals_carets(shared):
    ames = pd.read_csv(shared / "ames.csv", keep_default_na=False)
    split = pd.read_csv(shared / "ames_split.csv")
    train = ames.iloc[split.row[split.repeat1.notna()]]
    counts = {name: column.value_counts().to_numpy() for name, column in train.items()}
    flagged = {
        name for name in train if Variety.from_counts(counts[name], len(train)).is_near_zero()
    }
    assert flagged == set(pd.read_csv(shared / "ames_nzv.csv").iloc[:, 0])


@pytest.mark.parametrize(("columns", "formula"), [(2100, None), (90, "y ~ .^2"), (90, "y ~ .*.")])
def test_a_wide_table_is_refused_before_its_formula_is_expanded(columns, formula):
    names = [f"x{number}" for number in range(columns)]
    asked = Specification(formula, target="y", predictors=[*names, "y"])
    with pytest.raises(runner.RunnerError, match="more than the 2,000 terms"):
        asked.formulas([*names, "y"])
    (narrow,) = Specification("y ~ x1 + 0.5:x2", predictors=names).formulas([*names, "y"])
    assert narrow.needs == ("y", "x1", "x2")
