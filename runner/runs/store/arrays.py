"""Arrays as bytes: NumPy's own .npy format, without pickles."""

import io
import zlib

import numpy as np


def pack(values: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    np.lib.format.write_array(buffer, values, allow_pickle=False)
    return buffer.getvalue()


def unpack(data: bytes) -> np.ndarray:
    return np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)


def pack_rows(rows: np.ndarray) -> bytes:
    """Row positions mostly rise by one, so their differences compress to almost nothing."""
    return zlib.compress(pack(np.diff(rows, prepend=0).astype("<i4")), 1)


def unpack_rows(data: bytes) -> np.ndarray:
    return unpack(zlib.decompress(data)).cumsum(dtype=np.intp)
