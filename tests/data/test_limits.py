"""The limits hold on what a file decodes to, and a file past one is refused before it is held."""

import bz2
import gzip
import lzma
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from runner.data import limits
from runner.data.formats import delimited
from runner.data.load import load
from runner.errors import DataError

LONG, ROWS = "z" * 50_000, 2000
ORDINARY = "".join(f"{x},{x % 2}\n" for x in np.random.default_rng(0).integers(10**9, size=30_000))
CODES = pa.array(np.zeros(ROWS, np.int32))
SHARED = pa.DictionaryArray.from_arrays(CODES, [LONG])
STARTS = np.arange(ROWS + 1, dtype=np.int32)
POOLS = []
"""A pool has to outlive whatever was allocated from it."""


def in_zip(content, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("table", content)


COMPRESSIONS = {
    "gzip": lambda content, path: path.write_bytes(gzip.compress(content, 1)),
    "bzip2": lambda content, path: path.write_bytes(bz2.compress(content, 1)),
    "xz": lambda content, path: path.write_bytes(lzma.compress(content, preset=0)),
    "zstd": lambda content, path: path.write_bytes(pa.compress(content, "zstd", asbytes=True)),
    "zip": in_zip,
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table"


@pytest.fixture
def no_rows_kept(monkeypatch):
    monkeypatch.setattr(delimited, "_read_columns", lambda *_: pytest.fail("rows were read"))


@pytest.mark.parametrize("compression", COMPRESSIONS)
@pytest.mark.parametrize(
    ("limit", "row", "message"),
    [("MAX_BYTES", "7" * 99 + ",1\n", "after decompression"), ("MAX_CELLS", "1,2\n", "cells")],
    ids=["bytes", "cells"],
)
def test_text_that_expands_after_ordinary_rows(
    path, monkeypatch, no_rows_kept, compression, limit, row, message
):
    monkeypatch.setattr(limits, limit, 700_000)
    COMPRESSIONS[compression](f"x,y\n{ORDINARY}{row * (1_500_000 // len(row))}".encode(), path)
    with pytest.raises(DataError, match=message):
        load({"path": path, "target": "y"})


def test_a_table_within_the_limit_is_not_refused_for_its_start(path, monkeypatch):
    """Nor are blank lines, or the separators and line ends in quotes, counted as cells."""
    monkeypatch.setattr(limits, "MAX_CELLS", 150_000)
    path.write_text("x,y\n" + "a,1\nb,0\n" * 35_000 + ('"' + "p,q\n" * 40 + '",0\n\n\n') * 5000)
    assert len(load({"path": path, "target": "y"}).frame) == 75_000


def parquet(column, **options):
    return lambda path: pq.write_table(pa.table({"x": column}), path, store_schema=False, **options)


def feather(column, new=pa.ipc.new_file):
    def save(path):
        table, options = pa.table({"x": column}), pa.ipc.IpcWriteOptions(compression="zstd")
        with new(str(path), table.schema, options=options) as writer:
            writer.write_table(table)

    return save


def folder(path):
    path.mkdir()
    for part in range(10):
        parquet(SHARED[: ROWS // 10])(path / str(part))


def stata(path):
    frame = pd.DataFrame({"x": [LONG] * ROWS}, dtype=object)
    frame.to_stata(path, version=118, convert_strl=["x"], write_index=False)


def spss(path):
    frame = pd.DataFrame({"x": ["z" * 10_000] + [""] * ROWS})
    pyreadstat.write_sav(frame, path, compress=True)


def written_out(save, **options):
    return lambda path: save(SHARED.cast(pa.string()), **options)(path)


EXPANDING = {
    "parquet dictionary": parquet(SHARED),
    "parquet list": parquet(pa.ListArray.from_arrays(STARTS, SHARED)),
    "parquet struct": parquet(pa.StructArray.from_arrays([SHARED], ["inner"])),
    "parquet deltas": written_out(
        parquet, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"
    ),
    "parquet pages": written_out(parquet, use_dictionary=False, compression="zstd"),
    "parquet folder": folder,
    "feather dictionary": feather(SHARED),
    "feather runs": feather(pa.RunEndEncodedArray.from_arrays([ROWS], [LONG])),
    "feather buffers": written_out(feather),
    "arrow stream": written_out(feather, new=pa.ipc.new_stream),
    "stata": stata,
    "spss": spss,
    "stata in a gzip": lambda path: COMPRESSIONS["gzip"](b"<stata_dta>" + bytes(2**25), path),
}


@pytest.mark.parametrize("form", EXPANDING)
def test_a_small_file_of_much_text(path, monkeypatch, form):
    """Most hold 100 MB. The limit is 16 MB, and so is the memory that refusing them may take."""
    EXPANDING[form](path)
    monkeypatch.setattr(limits, "MAX_BYTES", 2**24)
    usual = pa.default_memory_pool()
    POOLS.append(pool := pa.proxy_memory_pool(usual))
    pa.set_memory_pool(pool)
    tracemalloc.start()
    try:
        with pytest.raises(DataError, match="after decompression"):
            load({"path": path}, need_target=False)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        pa.set_memory_pool(usual)
    assert max(peak, pool.max_memory()) < 1.1 * 2**24


@pytest.mark.parametrize(
    "save",
    [
        parquet([[0] * 2000]),
        feather(pa.nulls(2000)),
        lambda path: pyreadstat.write_xport(pd.DataFrame({"x": np.ones(2000)}), path),
        lambda path: pyreadstat.write_sas7bdat(pd.DataFrame({"x": np.ones(2000)}), path),
        lambda path: path.write_text("@relation t\n@attribute x real\n@data\n" + "{}\n" * 2000),
    ],
    ids=["list", "feather", "xpt", "sas", "arff"],
)
def test_too_many_cells(path, monkeypatch, save):
    save(path)
    monkeypatch.setattr(limits, "MAX_CELLS", 1000)
    with pytest.raises(DataError, match="limit of 1,000 cells"):
        load({"path": path}, need_target=False)


@pytest.mark.parametrize("error", [pa.ArrowMemoryError("malloc failed"), OSError(12, "No memory")])
def test_running_out_of_memory_is_not_damage(path, monkeypatch, error):
    def fail(*arguments, **keywords):
        raise error

    parquet([1.5, 2.5])(path)
    monkeypatch.setattr(pq.ParquetFile, "read", fail)
    with pytest.raises(DataError, match="not enough memory to read table"):
        load({"path": path}, need_target=False)
