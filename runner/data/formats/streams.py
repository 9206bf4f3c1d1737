"""Open a file that may be compressed, and keep what comes out of it within the limits."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from runner.data import limits, names
from runner.errors import DataError
from runner.wording import listed

_PROBE_BYTES = 2**20
_DEEP_PROBE_BYTES = 32 * 2**20
_DECOMPRESSORS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda raw: io.BufferedReader(pa.CompressedInputStream(raw, "zstd")),
} | {b"BZh%d1AY" % level: bz2.open for level in range(1, 10)}
_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)


class EncodingError(DataError):
    """Bytes that are not text in the encoding used."""


@dataclass
class LineReader:
    """Reads whole lines, and holds what it has decoded to the limits."""

    text: IO[str]
    name: str
    decoded: int = 0

    def read(self, size: int = 0) -> str:
        """`size` characters and the rest of their line. Every line end is a line feed."""
        start, rest = self.text.read(size), self.text.readline(limits.MAX_LINE_BYTES)
        if len(rest) == limits.MAX_LINE_BYTES:
            raise DataError(
                f"{self.name} has a line longer than the limit of "
                f"{limits.MAX_LINE_BYTES >> 20} MiB, so it can't be a table."
            )
        self.decoded += len(start) + len(rest)
        limits.check_bytes(self.decoded, self.name)
        return start + rest


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str | None

    @property
    def name(self) -> str:
        return self.path.name

    @contextmanager
    def _bytes(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """The decompressed stream, and the file under it."""
        with damage_named(self.name), ExitStack() as stack:
            stream: IO[bytes]
            raw = stream = stack.enter_context(self.path.open("rb"))
            start = raw.read(8)
            raw.seek(0)
            if start.startswith(b"PK\x03\x04"):
                stream = stack.enter_context(_only_member(zipfile.ZipFile(raw), self.name))
            for magic, decompress in _DECOMPRESSORS.items():
                if start.startswith(magic):
                    stream = stack.enter_context(decompress(raw))
            yield stream, raw

    @contextmanager
    def open(self) -> Iterator[LineReader]:
        try:
            with (
                self._bytes() as (stream, _),
                io.TextIOWrapper(stream, self.encoding or "utf-8-sig") as text,
            ):
                yield LineReader(text, self.name)
        except UnicodeError as error:
            raise EncodingError(
                f"{self.name} is not {self.encoding or 'UTF-8'} text.",
                "If it is a table in another encoding, name that: dataset.encoding=cp1252 "
                "(Western Windows), utf-16, shift_jis, ...",
            ) from error

    def size(self) -> int:
        """The bytes after decompression; for a large compressed file, estimated from its start."""
        stored = self.path.stat().st_size
        with self._bytes() as (stream, raw):
            if stream is raw:
                return stored
            seen = 0
            while seen < _DEEP_PROBE_BYTES:
                if not (piece := len(stream.read(_PROBE_BYTES))):
                    return seen
                seen += piece
            return seen * stored // raw.tell()


@contextmanager
def damage_named(name: str, *more: type[BaseException]) -> Iterator[None]:
    """Turn a library's complaint about a file's bytes into one sentence."""
    faults: tuple[type[BaseException], ...] = (*_DAMAGE, *more)
    try:
        yield
    except faults as error:
        cause = names.quoted(error, 100)[1:-1].rstrip(".")
        raise DataError(f"{name} is damaged or cut short ({cause}).") from error


def _only_member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not Path(member.filename).name.startswith(".")
    ]
    if len(members) != 1:
        inside = listed(names.quoted(member.filename) for member in members) or "nothing"
        raise DataError(f"{name} holds {inside}, not one table.", "Unpack the one that you need.")
    if members[0].flag_bits & 1:
        raise DataError(f"{name} is locked with a password.", "Unpack it first.")
    return archive.open(members[0])
