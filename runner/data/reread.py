"""Read further rows, for a test file or a prediction, with the training table's decisions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from runner.data import cells, target
from runner.data.cells import Column, Text, fits
from runner.data.conform import locate_columns, require_columns, with_training_names
from runner.data.formats.files import existing, read_file
from runner.data.formats.frames import read_frame
from runner.data.formats.streams import EncodingError
from runner.data.kinds import dates, tick_boxes
from runner.data.kinds.convert import check_percent, convert
from runner.data.kinds.infer import DecimalMarks
from runner.data.kinds.numerals import are_whole
from runner.data.reading import ColumnRule, Reading
from runner.data.settings import DatasetSettings, parse_settings
from runner.data.table import RawTable, ReadRequest
from runner.errors import DataError

Source: TypeAlias = str | Path | pd.DataFrame


def open_like(
    source: Source,
    reading: Reading,
    wanted: Sequence[str],
    keep_blank: bool,
    given: DatasetSettings,
) -> RawTable:
    """The new table. Its format and dialect are its own, or else as `given`."""
    if not isinstance(source, str | Path):
        return read_frame(with_training_names(source, reading))
    path = existing(source)
    wanted = [name for name in wanted if not reading.columns[name].source]
    numeric = {name for name in wanted if reading.columns[name].type == "numeric"}
    numeric -= {name for name in numeric if reading.columns[name].unit}

    def read(encoding: str | None) -> RawTable:
        settings = replace(given, missing=reading.missing, encoding=encoding)
        request = ReadRequest(
            settings,
            wanted,
            numeric.__contains__,
            keep_blank,
            separator=reading.separator,
            sheet=reading.sheet,
            trained=reading.columns,
            layouts=reading.layouts,
            headerless_before=not reading.header,
        )
        return read_file(path, request)

    try:
        return read(given.encoding)
    except EncodingError:
        if given.encoding or reading.encoding in (None, "utf-8"):
            raise
        return read(reading.encoding)


def type_like(
    table: RawTable,
    reading: Reading,
    required: Sequence[str],
    optional: Sequence[str],
    given: DatasetSettings,
) -> dict[str, tuple[str, Any]]:
    """By training name: the name in the table and the typed values, for the columns it has.

    An optional column that can't be typed leaves the table, with a note.
    """
    found = locate_columns([*required, *optional], table.columns, reading.columns)
    for name, rule in reading.columns.items():
        if rule.source in found and name not in found:
            found[name] = found[rule.source]
    require_columns(required, found, table.columns, table.name)
    marks = DecimalMarks(table, given.decimal)
    if table.how.get("separator") == reading.separator and not marks.disputed:
        marks.mark = marks.mark or reading.decimal
    typed, needed = {}, set(required)
    for name, present in found.items():
        table.refuse_repeated(present)
        rule = reading.columns[name]
        if rule.type == "date" and given.date_format:
            rule = rule.updated(format=given.date_format)
        try:
            typed[name] = present, _typed(table, present, rule, marks, reading.missing)
        except DataError as error:
            if name in needed:
                raise
            table.notes.append(f'"{present}" is left out: {str(error).splitlines()[0]}')
            del table.columns[present]
    return typed


def _is_in_utc(column: Column, rule: ColumnRule) -> bool:
    if not isinstance(column, Text):
        return False
    ahead = dates.utc_offsets(column.words, rule.format or "")
    return ahead is not None and not ahead.any()


def _typed(
    table: RawTable, name: str, rule: ColumnRule, marks: DecimalMarks, missing: Sequence[str]
) -> Any:
    column, place = table.columns[name], table.place(name)
    if rule.clock == "local" and _is_in_utc(column, rule):
        table.notes.append(
            f'warning: "{name}" held local times in training, but in {table.name} it is in UTC. '
            "Unless that is the local time, convert it."
        )
    if rule.type != "numeric":
        return convert(column, rule, missing, place)
    check_percent(table.units.get(name, ""), rule, place)
    signed = isinstance(column, Text) and fits(column.words, ".*%.*").any()
    if isinstance(column, Text):
        rule = rule.updated(decimal=marks.of(column, place))
    values = convert(column, rule, missing, place)
    are_shares = not (np.abs(values) > 1).any() and not are_whole(values)
    if rule.unit == "%" and not signed and are_shares:
        raise DataError(
            f'"{name}" held percentages in training, read as 12 for 12%, but here none is above 1.',
            "If these are shares, as a workbook stores percentages, multiply them by 100. "
            "If they are small percentages, write them with their % sign.",
        )
    return values


def read_like(
    source: Source,
    reading: Reading,
    required: Sequence[str],
    how: Mapping[str, Any] | None = None,
    with_target: bool = True,
) -> pd.DataFrame:
    """Every row of a new table, in order, with the `required` columns typed as in training.

    The target, if it is there, has the training labels. Other columns keep the text they held.
    `how` holds `dataset` keys for this file's own dialect, and `attrs["notes"]` how it was read.
    """
    given = parse_settings(how or {})
    name = reading.target if with_target else None
    optional = [name] if name and name not in required else []
    table = open_like(source, reading, [*required, *optional], keep_blank=True, given=given)
    if not len(table):
        raise DataError(f"There are no rows in {table.name}.")
    typed = type_like(table, reading, required, optional, given)
    copies = {name: typed.pop(name)[1] for name in list(typed) if reading.columns[name].source}
    known = {present: (trained, values) for trained, (present, values) in typed.items()}
    columns = dict(
        known.get(present) or (present, cells.as_text(column).strings())
        for present, column in table.columns.items()
    )
    needed = set(required)
    for trained in typed:
        # A target that is empty throughout is unknown, even if it is a tick box.
        if trained in needed or pd.notna(columns[trained]).any():
            columns[trained] = tick_boxes.fill(columns[trained], reading.columns[trained])
    frame = pd.DataFrame(columns | copies, copy=False)
    if name in typed and (kind := reading.columns[name].labels):
        frame[name] = target.as_labels(frame[name], kind)
    frame.attrs["notes"] = table.notes
    return frame
