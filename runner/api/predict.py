"""`runner predict`: apply a run's final model to new rows."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from runner.predicting.request import PredictRequest
from runner.reports.progress import Progress
from runner.runs.folders import as_run
from runner.runs.outputs import TABLE_SUFFIXES, check_output, write_table
from runner.runs.predict import predict_rows
from runner.runs.run import Run


def predict(
    run: str | Path | Run,
    data: Any,
    output: str | Path | None = None,
    *,
    candidate: str | None = None,
    keep: str | Sequence[str] = (),
    overrides: Sequence[str] = (),
    reasons: int | None = None,
    interval: float | None = None,
    sort: bool = False,
    top: int | float | str | None = None,
    ascending: bool = False,
    label: Any = None,
    rename: str | Sequence[str] | Mapping[str, str] | None = None,
    submission: bool = False,
    progress: bool = True,
) -> pd.DataFrame:
    """A row for each row of `data`, with its index. This runs the run's saved model and classes.

    `attrs["scores"]` has the run's metrics if `data` has the target; `attrs["notes"]`, notices.

    Args:
        run: A run, or its folder.
        data: A table in memory, or the path of one, with the predictors' columns; or an array, if
            the run was trained on one.
        output: A .csv or .parquet file to write the predictions to.
        candidate: An id, or the start of one, to fit and use in place of the winner.
        keep: Columns of `data` to copy beside the predictions.
        overrides: How to read the file where it is ambiguous, such as `dataset.sheet=2`.
        reasons: For each row, name this many columns that moved its prediction most.
        interval: A level such as 0.9, for `low` and `high`, or for classes `likely_labels`.
        sort: Put the highest prediction first; for classes, the highest probability of `label`.
        top: Sort, and keep only this many rows, or a share of them such as 0.1 or "10%".
        ascending: Sort with the lowest first.
        label: The class to sort by and to explain, if not the positive one.
        rename: A new name for `prediction`; or `"OLD=NEW"`, a list of those, or a mapping.
            `probability` stands for that of `label`.
        submission: Give only the identifier, the kept columns and the renamed ones.
        progress: Whether to show how far the reasons have got.
    """
    asked = PredictRequest(
        reasons=reasons,
        interval=interval,
        sort=sort,
        top=top,
        ascending=ascending,
        label=label,
        rename=rename,
        submission=submission,
    )
    run = as_run(run, "predict")
    path = check_output(output, run, TABLE_SUFFIXES, [data])
    kept = [keep] if isinstance(keep, str) else keep
    shown = Progress(progress, "rows explained")
    with run.kept_code():
        table = predict_rows(run, data, run.candidate(candidate), kept, overrides, asked, shown)
    return write_table(table, path)
