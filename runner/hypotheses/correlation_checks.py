"""Whether a correlation describes its two columns, and whether its interval holds."""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy import stats

from runner.hypotheses.correlations import MANY_TIES, tied_share
from runner.stats.regression.residuals import added_terms, is_exact, normality
from runner.verdict import Verdict
from runner.wording import listed, p_text

_ALPHA = 0.05
_FEW_ROWS = 10
_INFLUENCE = 0.15
"""How far leaving out one row may move Pearson's r."""
_Pair = Mapping[str, np.ndarray]


def verdicts(pair: _Pair, by_ranks: bool) -> Iterator[Verdict]:
    x, y = (stats.zscore(stats.rankdata(each) if by_ranks else each) for each in pair.values())
    if len(x) < _FEW_ROWS:
        finding = f"With {len(x)} rows the interval is rough, and the checks have little power."
        yield Verdict("warning", "Sample size", finding)
    if by_ranks:
        yield from _direction(x, y)
        yield from _ties(pair)
    elif len(x) > 3:
        yield from _linearity(x, y)
        yield _normality(pair)
        yield _influence(x, y)


def _curve_p(x: np.ndarray, y: np.ndarray) -> float | None:
    """Of a squared term in x, for standardised columns."""
    if is_exact(y - x * np.mean(x * y), y):
        return None
    q = np.column_stack([np.ones(len(x)), x]) / np.sqrt(len(x))
    test = added_terms(y, q, x[:, None] ** 2, unit_variance=False)
    return test.p if test else None


def _linearity(x: np.ndarray, y: np.ndarray) -> Iterator[Verdict]:
    """Either column may be the one that bends, so both are tried, with Bonferroni's correction."""
    found = [p for p in (_curve_p(x, y), _curve_p(y, x)) if p is not None]
    if not found:
        return
    p = min(min(found) * len(found), 1)
    if p >= _ALPHA:
        yield Verdict("ok", "Linearity", f"The points follow no clear curve ({p_text(p)}).")
    else:
        finding = f"The points follow a curve ({p_text(p)}), and r measures only a straight line."
        step = "If the curve keeps one direction, use `test=spearman`."
        yield Verdict("warning", "Linearity", finding, step)


def _direction(x: np.ndarray, y: np.ndarray) -> Iterator[Verdict]:
    """A turn is a clear curve whose peak or trough has a quarter of the rows on each side."""
    for along, other in ((x, y), (y, x)):
        p = _curve_p(along, other)
        if p is not None and p < _ALPHA / 2:
            square, slope, _ = np.polyfit(along, other, 2)
            if 0.25 <= np.mean(along < -slope / (2 * square)) <= 0.75:
                finding = "The relation seems to turn, and a correlation measures one direction."
                step = "Look at the figure, or fit a curve with `runner diagnose` and `s()`."
                yield Verdict("warning", "Direction", finding, step)
                return
    yield Verdict("ok", "Direction", "The relation shows no clear turn.")


def _ties(pair: _Pair) -> Iterator[Verdict]:
    shares = {name: tied_share(values) for name, values in pair.items()}
    if tied := [name for name, share in shares.items() if share]:
        finding = f"Equal values in {listed(tied)} share their ranks."
        if max(shares.values()) >= MANY_TIES:
            finding += " As they are many, the interval comes from the jackknife."
        yield Verdict("note", "Ties", finding)


def _normality(pair: _Pair) -> Verdict:
    found = {name: normality(values - values.mean())[1].p for name, values in pair.items()}
    p = min(2 * min(found.values()), 1)
    if p >= _ALPHA:
        return Verdict("ok", "Normality", f"Both columns look normal ({p_text(p)}).")
    odd = listed(name for name, own in found.items() if 2 * own < _ALPHA)
    finding = f"The values of {odd} do not look normal ({p_text(p)}), as the interval assumes."
    return Verdict("warning", "Normality", finding, "Compare with `test=spearman`.")


def _influence(x: np.ndarray, y: np.ndarray) -> Verdict:
    """The correlation of standardised columns without each row in turn."""
    n, r = len(x), np.mean(x * y)
    share = n / (n - 1)
    spread = (n - share * x**2) * (n - share * y**2)
    without = np.where(spread > 1e-12, n * r - share * x * y, 0) / np.sqrt(spread.clip(1e-12))
    farthest = without[np.abs(without - r).argmax()]
    finding = f"Leaving out one row takes r from {r:.2f} to {farthest:.2f} at most."
    if abs(farthest - r) < max(_INFLUENCE, 1 / np.sqrt(n)):
        return Verdict("ok", "Influence", finding)
    step = "Find it in the figure, and compare with `test=spearman`."
    return Verdict("warning", "Influence", finding.replace(" at most", ""), step)
