"""Correlation tests against SciPy's, and what `auto` does with two columns of numbers."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import runner
from runner.errors import RunnerError
from runner.hypotheses.run import run_test
from runner.hypotheses.values import Question

NAMES = ["pearson", "spearman", "kendall"]
SIDES = ["two_sided", "less", "greater"]


def related(n, digits=9, seed=0):
    x, noise = np.random.default_rng(seed).normal(size=(2, n))
    return pd.DataFrame({"x": x, "y": 0.4 * x + noise}).round(digits)


def correlate(data, name, **keys):
    return run_test(data, Question(name, columns=["x", "y"], **keys))


def warnings_of(result):
    return {verdict.title for verdict in result.verdicts if verdict.status == "warning"}


@pytest.mark.parametrize("alternative", SIDES)
@pytest.mark.parametrize(("n", "digits"), [(12, 9), (40, 9), (80, 9), (12, 0), (60, 1)])
def test_against_scipy(n, digits, alternative):
    data, side = related(n, digits), {"alternative": alternative.replace("_", "-")}
    method = "exact" if digits == 9 and n < 50 else "asymptotic"
    oracles = {
        "pearson": stats.pearsonr(data.x, data.y, **side),
        "spearman": stats.spearmanr(data.x, data.y, **side),
        "kendall": stats.kendalltau(data.x, data.y, method=method, **side),
    }
    for name, oracle in oracles.items():
        found = correlate(data, name, alpha=0.1, alternative=alternative).outcome
        assert (found.estimate, found.p) == pytest.approx((oracle.statistic, oracle.pvalue)), name
        assert (found.p <= 0.1) != (found.critical[0] < found.statistic < found.critical[1]), name
        assert -1 <= found.interval[0] < found.estimate < found.interval[1] <= 1
        if name == "pearson":
            assert found.interval == pytest.approx(tuple(oracle.confidence_interval(0.9)))


@pytest.mark.parametrize("alternative", SIDES)
@pytest.mark.parametrize("digits", [0, 9])
def test_spearman_is_exact_for_few_rows(digits, alternative):
    data = related(6, digits, seed=3)
    oracle = stats.pearsonr(
        *data.rank().to_numpy().T,
        alternative=alternative.replace("_", "-"),
        method=stats.PermutationMethod(n_resamples=np.inf),
    )
    found = correlate(data, "spearman", alternative=alternative).outcome
    assert found.p == pytest.approx(oracle.pvalue)


def test_rank_intervals_without_ties_are_the_published_ones():
    data, z = related(50), 1.959964 * np.array([-1, 1])
    rho, tau = (correlate(data, name).outcome for name in ("spearman", "kendall"))
    se = np.sqrt((1 + rho.estimate**2 / 2) / 47)
    assert rho.interval == pytest.approx(np.tanh(np.arctanh(rho.estimate) + z * se))
    se = np.sqrt(0.437 / 46)
    assert tau.interval == pytest.approx(np.tanh(np.arctanh(tau.estimate) + z * se))


@pytest.mark.parametrize("name", ["spearman", "kendall"])
def test_with_many_ties_the_interval_is_near_the_bootstraps(name):
    data = (related(200) > 0.3).astype(float)  # for two levels, all three coefficients are phi
    oracle = stats.pearsonr(data.x, data.y).confidence_interval(
        method=stats.BootstrapMethod(n_resamples=4000, rng=np.random.default_rng(0))
    )
    assert correlate(data, name).outcome.interval == pytest.approx(tuple(oracle), abs=0.015)


def test_a_perfect_order_is_not_certainty():
    data = pd.DataFrame({"x": np.arange(10.0), "y": np.arange(10.0) ** 3})
    for name in ("spearman", "kendall"):
        found = correlate(data, name).outcome
        assert found.p == pytest.approx(2 / 3_628_800)
        assert found.interval[0] < 0.96 and found.interval[1] == pytest.approx(1)
    assert correlate(data.assign(y=-2 * data.x), "pearson").test["reject"]


@pytest.mark.parametrize("name", NAMES)
def test_a_missing_value_removes_its_row(name):
    data = related(30)
    data.loc[0, "x"], data.loc[1, "y"] = np.nan, np.inf
    result = run_test(data, Question(name, "y", "x"))
    assert (result.n, result.dropped) == (28, 2)
    assert result.outcome.p == correlate(data[2:], name).outcome.p


def test_ordered_levels_names_as_typed_and_the_page(tmp_path):
    data, order = related(40), ["low", "mid", "high"]
    codes = np.digitize(data.x, [-0.5, 0.5])
    table = pd.DataFrame({"2023_01": data.y, "yes": np.array(order)[codes]})
    keys = ["test.columns=[yes,2023_01]", "dataset.levels={yes:[low,mid,high]}"]
    done = runner.hypothesis(table, "test=kendall", *keys, output_dir=tmp_path / "a")
    assert done.test["p"] == pytest.approx(stats.kendalltau(codes, data.y).pvalue)
    assert "yes and 2023_01 are correlated" in done.reading
    assert ">mid<" in (done.folder / "figures/scatter.svg").read_text()
    with pytest.raises(RunnerError, match="a rank test|needs numbers"):
        runner.hypothesis(table, "test=pearson", *keys, output_dir=tmp_path / "b")


def test_checks():
    data = related(80)
    assert not any(warnings_of(correlate(data, name)) for name in NAMES)
    bowl = data.assign(y=data.x**2 + data.y / 10)
    assert "Linearity" in warnings_of(correlate(bowl, "pearson"))
    assert "Direction" in warnings_of(correlate(bowl, "spearman"))
    assert not warnings_of(correlate(data.assign(y=np.exp(data.x)), "spearman"))
    outlier = correlate(pd.concat([data, pd.DataFrame({"x": [20], "y": [-20]})]), "pearson")
    assert {"Influence", "Normality"} <= warnings_of(outlier)
    assert f"to {data.x.corr(data.y):.2f}." in outlier.verdicts[-1].finding


def test_auto_correlates_only_numbers_that_cannot_be_groups():
    assert run_test(related(30), Question("auto", "y", "x")).question.name == "pearson"
    grouped = run_test(related(60, 1), Question("auto", "y", "x"))
    paired = correlate(related(30), "auto")
    assert (grouped.question.name, paired.question.name) == ("anova", "paired_t")
    assert all("`test=pearson`" in each.verdicts[0].next_step for each in (grouped, paired))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({"value": "y"}, "2 different columns, but has 1"),
        ({"columns": ["x", "x"]}, "2 different columns, but has 1"),
        ({"columns": ["x", "y", "flat"]}, "2 different columns, but has 3"),
        ({"columns": ["x", "yy"]}, "not a column"),
        ({"columns": ["x", "flat"]}, '"flat" does not vary'),
        ({"columns": ["x", "label"]}, "needs numbers"),
        ({"columns": ["x", "rare"]}, "finds 2 rows"),
        ({"value": "y", "by": "x", "subject": "label"}, "neither groups nor subjects"),
    ],
)
def test_mistakes_are_named(name, asked, words):
    data = related(9).assign(flat=0.1, label=list("abc") * 3, rare=[1, 2, *[np.nan] * 7])
    with pytest.raises(RunnerError, match=words):
        run_test(data, Question(name, **asked))
