import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

from runner.data.equal_rows import copy_groups
from runner.data.load import load
from runner.validation.leaks import find_leaks


def leaks(frame, splits=None, **options):
    dataset = load({"target": "y", **options}, frame)
    return find_leaks(dataset, splits or list(KFold(5).split(dataset.frame)))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_columns_that_give_away_a_class(rng):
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


def test_a_column_that_gives_away_a_quantity(rng):
    y = rng.lognormal(size=300)
    frame = pd.DataFrame({"honest": np.log(y) + rng.normal(0, 0.4, 300), "inverse": 1 / y, "y": y})
    assert [line.split()[0] for line in leaks(frame)] == ['"inverse"']


@pytest.mark.parametrize("rows", [20, 40, 200])
def test_noise_and_sorted_rows_raise_no_alarm(rng, rows):
    frame = pd.DataFrame(rng.normal(size=(rows, 200))).assign(same=1, y=np.arange(rows) < rows / 2)
    assert leaks(frame) == []


def test_copies_count_only_where_they_cross(rng):
    frame = pd.DataFrame({"x": rng.normal(size=30), "y": rng.normal(size=30)})
    frame.loc[[0, 3], "x"] = np.nan
    frame = pd.concat([frame, frame[:2]])
    together = [(np.r_[0:10, 30, 31], np.arange(10, 30))]
    assert leaks(frame, together) == []
    assert leaks(frame, [(np.arange(10), np.arange(10, 30))])[0].startswith("2 rows")  # Held out.
    assert leaks(frame)[0].startswith("2 rows would be tested with an exact copy")
    assert leaks(frame, deduplicate=True) == []


def test_copy_groups_agree_with_pandas(rng):
    frame = pd.DataFrame(rng.choice([0, 1, np.nan], (200, 5)), columns=list("abcde"))
    frame["e"] = frame["e"].astype("category")
    assert ((copy_groups(frame, list(frame)) >= 0) == frame.duplicated(keep=False)).all()


def test_an_identifier_on_both_sides_suggests_a_group(rng):
    frame = pd.DataFrame(rng.normal(size=(60, 2)), columns=["x", "y"])
    frame["patient_id"] = np.arange(60) % 20
    assert 'dataset.group to "patient_id"' in leaks(frame)[0]
    assert leaks(frame, group="patient_id") == []


def test_birth_weight_gives_away_low_birth_weight(shared):
    dataset = load({"path": shared / "birthwt.csv", "target": "low"})
    assert find_leaks(dataset, list(KFold().split(dataset.frame)))[0].startswith(
        '"bwt" all but gives away'
    )
