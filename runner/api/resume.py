"""`runner resume`: finish an interrupted run, or widen it. Only missing work is done."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

from runner.api.request import Request, make_request
from runner.api.running import execute
from runner.api.running.setup import Setup, compose, prepare
from runner.api.stored.reopen import own_config_dir
from runner.api.stored.run_folder import Run, Runs, runs_in
from runner.config.files import Node, anchored, read_saved
from runner.config.overrides import render
from runner.config.saved import config_changes
from runner.config.space import Space
from runner.config.widen import widen
from runner.engine.executors.processes import warm_up
from runner.errors import ConfigError, StoreError
from runner.reports.progress import Progress
from runner.store import manifest
from runner.store.database import Store
from runner.store.lock import locked

_FIXED = ("dataset", "validation", "holdout", "seed", "metric", "metrics", "costs", "steps")
"""The keys that the stored scores depend on."""


def resume(
    source: str | Path | Run | Runs,
    *overrides: Any,
    config_dir: str | Path | None = None,
    progress: bool = True,
    **keys: Any,
) -> Run | Runs:
    """Values given for a step's keys join those that the run has. Other keys are replaced."""
    warm_up()
    request = make_request(overrides, None, keys)
    folder = source.folder if isinstance(source, Run | Runs) else Path(source).expanduser()
    runs = [_resume(run, request, config_dir, progress) for run in runs_in(folder)]
    return runs[0] if runs[0].folder == folder else Runs(folder, runs)


def _resume(run: Run, request: Request, config_dir: str | Path | None, progress: bool) -> Run:
    with locked(run.folder):
        with Store(run.folder, write=True) as store:
            stored = store.meta("config")
        saved = anchored(stored, run.folder) if stored else read_saved(run.folder / "config.yaml")
        setup = _prepare(run, saved, request, config_dir or own_config_dir(run))
        command = shlex.join(["runner", "resume", str(run.folder), *request.overrides])
        now = execute.describe(setup, command)
        changes = config_changes(saved, execute.saved_config(setup))
        _refuse_changes(run, now, changes)
        executor = execute.make_executor(setup)
        with Store(run.folder, write=True) as store:
            if any(key.startswith("executor") for key in changes):
                store.forget_lost()
            if any(key.startswith("diagnostics") for key in changes):
                store.set_diagnostics(dict.fromkeys(store.diagnostics()))
        described = {
            **run.manifest,
            "versions": now["versions"],
            "resumed": [*run.manifest.get("resumed", []), command],
        }
        config = execute.write_inputs(setup, run.folder, described)
        return execute.execute(setup, run.folder, config, executor, Progress(progress))


def _prepare(run: Run, saved: Node, request: Request, config_dir: str | Path | None) -> Setup:
    (before,) = compose(Request(()), saved, config_dir)
    config, left = widen(saved, Space(before, run.manifest["task"]), request.overrides)
    named = {line.lstrip("+~").partition("=")[0] for line in left}
    if "search.seconds" in named and "search.trials" not in named:
        left.append("search.trials=null")  # the count that the last budget reached is no limit
    if "executor" in named and "executor.timeout" not in named:
        left.append(f"executor.timeout={render(saved['executor'].get('timeout'))}")
    request = replace(request, overrides=tuple(left))
    sweep, *others = compose(request, config, config_dir)
    if others or sweep.settings["output_dir"] is not None:
        key = next(iter(sweep.varied), "output_dir")
        raise ConfigError(f"a resumed run stays in its folder, so {key} needs a new run.")
    return prepare(sweep, request)


def _refuse_changes(run: Run, now: dict[str, Any], changes: dict[str, str]) -> None:
    fixed = [
        text
        for key, text in changes.items()
        if key.partition(".")[0] in _FIXED and key != "validation.outer"
    ]
    found = manifest.changes(run.manifest, now)
    reasons = [*([f"it would change {'; '.join(fixed)}"] if fixed else []), *found.values()]
    if reasons:
        raise StoreError(
            f"can't resume {run.folder}: {'; '.join(reasons)}.",
            f"Old and new scores would not compare. For a new run: runner reproduce {run.folder}",
        )
