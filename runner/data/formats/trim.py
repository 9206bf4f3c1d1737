"""Find the rows and columns of a sheet or text file that are not data."""

import re
from collections.abc import Sequence

import numpy as np

from runner.data.cells import MISSING_WORDS, Column, Text, cell_at, fits, is_empty
from runner.data.formats.inner_headers import block_titles, survey_headers
from runner.data.kinds import numerals
from runner.data.table import RawTable, ReadRequest
from runner.errors import DataError

_TOTAL = re.compile(
    r"(?:(?:grand |sub-? ?)?total[se]?|sum(?:me|a)?|gesamt|(?P<mean>average|mean))\b(?: ?:)?",
    re.IGNORECASE,
)
_STATISTIC = re.compile(r"(avg|median|m(in|ax)(imum)?|count|sd|st\.? ?d(ev)?)\.?:?", re.IGNORECASE)
_NUMBER = "[^\\w]{0,3}[0-9][0-9., \u00a0]*(?:[eE][-+]?[0-9]+)?[^\\w]{0,3}"
REMARK = re.compile(
    r"#( |$)|```|\(\d+ rows?\b|(sources?|notes?|generated|exported|printed)\b.{0,12}[: ]", re.I
)


def trim(table: RawTable, request: ReadRequest) -> None:
    """Remove what surrounds the data in a sheet: blank rows and columns, remarks, totals."""
    blank = np.ones(len(table), bool)
    for (name, column), given in zip(list(table.columns.items()), table.header, strict=True):
        if not given.strip() and is_empty(column).all():
            del table.columns[name]
        elif blank.any():
            blank &= is_empty(column)
    if blank.all():
        raise DataError(f"{table.name} has a header but no rows.")
    if len(table.columns) == 1:
        return
    keep = ~blank | request.keep_blank
    keep[len(table) - int(blank[::-1].argmin()) :] = False
    _skip_headers(table, keep, blank, request)
    _skip(table, keep, _remarks(table, blank), "a remark")
    table.keep_rows(keep)
    if len(table) > 2:
        keep = np.ones(len(table), bool)
        totals = _summaries(table) or ([len(table) - 1] if _ends_in_totals(table) else [])
        _skip(table, keep, totals, "totals")
        table.keep_rows(keep)
    _note_totals(table)


def _skip_headers(
    table: RawTable, keep: np.ndarray, blank: np.ndarray, request: ReadRequest
) -> None:
    numbered = not table.how.get("header", True) and all(map(str.isdecimal, table.columns))
    repeats = [] if numbered else _repeated_headers(table)
    _skip(table, keep, repeats, "a repeat of the header")
    further = survey_headers(table) if request.inner_headers else []
    if len(further) < 2 and _starts_with_units(table):
        _skip(table, keep, [0], "units or headings")
    else:
        _skip(table, keep, further, "a further header")
    if request.inner_headers and repeats:
        _skip(table, keep, block_titles(table, repeats, blank), "a title")
        for row in repeats:  # The blank rows between two blocks are no rows either.
            while row > 0 and (blank[row - 1] or not keep[row - 1]):
                keep[row := row - 1] = False


def _skip(table: RawTable, keep: np.ndarray, rows: Sequence[int], what: str) -> None:
    if len(rows):
        keep[list(rows)] = False
        more = f", and {len(rows) - 1:,} more like it" if len(rows) > 1 else ""
        table.notes.append(f"Skipped {table.locate(int(rows[0]))} ({what}){more}.")


def _repeated_headers(table: RawTable) -> list[int]:
    same = np.ones(len(table), bool)
    for name, column in table.columns.items():
        if name.startswith("Unnamed: "):
            continue
        if not isinstance(column, Text) or (code := column.words.index(name).as_py()) < 0:
            return []
        same &= column.codes == code
    return [] if same.all() else np.flatnonzero(same).tolist()


def _starts_with_units(table: RawTable) -> bool:
    """Whether the first row has no number, and words atop two or more columns of numbers."""
    topped = 0
    for column in table.columns.values():
        first = cell_at(column, 0)
        if re.fullmatch(_NUMBER, first):
            return False
        if isinstance(column, Text) and first not in MISSING_WORDS and len(table) > 3:
            below = column[1:200].without(MISSING_WORDS).words
            topped += bool(len(below) and fits(below, _NUMBER).all())
    return topped > 1


