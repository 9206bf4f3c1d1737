"""Which rows of a table are copies of one record, and so have to stay on one side of a split."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from runner.data.dataset import Dataset
from runner.data.equal_rows import copy_groups, row_hashes
from runner.parameters import Record
from runner.tasks import learns_target
from runner.validation.chance import beyond_chance

_MANY_ROWS = 10
_LARGE_SHARE = 0.05
_FEW_COMMON = 2
_FEW_PREDICTORS = 2
_SOME, _MOST = 0.1, 0.8


@dataclass(frozen=True, kw_only=True)
class CopyRule(Record):
    """What makes two rows copies. It is settled once for a table, and a saved model holds it, so
    that a fit on any part of the table keeps the same rows together."""

    same_target: bool = False
    """Whether the target has to be equal too, or only the predictors."""
    common: tuple[int, ...] = ()
    """Hashes of the rows that many records share, such as one of all zeros. They are no copies."""

    def records(self, frame: pd.DataFrame, predictors: Sequence[str], target: Any) -> np.ndarray:
        """A number from 0 for each row, which its copies share. So do rows of one index label."""
        return self.numbered(copy_groups(frame, predictors), frame, predictors, target)

    def numbered(
        self, groups: np.ndarray, frame: pd.DataFrame, predictors: Sequence[str], target: Any
    ) -> np.ndarray:
        """The `records`, given the `copy_groups` of the predictors."""
        if self.common:
            groups = groups.copy()
            twinned = np.flatnonzero(groups >= 0)
            common = np.array(self.common, np.uint64)
            groups[twinned[np.isin(row_hashes(frame.iloc[twinned], predictors), common)]] = -1
        if self.same_target and target is not None:
            groups = _with_same_target(groups, pd.Series(target).array)
        return pd.factorize(np.where(groups < 0, -1 - pd.factorize(frame.index)[0], groups))[0]


@dataclass(frozen=True, eq=False)
class Copies:
    rule: CopyRule
    records: np.ndarray
    """For each row of the data set."""


def find_copies(dataset: Dataset, in_time: bool = False) -> Copies | None:
    """None if no row is repeated, or no more than chance explains.

    `in_time`, the same predictors with another target are a later look at one thing, not a copy.
    """
    if not dataset.target or not learns_target(dataset.task):
        return None
    frame, predictors = dataset.frame, list(dataset.predictors)
    alike = copy_groups(frame, predictors)
    if alike.max() < 0:
        return None
    target = frame[dataset.target].array
    equal = _with_same_target(alike, target)
    rule = _rule(dataset, _Repeats(alike), _Repeats(equal), in_time)
    return Copies(rule, rule.numbered(alike, frame, predictors, target)) if rule else None


def has_copies(frame: pd.DataFrame) -> bool:
    """Whether rows that are equal in every column are more than chance explains."""
    equal = _Repeats(copy_groups(frame, list(frame)))
    return beyond_chance(frame, list(frame), equal.distinct, int((~equal.huge).sum()))


def copied_rows(records: np.ndarray) -> int:
    """How many rows have a copy."""
    return int((np.bincount(records)[records] > 1).sum())


class _Repeats:
    """Groups of equal rows, as `copy_groups` numbers them."""

    def __init__(self, groups: np.ndarray) -> None:
        self.groups, twinned = groups, np.flatnonzero(groups >= 0)
        self.sizes = np.bincount(groups[twinned])
        self.firsts = twinned[~pd.Index(groups[twinned]).duplicated()]
        self.distinct = np.sort(np.r_[self.firsts, np.flatnonzero(groups < 0)])
        self.huge = self.sizes > max(_MANY_ROWS, _LARGE_SHARE * len(groups))


def _rule(dataset: Dataset, alike: _Repeats, equal: _Repeats, in_time: bool) -> CopyRule | None:
    frame, predictors = dataset.frame, dataset.predictors
    mixed = np.append(equal.sizes, 1)[equal.groups[alike.firsts]] < alike.sizes
    # Many rows with one target may be one record's, as in a table that was oversampled.
    common = alike.huge | (mixed & (alike.sizes > _MANY_ROWS))
    if not in_time and _predictors_are_copied(dataset, alike, mixed, common):
        return CopyRule(common=_hashed(frame, predictors, alike.firsts[common]))
    if not _whole_rows_are_copied(dataset, equal):
        return None
    if dataset.classes and not in_time:
        # Going by the class too would train on only those lookalikes that have another class.
        return CopyRule(common=_hashed(frame, predictors, alike.firsts[common]))
    return CopyRule(same_target=True, common=_hashed(frame, predictors, equal.firsts[equal.huge]))


def _predictors_are_copied(
    dataset: Dataset, alike: _Repeats, mixed: np.ndarray, common: np.ndarray
) -> bool:
    """`mixed` marks the groups with several targets, and `common` those too large for copies."""
    sizes = alike.sizes
    if common.sum() > _FEW_COMMON and sizes[common].sum() > sizes[~common].sum():
        return False  # the predictors are simply coarse
    # Chance makes groups of all sizes, and pays no heed to the target.
    doubtful = mixed.mean() > _SOME and np.bincount(sizes).max() < _MOST * len(sizes)
    unsure = doubtful or (mixed.any() and len(sizes) < _MANY_ROWS)
    if unsure and len(dataset.predictors) <= _FEW_PREDICTORS:
        return False
    frame, repeated = dataset.frame, int((~common).sum())
    return beyond_chance(frame, dataset.predictors, alike.distinct, repeated, doubtful=doubtful)


def _whole_rows_are_copied(dataset: Dataset, equal: _Repeats) -> bool:
    """Where the predictors repeat by chance, they may still not do so together with the target."""
    columns, repeated = [*dataset.predictors, str(dataset.target)], int((~equal.huge).sum())
    measured = None if dataset.classes else dataset.target
    return beyond_chance(dataset.frame, columns, equal.distinct, repeated, measured)


def _hashed(frame: pd.DataFrame, columns: Sequence[str], rows: np.ndarray) -> tuple[int, ...]:
    return tuple(row_hashes(frame.iloc[rows], columns).tolist())


def _with_same_target(groups: np.ndarray, target: Any) -> np.ndarray:
    both = pd.DataFrame({"group": groups, "target": target})
    return copy_groups(both, ["group", "target"], np.flatnonzero(groups >= 0))
