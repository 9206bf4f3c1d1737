"""Read further rows, for a test file or a prediction, with the training table's decisions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from runner.data.conform import locate_columns, require
from runner.data.formats.files import existing, read_file
from runner.data.formats.frames import read_frame
from runner.data.formats.streams import EncodingError
from runner.data.formats.table import Request, Table
from runner.data.kinds.cells import Text, fits
from runner.data.kinds.convert import Rule, check_percent, convert
from runner.data.kinds.infer import Marks
from runner.data.options import Options
from runner.errors import DataError


def open_like(
    source: str | Path | pd.DataFrame,
    reading: Mapping[str, Any],
    wanted: Sequence[str],
    keep_blank: bool,
    given: Options,
) -> Table:
    """The new table. Its format and dialect are its own, or else as `given`."""
    if not isinstance(source, str | Path):
        return read_frame(source)
    path, rules = existing(source), reading["columns"]
    numeric = {name for name in wanted if rules[name]["type"] == "numeric"}
    numeric -= {name for name in numeric if rules[name]["unit"]}

    def read(encoding: str | None) -> Table:
        options = replace(given, missing=tuple(reading["missing"]), encoding=encoding)
        usual = {"separator": reading.get("separator"), "sheet": reading.get("sheet")}
        return read_file(path, Request(options, wanted, numeric.__contains__, keep_blank, **usual))

    try:
        return read(given.encoding)
    except EncodingError:
        if given.encoding or reading.get("encoding") in (None, "utf-8"):
            raise
        return read(reading["encoding"])


def type_like(
    table: Table,
    reading: Mapping[str, Any],
    required: Sequence[str],
    optional: Sequence[str],
    given: Options,
) -> dict[str, tuple[str, Any]]:
    """By training name: the name in the table and the typed values, for the columns it has.

    An optional column that can't be typed leaves the table, with a note.
    """
    found = locate_columns([*required, *optional], table.columns, reading["columns"])
    require(required, found, table.columns, table.name)
    marks = Marks(table, given.decimal)
    if table.how.get("separator") == reading.get("separator") and not marks.disputed:
        marks.mark = marks.mark or reading["decimal"]
    typed = {}
    for name, present in found.items():
        table.refuse_repeated(present)
        rule = reading["columns"][name]
        if rule["type"] == "date" and given.date_format:
            rule = {**rule, "format": given.date_format}
        try:
            typed[name] = present, _typed(table, present, rule, marks, reading["missing"])
        except DataError as error:
            if name in required:
                raise
            table.notes.append(f'"{present}" is left out: {str(error).splitlines()[0]}')
            del table.columns[present]
    return typed


def _typed(table: Table, name: str, rule: Rule, marks: Marks, missing: Sequence[str]) -> Any:
    column, place = table.columns[name], table.place(name)
    if rule["type"] != "numeric":
        return convert(column, rule, missing, place)
    check_percent(table.units.get(name, ""), rule, place)
    signed = isinstance(column, Text) and fits(column.words, ".*%.*").any()
    if isinstance(column, Text):
        rule = {**rule, "decimal": marks.of(column, place)}
    values = convert(column, rule, missing, place)
    if rule["unit"] == "%" and not signed and _are_shares(values[~np.isnan(values)]):
        raise DataError(
            f'"{name}" held percentages in training, read as 12 for 12%, but here none is above 1.',
            "If these are shares, as a workbook stores percentages, multiply them by 100. "
            "If they are small percentages, write them with their % sign.",
        )
    return values


def _are_shares(values: np.ndarray) -> bool:
    return bool((np.abs(values) <= 1).all() and (values != np.rint(values)).any())
