"""model.joblib: a pickle in gzip, which plain `joblib.load` opens. Format 1 didn't compress it."""

from pathlib import Path
from typing import Any

from runner.files import replacing

MODEL_FILE = "model.joblib"
_LEVEL = 2
_PIECE = 2**24
_SAMPLES, _SAMPLE = 32, 2**18
_LARGE = 100e6


def write_model(pickled: bytes, folder: Path) -> None:
    from zlib_ng import zlib_ng

    packer, data = zlib_ng.compressobj(_LEVEL, wbits=31), memoryview(pickled)
    with replacing(folder / MODEL_FILE) as draft, draft.open("wb") as file:
        for start in range(0, len(data), _PIECE):
            file.write(packer.compress(data[start : start + _PIECE]))
        file.write(packer.flush())


def saved_size(pickled: bytes) -> int:
    """What `write_model` would make of it. A large one is judged by evenly spaced samples."""
    from zlib_ng import zlib_ng

    step = max(len(pickled) // _SAMPLES, _SAMPLE)
    some = b"".join(pickled[start : start + _SAMPLE] for start in range(0, len(pickled), step))
    return len(zlib_ng.compress(some, _LEVEL)) * len(pickled) // len(some)


def read_model(folder: Path) -> Any:
    """This runs code."""
    import joblib
    from zlib_ng import gzip_ng

    with (folder / MODEL_FILE).open("rb") as file:
        packed = file.peek(2).startswith(b"\x1f\x8b")
        return joblib.load(gzip_ng.open(file) if packed else file)  # twice as fast as joblib's gzip


def size_notes(folder: Path) -> list[str]:
    size = (folder / MODEL_FILE).stat().st_size
    note = (
        f"{MODEL_FILE} takes {size / 1e6:,.0f} MB, though it is compressed. A forest is smaller "
        "with a higher model.min_samples_leaf, and a boosted or linear model is far smaller."
    )
    return [note] if size >= _LARGE else []
