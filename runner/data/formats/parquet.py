"""Read a Parquet file, or a folder of them."""

import base64
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from runner.data import cells, limits, names
from runner.data.formats.arrow import SizeCounter, index_names, is_text, table_of
from runner.data.formats.frames import SAVED_FRAME, SAVED_QUERY, restore_facts
from runner.data.formats.signatures import FORMATS
from runner.data.formats.streams import damage_named
from runner.data.formats.trial import refuse_if_it_crashes
from runner.data.table import RawTable
from runner.errors import DataError
from runner.wording import counted, listed

_FAULTS = (pa.ArrowException, ValueError, KeyError, TypeError, RecursionError)
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_FEW_ROWS = 64
# Where a column's metadata contradicts the schema, `RowGroupMetaData.column` aborts the process.
_READ_FOOTER = """
sys.modules["numpy"] = None  # Importing it would take half of the time.
import pyarrow.parquet as pq
def read(path):
    about = pq.ParquetFile(path).metadata
    for group in map(about.row_group, range(about.num_row_groups)):
        for at in range(about.num_columns):
            group.column(at)
"""

_Columns = Iterator[tuple[pa.Field, pa.ChunkedArray]]


@contextmanager
def _opened(path: Path, **options: Any) -> Iterator[Any]:
    import pyarrow.parquet as pq

    # In nanoseconds, which are the default, a date after 2262 wraps round.
    options["coerce_int96_timestamp_unit"] = "us"
    with damage_named(path.name, *_FAULTS), pq.ParquetFile(path, **options) as file:
        yield file


def _chunks(about: Any) -> Iterator[tuple[int, Any]]:
    """The metadata of each stored piece of a column, with the column's position."""
    for group in map(about.row_group, range(about.num_row_groups)):
        yield from enumerate(map(group.column, range(about.num_columns)))


def _check_declared(paths: list[Path], name: str) -> None:
    """The limits, as far as the files' own descriptions go."""
    refuse_if_it_crashes(_READ_FOOTER, paths, "footer")
    rows = values = size = 0
    for path in paths:
        with _opened(path) as file:
            about = file.metadata
            limits.check_shape(rows := rows + about.num_rows, about.num_columns, name)
            widths = [file.schema.column(at).length for at in range(about.num_columns)]
            for at, chunk in _chunks(about):
                values += chunk.num_values
                size += max(chunk.total_uncompressed_size, chunk.num_values * widths[at])
        limits.check_bytes(size, name)
        limits.check_values(values, name)


def _fields(file: Any) -> list[pa.Field]:
    """With the categories that were saved: Arrow restores only those that are text."""
    schema, ordered = file.schema_arrow, {}
    for column in (schema.pandas_metadata or {}).get("columns", []):
        if column.get("pandas_type") == "categorical":
            ordered[column.get("field_name")] = (column.get("metadata") or {}).get("ordered")
    if stored := (file.metadata.metadata or {}).get(b"ARROW:schema"):
        saved = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(stored)))
        ordered |= {one.name: one.type.ordered for one in saved if pa.types.is_dictionary(one.type)}
    return [
        field.with_type(pa.dictionary(pa.int32(), field.type, bool(ordered[field.name])))
        if field.name in ordered and not pa.types.is_dictionary(field.type)
        else field
        for field in schema
    ]


def _columns(path: Path, counter: SizeCounter) -> _Columns:
    """One at a time. A text that is stored once for many rows is counted before it is copied."""
    with _opened(path) as file:
        chunks = [(at, c) for at, c in _chunks(file.metadata) if c.physical_type == "BYTE_ARRAY"]
        # Arrow can't read these two encodings into a dictionary.
        delta = {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}
        whole = {at for at, chunk in chunks if delta.intersection(chunk.encodings)}
        _check_shared_prefixes(file, [chunk for _, chunk in chunks], counter)
        compact = sorted({at for at, _ in chunks} - whole)
        fields = _fields(file)
        with _opened(path, metadata=file.metadata, read_dictionary=compact) as coded:
            for name, own in _by_name(fields).items():
                columns = _read_counted(file, coded, name, own[0].type, counter)
                yield from zip(own, columns, strict=True)


def _by_name(fields: list[pa.Field]) -> dict[str, list[pa.Field]]:
    grouped: dict[str, list[pa.Field]] = {}
    for field in fields:
        grouped.setdefault(field.name, []).append(field)
    return grouped


