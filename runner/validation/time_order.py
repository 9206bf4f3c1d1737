"""Find the time that a table has, though nobody declared it: in a column, or in the rows' order."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from runner.data import cells
from runner.data.dataset import Dataset
from runner.data.kinds import dates
from runner.data.table import numbered
from runner.errors import DataError

_DATE_NAME = re.compile(
    r"(^|[\W_])(date|datetime|timestamp|epoch|unix[\W_]?time)($|[\W_])|^(year|yr|time|ts)$", re.I
)
_CLOCK_NAME = re.compile(r"t|time|step|period|year|quarter|month|week|day|hour|minute", re.I)
_DATE_NUMBERS = ((1500, 2200), (15e4, 22e4), (15e6, 22e6), (1e8, 5e9), (1e11, 5e12))
"""The ranges of years, of 202401 and 20240131, and of Unix time in seconds and milliseconds."""

_SAMPLE = 2_000
_MOST_COLUMNS = 50
_FEWEST_ROWS = 50
_FAR = 10
"""How many rows apart those are that neighbours are compared with."""
_ALIKE = 0.3
_CLOSER = 0.6
_SORTED = 0.85
_USUAL_SHARE = 0.2
_JOINED_FILES = 3
"""A table may be made of this many parts that were each sorted."""


@dataclass(frozen=True, eq=False)
class TimeOrder:
    column: str | None
    """None for the order of the rows."""
    values: np.ndarray
    """A number for each row, NaN where its time is missing."""


def find_time(dataset: Dataset, rows: np.ndarray) -> TimeOrder | None:
    """`rows` are the table's own, without those that copy an earlier one."""
    frame, spread = dataset.frame, rows[:: -(-len(rows) // _SAMPLE)]
    sample = frame.iloc[spread].drop(columns=str(dataset.target))
    if column := _date_column(sample) or _clock_column(sample):
        return TimeOrder(column, _as_numbers(frame[column]))
    if len(rows) >= _FEWEST_ROWS and _in_time_order(dataset, rows, sample):
        return TimeOrder(None, np.arange(len(frame), dtype=float))
    return None


def _date_column(sample: pd.DataFrame) -> str | None:
    """Of several: a full date before a year, then one that the rows follow, then the latest, as
    a purchase comes after a birth."""
    found = {}
    for name, column in sample.items():
        is_date = column.dtype.kind == "M" or _written_dates(column.dropna()[:50]) is not None
        if is_date or _DATE_NAME.search(str(name)):
            values = pd.Series(_as_numbers(column)).dropna()
            usable = 2 * len(values) > len(sample) and values.nunique() > 1
            if usable and (is_date or _are_date_numbers(values)):
                in_order = values.is_monotonic_increasing or values.is_monotonic_decreasing
                found[str(name)] = is_date, in_order, values.median()
    return max(found, key=found.__getitem__, default=None)


def _are_date_numbers(values: pd.Series) -> bool:
    return any(low <= values.min() and values.max() <= high for low, high in _DATE_NUMBERS)


def _clock_column(sample: pd.DataFrame) -> str | None:
    """One such as `day` or `t`, if it never goes back."""
    for name in filter(_CLOCK_NAME.fullmatch, sample):
        values = pd.Series(_as_numbers(sample[name]))
        if values.is_monotonic_increasing and values.nunique() > 2:
            return name
    return None


def _written_dates(column: pd.Series) -> np.ndarray | None:
    """Of a column that was kept as text. Dates whose day could be the month are read day first."""
    if column.dtype.kind in "fiubM" or column.empty:
        return None
    text = cells.as_text(cells.from_series(column))
    place = cells.Place(str(column.name), numbered("the table"))
    for form in (None, dates.DAY_FIRST):
        try:
            found = dates.detect(text, form, place)
        except DataError:
            continue
        return None if found is None else text.spread(found.values, np.datetime64("NaT"))
    return None


def _as_numbers(column: pd.Series) -> np.ndarray:
    times = column.to_numpy() if column.dtype.kind == "M" else _written_dates(column)
    if times is not None:
        return (times - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    return pd.to_numeric(column, errors="coerce").to_numpy(float)


def _in_time_order(dataset: Dataset, rows: np.ndarray, sample: pd.DataFrame) -> bool:
    """Whether neighbouring rows are alike, in a way that sorting by a column doesn't explain."""
    starts = np.arange(0, len(rows) - _FAR, -(-len(rows) // _SAMPLE))
    lags = rows[starts[:, None] + np.array([0, 1, _FAR])]
    target = _ranks(dataset.frame[dataset.target], lags, bool(dataset.classes))
    if _is_sorted(dataset.frame[dataset.target], target, lags, bool(dataset.classes)):
        return False
    if any(_names_blocks(dataset.frame[name], lags) for name in sample.columns[:_MOST_COLUMNS]):
        return False  # the last rows are other subjects, not later times
    numeric = [name for name in dataset.predictors if dataset.kinds[name] == "numeric"]
    columns = [_ranks(dataset.frame[name], lags, False) for name in numeric[:_MOST_COLUMNS]]
    free = [column for column in columns if not _only_rises_or_falls(column)]
    if len(free) < len(columns):
        # The rows may be sorted by that column. Then those a little apart are just as alike.
        return _wanders(target) or _most(list(map(_wanders, free)))
    least = max(_ALIKE, 4 / np.sqrt(len(lags)))
    return _likeness(target) > least or _most([_likeness(each) > least + _ALIKE for each in free])


def _most(marks: list[bool]) -> bool:
    return sum(marks) >= max(2, len(marks) / 2)


def _wanders(ranks: np.ndarray) -> bool:
    """Whether neighbours are much closer than rows a little apart."""
    return _distance(ranks, 1) < _CLOSER * _distance(ranks, 2)


def _ranks(column: pd.Series, lags: np.ndarray, by_class: bool) -> np.ndarray:
    """In the shape of `lags`. Of classes, whether it is the commonest."""
    values = column.iloc[lags.ravel()]
    ranks = values == values.mode().iloc[0] if by_class else values.rank(na_option="top")
    return ranks.to_numpy(float).reshape(lags.shape)


def _distance(ranks: np.ndarray, lag: int) -> float:
    return float(np.mean((ranks[:, lag] - ranks[:, 0]) ** 2))


def _likeness(ranks: np.ndarray) -> float:
    """The correlation of neighbours."""
    return 1 - _distance(ranks, 1) / (2 * ranks.var()) if ranks.var() else 0.0


def _only_rises_or_falls(ranks: np.ndarray) -> bool:
    """Nearly so, as when a table is sorted by one column and then by this one."""
    steps = np.sign(ranks[:, 1] - ranks[:, 0])
    overall = np.sign(np.diff(ranks[:, 0]))
    moves = steps if np.count_nonzero(steps) > _FAR else overall
    return bool(moves.any() and abs(moves.sum()) >= (2 * _SORTED - 1) * np.count_nonzero(moves))


def _is_sorted(target: pd.Series, ranks: np.ndarray, lags: np.ndarray, by_class: bool) -> bool:
    """By its value, or by whether it has its commonest one, such as 0."""
    values = target.iloc[lags[:, 0]]
    usual = values == values.mode().iloc[0]
    if usual.mean() > _USUAL_SHARE and _has_few_runs(usual):
        return True
    return _has_few_runs(values) if by_class else _only_rises_or_falls(ranks)


def _has_few_runs(values: pd.Series) -> bool:
    codes, distinct = pd.factorize(values)
    return bool(np.count_nonzero(np.diff(codes)) < _JOINED_FILES * len(distinct))


def _names_blocks(column: pd.Series, lags: np.ndarray) -> bool:
    """Whether it puts the rows in blocks, one for each of its values: a class, a site, a person."""
    codes, values = pd.factorize(column.iloc[lags[:, :2].ravel()])
    first, following = codes.reshape(-1, 2).T
    lasting = np.mean(first == following) >= 0.4
    fewest = 3 if column.dtype.kind == "f" else 2  # a flag may mark a change, such as a new law
    returns = np.count_nonzero(np.diff(first)) + 1 - len(np.unique(first))
    return bool(len(values) >= fewest and lasting and returns <= len(values) // _FAR)
