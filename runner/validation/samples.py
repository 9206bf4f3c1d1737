"""Nested samples of a fold's rows, for learning curves and `search=halving`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from runner.spec import Split
from runner.validation.layouts import RECORD, Rows

_CLASS_ROWS = 20
_ROWS_PER_EVENT, _ROWS_PER_GROUP = 10, 50


def places(rows: Rows, seed: int, keep_classes: bool = False) -> np.ndarray:
    """For each row, the share of the rows from which a sample holds it.

    The latest rows come first. Without a time, groups and copies stay whole, and classes or bands
    of the target come evenly. With `keep_classes`, every sample has some rows of each class.
    """
    if "time" in rows.roles:
        units = np.unique(rows.roles["time"], return_inverse=True)[1]
        found = 1 - np.cumsum(np.bincount(units)) / rows.count
    else:
        labels = rows.roles.get("group", rows.roles.get(RECORD, np.arange(rows.count)))
        _, first, units = np.unique(labels, return_index=True, return_inverse=True)
        strata = None if "group" in rows.roles else rows.strata(_CLASS_ROWS)
        luck = pd.Series(np.random.default_rng(seed).random(len(first)))
        within = luck.groupby(np.zeros(len(first)) if strata is None else strata[first])
        found = np.array((within.rank(method="first") - 1) / within.transform("size"))
    if keep_classes and rows.task == "classification":
        counting = pd.Series(found[units]).where(rows.roles.get("weight", np.ones(rows.count)) > 0)
        found[units[counting.groupby(rows.target).rank(method="first") <= _CLASS_ROWS]] = 0
    return found[units]


def training_rows(splits: Sequence[Split]) -> int:
    """Of the average fold."""
    return round(sum(len(split.train) for split in splits) / len(splits))


def effective_rows(rows: Rows) -> float:
    """About how many plain rows would tell as much. They are fewer if one class has nearly all
    the rows, or if classes are many, groups few or weights uneven."""
    sizes = [float(rows.count)]
    if rows.task == "classification" and rows.target is not None:
        counts = np.bincount(rows.target)
        sizes += [_ROWS_PER_EVENT * (rows.count - counts.max()), _CLASS_ROWS * counts.mean()]
    if "group" in rows.roles:
        sizes.append(_ROWS_PER_GROUP * len(pd.unique(rows.roles["group"])))
    if (weights := rows.roles.get("weight")) is not None and weights.any():
        sizes.append(weights.sum() ** 2 / (weights**2).sum())
    return min(sizes)