def _read_counted(
    file: Any, coded: Any, name: str, kind: pa.DataType, counter: SizeCounter
) -> list[pa.ChunkedArray]:
    if pa.types.is_nested(kind):
        for group in range(file.num_row_groups):  # Nested dictionaries can't span groups.
            counter.add(coded.read_row_group(group, [name]).column(0))
        return file.read([name]).columns
    if isinstance(kind, pa.BaseExtensionType):  # Such as JSON, which is never a dictionary.
        for batch in file.iter_batches(_FEW_ROWS, columns=[name]):
            counter.add(pa.chunked_array(batch.columns[:1]))
        return file.read([name]).columns
    columns = coded.read([name]).columns
    for column in columns:
        counter.add(column)
    is_binary = pa.types.is_dictionary(columns[0].type) and not pa.types.is_dictionary(kind)
    return file.read([name]).columns if is_binary and not is_text(kind) else columns


def _check_shared_prefixes(file: Any, chunks: list[Any], counter: SizeCounter) -> None:
    """Where each text is stored as its difference from the last, only decoding tells its size."""
    shared = [chunk for chunk in chunks if "DELTA_BYTE_ARRAY" in chunk.encodings]
    most = sum(chunk.num_values * chunk.total_uncompressed_size for chunk in shared)
    if (size := counter.bytes) + most > limits.MAX_BYTES:
        columns = sorted({chunk.path_in_schema for chunk in shared})
        for batch in file.iter_batches(_FEW_ROWS, columns=columns, use_threads=False):
            limits.check_bytes(size := size + batch.nbytes, counter.name)


def read_parquet(path: Path) -> RawTable:
    _check_declared([path], path.name)
    with _opened(path) as file:
        table = table_of(path.name, "parquet", _columns(path, SizeCounter(path.name)))
        table.index = index_names(file.schema_arrow)
        if saved := (file.schema_arrow.metadata or {}).get(SAVED_FRAME):
            restore_facts(table, json.loads(saved))
    return table


def saved_query(path: Path) -> dict[str, str] | None:
    """The `url` and `sql` that gave the rows in this file, if it is a run's copy of such rows."""
    if not path.is_file() or not _is_parquet(path):
        return None
    with _opened(path) as file:
        return json.loads((file.schema_arrow.metadata or {}).get(SAVED_QUERY, "null"))


def once_misread(path: Path) -> set[str]:
    """The columns that release 0.1.0 read otherwise: categories not of text, and far dates."""
    if not path.is_file() or not _is_parquet(path):
        return set()
    with _opened(path) as file:
        pairs = zip(_fields(file), file.schema_arrow, strict=True)
        found = {field.name for field, restored in pairs if field.type != restored.type}
        stored = map(file.schema.column, range(len(file.schema)))
        for name in {column.path for column in stored if column.physical_type == "INT96"}:
            try:
                dates = file.read([name]).flatten().column(0)
                dates.cast(pa.timestamp("ns"))
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
                found.add(name)
    return set(map(names.tidy, found))


def _is_parquet(path: Path) -> bool:
    with damage_named(path.name), path.open("rb") as file:
        return file.read(4) == b"PAR1"


def parts_of(folder: Path) -> list[Path]:
    """Its Parquet files, part 2 before part 10. Names that start with . or _ are no parts."""
    if any((folder / log).is_dir() for log in ("_delta_log", ".hoodie")):
        raise DataError(
            f"{folder} is a Delta Lake or Hudi table, whose files also hold deleted rows.",
            "Export its present rows as Parquet.",
        )
    parts = []
    for path in _visible_files(folder):
        if not _is_parquet(path):
            raise DataError(
                f"{folder} is a folder, and {names.quoted(path.relative_to(folder))} in it is not "
                "a Parquet file.",
                "Give the path of one file, or of a folder that holds only Parquet files.",
            )
        parts.append(path)
    if not parts:
        raise DataError(f"{folder} is a folder with no Parquet files.", FORMATS)
    return parts


def _visible_files(folder: Path) -> Iterator[Path]:
    def by_number(path: Path) -> tuple[list[Any], str]:
        pieces = re.split(r"([0-9]+)", path.name)
        return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)], path.name

    with damage_named(folder.name):
        for path in sorted(folder.iterdir(), key=by_number):
            if path.is_dir() and ("=" in path.name or not path.name.startswith((".", "_"))):
                yield from _visible_files(path)
            elif not path.name.startswith((".", "_")):
                yield path


