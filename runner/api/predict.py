"""`runner predict`: apply a run's final model to new rows."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from runner.data.reread import Source
from runner.runs.outputs import TABLE_SUFFIXES, check_output, write_table
from runner.runs.predict import predict_rows
from runner.runs.run import Run, as_run


def predict(
    run: str | Path | Run,
    data: Source,
    output: str | Path | None = None,
    *,
    candidate: str | None = None,
    keep: str | Sequence[str] = (),
    overrides: Sequence[str] = (),
) -> pd.DataFrame:
    """A row for each row of `data`, in its order. This runs the run's saved model and classes.

    `attrs["scores"]` has the run's metrics if `data` has the target; `attrs["notes"]`, notices.

    Args:
        run: A run, or its folder.
        data: A DataFrame, or the path of a table, with the predictors' columns.
        output: A .csv or .parquet file to write the predictions to.
        candidate: An id, or the start of one, to fit and use in place of the winner.
        keep: Columns of `data` to copy beside the predictions.
        overrides: How to read the file where it leaves a doubt, such as `dataset.sheet=2`.
    """
    run = as_run(run, "predict")
    path = check_output(output, run, TABLE_SUFFIXES, [data])
    kept = [keep] if isinstance(keep, str) else keep
    with run.kept_code():
        table = predict_rows(run, data, run.candidate(candidate), kept, overrides)
    return write_table(table, path)
