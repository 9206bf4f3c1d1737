"""examples:
runner runs
runner runs outputs/2027-01-02 --data churn --state finished --top 10
runner runs --name 'family*' --format csv
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from runner.cli.arguments import add_format

if TYPE_CHECKING:
    import pandas as pd

_TEXTS = ("name", "note", "data", "target", "winner")
_ON_A_TERMINAL = ["name", "run", "state", "data", "task", "winner", "metric", "cv", "holdout"]
_WINNER_WIDTH = 36


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", metavar="FOLDER", help="by default, the working one")
    for column in _TEXTS:
        parser.add_argument(
            f"--{column}", metavar="TEXT", help=f"keep runs whose {column} has this"
        )
    parser.add_argument("--task", help="keep the runs of this task")
    parser.add_argument("--state", help="finished, running, interrupted, failed, damaged or newer")
    parser.add_argument("--since", metavar="DATE", help="keep the runs made from then on")
    parser.add_argument("--top", type=int, metavar="N", help="keep the newest N")
    add_format(parser)


def execute(args: Namespace) -> int:
    from runner.api.list_runs import list_runs
    from runner.cli.terminal import notice, print_formatted

    filters = {key: getattr(args, key) for key in (*_TEXTS, "task", "state", "since", "top")}
    table = list_runs(args.folder, **filters)
    if table.empty:
        matching = " that match" if any(filters.values()) else ""
        notice(f"There are no runs{matching} below {args.folder or 'the working folder'}.")
    if args.format != "table":
        print_formatted(table.astype({"created": str}), args.format)
    elif len(table):
        _print(table)
    return 0


def _print(table: pd.DataFrame) -> None:
    """The long texts go under their row."""
    from runner.cli.terminal import say, table_lines

    winner = table["winner"]
    cut = winner.where(~(winner.str.len() > _WINNER_WIDTH), winner.str[: _WINNER_WIDTH - 3] + "...")
    header, rule, *rows = table_lines(
        table.assign(winner=cut)[_ON_A_TERMINAL].dropna(axis=1, how="all"), wrap=False
    )
    lines = [header, rule]
    for row, note, changes in zip(rows, table["note"], table["changes"], strict=True):
        texts = {"note": note, "changed": changes}.items()
        lines += [row, *(f"    {k}: {' '.join(v.split())}" for k, v in texts if isinstance(v, str))]
    say("\n".join(lines))