def _partitions(part: Path, folder: Path) -> dict[str, str]:
    """What folders such as `site=north` say about a part's rows."""
    pairs = (step.partition("=") for step in part.relative_to(folder).parent.parts)
    return {
        unquote(key): "" if value == _NO_PARTITION else unquote(value)
        for key, sign, value in pairs
        if sign
    }


def _with_partitions(part: Path, folder: Path, counter: SizeCounter) -> dict[str, tuple[Any, Any]]:
    """A part's fields and columns by name."""
    found = list(_columns(part, counter))
    if len(columns := {field.name: (field, values) for field, values in found}) < len(found):
        raise DataError(f"{part} has two columns of one name.", "Remove or rename one.")
    rows = len(found[0][1]) if found else 0
    for key, value in _partitions(part, folder).items():
        values = pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), [value])
        columns.setdefault(key, (pa.field(key, pa.string()), pa.chunked_array([values])))
    return {name: pair for name, pair in columns.items() if not name.startswith("__index_level_")}


def _joined(name: str, pieces: list[tuple[pa.Field, pa.ChunkedArray]]) -> tuple[Any, Any]:
    """One column from that of each part. Whole numbers may meet decimals, or no values at all."""
    filled = [(field, values) for field, values in pieces if values.null_count < len(values)]
    fields, columns = zip(*(filled or pieces[:1]), strict=True)
    if len({values.type for values in columns}) > 1:
        columns = tuple(_written_out(values) for values in columns)
    try:
        schemas = [pa.schema([(name, values.type)]) for values in columns]
        kind = pa.unify_schemas(schemas, promote_options="permissive").field(0).type
        cast = [
            values.cast(kind).chunks
            if values.null_count < len(values)
            else [pa.nulls(len(values), kind)]
            for _, values in pieces
        ]
    except pa.ArrowException as error:
        if isinstance(error, MemoryError):
            raise
        kinds = listed(dict.fromkeys(str(field.type) for field in fields))
        raise DataError(
            f"Column {names.quoted(name)} has different types in the folder's files: {kinds}.",
            "Save them with one type.",
        ) from error
    joined = pa.chunked_array([chunk for chunks in cast for chunk in chunks], kind)
    if pa.types.is_dictionary(fields[0].type) and not _have_one_order(fields, joined):
        return fields[0].with_type(pa.dictionary(pa.int32(), fields[0].type.value_type)), joined
    return fields[0], joined


def _have_one_order(fields: Sequence[pa.Field], joined: pa.ChunkedArray) -> bool:
    """Parts that list different levels don't say how those of one rank among the other's."""
    if not all(pa.types.is_dictionary(field.type) and field.type.ordered for field in fields):
        return False
    if not pa.types.is_dictionary(joined.type):
        return not is_text(joined.type)
    lists = [chunk.dictionary for chunk in joined.chunks if len(chunk.dictionary)]
    return all(levels.equals(lists[0]) for levels in lists)


def _written_out(values: pa.ChunkedArray) -> pa.ChunkedArray:
    if not pa.types.is_dictionary(values.type):
        return values
    return values.cast(cells.STRING if is_text(values.type.value_type) else values.type.value_type)


def read_folder(folder: Path) -> RawTable:
    name, paths = folder.resolve().name, parts_of(folder)
    _check_declared(paths, name)
    counter = SizeCounter(name)
    parts = [_with_partitions(path, folder, counter) for path in paths]
    for path, part in zip(paths, parts, strict=True):
        if odd := sorted(part.keys() ^ parts[0].keys()):
            raise DataError(
                f"{paths[0]} and {path} are not parts of one table: "
                f"only one has {listed(map(names.quoted, odd))}.",
                "Give the path of one file, or save them with the same columns.",
            )
    columns = (_joined(key, [part.pop(key) for part in parts]) for key in list(parts[0]))
    with _opened(paths[0]) as first:
        table = table_of(name, "parquet", columns)
        table.index = index_names(first.schema_arrow)
    limits.check_shape(len(table), len(table.columns), name)
    keys = listed(map(names.quoted, _partitions(paths[0], folder)))
    more = f", with {keys} from their folders' names" if keys else ""
    table.notes.append(f"Joined {counted(len(paths), 'Parquet file')}{more}.")
    return table
