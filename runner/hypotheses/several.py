"""Tests over several groups, and of counts. Their interval is that of the effect size.

It comes from inverting the noncentral F or chi-squared distribution.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, stats

from runner.errors import ConfigError
from runner.hypotheses.means import Samples, require_spread
from runner.hypotheses.values import Question, TestResult
from runner.verdict import Verdict
from runner.wording import p_text

_NORMAL_FROM = 1e5
_EffectSize = tuple[str, float, float, float]
"""Its name, its value, and the ends of its interval."""


def anova(samples: Samples, question: Question) -> TestResult:
    """SciPy's `f_oneway` finds `within` by subtraction, which fails for groups far apart."""
    n, mean = sum(map(len, samples)), np.concatenate(samples).mean()
    between = sum(len(x) * (x.mean() - mean) ** 2 for x in samples)
    within = sum(len(x) * x.var() for x in samples)
    require_spread(np.sqrt(within / n), samples)
    df = [len(samples) - 1, n - len(samples)]
    return _f_outcome("One-way ANOVA", "eta squared", between, within, df, question)


def repeated_anova(samples: Samples, question: Question) -> TestResult:
    table = np.column_stack(samples)
    n, k = table.shape
    own = table - table.mean(axis=1, keepdims=True)
    error = own - own.mean(axis=0)
    require_spread(error.std(), samples)
    between, within = n * np.square(own.mean(axis=0)).sum(), np.square(error).sum()
    df = [k - 1, (n - 1) * (k - 1)]
    method = "Repeated-measures ANOVA"
    outcome = _f_outcome(method, "partial eta squared", between, within, df, question)
    epsilon = within**2 / ((k - 1) * np.square(error.T @ error).sum())
    p = float(stats.f.sf(outcome.statistic, epsilon * df[0], epsilon * df[1]))
    finding = f"Greenhouse and Geisser's epsilon is {epsilon:.2f}; corrected, {p_text(p)}."
    verdict = Verdict("ok", "Sphericity", finding)
    if epsilon < 0.75:
        verdict = Verdict("warning", "Sphericity", finding, "Report the corrected p-value.")
    extra = {"greenhouse_geisser_epsilon": epsilon, "greenhouse_geisser_p": p}
    return replace(outcome, extra=outcome.extra | extra, verdicts=[verdict] if k > 2 else [])


def kruskal(samples: Samples, question: Question) -> TestResult:
    require_spread(np.ptp(np.concatenate(samples)), samples)
    statistic, most = stats.kruskal(*samples).statistic, sum(map(len, samples)) - 1
    df = len(samples) - 1
    return _chi2_outcome("Kruskal-Wallis test", "epsilon squared", statistic, df, most, question)


def friedman(samples: Samples, question: Question) -> TestResult:
    table = np.column_stack(samples)
    require_spread(np.ptp(table, axis=1).max(), samples)
    n, k = table.shape
    if k > 2:
        statistic = max(stats.friedmanchisquare(*samples).statistic, 0)
    else:  # SciPy takes three groups or more. For two, this is the sign test.
        first, second = samples
        statistic = stats.chisquare([(first > second).sum(), (first < second).sum()]).statistic
    return _chi2_outcome("Friedman test", "Kendall's W", statistic, k - 1, n * (k - 1), question)


