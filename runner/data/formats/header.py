"""Find the header among the first rows of a sheet or text file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from runner.data import names
from runner.data.cells import MISSING_WORDS
from runner.data.formats import headerless
from runner.data.table import ReadRequest

ROWS_SEARCHED = 200
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+")
_WIDE_ROWS_TRIED = 12


@dataclass(frozen=True)
class Header:
    row: int
    hits: int
    """How many of the wanted names it holds."""
    is_data: bool = False
    """Whether there is no header, and this is the first row of data."""


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, row)))


def _numbers(row: Sequence[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell.strip()[:40])) for cell in row)


def _is_above_header(rows: Sequence[Sequence[str]], upper: int, lower: int) -> bool:
    """Whether the upper row is a title, export details or group names, and the lower one words."""
    row, below, data = rows[upper], rows[lower], rows[lower + 1 : lower + 3]
    if row[0].startswith(("# ", ";;")) and len(row) != len(below):
        return True
    if _numbers(below) or MISSING_WORDS.intersection(filter(None, map(str.strip, below))):
        return False
    set_apart = not _filled(rows[lower - 1]) and any(map(_numbers, data))
    return _filled(row[1:]) < _filled(below[1:]) + set_apart


def _wide_rows(rows: Sequence[Sequence[str]]) -> list[int]:
    """The first few rows that are over half as full as the data."""
    sizes = [_filled(row) for row in rows]
    filled = sorted(filter(None, sizes))
    usual = filled[len(filled) * 3 // 4] if filled else 1
    wide: list[int] = []
    for position, (row, size) in enumerate(zip(rows, sizes, strict=True)):
        if size * 2 > usual or (size * 2 == usual and not row[0].strip()):
            in_data = wide and min(_numbers(row), _numbers(rows[wide[-1]])) * 2 > size
            if in_data or len(wide) == _WIDE_ROWS_TRIED:
                break
            wide.append(position)
    return wide


def _best_row(rows: Sequence[Sequence[str]], wanted: Sequence[str]) -> Header | None:
    """The first row about as full as the data, or a nearby one that holds the wanted names."""
    if not (wide := _wide_rows(rows)):
        return None
    first = wide[0]
    for upper, lower in pairwise(wide):
        apart = not _filled(rows[lower - 1])
        if (first == upper or apart) and _is_above_header(rows, upper, lower):
            first = lower
    keys = {names.loose(name) for name in wanted}
    headers = [Header(at, len(keys & set(map(names.loose, rows[at])))) for at in (first, *wide)]
    # A row of data that happens to hold a wanted name is no header.
    plain = _numbers(rows[first])
    fit = [header for header in headers if _numbers(rows[header.row]) <= max(plain, header.hits)]
    return max(fit, key=lambda header: header.hits)


def _names_columns(row: Sequence[str], known: Sequence[str]) -> bool:
    """Whether a row holds the names that were given to a table without a header."""
    keys = {names.loose(name) for name in known if not name.isdecimal()}
    hits = len(keys & set(map(names.loose, row)))
    return hits > 0 and (hits == _filled(row) or hits * 2 > len(keys))


def find_header(rows: Sequence[Sequence[str]], request: ReadRequest) -> Header | None:
    """The header, or else the first row of a table that is said to have none."""
    settings = request.settings
    if settings.header is not False:
        header = _best_row(rows, request.wanted)
        if settings.header or not (settings.names or request.headerless_before):
            return header
        if header and not settings.names and _names_columns(rows[header.row], request.layouts[0]):
            return header
    first = headerless.first_data_row(rows, request.keep_blank)
    if first is None:
        return None
    return Header(first, int(headerless.fitting_names(rows[first:], request) is not None), True)


def check_header(
    rows: Sequence[Sequence[str]], header: Header, request: ReadRequest, where: str
) -> None:
    """Refuse a table whose first row is data."""
    row, is_known = rows[header.row], bool(request.layouts and header.hits)
    if request.settings.header or is_known:
        return
    fractions = any(re.fullmatch(r"-?\d+[.,]\d+", cell.strip()) for cell in row)
    mostly_numbers = not header.hits and fractions and _numbers(row) * 2 >= _filled(row)
    if mostly_numbers or headerless.looks_like_data(row, rows[header.row + 1 :]):
        raise headerless.no_header(row, where, request)
