"""Read CSV and its relatives.

A whole file's cells would take many times their table's memory as text, so each batch of rows is
compacted as it is read. In a large file, the columns that start as numbers become numbers. If one
holds anything else further down, the file is read again, so the result is that of a small file.
"""

import string
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, islice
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
    """The words for a missing value that Arrow looks for. With any other, a batch is slower."""

    def for_arrow(self, width: int) -> pa.csv.ConvertOptions:
        types = dict.fromkeys(range(width), _WORDS)
        types |= {at: pa.float64() if at in self.plain else cells.STRING for at in self.units}
        return pa.csv.ConvertOptions(
            column_types={str(position): kind for position, kind in types.items()},
            null_values=[pad + word for word in self.missing for pad in ("", " ")],
            decimal_point=self.mark or ".",
        )

    def compact(self, position: int, words: pa.Array) -> Column | None:
        """None if the words should be numbers, but are not so beyond doubt."""
        if position not in self.units:
            return cells.from_strings(words)
        if words.type == pa.float64():
            return words.to_numpy(zero_copy_only=False)
        words = pc.ascii_trim_whitespace(words) if numerals.contains(words, " ") else words
        if not cells.flags(pc.ascii_is_decimal(words)).all():
            words = pc.if_else(cells.among(words, self.missing), None, words)
        found = numerals.parse(words, self.mark or ".", self.units[position], self.missing)
        return found.values if _are_sure(words, found, self.mark) else None


def _are_sure(words: pa.Array, found: numerals.Numbers, mark: str | None) -> bool:
    """Whether the words are all numbers, in a known decimal mark and with the same unit."""
    if found.strays.any() or (mark is None and numerals.contains(words, ".,")):
        return False
    signed = cells.flags(pc.match_substring(words, found.unit)) if found.unit else None
    if signed is not None and not np.isnan(found.values[~signed]).all():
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
    met = {"", "NA", *missing}
    for position, name in enumerate(names.distinct(dialect.header)):
        words = texts[position].words
        if not (request.numeric(name) and numerals.contains(words, string.digits)):
            continue
        found = numerals.read(texts[position], mark or ".")
        blank = np.isnan(found.values)
        if not blank.all() and _are_sure(words, found, mark):
            units[position] = found.unit
            met |= cells.MISSING_WORDS.intersection(words.filter(blank).to_pylist())
            grouped = numerals.contains(words, numerals.separators(mark or "."))
            if not (found.unit or grouped or numerals.are_whole(found.values)):
                plain.add(position)
    return _NumberColumns(units, plain, mark, met)


def _in_threads(work: Callable[[Any], Any], items: Iterator[Any]) -> Iterator[Any]:
    """As `Executor.map`, but only a little ahead, so that few batches are in memory at once."""
    threads = min(max(2, pa.cpu_count()), _MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        waiting = deque(pool.submit(work, item) for item in islice(items, threads))
        while waiting:
            waiting.extend(pool.submit(work, item) for item in islice(items, 1))
            yield waiting.popleft().result()


def _read_columns(
    file: TextFile, dialect: Dialect, numbers: _NumberColumns, size: int
) -> tuple[list[Sequence[int]], list[Column]]:
    """The lines of each batch's rows, and the whole columns."""

    def compact(batch: Batch) -> tuple[int, Sequence[int], list[Column | None]]:
        lines, columns = split(batch, dialect, typed)
        return len(batch.data), lines, [*map(numbers.compact, positions, columns)]

    units, positions = numbers.units, range(len(dialect.header))
    typed = numbers.for_arrow(len(positions))
    parts: dict[int, Any] = {at: np.empty(0) if at in units else [] for at in positions}
    lines, rows, read = [], 0, 0
    # Once glibc has freed a block this large, it reuses each batch's memory without page faults.
    np.empty(min(size, 8 * 2**20), np.uint8)
    for length, own_lines, columns in _in_threads(compact, batches(file, dialect)):
        lines.append(own_lines)
        start, rows, read = rows, rows + len(own_lines), read + length
        limits.check_shape(rows, len(positions), file.name)
        expected = int(1.25 * rows * max(1, size / read))
        for at, column in enumerate(columns):
            if column is None:
                parts.pop(at, None)
            elif isinstance(column, Text):
                parts[at].append(column)
            elif at in parts:
                if len(parts[at]) < rows:  # Room that is never written to takes no memory.
                    kept, parts[at] = parts[at][:start], np.empty(expected)
                    parts[at][:start] = kept
                parts[at][start:rows] = column
    if not lines:
        raise DataError(f"{file.name} has a header but no rows.")
    if len(parts) < len(positions):
        units = {at: units[at] for at in units if at in parts}
        parts.clear()
        return _read_columns(file, dialect, replace(numbers, units=units), size)
    pa.default_memory_pool().release_unused()
    pa.system_memory_pool().release_unused()
    texts = [*_in_threads(cells.join, (parts.pop(at) for at in positions if at not in units))]
    return lines, [parts[at][:rows] if at in units else texts.pop(0) for at in positions]


def read_delimited(file: TextFile, head: str, size: int, request: ReadRequest) -> RawTable:
    """Read a text file of `size` bytes whose first lines are `head`."""
    dialect = sniff(head, file.name, request)
    limits.check_shape(0, len(dialect.header), file.name)
    if size > limits.MAX_CELLS:  # Only then can it be past the limit: count before keeping rows.
        for rows in accumulate(count_rows(batch, dialect) for batch in batches(file, dialect)):
            limits.check_shape(rows, len(dialect.header), file.name)
    numbers = _number_columns(file, dialect, request) if size > LARGE else _NumberColumns()
    lines, columns = _read_columns(file, dialect, numbers, size)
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
