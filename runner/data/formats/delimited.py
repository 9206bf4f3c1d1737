"""Read CSV and its relatives.

A small file is split into text cells and typed later. A large one would take several times its
table's memory as text, so columns that hold only numbers in its first block are turned into
numbers block by block. A column that later proves to hold anything else is read again as text,
so the result is the same either way.
"""

from collections import deque
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runner.data import cells, limits, names
from runner.data.cells import Column, Text
from runner.data.formats import lines
from runner.data.formats.dialect import Dialect, sniff
from runner.data.formats.lines import Block
from runner.data.formats.streams import TextFile
from runner.data.formats.trim import trim
from runner.data.kinds import numerals
from runner.data.table import RawTable, ReadRequest
from runner.errors import DataError
from runner.wording import counted

_MOST_THREADS = 4
_WIDE = 500
_WORDS = pa.dictionary(pa.int32(), cells.STRING)

_Parts = dict[int, Column | None]


@dataclass(frozen=True)
class _Plan:
    units: dict[int, str] = field(default_factory=dict)
    """The columns that are read as numbers, by position, each with its sign or unit."""
    plain: Collection[int] = ()
    """Those that Arrow can convert as it splits."""
    mark: str | None = None
    missing: Collection[str] = ()

    def types(self, width: int) -> pa.csv.ConvertOptions:
        types = dict.fromkeys(range(width), _WORDS) | dict.fromkeys(self.units, cells.STRING)
        types |= dict.fromkeys(self.plain, pa.float64())
        # Arrow builds a table of these words for each column, 40 kB apiece. A block that holds a
        # word left out is merely read as text.
        gaps = (*cells.MISSING_WORDS, *self.missing) if width <= _WIDE else ("", *self.missing)
        return pa.csv.ConvertOptions(
            column_types={str(position): kind for position, kind in types.items()},
            null_values=[pad + word for word in gaps for pad in ("", " ")],
            decimal_point=self.mark or ".",
        )

    def read(self, position: int, words: pa.Array) -> Column | None:
        """One block of a column; None if it was to be numbers and is not."""
        if position not in self.units:
            encoded = words.dictionary_encode()
            codes = encoded.indices.to_numpy().astype(cells.code_type(len(encoded.dictionary)))
            return Text(encoded.dictionary, codes)  # Trimmed once the column is whole.
        if words.type == pa.float64():
            return words.to_numpy(zero_copy_only=False)
        unit = self.units[position]
        if (self.mark is None and numerals.contains(words, ".,")) or not _all_carry(words, unit):
            return None
        numbers = numerals.parse(words, self.mark or ".", unit, self.missing)
        if numbers.strays.any() or numerals.are_codes(words, numbers.values):
            return None
        return numbers.values


def _all_carry(words: pa.Array, unit: str) -> bool:
    if not unit:
        return True
    bare = words.filter(pc.invert(pc.match_substring(words, unit)))
    return bool(cells.among(pc.utf8_trim_whitespace(bare), cells.MISSING_WORDS).all())


def _plan(block: Block, dialect: Dialect, request: ReadRequest) -> _Plan:
    settings = request.settings
    sample = lines.split(block, dialect)
    texts = [cells.from_strings(words).without(settings.missing) for words in sample]
    votes = [numerals.evidence(text) for text in texts]
    mark = settings.decimal or numerals.settle(votes, dialect.separator)
    if not settings.decimal and {".", ","} <= set(votes):
        return _Plan()
    units, plain = {}, set()
    for position, name in enumerate(names.distinct(dialect.header)):
        text = texts[position]
        if not request.numeric(name) or (mark is None and numerals.contains(text.words, ".,")):
            continue
        numbers = numerals.read(text, mark or ".")
        if numbers.strays.any() or np.isnan(numbers.values).all():
            continue
        if not numerals.are_codes(text.words, numbers.values):
            units[position] = numbers.unit
            grouped = numerals.contains(text.words, numerals.separators(mark or "."))
            if not (numbers.unit or grouped or numerals.are_whole(numbers.values)):
                plain.add(position)
    return _Plan(units, plain, mark, settings.missing)


def _converted(
    blocks: Iterator[Block], dialect: Dialect, plan: _Plan, positions: Collection[int]
) -> Iterator[_Parts]:
    """Each block's columns in order, from threads that stay only a little ahead."""
    types, threads = plan.types(len(dialect.header)), min(pa.cpu_count(), _MOST_THREADS)

    def convert(block: Block) -> _Parts:
        words = lines.split(block, dialect, types)
        return {position: plan.read(position, words[position]) for position in positions}

    with ThreadPoolExecutor(max(2, threads)) as pool:
        waiting: deque[Future[_Parts]] = deque()
        for block in blocks:
            waiting.append(pool.submit(convert, block))
            if len(waiting) > max(2, threads):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def _gather(parts: Iterator[_Parts], dialect: Dialect) -> dict[int, Column]:
    """Whole columns, less those that failed as numbers."""
    numbers: dict[int, bytearray] = {}  # These grow in place, so nothing is held twice.
    texts: dict[int, list[Text]] = {}
    failed, rows = set(), 0
    for part in parts:
        rows += max(0 if column is None else len(column) for column in part.values())
        limits.check_shape(rows, len(dialect.header), dialect.name)
        for position, column in part.items():
            if column is None:
                failed.add(position)
            elif isinstance(column, Text):
                texts.setdefault(position, []).append(column)
            else:
                numbers.setdefault(position, bytearray()).extend(column.data)
    columns: dict[int, Column] = {at: np.frombuffer(numbers[at]) for at in numbers.keys() - failed}
    for position in list(texts):
        pa.default_memory_pool().release_unused()
        columns[position] = cells.join(texts.pop(position))
    return columns


def _read_columns(
    file: TextFile, dialect: Dialect, request: ReadRequest
) -> tuple[list[Column], _Plan]:
    positions = range(len(dialect.header))
    blocks = lines.blocks(file, dialect)
    first = list(islice(blocks, 2))
    if not first:
        raise DataError(f"{file.name} has a header but no rows.")
    if len(first) == 1:
        return [cells.from_strings(words) for words in lines.split(first[0], dialect)], _Plan()
    plan = _plan(next(lines.blocks(file, dialect, share=1 / 16)), dialect, request)
    found = _gather(_converted(chain(first, blocks), dialect, plan, positions), dialect)
    if again := [position for position in positions if position not in found]:
        parts = _converted(lines.blocks(file, dialect), dialect, _Plan(), again)
        found |= _gather(parts, dialect)
    return [found[position] for position in positions], plan


def read_delimited(file: TextFile, head: str, size: int, request: ReadRequest) -> RawTable:
    """Read a text file of `size` bytes whose first lines are `head`."""
    dialect = sniff(head, file.name, request)
    width = len(dialect.header)
    per_byte = (head.count(dialect.separator) + head.count("\n")) / len(head.encode())
    limits.check_shape(int(size * per_byte / width), width, file.name)
    columns, plan = _read_columns(file, dialect, request)
    labels = names.distinct(dialect.header)
    units = {labels[at]: u for at, u in plan.units.items() if not isinstance(columns[at], Text)}
    table = RawTable(
        file.name,
        dialect.header,
        dict(zip(labels, columns, strict=True)),
        lambda row: lines.line_of(file, dialect, row),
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
        table.notes.append(f"Skipped {counted(dialect.titles, 'line')} above the header.")
    trim(table, request.keep_blank)
    return table
