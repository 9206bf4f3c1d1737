"""Carry a prepared sweep through, in its folder. A new run and a resumed one take the same path."""

import shlex
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from runner.api.running import clusters, finish
from runner.api.running.nested import validate_search
from runner.api.running.session import FoldTrials, Session, pooled_split
from runner.api.running.setup import Setup
from runner.api.stored.run_folder import Run
from runner.config.files import Node, anchored, merge, nest, select
from runner.config.saved import sweep_config
from runner.data.leaks import find_leaks
from runner.data.load import save_frame
from runner.data.splits.folds import rows_of
from runner.engine.executors.base import Executor
from runner.engine.search.base import Search
from runner.errors import RunnerError
from runner.reports.progress import Progress
from runner.store import manifest
from runner.store.database import Store
from runner.store.files import replacing, write_json, write_yaml
from runner.targets import instantiate
from runner.wording import counted

_SAVED_TABLES = {"dataset.path": "data.parquet", "holdout": "test.parquet"}


def make_executor(setup: Setup) -> Executor:
    return instantiate(setup.settings["executor"])


def saved_config(setup: Setup) -> Node:
    settings = {
        **anchored(merge(setup.settings, nest("dataset.task", setup.dataset.task)), Path.cwd()),
        "metric": setup.workspace.metric_nodes[0],
        "metrics": list(setup.workspace.metric_nodes[1:]),
        "output_dir": None,
    }
    return sweep_config(setup.space, settings)


def describe(setup: Setup, command: str) -> dict[str, Any]:
    splits = [setup.folds.holdout, *setup.splits]
    own_folders = setup.space.sweep.library.folders.paths[:-1]
    config_dir = next(iter(own_folders), None)
    found = manifest.make_manifest(setup.dataset, splits, setup.versions, command, config_dir)
    return {**found, "varied": setup.space.sweep.varied}


def write_inputs(setup: Setup, folder: Path, description: dict[str, Any]) -> Node:
    """The config and the manifest; and the tables that have no file of their own to stay in."""
    config = saved_config(setup)
    frames = (setup.request.frame, setup.request.test_frame)
    for (key, name), frame in zip(_SAVED_TABLES.items(), frames, strict=True):
        source = Path(str(select(config, key)))
        if frame is not None or (source.name == name and (source.parent / "config.yaml").is_file()):
            if not (folder / name).exists():
                with replacing(folder / name) as draft:
                    shutil.copyfile(source, draft) if frame is None else save_frame(frame, draft)
            config = merge(config, nest(key, name))
    write_yaml(config, folder / "config.yaml")
    write_json(description, folder / manifest.FILE)
    return config


def execute(
    setup: Setup, folder: Path, config: Node, executor: Executor, progress: Progress
) -> Run:
    """The caller holds the folder's lock."""
    whole = folder.parent if manifest.read_manifest(folder)["varied"] else folder
    again = f"Nothing that finished is lost. To go on: runner resume {shlex.quote(str(whole))}"
    try:
        with Store(folder, write=True) as store:
            _begin(setup, store, config)
            try:
                _work(Session(setup, store, executor, progress), executor)
            except KeyboardInterrupt:
                finish.write_tables(store)
                raise
            finish.write_outputs(store)
        run = Run(folder)
        finish.conclude(run, setup.settings, progress)
    except KeyboardInterrupt:
        raise KeyboardInterrupt(f"Interrupted. {again}") from None
    except RunnerError as error:
        raise type(error)(str(error), again) from error
    return run


def _begin(setup: Setup, store: Store, config: Node) -> None:
    folds, rows = setup.folds, rows_of(setup.dataset)
    if store.meta("config") is None:
        pooled = [pooled_split(folds.splits)] if folds.pooled else []
        store.add_splits([folds.holdout, *folds.splits, *pooled])
        arrays = {"file_row": setup.dataset.rows, "target": rows.target, **rows.roles}
        if "group" in arrays:
            arrays["group"] = np.unique(rows.roles["group"], return_inverse=True)[1]
        store.set_arrays({name: values for name, values in arrays.items() if values is not None})
    store.set_meta(
        config=config,
        metrics=list(setup.workspace.metric_nodes),
        keys=list(dict.fromkeys([*store.meta("keys", []), *setup.space.keys])),
        scored_part="pooled" if folds.pooled else "cv",
    )
    (store.folder / "summary.json").unlink(missing_ok=True)  # it marks a run as finished
    store.set_eliminated(dict.fromkeys(store.eliminated()))  # a race decides again, by replay


def _work(session: Session, executor: Executor) -> None:
    setup, store, progress = session.setup, session.store, session.progress
    pairs = [(split.train, split.test) for split in setup.splits]
    leaks = find_leaks(setup.dataset, pairs) if store.meta("leaks") is None else store.meta("leaks")
    store.set_meta(leaks=leaks)
    notes = (*setup.dataset.notes, *setup.folds.notes)
    for line in (*notes, *(f"warning: {leak}" for leak in leaks), _outline(setup)):
        session.say(line)
    for line in clusters.cautions(setup):
        session.say(line)
    timed = setup.settings["search"].get("seconds")
    session.total = (
        0 if timed else sum(not c.skipped for c in setup.preview) * len(setup.all_splits)
    )
    try:
        executor.open(setup.workspace, setup.shipped(), setup.versions)
        progress.start(session.done, session.total)
        finish.foresee_refit(session)
        search = _search(session)
        store.set_meta(nested=validate_search(session, search))
        progress.stop()
        finish.diagnose_designs(session)
        finish.refit_winner(session)
        if setup.dataset.task == "clustering":
            clusters.describe_clusters(session, finish.winner_of(store))
    finally:
        executor.close()
        progress.stop()


def _search(session: Session) -> Search:
    """Run the search. If it settles its own parameters, they go into the saved config."""
    setup, store = session.setup, session.store
    settled = setup.search.run(setup, FoldTrials(session, setup.splits))
    if settled is None:
        return setup.search
    config = merge(store.meta("config"), {"search": settled})
    write_yaml(config, store.folder / "config.yaml")
    store.set_meta(config=config)
    return instantiate(config["search"])


def _outline(setup: Setup) -> str:
    count, skipped = len(setup.preview), sum(bool(c.skipped) for c in setup.preview)
    holdout, seconds = setup.folds.holdout, setup.settings["search"].get("seconds")
    what = counted(count, "candidate") + f" ({skipped:,} skipped)" * bool(skipped)
    what = f"Searching for {seconds:g} s" if seconds else what
    if setup.dataset.task == "clustering":
        return f"{what} on all {len(holdout.train):,} rows; clustering has no folds or holdout."
    return (
        f"{what} on "
        f"{counted(len(setup.splits), 'fold')} of {len(holdout.train):,} rows; "
        f"{f'{len(holdout.test):,} rows' if len(holdout.test) else 'none'} held out."
    )
