"""Split a text file's lines into cells.

Arrow does it wherever the rows are even and well quoted. It is lenient about quotes and can't name
a line, so any other batch goes through a strict pass that reads it or says where it is wrong.
"""

import codecs
import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, islice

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

BATCH = 3 * 2**20
_BATCH_PER_COLUMN = 1536
_MOST_TITLES = 4


@dataclass(frozen=True)
class Batch:
    """Whole rows of a file, each with its line feed."""

    file: TextFile
    data: bytes
    lines: range


def batches(file: TextFile, dialect: Dialect, share: float = 1) -> Iterator[Batch]:
    """The rows below the header, a few megabytes (or a `share` of that) at a time."""
    size = int(share * max(BATCH, len(dialect.header) * _BATCH_PER_COLUMN))
    skip, line, held = dialect.skipped, dialect.skipped + 1, b""
    for piece in file.pieces(size):
        *above, piece = piece.split(b"\n", skip)
        skip -= len(above)
        held += piece
        if len(held) > size / 2 and (end := _end_of_rows(held, dialect.separator)):
            rows, held = held[:end], held[end:]
            yield Batch(file, rows, range(line, line := line + _count(rows, "\n")))
    if held:
        yield Batch(file, held, range(line, line + _count(held, "\n")))


def _end_of_rows(data: bytes, separator: str) -> int:
    """The last line end that is in no quoted cell."""
    end = len(data)
    while (opened := _open_quote(data, end, separator)) is not None:
        end = data.rfind(b"\n", 0, opened) + 1
    # Past the limit, the quote is never closed, which the strict pass will say.
    return end if len(data) - end <= limits.MAX_LINE_BYTES else len(data)


def _open_quote(data: bytes, end: int, separator: str) -> int | None:
    """Where the quoted cell starts that is still open at `end`, if one is.

    A quote that is not at the start of a cell closes one or is an inch sign. Either way no cell is
    open after it, so the search goes back only that far.
    """
    starts_cell = (separator + ("\t" if separator == " " else "") + "\n").encode()
    last, is_open = None, False
    while (stop := data.rfind(b'"', 0, end) + 1) > 0:
        end = stop - 1
        while end and data[end - 1] == ord('"'):
            end -= 1
        if (stop - end) % 2 == 0:  # A quote inside a cell, or an empty cell.
            continue
        before = end
        while before and data[before - 1] == ord(" ") and separator != " ":
            before -= 1
        is_first = not before or (before == 3 and data.startswith(codecs.BOM_UTF8))
        if not is_first and data[before - 1] not in starts_cell:
            break
        last, is_open = end if last is None else last, not is_open
    return last if is_open else None


def _count(data: bytes, letter: str) -> int:
    """As `bytes.count`, but several times quicker, and other threads can run meanwhile."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(letter)))


def count_rows(batch: Batch, dialect: Dialect) -> int:
    """Quickly, and on the low side where the lines are uneven."""
    codes = np.frombuffer(batch.data, np.uint8)
    if b'"' in batch.data:
        codes = codes[~np.logical_xor.accumulate(codes == ord('"'))]
    ends = int(np.count_nonzero(codes == ord("\n")))
    if (between := len(dialect.header) - 1) and dialect.separator != " ":
        return min(ends, int(np.count_nonzero(codes == ord(dialect.separator))) // between)
    return ends


def split(
    batch: Batch, dialect: Dialect, typed: pa.csv.ConvertOptions | None = None
) -> tuple[Sequence[int], list[pa.Array]]:
    """The line on which each row starts, and the columns: as `typed` if they fit, or as text."""
    quote = b'"' in batch.data and '"'
    data = _well_quoted(batch.data, dialect.separator) if quote else batch.data
    if dialect.separator == " " or data is None:
        return _split_strictly(batch, dialect)
    labels = [str(position) for position in range(len(dialect.header))]
    try:
        table = pa.csv.read_csv(
            pa.BufferReader(data),
            pa.csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=labels),
            pa.csv.ParseOptions(delimiter=dialect.separator, quote_char=quote),
            typed
            or pa.csv.ConvertOptions(column_types=dict.fromkeys(labels, STRING), null_values=[]),
        )
    except pa.ArrowInvalid:
        return split(batch, dialect) if typed else _split_strictly(batch, dialect)
    lines = batch.lines if len(table) == len(batch.lines) else _row_starts(batch)
    return lines, [one.chunk(0) if one.num_chunks == 1 else one.combine_chunks() for one in table]


def _row_starts(batch: Batch) -> list[int]:
    """The lines that are not empty and don't start inside a quoted cell."""
    texts = batch.data.splitlines()
    quotes = accumulate((text.count(b'"') for text in texts[:-1]), initial=0)
    numbered = zip(batch.lines, texts, quotes, strict=True)
    return [number for number, text, above in numbered if text and above % 2 == 0]


