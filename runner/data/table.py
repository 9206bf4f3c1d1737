"""A table of untyped columns, and the rows in it that are not data."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from runner.data import names, numerals
from runner.data.cells import Column, Place, Text, as_text, fits, gaps
from runner.data.options import Options
from runner.errors import DataError

_TOTAL = r"(?i:(?:grand |sub-? ?)?totals?|sum|summe|gesamt|totale|average|mean)(?: ?:)?"
REMARK = re.compile(
    r"#( |$)|```|\(\d+ rows?\b|(sources?|notes?|generated|exported|printed)\b.{0,12}[: ]", re.I
)


@dataclass(frozen=True)
class Request:
    """What a reader needs to know before the table's columns are known."""

    options: Options
    wanted: Sequence[str] = ()
    """Names that the header should hold."""
    numeric: Callable[[str], bool] = lambda name: True
    """Whether a column's spelling may be forgotten once its cells are read as numbers."""
    keep_blank: bool = False
    """Whether an all-empty row between others is a row."""
    separator: str | None = None
    """A separator to try besides the usual ones."""
    sheet: str | None = None
    """The sheet to prefer among those that have the wanted names."""


@dataclass
class Table:
    name: str
    header: list[str]
    """The names as the source has them, repeats included."""
    columns: dict[str, Column]
    locate: Callable[[int], str]
    how: dict[str, Any]
    """The format and its dialect, as JSON values."""
    notes: list[str] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)
    """The sign or unit of each column that was turned into numbers while it was read."""
    categories: dict[str, list[str] | None] = field(default_factory=dict)
    """The columns that the source stores as categories, with their order if they have one."""
    index: Sequence[str] = ()
    """The columns that were a DataFrame's index."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def place(self, name: str) -> Place:
        return Place(name, self.locate)

    def refuse_repeated(self, name: str) -> None:
        """A second copy of a column such as the target would pass for a predictor."""
        if sum(names.tidy(other) == name for other in self.header) > 1:
            raise DataError(
                f"{self.name} has more than one column named {names.quoted(name)}.",
                "Remove or rename the other.",
            )

    def keep_rows(self, keep: np.ndarray) -> None:
        if keep.all():
            return
        kept = int(keep.sum())
        rows = slice(kept) if keep[:kept].all() else keep  # A slice needs no copy.
        for name, column in self.columns.items():
            self.columns[name] = column[rows]
        dropped, locate = np.flatnonzero(~keep), self.locate
        kept_before = dropped - np.arange(len(dropped))
        self.locate = lambda row: locate(row + int(np.searchsorted(kept_before, row, "right")))


def numbered(name: str, noun: str = "row", first: int = 1) -> Callable[[int], str]:
    return lambda row: f"{noun} {row + first:,} of {name}"


def trim(table: Table, keep_blank: bool) -> None:
    """Remove what surrounds the data in a sheet: blank rows and columns, remarks, totals."""
    blank = np.ones(len(table), bool)
    for (name, column), given in zip(list(table.columns.items()), table.header, strict=True):
        if not given.strip() and gaps(column).all():
            del table.columns[name]
        elif blank.any():
            blank &= gaps(column)
    if blank.all():
        raise DataError(f"{table.name} has a header but no rows.")
    if len(table.columns) == 1:
        return
    keep = ~blank | keep_blank
    keep[len(table) - int(blank[::-1].argmin()) :] = False
    _skip(table, keep, _repeated_headers(table), "a repeat of the header")
    _skip(table, keep, _remarks(table, blank), "a remark")
    table.keep_rows(keep)
    if len(table) > 2:
        keep = np.ones(len(table), bool)
        _skip(table, keep, [len(table) - 1] if _ends_in_totals(table) else [], "totals")
        table.keep_rows(keep)
    _note_totals(table)


def _skip(table: Table, keep: np.ndarray, rows: Sequence[int], what: str) -> None:
    if len(rows):
        keep[list(rows)] = False
        more = f", and {len(rows) - 1:,} more like it" if len(rows) > 1 else ""
        table.notes.append(f"Skipped {table.locate(int(rows[0]))} ({what}){more}.")


def _repeated_headers(table: Table) -> list[int]:
    same = np.ones(len(table), bool)
    for name, column in table.columns.items():
        if name.startswith("Unnamed: "):
            continue
        if not isinstance(column, Text) or (code := column.words.index(name).as_py()) < 0:
            return []
        same &= column.codes == code
    return [] if same.all() else np.flatnonzero(same).tolist()


def _cell(column: Column, row: int) -> str:
    text = column if isinstance(column, Text) else as_text(column[row : row + 1])
    code = int(text.codes[row if text is column else 0])
    return "" if code < 0 else text.words[code].as_py()


def _remarks(table: Table, blank: np.ndarray) -> list[int]:
    """The last rows, while they hold nothing but a remark in their first cell."""
    (first, *others), rows = table.columns.values(), []
    for row in (row for row in range(len(table) - 1, 0, -1) if not blank[row]):
        if not REMARK.match(_cell(first, row)) or any(_cell(other, row) for other in others):
            break
        rows.append(int(row))
    return rows[::-1]


def _summarises(column: Column) -> tuple[bool, bool] | None:
    """Whether the last number is the sum, and the mean, of those above. None for no number."""
    if isinstance(column, Text):
        last = _cell(column, len(column) - 1)
        if not re.fullmatch(r"\W{0,3}[\d., \u00a0]+\W{0,3}", last):
            return None
        column = column.spread(
            numerals.read(column, "," if numerals.evidence(column) == "," else ".").values, np.nan
        )
    if column.dtype.kind != "f" or not np.isfinite(column[-1]):
        return None
    finite = np.isfinite(column[:-1])
    above = column[:-1] if finite.all() else column[:-1][finite]
    if np.count_nonzero(above) < 2:
        return None
    with np.errstate(over="ignore", invalid="ignore"):
        total, size = above.sum(), np.abs(above).sum()
        # A centred column sums to nothing, which proves nothing.
        is_sum = abs(total) > size / 100 and abs(column[-1] - total) <= abs(total) / 1000
        return bool(is_sum), bool(abs(column[-1] * len(above) - total) <= abs(total) / 200)


def _ends_in_totals(table: Table) -> bool:
    last = len(table) - 1
    texts = [column for column in table.columns.values() if isinstance(column, Text)]
    labelled = any(
        re.fullmatch(_TOTAL, _cell(text, last)) and (text.codes == text.codes[last]).sum() == 1
        for text in texts
    )
    has_gap = any(_cell(column, last) == "" for column in table.columns.values())
    if labelled and has_gap:
        return True
    sums = means = others = 0
    for column in table.columns.values():
        if (found := _summarises(column)) is not None:
            sums, means, others = sums + found[0], means + found[1], others + (not found[0])
            if not labelled and others > (2 if has_gap else 0):
                return False
    if labelled:
        return sums + means > 0
    return len(table) > 5 and sums >= (1 if has_gap and len(table) > 20 else 2)


def _note_totals(table: Table) -> None:
    """Name a row that is labelled like a total but could not be shown to be one."""
    name, first = next(iter(table.columns.items()))
    if (
        isinstance(first, Text)
        and (like := fits(first.words, r"(?i:(?:.* |sub-?)?totals?):?")).any()
    ):
        table.notes.append(
            f"{table.place(name).holds(first, like)}. If such rows are totals, "
            "leave them out with dataset.query."
        )
