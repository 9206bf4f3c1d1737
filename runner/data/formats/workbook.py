"""Read one sheet of an Excel or OpenDocument workbook."""

import re
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import python_calamine as calamine

from runner.data import cells, limits, names
from runner.data.formats.header import ROWS_SEARCHED, Header, check_header, find_header
from runner.data.formats.headerless import column_names
from runner.data.formats.signatures import UNLOCK, refuse_other_office_file
from runner.data.formats.streams import damage_named
from runner.data.formats.trim import trim
from runner.data.table import RawTable, ReadRequest, numbered
from runner.errors import DataError, nearest
from runner.wording import counted, listed

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,7})(\d{1,12})"[^<>]*(?<!/)>')


@dataclass(frozen=True)
class _Sheet:
    source: calamine.CalamineSheet
    top: list[list[str]]
    header: Header
    merged: list[tuple[tuple[int, int], tuple[int, int]]]


def _check_extent(xml: IO[bytes], name: str) -> None:
    """A sheet is held as a full grid, so one far-off cell in a tiny file could take any memory."""
    rows, letters, tail = 0, {b"A"}, b""
    while piece := xml.read(2**22):
        if found := _FILLED_CELL.findall(tail + piece):
            columns, numbers = zip(*found, strict=True)
            letters.update(columns)
            rows = max(rows, *map(int, set(numbers)))
        last = max(letters, key=lambda column: (len(column), column))
        width = sum((letter - 64) * 26**power for power, letter in enumerate(last[::-1]))
        limits.check_shape(rows, width, f"A sheet of {name}", limits.MAX_WORKBOOK_CELLS)
        tail = piece[-256:]


def _check_size(path: Path) -> None:
    limits.check_bytes(path.stat().st_size, path.name, limits.MAX_WORKBOOK_BYTES)
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        unpacked = sum(member.file_size for member in members)
        limits.check_bytes(unpacked, path.name, limits.MAX_WORKBOOK_BYTES)
        for member in members:
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member.filename):
                with archive.open(member) as xml:
                    _check_extent(xml, path.name)


def _look_at(book: calamine.CalamineWorkbook, name: str, request: ReadRequest) -> _Sheet | None:
    try:
        source = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = source.merged_cell_ranges
    except calamine.MergedCellsNotSupported:  # OpenDocument
        source, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    rows = source.to_python(nrows=ROWS_SEARCHED) if source.start else []
    top = [[cells.spell(value) for value in row] for row in rows]
    header = find_header(top, request)
    return _Sheet(source, top, header, merged) if header else None


def _choose(book: calamine.CalamineWorkbook, request: ReadRequest, file: str) -> _Sheet:
    """The sheet asked for; else the largest visible one among those with the wanted names."""
    wanted, known = request.settings.sheet, book.sheet_names
    if wanted is None:
        tried = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible == calamine.SheetVisibleEnum.Visible
            and sheet.typ == calamine.SheetTypeEnum.WorkSheet
        ]
    elif not (tried := names.matches(wanted, known)[:1]):
        if wanted not in map(str, range(1, len(known) + 1)):
            raise DataError(f'{file} has no sheet "{wanted}".', nearest(wanted, known))
        tried = [known[int(wanted) - 1]]
    sheets = (sheet for name in tried if (sheet := _look_at(book, name, request)))
    best = max(
        sheets,
        key=lambda one: (one.header.hits, one.source.name == request.sheet, one.source.height),
        default=None,
    )
    if best is None:
        raise DataError(f"{file} is empty." if wanted is None else f'Sheet "{wanted}" is empty.')
    return best


def _fill_merged(rows: list[list[Any]], sheet: _Sheet) -> None:
    """Give each row of a cell that is merged downwards the value that it shows."""
    first_row, first_column = sheet.source.start or (0, 0)
    for (top, left), (bottom, _) in sheet.merged:
        top, left = top - first_row, left - first_column
        if 0 <= top < len(rows) and 0 <= left < len(rows[top]):
            for row in rows[top + 1 : bottom - first_row + 1]:
                row[left] = rows[top][left]


def _open(raw: IO[bytes], path: Path) -> calamine.CalamineWorkbook:
    try:
        return calamine.CalamineWorkbook.from_filelike(raw)
    except calamine.CalamineError as error:
        if isinstance(error, calamine.PasswordError):
            raise DataError(f"{path.name} is locked with a password.", UNLOCK) from error
        refuse_other_office_file(path)
        raise


def read_workbook(path: Path, request: ReadRequest) -> RawTable:
    with damage_named(path.name, calamine.CalamineError, RuntimeError):
        _check_size(path)
        # From a file object, the format is told by content rather than by suffix.
        with path.open("rb") as raw, _open(raw, path) as book:
            sheet = _choose(book, request, path.name)
            others = [name for name in book.sheet_names if name != sheet.source.name]
    source, first = sheet.source, sheet.header.row
    start = first if sheet.header.is_data else first + 1
    limits.check_shape(source.height, source.width, path.name, limits.MAX_WORKBOOK_CELLS)
    rows = source.to_python(empty_as_none=True)
    _fill_merged(rows, sheet)
    header_row = start + (source.start or (0, 0))[0]
    where = f"sheet {names.quoted(source.name)}"
    how: dict[str, Any] = {"format": "workbook", "sheet": source.name}
    if sheet.header.is_data:
        header = column_names(sheet.top[first:], request, f"row {header_row + 1} of {where}")
        how["header"] = False
    else:
        check_header(sheet.top, sheet.header, request, f"row {header_row} of {where}")
        header, how["header_line"] = [cells.spell(value) for value in rows[first]], header_row
    table = RawTable(
        path.name,
        header,
        {
            name: cells.from_values([row[position] for row in rows[start:]])
            for position, name in enumerate(names.distinct(header))
        },
        numbered(where, first=header_row + 1),
        how,
    )
    if others and request.settings.sheet is None:
        table.notes.append(
            f"Read {where}; dataset.sheet can choose {listed(map(names.quoted, others))}."
        )
    if titles := sum(any(row) for row in sheet.top[:first]):
        below = "data" if sheet.header.is_data else "header"
        table.notes.append(f"Skipped {counted(titles, 'row')} above the {below}.")
    trim(table, request)
    return table
