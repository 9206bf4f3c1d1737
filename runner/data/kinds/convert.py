"""Turn a column's cells into typed values, by a rule that is already decided."""

import json
from collections.abc import Collection
from typing import Any

import numpy as np

from runner.data import cells
from runner.data.cells import MISSING_WORDS, NEVER_LEVELS, Column, Place, Text
from runner.data.kinds import dates, levels, numerals
from runner.data.reading import ColumnRule
from runner.errors import DataError
from runner.wording import counted


def column_in_override(name: str) -> str:
    return name if name.isidentifier() else json.dumps(name, ensure_ascii=False)


def types_remedy(name: str, kind: str) -> str:
    return f"'dataset.types=[{{column: {column_in_override(name)}, type: {kind}}}]'"


def stray_error(text: Text, strays: np.ndarray, place: Place, expected: str) -> DataError:
    others = int(text.counts()[strays].sum()) - 1
    more = f" (and {counted(others, 'more such cell')})" if others else ""
    return DataError(
        f"{place.holds(text, strays)}{more}, where {expected} is expected.",
        "Correct it, or list it in dataset.missing if it means a missing value. "
        f"If the column holds labels, set {types_remedy(place.name, 'categorical')}.",
    )


def mask_missing(values: np.ndarray, missing: Collection[str], mark: str) -> np.ndarray:
    """Numbers, with infinities and the user's codes for a missing value (such as -999) as NaN."""
    mask = np.isinf(values)
    if missing:
        words = cells.strings(frozenset(missing))
        codes = numerals.parse(words, ".").values
        mask |= np.isin(
            values, np.where(np.isnan(codes), numerals.parse(words, mark).values, codes)
        )
    return np.where(mask, np.nan, values) if mask.any() else values


def mask_missing_dates(values: np.ndarray, missing: Collection[str]) -> np.ndarray:
    """Dates, with the user's codes (such as 9999-12-31) missing however the cells spelled them."""
    if not missing:
        return values
    codes = dates.parse(cells.strings(frozenset(missing)), dates.ISO)
    mask = np.isin(values.astype("datetime64[s]"), codes)
    return np.where(mask, np.datetime64("NaT", "us"), values) if mask.any() else values


def check_percent(unit: str, rule: ColumnRule, place: Place) -> None:
    """12% is read as 12, which a column that was 0.12 in training must not be given."""
    if unit == "%" and rule.unit != "%":
        raise DataError(
            f'"{place.name}" holds percentages, but in training it held plain numbers.',
            "Write them as they were then: 12% as 0.12, or as 12.",
        )


def _numbers(
    column: Column, rule: ColumnRule, missing: Collection[str], place: Place
) -> np.ndarray:
    if isinstance(column, Text) or column.dtype.kind != "f":
        text = cells.as_text(column).without(missing)
        proof = numerals.evidence(text)
        mark = proof if proof in numerals.OTHER_MARK else rule.decimal
        numbers = numerals.read(text, mark, rule.unit)
        check_percent(numbers.unit, rule, place)
        if numbers.strays.any():
            truth = cells.fits(text.words, "(?i:true)")
            if (strays := numbers.strays & ~truth & ~cells.fits(text.words, "(?i:false)")).any():
                raise stray_error(text, strays, place, "a number")
            numbers.values[numbers.strays] = truth[numbers.strays]
        column = text.spread(numbers.values, np.nan)
    return mask_missing(column, missing, rule.decimal)


def checked_dates(text: Text, found: dates.Dates, place: Place) -> np.ndarray:
    if (strays := np.isnat(found.values)).any():
        raise stray_error(text, strays, place, f"a date ({found.format})")
    return text.spread(found.values, np.datetime64("NaT", "us"))


def _dates(column: Column, rule: ColumnRule, missing: Collection[str], place: Place) -> np.ndarray:
    if not isinstance(column, Text) and column.dtype.kind == "M":
        return mask_missing_dates(column, missing)
    text = cells.as_text(column).without([*missing, *MISSING_WORDS])
    found = dates.Dates(dates.parse(text.words, rule.format), rule.format)
    if np.isnat(found.values).any() and not numerals.read(text, rule.decimal).strays.any():
        text = cells.as_text(_numbers(text, rule, missing, place))  # Such as 20240131.0.
        found = dates.Dates(dates.parse(text.words, rule.format), rule.format)
    if np.isnat(found.values).any() and not dates.orders_day_and_month(found.format):
        found = dates.detect(text, None, place) or found
    ahead = None if rule.clock == "UTC" else dates.utc_offsets(text.words, found.format)
    if ahead is not None:
        found = dates.Dates(found.values + ahead, found.format)
    return mask_missing_dates(checked_dates(text, found, place), missing)


def to_strings(column: Column, missing: Collection[str]) -> Any:
    return cells.as_text(column).without([*missing, *NEVER_LEVELS]).strings()


def convert(column: Column, rule: ColumnRule, missing: Collection[str], place: Place) -> Any:
    """The column as an array of the rule's type. A tick box's empty cells are still missing."""
    missing = (*missing, *rule.missing)
    if rule.type == "numeric":
        return _numbers(column, rule, missing, place)
    if rule.type == "date":
        return _dates(column, rule, missing, place)
    if rule.type == "text":
        return to_strings(column, missing)
    return levels.categorical(cells.as_text(column).without(missing), rule.levels, rule.ordered)
