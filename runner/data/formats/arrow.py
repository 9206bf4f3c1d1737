"""Arrow's columns as ours, and the size that they would have if every cell were written out."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from runner.data import cells, limits, names
from runner.data.formats.frames import read_frame
from runner.data.table import RawTable, numbered


class SizeCounter:
    """Adds up the decoded bytes of a file, or of a folder, and stops at the limit."""

    def __init__(self, name: str) -> None:
        self.name, self.bytes = name, 0

    def add(self, column: pa.ChunkedArray) -> None:
        for chunk in column.chunks:
            self.bytes += int(_sizes(chunk).sum())
            limits.check_bytes(self.bytes, self.name)


def _sizes(array: pa.Array) -> np.ndarray:
    """The bytes of each cell, found without writing out a value that is stored once for many."""
    kind, is_a = array.type, pa.types
    if not len(array):
        return np.zeros(0)
    if isinstance(kind, pa.BaseExtensionType):
        return _sizes(array.storage)
    if is_a.is_dictionary(kind):
        codes = array.indices.cast(pa.int64()).fill_null(-1).to_numpy()
        return np.append(_sizes(array.dictionary), 0)[codes]
    if is_a.is_run_end_encoded(kind):
        runs = np.searchsorted(array.run_ends, np.arange(len(array)) + array.offset, "right")
        return _sizes(array.values)[runs]
    if is_a.is_struct(kind):
        return sum(map(_sizes, array.flatten()), np.zeros(len(array)))
    if hasattr(array, "offsets") and not is_a.is_union(kind):
        return _list_sizes(array)
    if is_a.is_fixed_size_list(kind):
        return _sizes(array.values).reshape(-1, max(kind.list_size, 1)).sum(axis=1)
    if kind in (pa.string_view(), pa.binary_view()):
        lengths = np.frombuffer(array.buffers()[1], np.int32, 4 * len(array), 16 * array.offset)
        return np.where(cells.flags(array.is_valid()), lengths[::4], 0).astype(float)
    if kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
        return pc.binary_length(array).fill_null(0).to_numpy().astype(float)
    return np.broadcast_to(max(array.nbytes / len(array), 1), len(array))


def _list_sizes(array: pa.Array) -> np.ndarray:
    before, starts = np.append(0, _sizes(array.values).cumsum()), array.offsets.to_numpy()
    if hasattr(array, "sizes"):  # Views, which may overlap.
        return before[starts + array.sizes.to_numpy()] - before[starts]
    return np.diff(before[starts])


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def index_names(schema: pa.Schema) -> list[str]:
    """The columns that were the index of the DataFrame that was saved."""
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    return [name for name in index if name in schema.names]


def table_of(
    name: str, format: str, columns: Iterable[tuple[pa.Field, pa.ChunkedArray]]
) -> RawTable:
    """Each field has the column's true type. Its values may be a dictionary of that type."""
    table = RawTable(name, [], {}, numbered(name), {"format": format})
    parts = []
    for field, values in columns:
        if field.name.startswith("__index_level_"):
            continue
        part = _read_column(field, values, name)
        table.header += part.header
        parts += [(part, label) for label in part.columns]
    for label, (part, own) in zip(names.distinct(table.header), parts, strict=True):
        table.columns[label] = part.columns[own]
        if own in part.categories:
            table.categories[label] = part.categories[own]
    return table


def _read_column(field: pa.Field, values: pa.ChunkedArray, name: str) -> RawTable:
    """Several columns, if it is a struct."""
    if is_text(field.type) and pa.types.is_dictionary(values.type) and len(values):
        text = cells.join([_as_they_come(chunk) for chunk in values.chunks])
        return RawTable(name, [field.name], {field.name: text}, numbered(name), {})
    if pa.types.is_run_end_encoded(values.type):
        values = pc.run_end_decode(values)
    frame = _to_pandas(pa.table({field.name: values}))
    if pa.types.is_dictionary(field.type):
        levels = frame[field.name].astype("category").cat
        frame[field.name] = levels.as_ordered() if field.type.ordered else levels.as_unordered()
    return read_frame(frame, name)


def _as_they_come(chunk: pa.DictionaryArray) -> cells.Text:
    """With the words in the order of the rows, as if the cells had been written out."""
    used = chunk.indices.dictionary_encode()
    words = chunk.dictionary.take(used.dictionary)
    return cells.from_words(words, used.indices.fill_null(-1).to_numpy())


def _to_pandas(table: pa.Table) -> pd.DataFrame:
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    nullable = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    return table.to_pandas(ignore_metadata=True, date_as_object=False, types_mapper=nullable.get)
