"""Read Weka's ARFF, dense or sparse, and KEEL's variant of it.

liac-arff reads the rows, as SciPy's reader takes neither text nor sparse rows. It knows no dates
and none of KEEL's additions, so it is given a plainer header.
"""

import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import arff as liac
import numpy as np
import pandas as pd
import pyarrow as pa

from runner.data import cells, limits, names
from runner.data.cells import Column, Text
from runner.data.formats.streams import TextFile
from runner.data.table import RawTable
from runner.errors import DataError

_PIECE = 2**21
_CELLS_AT_ONCE = 2**20
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_BEFORE_COMMENT = re.compile(rf"""(?:{_QUOTED}|[^%])*+""")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_NUMERIC = re.compile(r"(numeric|real|integer)\s*([\[(].*)?", re.IGNORECASE)
_ROW = re.compile(rb"^[ \t]*[^\s%@]", re.MULTILINE)
_DATE_PARTS = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d",
    "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "SSS": "%f",
    "a": "%p",
}  # fmt: skip
_CAUSES = {
    liac.BadDataFormat: "doesn't have one value for each attribute",
    liac.BadNominalValue: "has a value that its attribute doesn't declare",
    liac.BadNumericalValue: "has text where a number is declared",
}


@dataclass(frozen=True)
class _Attribute:
    name: str
    type: str
    """NUMERIC, STRING, or the levels in braces."""
    date_format: str | None = None
    """As Java writes it."""


class _Lines:
    """A file's lines without comments and blank ones. It knows which was the last."""

    def __init__(self, file: TextFile) -> None:
        self.name, self.number, self.text = file.name, 0, ""
        pieces = (file.decode(piece).split("\n")[:-1] for piece in file.pieces(_PIECE))
        self._all = enumerate(chain.from_iterable(pieces), 1)

    def __iter__(self) -> Iterator[str]:
        for self.number, line in self._all:  # noqa: B020
            if "%" in line and (before := _BEFORE_COMMENT.match(line)):
                line = before[0]
            if line := line.strip():
                self.text = line
                yield line

    def error(self, cause: str, remedy: str = "Correct or remove the line.") -> DataError:
        where = f"Line {self.number:,} of {self.name}"
        return DataError(f"{where} {cause}: {names.quoted(self.text)}.", remedy)


def _unquoted(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if re.fullmatch(_QUOTED, text) else text


def _attribute(lines: _Lines) -> _Attribute:
    if not (found := _ATTRIBUTE.fullmatch(lines.text)):
        raise lines.error("is not an attribute with a name and a type")
    name, kind = _unquoted(found[1]), found[2]
    word, *rest = kind.split(maxsplit=1)
    if kind.startswith("{"):
        return _Attribute(name, kind.replace("\t", " "))
    if _NUMERIC.fullmatch(kind):
        return _Attribute(name, "NUMERIC")
    if word.lower() in ("string", "date"):
        return _Attribute(name, "STRING", _unquoted(rest[0]) if rest else None)
    raise lines.error(
        "has a type that is not read", "The types are numeric, string, date and {a, b, ...}."
    )


def _header(lines: _Lines) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for line in lines:
        keyword = line.split()[0].lower()
        if keyword == "@data" and attributes:
            return attributes
        if keyword == "@attribute":
            attributes.append(_attribute(lines))
        elif keyword not in ("@relation", "@inputs", "@input", "@outputs", "@output"):
            raise lines.error("is not part of an ARFF header")
    raise DataError(f"{lines.name} has no @data line, so it may be cut short.")


def _rows(lines: _Lines, width: int, numbers: array) -> Iterator[str]:
    """As liac-arff takes them. Each one's line is added to `numbers`."""
    for line in lines:
        numbers.append(lines.number)
        if width > 1 and "," not in line and not line.startswith("{"):
            line = ",".join(re.findall(rf"{_QUOTED}|\S+", line))
        line = line.replace("<null>", "?")
        if " ," in line or "\t," in line:
            line = re.sub(rf"({_QUOTED})|\s+(?=,)", r"\1", line)
        yield line


def _decode(attributes: Sequence[_Attribute], rows: Iterator[str]) -> dict[str, Any]:
    first = list(islice(rows, 1))
    declared = (f"@attribute a{at} {one.type}" for at, one in enumerate(attributes))
    form = liac.LOD_GEN if first and first[0].startswith("{") else liac.DENSE_GEN
    return liac.load(chain(["@relation r"], declared, ["@data"], first, rows), return_type=form)


def _columns(rows: list[Any], kinds: Sequence[Any]) -> list[Column]:
    """What a sparse row leaves out is 0, or the first level."""
    if isinstance(rows[0], dict):
        zeros = [0.0 if k == "NUMERIC" else None if k == "STRING" else k[0] for k in kinds]
        values: Any = [[zero] * len(rows) for zero in zeros]
        for position, row in enumerate(rows):
            for at, value in row.items():
                values[at][position] = value
    else:
        values = zip(*rows, strict=True)
    return [
        np.array(own, float)
        if kind == "NUMERIC"
        else cells.from_strings(pa.array(own, cells.STRING))
        for own, kind in zip(values, kinds, strict=True)
    ]


def _as_dates(column: Column, java_format: str | None) -> Column:
    """Dates in another format than these, or with a time zone, are left to the usual rules."""
    if not java_format or not isinstance(column, Text):
        return column
    parts = re.finditer(r"'([^']*)'|([A-Za-z])\2*|.", java_format)
    format = "".join(part[1] or _DATE_PARTS.get(part[0], part[0]) for part in parts)
    try:
        dates = pd.to_datetime(column.words.to_pylist(), format=format).to_numpy(cells.DATE)
    except ValueError:
        return column
    return column.spread(dates, np.datetime64("NaT", "us"))


def _read_columns(lines: _Lines, attributes: list[_Attribute], numbers: array) -> list[Column]:
    try:
        decoded = _decode(attributes, _rows(lines, len(attributes), numbers))
    except (liac.ArffException, ValueError, IndexError) as error:
        raise DataError(
            f"An attribute of {lines.name} has a list of levels that can't be read.",
            "Put quotes around a level that has spaces or commas.",
        ) from error
    kinds, parts = [kind for _, kind in decoded["attributes"]], []
    try:
        while rows := list(islice(decoded["data"], max(_CELLS_AT_ONCE // len(kinds), 256))):
            parts.append(_columns(rows, kinds))
    except (liac.ArffException, ValueError) as error:
        raise lines.error(_CAUSES.get(type(error), "is not a row of ARFF values")) from error
    if not parts:
        raise DataError(f"{lines.name} has a header but no rows.")
    return [cells.join([part.pop(0) for part in parts]) for _ in kinds]


def read_arff(file: TextFile) -> RawTable:
    lines, numbers, rows = _Lines(file), array("q"), 0
    attributes = _header(lines)
    for piece in file.pieces(_PIECE):  # A sparse file can stand for any number of cells.
        rows += len(_ROW.findall(piece))
        limits.check_shape(rows, len(attributes), file.name)
    header = [attribute.name for attribute in attributes]
    how = {"format": "arff", "encoding": file.encoding or "utf-8"}
    table = RawTable(
        file.name, header, {}, lambda row: f"line {numbers[row]:,} of {file.name}", how
    )
    columns = _read_columns(lines, attributes, numbers)
    for name, attribute, column in zip(names.distinct(header), attributes, columns, strict=True):
        table.columns[name] = _as_dates(column, attribute.date_format)
        if attribute.type.startswith("{"):
            table.categories[name] = None
    return table
