import numpy as np
import pandas as pd
import pytest

from runner.data.equal_rows import copy_groups
from runner.validation.leaks import find_leaks


@pytest.fixture
def leaks(prepared):
    def find(frame, *overrides, **keys):
        setup = prepared(frame, *overrides, **keys)
        return find_leaks(setup.dataset, setup.folds, setup.settings.validation)

    return find


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_columns_that_give_away_a_class(leaks, rng):
    y = rng.random(50_000) < 0.002
    frame = pd.DataFrame(
        {
            "honest": y * 2 + rng.normal(size=len(y)),
            "towns": rng.integers(5000, size=len(y)).astype(str).astype(object) + "x",
            "refund": np.where(y, rng.random(len(y)), np.nan),
            "status": np.where(y, "closed", rng.choice(["open", "new"], len(y))),
            "y": y,
        }
    )
    (line,) = leaks(frame)
    assert line.startswith('"refund" and "status" all but each give away')
    assert "dataset.drop" in line


def test_a_column_that_gives_away_a_quantity(leaks, rng):
    y = rng.lognormal(size=300)
    frame = pd.DataFrame({"honest": np.log(y) + rng.normal(0, 0.4, 300), "inverse": 1 / y, "y": y})
    assert [line.split()[0] for line in leaks(frame)] == ['"inverse"']


@pytest.mark.parametrize("rows", [20, 40, 200])
def test_noise_and_sorted_rows_raise_no_alarm(leaks, rng, rows):
    frame = pd.DataFrame(rng.normal(size=(rows, 200))).assign(same=1, y=np.arange(rows) < rows / 2)
    assert leaks(frame) == []


def test_copies_count_by_row_and_only_where_given_folds_part_them(leaks, rng, tmp_path):
    frame = pd.DataFrame(rng.normal(size=(30, 3)), columns=["x", "z", "y"])
    frame.loc[[0, 3], "x"] = np.nan
    frame = pd.concat([frame, frame[:2], frame[:1]], ignore_index=True)

    def with_folds(copies, **keys):
        path, folds = tmp_path / "folds.csv", [*np.arange(30) % 3, *copies]
        pd.DataFrame({"row": range(33), "repeat1": folds}).to_csv(path, index=False)
        return leaks(frame, validation="predefined", validation__path=path, **keys)

    assert leaks(frame) == with_folds([0, 1, 0]) == []
    assert with_folds([0, 1, 2])[0].startswith("3 rows would be tested with a duplicate")
    assert with_folds([0, 2, 2])[0].startswith("5 rows would be tested with a duplicate")
    assert with_folds([0, 2, 2], dataset__deduplicate=True) == []


def test_copies_that_the_user_lets_be_split_are_named(leaks, table):
    frame = pd.concat([table(rows=50)] * 2, ignore_index=True)
    keys = {"validation": "loo", "metric": "accuracy", "holdout": 0}
    (line,) = leaks(frame, "validation.split_copies=true", **keys)
    assert line.startswith("100 rows would be tested") and "validation.split_copies" in line


def test_copies_in_a_holdout_file_are_named(leaks, table, tmp_path):
    frame = table(rows=200).round(6)
    pd.concat([frame[140:], frame[140:143]]).to_csv(tmp_path / "test.csv", index=False)
    (line,) = leaks(frame[:150], holdout=tmp_path / "test.csv")
    assert line.startswith("The holdout file has 13 rows with a duplicate")


def test_copy_groups_agree_with_pandas(rng):
    frame = pd.DataFrame(rng.choice([0, 1, np.nan], (200, 5)), columns=list("abcde"))
    frame["e"] = frame["e"].astype("category")
    assert ((copy_groups(frame, list(frame)) >= 0) == frame.duplicated(keep=False)).all()


def test_an_identifier_on_both_sides_suggests_a_group(leaks, rng):
    frame = pd.DataFrame(rng.normal(size=(60, 2)), columns=["x", "y"])
    frame["patient_id"] = np.arange(60) % 20
    assert 'dataset.group to "patient_id"' in leaks(frame)[0]
    assert leaks(frame, dataset__group="patient_id") == []


def test_birth_weight_gives_away_low_birth_weight(leaks, shared):
    found = leaks(pd.read_csv(shared / "birthwt.csv"), target="low")
    assert found[0].startswith('"bwt" all but gives away')
