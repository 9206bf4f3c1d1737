"""Carry a prepared sweep through, in its folder. A new run and a resumed one take the same path."""

import shlex
from importlib import import_module
from pathlib import Path

import numpy as np

from runner import clock
from runner.config.files import merge
from runner.config.quantiles import other_quantiles
from runner.engine.nested import validate_search
from runner.engine.prepare import PreparedSweep, final_rows
from runner.engine.search.base import Search
from runner.engine.trials import Trials, pooled_split
from runner.errors import RunnerError
from runner.files import write_yaml
from runner.importing import instantiate
from runner.option import Node
from runner.predicting.reasons.background import typical_values
from runner.reports.progress import Progress
from runner.runs.run import Run
from runner.runs.store import manifest
from runner.runs.store.database import Store
from runner.runs.sweep import finish, winner
from runner.runs.sweep.blend import add_blend
from runner.runs.sweep.session import Session
from runner.runs.sweep.small_folds import store_pooled_scores
from runner.stats.clusters import incomparable
from runner.tasks import TASKS
from runner.validation.folds import rows_of
from runner.validation.layouts import Layout
from runner.validation.leaks import MinorLeak, find_leaks
from runner.validation.samples import training_rows
from runner.wording import counted


def execute(
    prepared: PreparedSweep,
    folder: Path,
    config: Node,
    progress: Progress,
    study: Path | None = None,
) -> Run:
    """The caller holds the folder's lock."""
    whole = study or (folder.parent if manifest.read_manifest(folder)["varied"] else folder)
    again = f"Nothing that finished is lost. To go on: runner resume {shlex.quote(str(whole))}"
    try:
        with Store(folder, write=True) as store:
            _begin(prepared, store, config)
            try:
                _work(Session(prepared, store, progress))
            except KeyboardInterrupt:
                finish.write_tables(store)
                raise
            finish.write_outputs(store)
        run = Run(folder)
        finish.conclude(run, prepared.settings, prepared.tracker, progress)
    except KeyboardInterrupt:
        raise KeyboardInterrupt(f"Interrupted. {again}") from None
    except Exception as error:
        manifest.record_failure(folder, error)
        if not isinstance(error, RunnerError):
            raise
        raise type(error)(str(error), again) from error
    clock.begin_run()
    return run


def _begin(prepared: PreparedSweep, store: Store, config: Node) -> None:
    folds, rows = prepared.folds, rows_of(prepared.dataset)
    if store.meta("config") is None:
        pooled = [pooled_split(folds.splits)] if folds.pooled else []
        store.add_splits([folds.holdout, *folds.splits, *pooled])
        arrays = {"file_row": prepared.dataset.rows, "target": rows.target, **rows.roles}
        store.set_arrays({k: v for k, v in arrays.items() if v is not None and k != "group"})
    if TASKS[prepared.workspace.context.task].learns_target:  # A resume may read more columns.
        trained = final_rows(prepared.settings, prepared.dataset, folds.holdout)
        typical = typical_values(prepared.dataset, trained, prepared.workspace.context.raw)
        store.set_arrays({"typical_values": typical})
    if (units := _drawn_together(prepared)) is not None:
        store.set_arrays({"group": units})
    several = len(prepared.dataset.classes) > 2
    store.set_meta(
        config=config,
        copies=folds.copy_rule and folds.copy_rule.as_dict(),
        metrics=[option.node for option in prepared.workspace.metric_options],
        keys=list(dict.fromkeys([*store.meta("keys", []), *prepared.candidates.space.keys])),
        by_class=[m.name for m in prepared.workspace.metrics if m.traits.by_class and several],
        reached={},
        train_rows=training_rows(folds.splits),
        scored_part="pooled" if folds.pooled else "cv",
    )
    (store.folder / "summary.json").unlink(missing_ok=True)  # it marks a run as finished
    store.forget_blend()
    store.set_eliminated(dict.fromkeys(store.eliminated()))  # a race decides again, by replay


