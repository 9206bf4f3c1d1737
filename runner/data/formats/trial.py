"""Try a library's reading of a file in another process, where a crash does no harm."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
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


def refuse_if_it_crashes(code: str, paths: Sequence[Path], part: str) -> None:
    """`code` defines `read(path)`, which reads `part` of a file. Its errors are left for later."""
    tried = subprocess.run(
        [sys.executable, "-P", "-c", _PROGRAM.format(code=code)],
        input=b"\0".join(map(os.fsencode, paths)),
        capture_output=True,
    )
    begun = tried.stdout.count(b"\0")
    if begun and tried.returncode in _CRASHES:
        name = paths[begun - 1].name
        raise DataError(f"{name} is damaged or cut short (its {part} can't be read).")