def _well_quoted(data: bytes, separator: str) -> memoryview | None:
    """The lines, if all quotes are at a cell's edges. A space before a quoted cell moves inside."""
    codes = np.frombuffer(data, np.uint8)  # Before the first byte comes the last, a line feed.
    quotes = np.flatnonzero(codes == ord('"'))
    before, after = quotes[::2] - 1, quotes[1::2] + 1
    padded = codes[before] == ord(" ")
    beside = codes[before - padded].tobytes() + codes[after].tobytes()
    if len(quotes) % 2 or beside.translate(None, f'{separator}\r\n"'.encode()):
        return None
    if len(spaces := before[padded]):
        codes = codes.copy()
        codes[spaces], codes[spaces + 1] = ord('"'), ord(" ")
    return codes.data


def _split_strictly(batch: Batch, dialect: Dialect) -> tuple[Sequence[int], list[pa.Array]]:
    width = len(dialect.header)
    named = max((at + 1 for at, name in enumerate(dialect.header) if name.strip()), default=1)
    lines, cells, aside = [], [], False
    rows = _rows(batch.file.decode(batch.data), batch.lines.start, dialect)
    for line, row in rows:
        if aside := len(row) != width and _is_aside(row, width, aside):
            continue
        if len(row) < named or "".join(row[width:]).strip():
            if not (block := _next_block(line, row, rows, dialect)):
                raise _uneven(row, named, f"line {line:,} of {dialect.name}")
            *titles, (line, row) = block
            for number, title in titles:
                lines.append(number)
                cells += [" ".join(title), *[""] * (width - 1)]
        lines.append(line)
        cells += row[:width] + [""] * (width - len(row))
    return lines, [pa.array(cells[position::width], STRING) for position in range(width)]


def _next_block(
    line: int, row: list[str], rows: Iterator[tuple[int, list[str]]], dialect: Dialect
) -> list[tuple[int, list[str]]]:
    """If this row is a title: it and any further ones, and the repeated header below them."""
    header, block = [name.strip() for name in dialect.header if name.strip()], []
    for number, cells in chain([(line, row)], islice(rows, _MOST_TITLES)):
        filled = [cell.strip() for cell in cells if cell.strip()]
        block += [(number, cells)] if filled else []
        if filled == header:
            return block
        has_values = any(cell[0].isdigit() for cell in filled)
        if len(filled) > 1 and (dialect.separator != " " or has_values):
            break
    return []


def _rows(text: str, first: int, dialect: Dialect) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the line on which it starts."""
    if '" ' in text and dialect.separator != " ":  # `csv` refuses spaces after a closing quote.
        mark = re.escape(dialect.separator)
        text = re.sub(rf'(?<![^\n{mark}])( *"[^"]*(?:""[^"]*)*") *(?![^\n{mark}])', r"\1", text)
    reader, line = reader_of(text, dialect.separator, strict=True), first
    try:
        for row in reader:
            yield line, row
            line = first + reader.line_num
    except csv.Error as error:
        raise DataError(
            f"A quote is opened on line {line:,} of {dialect.name} and not properly closed.",
            'Check that the file is complete. Inside a quoted cell, write a quote twice: "".',
        ) from error


def _uneven(row: Sequence[str], width: int, where: str) -> DataError:
    found = listed(map(names.quoted, row))
    return DataError(
        f"The header has {width:,} cells, but {where} has {len(row):,}: {found}.",
        "Put quotes around a cell that holds the separator, or set dataset.separator."
        if len(row) > width
        else "Complete or remove the line. If it is the last one, the file may be cut short.",
    )


def _is_aside(row: Sequence[str], width: int, after_aside: bool) -> bool:
    """Whether a line of the wrong width is blank or a remark, rather than a broken row."""
    if not "".join(row).strip() or (after_aside and len(row) == 1 and " " in row[0]):
        return True
    return len(row) < width and bool(REMARK.match(row[0]))
