"""Open a file that may be compressed, and keep what comes out of it within the limits."""

import bz2
import codecs
import errno
import io
import lzma
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
from zlib_ng import gzip_ng, zlib_ng

from runner.data import limits, names
from runner.errors import DataError
from runner.wording import listed

_PIECE = 2**20
_DECOMPRESSORS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip_ng.open,  # Twice as quick as `gzip`, and 20 times on repeated text.
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda raw: io.BufferedReader(pa.CompressedInputStream(raw, "zstd")),
} | {b"BZh%d1AY" % level: bz2.open for level in range(1, 10)}
_DAMAGE: tuple[Any, ...] = (
    EOFError,
    OSError,
    zlib.error,
    zlib_ng.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    NotImplementedError,
)


class EncodingError(DataError):
    """Bytes that are not text in the encoding used."""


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
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError as error:
            raise EncodingError(
                f"{self.name} is not {self.encoding or 'UTF-8'} text.",
                "If it is a table in another encoding, name that: dataset.encoding=cp1252 "
                "(Western Windows), utf-16, shift_jis, ...",
            ) from error

    def decode(self, piece: bytes) -> str:
        with self._decoding():
            return piece.decode("utf-8-sig").replace("\r\n", "\n")

    def pieces(self, size: int) -> Generator[bytes, None, None]:
        """The content as whole lines that end in line feeds: UTF-8, but not yet checked."""
        with self._decoding(), self._bytes() as (stream, _):
            # A piece that ends with its line is passed on without another copy.
            pieces = iter(lambda: stream.read(size) + stream.readline(size // 8), b"")
            if self.encoding:
                pieces = (text.encode() for text in codecs.iterdecode(pieces, self.encoding))
            seen, held = 0, b""
            for piece in pieces:
                limits.check_bytes(seen := seen + len(piece), self.name)
                held += piece
                # A last carriage return may be half of a line end.
                if end := max(held.rfind(b"\n"), held.rfind(b"\r", 0, -1)) + 1:
                    yield _with_line_feeds(held[:end])
                held = held[end:]
                limits.check_line(len(held), self.name)
            if held := held.removesuffix(b"\x1a"):  # DOS programs end a file with Ctrl-Z.
                yield _with_line_feeds(held + b"\n")

    def start(self, length: int) -> bytes:
        """The first bytes after decompression."""
        with self._bytes() as (stream, _):
            return stream.read(length)

    def size(self, limit: int) -> int:
        """The bytes after decompression, counted without keeping them, and refused past `limit`."""
        with self._bytes() as (stream, raw):
            size = self.path.stat().st_size if stream is raw else 0
            while stream is not raw and size <= limit and (piece := stream.read(_PIECE)):
                size += len(piece)
        limits.check_bytes(size, self.name, limit)
        return size

    @contextmanager
    def unpacked(self) -> Iterator[Path]:
        """The decompressed content as a temporary file of the same name."""
        self.size(limits.MAX_BYTES)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = Path(folder, self.name)
            with self._bytes() as (stream, _):
                try:
                    with path.open("wb") as copy:
                        shutil.copyfileobj(stream, copy, _PIECE)
                except OSError as error:  # The content has been read once, so it is sound.
                    raise DataError(
                        f"{self.name} can't be unpacked into {folder}: {error.strerror}.",
                        "Unpack it yourself, or name another folder in the variable TMPDIR.",
                    ) from error
            yield path


def _with_line_feeds(lines: bytes) -> bytes:
    """Replacing is slow, so it is done only where some carriage return has no line feed."""
    codes = np.frombuffer(lines if b"\r" in lines else b"", np.uint8)
    if (codes.take(np.flatnonzero(codes == ord("\r")) + 1, mode="clip") == ord("\n")).all():
        return lines
    return lines.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


@contextmanager
def damage_named(name: str, *more: type[BaseException]) -> Iterator[None]:
    """Turn a library's complaint about a file's bytes into one sentence."""
    faults: tuple[type[BaseException], ...] = (*_DAMAGE, *more)
    try:
        yield
    except faults as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
            raise MemoryError(str(error)) from error
        if isinstance(error, PermissionError):
            raise DataError(f"{name} can't be read: {error}") from error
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
    limits.check_bytes(members[0].file_size, name)
    return archive.open(members[0])
