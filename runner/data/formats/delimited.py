"""Read CSV and its relatives.

A whole file's cells would take many times their table's memory as text, so each batch of rows is
compacted as it is read. In a large file, the columns that start as plain numbers become numbers. If
one holds anything else further down, the file is read again, so the result is that of a small file.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa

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
    """The columns that are read as numbers, by position."""

    positions: frozenset[int] = frozenset()
    mark: str | None = None
    missing: Collection[str] = ()

    def parse(self, words: pa.Array) -> np.ndarray | None:
        """None unless the words are plain numbers beyond doubt."""
        if self.mark is None and numerals.contains(words, ".,"):
            return None
        found = numerals.parse(words, self.mark or ".", missing=self.missing)
        return (
            None if found.strays.any() or numerals.are_labels(words, found.values) else found.values
        )


def _number_columns(file: TextFile, dialect: Dialect, request: ReadRequest) -> _NumberColumns:
    """Judged by the first rows."""
    given, missing = request.settings.decimal, request.settings.missing
    _, sample = split(next(batches(file, dialect, share=1 / 16), Batch(b"", range(0))), dialect)
    texts = [cells.from_strings(words).without(missing) for words in sample]
    votes = [numerals.evidence(text) for text in texts]
    if not given and {".", ","} <= set(votes):
        return _NumberColumns()
    numbers = _NumberColumns(
        mark=given or numerals.settle(votes, dialect.separator), missing=missing
    )
    positions = set()
    for position, name in enumerate(names.distinct(dialect.header)):
        values = numbers.parse(texts[position].words) if request.numeric(name) else None
        if values is not None and not np.isnan(values).all():
            positions.add(position)
    return replace(numbers, positions=frozenset(positions))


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
            numbers.parse(words) if position in numbers.positions else cells.from_strings(words)
            for position, words in enumerate(columns)
        ]

    parts: list[list[Column]] = [[] for _ in dialect.header]
    lines, failed = [], set()
    for own_lines, columns in _in_threads(compact, batches(file, dialect)):
        lines.append(own_lines)
        limits.check_shape(sum(map(len, lines)), len(parts), file.name)
        for position, column in enumerate(columns):
            if column is None:
                failed.add(position)
            else:
                parts[position].append(column)
    if not lines:
        raise DataError(f"{file.name} has a header but no rows.")
    if failed:
        parts.clear()
        return _read_columns(file, dialect, replace(numbers, positions=numbers.positions - failed))
    pa.default_memory_pool().release_unused()
    return lines, [cells.join(parts.pop(0)) for _ in dialect.header]


def read_delimited(file: TextFile, head: str, size: int, request: ReadRequest) -> RawTable:
    """Read a text file of `size` bytes whose first lines are `head`."""
    dialect = sniff(head, file.name, request)
    width = len(dialect.header)
    per_byte = (head.count(dialect.separator) + head.count("\n")) / len(head.encode())
    limits.check_shape(int(size * per_byte / width), width, file.name)
    numbers = _number_columns(file, dialect, request) if size > LARGE else _NumberColumns()
    lines, columns = _read_columns(file, dialect, numbers)
    table = RawTable(
        file.name,
        dialect.header,
        dict(zip(names.distinct(dialect.header), columns, strict=True)),
        lambda row: f"line {next(islice(chain(*lines), row, None)):,} of {file.name}",
        {
            "format": "text",
            "encoding": file.encoding or "utf-8",
            "separator": dialect.separator,
            "header_line": dialect.skipped,
            "decimal": None if all(isinstance(one, Text) for one in columns) else numbers.mark,
        },
    )
    del columns
    if dialect.titles:
        table.notes.append(f"Skipped {counted(dialect.titles, 'line')} above the header.")
    trim(table, request.keep_blank)
    return table
