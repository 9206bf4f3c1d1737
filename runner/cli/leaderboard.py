"""What a run prints at its end."""

import shutil
import sys
from collections import defaultdict

import pandas as pd

from runner.api.run_folder import Run, Runs
from runner.cli.terminal import cell, print_frame, say
from runner.store.tables import label

_ROWS = 25
_NOTES = 8
_WIDTH_OFF_TERMINAL = 100


def show(outcome: Run | Runs) -> None:
    for run in outcome.runs if isinstance(outcome, Runs) else [outcome]:
        if varied := run.manifest.get("varied"):
            say(f"\n{label(varied)}")
        results = run.results
        say()
        _table(results, run.summary["metric"])
        _notes(results)
        _winner(run)
    say(f"Run folder: {outcome.folder}")


def _table(results: pd.DataFrame, metric: str) -> None:
    """The ranking metric, then diagnostics and other metrics for as long as they fit."""
    columns = list(results.columns)
    keys = columns[columns.index("status") + 1 : columns.index(metric)]
    others = [c for c in columns[columns.index(metric) + 2 : -3] if not c.endswith("_std")]
    diagnostics = [name for name in others if f"{name}_std" not in columns]
    top = results.head(_ROWS)
    status = ["status"] if (top["status"] != "ok").any() else []
    table = top[["rank", "id", *status, *keys, metric, f"{metric}_std", *diagnostics]]
    table = table.rename(columns={f"{metric}_std": "std"})
    table = table.assign(**{key: top[key].map(_as_typed, na_action="ignore") for key in keys})
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else _WIDTH_OFF_TERMINAL
    for name in [*(name for name in others if name not in diagnostics), "fit_seconds"]:
        wider = table.assign(**{name: top[name]})
        if sum(2 + max(len(c), *(len(cell(v)) for v in wider[c])) for c in wider) - 2 > room:
            break
        table = wider
    print_frame(table)
    if len(results) > _ROWS:
        say(f"... and {len(results) - _ROWS:,} more in results.csv")


def _as_typed(value: object) -> str:
    return label({"": value}).removeprefix("=")


def _notes(results: pd.DataFrame) -> None:
    """Equal notes once, failures first."""
    alike = defaultdict(list)
    for name, status, note in zip(results["id"], results["status"], results["note"], strict=True):
        if note and status != "eliminated":
            alike["note" if status == "ok" else status, note].append(name)
    ordered = sorted(
        alike.items(), key=lambda item: ("failed", "skipped", item[0][0]).index(item[0][0])
    )
    if ordered:
        say()
    for (status, note), names in ordered[:_NOTES]:
        who = names[0] if len(names) == 1 else f"{len(names):,} candidates"
        say(f"{status} ({who}): {note}")
    if len(ordered) > _NOTES:
        say(f"... and {len(ordered) - _NOTES:,} more notes in results.csv")


def _winner(run: Run) -> None:
    summary = run.summary
    say()
    if summary["best"] is None:
        say(f"No candidate has a {summary['metric']} on every fold, so there is no winner.")
        return
    say(f"Best: {summary['best']} {label(summary['settings'])}".rstrip())
    scores = [f"{cell(summary['cv'])} in cross-validation"]
    if summary["holdout"] is not None:
        looks = summary["holdout_looks"]
        scores.append(
            f"{cell(summary['holdout'])} on the holdout" + f" (used {looks} times)" * (looks > 1)
        )
    say(f"{summary['metric']}: {', '.join(scores)}")
