"""How much memory this process and its workers may take together, and how they hold it."""

import ctypes
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD = -1, -2, -3
"""The numbers of glibc's settings."""


def memory_limit() -> int:
    """In bytes: the machine's, or that of a container or a Slurm job; and any swap space."""
    import psutil

    swap = psutil.swap_memory().total if psutil.LINUX else 0
    return min([psutil.virtual_memory().total, *cgroup_limits()]) + swap


def cgroup_limits(own: Path = _OWN_GROUPS, root: Path = _GROUPS) -> Iterator[int]:
    """Of this process's control group and of those above it, in version 1 or 2."""
    for line in _text(own).splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            path = Path(group.lstrip("/"))
            found = (_text(root / controllers / up / name).strip() for up in (path, *path.parents))
            yield from (int(text) for text in found if text.isdigit())


def peak_memory(pid: int) -> int | None:
    """In bytes, with the pages that it shares. None where the system doesn't tell."""
    found = re.search(r"VmHWM:\s*(\d+) kB", _text(Path(f"/proc/{pid}/status")))
    return 1024 * int(found[1]) if found else None


def keep_freed_memory() -> None:
    """Or glibc returns each step's matrices to the system, and the next faults them in again."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for setting, megabytes in ((_MMAP_THRESHOLD, 32), (_TOP_PAD, 64), (_TRIM_THRESHOLD, 128)):
            mallopt(setting, megabytes * 2**20)


def _text(path: Path) -> str:
    with suppress(OSError):
        return path.read_text()
    return ""
