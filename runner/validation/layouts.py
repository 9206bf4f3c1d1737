"""How rows hang together (in groups, in time, in space), and the cuts that respect it.

Every validation scheme, the holdout and the inner folds all cut through one `Layout`.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from sklearn import model_selection

from runner.errors import DataError
from runner.tasks import Task, learns_target
from runner.validation.periods import equal_lengths, period_bounds

ORIGIN = "origin"
"""The role that numbers a table's rows. Copies share a number, and synthetic rows have -1."""
RECORD = "record"
"""The role that rows share if the table itself holds them as copies. Most tables have none."""

Cut = tuple[np.ndarray, np.ndarray]
"""Positions of training rows and of test rows."""

_STRATA = 10
_ENOUGH_BLOCKS = 12
_LINKED_SHARE = 0.1
"""Of the rows: how large copies may make a unit by joining groups or blocks."""


@dataclass(frozen=True, eq=False)
class Rows:
    """What a split may depend on."""

    count: int
    task: Task
    target: np.ndarray | None = None
    roles: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Those of `group`, `time`, `coordinates` and `weight` that were declared, and `RECORD`."""
    class_order: tuple[int, ...] = ()
    """The target's values in the order of their strata, if that is not the sorted one."""

    def take(self, positions: np.ndarray) -> "Rows":
        target = None if self.target is None else self.target[positions]
        roles = {name: values[positions] for name, values in self.roles.items()}
        return Rows(len(positions), self.task, target, roles, self.class_order)

    def strata(self, smallest: int) -> np.ndarray | None:
        """Classes, or quantile bands of a numeric target with at least `smallest` rows each."""
        if self.target is None or not learns_target(self.task):
            return None
        if self.task == "classification":
            ranks = np.argsort(self.class_order)[self.target] if self.class_order else self.target
            return np.unique(ranks, return_inverse=True)[1]
        bands = min(_STRATA, self.count // (2 * smallest))
        ranks = np.argsort(np.argsort(self.target, kind="stable"))
        return ranks * bands // self.count if bands > 1 else None


@dataclass(frozen=True, eq=False)
class Layout:
    """The rules that a cut of `rows` keeps to. With none, rows are independent."""

    rows: Rows
    groups: np.ndarray | None = None
    time: np.ndarray | None = None
    gap: int = 0
    """How many time steps lie unused between training and test rows."""
    window: int | None = None
    """The most time steps that a fold trains on."""
    block_size: float | None = None
    buffer: float = 0.0

    @property
    def unit(self) -> str:
        """What stays whole, in words."""
        if self.block_size:
            return "blocks"
        if self.groups is not None:
            return "groups"
        return "rows" if self.records is None else "distinct rows"

    @cached_property
    def records(self) -> np.ndarray | None:
        """A number from 0 for each row, which its copies share. None if these rows have none."""
        return _if_repeated(self.rows.roles.get(RECORD))

    @cached_property
    def _declared_units(self) -> np.ndarray | None:
        ties = [] if self.groups is None else [self.groups]
        if self.block_size:
            ties.append(blocks_of(self.rows.roles["coordinates"], self.block_size))
        codes = [pd.factorize(tie)[0] for tie in ties]
        return _linked(*codes) if len(codes) > 1 else next(iter(codes), None)

    @cached_property
    def units(self) -> np.ndarray | None:
        """A number from 0 for each row, shared by the rows that have to stay together.

        Copies that would chain many groups into one don't: `cut` drops them from training instead.
        """
        declared, records = self._declared_units, self.records
        if self.time is not None:
            return declared
        if declared is None:
            return _if_repeated(self.rows.roles.get(ORIGIN)) if records is None else records
        if records is None:
            return declared
        linked = _linked(declared, records)
        most = max(np.bincount(declared).max(), _LINKED_SHARE * self.rows.count)
        return linked if np.bincount(linked).max() <= most else declared

    @cached_property
    def steps(self) -> np.ndarray:
        """Each row's place among the distinct times."""
        assert self.time is not None
        return np.unique(self.time, return_inverse=True)[1]

    @property
    def size(self) -> int:
        """The most folds that the rows allow."""
        if self.time is not None:
            return int(self.steps.max()) - self.gap
        return self.rows.count if self.units is None else int(self.units.max()) + 1

    def distinct_counts(self, labels: np.ndarray, size: int = 0) -> np.ndarray:
        """How many rows have each of the labels from 0, a row's copies aside."""
        if self.records is not None and self.time is None:
            labels = labels[~pd.Index(self.records * (labels.max() + 1) + labels).duplicated()]
        return np.bincount(labels, minlength=size)

    def folds(
        self, count: int, random: np.random.RandomState | None, stratify: bool = True
    ) -> Iterator[Cut]:
        """In time, each fold tests on the next period. Otherwise each row is tested once."""
        if count > self.size:
            raise self._too_few(count)
        if self.time is not None:
            for start, end in pairwise(period_bounds(np.bincount(self.steps), count, self.gap)):
                yield self.cut((self.steps >= start) & (self.steps < end), windowed=True)
            return
        strata = self.rows.strata(count) if stratify else None
        if self.units is None:
            kind = model_selection.KFold if strata is None else model_selection.StratifiedKFold
            splitter = kind(count, shuffle=random is not None, random_state=random)
            yield from splitter.split(np.empty(self.rows.count), strata)
        else:
            dealt = self._dealt(strata, [1 / count] * count, random)
            yield from (self.cut(dealt == fold) for fold in range(count))

    def evens_periods(self, count: int) -> bool:
        """Whether `folds` departs from periods of equal length, as their rows are too unequal."""
        sizes = np.bincount(self.steps)
        even = period_bounds(sizes, count, self.gap)
        return not np.array_equal(even, equal_lengths(len(sizes), count, self.gap))

    def _dealt(
        self,
        strata: np.ndarray | None,
        shares: Sequence[float],
        random: np.random.RandomState | None,
    ) -> np.ndarray:
        assert self.units is not None
        deal = _deal_in_turn if self.units is self.records else _deal
        return deal(self.units, strata, shares, random)

    def set_aside(
        self, share: float, random: np.random.RandomState, key: str, stratify: bool = True
    ) -> Cut:
        """One cut with about this share of the rows to test on. `key` is the share's name."""
        count = self.rows.count
        tested = int(np.ceil(share * count))
        if tested >= count or self.size < 1 + (self.time is None):
            what = self.unit if self.time is None else "times"
            raise DataError(f"{key}={share} leaves no {what} to train on ({count} rows in all).")
        if self.time is not None:
            before = np.cumsum(np.bincount(self.steps))[:-1]
            return self.cut(self.steps > np.abs(before - (count - tested)).argmin())
        strata = self.rows.strata(int(np.ceil(1 / min(share, 1 - share)))) if stratify else None
        if self.units is not None:
            return self.cut(self._dealt(strata, [1 - share, share], random) == 1)
        if strata is not None and strata.max() >= min(tested, count - tested):
            raise DataError(
                f"{key}={share} of {count} rows can't hold every class.", "Use another share."
            )
        train, test = model_selection.train_test_split(
            np.arange(count), test_size=tested, stratify=strata, random_state=random
        )
        return np.sort(train), np.sort(test)

    def earlier(self, start: int, windowed: bool = False) -> tuple[int, int]:
        """The first step to train on and the one after the last, for a test from step `start`."""
        end = start - self.gap
        return end - self.window if windowed and self.window else 0, end

    def latest(self) -> np.ndarray:
        """The rows of the last window."""
        return np.flatnonzero(self.steps > self.steps.max() - (self.window or np.inf))

    def for_inner_folds(self) -> "Layout":
        return self

    def cut(self, tested: np.ndarray, windowed: bool = False) -> Cut:
        """Given the mask of the test rows, train on all those that can't give them away."""
        train = ~tested
        if self.time is not None:
            first, end = self.earlier(self.steps[tested].min(), windowed)
            train &= (self.steps >= first) & (self.steps < end)
            if self.units is not None:
                train = self._of_other_units(train, tested)
        if self.buffer and train.any():
            places = self.rows.roles["coordinates"]
            distances = KDTree(np.unique(places[tested], axis=0)).query(
                places[train], distance_upper_bound=2 * self.buffer
            )[0]
            train[train] = distances > self.buffer
        if self.records is not None and self.records is not self.units:
            train = self._of_other_records(train, tested)
        if not train.any():
            key = f"buffer={self.buffer:g}" if self.buffer else f"gap={self.gap}"
            raise DataError(f"validation.{key} leaves no rows to train on.", "Use a smaller one.")
        return np.flatnonzero(train), np.flatnonzero(tested)

    def _of_other_records(self, train: np.ndarray, tested: np.ndarray) -> np.ndarray:
        """Where that leaves little to train on, the copies stay, and the leak check names them."""
        assert self.records is not None
        kept = train & ~np.isin(self.records, self.records[tested])
        return kept if 4 * kept.sum() >= train.sum() else train

    def _of_other_units(self, earlier: np.ndarray, tested: np.ndarray) -> np.ndarray:
        assert self.units is not None
        kept = earlier & ~np.isin(self.units, self.units[tested])
        if 4 * kept.sum() < earlier.sum():
            role, scheme = ("coordinates", "spatial") if self.block_size else ("group", "group")
            raise DataError(
                f"dataset.time and dataset.{role} can't both be kept: the same {self.unit} recur "
                "over time, so few earlier rows belong to other ones.",
                f"Choose validation=time_series to predict later rows of known {self.unit}, "
                f"or validation={scheme} to predict new {self.unit}.",
            )
        return kept

    def _too_few(self, count: int) -> DataError:
        if self.time is not None:
            return DataError(
                f"{count} folds in time need {count + 1 + self.gap} distinct times, "
                f"but there are {self.steps.max() + 1} to train on.",
                "Use fewer validation.folds, or holdout=0.",
            )
        smaller = " validation=spatial with a smaller block_size," if self.block_size else ""
        return DataError(
            f"{count} folds need as many {self.unit}, but there are {self.size} to train on.",
            f"Use fewer validation.folds,{smaller} or holdout=0.",
        )


def blocks_of(coordinates: np.ndarray, size: float) -> np.ndarray:
    """Each row's square, on a grid that starts at (0, 0)."""
    cells = np.floor(coordinates / size)
    return pd.factorize(cells[:, 0] + 1j * cells[:, 1])[0]


def usual_block_size(coordinates: np.ndarray) -> float:
    """Four to eight blocks across, or more where few are occupied. As a power of two, it tends to
    be the same for any large part of the rows."""
    low, high = np.percentile(coordinates, [1, 99], axis=0)
    size = 2 ** np.floor(np.log2(((high - low).max() or 1) / 4))
    sizes = (size, size / 2, size / 4)
    return next((s for s in sizes if blocks_of(coordinates, s).max() >= _ENOUGH_BLOCKS), size / 2)


def _if_repeated(labels: np.ndarray | None) -> np.ndarray | None:
    """The labels as numbers from 0, unless all differ."""
    if labels is None or not pd.Index(labels).has_duplicates:
        return None
    return pd.factorize(labels)[0]


def _linked(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The finest units in which both groupings stay whole."""
    start = first.max() + 1
    size = start + second.max() + 1
    graph = sparse.coo_array((np.ones(len(first)), (first, start + second)), shape=(size, size))
    return connected_components(graph, directed=False)[1][first]


def _deal(
    units: np.ndarray,
    strata: np.ndarray | None,
    shares: Sequence[float],
    random: np.random.RandomState | None,
) -> np.ndarray:
    """Each row's part. Whole units go where their strata are short: first those that hold the
    rarest stratum, and roughly the largest first.

    `StratifiedGroupKFold` takes no unequal shares, and gives unequal groups the same folds in
    every repeat.
    """
    strata = np.zeros_like(units) if strata is None else strata
    counts = np.zeros((units.max() + 1, strata.max() + 1))
    np.add.at(counts, (units, strata), 1)
    lacks_rarest = counts[:, counts.sum(axis=0).argmin()] == 0
    counts = np.column_stack([counts, counts.sum(axis=1)])
    counts /= counts.sum(axis=0)
    bulk = (counts**2).sum(axis=1)
    luck = 1 if random is None else random.uniform(size=len(bulk)) ** 2
    order = np.lexsort([-bulk * luck, lacks_rarest])
    loads, room = np.zeros((len(shares), counts.shape[1])), np.array(shares)
    parts = np.empty(len(order), dtype=int)
    for unit in order:
        parts[unit] = part = ((2 * loads.dot(counts[unit]) + bulk[unit]) / room).argmin()
        loads[part] += counts[unit]
    parts[order[-1]] = next(iter(np.flatnonzero(loads[:, -1] == 0)), parts[order[-1]])
    return parts[units]


def _deal_in_turn(
    units: np.ndarray,
    strata: np.ndarray | None,
    shares: Sequence[float],
    random: np.random.RandomState | None,
) -> np.ndarray:
    """As `_deal`, for a million small units. They line up by their rarest stratum and their size,
    and the parts take turns. Unshuffled, each part takes a stretch of each stratum."""
    strata = np.zeros_like(units) if strata is None else strata
    rarity = np.argsort(np.argsort(np.bincount(strata), kind="stable"))
    count = units.max() + 1
    rarest = np.full(count, len(rarity))
    np.minimum.at(rarest, units, rarity[strata])
    if random is None:
        within = pd.Series(rarest).groupby(rarest)
        places = (within.cumcount().to_numpy() + 0.5) / np.bincount(rarest)[rarest]
        return np.searchsorted(np.cumsum(shares)[:-1], places)[units]
    sizes, shuffled = np.bincount(units), random.permutation(count)
    order = shuffled[np.argsort((rarest * len(units) + sizes)[shuffled], kind="stable")]
    # With a step of the smallest share, that part gets one unit in each round, as do its equals.
    step = min(shares)
    places = (np.arange(count) + random.randint(round(1 / step)) + 0.5) * step % 1
    parts = np.empty(count, dtype=int)
    parts[order] = np.searchsorted(np.cumsum(shares)[:-1], places)
    return parts[units]
