"""A table of untyped columns, as every format gives it, and what a reader is asked for."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from runner.data import names
from runner.data.cells import Column, Place
from runner.data.reading import ColumnRule
from runner.data.settings import DatasetSettings
from runner.errors import DataError


@dataclass(frozen=True)
class ReadRequest:
    """What a reader needs to know before the table's columns are known."""

    settings: DatasetSettings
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
    trained: Mapping[str, ColumnRule] = field(default_factory=dict)
    """For new rows, how the training table's columns were read."""
    layouts: Sequence[Sequence[str]] = ()
    """For new rows: the names that the columns may have, in order, if there is no header."""
    headerless_before: bool = False
    """For new rows: whether the training table had no header."""
    inner_headers: bool = True
    """Whether to skip a survey's further header rows and the titles of later blocks. Runs of
    format 1 took them for data."""


@dataclass
class RawTable:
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

    @cached_property
    def _times_named(self) -> Counter[str]:
        return Counter(map(names.tidy, self.header))

    def refuse_repeated(self, name: str) -> None:
        """A second copy of a column such as the target would pass for a predictor."""
        if self._times_named[name] > 1:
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
