"""Bring a stored run's data and classes back, for the commands that fit or transform again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from runner.config.arguments import Arguments
from runner.data.dataset import Dataset
from runner.data.formats.parquet import once_misread
from runner.data.reading import Reading
from runner.data.restore import restore
from runner.engine.evaluate import State
from runner.engine.prepare import read_given
from runner.engine.workspace import Workspace, make_workspace
from runner.errors import DataError, RunnerError
from runner.importing import allow_imports_from
from runner.runs.run import Run
from runner.spec import Candidate, Split
from runner.steps.pipeline.inputs import raw_columns, reading_node
from runner.validation.copies import CopyRule
from runner.validation.folds import rows_of

_RUN_AGAIN = "For a new run on the table as it is read now, use runner reproduce."


@dataclass(frozen=True, eq=False)
class Reopened:
    dataset: Dataset
    workspace: Workspace
    holdout: Split
    """Its `train` is the rows that the sweep used."""

    def design(self, candidate: Candidate) -> State:
        """The training rows and the holdout after the candidate's steps, but for resampling."""
        from runner.engine.designs import design_states  # which imports scipy.stats

        tested = self.holdout.test if len(self.holdout.test) else self.holdout.train[:1]
        split = replace(self.holdout, test=tested)
        _, state = next(design_states(self.workspace, [candidate], split, lambda event: None))
        if state.trace.error:
            raise RunnerError(state.trace.error)
        return replace(state, test=state.test[: len(self.holdout.test)])


def fitted_candidates(run: Run) -> set[str]:
    """The ids of those that some fold has scored."""
    if not run.begun:
        return set()
    with run.store() as store:
        return {result.candidate for result in store.results() if not result.error}


def own_config_dir(run: Run) -> str | None:
    """The config folder that the run was made with, if it is still there. The user's modules may
    lie in it or in the working folder, so both become importable."""
    folder = run.manifest.get("config_dir")
    folder = folder if folder and Path(folder).is_dir() else None
    allow_imports_from(folder, Path.cwd())
    return folder


def _refuse_misread_dates(run: Run, dataset: Dataset, paths: Sequence[str | None]) -> None:
    """Format 1 was written with a reader that moved a Parquet file's far dates by centuries."""
    dates = {name for name, kind in dataset.kinds.items() if kind == "date"}
    for path in filter(None, paths if dates and run.manifest["format"] == 1 else ()):
        if misread := dates & once_misread(Path(path)):
            raise DataError(
                f'{run.folder} was made from misread dates in "{min(misread)}" of {path}.',
                _RUN_AGAIN,
            )


def own_rows(run: Run, raw: Sequence[str] = ()) -> Dataset:
    """The run's table, by the rules that it stored. Its target is checked against the store's."""
    settings, config = run.settings, run.settings.dataset.params
    with run.store() as store:
        file_rows = np.asarray(store.array("file_row"))
    test = settings.holdout if isinstance(settings.holdout, str) else None
    dataset = restore(config, run.manifest, file_rows, test, raw)
    _refuse_misread_dates(run, dataset, [config["path"], test])
    target = rows_of(dataset).target
    if (
        run.truth
        and target is not None
        and not np.array_equal(target, run.truth.values, equal_nan=True)
    ):
        raise DataError(
            f"{config['path'] or config['name']} no longer gives the target that {run.folder} had.",
            _RUN_AGAIN,
        )
    return dataset


def reopen(run: Run) -> Reopened:
    own_config_dir(run)
    settings = run.settings
    with run.store() as store:
        holdout, metrics = store.splits("holdout")[0], list(store.metrics.values())
        rule = store.meta("copies")
        steps = {
            step.key: reading_node(step)
            for each in store.candidates()
            for step in each.of("features")
        }
        takes_raw = any(each.takes_raw for each in store.candidates())
    raw = raw_columns(steps.values(), Reading.parse(run.manifest["data"]["reading"]))
    dataset = own_rows(run, raw)
    copies = None if rule is None else CopyRule.parse(rule)
    given = read_given(dataset, settings, Arguments(())) if takes_raw else None
    workspace = make_workspace(dataset, settings, metrics, copies, raw, given)
    return Reopened(dataset, workspace, holdout)