def _drawn_together(prepared: PreparedSweep) -> np.ndarray | None:
    """A number that the rows of a group share, and copies too. The analysis draws them as one."""
    rows = rows_of(prepared.dataset, prepared.folds.copies)
    if "group" not in rows.roles:
        return Layout(rows).units
    groups = np.unique(rows.roles["group"], return_inverse=True)[1]
    units = Layout(rows, groups).units
    assert units is not None
    return groups if units.max() == groups.max() else units


def _work(session: Session) -> None:
    prepared, store, progress = session.prepared, session.store, session.progress
    _announce(session)
    if prepared.settings.refit and prepared.settings.report:
        import_module("imblearn.pipeline")  # both need it, and a forked worker inherits it
    try:
        prepared.executor.open(prepared.workspace, prepared.code.shipped, prepared.code.versions)
        progress.start(session.done, session.planned)
        winner.foresee_refit(session)
        folds, scheduler = prepared.folds, session.scheduler
        trials = Trials(scheduler, store, folds.splits, folds.pooled, say=session.say)
        trials.final_rows, trials.nested_rows = session.final_rows, session.nested_rows
        search = _search(session, trials)
        rival = add_blend(session, trials)
        nested = validate_search(search, prepared.candidates, folds, scheduler, store, rival)
        store.set_meta(nested=nested)
        progress.stop()
        store_pooled_scores(session)
        _diagnose(session)
        winner.refit(session)
        if TASKS[prepared.workspace.context.task].finds_clusters:
            winner.describe_clusters(session)
    finally:
        prepared.executor.close()
        progress.stop()


def _announce(session: Session) -> None:
    """How the rows were read and split, what may spoil the scores, and what will be done."""
    prepared = session.prepared
    leaks = find_leaks(prepared.dataset, prepared.folds, prepared.settings.validation)
    minor = [leak for leak in leaks if isinstance(leak, MinorLeak)]
    session.store.set_meta(leaks=leaks, minor_leaks=minor)
    notes = (*prepared.dataset.notes, *prepared.folds.notes)
    for line in (*notes, *(f"warning: {leak}" for leak in leaks), _outline(prepared)):
        session.say(line)
    if caution := incomparable(prepared.workspace.context.metric.meta, prepared.preview):
        session.say(f"warning: {caution}")
    for caution in other_quantiles(prepared.workspace.metric_options, prepared.runnable):
        session.say(f"warning: {caution}")


def _outline(prepared: PreparedSweep) -> str:
    holdout, what = prepared.folds.holdout, counted(len(prepared.preview), "candidate")
    if seconds := prepared.settings.search.params.get("seconds"):
        what = f"Searching for {seconds:g} s"
    elif prepared.settings.search.meta.lists and (
        most := prepared.settings.search.params["trials"]
    ):
        what = f"Up to {counted(most, 'trial')}"
    elif skipped := len(prepared.preview) - len(prepared.runnable):
        what += f" ({skipped:,} skipped)"
    rows, task = f"{len(holdout.train):,} rows", prepared.workspace.context.task
    if not TASKS[task].has_folds:
        return f"{what} on all {rows}; {task} has no folds or holdout."
    held = f"{len(holdout.test):,} rows" if len(holdout.test) else "none"
    return f"{what} on {counted(len(prepared.folds.splits), 'fold')} of {rows}; {held} held out."


def _search(session: Session, trials: Trials) -> Search:
    """Run the search. If it settles its own parameters, they go into the saved config."""
    prepared, store = session.prepared, session.store
    settled = prepared.search.run(prepared.candidates, trials)
    if settled is None:
        return prepared.search
    config = merge(store.config, {"search": settled})
    write_yaml(config, store.folder / "config.yaml")
    store.set_meta(config=config)
    return instantiate(config["search"])


def _diagnose(session: Session) -> None:
    """Store the design diagnostics of the candidates that have none yet."""
    kind, store = session.prepared.settings.diagnostics.params["name"], session.store
    if kind == "none":
        return
    from runner.engine.designs import diagnose_designs

    known, rows = store.diagnostics(), session.prepared.folds.holdout
    if wanted := [c for c in store.candidates() if not (c.skipped or c.members or c.id in known)]:
        for found in diagnose_designs(session.scheduler, wanted, rows, kind == "regression"):
            store.set_diagnostics(found)
