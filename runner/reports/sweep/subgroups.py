"""What the subgroups show: in sentences, and as a section of the page."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from runner.data.names import quoted
from runner.formatting import format_value
from runner.reports.figures import ACCENT, FULL_WIDTH, MAIN, MUTED, Chart, shorten, shorten_apart
from runner.reports.marks import wrapped, wrapped_axis, wrapped_size
from runner.reports.page import Block, Details, Table
from runner.reports.sweep.findings import Findings, Subgroups
from runner.reports.sweep.scores import intervals
from runner.verdict import Verdict
from runner.wording import counted, listed

_MOST_NAMED = 5
_MOST_DRAWN = 25
_MOST_LISTED = 200
_WORTH_SAYING = 0.2
"""The share of a difference that class shares or scale must account for, to be mentioned."""


def subgroup_verdicts(subgroups: Subgroups, manifest: Mapping[str, Any]) -> Iterator[Verdict]:
    """The levels that are served worse, those without an excuse first; then what was tested."""
    table = subgroups.table
    worse = table[table["worse"]].sort_values(["explained", "p_adjusted"], kind="stable")
    for row in worse.head(_MOST_NAMED).to_dict("records"):
        metric = row["judged_by"]
        finding = (
            f"{quoted(row['level'])} of {quoted(row['column'])} has {metric} "
            f"{format_value(row[metric])} on {counted(row['rows'], 'row')}, clearly worse than "
            f"{format_value(row['others'])} on the others.{_cause(row, subgroups, manifest)}"
        )
        yield Verdict("note" if row["explained"] else "warning", "Subgroup", finding)
    yield _tested(subgroups, len(worse))


def _cause(row: Mapping[str, Any], subgroups: Subgroups, manifest: Mapping[str, Any]) -> str:
    moved = (row["others_alike"] - row["others"]) / (row[row["judged_by"]] - row["others"])
    if not moved >= _WORTH_SAYING:
        return ""
    what, there = "Its target has a larger scale", "on that scale"
    if manifest["classes"]:
        what, there = "Its classes have other shares", "with those"
    if "actual_positive" in row:
        shares = (format_value(100 * f["actual_positive"], 2) for f in (row, subgroups.overall))
        what = f"Its share of {quoted(manifest['positive'])} is {'% against '.join(shares)}% in all"
        there = "at that share"
    much = "the difference" if row["explained"] else "only a part of it"
    return (
        f" {what}, which accounts for {much}: {there}, the others would have about "
        f"{format_value(row['others_alike'], 3)}."
    )


def _tested(subgroups: Subgroups, worse: int) -> Verdict:
    table = subgroups.table
    tested, columns = table["judged_by"].dropna(), listed(map(quoted, table["column"].unique()))
    if tested.empty:
        finding = f"No level of {columns} has enough independent rows to be set against the others."
        return Verdict("note", "Subgroups", finding)
    some = f"{worse:,} are" if worse > 1 else "1 is" if worse else "none is"
    finding = (
        f"Of {counted(len(tested), 'level')} of {columns}, {some} clearly worse than the other "
        "rows, allowing for their number."
    )
    if len(instead := tested[tested != subgroups.metric]):
        finding += (
            f" {len(instead):,} had too few rows of a class for {subgroups.metric}, so "
            f"{instead.iloc[0]} was tested."
        )
    if untested := len(table) - len(tested):
        finding += f" {untested:,} more could not be tested, for want of independent rows."
    if subgroups.dependence:
        finding += f" The intervals may be too narrow, as {subgroups.dependence}."
    more = "`subgroups.csv` names them all." if worse > _MOST_NAMED else ""
    return Verdict("note" if worse else "ok", "Subgroups", finding, more)


def most_telling(levels: pd.DataFrame, count: int) -> pd.DataFrame:
    """Those that are served worse, and then the largest; in their own order."""
    keys = [-levels["rows"], levels["p_adjusted"].where(levels["worse"], 1)]
    return levels.iloc[np.sort(np.lexsort(keys)[:count])]


def subgroups_section(found: Findings) -> Iterator[Block]:
    if (subgroups := found.subgroups) is None:
        return
    yield (
        f"Out-of-fold predictions of {found.focus}, with all folds taken together. "
        "`subgroups.csv` has every level, and every metric's interval."
    )
    yield from found.summary.subgroups
    metric, overall, tables = subgroups.metric, subgroups.overall, []
    for column, levels in subgroups.table.groupby("column", sort=False):
        drawn, shown = most_telling(levels, _MOST_DRAWN), most_telling(levels, _MOST_LISTED)
        caption = (
            f"{metric} by {quoted(column)}, with 95% intervals. Red is clearly worse, grey is too "
            f"small to test, and the line marks all rows.{_which(drawn, levels)}"
        )
        pairs = zip(shorten_apart(list(drawn["level"]), 42), drawn["rows"], strict=True)
        labels = wrapped([f"{level} ({rows:,})" for level, rows in pairs], 26)
        draw = partial(_draw, drawn, labels, metric, overall[metric])
        yield Chart(f"subgroups_{column}", caption, draw, wrapped_size(labels, FULL_WIDTH / 2))
        names = [metric, f"{metric}_low", f"{metric}_high", *list(overall)[1:], "p_adjusted"]
        table = Table(
            shown[["level", "rows", *names]],
            f"Shaded rows are clearly worse.{_which(shown, levels)}",
            set(np.flatnonzero(shown["worse"])),
            footer=["all rows", levels["rows"].sum(), *map(overall.get, names)],
        )
        tables.append(Details(f"The levels of {quoted(column)} as a table", [table]))
    yield from tables


def _which(shown: pd.DataFrame, levels: pd.DataFrame) -> str:
    if len(shown) == len(levels):
        return ""
    return f" These are {len(shown)} of {len(levels):,} levels: any worse ones, and the largest."


def _draw(
    levels: pd.DataFrame, labels: list[str], metric: str, overall: float, figure: Figure
) -> None:
    axes = figure.subplots()
    colours = np.select([levels["worse"], levels["judged_by"].isna()], [ACCENT, MUTED], MAIN)
    axes.axvline(overall, color=MUTED, linewidth=0.8)
    low, high = levels[f"{metric}_low"], levels[f"{metric}_high"]
    intervals(axes, levels[metric], low, high, colours.tolist())
    tested = levels["judged_by"] == metric
    if tested.any() and not tested.all():  # the interval of a few rows may have any width
        ends = pd.concat([low[tested], high[tested], levels[metric]])
        margin = (ends.max() - ends.min()) / 20
        if margin > 0:
            axes.set_xlim(ends.min() - margin, ends.max() + margin)
    wrapped_axis(axes, labels)
    axes.set(xlabel=metric, title=f"{shorten(levels['column'].iloc[0], 24)} (rows)")
