"""The page of one test: its answer, the data, and the statistic against its null distribution."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from runner.formatting import format_value
from runner.hypotheses import correlations
from runner.hypotheses.counts_chart import counts_chart
from runner.hypotheses.values import Hypothesis, TestResult
from runner.reports import marks
from runner.reports.figures import ACCENT, INK, PALETTE, Chart, shorten
from runner.reports.page import Block, Facts, Page, Section, Table
from runner.stats.ordered import box

_GROUPS_DRAWN = 20
_POINTS = 900
_PALE = "#b3d5e8"


def key_figures(result: Hypothesis) -> dict[str, str]:
    outcome, question = result.outcome, result.question
    critical = [format_value(value) for value in outcome.critical if np.isfinite(value)]
    low, high = map(format_value, outcome.interval)
    figures = {
        outcome.symbol: format_value(outcome.statistic),
        "df": format_value(outcome.df),
        "p": format_value(outcome.p) if outcome.p else "< 1e-300",
        f"critical at {question.alpha:g}": " and ".join(critical) or "out of reach",
        outcome.effect_name: format_value(outcome.effect, 3),
        outcome.estimand: format_value(outcome.estimate),
        f"{100 * (1 - question.alpha):g}% interval": f"{low} to {high}",
    }
    return {label: text for label, text in figures.items() if text}


def hypothesis_page(result: Hypothesis) -> Page:
    null = Chart(
        "null_distribution",
        "What the statistic would be if there were no effect. The test rejects in the orange part.",
        partial(_null, result),
    )
    answer: list[Block] = [result.reading, Facts(key_figures(result)), *result.verdicts]
    is_correlation = result.question.name in correlations.TESTS
    chart = _scatter_chart(result) if is_correlation else _data_chart(result)
    sections = [
        Section("Result", [*answer, chart, null]),
        Section("Columns" if is_correlation else "Groups", [_groups_table(result)]),
        Section("Which groups differ", [_pairs(result) if len(result.pairs) else None]),
        Section("Data", list(result.notes[1:])),
    ]
    subject = " by ".join(filter(None, [result.question.value, result.question.by]))
    if is_correlation:
        subject = " and ".join(result.samples)
    return Page(f"{result.outcome.method}: {subject}", result.notes[0], sections)


def _groups_table(result: Hypothesis) -> Table:
    """A table of counts is turned, if that makes it narrower."""
    table, question = result.groups, result.question
    if result.samples or not question.by:
        return Table(table)
    if len(table) < table.shape[1] - 1:
        table = table.iloc[:, 1:].set_axis(table.iloc[:, 0]).T
        table = table.reset_index(names=question.by, allow_duplicates=True)
    return Table(table, f"Rows by {question.value} and {question.by}.")


def _pairs(result: Hypothesis) -> Table:
    alpha = result.question.alpha
    about = (
        "Each pair of groups. `p_holm` allows for the number of pairs, and a pair is shaded if "
        f"that is at most {alpha:g}."
    )
    return Table(result.pairs, about, np.flatnonzero(result.pairs["p_holm"] <= alpha).tolist())


def _scatter_chart(result: Hypothesis) -> Chart:
    caption = "A point for each row."
    if result.n > marks.MOST_POINTS:
        caption = f"A random {marks.MOST_POINTS:,} of the rows."
    if result.question.name == "pearson":
        caption += " The line is that of least squares."
    if any(map(_spread, result.samples.values())):
        caption += " Equal values are moved apart a little."
    return Chart("scatter", caption, partial(_scatter, result))


def _spread(values: np.ndarray) -> float:
    """How far points may be moved, so that those on a few levels don't hide each other."""
    distinct = np.unique(values)
    crowded = len(distinct) <= min(_GROUPS_DRAWN, len(values) / 3)
    return 0.15 * np.diff(distinct).min() if crowded else 0


