"""Tell a file's format from its content, and read it as a table of untyped columns."""

import hashlib
import re
import zipfile
from contextlib import closing
from itertools import islice
from pathlib import Path

from runner.data import limits
from runner.data.formats.delimited import read_delimited
from runner.data.formats.frames import read_parquet
from runner.data.formats.records import read_records
from runner.data.formats.streams import EncodingError, TextFile, damage_named
from runner.data.table import RawTable, ReadRequest
from runner.errors import DataError, nearest

_HEAD = 2**18
_FORMATS = "Tables can be CSV, TSV, Excel, Parquet or JSON Lines."
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def existing(given: str | Path) -> Path:
    """The path of a file that can be read."""
    if "://" in str(given):
        raise DataError(f"{given} is an address, not a file.", "Download it, and give its path.")
    try:
        path = Path(given).expanduser()
        if path.is_file():
            path.open("rb").close()
            return path
        if path.exists():
            raise DataError(f"{given} is not a file.", _FORMATS)
        beside = [str(other) for other in path.parent.glob("*") if other.is_file()]
    except (OSError, ValueError, RuntimeError) as error:
        raise DataError(f"{given} can't be read: {error}") from error
    raise DataError(f"There is no file {given}.", nearest(str(path), beside) if beside else None)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_workbook(path: Path, start: bytes) -> bool:
    if not start.startswith(b"PK\x03\x04"):
        return start.startswith(b"\xd0\xcf\x11\xe0")
    with damage_named(path.name, ValueError), zipfile.ZipFile(path) as archive:
        return not _WORKBOOK_PARTS.isdisjoint(archive.namelist())


def read_file(path: Path, request: ReadRequest) -> RawTable:
    with path.open("rb") as raw:
        start = raw.read(5)
    if start == b"PAR1\x15":
        return read_parquet(path)
    if _is_workbook(path, start):
        from runner.data.formats.workbook import read_workbook

        return read_workbook(path, request)
    file = TextFile(path, request.settings.encoding)
    size = file.size()
    limits.check_bytes(size, file.name)
    with closing(file.pieces(_HEAD)) as pieces:
        head = file.decode(next(pieces, b""))
        if head.count("\n") < 8:  # A very wide table.
            head += file.decode(b"".join(islice(pieces, 2)))
    _check_is_text(head[:4096], file.name)
    if json_start := re.match(r'\s*(\[\s*)?\{\s*["}]', head):
        return read_records(file, size, is_list=bool(json_start[1]))
    return read_delimited(file, head, size, request)


def _check_is_text(opening: str, name: str) -> None:
    if not opening:
        raise DataError(f"{name} is empty.")
    if len(re.findall(r"[\x00-\x08\x0e-\x1a]", opening)) > max(2, len(opening) / 50):
        raise EncodingError(
            f"{name} is a binary file, not a table.",
            f"{_FORMATS} For UTF-16 text, set dataset.encoding=utf-16-le.",
        )
    if re.match(r"\s*(<\?xml|<!doctype|<html|%PDF)", opening, re.IGNORECASE):
        raise DataError(f"{name} is a document or web page, not a table.", _FORMATS)
