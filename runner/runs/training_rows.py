"""The columns that a run's model reads, and the record of the rows that it was trained on."""

from typing import Any

import numpy as np

from runner.data.dataset import Dataset
from runner.data.reading import Reading
from runner.engine.prepare import final_rows
from runner.engine.refit import usable_rows
from runner.engine.workspace import Workspace
from runner.errors import RunnerError
from runner.predicting.drift import describe_training
from runner.runs.reopen import reopen
from runner.runs.run import Run
from runner.spec import Candidate
from runner.steps.pipeline.inputs import columns_read


def model_columns(run: Run, chosen: Candidate) -> list[str]:
    described = run.manifest["data"]
    return columns_read(chosen, described["predictors"], Reading.parse(described["reading"]))


def record_of(
    dataset: Dataset, workspace: Workspace, chosen: Candidate, rows: np.ndarray
) -> dict[str, Any]:
    columns = columns_read(chosen, dataset.predictors, dataset.reading)
    frame = dataset.frame.iloc[usable_rows(workspace, rows)]
    found = describe_training(frame, dataset.reading, columns, dataset.roles.group)
    return {"candidate": chosen.id, **found}


def training_rows(run: Run, chosen: Candidate) -> dict[str, Any] | None:
    """As stored with the saved model; or else from the run's table. None if that is gone."""
    with run.store() as store:
        stored = store.meta("training_rows")
    if stored and stored["candidate"] == chosen.id:
        return stored
    try:
        opened = reopen(run)
    except RunnerError:
        return None
    rows = final_rows(run.settings, opened.dataset, opened.holdout)
    return record_of(opened.dataset, opened.workspace, chosen, rows)
