"""Bring a stored run's data and classes back, for the commands that fit or transform again."""

from dataclasses import dataclass, replace
from pathlib import Path

from runner.config.arguments import Arguments
from runner.data.dataset import Dataset
from runner.engine.designs import design_states
from runner.engine.evaluate import State
from runner.engine.prepare import read_dataset
from runner.engine.workspace import Workspace, make_workspace
from runner.errors import DataError, RunnerError
from runner.importing import allow_imports_from
from runner.runs.run import Run
from runner.spec import Candidate, Split
from runner.validation.copies import CopyRule


@dataclass(frozen=True, eq=False)
class Reopened:
    dataset: Dataset
    workspace: Workspace
    holdout: Split
    """Its `train` is the rows that the sweep used."""

    def design(self, candidate: Candidate) -> State:
        """The training rows and the holdout after the candidate's steps, but for resampling."""
        tested = self.holdout.test if len(self.holdout.test) else self.holdout.train[:1]
        split = replace(self.holdout, test=tested)
        _, state = next(design_states(self.workspace, [candidate], split, lambda event: None))
        if state.trace.error:
            raise RunnerError(state.trace.error)
        return replace(state, test=state.test[: len(self.holdout.test)])


def own_config_dir(run: Run) -> str | None:
    """The config folder that the run was made with, if it is still there. The user's modules may
    lie in it or in the working folder, so both become importable."""
    folder = run.manifest.get("config_dir")
    folder = folder if folder and Path(folder).is_dir() else None
    for path in filter(None, (folder, Path.cwd())):
        allow_imports_from(path)
    return folder


def reopen(run: Run) -> Reopened:
    own_config_dir(run)
    settings = run.settings
    dataset = read_dataset(settings, Arguments(()), run.manifest["task"])
    if dataset.sha256 != run.manifest["data"]["sha256"]:
        raise DataError(
            f"the data has changed since {run.folder} was made: {settings.dataset.params['path']}"
        )
    with run.store() as store:
        holdout, metrics = store.splits("holdout")[0], list(store.metrics.values())
        rule = store.meta("copies")
    copies = None if rule is None else CopyRule.parse(rule)
    return Reopened(dataset, make_workspace(dataset, settings, metrics, copies), holdout)
