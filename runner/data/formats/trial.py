"""Try a library's reading of a file in another process, where a crash does no harm."""

import hashlib
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from runner.errors import DataError

_CRASHES = (-signal.SIGSEGV, -signal.SIGABRT)
_PROGRAM = """
import os, resource, sys
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
{code}
for path in sys.stdin.buffer.read().split(b"\\0"):
    os.write(1, b"\\0")
    try:
        read(os.fsdecode(path))
    except Exception:
        pass
"""
_MOST_HASHED_BYTES = 2**24
"""Hashing this much takes a fraction of the time that a process needs to start."""
_survived: set[tuple[str, ...]] = set()


def refuse_if_it_crashes(code: str, paths: Sequence[Path], part: str) -> None:
    """`code` defines `read(path)`, which reads `part` of a file. Its errors are left for later."""
    if (fingerprint := _fingerprint(code, paths)) in _survived:
        return
    tried = subprocess.run(
        [sys.executable, "-P", "-c", _PROGRAM.format(code=code)],
        input=b"\0".join(map(os.fsencode, paths)),
        capture_output=True,
    )
    begun = tried.stdout.count(b"\0")
    if begun and tried.returncode in _CRASHES:
        name = paths[begun - 1].name
        raise DataError(f"{name} is damaged or cut short (its {part} can't be read).")
    if fingerprint and tried.returncode == 0:
        _survived.add(fingerprint)


def _fingerprint(code: str, paths: Sequence[Path]) -> tuple[str, ...] | None:
    """So that a process tries the same content only once. None if the files are large."""
    with suppress(OSError):
        if sum(path.stat().st_size for path in paths) <= _MOST_HASHED_BYTES:
            return code, *map(_digest, paths)
    return None


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
