import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.oneway import confint_effectsize_oneway
from statsmodels.stats.weightstats import ztest

import runner
from runner.errors import RunnerError
from runner.hypotheses.run import run_test
from runner.hypotheses.values import Question

R_CASES = {
    "t_one_sample": Question("t", "mpg", mu=20),
    "t_welch": Question("welch", "len", "supp"),
    "t_student": Question("student", "len", "supp"),
    "t_paired": Question("paired_t", "extra", "group", "ID"),
    "anova_one_way": Question("anova", "weight", "group"),
    "anova_repeated": Question("repeated_anova", "conc", "time", "Subject"),
    "rank_sum_ties": Question("mann_whitney", "len", "supp"),
    "rank_sum_exact": Question("mann_whitney", "weight", "group", levels=["ctrl", "trt2"]),
    "signed_rank_ties": Question("wilcoxon", "extra", "group", "ID"),
    "signed_rank_exact": Question("wilcoxon", "conc", "time", "Subject", levels=[0.25, 0.5]),
    "kruskal": Question("kruskal", "weight", "group"),
    "friedman": Question("friedman", "conc", "time", "Subject"),
}


@pytest.mark.parametrize("name", R_CASES)
def test_against_r(shared, tmp_path, name):
    r = json.loads((shared / "reference.json").read_text())[name]
    shuffled = pd.read_csv(shared / r["file"]).sample(frac=1, random_state=0)
    asked = {k: v for k, v in vars(R_CASES[name]).items() if v != getattr(Question, k, None)}
    keys = {f"test__{key}": value for key, value in asked.items() if key != "name"}
    found = runner.hypothesis(
        shuffled, test=asked["name"], report=False, output_dir=tmp_path, **keys
    ).test
    found["ci"], found["f"] = [found["ci_low"], found["ci_high"]], found["statistic"]
    for key in r.keys() & {"statistic", "f", "df", "p", "ci", "sum_sq"}:
        assert found[key] == pytest.approx(r[key], rel=1e-9, abs=0), key


def two_columns(seed, n=12, digits=9):
    values = np.random.default_rng(seed).normal([0.7, 0], [1, 2], size=(n, 2)).round(digits)
    return pd.DataFrame(values, columns=["a", "b"])


@settings(max_examples=25)
@given(
    st.integers(0, 999),
    st.sampled_from([8, 15, 60]),
    st.sampled_from([0, 9]),
    st.sampled_from(["two_sided", "less", "greater"]),
)
def test_p_equals_scipys_and_agrees_with_the_critical_value(seed, n, digits, alternative):
    data = two_columns(seed, n, digits)
    side = {"alternative": alternative.replace("_", "-")}
    exact = digits and n < 50
    oracles = {
        "student": stats.ttest_ind(data.a, data.b, **side),
        "welch": stats.ttest_ind(data.a, data.b, equal_var=False, **side),
        "paired_t": stats.ttest_rel(data.a, data.b, **side),
        "mann_whitney": stats.mannwhitneyu(
            data.a, data.b, method="exact" if exact else "asymptotic", **side
        ),
        "wilcoxon": stats.wilcoxon(
            data.a, data.b, correction=True, method="exact" if exact else "approx", **side
        ),
    }
    for name, oracle in oracles.items():
        found = run_test(
            data, Question(name, columns=["a", "b"], alpha=0.2, alternative=alternative)
        ).outcome
        assert found.p == pytest.approx(oracle.pvalue), name
        assert (found.p <= 0.2) != (found.critical[0] < found.statistic < found.critical[1]), name
        if "_t" in name or name in ("student", "welch"):
            assert found.interval == pytest.approx(tuple(oracle.confidence_interval(0.8)))


def test_rank_intervals_are_the_tabled_order_statistics():
    data = two_columns(1, 10)  # for 10 values, the tabled 5% points are U = 23 and T = 8
    shifts = np.sort(np.subtract.outer(data.a.to_numpy(), data.b.to_numpy()).ravel())
    found = run_test(data, Question("mann_whitney", columns=["a", "b"])).outcome
    assert found.critical == (23, 77)
    assert (found.estimate, *found.interval) == pytest.approx(
        (np.median(shifts), shifts[23], shifts[-24])
    )
    halves = np.sort(np.add.outer(data.a.to_numpy(), data.a.to_numpy())[np.triu_indices(10)] / 2)
    found = run_test(data, Question("wilcoxon", "a", mu=1)).outcome
    assert found.critical == (8, 47)
    assert (found.estimate, *found.interval) == pytest.approx((halves[27], halves[8], halves[-9]))


def test_z():
    data = two_columns(2, 40)
    found = run_test(data, Question("z", columns=["a", "b"], mu=0.1)).outcome
    assert (found.statistic, found.p) == pytest.approx(ztest(data.a, data.b, 0.1, usevar="unequal"))
    found = run_test(pd.DataFrame({"x": [101, 103, 105, 107]}), Question("z", "x", mu=100, sigma=4))
    assert (found.outcome.statistic, found.outcome.effect) == (2, 1)
    assert found.test["critical_value"] == pytest.approx(1.959964)


