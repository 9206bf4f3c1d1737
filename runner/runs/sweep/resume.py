"""Finish an interrupted run, or widen it. Only missing work is done."""

import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from runner.config.arguments import Arguments
from runner.config.column_sets import more_sets
from runner.config.files import anchored, read_saved, select
from runner.config.overrides import render
from runner.config.saved import config_changes
from runner.config.space import Space
from runner.config.widen import widen
from runner.data.reading import Reading
from runner.engine.prepare import PreparedSweep, compose, prepare
from runner.engine.search.auto.shape import USUAL_SECONDS
from runner.errors import ConfigError, StoreError
from runner.files import write_json
from runner.option import Node
from runner.passwords import hide_in_command
from runner.reports.progress import Progress
from runner.runs.fixes import fixes_of_candidates, fixes_of_inputs
from runner.runs.reopen import fitted_candidates, own_config_dir
from runner.runs.run import Run
from runner.runs.store import manifest
from runner.runs.store.database import Store
from runner.runs.store.derived import EXPLANATIONS_FILE
from runner.runs.store.lock import locked
from runner.runs.sweep.execute import execute
from runner.runs.sweep.inputs import describe, saved_config, write_inputs
from runner.runs.sweep.labels import LABELS
from runner.spec import SET_KEYS
from runner.wording import shell_line

_FIXED = ("dataset", "validation", "holdout", "seed", "metric", "metrics", "costs", "steps")
"""The keys that the stored scores depend on."""
_HARMLESS = ("validation.outer", "dataset.not_missing", "dataset.header")
_LIMITS = {"search", "search.seconds", "search.trials"}
_ADDED = ("seed", "dataset", "dataset.path")


@dataclass(frozen=True, eq=False)
class Resumption:
    """A run that can go on as asked. Whoever uses it holds the folder's lock."""

    run: Run
    prepared: PreparedSweep
    changes: dict[str, str]
    described: dict[str, Any]
    """The run's new manifest."""

    def record(self, progress: Progress) -> Node:
        """Write down what was asked, so that a plain resume would finish it. Gives the config."""
        run, changes = self.run, self.changes
        with Store(run.folder, write=True) as store:
            touched = fixes_of_candidates(run, store.candidates())
            elsewhere = any(key.startswith("executor") for key in changes)
            failed = store.failed_candidates(only_for_memory=not elsewhere)
            if changes or touched or failed:
                (run.folder / "summary.json").unlink(missing_ok=True)
            store.forget_results(list(touched))
            _forget_explanations(run.folder, touched)
            store.forget_failures(failed)
            if any(key.startswith("diagnostics") for key in changes):
                store.set_diagnostics(dict.fromkeys(store.diagnostics()))
            config = write_inputs(self.prepared, run.folder, self.described)
            write_json(self.described, run.folder / manifest.FILE)
            if store.begun:
                store.set_meta(config=config)
        for fix in dict.fromkeys(fix for fixes in touched.values() for fix in fixes):
            progress.notice(f"Some candidates are scored again, as {fix}.")
        return config


def _forget_explanations(folder: Path, candidates: Collection[str]) -> None:
    if candidates and (path := folder / EXPLANATIONS_FILE).is_file():
        kept = manifest.read_json(path)
        write_json({name: made for name, made in kept.items() if name not in candidates}, path)


def resume_run(
    run: Run, arguments: Arguments, config_dir: str | Path | None, progress: bool
) -> Run:
    with locked(run.folder):
        resumption, shown = check_resumption(run, arguments, config_dir), Progress(progress)
        return execute(resumption.prepared, run.folder, resumption.record(shown), shown)


def check_resumption(run: Run, arguments: Arguments, config_dir: str | Path | None) -> Resumption:
    """Raises if old and new scores would not compare. It changes nothing."""
    with Store(run.folder, write=True) as store:
        stored = store.config
    saved = anchored(stored, run.folder) if stored else read_saved(run.folder / "config.yaml")
    prepared = _prepare(run, saved, arguments, config_dir or own_config_dir(run))
    command = resume_command(run.folder, arguments)
    now = describe(prepared, command)
    changes = config_changes(saved, saved_config(prepared))
    added = _added_sets(saved, prepared.sweep.root, run.manifest["data"], now["data"])
    others = {key: text for key, text in changes.items() if key not in added}
    _refuse_changes(run, prepared, now, others)
    labels = [key for key in LABELS if key in map(key_of, arguments.overrides)]
    described = {
        **run.manifest,
        **{key: now[key] for key in ("format", "versions", *labels)},
        "resumed": [*run.manifest.get("resumed", []), command],
    }
    described.pop("failure", None)
    if "code" in described:  # a run that kept none can't tell what its first scores came from
        described["code"] = described["code"] | now["code"]
    return Resumption(run, prepared, changes, described)


