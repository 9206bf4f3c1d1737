"""What profile, diagnose and hypothesis share on the command line. It all fits 80 columns."""

from __future__ import annotations

import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from runner.cli import terminal
from runner.cli.arguments import add_overrides

if TYPE_CHECKING:
    import pandas as pd

    from runner.api.study import Study
    from runner.stats.verdict import Verdict

WIDTH = 80


def add_study_arguments(parser: ArgumentParser) -> None:
    add_overrides(parser)
    parser.add_argument("--config-name", "-cn", metavar="YAML", help="start from a saved config")


def config_options(args: Namespace) -> dict[str, Any]:
    return {"config_dir": args.config_dir, "config_name": args.config_name}


def paragraph(text: str, start: str = "") -> None:
    indent = " " * min(len(start), 9)
    terminal.say(
        textwrap.fill(
            text, WIDTH, initial_indent=start, subsequent_indent=indent, break_on_hyphens=False
        )
    )


def print_figures(figures: Mapping[str, str]) -> None:
    items = (f"{label} {value}".replace(" ", "\N{NBSP}") for label, value in figures.items())
    terminal.say(
        textwrap.fill("   ".join(items), WIDTH, break_on_hyphens=False).replace("\N{NBSP}", " ")
    )


def print_table(table: pd.DataFrame, most: int, file: str) -> None:
    """The first rows. The first column is cut to make the table fit, but not below 16 wide."""
    from runner.reports.figures import shorten
    from runner.reports.formats import format_value, numeric_columns

    shown, header, columns = table.head(most), [], []
    for (name, values), numeric in zip(shown.items(), numeric_columns(shown), strict=True):
        cells = [shorten(name, 32), *map(format_value, values)]
        width = max(map(len, cells)) if numeric else 0
        header.append(cells[0].rjust(width))
        columns.append([cell.rjust(width) for cell in cells[1:]])
    pairs = list(zip(header, columns, strict=True))[1:]
    others = sum(max(map(len, [name, *cells])) + 2 for name, cells in pairs)
    columns[0] = [shorten(cell, max(WIDTH - others, 16)) for cell in columns[0]]
    terminal.say()
    terminal.print_rows(header, zip(*columns, strict=True))
    if len(table) > most:
        terminal.say(f"... and {len(table) - most:,} more in {file}")


def print_verdicts(verdicts: Iterable[Verdict]) -> None:
    for index, verdict in enumerate(verdicts):
        if not index:
            terminal.say()
        text = f"{verdict.title}: {verdict.finding} {verdict.next_step}"
        paragraph(text, f"{verdict.status:<9}")


def print_notes(result: Study) -> None:
    for note in result.notes:
        terminal.notice(note)


def print_folder(result: Study) -> None:
    terminal.say(f"\nSaved in {result.folder}{' (open report.html)' * result.report.exists()}")
