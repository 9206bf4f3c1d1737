"""The scores period by period, where the folds follow time."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from runner.formatting import format_value
from runner.reports.figures import ACCENT, FULL_WIDTH, MAIN, MUTED, Chart
from runner.reports.hover import describe
from runner.reports.page import Block, Table
from runner.reports.sweep.findings import Findings

_MOST_TICKS = 8


def periods_section(found: Findings) -> Iterator[Block]:
    if (table := found.periods) is None:
        return
    if found.focus and table[found.metric].count() > 1:
        caption = f"{found.metric} of {found.focus} in each period. The line marks the folds' mean."
        if "holdout" in set(table["fold"]):
            caption += " The red point is the holdout."
        yield Chart("periods", caption, partial(_draw, table, found.metric), (FULL_WIDTH, 3))
    yield Table(
        table.rename(columns=lambda name: name.replace("train_", "training ")),
        "The folds in time. Each counts the same in a score.",
    )


def _draw(table: pd.DataFrame, metric: str, figure: Figure) -> None:
    axes, held = figure.subplots(), table["fold"] == "holdout"
    axes.axhline(table[metric][~held].mean(), color=MUTED, linewidth=0.9, linestyle=":")
    for rows, line, colour in ((table[~held], "o-", MAIN), (table[held], "o", ACCENT)):
        (drawn,) = axes.plot(rows[metric], line, color=colour, markersize=5)
        values = rows[["from", "to", metric]].astype(object).map(format_value).to_numpy()
        describe(drawn, [f"{start} to {end}\n{metric}: {score}" for start, end, score in values])
    starts = table["from"][:: -(-len(table) // _MOST_TICKS)]
    axes.set_xticks(starts.index, map(format_value, starts))
    axes.set(xlabel="Start of the test period", ylabel=metric)
    axes.grid(axis="y")
