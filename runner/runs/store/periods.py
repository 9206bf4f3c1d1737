"""A candidate's scores period by period, where the folds follow time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from runner.config.settings import Settings
from runner.runs.store.database import Store
from runner.spec import Split
from runner.validation.periods import period_table

PERIODS_FILE = "periods.csv"


def period_scores(
    store: Store, classes: Sequence[Any], candidate: str | None
) -> pd.DataFrame | None:
    """A row for each fold, and for the holdout if it was scored. None for other kinds of fold."""
    validation, time = Settings.of(store.config or {}).validation, store.array("time")
    in_time = validation.name == "time_series" or (
        time is not None and validation.name in ("kfold", "split")
    )
    if not in_time:
        return None
    splits, (holdout,) = store.splits("cv"), store.splits("holdout")
    if np.array_equal(splits[0].train, splits[0].test):  # clustering has no folds
        return None
    results = (*store.results("cv"), *store.results("holdout"))
    scores = {r.split: r.scores for r in results if r.candidate == candidate and r.scores}
    splits += [holdout] if holdout.key in scores else []
    sizes = period_table(splits, store.array("target"), classes)
    sizes = sizes.rename(columns={"training rows": "train_rows", "test rows": "rows"})
    times = _times(splits, np.asarray(store.array("file_row") if time is None else time))
    metrics = pd.DataFrame([scores.get(s.key, {}) for s in splits], columns=list(store.metrics))
    table = pd.concat([times, sizes.drop(columns="fold"), metrics.astype(float)], axis=1)
    table = table.astype({"train_rows": "Int64"})
    if splits[-1] is holdout and validation.params.get("window"):  # the refit narrows its rows
        table.loc[len(table) - 1, ["train_from", "train_rows"]] = None
    table.insert(0, "fold", [s.part if s is holdout else str(s.fold) for s in splits])
    first = ["fold", "from", "to", "rows", *metrics]
    return table[[*first, *table.columns.drop(first)]]


def _times(splits: Sequence[Split], time: np.ndarray) -> pd.DataFrame:
    """The first and last time of the test rows, and of the training rows."""
    ends = [
        [end(time[rows]) for rows in (split.test, split.train) for end in (np.min, np.max)]
        for split in splits
    ]
    return pd.DataFrame(ends, columns=["from", "to", "train_from", "train_to"]).convert_dtypes()
