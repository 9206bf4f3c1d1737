"""Read a DataFrame, and save it as Parquet."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from runner.data import cells, limits, names
from runner.data.cells import Text
from runner.data.formats.in_memory import FORM, PLAIN_TARGET
from runner.data.table import RawTable, numbered
from runner.errors import DataError

SAVED_FRAME = b"runner.frame"
SAVED_QUERY = b"runner.query"
_AS_GIVEN = b"runner.as_given"
_INDEX = "__index_level_0__"
"""As pandas saves an index without a name. The reader passes it over."""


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

    pq.write_table(_as_saved(frame, query), path)


def _as_saved(frame: pd.DataFrame, query: Mapping[str, str] | None = None) -> pa.Table:
    """The cells as the reader takes them, and what it takes to make the user's frame of them."""
    table, arrays, dtypes = read_frame(frame), {}, {}
    for (name, column), (_, own) in zip(
        table.columns.items(), with_index(frame)[0].items(), strict=True
    ):
        values = column.strings() if isinstance(column, Text) else column
        arrays[name], dtypes[name] = pa.array(values, from_pandas=True), _type_name(own)
        if isinstance(column, Text) and pd.api.types.infer_dtype(own) == "string":
            with suppress(UnicodeError):
                arrays[name] = pa.array(own.astype("str"), cells.STRING, from_pandas=True)
    if not table.index and not frame.index.equals(pd.RangeIndex(len(frame))):
        with suppress(pa.ArrowException, TypeError):
            arrays[_INDEX] = pa.array(frame.index.to_series(), from_pandas=True)
    labels = [label if type(label) in (str, int) else None for label in frame.columns.tolist()]
    given = {
        "dtypes": dtypes,
        "labels": {n: n if own is None else own for n, own in zip_longest(table.columns, labels)},
        "index": list(table.index),
        "form": frame.attrs.get(FORM, "frame"),
        "plain_target": frame.attrs.get(PLAIN_TARGET, False),
    }
    about = {SAVED_FRAME: json.dumps(_facts(table)), _AS_GIVEN: json.dumps(given)}
    return pa.table(arrays, metadata=about | ({SAVED_QUERY: json.dumps(query)} if query else {}))


def _type_name(column: pd.Series | pd.Index) -> Any:
    if isinstance(dtype := column.dtype, pd.CategoricalDtype):
        levels = list(map(cells.spell, dtype.categories))
        return {"levels": levels, "type": _type_name(dtype.categories), "ordered": dtype.ordered}
    is_truth = dtype == np.dtype(object) and pd.api.types.infer_dtype(column) == "boolean"
    return "truth" if is_truth else str(dtype)


@dataclass(frozen=True, eq=False)
class SavedFrame:
    """A DataFrame as a run saves it. The mappings go by our names for its columns."""

    cells: pd.DataFrame
    dtypes: Mapping[str, Any]
    labels: Mapping[str, Any]
    index: list[str]
    form: str
    plain_target: bool


def saved_frame(source: pd.DataFrame | str | Path) -> SavedFrame | None:
    """None for a file that `save_frame` didn't write."""
    import pyarrow.parquet as pq

    if isinstance(source, pd.DataFrame):
        table = _as_saved(source)
    else:
        try:
            about = pq.read_schema(path := Path(source).expanduser()).metadata
        except (OSError, pa.ArrowException):
            return None
        if _AS_GIVEN not in (about or {}):
            return None
        table = pq.read_table(path)
    frame = table.to_pandas()
    frame = frame.set_index(_INDEX).rename_axis(None) if _INDEX in frame else frame
    return SavedFrame(frame, **json.loads(table.schema.metadata[_AS_GIVEN]))
