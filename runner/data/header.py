"""Find the header among the first rows of a sheet or text file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from runner.data import names
from runner.errors import DataError

ROWS_SEARCHED = 200
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+")
_WIDE_ROWS_TRIED = 4


@dataclass(frozen=True)
class Header:
    row: int
    hits: int
    """How many of the wanted names it holds."""


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, row)))


def _numbers(row: Sequence[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell.strip()[:40])) for cell in row)


def _is_above_header(row: Sequence[str], below: Sequence[str]) -> bool:
    """Whether `row` is a title or a row of group names: the next is fuller, and all words."""
    return _filled(row[1:]) < _filled(below[1:]) and not _numbers(below)


def find_header(rows: Sequence[Sequence[str]], wanted: Sequence[str]) -> Header | None:
    """The first row about as full as the data, or a nearby one that holds the wanted names."""
    sizes = [_filled(row) for row in rows]
    typical = sorted(size for size in sizes if size)
    if not typical:
        return None
    usual = typical[len(typical) * 3 // 4]
    keys = {names.loose(name) for name in wanted}
    tried: list[Header] = []
    for position, (row, size) in enumerate(zip(rows, sizes, strict=True)):
        if size * 2 > usual or (size * 2 == usual and not row[0].strip()):
            if tried and _numbers(row) * 2 > size and _numbers(rows[tried[-1].row]) * 2 > size:
                break
            hits = len(keys & {names.loose(cell) for cell in row}) if keys else 0
            tried.append(Header(position, hits))
            if len(tried) == _WIDE_ROWS_TRIED:
                break
    first = 0
    while first + 1 < len(tried) and (
        rows[tried[first].row][0].startswith("# ")
        and len(rows[tried[first].row]) != len(rows[tried[-1].row])
        or _is_above_header(rows[tried[first].row], rows[tried[first + 1].row])
    ):
        first += 1
    # A row of data that happens to hold a wanted name is no header.
    plain = _numbers(rows[tried[first].row])
    fit = [header for header in tried if _numbers(rows[header.row]) <= max(plain, header.hits)]
    return max([tried[first], *fit], key=lambda header: header.hits)


def check_header(cells: Sequence[str], hits: int, where: str) -> None:
    """Refuse a table whose first row is data."""
    fractions = sum(bool(re.fullmatch(r"-?\d+[.,]\d+", cell.strip())) for cell in cells)
    if not hits and fractions and _numbers(cells) * 2 >= _filled(cells):
        raise DataError(
            f"There is no header: {where} holds numbers ({names.listed(cells)}).",
            "Add a first line that names the columns.",
        )
