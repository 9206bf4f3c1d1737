"""Tests of one mean, or of the difference between two."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats

from runner.errors import ConfigError, DataError
from runner.hypotheses.values import Question, TestResult

Samples = Sequence[np.ndarray]


def one_sample(samples: Samples, question: Question) -> TestResult:
    """Of one sample, or of the differences between two matched ones."""
    x = samples[0] - sum(samples[1:])
    require_spread(sd := x.std(ddof=1), samples)
    test = stats.ttest_1samp(x, question.mu)
    found = _outcome("One-sample t test", [x], test, sd / np.sqrt(len(x)), sd, question)
    paired = replace(found, method="Paired t test", estimand="mean difference")
    return paired if len(samples) == 2 else found


def two_samples(samples: Samples, question: Question) -> TestResult:
    (x, y), pooled = samples, question.name == "student"
    sd = np.sqrt((len(x) * x.var() + len(y) * y.var()) / (len(x) + len(y) - 2))
    require_spread(sd, samples)
    with warnings.catch_warnings(action="ignore"):  # one of the two may well be constant
        test = stats.ttest_ind(x - question.mu, y, equal_var=pooled)
    se = np.sqrt(sum((sd**2 if pooled else each.var(ddof=1)) / len(each) for each in samples))
    method = "Student's t test" if pooled else "Welch's t test"
    return _outcome(method, samples, test, se, sd, question)


def z_test(samples: Samples, question: Question) -> TestResult:
    """With known standard deviations, or else with each sample's own."""
    sds = np.atleast_1d(question.sigma or [x.std(ddof=1) for x in samples])
    if len(sds) > len(samples):
        raise ConfigError(f"test.sigma has {len(sds)} values for {len(samples)} samples.")
    require_spread(sd := np.sqrt(np.mean(sds**2)), samples)
    se = np.sqrt(np.sum(sds**2 / np.array([len(x) for x in samples])))
    method = "One-sample z test" if len(samples) == 1 else "Two-sample z test"
    return _outcome(method, samples, None, se, sd, question)


def require_spread(spread: float, samples: Samples) -> None:
    if not spread > 1e-14 * max(np.abs(x).max() for x in samples):
        raise DataError(
            "The values do not vary within the groups or pairs, so the test has no answer."
        )


def _outcome(
    method: str, samples: Samples, test: Any, se: float, sd: float, question: Question
) -> TestResult:
    """`test` is SciPy's t test, or None for a z test."""
    estimate = samples[0].mean() - sum(x.mean() for x in samples[1:])
    statistic, df = (test.statistic, test.df) if test else ((estimate - question.mu) / se, None)
    null: Any = stats.t(df) if test else stats.norm()
    critical = null.isf(question.tail)
    return TestResult(
        method=method,
        symbol="t" if test else "z",
        statistic=statistic,
        df=df,
        p=question.p_value(null.cdf(statistic), null.sf(statistic)),
        critical=question.rejecting(-critical, critical),
        null=null,
        estimand="mean" if len(samples) == 1 else "difference in means",
        estimate=estimate,
        interval=question.interval(estimate - critical * se, estimate + critical * se),
        effect_name="Cohen's d",
        effect=(estimate - question.mu) / sd,
        extra={"mu": question.mu, "se": se},
    )
