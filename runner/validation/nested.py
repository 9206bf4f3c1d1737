"""The folds of nested validation: outer ones, and within each the run's own validation again."""

from dataclasses import replace

import numpy as np

from runner.data.dataset import Dataset
from runner.option import Option
from runner.parameters import require, whole
from runner.spec import Split
from runner.validation.folds import CanScore, Folds, checked_splits, cut, make_splitter, rows_of
from runner.validation.predefined import Predefined


def with_outer_folds(
    dataset: Dataset, validation: Option, folds: Folds, seed: int, can_score: CanScore | None
) -> Folds:
    """None of them holds a row of the holdout. A part's name includes the number of outer folds,
    so that a resumed run with another number doesn't mistake their scores."""
    count = validation.params.get("outer")
    if count is None:
        return folds
    require("validation.outer", count, whole(2))
    splitter, usable = make_splitter(validation), folds.holdout.train
    rows = rows_of(dataset, folds.copies)
    nested = []
    # Another seed, or the outer folds would be the leaderboard's own.
    outers = splitter.outer(rows.take(usable), count, (seed + 1) % 2**32)
    outers = [_within(usable, replace(outer, part=f"outer{count}")) for outer in outers]
    for outer in checked_splits(dataset, rows, outers, False, can_score)[0]:
        if isinstance(splitter, Predefined):
            inner = [_restricted(split, outer.train) for split in folds.splits]
        else:
            inner = cut(splitter, dataset, rows, outer.train, seed)
        inner = [replace(s, part=f"inner{count}-{outer.fold}") for s in inner if len(s.test)]
        nested.append((outer, checked_splits(dataset, rows, inner, folds.pooled, can_score)[0]))
    return replace(folds, outer=nested)


def _within(usable: np.ndarray, split: Split) -> Split:
    return replace(split, train=usable[split.train], test=usable[split.test])


def _restricted(split: Split, rows: np.ndarray) -> Split:
    return replace(
        split, train=np.intersect1d(split.train, rows), test=np.intersect1d(split.test, rows)
    )
