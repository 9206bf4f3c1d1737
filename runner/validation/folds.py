"""Set the holdout aside and cut the rest into folds, which every candidate then shares."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from runner.data.dataset import Dataset
from runner.errors import DataError
from runner.importing import instantiate
from runner.option import Option
from runner.parameters import one_of, require
from runner.spec import Roles, Split
from runner.tasks import TASKS, Task
from runner.validation.backtest import Backtest
from runner.validation.copies import Copies, CopyRule, find_copies
from runner.validation.given import GivenFolds
from runner.validation.layouts import RECORD, Layout, Rows
from runner.validation.notes import (
    breaches,
    describe,
    describe_copies,
    describe_passed_over,
    describe_periods,
)
from runner.validation.periods import period_table
from runner.validation.predefined import Predefined
from runner.validation.splitters import Splitter
from runner.wording import counted

INNER_FOLDS = 5
_COMMON_KEYS = ("outer", "split_copies")
"""The keys under `validation` that are no parameters of a scheme."""
CanScore = Callable[[np.ndarray], bool]
"""For a backtest: whether the ranking metric has a value on rows of these classes."""


class RareClassError(DataError):
    """A class with too few rows for the folds."""


@dataclass(frozen=True, eq=False)
class Folds:
    holdout: Split
    """Its `train` is every row that the sweep may use. Its `test` is empty with holdout=0."""
    splits: list[Split]
    pooled: bool = False
    notes: tuple[str, ...] = ()
    """How the rows were split, for the user."""
    outer: Sequence[tuple[Split, list[Split]]] = ()
    """Under nested validation: each outer fold, with the folds inside it."""
    copies: Copies | None = None
    """Those of the table, if they are kept together."""
    evened: bool = False
    """Whether periods of equal length held too unequal numbers of rows, and were cut again."""

    @property
    def copy_rule(self) -> CopyRule | None:
        return self.copies.rule if self.copies else None

    @property
    def all_splits(self) -> list[Split]:
        """Those of the leaderboard, and those inside the outer folds."""
        return [*self.splits, *(split for _, inner in self.outer for split in inner)]


@dataclass(frozen=True)
class InnerFolds:
    """Cuts a fold's training rows by the rules of the run's own validation."""

    splitter: Splitter
    task: Task
    seed: int
    class_order: tuple[int, ...] = ()

    def __call__(
        self, target: np.ndarray, roles: Mapping[str, np.ndarray], folds: int = INNER_FOLDS
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        rows = Rows(len(target), self.task, target, roles, self.class_order)
        splits = self.splitter.inner(rows, folds, self.seed)
        return [(split.train, split.test) for split in splits]

    def give_to(self, estimator: Any, target: Any, roles: Mapping[str, np.ndarray]) -> None:
        """Replace an estimator's `cv`, a number of folds, with the folds. It takes any labels."""
        if target is None or not isinstance(estimator.cv, int | None):
            return
        if self.task == "classification":
            target = np.unique_inverse(target).inverse_indices
        estimator.cv = replace(self, class_order=())(target, roles, estimator.cv or INNER_FOLDS)

    @staticmethod
    def needed_by(rules: Iterable[Any]) -> bool:
        """Whether a calibration or threshold learns from rows that the model has not seen."""
        return any(rule.learns for rule in rules)

    @staticmethod
    def training_rows(count: int) -> int:
        """How many of a class's `count` rows each of the rules' folds is sure to train on."""
        return count * (INNER_FOLDS - 1) // INNER_FOLDS


def make_splitter(validation: Option) -> Splitter:
    return instantiate({k: v for k, v in validation.node.items() if k not in _COMMON_KEYS})


def copies_in(dataset: Dataset, validation: Option) -> Copies | None:
    """Whether or not `validation` keeps them together."""
    in_time = make_splitter(validation).follows_time(dataset.roles)
    return find_copies(dataset, in_time)


def splits_copies(validation: Option) -> bool:
    allowed = validation.params.get("split_copies")
    require("validation.split_copies", allowed, one_of(True, False, None))
    return bool(allowed)


