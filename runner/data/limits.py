"""The stated limits. Each is far above ordinary use, and is checked before the memory is taken."""

from collections.abc import Iterator
from contextlib import contextmanager

from runner.errors import ConfigError, DataError

MAX_BYTES = 8 * 2**30
MAX_WORKBOOK_BYTES = 2 * 2**30
MAX_LINE_BYTES = 16 * 2**20
MAX_CELLS = 500_000_000
MAX_WORKBOOK_CELLS = 50_000_000
MAX_COLUMNS = 100_000
MAX_CLASSES = 1_000
MAX_CANDIDATES = 100_000
MAX_PREDICTIONS = 4_000_000_000


def check_bytes(size: int, name: str, limit: int | None = None) -> None:
    """Refuse a file that holds too many bytes after decompression."""
    limit = limit or MAX_BYTES
    if size > limit:
        raise DataError(
            f"{name} holds more than the limit of {limit / 2**30:.3g} GiB after decompression.",
            "Save a sample of its rows, or only the columns that you need.",
        )


def check_line(size: int, name: str) -> None:
    if size > MAX_LINE_BYTES:
        raise DataError(
            f"{name} has a line longer than the limit of {MAX_LINE_BYTES >> 20} MiB, "
            "so it can't be a table."
        )


def check_shape(rows: int, columns: int, name: str, limit: int | None = None) -> None:
    """Refuse a table with too many columns or cells."""
    limit = limit or MAX_CELLS
    if columns > MAX_COLUMNS:
        raise DataError(
            f"{name} has {columns:,} columns, more than the limit of {MAX_COLUMNS:,}.",
            "Save only the columns that you need.",
        )
    if rows * columns > limit:
        raise DataError(
            f"{name} has {rows:,} rows x {columns:,} columns, "
            f"more than the limit of {limit:,} cells.",
            "Use a sample of its rows, or only the columns that you need.",
        )


def check_values(count: int, name: str) -> None:
    """Refuse a file with too many values, counting each item of a cell that holds a list."""
    if count > MAX_CELLS:
        raise DataError(
            f"{name} holds more values than the limit of {MAX_CELLS:,} cells.",
            "Use a sample of its rows, or only the columns that you need.",
        )


@contextmanager
def enough_memory(name: str) -> Iterator[None]:
    """A table within the limits may still be too large for this machine."""
    try:
        yield
    except MemoryError as error:
        raise DataError(
            f"There is not enough memory to read {name}.",
            "Use a sample of its rows, only the columns that you need, or a larger machine.",
        ) from error


def check_candidates(count: int) -> None:
    """Refuse a sweep with too many candidates."""
    if count > MAX_CANDIDATES:
        raise ConfigError(
            f"The sweep has {count:,} candidates, more than the limit of {MAX_CANDIDATES:,}.",
            "Sweep fewer values, or draw a sample of them with search=random.",
        )


def check_predictions(cells: int) -> None:
    """Refuse a run that would store too many values: candidates x scored rows x outputs."""
    if cells > MAX_PREDICTIONS:
        raise ConfigError(
            f"The run would store {cells:,} predictions, "
            f"more than the limit of {MAX_PREDICTIONS:,}.",
            "Use fewer candidates or validation.repeats, or fewer rows (dataset.query).",
        )
