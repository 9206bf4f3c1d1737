"""Tell a file's format from its content, and read it as a table of untyped columns."""

import hashlib
import re
from contextlib import closing
from itertools import islice
from pathlib import Path

from runner.data import limits
from runner.data.formats import parquet, signatures
from runner.data.formats.delimited import read_delimited
from runner.data.formats.records import read_records
from runner.data.formats.signatures import FORMATS
from runner.data.formats.streams import EncodingError, TextFile
from runner.data.table import RawTable, ReadRequest
from runner.errors import DataError, nearest

_HEAD = 2**18
_ARFF = re.compile(r"(?:\s*+%.*+)*+\s*@(relation|attribute)\s", re.IGNORECASE)


def existing(given: str | Path) -> Path:
    """The path of a file that can be read, or of a folder."""
    if "://" in str(given):
        raise DataError(
            f"{given} is an address, not a file.",
            "Download it, and give its path. For a database, set dataset.url and dataset.sql.",
        )
    try:
        path = Path(given).expanduser()
        if path.is_file():
            path.open("rb").close()
            return path
        if path.is_dir():
            return path
        if path.exists():
            raise DataError(f"{given} is not a file.", FORMATS)
        beside = [str(other) for other in path.parent.glob("*") if other.is_file()]
    except (OSError, ValueError, RuntimeError) as error:
        raise DataError(f"{given} can't be read: {error}") from error
    raise DataError(f"There is no file {given}.", nearest(str(path), beside) if beside else None)


def checksum(path: Path) -> str:
    """The SHA-256 of a file's bytes. For a folder, that of a list of its parts and their sums."""
    if path.is_dir():
        parts = parquet.parts_of(path)
        lines = (f"{checksum(part)}  {part.relative_to(path).as_posix()}\n" for part in parts)
        return hashlib.sha256("".join(lines).encode(errors="surrogateescape")).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_file(path: Path, request: ReadRequest) -> RawTable:
    with limits.enough_memory(path.name):
        if path.is_dir():
            return parquet.read_folder(path)
        if format := signatures.format_of(path):
            return _read_binary(path, format, request)
        file = TextFile(path, request.settings.encoding)
        if not signatures.format_of_bytes(file.start(signatures.LENGTH), file.name):
            return _read_text(file, request)
        with file.unpacked() as inner:
            if format := signatures.format_of(inner):
                return _read_binary(inner, format, request)
        raise DataError(f"{path.name} holds another archive.", "Unpack it first.")


def _read_binary(path: Path, format: str, request: ReadRequest) -> RawTable:
    """A library is imported only for the files that need it."""
    if format == "parquet":
        return parquet.read_parquet(path)
    if format == "workbook":
        from runner.data.formats.workbook import read_workbook

        return read_workbook(path, request)
    if format == "feather":
        from runner.data.formats.feather import read_feather

        return read_feather(path)
    from runner.data.formats.labelled import read_labelled

    return read_labelled(path, format, request)


def _read_text(file: TextFile, request: ReadRequest) -> RawTable:
    with closing(file.pieces(_HEAD)) as pieces:
        head = file.decode(next(pieces, b""))
        if head.count("\n") < 8:  # A very wide table.
            head += file.decode(b"".join(islice(pieces, 2)))
    _check_is_text(head[:4096], file.name)
    if json_start := re.match(r'\s*(\[\s*)?\{\s*["}]', head):
        is_list = bool(json_start[1])
        file.size(limits.MAX_WORKBOOK_BYTES if is_list else limits.MAX_BYTES)
        return read_records(file, is_list)
    size = file.size(limits.MAX_BYTES)
    if _ARFF.match(head):
        from runner.data.formats.arff import read_arff

        return read_arff(file)
    return read_delimited(file, head, size, request)


def _check_is_text(opening: str, name: str) -> None:
    if not opening:
        raise DataError(f"{name} is empty.")
    if len(re.findall(r"[\x00-\x08\x0e-\x1a]", opening)) > max(2, len(opening) / 50):
        raise EncodingError(
            f"{name} is a binary file, not a table.",
            f"{FORMATS} For UTF-16 text, set dataset.encoding=utf-16-le.",
        )
    if re.match(r"\s*(<\?xml|<!doctype|<html|%PDF)", opening, re.IGNORECASE):
        raise DataError(f"{name} is a document or web page, not a table.", FORMATS)
