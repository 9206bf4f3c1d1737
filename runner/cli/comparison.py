"""Print a comparison. The formats that programs read hold the main table and nothing else."""

import json
from typing import Any

import pandas as pd

from runner.cli.terminal import notice, print_table, say, table_room, width_of
from runner.files import csv_text, plain
from runner.formatting import format_value, setting_text
from runner.reports.formats import Cell, to_latex, to_markdown
from runner.reports.study.table import PivotTable
from runner.runs.study.compare import Comparison
from runner.standard_streams import print_data
from runner.wording import printable

_PAIRS_AMONG = 10


def show_comparison(found: Comparison, form: str = "table") -> None:
    if form == "csv":
        print_data(csv_text(found.table))
    elif form == "json":
        records = plain(found.table.to_dict("records"))
        print_data(json.dumps(records, indent=2, ensure_ascii=False) + "\n")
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
    for note in found.notes:
        (say if form == "table" else notice)(note)


def _print(table: pd.DataFrame, form: str) -> None:
    keys = [name for name in table if table[name].dtype == object]
    table = table.assign(**{key: table[key].map(setting_text, na_action="ignore") for key in keys})
    if form == "table":
        print_table(table)
    else:
        _print_markup((to_latex if form == "latex" else to_markdown)(table))


def _print_markup(text: str) -> None:
    print_data(printable(text).rstrip("\n") + "\n")


def _print_pivot(pivot: PivotTable, form: str) -> None:
    """On a terminal, the methods that don't fit go into further tables."""
    if form != "table":
        _print_markup(pivot.to_latex() if form == "latex" else pivot.to_markdown())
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
