import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from runner.errors import StoreError
from runner.files import csv_text, replacing, write_csv, write_text
from runner.runs.store.arrays import pack_rows, unpack_rows


@given(st.lists(st.integers(0, 2**30)))
def test_row_positions_survive_in_any_order(rows):
    assert unpack_rows(pack_rows(np.array(rows, dtype=int))).tolist() == rows


def test_csv_keeps_full_precision_and_no_formula(tmp_path):
    frame = pd.DataFrame({"=name": ["=1+1", "plain", -3], "score": [0.1 + 0.2, -1e-300, np.nan]})
    write_csv(frame, tmp_path / "t.csv")
    lines = (tmp_path / "t.csv").read_text().splitlines()
    assert lines == ["'=name,score", "'=1+1,0.30000000000000004", "plain,-1e-300", "-3,"]


def test_a_failed_write_leaves_the_old_file_whole(tmp_path):
    path = tmp_path / "results.csv"
    write_text("old", path)
    with pytest.raises(StoreError, match="No space left"), replacing(path) as draft:
        draft.write_text("half of the n")
        raise OSError(28, "No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_long_table_spells_its_numbers_as_pandas_does():
    random = np.random.default_rng(0)
    numbers = random.normal(size=3_000) * 10.0 ** random.integers(-8, 20, 3_000)
    numbers = np.r_[numbers, numbers.round(2), np.nan, np.inf, -np.inf, -0.0, 1e-4, 1e9, 1e308]
    for frame in (pd.DataFrame({"a": numbers}), pd.DataFrame({"a": numbers, "b": "text"})):
        assert csv_text(frame) == frame.to_csv(index=False, lineterminator="\n")


def test_whole_numbers_as_levels_stay_whole_beside_a_missing_value():
    frame = pd.DataFrame({"id": pd.Categorical([2**62 + 1, 3, None]), "n": 1})
    assert csv_text(frame) == "id,n\n4611686018427387905,1\n3,1\n,1\n"