def role_columns(roles: Roles) -> list[str]:
    return [name for name in (roles.group, roles.time, *roles.coordinates, roles.weight) if name]


def role_arrays(frame: pd.DataFrame, roles: Roles) -> dict[str, np.ndarray]:
    """The declared roles that `frame` holds."""
    arrays = {}
    if roles.group in frame:
        arrays["group"] = frame[roles.group].astype(str).to_numpy(dtype=str)
    if roles.time in frame:
        time = frame[roles.time]
        arrays["time"] = np.asarray(time.cat.codes if time.dtype == "category" else time)
    if roles.coordinates and all(name in frame for name in roles.coordinates):
        arrays["coordinates"] = frame[list(roles.coordinates)].to_numpy(float)
    if roles.weight in frame:
        arrays["weight"] = frame[roles.weight].to_numpy(float)
    return arrays


def rows_of(dataset: Dataset, copies: Copies | None = None) -> Rows:
    """A classification target appears as positions in the sorted classes."""
    assert dataset.task is not None
    target = None if dataset.target is None else dataset.frame[dataset.target]
    if target is not None and dataset.classes:
        target = pd.Index(dataset.classes).get_indexer(target)
    elif target is not None:
        target = target.to_numpy(float)
    roles = role_arrays(dataset.frame, dataset.roles)
    if copies:
        roles[RECORD] = copies.records
    return Rows(len(dataset.frame), dataset.task, target, roles, dataset.class_order)


def make_folds(
    dataset: Dataset, validation: Option, holdout: Any, seed: int, can_score: CanScore | None = None
) -> Folds:
    """`holdout` is a share of the rows; rows that came from a test file are the holdout instead."""
    if not TASKS[str(dataset.task)].has_folds:
        return _all_rows(dataset, validation)
    copies = None if splits_copies(validation) else copies_in(dataset, validation)
    splitter, rows = make_splitter(validation), rows_of(dataset, copies)
    own = np.arange(rows.count - dataset.test_rows)
    if isinstance(splitter, Predefined):
        dropped = sum(dataset.reading.dropped_rows.values())
        held, splits = splitter.read(dataset.rows[own], dropped)
        if not holdout:
            held = replace(held, test=own[:0])
    else:
        held = Split(own, own[:0], part="holdout")
        if holdout and not dataset.test_rows:
            _check_class_sizes(dataset, splitter.layout(rows), 2, "a holdout", "holdout=0")
            held = splitter.holdout(rows, holdout, seed)
        splits = cut(splitter, dataset, rows, held.train, seed)
    if dataset.test_rows:
        held = replace(held, test=np.arange(len(own), rows.count))
    splits, passed_over = checked_splits(dataset, rows, splits, splitter.pooled, can_score)
    folds = _with_notes(
        Folds(held, splits, splitter.pooled, copies=copies), splitter, dataset, rows
    )
    return replace(folds, notes=(*folds.notes, *describe_passed_over(passed_over, rows)))


def _with_notes(folds: Folds, splitter: Splitter, dataset: Dataset, rows: Rows) -> Folds:
    held, roles, whole = folds.holdout, dataset.roles, splitter.layout(rows)
    if isinstance(splitter, Predefined | GivenFolds):
        source = str(getattr(splitter, "path", "the given validation"))
        notes = [*breaches(whole, roles, [held, *folds.splits], source)]
        return replace(folds, notes=tuple(notes))
    layout = splitter.layout(rows.take(held.train))
    own = rows.take(np.arange(rows.count - dataset.test_rows))
    notes = [*describe(layout, roles), *describe_copies(own)]
    if isinstance(layout, Backtest):
        notes += layout.describe(held_out=bool(len(held.test) and not dataset.test_rows))
    asked = getattr(splitter, "folds", None)
    evened = bool(layout.time is not None and asked and layout.evens_periods(asked))
    if layout.time is not None:
        table = period_table(folds.splits, rows.target, dataset.classes)
        notes += describe_periods(table, asked if evened else None)
    if dataset.test_rows:
        notes += breaches(whole, roles, [held], "the holdout file")
    return replace(folds, notes=tuple(notes), evened=evened)


