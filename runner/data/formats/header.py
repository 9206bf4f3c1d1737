"""Find the header among the first rows of a sheet or text file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from runner.data import names
from runner.data.cells import MISSING_WORDS
from runner.errors import DataError
from runner.wording import listed

ROWS_SEARCHED = 200
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+")
_WIDE_ROWS_TRIED = 12


@dataclass(frozen=True)
class Header:
    row: int
    hits: int
    """How many of the wanted names it holds."""


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, row)))


def _numbers(row: Sequence[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell.strip()[:40])) for cell in row)


def _is_above_header(rows: Sequence[Sequence[str]], upper: int, lower: int) -> bool:
    """Whether the upper row is a title, export details or group names, and the lower one words."""
    row, below, data = rows[upper], rows[lower], rows[lower + 1 : lower + 3]
    if row[0].startswith("# ") and len(row) != len(below):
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


def find_header(rows: Sequence[Sequence[str]], wanted: Sequence[str]) -> Header | None:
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


def check_header(cells: Sequence[str], hits: int, where: str) -> None:
    """Refuse a table whose first row is data."""
    fractions = sum(bool(re.fullmatch(r"-?\d+[.,]\d+", cell.strip())) for cell in cells)
    if not hits and fractions and _numbers(cells) * 2 >= _filled(cells):
        raise DataError(
            f"There is no header: {where} holds numbers ({listed(map(names.quoted, cells))}).",
            "Add a first line that names the columns.",
        )
