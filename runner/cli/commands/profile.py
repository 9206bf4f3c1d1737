"""examples:
runner profile dataset=iris
runner profile dataset.path=cars.csv dataset.target=price_usd by=transmission
"""

import shlex
from argparse import Namespace

from runner.cli import findings, terminal

_ROWS = 20
add_arguments = findings.add_arguments


def execute(args: Namespace) -> int:
    from runner.api.profile import profile
    from runner.reports.figures import shorten

    done = findings.call(profile, args)
    table = done.columns.sort_values("role", key=lambda role: role != "target", kind="stable")
    table = table.assign(outliers=table["mild_outliers"] + table["extreme_outliers"])
    numbers, others = (table[(table["kind"] == "numeric") == is_it] for is_it in (True, False))
    if len(numbers):
        shown = numbers[["column", "missing", "mean", "median", "sd", "skew", "outliers"]]
        findings.print_excerpt(shown, _ROWS, "columns.csv")
    if len(others):
        shown = others[["column", "kind", "missing", "distinct", "mode"]]
        modes = shown["mode"].map(lambda mode: shorten(mode, 20), na_action="ignore")
        findings.print_excerpt(shown.assign(mode=modes), _ROWS, "columns.csv")
    findings.print_verdicts(done.verdicts)
    findings.print_folder(done)
    if done.command:
        terminal.say(f"\nSuggested overrides:\n{_wrapped(done.command)}")
    return 0


def _wrapped(command: str) -> str:
    lines = [" "]
    for word in map(shlex.quote, shlex.split(command)):
        if len(lines[-1]) + len(word) + 3 > findings.WIDTH:
            lines.append("   ")
        lines[-1] += f" {word}"
    return " \\\n".join(lines)
