"""The split that checks shuffled folds against time: train on earlier rows, test on the latest."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from runner.data.dataset import Dataset
from runner.errors import DataError
from runner.option import Option
from runner.spec import Split
from runner.tasks import TASKS
from runner.validation.folds import Folds, make_splitter, rows_of
from runner.validation.layouts import RECORD, Layout, Rows
from runner.validation.time_order import find_time

PART = "later"
_SHARE = 0.2
_FEWEST_TESTED = 5
_FEWEST_TRAINED = 15


@dataclass(frozen=True, eq=False)
class LaterSplit:
    split: Split
    column: str | None
    """That of the time, or None for the order of the rows."""


def later_split(dataset: Dataset, validation: Option, folds: Folds) -> LaterSplit | None:
    """None if the table shows no time, or the user has dealt with it. It cuts all the table's own
    rows, so that it trains on about as many as the holdout's model did."""
    dealt_with = dataset.roles.time or make_splitter(validation).follows_time(dataset.roles)
    if dealt_with or not TASKS[str(dataset.task)].has_folds:
        return None
    rows, own = rows_of(dataset, folds.copies), np.arange(len(dataset.frame) - dataset.test_rows)
    firsts = own[~pd.Index(rows.roles.get(RECORD, own)[own]).duplicated()]
    if (order := find_time(dataset, firsts)) is None:
        return None
    dated = own[~np.isnan(order.values[own])]
    train, test = _cut(rows.take(dated), order.values[dated])
    if len(test) < _FEWEST_TESTED or len(train) < _FEWEST_TRAINED:
        return None
    return LaterSplit(Split(dated[train], dated[test], part=PART), order.column)


def _cut(rows: Rows, time: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Groups stay whole too, unless they recur over time."""
    layout, unused = Layout(rows, rows.roles.get("group"), time), np.random.RandomState(0)
    for each in (layout, replace(layout, groups=None)):
        try:
            return each.set_aside(_SHARE, unused, PART)
        except DataError:
            continue
    return np.arange(0), np.arange(0)
