"""Columns of a run's own table, whether they are predictors or not. No class is imported."""

from collections.abc import Sequence

import pandas as pd

from runner.data import names
from runner.data.dataset import Dataset
from runner.data.reread import open_like, type_like
from runner.data.settings import DatasetSettings
from runner.errors import DataError
from runner.runs.reopen import own_rows
from runner.runs.run import Run
from runner.wording import as_list


def named_columns(run: Run, typed: str | Sequence[str] | None, key: str) -> list[str]:
    """Those that `key` means by a name, a list, or names with commas between them."""
    known = run.manifest["data"]["columns"]
    parts = (
        part
        for text in map(str, as_list(typed))
        for part in ([text] if names.matches(text, known) else text.split(","))
    )
    return list(dict.fromkeys(names.find(part, known, key) for part in parts))


def own_columns(run: Run, wanted: Sequence[str]) -> pd.DataFrame:
    """For each of the run's rows. `attrs["notes"]` names those that a test file lacks."""
    dataset = own_rows(run)
    frame, notes = dataset.frame[list(wanted)], []
    for name in wanted:
        if dataset.test_rows and dataset.kinds[name] == "ignored":
            try:
                frame[name] = _with_test_rows(dataset, name, str(run.settings.holdout))
            except DataError as error:
                notes.append(f"{names.quoted(name)} is empty for the holdout: {error}")
    frame.attrs["notes"] = notes
    return frame


def _with_test_rows(dataset: Dataset, name: str, path: str) -> pd.Series:
    """The run read only the columns that it used from its test file."""
    own = len(dataset.frame) - dataset.test_rows
    table = open_like(path, dataset.reading, [name], keep_blank=False, given=DatasetSettings())
    _, values = type_like(table, dataset.reading, [name], (), DatasetSettings())[name]
    tested = pd.Series(values).iloc[dataset.rows[own:]]
    return pd.concat([dataset.frame[name][:own], tested], ignore_index=True)
