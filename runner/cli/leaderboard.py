"""What a run prints at its end."""

from collections import defaultdict

import pandas as pd

from runner.cli.findings import print_verdicts
from runner.cli.terminal import print_table, say, table_room, width_of
from runner.formatting import format_score, setting_text, settings_text
from runner.option import Node
from runner.runs.folders import Study
from runner.runs.run import Run
from runner.summary import Summary

_ROWS = 25
_NOTES = 8
_METHODS = 20


def show(outcome: Run | Study) -> None:
    if isinstance(outcome, Study):
        for run, varied in zip(outcome.runs, outcome.varied, strict=True):
            _one_run(run, varied or {"run": outcome.name_of(run)})
        _over_runs(outcome)
    else:
        _one_run(outcome, outcome.manifest.get("varied"))
    say()
    if (outcome.folder / "report.html").exists():
        say(f"Report: {outcome.folder / 'report.html'}")
    say(f"Run folder: {outcome.folder}")


def _one_run(run: Run, varied: Node | None) -> None:
    if varied:
        say(f"\n{settings_text(varied)}")
    results = run.results
    say()
    _table(results, run.read_summary())
    _notes(results)
    show_winner(run)


def _over_runs(study: Study) -> None:
    from runner.cli.comparison import show_comparison
    from runner.runs.study.compare import pivot_runs

    if runs := [run for run in study.runs if run.read_summary().best]:
        say(f"\nOver all runs (runner compare {study.folder} shows every candidate):\n")
        show_comparison(pivot_runs(runs, None, (), _METHODS))


def _table(results: pd.DataFrame, summary: Summary) -> None:
    """The ranking metric, then diagnostics and other metrics for as long as they fit."""
    results, metric = summary.as_shown(results), summary.metric
    results = results.drop(columns="aliased", errors="ignore")  # the notes name them
    columns = list(results.columns)
    keys = columns[columns.index("status") + 1 : columns.index(metric)]
    others = [c for c in columns[columns.index(metric) + 2 : -3] if not c.endswith("_std")]
    diagnostics = [name for name in others if f"{name}_std" not in columns]
    top = results.head(_ROWS)
    status = ["status"] if (top["status"] != "ok").any() else []
    table = top[["rank", "id", *status, *keys, metric, f"{metric}_std", *diagnostics]]
    table = table.rename(columns={f"{metric}_std": "std", metric: summary.heading(metric)})
    table = table.assign(**{key: top[key].map(setting_text, na_action="ignore") for key in keys})
    room = table_room()
    for name in [*(name for name in others if name not in diagnostics), "fit_seconds"]:
        wider = table.assign(**{summary.heading(name): top[name]})
        if width_of(wider) > room:
            break
        table = wider
    print_table(table)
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
    summary = run.read_summary()
    say()
    if summary.best is None:
        where = " on every fold" if run.task.has_folds else ""
        say(f"No candidate has a {summary.metric}{where}, so there is no winner.")
        return
    say(f"Best: {summary.best} {settings_text(summary.settings)}".rstrip())
    say(f"{summary.heading(summary.metric)}:")
    lines = {run.task.score_name: format_score(summary.cv), **dict(summary.estimates())}
    for name, text in lines.items():
        say(f"  {name:<{max(map(len, lines))}}  {text}")
    if summary.chosen_threshold is not None:
        say(f"Threshold: {format_score(summary.chosen_threshold)}")
    if run.settings.validation.params.get("horizon"):
        _periods(run.periods, summary.metric)
    print_verdicts(summary.conclusions)


def _periods(table: pd.DataFrame | None, metric: str) -> None:
    if table is not None:
        say()
        print_table(table[["fold", "from", "to", "rows", metric]].tail(_ROWS))
        if len(table) > _ROWS:
            say(f"... and {len(table) - _ROWS:,} earlier ones in periods.csv")
