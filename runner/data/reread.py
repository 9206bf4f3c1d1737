"""Read further rows, for a test file or a prediction, with the training table's decisions."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from runner.data.conform import locate_columns, require
from runner.data.formats.files import existing, read_file
from runner.data.formats.frames import read_frame
from runner.data.formats.streams import EncodingError
from runner.data.formats.table import Request, Table
from runner.data.kinds.cells import Text
from runner.data.kinds.convert import convert
from runner.data.kinds.infer import Marks
from runner.data.options import Options


def open_like(
    source: str | Path | pd.DataFrame,
    reading: Mapping[str, Any],
    wanted: Sequence[str],
    keep_blank: bool,
) -> Table:
    """The new table. Its format and dialect are its own."""
    if not isinstance(source, str | Path):
        return read_frame(source)
    path, rules = existing(source), reading["columns"]
    numeric = {name for name in wanted if rules[name]["type"] == "numeric"}
    numeric -= {name for name in numeric if rules[name]["unit"]}

    def read(encoding: str | None) -> Table:
        options = Options(missing=tuple(reading["missing"]), encoding=encoding)
        usual = {"separator": reading.get("separator"), "sheet": reading.get("sheet")}
        return read_file(path, Request(options, wanted, numeric.__contains__, keep_blank, **usual))

    try:
        return read(None)
    except EncodingError:
        if reading.get("encoding") in (None, "utf-8"):
            raise
        return read(reading["encoding"])


def type_like(
    table: Table, reading: Mapping[str, Any], required: Sequence[str], optional: Sequence[str]
) -> dict[str, tuple[str, Any]]:
    """By training name: the name in the table and the typed values, for the columns it has."""
    found = locate_columns([*required, *optional], table.columns, reading["columns"])
    require(required, found, table.columns, table.name)
    marks = Marks(table, None)
    if table.how.get("separator") == reading.get("separator") and not marks.disputed:
        marks.mark = marks.mark or reading["decimal"]
    typed = {}
    for name, present in found.items():
        table.refuse_repeated(present)
        rule, column, place = reading["columns"][name], table.columns[present], table.place(present)
        if rule["type"] == "numeric" and isinstance(column, Text):
            rule = {**rule, "decimal": marks.of(column, place)}
        typed[name] = present, convert(column, rule, reading["missing"], place)
    return typed
