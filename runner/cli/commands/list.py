"""examples:
runner list
runner list model
"""

import shutil
import textwrap
from argparse import ArgumentParser, Namespace
from itertools import groupby

from runner.cli.arguments import add_config_dir
from runner.cli.terminal import say
from runner.config.catalogue import Entry, catalogue


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("group", nargs="?", help="show this group's options in full")
    add_config_dir(parser)


def execute(args: Namespace) -> int:
    entries = catalogue(args.group, args.config_dir)
    if args.group is None:
        for group, options in groupby(entries, lambda entry: entry.group):
            _paragraph(group, ", ".join(map(_marked, options)), 18)
        say("\n* the default. `runner list GROUP` shows each option's tasks and parameters.")
        return 0
    indent = max(len(entry.option) for entry in entries) + 3
    for entry in entries:
        tasks = f" [{entry.tasks}]" if entry.tasks not in ("", "any") else ""
        _paragraph(_marked(entry), entry.about + tasks, indent)
        if entry.parameters:
            _paragraph("", entry.parameters, indent + 2)
    return 0


def _marked(entry: Entry) -> str:
    return f"{entry.option}*" if entry.default else entry.option


def _paragraph(head: str, text: str, indent: int) -> None:
    width = min(shutil.get_terminal_size().columns, 110)
    start = head.ljust(indent)
    say(textwrap.fill(text, width, initial_indent=start, subsequent_indent=" " * indent) or head)
