"""Read JSON Lines, or a JSON list of records."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from runner.data import cells, limits, names
from runner.data.cells import Column
from runner.data.formats.streams import TextFile
from runner.data.table import RawTable, numbered
from runner.errors import DataError

_PIECE = 2**21


def _decode(text: str, line: int, name: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        raise DataError(
            f"Line {line:,} of {name} is not valid JSON, or the file is cut short.",
            "JSON Lines holds one complete {...} record on each line.",
        ) from error


def _batches(file: TextFile, is_list: bool) -> Iterator[list[Any]]:
    pieces, first = map(file.decode, file.pieces(_PIECE)), 1
    if is_list:
        yield _decode("".join(pieces).rstrip(), 1, file.name)
        return
    for piece in pieces:
        lines = enumerate(piece.split("\n"), first)
        yield [_decode(text, line, file.name) for line, text in lines if text.strip()]
        first += piece.count("\n")


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """Nested objects become columns named `outer.inner`."""
    while dict in map(type, record.values()):
        nested, record = record, {}
        for key, value in nested.items():
            inner = value.items() if isinstance(value, dict) else None
            record |= {key: value} if inner is None else {f"{key}.{k}": v for k, v in inner}
    return record


def read_records(file: TextFile, is_list: bool) -> RawTable:
    parts: dict[str, list[Column]] = {}
    locate, rows = numbered(file.name, "record"), 0
    for batch in _batches(file, is_list):
        for position, record in enumerate(batch):
            if not isinstance(record, dict):
                raise DataError(f"There is no {{...}} object at {locate(rows + position)}.")
        batch = [_flat(record) for record in batch]
        keys = dict.fromkeys([*parts, *(key for record in batch for key in record)])
        limits.check_shape(rows + len(batch), len(keys), file.name)
        for key in keys:
            column = cells.from_values([record.get(key) for record in batch])
            parts.setdefault(key, [np.full(rows, np.nan)]).append(column)
        rows += len(batch)
    header = [cells.spell(key) for key in parts]
    columns = [cells.join(parts.pop(key)) for key in list(parts)]
    named = dict(zip(names.distinct(header), columns, strict=True))
    return RawTable(file.name, header, named, locate, {"format": "json", "encoding": file.encoding})
