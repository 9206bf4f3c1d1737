"""Wilcoxon's rank sum and signed rank tests, with Hodges and Lehmann's estimate of the shift.

As in R, the null distribution is exact below 50 values without ties, and otherwise normal with a
continuity correction.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from runner.hypotheses.means import Samples, require_spread
from runner.hypotheses.values import Question, TestResult

_EXACT_BELOW = 50
_NAMES = {
    "W": ("Mann-Whitney test", "shift in location"),
    "V": ("Wilcoxon signed rank test", "pseudomedian"),
}


@dataclass(frozen=True)
class _Shifts:
    """All pairwise differences, or all pairwise means: too many to hold, but quick to count."""

    size: int
    at_most: Callable[[float], float]
    low: float
    high: float

    def nth(self, rank: float) -> float:
        """The smallest is the first. Past either end lies infinity."""
        if not 1 <= rank <= self.size:
            return -np.inf if rank < 1 else np.inf
        low, high = self.low, self.high
        for _ in range(56):
            middle = (low + high) / 2
            low, high = (low, middle) if self.at_most(middle) >= rank else (middle, high)
        digits = 14 - int(np.ceil(np.log10(max(abs(self.low), abs(self.high)) or 1)))
        return round(float(high), digits) + 0.0

    def median(self) -> float:
        middle = {(self.size + 1) // 2, self.size // 2 + 1}
        return float(np.mean([self.nth(rank) for rank in middle]))


def mann_whitney(samples: Samples, question: Question) -> TestResult:
    x, y = (np.sort(sample) for sample in samples)
    m, n = len(x), len(y)
    pooled = np.r_[x - question.mu, y]
    require_spread(np.ptp(pooled), samples)
    ranks = stats.rankdata(pooled)
    sd = np.sqrt(m * n / (m + n - 1) * ranks.var())
    exact = max(m, n) < _EXACT_BELOW and len(np.unique(ranks)) == m + n
    chances = _subset_sums(m + n)[m, m * (m + 1) // 2 :][: m * n + 1] if exact else None
    shifts = _Shifts(
        m * n, lambda t: m * n - int(np.searchsorted(y, x - t).sum()), x[0] - y[-1], x[-1] - y[0]
    )
    statistic = ranks[:m].sum() - m * (m + 1) / 2
    return _outcome("W", statistic, sd, chances, shifts, question)


def wilcoxon(samples: Samples, question: Question) -> TestResult:
    values = np.sort(samples[0] - (samples[1] if len(samples) > 1 else 0))
    moved = values[values != question.mu] - question.mu
    require_spread(np.abs(moved).sum(), samples)
    n, ranks = len(moved), stats.rankdata(np.abs(moved))
    exact = n < _EXACT_BELOW and len(np.unique(ranks)) == len(values)
    chances = _subset_sums(n).sum(axis=0) if exact else None
    kept, backwards = moved + question.mu, -(moved + question.mu)[::-1]

    def at_most(t: float) -> float:
        return (np.searchsorted(kept, backwards + 2 * t, "right").sum() + (kept <= t).sum()) / 2

    shifts = _Shifts(n * (n + 1) // 2, at_most, kept[0], kept[-1])
    statistic, sd = ranks[moved > 0].sum(), np.sqrt(ranks @ ranks) / 2
    return _outcome("V", statistic, sd, chances, shifts, question)


def _subset_sums(n: int) -> np.ndarray:
    """[k, s]: the number of ways to choose k of the ranks 1 to n with the sum s."""
    ways = np.zeros((n + 1, n * (n + 1) // 2 + 1))
    ways[0, 0] = 1
    for rank in range(1, n + 1):
        ways[1:, rank:] += ways[:-1, :-rank].copy()
    return ways


def _outcome(
    symbol: str, statistic: float, sd: float, chances: Any, shifts: _Shifts, question: Question
) -> TestResult:
    """`chances` is in proportion to those of 0, 1, 2 and so on, or None to take the normal's."""
    top, (method, estimand) = shifts.size, _NAMES[symbol]
    if chances is None:
        null = stats.norm(top / 2, sd)
        below, above = null.cdf(statistic + 0.5), null.sf(statistic - 0.5)
        low = np.floor(2 * (null.ppf(question.tail) - 0.5)) / 2  # with ties, it moves in halves
    else:
        null = stats.rv_discrete(values=(np.arange(top + 1), chances / chances.sum()))()
        cumulative = np.cumsum(chances) / chances.sum()
        below, above = cumulative[int(statistic)], cumulative[top - int(statistic)]
        low = np.searchsorted(cumulative, question.tail, "right") - 1
    critical = (low, top - low) if low >= 0 else (-np.inf, np.inf)
    how = "exact" if chances is not None else "normal approximation"
    return TestResult(
        method=f"{method} ({how})",
        symbol=symbol,
        statistic=statistic,
        df=None,
        p=question.p_value(below, above),
        critical=question.rejecting(*critical),
        null=null,
        estimand=estimand,
        estimate=shifts.median(),
        interval=question.interval(shifts.nth(np.floor(low) + 1), shifts.nth(top - np.floor(low))),
        effect_name="rank-biserial correlation",
        effect=2 * statistic / top - 1,
        extra={"mu": question.mu},
    )
