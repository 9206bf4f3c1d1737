"""Read CSV and its relatives.

A small file is split into text cells and typed later. A large one would take several times its
table's memory as text, so columns that hold only numbers in its first block are turned into
numbers block by block. A column that later proves to hold anything else is read again as text,
so the result is the same either way.
"""

from collections import deque
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runner.data import cells, limits, names, numerals
from runner.data.cells import Column, Text
from runner.data.dialect import Dialect, records, sniff, split
from runner.data.streams import TextFile
from runner.data.table import Request, Table, trim

BLOCK = 2 * 2**20
_BLOCK_PER_COLUMN = 4096
_THREADS = 2


@dataclass(frozen=True)
class _Plan:
    """Which columns are read as numbers, by position, and with what sign or unit."""

    units: dict[int, str]
    mark: str | None = None
    missing: Collection[str] = ()

    def read(self, position: int, words: pa.Array) -> Column | None:
        """One block of a column; None if it was to be numbers and is not."""
        if position not in self.units:
            return cells.from_strings(words)
        if self.mark is None and numerals.contains(words, ".,"):
            return None
        unit = self.units[position]
        if unit and not _all_carry(words, unit):
            return None
        numbers = numerals.parse(words, self.mark or ".", unit, self.missing)
        if numbers.strays.any() or _has_codes(words, numbers.values):
            return None
        return numbers.values


def _all_carry(words: pa.Array, unit: str) -> bool:
    bare = words.filter(pc.invert(pc.match_substring(words, unit)))
    return bool(cells.among(pc.utf8_trim_whitespace(bare), cells.GAPS).all())


def _has_codes(words: pa.Array, values: np.ndarray) -> bool:
    if (np.abs(values - np.rint(values)) > 0).any():
        return False
    words = pc.utf8_trim_whitespace(words)
    suspect = cells.flags(pc.starts_with(words, "0")) | (np.abs(values) >= 9e15)
    return numerals.is_code(pc.unique(words.filter(suspect)))


def _blocks(file: TextFile, dialect: Dialect) -> Iterator[tuple[str, int]]:
    """The text below the header in pieces of whole rows, each with its first line's number."""
    line, skip, held = dialect.skipped + 1, dialect.skipped, ""
    for block in file.blocks(max(BLOCK, len(dialect.header) * _BLOCK_PER_COLUMN)):
        if skip:
            *above, block = (block if block.endswith("\n") else block + "\n").split("\n", skip)
            skip -= len(above)
        held += block
        # An odd number of quotes may mean that the piece ends inside a cell.
        if '"' not in held or held.count('"') % 2 == 0 or len(held) > limits.MAX_LINE_BYTES:
            yield held, line
            line, held = line + held.count("\n"), ""
    if held:
        yield held, line


def _plan(sample: list[pa.Array], dialect: Dialect, request: Request) -> _Plan:
    options = request.options
    texts = [cells.from_strings(words[:2000]).without(options.missing) for words in sample]
    votes = [numerals.evidence(text) for text in texts]
    mark = options.decimal or numerals.settle(votes, dialect.separator)
    if not options.decimal and {".", ","} <= set(votes):
        return _Plan({})
    units = {}
    for position, (name, text) in enumerate(
        zip(names.distinct(dialect.header), texts, strict=True)
    ):
        numbers = numerals.read(text, mark or ".")
        if request.numeric(name) and not numbers.strays.any() and np.isfinite(numbers.values).any():
            units[position] = numbers.unit
    plan = _Plan(units, mark, options.missing)
    sound = {at: unit for at, unit in units.items() if plan.read(at, sample[at]) is not None}
    return _Plan(sound, mark, options.missing)


def _in_order(
    blocks: Iterator[tuple[str, int]], dialect: Dialect, plan: _Plan, positions: Collection[int]
) -> Iterator[dict[int, Column | None]]:
    """Each block's columns, converted on threads that stay only a little ahead."""

    def convert(block: str, line: int) -> dict[int, Column | None]:
        with np.errstate(invalid="ignore"):
            words = split(block, dialect, line)
            return {position: plan.read(position, words[position]) for position in positions}

    with ThreadPoolExecutor(_THREADS) as pool:
        waiting: deque[Future[dict[int, Column | None]]] = deque()
        for block, line in blocks:
            waiting.append(pool.submit(convert, block, line))
            if len(waiting) > _THREADS:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def _gather(parts: Iterator[dict[int, Column | None]], dialect: Dialect) -> dict[int, Column]:
    """Whole columns, less those that failed as numbers."""
    # A bytearray grows in place, so the numbers are never held twice.
    numbers: dict[int, bytearray] = {}
    texts: dict[int, list[Text]] = {}
    failed, rows = set(), 0
    for part in parts:
        for position, column in part.items():
            if column is None:
                failed.add(position)
            elif isinstance(column, Text):
                texts.setdefault(position, []).append(column)
            else:
                numbers.setdefault(position, bytearray()).extend(column.data)
        rows += max(0 if column is None else len(column) for column in part.values())
        limits.check_shape(rows, len(dialect.header), dialect.name)
    columns = {position: cells.join(texts.pop(position)) for position in list(texts)}
    return columns | {at: np.frombuffer(data) for at, data in numbers.items() if at not in failed}


def _read_columns(file: TextFile, dialect: Dialect, request: Request) -> tuple[list[Column], _Plan]:
    positions = range(len(dialect.header))
    blocks = _blocks(file, dialect)
    first = list(islice(blocks, 2))
    sample = split(first[0][0], dialect, first[0][1])
    if len(first) == 1:
        return [cells.from_strings(words) for words in sample], _Plan({})
    with np.errstate(invalid="ignore"):
        plan = _plan(sample, dialect, request)
    del sample
    found = _gather(_in_order(chain(first, blocks), dialect, plan, positions), dialect)
    if again := [position for position in positions if position not in found]:
        found |= _gather(_in_order(_blocks(file, dialect), dialect, _Plan({}), again), dialect)
    return [found[position] for position in positions], plan


def _line_of(file: TextFile, dialect: Dialect, row: int) -> str:
    for block, line in _blocks(file, dialect):
        count = len(split(block, dialect, line)[0])
        if row < count:
            start, _ = next(islice(records(block, dialect, line), row, None))
            break
        row -= count
    return f"line {start:,} of {file.name}"


def read_delimited(file: TextFile, head: str, size: int, request: Request) -> Table:
    """Read a text file of `size` bytes whose first lines are `head`."""
    dialect = sniff(head, file.name, request)
    width = len(dialect.header)
    per_byte = (head.count(dialect.separator) + head.count("\n")) / len(head.encode())
    limits.check_shape(int(size * per_byte / width), width, file.name)
    columns, plan = _read_columns(file, dialect, request)
    labels = names.distinct(dialect.header)
    units = {labels[at]: u for at, u in plan.units.items() if not isinstance(columns[at], Text)}
    table = Table(
        file.name,
        dialect.header,
        dict(zip(labels, columns, strict=True)),
        lambda row: _line_of(file, dialect, row),
        {
            "format": "text",
            "encoding": file.encoding or "utf-8",
            "separator": dialect.separator,
            "header_line": dialect.skipped,
            "decimal": plan.mark if units else None,
        },
        units=units,
    )
    del columns
    if dialect.titles:
        table.notes.append(f"Skipped {names.counted(dialect.titles, 'line')} above the header.")
    trim(table, request.keep_blank)
    return table