def _remarks(table: RawTable, blank: np.ndarray) -> list[int]:
    """The last rows that hold only a phrase in their first cell, and stand apart or read so."""
    (first, *others), rows, remarks = table.columns.values(), list[int](), 0
    for row in range(len(table) - 1, 0, -1):
        if blank[row]:
            remarks = len(rows)
            continue
        cell = cell_at(first, row)
        if any(cell_at(other, row) for other in others) or not (" " in cell or REMARK.match(cell)):
            break
        rows.append(row)
        if REMARK.match(cell):
            remarks = len(rows)
    return rows[:remarks][::-1]


def _numbers(column: Column) -> np.ndarray | None:
    """The column's numbers, if its last cell is one."""
    if not isinstance(column, Text):
        return column if column.dtype.kind == "f" and np.isfinite(column[-1]) else None
    if not re.fullmatch(_NUMBER, cell_at(column, len(column) - 1)):
        return None
    comma = numerals.contains(column.words, ",") and numerals.evidence(column) == ","
    return column.spread(numerals.read(column, "," if comma else ".").values, np.nan)


def _relation(values: np.ndarray, labelled: bool) -> str:
    """What the last number is to those above: their sum beyond doubt, their sum, or their mean."""
    last, above = values[-1], values[:-1]
    if not labelled and (np.abs(above[:1000]) >= abs(last)).any():
        return "nothing"
    above = above[np.isfinite(above)]
    if np.count_nonzero(above) < 2:
        return "nothing"
    with np.errstate(over="ignore", invalid="ignore"):
        if abs(last - above.sum()) < abs(last) / 1000:
            clear = len(above) >= 8 and abs(last) > 3 * np.abs(above).max()
            return "clear sum" if clear else "sum"
        return "mean" if abs(last - above.mean()) < abs(last) / 200 else "nothing"


def _summaries(table: RawTable) -> list[int]:
    """Two or more last rows with labels of their own such as Sum and Mean: no data ends so."""
    first, rows = next(iter(table.columns.values())), list[int]()
    for row in range(len(table) - 1, 1, -1):
        cell = cell_at(first, row)
        if not isinstance(first, Text) or not (
            _TOTAL.fullmatch(cell) or _STATISTIC.fullmatch(cell)
        ):
            break
        if (first.codes == first.codes[row]).sum() > 1:
            break
        rows.insert(0, row)
    return rows if len(rows) > 1 and any(_TOTAL.fullmatch(cell_at(first, r)) for r in rows) else []


def _ends_in_totals(table: RawTable) -> bool:
    last, columns = len(table) - 1, table.columns.values()
    row = [cell_at(column, last) for column in columns]
    labels = [
        label
        for column, cell in zip(columns, row, strict=True)
        if (label := _TOTAL.match(cell))
        and isinstance(column, Text)
        and (column.codes == column.codes[last]).sum() == 1
    ]
    numbers = (values for column in columns if (values := _numbers(column)) is not None)
    found = [_relation(values, bool(labels)) for values in numbers]
    if any(label["mean"] for label in labels):  # Also a common level, so more proof is needed.
        return len(table) > 5 and found.count("mean") > max(1, len(found) / 2)
    if labels:
        bare = any(label.end() == len(label.string) for label in labels)
        return "sum" in found or "clear sum" in found or (bare and "" in row and len(table) > 20)
    all_sums = len(found) > 1 and set(found) == {"sum"}
    return "clear sum" in found or (all_sums and ("" in row or len(table) > 5))


def _note_totals(table: RawTable) -> None:
    """Name a row that is labelled like a total but could not be shown to be one."""
    name, first = next(iter(table.columns.items()))
    pattern = r"(?i:(?:.* |sub-?)?totals?):?"
    if isinstance(first, Text) and (like := fits(first.words, pattern)).any():
        table.notes.append(
            f"{table.place(name).holds(first, like)}. If such rows are totals, "
            "leave them out with dataset.query."
        )
