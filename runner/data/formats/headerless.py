"""Tables without a header: telling them from those with one, and naming their columns."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from runner.data import names
from runner.data.cells import MISSING_WORDS
from runner.data.table import ReadRequest
from runner.errors import DataError
from runner.wording import counted, listed

Rows = Sequence[Sequence[str]]
_NUMBER = re.compile(r"[$€£]?([-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d{1,2})?) ?[%€]?")
_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:[T ].*)?")
_COMMENT = re.compile(r"[#%;|]|//")
_COLUMNS_JUDGED = 200


def _number(cell: str) -> float | None:
    found = _NUMBER.fullmatch(cell[:40])
    return float(found[1].replace(",", ".")) if found else None


def _is_year(number: float) -> bool:
    return number.is_integer() and 1800 <= number <= 2100


def _vote(top: str, below: Sequence[str]) -> int | None:
    """Above 0 if the top cell is like those below, below 0 if not, and None if it names them."""
    if top in MISSING_WORDS or len(below) < 2:
        return 0
    numbers = [number for cell in below if (number := _number(cell)) is not None]
    if len(numbers) >= 0.9 * len(below):
        if (own := _number(top)) is None:
            return None
        low, high = min(numbers), max(numbers)
        if _is_year(own) and not all(map(_is_year, numbers)):
            return -1
        return 2 if abs(own - (low + high) / 2) <= 3 * (high - low) else 0
    if all(_DATE.fullmatch(cell) for cell in below):
        return 2 if _DATE.fullmatch(top) else None
    distinct = set(below)
    if top in distinct:  # A tick box may hold its own name, and a column y may hold y and n.
        return int(len(distinct) > 1 and top != "y")
    return -int(len(distinct) * 2 <= len(below))


def _steps(cells: Sequence[str]) -> list[float]:
    numbers = [number for cell in cells if (number := _number(cell)) is not None]
    return [round(after - before, 6) for before, after in pairwise(numbers)]


def _is_scale(top: Sequence[str], body: Rows) -> bool:
    """Whether the cells are 0, 1, 2 or a spectrum's wavelengths, which can name columns."""
    steps = _steps(top)
    if len(steps) >= 10 and min(steps) * max(steps) > 0:
        return not all(min(own := _steps(row) or [0]) * max(own) > 0 for row in body[:3])
    from_zero = [cell for cell in top if _number(cell) is not None] in (["0", "1"], ["0", "1", "2"])
    return from_zero or (len(steps) > 2 and min(steps) == max(steps) > 0)


def looks_like_data(row: Sequence[str], rows_below: Rows) -> bool:
    """Whether more of the row's cells are like their columns than unlike, and none names one."""
    top = [cell.strip() for cell in row]
    rows = [[cell.strip() for cell in row] for row in rows_below]
    body = [cells for cells in rows if cells != top]
    total = 0
    for at, cell in enumerate(top[:_COLUMNS_JUDGED]):
        below = [row[at] for row in body if len(row) == len(top) and row[at] not in MISSING_WORDS]
        if (vote := _vote(cell, below)) is None:
            return False
        total += vote
    copies = len(rows) - len(body)  # A header is repeated once a page at most.
    return (total > 0 or copies > max(2, len(rows) / 5)) and not _is_scale(top, body)


def no_header(row: Sequence[str], where: str, request: ReadRequest) -> DataError:
    how = "Add dataset.header=false if the columns are in the training table's order."
    if not request.layouts:
        how = (
            "Add dataset.header=false, which numbers the columns from 1 (the last is "
            f"dataset.target={len(row)}), or name them with dataset.names=[a,b,...]. "
            "If it is the header, add dataset.header=true."
        )
    return DataError(
        f"There is no header: {where} holds data ({listed(map(names.quoted, row))}).", how
    )


def first_data_row(rows: Rows, keep_blank: bool) -> int | None:
    """The first row that is not blank, a comment or a title."""
    widths = Counter(len(row) for row in rows if "".join(row).strip())
    width = max(widths, key=lambda size: (widths[size], size), default=0)
    for position, row in enumerate(rows):
        if not "".join(row).strip():
            if keep_blank and len(row) == width > 1:
                return position
            continue
        alone = not "".join(row[1:]).strip() and _number(row[0].strip()) is None
        is_title = alone and (len(row) < width or (width > 2 and " " in row[0].strip()))
        if not is_title and not (_COMMENT.match(row[0]) and len(row) != width):
            return position
    return None


def fitting_names(rows: Rows, request: ReadRequest) -> list[str] | None:
    """A name for each cell of the rows, or None if the given ones are too many or too few."""
    width = Counter(len(row) for row in rows if row).most_common(1)[0][0]
    layouts = [request.settings.names] if request.settings.names else request.layouts
    if not layouts:
        return [str(number) for number in range(1, width + 1)]
    for layout in sorted(layouts, key=lambda layout: len(layout) != width):
        if len(layout) == width or (
            len(layout) < width and not any("".join(row[len(layout) :]).strip() for row in rows)
        ):
            return [*layout, *[""] * (width - len(layout))]
    return None


def column_names(rows: Rows, request: ReadRequest, where: str) -> list[str]:
    if (found := fitting_names(rows, request)) is not None:
        return found
    has = f"{where} has {counted(len(rows[0]), 'cell')}"
    if request.settings.names:
        raise DataError(
            f"dataset.names has {counted(len(request.settings.names), 'name')}, but {has}.",
            "Name every column, and leave those that you don't need to dataset.drop.",
        )
    raise DataError(
        f"The training table had {counted(len(request.layouts[0]), 'column')}, but {has}.",
        "Give the same columns, with or without the target, or name them with dataset.names.",
    )
