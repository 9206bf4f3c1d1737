"""What profile, diagnose and hypothesis share on the command line. It all fits 80 columns."""

from __future__ import annotations

import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from runner.cli import terminal
from runner.cli.arguments import add_overrides
from runner.formatting import format_value
from runner.wording import CODE

if TYPE_CHECKING:
    import pandas as pd

    from runner.runs.standalone import Saved
    from runner.verdict import Verdict

WIDTH = 80


def add_arguments(parser: ArgumentParser) -> None:
    add_overrides(parser)
    parser.add_argument("--config-name", "-cn", metavar="YAML", help="start from a saved config")


def call(twin: Callable[..., Any], args: Namespace, *overrides: str) -> Any:
    """Run a command's Python twin, and say how it read the table."""
    configs = {"config_dir": args.config_dir, "config_name": args.config_name}
    done = twin(*args.overrides, *overrides, **configs)
    for note in done.notes:
        terminal.notice(note)
    return done


def paragraph(text: str, start: str = "") -> None:
    """What is marked as code stays on one line, so that it can be copied."""
    indent = " " * min(len(start), 9)
    joined = CODE.sub(lambda code: code[0].replace(" ", "\N{NBSP}"), text)
    wrapper = textwrap.TextWrapper(WIDTH, start, indent, break_on_hyphens=False)
    wrapper.break_long_words = joined == text
    terminal.say(wrapper.fill(joined).replace("\N{NBSP}", " "))


def print_figures(figures: Mapping[str, str]) -> None:
    items = (f"{label} {value}".replace(" ", "\N{NBSP}") for label, value in figures.items())
    terminal.say(
        textwrap.fill("   ".join(items), WIDTH, break_on_hyphens=False).replace("\N{NBSP}", " ")
    )


def print_excerpt(table: pd.DataFrame, most: int, file: str) -> None:
    """The first rows. The first column is cut to make the table fit, but not below 16 wide."""
    from runner.reports.figures import shorten

    shown = table.head(most).rename(columns=lambda name: shorten(name, 32))
    room = max(WIDTH - 2 - terminal.width_of(shown.iloc[:, 1:], format_value), 16)
    shown.isetitem(0, [shorten(format_value(value), room) for value in shown.iloc[:, 0]])
    terminal.say()
    terminal.print_table(shown, format_value)
    if len(table) > most:
        terminal.say(f"... and {len(table) - most:,} more in {file}")


def print_verdicts(verdicts: Iterable[Verdict]) -> None:
    for index, verdict in enumerate(verdicts):
        if not index:
            terminal.say()
        text = f"{verdict.title}: {verdict.finding} {verdict.next_step}"
        paragraph(text, f"{verdict.status:<9}")


def print_folder(result: Saved) -> None:
    page = " (open report.html)" if result.report.exists() else ""
    terminal.say(f"\nSaved in {result.folder}{page}")
