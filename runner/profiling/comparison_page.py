"""The section of a profile's page that compares two sets of rows."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import PercentFormatter

from runner.profiling.comparison import TableComparison, TwoTables
from runner.profiling.distribution_charts import LEVELS_DRAWN, grid_chart, label_with_count
from runner.reports import marks
from runner.reports.page import Block, Table

_SHARES = np.linspace(0, 1, 201)
_ABOUT = (
    "`shift` runs from 0 to 1. `values` are those whose share changed most. `below` and `above` "
    "count the rows outside the earlier range."
)


def comparison_blocks(comparison: TableComparison | None, drawn: int) -> list[Block | None]:
    if comparison is None:
        return []
    table, fill = comparison.table, marks.colours(comparison.sides.labels)
    kinds = table[table["kind"] != "text"].set_index("column")["kind"].head(drawn)

    def draw(axes: Axes, name: str) -> None:
        (_levels if kinds[name] == "categorical" else _values)(axes, comparison.sides, name, fill)

    caption = (
        "The columns that moved most come first: the share of values at or below each number or "
        f"date, and the share at each level, for the {LEVELS_DRAWN} whose share changed most."
    )
    if len(kinds) < len(table):
        caption += f" {len(kinds)} of {len(table):,} columns are drawn."
    legend = partial(marks.colour_legend, fill=fill, title="Rows")
    chart = grid_chart("drift", caption, list(kinds.index), draw, legend)
    moved = np.flatnonzero(table["moved"]).tolist()
    shown = table.drop(columns=["kind", "outside"])
    shown = shown.assign(moved=np.where(table["moved"], "yes", "no"))
    return [chart, _ABOUT, Table(shown.round(3), highlight=moved)]


def _values(axes: Axes, sides: TwoTables, name: str, fill: dict[str, str]) -> None:
    for label, frame in zip(sides.labels, (sides.before, sides.after), strict=True):
        if len(values := np.sort(frame[name].dropna().to_numpy())):
            at = (_SHARES * (len(values) - 1)).round().astype(int)
            axes.step(
                np.r_[values[:1], values[at]],
                np.r_[0, at + 1] / len(values),
                where="post",
                color=fill[label],
            )
    if sides.before[name].dtype.kind == "M":
        axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=5))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _levels(axes: Axes, sides: TwoTables, name: str, fill: dict[str, str]) -> None:
    each = (frame[name].dropna().astype("str") for frame in (sides.before, sides.after))
    shares = pd.concat([column.value_counts(normalize=True) for column in each], axis=1).fillna(0)
    count, changes = len(shares), (shares.iloc[:, 1] - shares.iloc[:, 0]).abs()
    shares = shares[shares.index.isin(changes.nlargest(LEVELS_DRAWN).index)]
    label_with_count(axes, "Share of rows", len(shares), count)
    places = np.arange(len(shares))
    for at, label in enumerate(sides.labels):
        axes.barh(places - 0.2 + 0.4 * at, shares.iloc[:, at], 0.4, color=fill[label])
    marks.level_axis(axes, list(shares.index), 14)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
