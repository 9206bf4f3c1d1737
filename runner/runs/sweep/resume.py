"""Finish an interrupted run, or widen it. Only missing work is done."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

from runner.config.arguments import Arguments
from runner.config.files import anchored, read_saved
from runner.config.overrides import render
from runner.config.saved import config_changes
from runner.config.space import Space
from runner.config.widen import widen
from runner.engine.prepare import PreparedSweep, compose, prepare
from runner.errors import ConfigError, StoreError
from runner.option import Node
from runner.passwords import hide_in_command
from runner.reports.progress import Progress
from runner.runs.fixes import fixes_of_candidates, fixes_of_inputs
from runner.runs.reopen import own_config_dir
from runner.runs.run import Run
from runner.runs.store import manifest
from runner.runs.store.database import Store
from runner.runs.store.lock import locked
from runner.runs.sweep.execute import execute
from runner.runs.sweep.inputs import describe, saved_config, write_inputs

_FIXED = ("dataset", "validation", "holdout", "seed", "metric", "metrics", "costs", "steps")
"""The keys that the stored scores depend on."""


def resume_run(
    run: Run, arguments: Arguments, config_dir: str | Path | None, progress: bool
) -> Run:
    with locked(run.folder):
        with Store(run.folder, write=True) as store:
            stored = store.config
        saved = anchored(stored, run.folder) if stored else read_saved(run.folder / "config.yaml")
        prepared = _prepare(run, saved, arguments, config_dir or own_config_dir(run))
        command = shlex.join(
            ["runner", "resume", str(run.folder), *hide_in_command(arguments.overrides)]
        )
        now = describe(prepared, command)
        changes = config_changes(saved, saved_config(prepared))
        _refuse_changes(run, now, changes)
        with Store(run.folder, write=True) as store:
            touched = fixes_of_candidates(run, store.candidates())
            store.forget_results(list(touched))
            if any(key.startswith("executor") for key in changes):
                store.forget_lost()
            if any(key.startswith("diagnostics") for key in changes):
                store.set_diagnostics(dict.fromkeys(store.diagnostics()))
        shown = Progress(progress)
        for fix in dict.fromkeys(fix for fixes in touched.values() for fix in fixes):
            shown.notice(f"Some candidates are scored again, as {fix}.")
        described = {
            **run.manifest,
            "format": now["format"],
            "versions": now["versions"],
            "resumed": [*run.manifest.get("resumed", []), command],
        }
        config = write_inputs(prepared, run.folder, described)
        return execute(prepared, run.folder, config, shown)


def _prepare(
    run: Run, saved: Node, arguments: Arguments, config_dir: str | Path | None
) -> PreparedSweep:
    (before,) = compose(Arguments(()), saved, config_dir)
    config, left = widen(saved, Space(before, run.manifest["task"]), arguments.overrides)
    named = {line.lstrip("+~").partition("=")[0] for line in left}
    if "search.seconds" in named and "search.trials" not in named:
        left.append("search.trials=null")  # the count that the last budget reached is no limit
    if "executor" in named and "executor.timeout" not in named:
        left.append(f"executor.timeout={render(saved['executor'].get('timeout'))}")
    arguments = replace(arguments, overrides=tuple(left))
    sweep, *others = compose(arguments, config, config_dir)
    if others or sweep.settings.output_dir is not None:
        key = next(iter(sweep.varied), "output_dir")
        raise ConfigError(f"a resumed run stays in its folder, so {key} needs a new run.")
    return prepare(sweep, arguments)


def _refuse_changes(run: Run, now: dict[str, Any], changes: dict[str, str]) -> None:
    fixed = [
        text
        for key, text in changes.items()
        if key.partition(".")[0] in _FIXED and key != "validation.outer"
    ]
    found = manifest.changes(run.manifest, now)
    reasons = [*([f"it would change {'; '.join(fixed)}"] if fixed else []), *found.values()]
    reasons += map(str, fixes_of_inputs(run, now))
    if reasons:
        raise StoreError(
            f"can't resume {run.folder}: {'; '.join(reasons)}.",
            f"Old and new scores would not compare. For a new run: runner reproduce {run.folder}",
        )