def widened(
    run: Run, saved: Node, overrides: Sequence[str], config_dir: str | Path | None
) -> tuple[Node, tuple[str, ...]]:
    """The run's config with the steps' overrides taken in, and the overrides that are left."""
    (before,) = compose(Arguments(()), saved, config_dir)
    config, left = widen(saved, Space(before, run.manifest["task"]), overrides)
    named = set(map(key_of, left))
    if "search.seconds" in named and "search.trials" not in named:
        left.append("search.trials=null")  # the count that the last budget reached is no limit
    if "model" in named and saved["search"].get("tried") and not named & _LIMITS:
        left.append(f"search.seconds={USUAL_SECONDS}")  # or it would only repeat what it tried
    if "executor" in named and "executor.timeout" not in named:
        left.append(f"executor.timeout={render(saved['executor'].get('timeout'))}")
    return config, tuple(left)


def resume_command(folder: Path, arguments: Arguments) -> str:
    """For a manifest."""
    return shell_line(["runner", "resume", str(folder), *hide_in_command(arguments.overrides)])


def key_of(override: str) -> str:
    return override.lstrip("+~").partition("=")[0]


def _prepare(
    run: Run, saved: Node, arguments: Arguments, config_dir: str | Path | None
) -> PreparedSweep:
    config, left = widened(run, saved, arguments.overrides, config_dir)
    arguments = replace(arguments, overrides=left)
    sweep, *others = compose(arguments, config, config_dir)
    if others or sweep.settings.output_dir is not None:
        key = next(iter(sweep.varied), "output_dir")
        raise ConfigError(
            f"a resumed run stays in its folder, so {key} needs a new run.",
            _as_a_study(run) if key in _ADDED else None,
        )
    return prepare(sweep, arguments, fitted_candidates(run))


def _as_a_study(run: Run) -> str:
    """Where a new seed or data set can go."""
    if run.manifest["varied"]:
        study = shlex.quote(str(run.folder.resolve().parent))
        return (
            f"To add a seed or a data set to its study: runner resume {study} seed=N dataset=NAME"
        )
    return (
        "A run has one seed and one data set. To add more, make it a study: "
        f"mkdir study && mv {shlex.quote(str(run.folder))} study/0 && runner resume study seed=N"
    )


def _added_sets(saved: Node, config: Node, before: Node, after: Node) -> list[str]:
    """The keys that have only gained column sets, within the columns that the run has read."""
    if list(before["predictors"]) != list(after["predictors"]):
        return []
    sets = {key: select(config, key) for key in SET_KEYS}
    return [key for key, now in sets.items() if now and more_sets(select(saved, key), [now]) == now]


def _read_otherwise(run: Run, prepared: PreparedSweep) -> list[str]:
    """A time that only ordered the rows was read in UTC, but a column is derived from local time.
    New rows are read by the stored rules, so they would not be what the model was fitted on."""
    old, new = Reading.parse(run.manifest["data"]["reading"]), prepared.dataset.reading
    return [
        f'"{name}" would be read in another way, as local time'
        for name in prepared.workspace.context.raw
        if new.columns[name].clock == "local"
        and old.columns.get(name, new.columns[name]).clock != "local"
    ]


def _refuse_changes(run: Run, prepared: PreparedSweep, now: Node, changes: dict[str, str]) -> None:
    free = list(_HARMLESS)
    if run.manifest["format"] == 1:  # it split copies, and any change of its folds is seen below
        free.append("validation.split_copies")
    fixed = [
        text for key, text in changes.items() if key.partition(".")[0] in _FIXED and key not in free
    ]
    found = manifest.changes(run.manifest, now)
    reasons = [*([f"it would change {'; '.join(fixed)}"] if fixed else []), *found.values()]
    reasons += map(str, fixes_of_inputs(run, now))
    reasons += _read_otherwise(run, prepared)
    if reasons:
        remedy = (
            f"Old and new scores would not compare. For a new run: runner reproduce {run.folder}"
        )
        if "seed" in changes or "data" in found:
            remedy += f"\n  {_as_a_study(run)}"
        raise StoreError(f"can't resume {run.folder}: {'; '.join(reasons)}.", remedy)
