"""DataFrames, and new rows typed as the training rows were."""

import datetime
import decimal
import io

import numpy as np
import pandas as pd
import pytest

from runner.data import names
from runner.data.conform import conform
from runner.data.formats.frames import save_frame
from runner.data.load import load
from runner.data.reread import read_like
from runner.errors import DataError

TEXT = """id,code,grade,flag,roof,price,day,y
007,020,1,TRUE,None,"$1,200.50",13/01/2024,1
008,120,2,FALSE, Tile ,$3,02/03/2024,0
009,020,,TRUE,Tile,,02/03/2024,1
"""


@pytest.fixture
def trained(read):
    return read(TEXT, types={"grade": "categorical"})


@pytest.mark.parametrize(
    "options", [{}, {"dtype": str, "na_filter": False}, {"dtype_backend": "pyarrow"}]
)
def test_conform_undoes_a_plain_read_csv(trained, options):
    raw = pd.read_csv(io.StringIO(TEXT), **options).set_axis([5, 5, 2])
    before = raw.copy()
    typed = conform(raw, trained.reading, trained.predictors)
    expected = trained.frame[list(trained.predictors)].set_axis([5, 5, 2])
    pd.testing.assert_frame_equal(typed, expected)
    pd.testing.assert_frame_equal(raw, before)


def test_conform_copies_nothing_that_is_typed(trained):
    typed = conform(trained.frame.iloc[1:], trained.reading, trained.predictors)
    assert np.shares_memory(typed["price"].to_numpy(), trained.frame["price"].to_numpy())
    assert typed["roof"].dtype == trained.frame["roof"].dtype


def test_conform_keeps_unseen_levels_and_names_absent_columns(trained):
    new = pd.DataFrame({"ROOF": ["tile", "Slate"], "price": [np.inf, 2]})
    typed = conform(new, trained.reading, ["roof", "price"])
    assert typed["roof"].tolist() == ["Tile", "Slate"]
    assert typed["price"].isna().tolist() == [True, False]
    with pytest.raises(DataError, match='no column "day"'):
        conform(new, trained.reading, ["roof", "day"])


def test_read_like_keeps_every_row_and_the_other_columns_text(trained, write):
    new = write("id;Price;roof;y;extra\n010;1.250,5;;1;1.50\n;;;;\n011;7;None;;\n", "new.csv")
    frame = read_like(new, trained.reading, ["price", "roof"])
    assert frame["id"].fillna("").tolist() == ["010", "", "011"]
    assert frame["extra"][0] == "1.50"
    np.testing.assert_array_equal(frame["price"], [1250.5, np.nan, 7])
    assert frame["roof"].isna().tolist() == [True, True, False]
    assert frame["y"].tolist() == [1, pd.NA, pd.NA]
    assert conform(frame, trained.reading, ["roof"])["roof"].isna().sum() == 2


def test_a_last_row_that_only_sounds_like_a_total_is_predicted(trained, write):
    new = write("roof,price,y\nTile,1,\nTile,3,\nAverage,2,\n", "new.csv")
    assert len(read_like(new, trained.reading, ["roof", "price"])) == 3


def test_the_training_mark_settles_a_doubt_only_in_the_same_dialect(read, write):
    reading = read("x;z;y\n0,5;1;0\n1,5;3;1\n").reading
    assert read_like(write("x;z\n1.250;1\n", "a.csv"), reading, ["x"])["x"][0] == 1250
    assert read_like(write("x,z\n1.250,1\n", "b.csv"), reading, ["x"])["x"][0] == 1.25


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_a_new_file_has_the_training_encoding_or_utf8(read, write, encoding):
    reading = read("x,y\né,0\nb,1\n".encode("cp1252"), encoding="cp1252").reading
    assert read_like(write("x\né\n".encode(encoding), "n.csv"), reading, ["x"])["x"][0] == "é"


def test_a_frame_of_any_dtypes_is_saved_without_change(tmp_path):
    frame = pd.DataFrame(
        {
            0: pd.array([1, None, 3, 9], "Int64"),
            "flag": pd.array([True, None, False, True]),
            "size": pd.Categorical(["lo", "hi", None, "lo"], ["lo", "mid", "hi"], ordered=True),
            "code": pd.Categorical([3, 1, 3, 20]),
            "mixed": [1, "a", None, 2.5],
            "at": pd.date_range("2020", periods=4, tz="CET"),
            "day": [datetime.date(2020, 1, day) for day in (1, 2, 3, 4)],
            "exact": [decimal.Decimal("1.25")] * 4,
            "took": pd.to_timedelta([1, 2, 3, 4], "h"),
            "huge": [2**60, 2**60 + 1, 2**60, 2**60],
            "y": pd.Categorical([0, 1, 1, 0]),
        },
        index=pd.Index(list("wxyz"), name="key"),
    )
    before, config = frame.copy(), {"target": "y"}
    dataset = load(config, frame)
    save_frame(frame, tmp_path / "data.parquet")
    again = load({**config, "path": tmp_path / "data.parquet"})

    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(again.frame, dataset.frame)
    assert (again.sha256, again.kinds, again.classes) == (dataset.sha256, dataset.kinds, (0, 1))
    assert dataset.sha256 != load(config, frame.assign(exact=1.5)).sha256
    assert "key" not in dataset.predictors
    assert dataset.frame["size"].cat.codes.tolist() == [0, 2, -1, 0]
    assert list(dataset.frame["code"].cat.categories) == ["1", "20", "3"]
    assert dataset.frame["huge"].nunique() == 2
    assert dataset.frame.loc[0, ["took", "at"]].tolist() == [3600, pd.Timestamp("2020-01-01 00:00")]
    typed = conform(frame, dataset.reading, dataset.predictors).reset_index(drop=True)
    pd.testing.assert_frame_equal(typed, dataset.frame[list(dataset.predictors)])


def test_later_changes_to_a_frame_leave_the_data_set_alone():
    frame = pd.DataFrame({"x": [1.5, 2.5], "y": [0, 1]})
    dataset = load({"target": "y"}, frame)
    frame.loc[0, "x"] = 99
    assert dataset.frame["x"][0] == 1.5


def test_names_are_not_compared_each_with_each(read, tmp_path, monkeypatch):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(5, 300))).add_prefix("x ")
    reading, calls = read(frame.assign(y=1.5 * frame.index).to_csv(index=False)).reading, []
    new = frame.rename(columns=lambda name: name.upper().replace(" ", "_"))
    new.to_csv(tmp_path / "new.csv", index=False)
    for name, real in {"tidy": names.tidy, "loose": names.loose}.items():
        monkeypatch.setattr(names, name, lambda text, real=real: calls.append(text) or real(text))
    for found in (
        read_like(tmp_path / "new.csv", reading, list(frame)),
        conform(new, reading, frame),
    ):
        np.testing.assert_allclose(found[list(frame)], frame)
    assert len(calls) < 50 * 300
