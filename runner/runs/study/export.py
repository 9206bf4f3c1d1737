"""The predictions or the folds of all of a study's runs, in one table."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from runner.runs.export import folds_table, predictions_table
from runner.runs.folders import Study
from runner.runs.outputs import TABLE_SUFFIXES, check_output, write_table
from runner.runs.run import Run

STUDY_EXPORTS = ("predictions", "folds")


def export_study(
    study: Study,
    what: str,
    output: str | Path | None,
    candidate: str | None,
    keep: str | Sequence[str],
) -> pd.DataFrame:
    """Predictions are those of each run's own winner, unless a `candidate` is named."""
    notes: list[str] = []

    def table_of(run: Run) -> pd.DataFrame:
        if what == "folds":
            return folds_table(run)
        table = predictions_table(run, run.candidate(candidate), keep)
        notes.extend(table.attrs["notes"])
        return table

    for run in study.runs:
        path = check_output(output, run, TABLE_SUFFIXES)
    table = study.stacked(table_of)
    for name in table.columns[table.dtypes == "object"]:  # one run's labels, another's numbers
        table[name] = table[name].map(str, na_action="ignore")
    table.attrs["notes"] = list(dict.fromkeys(notes))
    return write_table(table, path)
