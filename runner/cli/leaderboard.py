"""What a run prints at its end."""

import shutil
import sys
from collections import defaultdict
from typing import Any

import pandas as pd

from runner.api.stored.run_folder import Run, Runs
from runner.cli.findings import print_verdicts
from runner.cli.terminal import cell, print_frame, say
from runner.stats.verdict import Verdict
from runner.store.tables import as_typed, label

_ROWS = 25
_NOTES = 8
_TOP_OF_EACH = 3
_WIDTH_OFF_TERMINAL = 100


def show(outcome: Run | Runs) -> None:
    for run in outcome.runs if isinstance(outcome, Runs) else [outcome]:
        if varied := run.manifest.get("varied"):
            say(f"\n{label(varied)}")
        results = run.results
        say()
        _table(results, run.summary["metric"])
        _notes(results)
        show_winner(run)
    if isinstance(outcome, Runs):
        _over_runs(outcome)
    say()
    if (outcome.folder / "report.html").exists():
        say(f"Report: {outcome.folder / 'report.html'}")
    say(f"Run folder: {outcome.folder}")


def _over_runs(outcome: Runs) -> None:
    from runner.api.compare import compare
    from runner.cli.comparison import show_comparison

    if runs := [run for run in outcome.runs if run.summary["best"]]:
        say(f"\nOver all runs (runner compare {outcome.folder} shows every candidate):\n")
        show_comparison(compare(runs, top=_TOP_OF_EACH))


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
    table = table.assign(**{key: top[key].map(as_typed, na_action="ignore") for key in keys})
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else _WIDTH_OFF_TERMINAL
    for name in [*(name for name in others if name not in diagnostics), "fit_seconds"]:
        wider = table.assign(**{name: top[name]})
        if sum(2 + max(len(c), *(len(cell(v)) for v in wider[c])) for c in wider) - 2 > room:
            break
        table = wider
    print_frame(table)
    if len(results) > _ROWS:
        say(f"... and {len(results) - _ROWS:,} more in results.csv")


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


def show_winner(run: Run) -> None:
    summary = run.summary
    say()
    if summary["best"] is None:
        where = " on every fold" * (run.manifest["task"] != "clustering")
        say(f"No candidate has a {summary['metric']}{where}, so there is no winner.")
        return
    say(f"Best: {summary['best']} {label(summary['settings'])}".rstrip())
    say(f"{summary['metric']}:")
    lines = {name: text for name, text in _scores(summary, run.manifest["task"]).items() if text}
    for name, text in lines.items():
        say(f"  {name:<{max(map(len, lines))}}  {text}")
    if summary.get("chosen_threshold") is not None:
        say(f"Threshold: {cell(summary['chosen_threshold'])}")
    print_verdicts(Verdict(**fields) for fields in summary.get("conclusions", ()))


def _scores(summary: dict[str, Any], task: str) -> dict[str, Any]:
    corrected, nested = summary["corrected"], summary.get("nested")
    looks = summary.get("holdout_looks", 1)
    return {
        "score" if task == "clustering" else "cross-validation": cell(summary["cv"]),
        "corrected": corrected
        and f"{cell(corrected['estimate'])} "
        f"(95% interval {cell(corrected['low'])} to {cell(corrected['high'])})",
        "nested validation": nested
        and nested["estimate"] is not None
        and f"{cell(nested['estimate'])} "
        f"(std {cell(nested['std'])} over {len(nested['scores'])} outer folds)",
        "holdout": cell(summary["holdout"])
        and cell(summary["holdout"]) + f" (used {looks} times)" * (looks > 1),
        "no skill": cell(summary.get("baseline")),
    }
