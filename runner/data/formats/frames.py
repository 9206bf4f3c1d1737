"""Read a DataFrame or a Parquet file, and save the one as the other."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from runner.data import cells, limits, names
from runner.data.cells import Text
from runner.data.formats.streams import damage_named
from runner.data.table import RawTable, numbered
from runner.errors import DataError

_SAVED_FRAME = b"runner.frame"


def with_index(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The frame with its named index levels as further columns, and their names.

    Column names become text; the levels of a MultiIndex are joined by underscores.
    """
    if not isinstance(frame, pd.DataFrame):
        raise DataError(f"The table must be a pandas DataFrame, not {type(frame).__name__}.")
    parts = (name if isinstance(name, tuple) else (name,) for name in frame.columns)
    header = ["_".join(filter(None, map(cells.spell, name))) for name in parts]
    index = {
        cells.spell(name): frame.index.get_level_values(level).array
        for level, name in enumerate(frame.index.names)
        if name is not None and cells.spell(name) not in header
    }
    frame = frame.set_axis(header, axis="columns").reset_index(drop=True)
    if index:
        frame = pd.concat([frame, pd.DataFrame(index)], axis="columns")
    return frame, [names.tidy(name) for name in index]


def read_frame(frame: pd.DataFrame, name: str = "the DataFrame") -> RawTable:
    frame, index = with_index(frame)
    limits.check_shape(len(frame), len(frame.columns), name)
    header = list(frame.columns)
    table = RawTable(name, header, {}, numbered(name), {"format": "frame"}, index=index)
    for label, (_, series) in zip(names.distinct(header), frame.items(), strict=True):
        column = cells.from_series(series)
        # What a saved copy can't keep is forgotten now, so that both give the same table.
        table.columns[label] = (
            Text(column.words, column.codes) if isinstance(column, Text) else column
        )
        if isinstance(series.dtype, pd.CategoricalDtype):
            order = dict.fromkeys(names.tidy(cells.spell(level)) for level in series.cat.categories)
            table.categories[label] = list(filter(None, order)) if series.cat.ordered else None
    return table


def _facts(table: RawTable) -> dict[str, Any]:
    return {"categories": table.categories, "index": list(table.index)}


def fingerprint(table: RawTable) -> str:
    """The SHA-256 of a table's content, whatever dtypes held it."""
    digest = hashlib.sha256(json.dumps([list(table.columns), _facts(table)]).encode())
    for column in table.columns.values():
        if isinstance(column, Text):
            codes, order = pd.factorize(column.codes)
            words = column.words.take(pa.array(order, mask=order < 0))
            digest.update(json.dumps(words.to_pylist()).encode())
            digest.update(codes.astype("<i4").data)
        else:
            digest.update(column.dtype.kind.encode())
            same = (
                np.where(np.isnan(column), np.nan, column) if column.dtype.kind == "f" else column
            )
            digest.update(np.ascontiguousarray(same).view(np.int64).data)
    return digest.hexdigest()


def save_frame(frame: pd.DataFrame, path: str | Path) -> None:
    """Save a DataFrame as Parquet, such that `load` gives the same data set and checksum."""
    import pyarrow.parquet as pq

    table = read_frame(frame)
    arrays = {
        name: pa.array(column.strings() if isinstance(column, Text) else column, from_pandas=True)
        for name, column in table.columns.items()
    }
    pq.write_table(pa.table(arrays, metadata={_SAVED_FRAME: json.dumps(_facts(table))}), path)


def read_parquet(path: Path) -> RawTable:
    import pyarrow.parquet as pq

    faults = (pa.ArrowException, ValueError, KeyError, TypeError)
    with damage_named(path.name, *faults), pq.ParquetFile(path) as file:
        about, schema = file.metadata, file.schema_arrow
        limits.check_shape(about.num_rows, about.num_columns, path.name)
        groups = (about.row_group(at) for at in range(about.num_row_groups))
        limits.check_bytes(sum(group.total_byte_size for group in groups), path.name)
        saved = (schema.metadata or {}).get(_SAVED_FRAME)
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        table = RawTable(path.name, schema.names, {}, numbered(path.name), {"format": "parquet"})
        table.index = [name for name in index if name in schema.names]
        for name in filter(lambda name: not name.startswith("__index_level_"), schema.names):
            part = read_frame(_to_pandas(file.read([name])), path.name)
            table.columns |= part.columns
            table.categories |= part.categories
        if saved:
            facts = json.loads(saved)
            table.categories, table.index = dict(facts["categories"]), list(facts["index"])
            table.how = {"format": "frame"}
    return table


def _to_pandas(table: pa.Table) -> pd.DataFrame:
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    nullable = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    return table.to_pandas(ignore_metadata=True, date_as_object=False, types_mapper=nullable.get)