def test_a_shift_and_a_constant_group():
    data = two_columns(5).assign(b=0.1)
    found = run_test(data, Question("welch", columns=["a", "b"], mu=0.3)).outcome
    oracle = stats.ttest_1samp(data.a, 0.4)
    assert (found.statistic, found.df, found.p) == pytest.approx((oracle[0], 11, oracle[1]))


def test_anova_keeps_its_digits_for_groups_far_apart():
    data = pd.DataFrame({"a": [0.0, 1, 2], "b": 1e9 + np.array([0, 1, 2])})
    found = run_test(data, Question("anova", columns=["a", "b"])).outcome
    assert found.statistic == pytest.approx(1.5e18)  # between is 6 * (5e8)**2, and within 4 / 4


def test_friedman_of_two_groups_is_the_sign_test():
    data = pd.DataFrame({"a": [1.0, 2, 3, 4, 5, 6, 7], "b": [0.0, 0, 0, 0, 0, 9, 7]})
    found = run_test(data, Question("friedman", columns=["a", "b"])).outcome
    assert found.statistic == pytest.approx((5 - 1) ** 2 / 6)


def test_the_interval_of_eta_squared():
    data = two_columns(3, 30).assign(c=lambda d: d.a + 2)
    result = run_test(data, Question("anova", columns=["a", "b", "c"]))
    oracle = confint_effectsize_oneway(stats.f_oneway(*data.to_numpy().T).statistic, (2, 87))
    assert result.outcome.interval == pytest.approx(
        tuple(oracle.ci_nc / (oracle.ci_nc + 90)), rel=1e-3
    )
    assert result.pairs.p[0] == pytest.approx(
        stats.ttest_ind(data.a, data.b, equal_var=False).pvalue
    )
    huge = run_test(data.assign(c=data.c + 1e7), Question("anova", columns=["a", "b", "c"])).outcome
    assert huge.interval == pytest.approx((1, 1))


@pytest.mark.parametrize("cells", [[[12, 5], [7, 16]], [[12, 5, 9], [7, 16, 3]]])
def test_chi2(cells):
    table = pd.DataFrame(cells).stack().rename_axis(["a", "b"]).reset_index(name="n")
    oracle = stats.chi2_contingency(cells)
    for frame, weight in (
        (table, "n"),
        (table.loc[table.index.repeat(table.n)].reset_index(), None),
    ):
        found = run_test(frame, Question("chi2", "a", "b"), weight).outcome
        assert (found.statistic, found.df, found.p) == pytest.approx(
            (oracle[0], oracle[2], oracle[1])
        )
        assert found.effect == pytest.approx(stats.contingency.association(np.array(cells)))


def test_goodness_of_fit():
    found = run_test(
        pd.DataFrame({"x": list("a" * 30 + "b" * 20)}), Question("chi2", "x", expected=[3, 1])
    )
    assert found.outcome.p == pytest.approx(stats.chisquare([30, 20], [37.5, 12.5]).pvalue)


def test_a_missing_value_removes_its_whole_pair():
    data = two_columns(4)
    data.loc[0, "a"] = np.nan
    result = run_test(data, Question("paired_t", columns=["a", "b"]))
    assert result.outcome.p == pytest.approx(stats.ttest_rel(data.a[1:], data.b[1:]).pvalue)
    assert (result.n, result.dropped) == (22, 2)


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({"name": "t"}, "test.value"),
        ({"name": "t", "value": "values"}, 'mean "value"'),
        ({"name": "t", "value": "g"}, "needs numbers"),
        ({"name": "t", "value": "flat"}, "do not vary"),
        ({"name": "kruskal", "value": "flat", "by": "g"}, "do not vary"),
        ({"name": "t", "value": "value", "alpha": 5}, "test.alpha"),
        ({"name": "t", "value": "value", "mu": "x"}, "test.mu"),
        ({"name": "z", "value": "value", "sigma": -1}, "above 0"),
        ({"name": "welch", "value": "value"}, "test.by"),
        ({"name": "welch", "value": "value", "by": "g"}, "has 3: a, b and c"),
        ({"name": "welch", "value": "value", "by": "g", "levels": ["a", "x"]}, "no level"),
        ({"name": "welch", "value": "value", "by": "value", "levels": [1, 2]}, "has 1 value"),
        ({"name": "paired_t", "value": "value", "by": "g"}, "test.subject"),
        ({"name": "friedman", "value": "value", "by": "g", "subject": "flat"}, "several rows"),
        (
            {"name": "friedman", "value": "value", "by": "g", "subject": "value"},
            "different subjects",
        ),
        ({"name": "chi2", "value": "flat"}, "2 levels"),
        ({"name": "chi2", "value": "g", "expected": [1, 2]}, "2 shares for 3"),
    ],
)
def test_mistakes_are_named(asked, words):
    data = pd.DataFrame({"value": np.arange(9.0), "g": list("abc") * 3, "flat": 0.1})
    with pytest.raises(RunnerError, match=words):
        run_test(data, Question(**asked))
