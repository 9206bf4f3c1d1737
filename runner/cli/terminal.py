"""Tables to standard output, notices to standard error. Users' text is never read as markup."""

from __future__ import annotations

import json
import shutil
import sys
import textwrap
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from runner.formatting import format_score
from runner.standard_streams import print_data
from runner.wording import counted, printable

if TYPE_CHECKING:
    import pandas as pd

_NARROWEST_LAST_COLUMN = 24
_WIDTH_OFF_TERMINAL = 100


def say(text: str = "") -> None:
    print(printable(text))


def notice(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def table_lines(
    frame: pd.DataFrame, text: Callable[[Any], str] = format_score, wrap: bool = True
) -> list[str]:
    """A heading, a rule and the rows. On a terminal, a long last column of text wraps."""
    from rich.cells import cell_len

    from runner.reports.formats import aligned  # which imports pandas

    header, *body = aligned(frame, lambda value: text(value).replace("\n", " "))
    rows = [header, ["-" * cell_len(cell) for cell in header], *body]
    indent = sum(cell_len(cell) + 2 for cell in header[:-1])
    room = shutil.get_terminal_size().columns - indent if wrap and sys.stdout.isatty() else 0
    if _NARROWEST_LAST_COLUMN <= room < cell_len(header[-1]):
        rows[1][-1] = "-" * room
        for row in rows:
            row[-1] = ("\n" + " " * indent).join(textwrap.wrap(row[-1], room))
    return ["  ".join(row).rstrip() for row in rows]


def print_table(frame: pd.DataFrame, text: Callable[[Any], str] = format_score) -> None:
    say("\n".join(table_lines(frame, text)))


def print_formatted(frame: pd.DataFrame, form: str) -> None:
    """As a `table`, or as `csv`, `json`, `markdown` or `latex`."""
    from runner.files import csv_text, plain
    from runner.reports.formats import to_latex, to_markdown

    if form == "csv":
        print_data(csv_text(frame))
    elif form == "json":
        print_data(json.dumps(plain(frame.to_dict("records")), indent=2, ensure_ascii=False) + "\n")
    elif form == "table":
        print_table(frame)
    else:
        print_markup((to_latex if form == "latex" else to_markdown)(frame))


def print_markup(text: str) -> None:
    print_data(printable(text).rstrip("\n") + "\n")


def deliver(table: pd.DataFrame, output: str | None) -> None:
    """Say where the rows of predict or export were written, or else print them."""
    from runner.files import csv_text
    from runner.runs.outputs import csv_notices

    if output is None:
        print_data(csv_text(table))
    done = [f"Wrote {counted(len(table), 'row')} to {output}"] if output else csv_notices(table)
    for line in (*table.attrs["notes"], *done):
        notice(line)


def table_room() -> int:
    """The width for a table that chooses how many columns to show."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else _WIDTH_OFF_TERMINAL


def width_of(frame: pd.DataFrame, text: Callable[[Any], str] = format_score) -> int:
    return len(table_lines(frame, text)[1])
