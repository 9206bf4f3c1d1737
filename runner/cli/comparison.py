"""Print a comparison. The formats that programs read hold the main table and nothing else."""

import json

import pandas as pd

from runner.cli.terminal import notice, print_table, say
from runner.files import csv_text, plain
from runner.formatting import setting_text
from runner.reports.formats import to_latex, to_markdown
from runner.runs.analysis.compare import Comparison


def show_comparison(found: Comparison, form: str = "table") -> None:
    if form == "csv":
        print(csv_text(found.table), end="")
    elif form == "json":
        print(json.dumps(plain(found.table.to_dict("records")), indent=2, ensure_ascii=False))
    else:
        ranking = found.ranking
        _print(found.table, form)
        for table in (ranking.ranks, ranking.pairs) if ranking else ():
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
        say((to_latex if form == "latex" else to_markdown)(table).rstrip("\n"))
