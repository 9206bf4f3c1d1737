"""Read the files of Stata, SPSS and SAS, through pyreadstat."""

import codecs
import mmap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from runner.data import cells, limits, names
from runner.data.cells import Column, Text
from runner.data.formats.package_dates import as_dates
from runner.data.formats.streams import EncodingError, damage_named
from runner.data.formats.trial import refuse_if_it_crashes
from runner.data.formats.value_labels import ValueLabels, apply_labels
from runner.data.table import RawTable, ReadRequest, numbered
from runner.errors import DataError
from runner.wording import listed

_READERS: dict[str, Any] = {
    "stata": pyreadstat.read_dta,
    "spss": pyreadstat.read_sav,
    "spss portable": pyreadstat.read_por,
    "sas": pyreadstat.read_sas7bdat,
    "sas transport": pyreadstat.read_xport,
}
_FAULTS = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError)
_PIECE = 2**20
_RECORD = 80
_CELLS_AT_ONCE = 2_000_000
_MOST_PASSES = 5
# Some damaged headers crash ReadStat.
_READ_SPSS_HEADER = """
import pyreadstat
def read(path):
    pyreadstat.read_sav(path, metadataonly=True, output_format="dict")
"""

_Read = Callable[..., tuple[pd.DataFrame, Any]]


@contextmanager
def _errors_named(name: str) -> Iterator[None]:
    try:
        with damage_named(name, *_FAULTS):
            yield
    except UnicodeError as error:
        raise EncodingError(
            f"{name} holds text in an encoding that it doesn't name.",
            "Set it, such as dataset.encoding=cp1252 (Western Windows).",
        ) from error


def _check_transport(path: Path, about: Any) -> None:
    """Such a file doesn't count its rows, so a second table would be read as rows of the first."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        member = b"HEADER RECORD*******MEMB"
        if content.find(member, content.find(member) + 1) > 0:
            raise DataError(f"{path.name} holds several tables.", "Save the one that you need.")
        rows_start = content.find(b"HEADER RECORD*******OBS") + _RECORD
        rest = (len(content) - rows_start) % max(sum(about.variable_storage_width.values()), 1)
        if len(content) % _RECORD or content[len(content) - rest :].strip(b" \0"):
            raise DataError(f"{path.name} is damaged or cut short (its last row is not whole).")


def _longest_text(path: Path) -> int:
    """No text in a Stata file is longer than the longest stretch without a zero byte."""
    longest = since = 0
    with path.open("rb") as file:
        while piece := file.read(_PIECE):
            zeros = np.flatnonzero(np.frombuffer(piece, np.uint8) == 0)
            stretches = np.diff(zeros, prepend=-since, append=len(piece))
            longest, since = max(longest, int(stretches.max())), int(stretches[-1])
    return longest


def _check_shared_texts(read: _Read, about: Any, path: Path) -> None:
    """Stata stores a long text once for all the rows that have it, and pyreadstat copies it."""
    texts = [name for name, kind in about.readstat_variable_types.items() if kind == "string"]
    most = len(texts) * _longest_text(path) if texts else 0
    if most * about.number_rows <= limits.MAX_BYTES:
        return
    size, step = 0, max(limits.MAX_BYTES // 32 // most, 1)
    for first in range(0, about.number_rows, step):
        part, _ = read(usecols=texts, row_offset=first, row_limit=step, output_format="dict")
        size += sum(len(text or "") for column in part.values() for text in column)
        limits.check_bytes(size, path.name)


def _check_size(read: _Read, about: Any, path: Path) -> None:
    rows, columns = about.number_rows, max(about.number_columns, 1)
    limits.check_bytes(path.stat().st_size, path.name)
    limits.check_shape(rows or 0, columns, path.name)
    width = max(sum(about.variable_storage_width.values()), 1)
    if not rows and about.column_names:  # The file doesn't say.
        most = min(limits.MAX_CELLS // columns, limits.MAX_BYTES // width)
        narrowest = min(about.column_names, key=about.variable_storage_width.get)
        rows = len(read(usecols=[narrowest], row_limit=most + 1)[0])
        limits.check_shape(rows, columns, path.name)
    limits.check_bytes((rows or 0) * width, path.name)


def _column(series: pd.Series, about: Any, package: str) -> Column:
    if about.readstat_variable_types[series.name] == "string":
        return cells.from_series(series.astype("str"))
    values = series.to_numpy(dtype=float, na_value=np.nan, copy=True)
    return as_dates(values, package, about.original_variable_types[series.name] or "")


def _labels(about: Any, name: str, column: Column) -> ValueLabels | None:
    """Those of Stata's missing values, such as .a, are left out."""
    is_text = isinstance(column, Text)
    stored = about.variable_value_labels.get(name, {})
    own = {code: label for code, label in stored.items() if isinstance(code, str) == is_text}
    if not own or not (isinstance(column, Text) or column.dtype.kind == "f"):
        return None
    return ValueLabels.of(own, ordered=about.variable_measure.get(name) == "ordinal")


def _read_columns(
    read: _Read, declared: Any, package: str
) -> Iterator[tuple[str, tuple[Column, ValueLabels | None]]]:
    """A large file is read in several passes, as pyreadstat holds each text cell as an object."""
    header = declared.column_names
    passes = min((declared.number_rows or 0) * len(header) // _CELLS_AT_ONCE + 1, _MOST_PASSES)
    for first in range(min(passes, len(header))):
        frame, about = read(usecols=header[first::passes] if passes > 1 else None)
        for name in list(frame.columns):
            column = _column(frame.pop(name), about, package)
            yield name, (column, _labels(about, name, column))


def read_labelled(path: Path, format: str, request: ReadRequest) -> RawTable:
    """A value that the file declares to be missing is missing."""
    read = partial(_READERS[format], path, disable_datetime_conversion=True)
    if (encoding := request.settings.encoding) and format != "spss portable":
        read = partial(read, encoding=codecs.lookup(encoding).name.replace("_", "-"))
    if format == "spss":
        refuse_if_it_crashes(_READ_SPSS_HEADER, [path], "header")
    with _errors_named(path.name):
        _, declared = read(
            metadataonly=True, **({"user_missing": True} if format == "spss" else {})
        )
        _check_size(read, declared, path)
        if format == "sas transport":
            _check_transport(path, declared)
        if format == "stata":
            _check_shared_texts(read, declared, path)
        found = dict(_read_columns(read, declared, format.split()[0]))
    header, labelled = declared.column_names, {}
    table = RawTable(path.name, header, {}, numbered(path.name), {"format": format})
    table.how["encoding"] = encoding
    for name, stored in zip(names.distinct(header), header, strict=True):
        table.columns[name], labels = found.pop(stored)
        if labels:
            labelled[name] = labels
    if coded := listed(map(names.quoted, declared.missing_ranges)):
        table.notes.append(f"The codes that the file declares as missing are missing in {coded}.")
    apply_labels(table, labelled, request)
    return table
