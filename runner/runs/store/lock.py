"""One writer at a time for a run's folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from runner.errors import StoreError


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / ".lock", timeout=2)
    try:
        lock.acquire()
    except Timeout as error:
        raise StoreError(
            f"another process is writing to {folder}.", "Wait for it, or stop it."
        ) from error
    except OSError as error:
        raise StoreError(f"can't write to {folder}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()
