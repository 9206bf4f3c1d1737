"""Tell copies of a record from the repeats that few columns produce by chance.

Chance leaves near misses: for each pair of equal rows, there are many that differ in one column
only. So the near misses among the distinct rows say how many repeats to expect, however the
columns depend on each other. A column that follows from the others would hide them, so they are
also counted on the fewest columns that still tell the rows apart.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from runner.data.equal_rows import copy_groups

_FEWEST_DISTINCT = 20
_EXCESS = 3
"""How many times the expected repeats there have to be, before allowing for noise."""
_SLACK = 0.1
"""Of the repeats: how many more the fewest columns may leave."""
_UNAVOIDABLE = 5
"""Even independent columns can be cut down until chance should make about this many repeats."""
_UNLIKELY = 0.05
_SAMPLE = 5_000
_OPEN_SETS = 30


def beyond_chance(
    frame: pd.DataFrame,
    columns: Sequence[str],
    distinct: np.ndarray,
    repeated: int,
    measured: str | None = None,
    doubtful: bool = False,
) -> bool:
    """`distinct` has a position for each distinct row, and `repeated` of those occur again.

    `measured` is one of the columns that is known not to follow from the others. If `doubtful`,
    the repeats look like chance in other ways, and one or two columns have to single out a row.
    """
    if len(distinct) < _FEWEST_DISTINCT or not repeated:
        return False
    rows = _DistinctRows(_with_indicators_joined(frame[list(columns)], distinct), distinct)
    if not _exceeds(repeated, rows.expected_from_all_columns()):
        return False
    key = rows.fewest_columns(int(_SLACK * repeated), measured)
    if len(key) == 1:
        return rows.others_agree_by_chance(key[0]) < _UNLIKELY
    if doubtful and len(key) > 2:
        return False
    expected = max(_repeats(twins) for twins in rows.expected_twins(key, slice(None)))
    return expected <= min(_UNAVOIDABLE, len(distinct) / 100) or _exceeds(repeated, expected)


def _exceeds(repeated: int, expected: float) -> bool:
    return bool(repeated > _EXCESS * (expected + np.sqrt(expected)))


def _repeats(twins: np.ndarray) -> float:
    """How many distinct rows should occur again, given the Poisson mean of each."""
    means = twins[twins > 0].astype(float)
    return float((1 - means * np.exp(-means) / -np.expm1(-means)).sum())


def _sample(rows: np.ndarray) -> np.ndarray:
    return rows[:: -(-len(rows) // _SAMPLE)]


def _with_indicators_joined(frame: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    """With one column for each set of indicators that exclude each other, as a category's do.
    A change of level changes two of them, which would not count as a near miss."""
    sets: list[tuple[list[str], np.ndarray]] = []
    for name, column in frame.iloc[_sample(rows)].items():
        codes, values = pd.factorize(column, use_na_sentinel=False)
        if len(values) != 2:
            continue
        is_on = codes == np.bincount(codes).argmin()
        for names, taken in reversed(sets[-_OPEN_SETS:]):
            if not (taken & is_on).any():
                names.append(str(name))
                taken |= is_on
                break
        else:
            sets.append(([str(name)], is_on))
    for names in (names for names, _ in sets if len(names) > 1):
        joined = pd.util.hash_pandas_object(frame[names], index=False)
        frame = frame.drop(columns=names[1:])
        frame[names[0]] = joined
    return frame


class _DistinctRows:
    """A row's hash is a sum over its columns, so that one column is taken out by subtracting."""

    def __init__(self, frame: pd.DataFrame, rows: np.ndarray) -> None:
        self.frame, self.columns, self.rows = frame, list(frame), rows
        self.sample = frame.iloc[_sample(rows)]
        self._codes = cache(self._read_codes)

    def _read_codes(self, name: str) -> np.ndarray:
        codes = pd.factorize(self.frame[name].array[self.rows], use_na_sentinel=False)[0]
        return codes.astype(np.int32)

    def _hash(self, name: str, among: np.ndarray | slice = slice(None)) -> np.ndarray:
        codes = self._codes(name)[among].astype(np.int64)
        return pd.util.hash_array(codes * len(self.columns) + self.columns.index(name))

    def expected_twins(self, columns: Sequence[str], among: np.ndarray | slice) -> list[np.ndarray]:
        """By each column: a row's near misses in it, times the odds of its value there."""
        whole, found = sum(self._hash(name, among) for name in columns), []
        alike = _how_many_alike(np.asarray(whole))
        for name in columns:
            near = _how_many_alike(whole - self._hash(name, among)) - alike
            same = np.bincount(self._codes(name))[self._codes(name)[among]]
            found.append((near * (same - 1) / np.maximum(len(self.rows) - same, 1)).astype("f4"))
        return found

    def expected_from_all_columns(self) -> float:
        """A near miss is equal in one half of the columns, which most rows are not."""
        halves = self.columns[::2], self.columns[1::2]
        close = [copy_groups(self.frame, half, self.rows)[self.rows] >= 0 for half in halves]
        among = np.flatnonzero(close[0] | close[1])
        return _repeats(np.sum(self.expected_twins(self.columns, among), 0)) if len(among) else 0

    def fewest_columns(self, slack: int, kept: str | None) -> list[str]:
        """Coarse ones rather than fine ones, which are the likelier to be computed from others."""
        key, whole = [], np.zeros(len(self.rows), np.uint64)
        levels = self.sample.nunique(dropna=False)
        for name in sorted(self.columns, key=lambda name: (name != kept, levels[name])):
            key.append(name)
            whole += self._hash(name)
            if len(whole) - len(pd.unique(whole)) <= slack:
                break
        for name in key[-2::-1]:
            rest = whole - self._hash(name)
            if name != kept and len(rest) - len(pd.unique(rest)) <= slack:
                key.remove(name)
                whole = rest
        return key

    def others_agree_by_chance(self, key: str) -> float:
        """One column has no near misses to go by. This is the chance that two rows agree in the
        others, leaving out those that only follow its order, as its bands or its logarithm do."""
        ordered = self.sample.sort_values(key)
        free = [name for name in self.columns if not _follows_order(ordered[name])]
        if not free:
            return 1.0
        groups = copy_groups(ordered, free)
        sizes = np.bincount(groups[groups >= 0])
        return float((sizes * (sizes - 1)).sum() / (len(ordered) * (len(ordered) - 1)))


def _how_many_alike(values: np.ndarray) -> np.ndarray:
    codes = pd.factorize(values)[0]
    return np.bincount(codes)[codes]


def _follows_order(column: pd.Series) -> bool:
    if column.dtype.kind in "fM":
        column = column.dropna()
    else:
        column = pd.Series(pd.factorize(column, use_na_sentinel=False)[0])
        if column.is_unique:
            return True  # another name for the same thing
    return column.is_monotonic_increasing or column.is_monotonic_decreasing
