"""examples:
runner profile dataset=iris
runner profile dataset.path=cars.csv dataset.target=price_usd by=transmission
runner profile dataset.path=train.csv against=new.csv
runner profile dataset.path=sales.csv dataset.time=day late=0.2
"""

import shlex
from argparse import Namespace

from runner.cli import findings, terminal
from runner.cli.startup import skip_scipy_docstrings
from runner.wording import shell_line

_ROWS = 20
add_arguments = findings.add_arguments


def execute(args: Namespace) -> int:
    skip_scipy_docstrings()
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
    if len(done.drift) and len(moved := done.drift[done.drift["moved"]]):
        moved = moved.round(2).rename(columns=lambda name: name.removeprefix("share_"))
        shown = moved[["column", "shift", "values", "before", "after"]]
        shown = shown.assign(values=[shorten(text, 30) for text in shown["values"]])
        findings.print_excerpt(shown.rename(columns={"column": "moved"}), _ROWS, "drift.csv")
    findings.print_verdicts(done.verdicts)
    findings.print_folder(done)
    if done.command:
        terminal.say(f"\nSuggested overrides:\n{_wrapped(done.command)}")
    return 0


def _wrapped(command: str) -> str:
    lines = [" "]
    for word in (shell_line([word]) for word in shlex.split(command)):
        if len(lines[-1]) + len(word) + 3 > findings.WIDTH:
            lines.append("   ")
        lines[-1] += f" {word}"
    return " \\\n".join(lines)
