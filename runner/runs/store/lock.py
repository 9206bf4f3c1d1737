"""One writer at a time for a run's folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from runner.errors import StoreError
from runner.files import remove_drafts


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / ".lock", timeout=2)
    try:
        lock.acquire()
    except Timeout as error:
        raise StoreError(
            f"another process is writing to {folder}.", "Wait for it, or stop it."
        ) from error
    except NotImplementedError as error:
        raise StoreError(
            f"the file system of {folder} has no file locks.",
            "Mount it with locks, or set output_dir to a folder on this machine's own disk.",
        ) from error
    except OSError as error:
        raise StoreError(f"can't write to {folder}: {error.strerror}.") from error
    try:
        _remove_drafts(folder)
        yield
    finally:
        lock.release()


def _remove_drafts(folder: Path) -> None:
    """Those that a killed writer left."""
    for place in (folder, folder / "figures"):
        remove_drafts(place)
    for old in folder.glob(".[0-9]*.model.joblib"):  # as release 0.1.0 named it
        old.unlink(missing_ok=True)


def is_locked(folder: Path) -> bool:
    """Whether a process is writing to the folder now."""
    if not (folder / ".lock").exists():
        return False
    try:
        with FileLock(folder / ".lock", timeout=0):
            return False
    except (OSError, NotImplementedError) as error:
        return isinstance(error, Timeout)
