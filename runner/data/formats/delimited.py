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
from runner.data.formats.lines import Batch, batches, split
from runner.data.formats.streams import TextFile
from runner.data.formats.trim import trim
from runner.data.kinds import numerals
from runner.data.table import RawTable, ReadRequest
from runner.errors import DataError
from runner.wording import counted

LARGE = 4 * 2**20
_MOST_THREADS = 4


@dataclass(frozen=True)
class _NumberColumns:
    """The columns that are read as numbers, and how."""

    units: Mapping[int, str] = field(default_factory=dict)
    """By position, the sign or unit that each cell carries, which may be empty."""
    mark: str | None = None
    missing: Collection[str] = ()

    def parse(self, words: pa.Array, unit: str) -> np.ndarray | None:
        """None unless the words are numbers beyond doubt."""
        if (self.mark is None and numerals.contains(words, ".,")) or not _all_carry(words, unit):
            return None
        found = numerals.parse(words, self.mark or ".", unit, self.missing)
        return (
            None if found.strays.any() or numerals.are_labels(words, found.values) else found.values
        )


def _all_carry(words: pa.Array, unit: str) -> bool:
    if not unit:
        return True
    bare = words.filter(pc.invert(pc.match_substring(words, unit)))
    return bool(cells.among(pc.utf8_trim_whitespace(bare), cells.MISSING_WORDS).all())


def _number_columns(file: TextFile, dialect: Dialect, request: ReadRequest) -> _NumberColumns:
    """Judged by the first rows."""
    given, missing = request.settings.decimal, request.settings.missing
    _, sample = split(
        next(batches(file, dialect, share=1 / 16), Batch(file, b"", range(0))), dialect
    )
    texts = [cells.from_strings(words).without(missing) for words in sample]
    votes = [numerals.evidence(text) for text in texts]
    if not given and {".", ","} <= set(votes):
        return _NumberColumns()
    mark, units = given or numerals.settle(votes, dialect.separator), {}
    numbers = _NumberColumns(mark=mark, missing=missing)
    for position, name in enumerate(names.distinct(dialect.header)):
        found = numerals.read(texts[position], mark or ".")
        if (
            request.numeric(name)
            and not np.isnan(found.values).all()
            and numbers.parse(texts[position].words, found.unit) is not None
        ):
            units[position] = found.unit
    return replace(numbers, units=units)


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
        lines, columns = split(batch, dialect)
        return lines, [
            numbers.parse(words, units[at]) if at in units else cells.from_strings(words)
            for at, words in enumerate(columns)
        ]

    units, positions = numbers.units, range(len(dialect.header))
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
        kept = replace(numbers, units={at: units[at] for at in units if at in parts})
        parts.clear()
        return _read_columns(file, dialect, kept)
    pa.default_memory_pool().release_unused()
    return lines, [
        (np.frombuffer if at in units else cells.join)(parts.pop(at)) for at in positions
    ]


def read_delimited(file: TextFile, head: str, size: int, request: ReadRequest) -> RawTable:
    """Read a text file of `size` bytes whose first lines are `head`."""
    dialect = sniff(head, file.name, request)
    width = len(dialect.header)
    per_byte = (head.count(dialect.separator) + head.count("\n")) / len(head.encode())
    limits.check_shape(int(size * per_byte / width), width, file.name)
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
            "header_line": dialect.skipped,
            "decimal": numbers.mark if units else None,
        },
        units=units,
    )
    del columns
    if dialect.titles:
        table.notes.append(f"Skipped {counted(dialect.titles, 'line')} above the header.")
    trim(table, request.keep_blank)
    return table
