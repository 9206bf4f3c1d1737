"""Split lines into cells: with Arrow where that is safe, else with the `csv` module."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.csv

from runner.data import limits, names
from runner.data.cells import STRING
from runner.data.formats.dialect import Dialect, reader_of
from runner.data.formats.streams import TextFile
from runner.data.formats.trim import REMARK
from runner.errors import DataError
from runner.wording import listed

BLOCK = 4 * 2**20
_BLOCK_PER_COLUMN = 4096


@dataclass(frozen=True)
class Block:
    file: TextFile
    start: int
    """How many bytes of the file's content come before it."""
    data: bytes
    """Whole rows, each with its line end."""

    def line(self, offset: int) -> str:
        """Name its line number `offset`. The file is read again, as only a message needs this."""
        left, line = self.start, offset + 1
        for piece in self.file.blocks(BLOCK):
            before, left = piece[:left], left - len(piece)
            line += before.count(b"\n")
            if b"\r" in before:
                line += before.count(b"\r") - before.count(b"\r\n")
            if left <= 0:
                break
        return f"line {line:,} of {self.file.name}"


def blocks(file: TextFile, dialect: Dialect, share: float = 1) -> Iterator[Block]:
    """The rows below the header, a few megabytes (or a `share` of that) at a time."""
    end, skip, held = 0, dialect.skipped, b""
    for data in file.blocks(int(share * max(BLOCK, len(dialect.header) * _BLOCK_PER_COLUMN))):
        if not data.endswith(b"\n"):
            data = data.removesuffix(b"\x1a") + b"\n"  # DOS programs end a file with Ctrl-Z.
        end += len(data)
        if skip:
            *above, data = re.split(rb"\r\n?|\n", data, maxsplit=skip)
            skip -= len(above)
        held += data
        cut = _end_of_rows(held)
        if len(held) - cut > limits.MAX_LINE_BYTES:  # The odd quote is a mere inch sign.
            cut = len(held)
        if cut:
            yield Block(file, end - len(held), held[:cut])
        held = held[cut:]
    if held:
        yield Block(file, end - len(held), held)


def _end_of_rows(data: bytes) -> int:
    """The last line end that has an even number of quotes before it, and so is in no cell."""
    end, inside = len(data), b'"' in data and _count(data, '"') % 2 == 1
    while inside:
        start = data.rfind(b"\n", 0, data.rfind(b'"', 0, end)) + 1
        end, inside = start, data.count(b'"', start, end) % 2 == 0
    return end


def line_of(file: TextFile, dialect: Dialect, row: int) -> str:
    """Where a row starts. The file is read again, as this is needed only for a message."""
    for block in blocks(file, dialect):
        rows = len(split(block, dialect)[0])
        if row < rows:
            return block.line(list(records(block, dialect))[row][0])
        row -= rows
    raise DataError(f"{file.name} changed while it was being read.")


def _is_aside(row: Sequence[str], width: int, after_aside: bool) -> bool:
    """Whether a line of the wrong width is blank or a remark, rather than a broken row."""
    if not "".join(row).strip() or (after_aside and len(row) == 1 and " " in row[0]):
        return True
    return len(row) < width and bool(REMARK.match(row[0]))


def records(block: Block, dialect: Dialect) -> Iterator[tuple[int, list[str]]]:
    """Each row with its first line in the block. Slow, but it can say what is wrong and where."""
    separator, width = dialect.separator, len(dialect.header)
    named = max((at + 1 for at, name in enumerate(dialect.header) if name.strip()), default=1)
    text = block.file.decode(block.data)
    if '" ' in text and separator != " ":
        mark = re.escape(separator)
        cell = rf'(?<![^\n{mark}])( *"[^"]*(?:""[^"]*)*") *(?![^\n{mark}])'
        text = re.sub(cell, r"\1", text)
    reader, start = reader_of(text, separator, strict=True), 0
    aside = False
    try:
        for row in reader:
            aside = len(row) != width and _is_aside(row, width, aside)
            if len(row) == width:
                yield start, row
            elif not aside:
                if len(row) < named or "".join(row[width:]).strip():
                    raise _uneven(row, named, block.line(start))
                yield start, (row + [""] * width)[:width]
            start = reader.line_num
    except csv.Error as error:
        raise DataError(
            f"A quote is opened on {block.line(start)} and not properly closed.",
            'Check that the file is complete. Inside a quoted cell, write a quote twice: "".',
        ) from error


def _uneven(row: Sequence[str], width: int, where: str) -> DataError:
    return DataError(
        f"The header has {width:,} cells, but {where} has {len(row):,}: "
        f"{listed(map(names.quoted, row))}.",
        "Put quotes around a cell that holds the separator, or set dataset.separator."
        if len(row) > width
        else "Complete or remove the line. If it is the last one, the file may be cut short.",
    )


def _count(data: bytes, letter: str) -> int:
    """As `bytes.count`, but several times quicker, and other threads can run meanwhile."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(letter)))


def split(
    block: Block, dialect: Dialect, typed: pa.csv.ConvertOptions | None = None
) -> list[pa.Array]:
    """The block's cells, column by column: in the types asked for if they fit, or else as text."""
    width = len(dialect.header)
    if (data := _safe_for_arrow(block.data, dialect.separator)) is not None:
        types = {str(position): STRING for position in range(width)}
        text = pa.csv.ConvertOptions(column_types=types, null_values=[])
        for settings in filter(None, (typed, text)):
            if (columns := _arrow_split(data, dialect, settings)) is not None:
                return columns
    cells = [cell for _, row in records(block, dialect) for cell in row]
    return [pa.array(cells[position::width], STRING) for position in range(width)]


def _safe_for_arrow(data: bytes, separator: str) -> bytes | None:
    """The lines, unless Arrow's lenient way with quotes could hide a fault in them."""
    if separator == " ":
        return None
    if b'"' not in data:
        return data
    codes = np.frombuffer(b"\n" + data, np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    if len(quotes) % 2:
        return None
    opening, closing, edges = quotes[::2], quotes[1::2], list(f'{separator}\r\n"'.encode())
    padded = codes[opening - 1] == ord(" ")
    if not np.isin(codes[opening - 1 - padded], edges).all():
        return None
    if not np.isin(codes[closing + 1], edges).all():
        return None
    return np.delete(codes, opening[padded] - 1)[1:].tobytes() if padded.any() else data


def _arrow_split(
    data: bytes, dialect: Dialect, settings: pa.csv.ConvertOptions
) -> list[pa.Array] | None:
    width = len(dialect.header)
    labels = [str(position) for position in range(width)]

    try:
        table = pa.csv.read_csv(
            pa.BufferReader(data),
            pa.csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=labels),
            pa.csv.ParseOptions(
                delimiter=dialect.separator,
                quote_char=b'"' in data and '"',
                newlines_in_values=b'"' in data,
            ),
            settings,
        )
    except pa.ArrowInvalid:
        return None
    return [
        column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table
    ]
