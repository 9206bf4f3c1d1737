"""Decide each column's type from its cells, and stop where the cells leave a real doubt."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from runner.data import cells
from runner.data.cells import MISSING_WORDS, NEVER_LEVELS, Column, Place, Text
from runner.data.kinds import dates, identifiers, levels, numerals
from runner.data.kinds.convert import (
    checked_dates,
    convert,
    mask_missing,
    mask_missing_dates,
    stray_error,
    to_strings,
    types_remedy,
)
from runner.data.names import quoted
from runner.data.reading import ColumnRule, LeftOut, rule_for
from runner.data.settings import DatasetSettings
from runner.data.table import RawTable
from runner.errors import DataError, nearest

_FEW = 10
_MANY = 100
_DATE_NAME = re.compile(r"(^|[\W_])(date|datum|fecha|dob)($|[\W_])|(?-i:[a-z]Date)", re.IGNORECASE)
_ALMOST_A_NUMBER = r"\W{1,3}\d[\d.,]*|-?\d[\d.,]*(?: ?\W{1,2}| [A-Za-z]+)?"
_YES_AND_NO = {"true", "false", "yes", "no", "y", "n"}


@dataclass
class TypedColumn:
    rule: ColumnRule
    values: Any
    left_out: LeftOut | None = None
    """Why the column is no predictor unless asked for."""
    remarks: dict[str, str] = field(default_factory=dict)
    """What the user should hear about it, by topic."""


class DecimalMarks:
    """The decimal mark of a file, and what each column says about it."""

    def __init__(self, table: RawTable, given: str | None) -> None:
        self.separator: str | None = table.how.get("separator")
        self.votes = {
            name: numerals.evidence(column)
            for name, column in table.columns.items()
            if isinstance(column, Text)
        }
        proved = table.how.get("decimal") or numerals.settle(self.votes.values(), self.separator)
        self.mark: str | None = given or proved
        self.disputed = not given and {".", ","} <= {*self.votes.values(), proved}

    def of(self, text: Text, place: Place) -> str:
        """The mark to read a column with."""
        vote = self.votes.get(place.name)
        if vote in numerals.OTHER_MARK:
            return str(vote)
        if self.mark and not self.disputed:
            return self.mark
        if vote is None or not (cells.fits(text.words, r"[^A-Za-z]*|.*\d").mean() > 0.5):
            return "."
        if not self.disputed and (usual := numerals.usual_mark(text, self.separator)):
            return usual
        raise DataError(
            f"{place.holds(text, cells.fits(text.words, '.*[0-9][.,][0-9].*'))}, and the file "
            "doesn't show whether that mark sets off decimals or thousands.",
            "Set dataset.decimal=point or dataset.decimal=comma.",
        )


@dataclass(frozen=True)
class _ColumnFacts:
    """One column, with all that the user has said about it."""

    cells: Column
    place: Place
    settings: DatasetSettings
    marks: DecimalMarks
    declared: str | None
    order: list[str] | None
    asked_for: bool
    is_first: bool

    @property
    def name(self) -> str:
        return self.place.name


def as_text(column: Column, missing: Collection[str], why: LeftOut | None = None) -> TypedColumn:
    return TypedColumn(rule_for("text"), to_strings(column, missing), why)


def _from_numbers(column: _ColumnFacts, values: np.ndarray, mark: str, unit: str) -> TypedColumn:
    remarks = {}
    if infinite := np.count_nonzero(np.isinf(values)):
        remarks["infinite"] = f"{infinite:,}"
    if unit:
        remarks["unit"] = unit
    if infinite or column.settings.missing:
        values = mask_missing(values, column.settings.missing, mark)
    typed = TypedColumn(rule_for("numeric", decimal=mark, unit=unit), values, remarks=remarks)
    if np.isnan(values[:1]).all() and np.isnan(values).all():
        typed.left_out = "empty"
    elif column.declared == "date" or (not column.declared and _DATE_NAME.search(column.name)):
        return _numbers_as_dates(column, values) or typed
    elif not column.asked_for:
        typed.left_out = identifiers.among_numbers(column.name, values, column.is_first)
    return typed


def _numbers_as_dates(column: _ColumnFacts, values: np.ndarray) -> TypedColumn | None:
    """Dates from numbers such as 20240131, for a column that is named or declared a date."""
    text, insist = cells.as_text(values), column.declared == "date"
    formats = [column.settings.date_format, dates.format_of_numbers(values), insist and "%Y"]
    for format in filter(None, formats):
        found = dates.Dates(dates.parse(text.words, str(format)), str(format))
        if not np.isnat(found.values).any() and column.name != column.settings.target:
            return _from_dates(column, text, found)
    if insist:
        raise _not_dates(column, text)
    return None


def _not_dates(column: _ColumnFacts, text: Text) -> DataError:
    return DataError(
        f"{column.place.holds(text, np.ones(len(text.words), bool))}, which is not a known "
        "way to write a date.",
        "Give its format, such as dataset.date_format=%d%m%Y.",
    )


def _from_dates(column: _ColumnFacts, text: Text, found: dates.Dates) -> TypedColumn:
    remarks = {} if found.format in (dates.ISO, dates.NAMED) else {"date": found.format}
    ahead = dates.utc_offsets(text.words, found.format)
    clock = "plain" if ahead is None else "local" if ahead.any() else "UTC"
    if clock == "local":
        found, remarks["local"] = dates.Dates(found.values + ahead, found.format), ""
    values = mask_missing_dates(checked_dates(text, found, column.place), column.settings.missing)
    return TypedColumn(rule_for("date", format=found.format, clock=clock), values, remarks=remarks)


def _is_numbers_with_strays(text: Text, numbers: numerals.Numbers) -> bool:
    """Whether a column is numbers with some stray cells, rather than labels with some numbers."""
    counts, strays = text.counts(), numbers.strays
    stray_rows, rows = int(counts[strays].sum()), int(counts.sum())
    if (~strays).sum() <= _FEW:  # Such as 0, 1, 2, 3+.
        return stray_rows <= 2 and stray_rows * 4 <= rows
    if strays.sum() <= 3 or stray_rows * _FEW <= rows:
        return True
    # Many strays still spoil a column if they are numbers too: <0.5, 12 kg, 1,5.
    return bool(cells.fits(text.words.filter(strays), _ALMOST_A_NUMBER).mean() > 0.9)


def _in_mixed_units(text: Text) -> np.ndarray | None:
    """The cells whose unit is not the commonest, if all cells are quantities."""
    if len(text.words) <= 2 * _FEW:
        return None
    sample = text.words[:500].to_pylist()
    units = Counter(numerals.word_units(sample))
    if units.total() < 0.9 * len(sample) or len(units) > 4:
        return None
    usual = re.escape(units.most_common(1)[0][0])
    return odd if (odd := ~cells.fits(text.words, rf".*[\d ]{usual}")).any() else None


def _check_numbers(column: _ColumnFacts, text: Text, numbers: numerals.Numbers, mark: str) -> None:
    place, marks = column.place, column.marks
    differs = marks.mark and mark != marks.mark and marks.votes.get(column.name) == mark
    if differs and not column.declared:
        own = numerals.read(text, numerals.OTHER_MARK[mark], numbers.unit).strays
        raise DataError(
            f"{place.holds(text, own)}, but the file's decimal mark is {quoted(marks.mark)}.",
            f"Set {types_remedy(column.name, 'numeric')} if it is a number, "
            "or the type categorical if it is a label.",
        )
    if numbers.unit == "%":
        size = np.abs(numbers.values)
        if (shares := (size > 0) & (size < 1) & ~cells.fits(text.words, ".*%.*")).any():
            raise stray_error(text, shares, place, "a number with %, like its neighbours,")


def _try_numbers(column: _ColumnFacts, text: Text) -> TypedColumn | None:
    mark = column.marks.of(text, column.place)
    insist = column.declared == "numeric"
    if len(text.words) > 10_000 and not insist:
        some = text[:: len(text) // 1000]
        if len(some.words) > _MANY and numerals.read(some, mark).strays.all():
            return None
    numbers = numerals.read(text, mark)
    if numbers.strays.any():
        lenient = identifiers.named_like_an_id(column.name) or column.declared == "date"
        lenient |= identifiers.named_like_row_names(column.name, column.is_first)
        lenient |= column.name in (column.settings.roles.group, column.settings.roles.id)
        lenient |= bool(numbers.strays.all())  # Plain words, which need no counting.
        if insist or (not lenient and _is_numbers_with_strays(text, numbers)):
            raise stray_error(text, numbers.strays, column.place, "a number")
        return None
    if not insist and numerals.are_labels(text.words, numbers.values):
        return None
    _check_numbers(column, text, numbers, mark)
    typed = _from_numbers(column, text.spread(numbers.values, np.nan), mark, numbers.unit)
    if not column.marks.mark and mark == "." and numerals.contains(text.words, ","):
        typed.remarks["thousands"] = ""
    return typed


def _declared_levels(column: _ColumnFacts, text: Text, order: list[str]) -> TypedColumn:
    values = levels.categorical(text, order, ordered=True)
    if len(values.categories) > len(order):
        row = int((values.codes >= len(order)).argmax())
        raise DataError(
            f"{column.place.cell(row, values[row])}, which dataset.levels doesn't list.",
            nearest(values[row], order),
        )
    return TypedColumn(rule_for("categorical", levels=order, ordered=True), values)


def _cannot_be_levels(column: _ColumnFacts, present: Text) -> bool:
    """Whether words such as NA mean missing in this column, as it holds codes or truth values."""
    words = present.words[:10].to_pylist()
    answers = {word.lower() for word in words}
    if column.name == column.settings.target and answers <= _YES_AND_NO:
        return len({answer[0] for answer in answers}) > 1  # Beside Yes alone, None is the No.
    return levels.is_boolean(words) or bool(cells.fits(present.words, r"-?[\d.,]+").all())


def _categories(column: _ColumnFacts, text: Text, present: Text) -> TypedColumn:
    if column.order:
        return _declared_levels(column, text, column.order)
    text = text.without(NEVER_LEVELS)
    if len(present.words) < len(text.words) and _cannot_be_levels(column, present):
        text = present
    found, merged, apart = levels.learn(text)
    values = levels.categorical(text, found, ordered=False)
    typed = TypedColumn(rule_for("categorical", levels=found, ordered=False), values)
    for topic, groups in (("merged", merged), ("apart", apart)):
        if groups:
            more = ", ..." if len(groups) > 1 else ""
            typed.remarks[topic] = " and ".join(map(quoted, groups[0][:3])) + more
    if kept := [level for level in found if level in MISSING_WORDS]:
        typed.remarks["missing word"] = ", ".join(map(quoted, kept))
    if len(found) > _MANY and column.name not in column.settings.role_columns:
        typed.remarks["many"] = f"{len(found):,}"
    digits = sum(level.isdecimal() for level in found)
    if digits * 2 > len(found) and not column.declared:
        example = next((x for x in found if not x.isdecimal() or x[0] == "0" != x), found[0])
        typed.remarks["codes"] = f"such as {quoted(example)}"
    return typed


def _from_words(column: _ColumnFacts, text: Text) -> TypedColumn:
    present = text.without(MISSING_WORDS)
    if not len(present.words):
        return _from_numbers(column, np.full(len(text), np.nan), ".", "")
    if column.declared == "numeric" and levels.is_boolean(present.words[:10].to_pylist()):
        rule = rule_for("numeric", decimal=".", unit="")
        return TypedColumn(rule, convert(present, rule, (), column.place))
    has_digits = numerals.contains(present.words[:1000], "0123456789")
    if column.declared != "categorical" and (has_digits or column.declared):
        if typed := _try_numbers(column, present):
            return typed
        if found := dates.detect(present, column.settings.date_format, column.place):
            return _from_dates(column, present, found)
        if column.declared == "date":
            raise _not_dates(column, present)
        if (odd := _in_mixed_units(present)) is not None:
            raise stray_error(present, odd, column.place, "a number in the unit of its neighbours")
    if not column.declared and column.name != column.settings.target:
        why = identifiers.among_words(column.name, present)
        is_prose = why == "free text" and column.name not in column.settings.role_columns
        if is_prose or (why and not column.asked_for):
            return as_text(column.cells, column.settings.missing, why)
    return _categories(column, text, present)


def _declared(name: str, table: RawTable, settings: DatasetSettings) -> str | None:
    """The type that the user, the column's role or its stored dtype fixes."""
    role, given = settings.role_columns.get(name), settings.types.get(name)
    if role in ("weight", "coordinates"):
        return "numeric"
    if name == settings.target:
        return "numeric" if given == "numeric" else None
    if given and given != "ignored":
        return given
    if name in settings.levels or (name in table.categories and role != "time"):
        return "categorical"
    return "text" if role == "id" and name not in (settings.columns or ()) else None