def _scatter(result: Hypothesis, figure: Figure) -> None:
    axes, rng = figure.subplots(), np.random.default_rng(0)
    moved = [x + _spread(x) * rng.uniform(-1, 1, len(x)) for x in result.samples.values()]
    marks.points(axes, *marks.thinned(pd.DataFrame(np.column_stack(moved))).to_numpy().T)
    if result.question.name == "pearson":
        x, y = result.samples.values()
        ends, slope = np.array([x.min(), x.max()]), result.outcome.estimate * y.std() / x.std()
        axes.plot(ends, y.mean() + slope * (ends - x.mean()), color=ACCENT)
    for axis, name in zip((axes.xaxis, axes.yaxis), result.samples, strict=True):
        axis.set_label_text(shorten(name))
        if 0 < len(levels := result.level_names.get(name, [])) <= _GROUPS_DRAWN:
            slant = 30 if axis is axes.xaxis else 0
            axis.set_ticks(range(len(levels)), [shorten(at, 14) for at in levels], rotation=slant)
    axes.set_title("The data")


def _data_chart(result: Hypothesis) -> Chart:
    if not result.samples:
        return counts_chart(result)
    count = len(result.samples)
    caption = "Each box spans the quartiles, and a diamond marks the mean."
    if count > _GROUPS_DRAWN:
        half = _GROUPS_DRAWN // 2
        caption += f" Of {count:,} groups, the {half} highest and {half} lowest means are drawn."
    if max(map(len, result.samples.values())) > _POINTS // min(count, _GROUPS_DRAWN):
        caption += " Points are a random sample of each group."
    return Chart("groups", caption, partial(_groups, result))


def _groups(result: Hypothesis, figure: Figure) -> None:
    axes, question = figure.subplots(), result.question
    samples, half = result.samples, _GROUPS_DRAWN // 2
    if len(samples) > _GROUPS_DRAWN:
        ranked = sorted(samples, key=lambda label: -samples[label].mean())
        samples = {label: samples[label] for label in ranked[:half] + ranked[-half:]}
    boxes = {label: box(np.sort(values)) for label, values in samples.items()}
    marks.boxes(axes, boxes, dict.fromkeys(boxes, PALETTE[4]))
    rng = np.random.default_rng(0)
    for row, values in enumerate(samples.values()):
        shown = rng.permutation(values)[: _POINTS // len(samples)]
        marks.points(axes, shown, row + rng.uniform(-0.2, 0.2, len(shown)))
        axes.collections[-1].set_zorder(4)
    means = [values.mean() for values in samples.values()]
    axes.plot(means, range(len(means)), "D", color=ACCENT, markersize=5, zorder=5)
    if len(samples) == 1:
        axes.axvline(question.mu, color=INK, linestyle="--", linewidth=1)
    axes.set(title="The data", xlabel=shorten(question.value), ylabel=shorten(question.by or ""))


def _density(axes: Axes, outcome: TestResult) -> None:
    null, (low, high) = outcome.null, outcome.critical
    start, end = null.ppf(0.002), null.isf(0.002)
    if not hasattr(null.dist, "pdf"):
        shown = (start <= null.dist.xk) & (null.dist.xk <= end)
        x, chances, width = null.dist.xk[shown], null.dist.pk[shown], np.diff(null.dist.xk).min()
        axes.bar(x, chances, width, color=np.where((x <= low) | (x >= high), ACCENT, _PALE))
        return
    start = max(start, null.support()[0] + (end - start) / 100)
    ends = [value for value in (low, high) if np.isfinite(value)]
    x = np.union1d(np.linspace(min([start, *ends]), max([end, *ends]), 300), ends)
    axes.fill_between(x, null.pdf(x), color=_PALE, linewidth=0)
    axes.fill_between(x, null.pdf(x), where=(x <= low) | (x >= high), color=ACCENT, linewidth=0)


def _null(result: Hypothesis, figure: Figure) -> None:
    axes, outcome = figure.subplots(), result.outcome
    _density(axes, outcome)
    start, end = axes.dataLim.intervalx
    reach = end - start
    at = float(np.clip(outcome.statistic, start - reach / 2, end + reach / 2))
    beyond = "" if at == outcome.statistic else " (off the scale)"
    axes.axvline(at, color=INK, linestyle=":" if beyond else "-")
    side = -1 if at > (start + end) / 2 else 1
    axes.set_yticks([])
    axes.annotate(
        f"observed {format_value(outcome.statistic)}{beyond}",
        (at, 0.95),
        (4 * side, 0),
        xycoords=("data", "axes fraction"),
        textcoords="offset points",
        ha="right" if side < 0 else "left",
    )
    axes.set(
        title="Under the null hypothesis", xlabel=outcome.symbol, ylim=(0, axes.dataLim.ymax * 1.15)
    )
