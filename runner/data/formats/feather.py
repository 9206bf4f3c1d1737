"""Read Feather, which is Arrow's own format, as a file or as a stream."""

import struct
import warnings
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from runner.data import limits
from runner.data.formats.arrow import SizeCounter, index_names, table_of
from runner.data.formats.streams import damage_named
from runner.data.table import RawTable

_FAULTS = (pa.ArrowException, ValueError, KeyError, TypeError, struct.error)
_DICTIONARY_BATCH, _RECORD_BATCH = 2, 3


class _FlatBuffer:
    """A table in Arrow's metadata, whose fields are numbered by Message.fbs and File.fbs.

    Arrow decompresses a whole batch at once, and doesn't tell beforehand how large it will be.
    """

    def __init__(self, data: pa.Buffer, pointer: int = 0) -> None:
        self.data = data
        self.start = pointer + self._read("<I", pointer)

    def _read(self, layout: str, at: int) -> int:
        return int(struct.unpack_from(layout, self.data, at)[0])

    def _position(self, field: int) -> int | None:
        index = self.start - self._read("<i", self.start)
        if 4 + 2 * field >= self._read("<H", index):
            return None
        return self.start + offset if (offset := self._read("<H", index + 4 + 2 * field)) else None

    def number(self, field: int, layout: str) -> int:
        return 0 if (at := self._position(field)) is None else self._read(layout, at)

    def table(self, field: int) -> "_FlatBuffer | None":
        return None if (at := self._position(field)) is None else _FlatBuffer(self.data, at)

    def structs(self, field: int, layout: str) -> list[tuple[int, ...]]:
        if (at := self._position(field)) is None:
            return []
        at += self._read("<I", at)
        length = self._read("<I", at) * struct.calcsize(layout)
        return list(struct.iter_unpack(layout, self.data[at + 4 : at + 4 + length]))


def _messages(content: pa.Buffer, is_stream: bool) -> Iterator[pa.ipc.Message]:
    if is_stream:
        yield from pa.ipc.MessageReader.open_stream(content)
        return
    (length,) = struct.unpack("<I", content[-10:-6])
    footer = _FlatBuffer(content[-10 - length : -10])
    for offset, _, _ in footer.structs(2, "<qi4xq") + footer.structs(3, "<qi4xq"):
        yield pa.ipc.read_message(content[offset:])


def _decompressed_size(batch: _FlatBuffer, body: pa.Buffer) -> int:
    """Each compressed buffer starts with its full length, or with -1 if it is stored as it is."""
    if batch.table(3) is None:
        return len(body)
    buffers = [(offset, length) for offset, length in batch.structs(2, "<qq") if length]
    return sum(max(struct.unpack_from("<q", body, at)[0], length) for at, length in buffers)


def _check_declared(content: pa.Buffer, is_stream: bool, columns: int, name: str) -> None:
    rows = values = size = 0
    for message in _messages(content, is_stream):
        about = _FlatBuffer(message.metadata)
        kind, batch = about.number(1, "<B"), about.table(2)
        if batch and kind == _DICTIONARY_BATCH:
            batch = batch.table(1)
        elif batch and kind == _RECORD_BATCH:
            limits.check_shape(rows := rows + batch.number(0, "<q"), columns, name)
            values += max((length for length, _ in batch.structs(1, "<qq")), default=0)
        else:
            continue
        size += _decompressed_size(batch, message.body or b"") if batch else 0
        limits.check_bytes(size, name)
        limits.check_values(values, name)


def _read_version_1(path: Path) -> pa.Table:
    """What R's feather package writes. It has no compression."""
    from pyarrow import feather

    limits.check_bytes(path.stat().st_size, path.name)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return feather.read_table(path)


def _read(path: Path) -> pa.Table:
    with pa.memory_map(str(path)) as file:
        content = file.read_buffer()
    if content[:4].to_pybytes() == b"FEA1":
        return _read_version_1(path)
    is_stream = content[:6].to_pybytes() != b"ARROW1"
    reader = pa.ipc.open_stream(content) if is_stream else pa.ipc.open_file(content)
    _check_declared(content, is_stream, len(reader.schema), path.name)
    return reader.read_all()


def read_feather(path: Path) -> RawTable:
    with damage_named(path.name, *_FAULTS):
        stored = _read(path)
        limits.check_shape(stored.num_rows, stored.num_columns, path.name)
        stored.validate(full=True)  # Arrow takes the offsets in a file on trust.
        counter = SizeCounter(path.name)
        for column in stored.columns:
            counter.add(column)
        table = table_of(path.name, "feather", zip(stored.schema, stored.columns, strict=True))
        table.index = index_names(stored.schema)
    return table
