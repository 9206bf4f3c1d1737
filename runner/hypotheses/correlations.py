"""Tests of Pearson's, Spearman's and Kendall's correlation. The coefficients are SciPy's."""

import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import stats

from runner.errors import DataError
from runner.hypotheses.values import Question, TestResult
from runner.wording import counted, listed

MANY_TIES = 0.05
"""The share of pairs of rows tied in a column, from which the usual intervals no longer hold."""
_FEWEST_ROWS = 3
_SPEARMAN_EXACT_BELOW = 10
_KENDALL_EXACT_BELOW = 50
_JACKKNIFE_ROWS = 20_000_000
"""About how many rows the jackknife's refits take in all."""


@dataclass(frozen=True, eq=False)
class _Evidence:
    """A statistic against its distribution without a correlation."""

    symbol: str
    statistic: float
    null: Any
    p: float
    critical: tuple[float, float]
    df: int | None = None


def check_pair(pair: Mapping[str, np.ndarray], question: Question) -> None:
    for name, values in pair.items():
        if len(values) < _FEWEST_ROWS:
            raise DataError(
                f"test={question.name} needs {_FEWEST_ROWS} rows with both {listed(pair)}, but "
                f"finds {counted(len(values), 'row')}."
            )
        if np.ptp(values) <= 1e-14 * np.abs(values).max():
            raise DataError(
                f'"{name}" does not vary in the rows that have both columns, so it has no '
                "correlation."
            )


def pearson(x: np.ndarray, y: np.ndarray, question: Question) -> TestResult:
    r, n = stats.pearsonr(x - x.mean(), y - y.mean()).statistic, len(x)
    margin = stats.norm.isf(question.tail) / np.sqrt(n - 3) if n > 3 else np.inf
    evidence, interval = _t_test(r, n, question), _fisher(r, margin)
    return _outcome("Pearson's correlation", "Pearson's r", r, interval, evidence, question)


def spearman(x: np.ndarray, y: np.ndarray, question: Question) -> TestResult:
    rho, n = _rho(x, y), len(x)
    if n < _SPEARMAN_EXACT_BELOW:
        how, evidence = "exact", _permutation_test(x, y, question)
    else:
        how, evidence = "t approximation", _t_test(rho, n, question)
        least = math.exp(-math.lgamma(n + 1))  # the chance of any one order of the rows
        evidence = replace(evidence, p=max(evidence.p, question.p_value(least, least)))
    variance = (1 + rho**2 / 2) / (n - 3) if n > 3 else np.inf  # Bonett and Wright (2000)
    interval = _rank_interval(_rho, x, y, variance, 12 / (n**3 - n), question)
    method = f"Spearman's rank correlation ({how})"
    return _outcome(method, "Spearman's rho", rho, interval, evidence, question)


def kendall(x: np.ndarray, y: np.ndarray, question: Question) -> TestResult:
    tau, n = _tau(x, y), len(x)
    if n < _KENDALL_EXACT_BELOW and not tied_share(x) and not tied_share(y):
        how, evidence = "exact", _concordance_test(tau, n, question)
    else:
        z = tau / _null_sd_of_tau(x, y)
        how, evidence = "normal approximation", _symmetric("z", z, stats.norm(), question)
    variance = 0.437 / (n - 4) if n > 4 else np.inf  # Fieller, Hartley and Pearson (1957)
    interval = _rank_interval(_tau, x, y, variance, 4 / (n**2 - n), question)
    method = f"Kendall's rank correlation ({how})"
    return _outcome(method, "Kendall's tau-b", tau, interval, evidence, question)


TESTS = {"pearson": pearson, "spearman": spearman, "kendall": kendall}


def tied_share(values: np.ndarray) -> float:
    """The share of all pairs of rows that have equal values."""
    counts = _counts(values)
    return float(counts @ (counts - 1)) / (len(values) * (len(values) - 1))


def _counts(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_counts=True)[1].astype(float)


def _rho(x: np.ndarray, y: np.ndarray) -> float:
    return float(stats.spearmanr(x, y).statistic)


def _tau(x: np.ndarray, y: np.ndarray) -> float:
    return float(stats.kendalltau(x, y, method="asymptotic").statistic)


def _t_test(r: float, n: int, question: Question) -> _Evidence:
    t = r * np.sqrt((n - 2) / ((1 - r) * (1 + r))) if abs(r) < 1 - 1e-15 else r * np.inf
    return replace(_symmetric("t", t, stats.t(n - 2), question), df=n - 2)


def _symmetric(symbol: str, statistic: float, null: Any, question: Question) -> _Evidence:
    p, limit = question.p_value(null.cdf(statistic), null.sf(statistic)), null.isf(question.tail)
    return _Evidence(symbol, statistic, null, p, (-limit, limit))


