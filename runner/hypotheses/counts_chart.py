"""The figure of a chi-squared test: the outcome within each group, or against what is expected."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from runner.hypotheses.values import Hypothesis, Question
from runner.reports import marks
from runner.reports.figures import ACCENT, FULL_WIDTH, MAIN, PALETTE, Chart, shorten
from runner.wording import as_list, counted

_BARS = 20
_POOLED = "#c3c9d0"


def counts_chart(result: Hypothesis) -> Chart:
    question = result.question
    counts = result.groups.iloc[:, 1:].set_axis(result.groups.iloc[:, 0])
    if question.by:
        return _by_group(counts.T, question)
    observed = counts.iloc[:, 0]
    shares = np.array(as_list(question.expected) or [1] * len(observed), dtype=float)
    table = pd.DataFrame({"observed": observed, "expected": shares / shares.sum() * result.n})
    caption = f"Rows at each level of {question.value}. A line marks the expected number."
    if len(table) > _BARS:
        caption += f" The {_BARS} of {len(table):,} levels that depart from it most are drawn."
        departure = (table["observed"] - table["expected"]) ** 2 / table["expected"]
        table = table[table.index.isin(departure.nlargest(_BARS).index)]
    return Chart("counts", caption, partial(_draw_expected, table, question), _size(table))


def _size(table: pd.DataFrame) -> tuple[float, float]:
    width, height = marks.rows_size(len(table) + 2, FULL_WIDTH / 2)
    return width, max(height, 3.5)


def _by_group(counts: pd.DataFrame, question: Question) -> Chart:
    """`counts` has a row per group, and a column per level of the outcome."""
    caption = (
        f"The shares of {question.value} within each group of {question.by}, whose rows are "
        "counted in brackets. If the two were unrelated, every bar would be like the last."
    )
    totals = counts.sum()
    if len(counts) > _BARS:
        caption += f" The {_BARS} of {len(counts):,} groups that depart from it most are drawn."
        expected = np.outer(counts.sum(axis=1), totals) / totals.sum()
        departure = ((counts - expected) ** 2 / expected).sum(axis=1)
        counts = counts[counts.index.isin(departure.nlargest(_BARS).index)]
    counts = pd.concat([counts, totals.to_frame("all rows").T])
    fill = marks.colours(list(totals.index))
    if len(totals) > len(PALETTE):
        common = totals.index.isin(totals.nlargest(len(PALETTE) - 1).index)
        pooled = counted(int((~common).sum()), "other level")
        fill = marks.colours(list(totals.index[common])) | {pooled: _POOLED}
        counts = counts.loc[:, common].assign(**{pooled: counts.loc[:, ~common].sum(axis=1)})
    return Chart("counts", caption, partial(_draw_shares, counts, fill, question), _size(counts))


def _draw_shares(
    counts: pd.DataFrame, fill: dict[str, str], question: Question, figure: Figure
) -> None:
    axes, sizes = figure.subplots(), counts.sum(axis=1).to_numpy()
    marks.stacked_bars(axes, counts / sizes[:, None], fill)
    marks.counted_axis(axes, list(counts.index), sizes, 22)
    marks.colour_legend(figure, fill, question.value)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="Share of the group's rows", ylabel=shorten(question.by), xlim=(0, 1))


def _draw_expected(table: pd.DataFrame, question: Question, figure: Figure) -> None:
    axes, rows = figure.subplots(), np.arange(len(table))
    axes.barh(rows, table["observed"], 0.7, color=MAIN)
    axes.vlines(table["expected"], rows - 0.45, rows + 0.45, color=ACCENT, linewidth=2)
    marks.level_axis(axes, list(table.index))
    axes.set(xlabel="Rows", ylabel=shorten(question.value))
