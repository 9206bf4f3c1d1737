"""Any column as a few named levels: numbers and dates in bands, and missing values as a level."""

import numpy as np
import pandas as pd

from runner.formatting import format_value

MISSING = "(missing)"
RARE = "(rare levels)"

_FEW_VALUES = 12
_MOST_PERIODS = 24
_ROWS_FOR_TENTHS = 5_000
_MANY_LEVELS = 50
_MOST_LEVELS = 5_000
_FEWEST_ROWS = 10


def as_levels(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's level, and the levels' names in their order. Every level has a row."""
    codes, values = pd.factorize(column, sort=True)
    counts = np.bincount(codes[codes >= 0], minlength=len(values))
    if column.dtype.kind == "M" and len(values) > _FEW_VALUES:
        places, names = _periods(values, counts)
    elif column.dtype.kind in "fiu" and len(values) > _FEW_VALUES:
        places, names = _bands(values, counts)
    elif column.dtype.kind in "Mfiu":
        places, names = np.arange(len(values)), _texts(values)
    else:
        places, names = _common(values, counts)
    return np.append(places, len(names))[codes], [*names, MISSING] if column.hasnans else names


def _texts(values: pd.Index) -> list[str]:
    """With enough digits to tell them apart."""
    texts = ([format_value(value, digits) for value in values] for digits in (4, 8, 17))
    return next((each for each in texts if len(set(each)) == values.nunique()), [*map(str, values)])


def _bands(values: pd.Index, counts: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Fifths or tenths of the rows. Equal values stay together."""
    bands = 10 if counts.sum() >= _ROWS_FOR_TENTHS else 5
    places = pd.factorize(bands * (2 * counts.cumsum() - counts) // (2 * counts.sum()))[0]
    lasts = np.bincount(places).cumsum() - 1
    ends = _texts(values[np.r_[0, lasts[:-1] + 1, lasts]])
    pairs = zip(ends[: len(lasts)], ends[len(lasts) :], strict=True)
    return places, [low if low == high else f"{low} to {high}" for low, high in pairs]


def _periods(values: pd.Index, counts: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The shortest unit of the calendar that gives few levels."""
    for unit in "DMQY":
        places, periods = pd.factorize(values.to_period(unit))
        if 2 < len(periods) <= _MOST_PERIODS:
            return places, list(map(str, periods))
    return _bands(values, counts)


def _common(values: pd.Index, counts: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Of many levels, those that are too small to say anything about become one."""
    kept = np.ones(len(values), dtype=bool)
    if len(values) > _MANY_LEVELS:
        kept = counts >= _FEWEST_ROWS
        kept[np.argsort(-counts, kind="stable")[_MOST_LEVELS:]] = False
    names = list(map(str, values[kept]))
    return np.where(kept, kept.cumsum() - 1, len(names)), names if kept.all() else [*names, RARE]