def _permutation_test(x: np.ndarray, y: np.ndarray, question: Question) -> _Evidence:
    """Spearman's rho under every order of the rows, ties included."""
    a, b = (stats.rankdata(each) - (len(each) + 1) / 2 for each in (x, y))
    sums = np.array(list(itertools.permutations(a))) @ b  # exact, as ranks are halves
    values, ways = np.unique(sums, return_counts=True)
    scale = np.sqrt((a @ a) * (b @ b))
    return _exact("rho", a @ b / scale, values / scale, ways, question)


def _concordance_test(tau: float, n: int, question: Question) -> _Evidence:
    """T counts the pairs of rows that both columns put in the same order."""
    ways = np.ones(1)
    for size in range(2, n + 1):
        ways = np.convolve(ways, np.ones(size))
    return _exact("T", round((tau + 1) * n * (n - 1) / 4), np.arange(len(ways)), ways, question)


def _exact(
    symbol: str, statistic: float, values: np.ndarray, ways: np.ndarray, question: Question
) -> _Evidence:
    chances = ways / ways.sum()
    below, above = np.cumsum(chances), np.cumsum(chances[::-1])[::-1]
    at = np.searchsorted(values, statistic)
    low = max(values[below <= question.tail], default=-np.inf)
    high = min(values[above <= question.tail], default=np.inf)
    null = stats.rv_discrete(values=(values, chances))()
    return _Evidence(symbol, statistic, null, question.p_value(below[at], above[at]), (low, high))


def _null_sd_of_tau(x: np.ndarray, y: np.ndarray) -> float:
    """With Kendall's correction for ties. SciPy uses it too, but gives only the p-value."""
    n, counts = len(x), [_counts(x), _counts(y)]
    pairs = float(n * (n - 1))
    twos = np.array([t @ (t - 1) for t in counts])
    threes = np.array([t @ ((t - 1) * (t - 2)) for t in counts])
    variance = (pairs * (2 * n + 5) - sum(t @ ((t - 1) * (2 * t + 5)) for t in counts)) / 18
    variance += twos.prod() / (2 * pairs) + threes.prod() / (9 * pairs * (n - 2))
    return 2 * np.sqrt(variance / (pairs - twos).prod())


def _fisher(r: float, margin: float) -> tuple[float, float]:
    """The interval that is symmetric on Fisher's z scale."""
    if np.isinf(margin):
        return -1.0, 1.0
    with np.errstate(divide="ignore"):
        return np.tanh(np.arctanh(r) - margin), np.tanh(np.arctanh(r) + margin)


def _rank_interval(
    measure: Callable[[np.ndarray, np.ndarray], float],
    x: np.ndarray,
    y: np.ndarray,
    variance: float,
    step: float,
    question: Question,
) -> tuple[float, float]:
    """`variance` is that of Fisher's z without ties, and `step` the least change of the measure.

    Ranks can agree perfectly by chance, so the interval then starts from one step short of that.
    """
    r, margin = measure(x, y), stats.norm.isf(question.tail) * np.sqrt(variance)
    if max(tied_share(x), tied_share(y)) >= MANY_TIES and np.isfinite(variance):
        se, parts = _jackknife(measure, x, y)
        if se > 1e-12:
            margin = stats.t.isf(question.tail, parts - 1) * se / max(1 - r**2, step)
        else:
            step = 2 / len(x)
    low, high = _fisher(np.clip(r, step - 1, 1 - step), margin)
    return min(low, r), max(high, r)


def _jackknife(
    measure: Callable[[np.ndarray, np.ndarray], float], x: np.ndarray, y: np.ndarray
) -> tuple[float, int]:
    """The standard error, and how many parts were left out in turn: single rows, up to 500."""
    parts = min(len(x), 500, max(_JACKKNIFE_ROWS // len(x), 30))
    order = np.random.default_rng(0).permutation(np.lexsort((x, y)))  # whatever the file's order
    x, y, part = x[order], y[order], np.arange(len(x)) % parts
    rests = ((x[part != each], y[part != each]) for each in range(parts))
    found = [measure(a, b) if np.ptp(a) and np.ptp(b) else 0.0 for a, b in rests]
    return float(np.sqrt((parts - 1) * np.var(found))), parts


def _outcome(
    method: str,
    name: str,
    estimate: float,
    interval: tuple[float, float],
    evidence: _Evidence,
    question: Question,
) -> TestResult:
    low, high = question.interval(*interval)
    return TestResult(
        method=method,
        symbol=evidence.symbol,
        statistic=evidence.statistic,
        df=evidence.df,
        p=evidence.p,
        critical=question.rejecting(*evidence.critical),
        null=evidence.null,
        estimand=name,
        estimate=estimate,
        interval=(max(low, -1.0), min(high, 1.0)),
        effect_name=name,
        effect=estimate,
    )
