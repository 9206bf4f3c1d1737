"""The options and the output that `runner predict` shares with an exported model's script."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from runner.cli.terminal import deliver, notice, say
from runner.formatting import format_score

if TYPE_CHECKING:
    import pandas as pd


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--keep", metavar="COLS", action="append", default=[], help="columns to copy to the output"
    )
    add = parser.add_argument
    add("--reasons", metavar="N", type=int, help="the N columns that moved each prediction most")
    add(
        "--interval",
        metavar="LEVEL",
        type=float,
        help="such as 0.9: low and high, or likely labels",
    )
    add("--sort", action="store_true", help="the highest prediction or probability first")
    add("--top", metavar="N", help="sort, and keep N rows, or a share such as 0.1")
    add("--ascending", action="store_true", help="sort with the lowest first")
    add("--label", help="the class to sort by and to explain, if not the positive one")
    add("--rename", metavar="[OLD=]NEW", action="append", help="OLD is prediction unless given")
    add("--submission", action="store_true", help="write only the id, kept and renamed columns")


def options_of(args: Namespace) -> dict[str, Any]:
    """By name, those that `add_options` added."""
    add_options(alone := ArgumentParser())
    return {name: getattr(args, name) for name in vars(alone.parse_args([]))}


def show_predictions(table: pd.DataFrame, output: str | None) -> None:
    deliver(table, output)
    scores = {name: value for name, value in table.attrs["scores"].items() if value is not None}
    for name, value in scores.items():
        (say if output else notice)(f"{name:<{max(map(len, scores))}}  {format_score(value)}")
