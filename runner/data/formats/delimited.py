"""Read CSV and its relatives.

A whole file's cells would take many times their table's memory as text, so each batch of rows is
compacted as it is read. In a large file, the columns that start as numbers become numbers. If one
holds anything else further down, the file is read again, so the result is that of a small file.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runner.data import cells, limits, names
from runner.data.cells import Column, Text
from runner.data.formats.dialect import Dialect, sniff
from runner.data.formats.lines import Batch, batches, count_rows, split
from runner.data.formats.streams import TextFile
from runner.data.formats.trim import trim
from runner.data.kinds import numerals
from runner.data.table import RawTable, ReadRequest
from runner.errors import DataError

LARGE = 4 * 2**20
_MOST_THREADS = 4
_WIDE = 500
_WORDS = pa.dictionary(pa.int32(), cells.STRING)


@dataclass(frozen=True)
class _NumberColumns:
    """The columns that are read as numbers, and how."""

    units: Mapping[int, str] = field(default_factory=dict)
    """By position, the sign or unit that each cell carries, which may be empty."""
    plain: Collection[int] = ()
    """Those that Arrow can convert as it splits."""
    mark: str | None = None
    missing: Collection[str] = ()

    def for_arrow(self, width: int) -> pa.csv.ConvertOptions:
        types = dict.fromkeys(range(width), _WORDS) | dict.fromkeys(self.units, cells.STRING)
        types |= dict.fromkeys(self.plain, pa.float64())
        # Arrow takes 40 kB a column for the usual words. Without them, a batch is merely slower.
        usual = cells.MISSING_WORDS if width <= _WIDE else [""]
        return pa.csv.ConvertOptions(
            column_types={str(position): kind for position, kind in types.items()},
            null_values=[pad + word for word in (*usual, *self.missing) for pad in ("", " ")],
            decimal_point=self.mark or ".",
        )

    def parse(self, words: pa.Array, unit: str) -> np.ndarray | None:
        """None unless the words are numbers beyond doubt."""
        if words.type == pa.float64():
            return words.to_numpy(zero_copy_only=False)
        found = numerals.parse(words, self.mark or ".", unit, self.missing)
        return found.values if _are_sure(words, found, self.mark) else None


def _are_sure(words: pa.Array, found: numerals.Numbers, mark: str | None) -> bool:
    """Whether the words are all numbers, in a known decimal mark and with the same unit."""
    if found.strays.any() or (mark is None and numerals.contains(words, ".,")):
        return False
    if found.unit:
        filled = words.filter(~np.isnan(found.values))
        if not cells.flags(pc.match_substring(filled, found.unit)).all():
            return False
    return not numerals.are_labels(words, found.values)


def _number_columns(file: TextFile, dialect: Dialect, request: ReadRequest) -> _NumberColumns:
    """Judged by the first rows."""
    given, missing = request.settings.decimal, request.settings.missing
    first = next(batches(file, dialect, share=1 / 16), Batch(file, b"", range(0)))
    texts = [cells.from_strings(words).without(missing) for words in split(first, dialect)[1]]
    votes = [numerals.evidence(text) for text in texts]
    if not given and {".", ","} <= set(votes):
        return _NumberColumns()
    mark, units, plain = given or numerals.settle(votes, dialect.separator), {}, set()
    for position, name in enumerate(names.distinct(dialect.header)):
        words, found = texts[position].words, numerals.read(texts[position], mark or ".")
        is_empty = np.isnan(found.values).all()
        if request.numeric(name) and not is_empty and _are_sure(words, found, mark):
            units[position] = found.unit
            grouped = numerals.contains(words, numerals.separators(mark or "."))
            if not (found.unit or grouped or numerals.are_whole(found.values)):
                plain.add(position)
    return _NumberColumns(units, plain, mark, missing)


def _in_threads(work: Callable[[Batch], Any], items: Iterator[Batch]) -> Iterator[Any]:
    """As `Executor.map`, but only a little ahead, so that few batches are in memory at once."""
    threads = min(max(2, pa.cpu_count()), _MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        waiting = deque(pool.submit(work, item) for item in islice(items, threads))
        while waiting:
            waiting.extend(pool.submit(work, item) for item in islice(items, 1))
            yield waiting.popleft().result()


def _read_columns(
    file: TextFile, dialect: Dialect, numbers: _NumberColumns
) -> tuple[list[Sequence[int]], list[Column]]:
    """The lines of each batch's rows, and the whole columns."""

    def compact(batch: Batch) -> tuple[Sequence[int], list[Column | None]]:
        lines, columns = split(batch, dialect, typed)
        return lines, [
            numbers.parse(words, units[at]) if at in units else cells.from_strings(words)
            for at, words in enumerate(columns)
        ]

    units, positions = numbers.units, range(len(dialect.header))
    typed = numbers.for_arrow(len(positions))
    # A column of numbers grows in place, so that it is never held twice.
    parts: dict[int, Any] = {at: bytearray() if at in units else [] for at in positions}
    lines = []
    for own_lines, columns in _in_threads(compact, batches(file, dialect)):
        lines.append(own_lines)
        limits.check_shape(sum(map(len, lines)), len(positions), file.name)
        for at, column in enumerate(columns):
            if column is None:
                parts.pop(at, None)
            elif at in parts:
                parts[at].extend([column] if isinstance(column, Text) else column.data)
    if not lines:
        raise DataError(f"{file.name} has a header but no rows.")
    if len(parts) < len(positions):
        units = {at: units[at] for at in units if at in parts}
        parts.clear()
        plain = units.keys() & numbers.plain
        return _read_columns(file, dialect, replace(numbers, units=units, plain=plain))
    pa.default_memory_pool().release_unused()
    for at, own in parts.items():
        parts[at] = np.frombuffer(own) if at in units else cells.join(own)
    return lines, list(parts.values())


def _check_rows(file: TextFile, dialect: Dialect) -> None:
    """Count the rows without keeping them, so that a table past the limit takes no memory."""
    rows = 0
    for batch in batches(file, dialect):
        rows += count_rows(batch, dialect)
        limits.check_shape(rows, len(dialect.header), file.name)


def read_delimited(file: TextFile, head: str, size: int, request: ReadRequest) -> RawTable:
    """Read a text file of `size` bytes whose first lines are `head`."""
    dialect = sniff(head, file.name, request)
    limits.check_shape(0, len(dialect.header), file.name)
    if size > limits.MAX_CELLS:  # Each cell takes at least a byte.
        _check_rows(file, dialect)
    numbers = _number_columns(file, dialect, request) if size > LARGE else _NumberColumns()
    lines, columns = _read_columns(file, dialect, numbers)
    labels = names.distinct(dialect.header)
    units = {labels[at]: u for at, u in numbers.units.items() if not isinstance(columns[at], Text)}
    table = RawTable(
        file.name,
        dialect.header,
        dict(zip(labels, columns, strict=True)),
        lambda row: f"line {next(islice(chain(*lines), row, None)):,} of {file.name}",
        {
            "format": "text",
            "encoding": file.encoding or "utf-8",
            "separator": dialect.separator,
            **({"header_line": dialect.skipped} if dialect.has_header else {"header": False}),
            "decimal": numbers.mark if units else None,
        },
        units=units,
    )
    del columns
    table.notes += dialect.notes
    trim(table, request)
    return table