def _all_rows(dataset: Dataset, validation: Option) -> Folds:
    """Most clustering methods can't place new rows, so all are scored where they were fitted."""
    if dataset.test_rows or validation.params.get("outer"):
        raise DataError(
            "clustering fits and scores all rows, so it takes no holdout file or validation.outer.",
            "To place new rows, use runner predict. To test the clusters, try metric=stability.",
        )
    rows = np.arange(len(dataset.frame))
    return Folds(Split(rows, rows[:0], part="holdout"), [Split(rows, rows)])


def cut(
    splitter: Splitter, dataset: Dataset, rows: Rows, usable: np.ndarray, seed: int
) -> list[Split]:
    """Folds of the `usable` rows, as positions in the whole data set."""
    if isinstance(splitter, GivenFolds):
        return splitter.cut(dataset, usable, seed)
    folds = getattr(splitter, "folds", None)
    if type(folds) is int and splitter.layout(rows).time is None:
        after = " to train on" if len(usable) < rows.count else ""
        _check_class_sizes(dataset, Layout(rows.take(usable)), folds, f"{folds} folds", None, after)
    return [
        replace(split, train=usable[split.train], test=usable[split.test])
        for split in splitter.splits(rows.take(usable), seed)
    ]


def _check_class_sizes(
    dataset: Dataset, layout: Layout, needed: int, what: str, remedy: str | None, after: str = ""
) -> None:
    rows = layout.rows
    if rows.task != "classification" or rows.target is None:
        return
    counts = layout.distinct_counts(rows.target, len(dataset.classes))
    count, label = counts.min(), dataset.classes[counts.argmin()]
    if count < needed:
        remedy = remedy or (f"validation.folds={count}" if count > 1 else "adding rows")
        unit = "distinct row" if count < (rows.target == counts.argmin()).sum() else "row"
        usual = f"Try {remedy}, or merge the class with another, or drop it with dataset.query."
        raise RareClassError(
            f'class "{label}" has {counted(int(count), unit)}{after}, too few for {what}.',
            dataset.remedy_for_class(label, usual),
        )


def checked_splits(
    dataset: Dataset,
    rows: Rows,
    splits: list[Split],
    pooled: bool,
    can_score: CanScore | None,
) -> tuple[list[Split], list[Split]]:
    """Those to score, and the periods of a backtest that are passed over.

    A fold that lacks a class would flatter a useless model. But a backtest's periods are as they
    came, so one of them is passed over only if the ranking metric has no value on it.
    """
    if rows.task != "classification" or (target := rows.target) is None:
        return splits, []
    for split in splits:
        _require_classes(dataset, target, split.train, f"training rows of fold {split.fold}")
    if can_score:
        kept = [split for split in splits if can_score(target[split.test])]
        if len(kept) > 1:
            numbered = [replace(split, fold=fold) for fold, split in enumerate(kept, 1)]
            return numbered, [split for split in splits if not any(split is k for k in kept)]
    larger = "a longer validation.horizon or metric=log_loss" if can_score else "fewer folds"
    for split in () if pooled else splits:
        _require_classes(
            dataset, target, split.test, f"validation rows of fold {split.fold}", larger
        )
    return splits, []


def _require_classes(
    dataset: Dataset, target: np.ndarray, rows: np.ndarray, where: str, larger: str = "fewer folds"
) -> None:
    counts = np.bincount(target[rows], minlength=len(dataset.classes))
    if counts.min() == 0:
        label, total = dataset.classes[counts.argmin()], int((target == counts.argmin()).sum())
        usual = f"Use {larger}, merge the class with another, or drop it with dataset.query."
        raise RareClassError(
            f'class "{label}" ({total} rows in all) is absent from the {where}.',
            dataset.remedy_for_class(label, usual),
        )
