"""Print a comparison. The formats that programs read hold the main table and nothing else."""

from typing import Any

import pandas as pd

from runner.cli.findings import print_verdicts
from runner.cli.terminal import (
    notice,
    print_formatted,
    print_markup,
    print_table,
    say,
    table_room,
    width_of,
)
from runner.formatting import format_value, setting_text
from runner.reports.formats import Cell
from runner.reports.study.table import PivotTable
from runner.runs.study.compare import Comparison, as_note

_PAIRS_AMONG = 10


def show_comparison(found: Comparison, form: str = "table") -> None:
    if form in ("csv", "json"):
        print_formatted(found.table, form)
    elif found.pivot:
        _print_pivot(found.pivot, form)
    else:
        _print(found.table, form)
        if ranking := found.ranking:
            best = ranking.ranks["candidate"].head(_PAIRS_AMONG)
            for table in (ranking.ranks, ranking.pairs[ranking.pairs["second"].isin(best)]):
                say()
                _print(table, form)
    if form == "table" and found.notes:
        say()
    answers = set(map(as_note, found.conclusions)) if form == "table" else set()
    for note in found.notes:
        if note not in answers:
            (say if form == "table" else notice)(note)
    if answers:
        print_verdicts(found.conclusions)


def _print(table: pd.DataFrame, form: str) -> None:
    keys = [name for name in table if table[name].dtype == object]
    table = table.assign(**{key: table[key].map(setting_text, na_action="ignore") for key in keys})
    print_formatted(table, form)


def _print_pivot(pivot: PivotTable, form: str) -> None:
    """On a terminal, the methods that don't fit go into further tables."""
    if form != "table":
        print_markup(pivot.to_latex() if form == "latex" else pivot.to_markdown())
        return
    cells, labels = pivot.cells, list(pivot.labels)
    shown: list[str] = []
    for method in pivot.means:
        if shown and width_of(cells[[*labels, *shown, method]], _marked) > table_room():
            print_table(cells[[*labels, *shown]], _marked)
            say()
            shown = []
        shown.append(method)
    print_table(cells[[*labels, *shown]], _marked)


def _marked(value: Any) -> str:
    return f"*{value}" if isinstance(value, Cell) and value.bold else format_value(value)