def chi2(counts: pd.DataFrame, question: Question) -> TestResult:
    """Independence of rows and columns; for one column, its fit to the expected shares."""
    observed, n = counts.to_numpy(float), counts.to_numpy().sum()
    if observed.shape[1] == 1:
        shares = np.atleast_1d(np.array(question.expected or np.ones(len(observed)), dtype=float))
        if len(shares) != len(observed):
            raise ConfigError(
                f"test.expected has {len(shares)} shares for {len(observed)} levels.",
                f"Give one for each of: {', '.join(map(str, counts.index))}.",
            )
        expected, df = n * shares[:, None] / shares.sum(), len(shares) - 1
        method, most = "Chi-squared test of goodness of fit", n * (n / expected.min() - 1)
    else:
        expected = stats.contingency.expected_freq(observed)
        df = (len(observed) - 1) * (observed.shape[1] - 1)
        method, most = "Chi-squared test of independence", n * (min(observed.shape) - 1)
    plain = statistic = (np.square(observed - expected) / expected).sum()
    if observed.shape == (2, 2) and question.correction:
        method += ", with Yates's correction"
        statistic = stats.chi2_contingency(observed).statistic
    name = "Fei" if observed.shape[1] == 1 else "Cramér's V"
    sized = _chi2_outcome(method, name, plain, df, most, question)
    effect, (low, high) = np.sqrt(sized.effect), np.sqrt(sized.interval)
    sized = replace(sized, estimate=effect, effect=effect, interval=(low, high))
    verdicts = [_expected_counts(observed, expected)]
    return replace(sized, statistic=statistic, p=sized.null.sf(statistic), verdicts=verdicts)


def _expected_counts(observed: np.ndarray, expected: np.ndarray) -> Verdict:
    finding = f"The smallest expected count is {expected.min():,.1f}."
    if expected.min() >= 5:
        return Verdict("ok", "Expected counts", finding)
    step = "Below 5 the p-value is rough. Merge rare levels."
    if observed.shape == (2, 2):
        exact = stats.fisher_exact(observed.astype(int)).pvalue
        step = f"Below 5 the p-value is rough. Fisher's exact test gives {p_text(exact)}."
    return Verdict("warning", "Expected counts", finding, step)


def _f_outcome(
    method: str, name: str, between: float, within: float, df: list[Any], question: Question
) -> TestResult:
    statistic = between / df[0] / (within / df[1])

    def chance(shift: float) -> float:
        if shift < _NORMAL_FROM:
            return stats.ncf.cdf(statistic, *df, shift)
        # Patnaik's approximation, as the series is too long here.
        scale = 1 + shift / df[0]
        return stats.f.cdf(statistic / scale, (df[0] + shift) ** 2 / (df[0] + 2 * shift), df[1])

    low, high = (shift / (shift + sum(df) + 1) for shift in _noncentrality(chance, question))
    effect = name, between / (between + within), low, high
    outcome = _upper_tail(method, "F", statistic, stats.f(*df), effect, question)
    return replace(outcome, df=df, extra={"sum_sq": [between, within]})


def _chi2_outcome(
    method: str, name: str, statistic: float, df: int, most: float, question: Question
) -> TestResult:
    """`most` is the largest value that the statistic can take."""
    shifts = _noncentrality(lambda shift: stats.ncx2.cdf(statistic, df, shift), question)
    low, high = (min(shift / most, 1.0) for shift in shifts)
    effect = name, statistic / most, low, high
    return _upper_tail(method, "χ²", statistic, stats.chi2(df), effect, question)


def _upper_tail(
    method: str, symbol: str, statistic: float, null: Any, effect: _EffectSize, question: Question
) -> TestResult:
    name, size, low, high = effect
    df, p, critical = null.args[0], null.sf(statistic), (-np.inf, null.isf(question.alpha))
    # The sample's effect is biased upwards, and near zero it can pass the interval's end.
    ends = low, max(high, size)
    return TestResult(
        method, symbol, statistic, df, p, critical, null, name, size, ends, name, size
    )


def _noncentrality(chance: Callable[[float], float], question: Question) -> list[float]:
    """The ends of the interval, given the chance of a statistic at most the one observed."""

    def solve(wanted: float) -> float:
        if chance(0) <= wanted:
            return 0.0
        high = 1.0
        while chance(high) > wanted:
            high *= 4
        return optimize.brentq(lambda shift: chance(shift) - wanted, 0, high)

    return [solve(1 - question.tail), solve(question.tail)]
