"""Read a DataFrame, and save it as Parquet."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from runner.data import cells, limits, names
from runner.data.cells import Text
from runner.data.table import RawTable, numbered
from runner.errors import DataError

SAVED_FRAME = b"runner.frame"
SAVED_QUERY = b"runner.query"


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


def restore_facts(table: RawTable, facts: Mapping[str, Any]) -> None:
    """Make a table that `save_frame` wrote what it was."""
    table.categories, table.index = dict(facts["categories"]), list(facts["index"])
    table.how = {"format": "frame"}


def save_frame(
    frame: pd.DataFrame, path: str | Path, query: Mapping[str, str] | None = None
) -> None:
    """Save a DataFrame as Parquet, such that `load` gives the same data set and checksum.

    `query` holds the `url` and `sql` that its rows came from, if any.
    """
    import pyarrow.parquet as pq

    table = read_frame(frame)
    arrays = {
        name: pa.array(column.strings() if isinstance(column, Text) else column, from_pandas=True)
        for name, column in table.columns.items()
    }
    about = {SAVED_FRAME: json.dumps(_facts(table))}
    if query:
        about[SAVED_QUERY] = json.dumps(query)
    pq.write_table(pa.table(arrays, metadata=about), path)