def infer(
    name: str, table: RawTable, settings: DatasetSettings, marks: DecimalMarks, asked_for: bool
) -> TypedColumn:
    """Type one column. `asked_for` keeps an identifier from being left out."""
    own = settings.missing_by_column.get(name, ())
    if own:
        settings = replace(settings, missing=(*settings.missing, *own))
    typed = _infer(name, table, settings, marks, asked_for)
    return replace(typed, rule=typed.rule.updated(missing=own)) if own else typed


def _infer(
    name: str, table: RawTable, settings: DatasetSettings, marks: DecimalMarks, asked_for: bool
) -> TypedColumn:
    order = settings.levels.get(name) or table.categories.get(name)
    if order and name not in settings.levels:
        order = [level for level in order if level not in settings.missing]
    source, declared = table.columns[name], _declared(name, table, settings)
    is_first = identifiers.comes_first(name, table.columns)
    column = _ColumnFacts(
        source, table.place(name), settings, marks, declared, order, asked_for, is_first
    )
    if declared == "text":
        return as_text(source, settings.missing)
    if not isinstance(source, Text):
        if source.dtype.kind == "M" and declared in (None, "date"):
            values = mask_missing_dates(source, settings.missing)
            empty: LeftOut | None = "empty" if np.isnat(values).all() else None
            return TypedColumn(rule_for("date", format=dates.ISO, clock="plain"), values, empty)
        if source.dtype.kind == "f" and declared != "categorical":
            return _from_numbers(column, source, marks.mark or ".", table.units.get(name, ""))
    text = cells.as_text(source).without(settings.missing)
    labels = name == settings.target and settings.types.get(name) in ("categorical", "text")
    if labels and numerals.read(text, ".").strays.any():
        return _categories(column, text, text.without(MISSING_WORDS))
    return _from_words(column, text)
