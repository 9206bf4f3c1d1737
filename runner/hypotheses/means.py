"""Tests of one mean, or of the difference between two."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import stats

from runner.errors import ConfigError, DataError
from runner.hypotheses.values import Outcome, Question

Samples = Sequence[np.ndarray]


def one_sample(samples: Samples, question: Question) -> Outcome:
    (x,) = samples
    se, sd = stats.sem(x), x.std(ddof=1)
    return _outcome("One-sample t test", "mean", samples, x.mean(), se, sd, len(x) - 1, question)


def paired(samples: Samples, question: Question) -> Outcome:
    d = samples[0] - samples[1]
    se, sd = stats.sem(d), d.std(ddof=1)
    return _outcome(
        "Paired t test", "mean difference", samples, d.mean(), se, sd, len(d) - 1, question
    )


def student(samples: Samples, question: Question) -> Outcome:
    x, y = samples
    sd, df = _pooled_sd(samples), len(x) + len(y) - 2
    se, gap = sd * np.sqrt(1 / len(x) + 1 / len(y)), x.mean() - y.mean()
    return _outcome("Student's t test", "difference in means", samples, gap, se, sd, df, question)


def welch(samples: Samples, question: Question) -> Outcome:
    sizes = np.array([len(x) for x in samples])
    parts = np.array([x.var(ddof=1) for x in samples]) / sizes
    df = parts.sum() ** 2 / (parts**2 / (sizes - 1)).sum() if parts.any() else 1
    se, gap = np.sqrt(parts.sum()), samples[0].mean() - samples[1].mean()
    sd = _pooled_sd(samples)
    return _outcome("Welch's t test", "difference in means", samples, gap, se, sd, df, question)


def z_test(samples: Samples, question: Question) -> Outcome:
    """With known standard deviations, or else with each sample's own."""
    sds = np.atleast_1d(question.sigma or [x.std(ddof=1) for x in samples])
    if len(sds) > len(samples):
        raise ConfigError(f"test.sigma has {len(sds)} values for {len(samples)} samples.")
    se = np.sqrt(np.sum(sds**2 / np.array([len(x) for x in samples])))
    gap = samples[0].mean() - sum(x.mean() for x in samples[1:])
    method, estimand = [("One", "mean"), ("Two", "difference in means")][len(samples) - 1]
    sd = np.sqrt(np.mean(sds**2))
    return _outcome(f"{method}-sample z test", estimand, samples, gap, se, sd, None, question)


def require_spread(spread: float, samples: Samples) -> None:
    if not spread > 1e-14 * max(np.abs(x).max() for x in samples):
        raise DataError(
            "The values do not vary within the groups or pairs, so the test has no answer."
        )


def _pooled_sd(samples: Samples) -> float:
    return np.sqrt(sum(len(x) * x.var() for x in samples) / sum(len(x) - 1 for x in samples))


def _outcome(
    method: str,
    estimand: str,
    samples: Samples,
    estimate: float,
    se: float,
    sd: float,
    df: float | None,
    question: Question,
) -> Outcome:
    require_spread(sd, samples)
    null: Any = stats.norm() if df is None else stats.t(df)
    statistic, critical = (estimate - question.mu) / se, null.isf(question.tail)
    return Outcome(
        method=method,
        symbol="z" if df is None else "t",
        statistic=statistic,
        df=df,
        p=question.p_value(null.cdf(statistic), null.sf(statistic)),
        critical=question.rejecting(-critical, critical),
        null=null,
        estimand=estimand,
        estimate=estimate,
        interval=question.interval(estimate - critical * se, estimate + critical * se),
        effect_name="Cohen's d",
        effect=(estimate - question.mu) / sd,
        extra={"mu": question.mu, "se": se},
    )
