"""The target, the query, roles and a separate test file."""

import pandas as pd
import pytest

from runner.data.load import load
from runner.errors import ConfigError, DataError, RunnerError


@pytest.fixture
def target(read):
    def target(*cells, **options):
        return read("x,y\n" + "".join(f"{i % 3},{y}\n" for i, y in enumerate(cells)), **options)

    return target


@pytest.mark.parametrize(
    ("cells", "classes", "positive"),
    [
        (["1", "1", "0"], (0, 1), 1),
        (["1.0", "1", "-1"], (-1, 1), 1),
        (["1", "2", "2"], (1, 2), 1),
        (["TRUE", "true", "False"], (False, True), True),
        (["Yes", "Yes", "yes ", "No", "NA"], ("No", "Yes"), "Yes"),
        (["stay", "churn", "stay"], ("churn", "stay"), "churn"),
        (["0.5", "1.5", "0.5"], ("0.5", "1.5"), "1.5"),
        ([10, 2, 33], (2, 10, 33), None),
    ],
)
def test_classes(target, cells, classes, positive):
    dataset = target(*cells)
    assert (dataset.task, dataset.classes, dataset.positive) == (
        "classification",
        classes,
        positive,
    )
    assert list(map(type, dataset.classes)) == list(map(type, classes))
    assert set(dataset.frame["y"]) == set(classes)


def test_the_task(target):
    assert target(*range(10)).task == "classification"
    assert target(*range(11)).task == target(1.5, 2, 3).task == "regression"
    assert target(*range(11), task="classification").classes == tuple(range(11))
    assert target(1, 2, 3, task_hint="regression").frame["y"].dtype == "float64"
    assert target("a", "b", task_hint="regression").task == "classification"
    assert target("a", "b", task_hint="clustering").classes == ("a", "b")
    assert target("a", "b", target=None, task="clustering").predictors == ("x", "y")
    with pytest.raises(DataError, match="needs numbers"):
        target("a", "b", task="regression")
    with pytest.raises(DataError, match="nothing to predict"):
        target(1, 1, 1)
    with pytest.raises(DataError, match="too many to be classes"):
        target(*(f"name{i}" for i in range(50)))


def test_a_chosen_positive_class(target):
    assert target(0, 1, 1, positive="0").positive == 0
    assert target("Yes", "No", "No", positive=False).positive == "No"
    with pytest.raises(ConfigError, match='Did you mean "churn"'):
        target("stay", "churn", positive="chrun")


def test_rows_with_no_target_are_dropped_and_counted(target):
    dataset = target(1.5, "", 2.5, "inf", "NA", 4.5)
    assert dataset.rows.tolist() == [0, 2, 5]
    assert dataset.reading.dropped_rows == {"no_target": 3}
    assert any("Dropped 3 rows" in note for note in dataset.notes)


HOUSES = pd.DataFrame(
    {
        "Living Area": [900.0, 1500, 4200, None, 2000, 1100],
        "zone": ["A", "B", "A", "C", "B", "A"],
        "sold": pd.date_range("2020-11-15", periods=6, freq="30D"),
        "new": [True, False, True, True, False, True],
        "y": [1.5, 2.5, 9.5, 3.5, 4.5, 0.5],
    }
)


@pytest.mark.parametrize(
    "query",
    [
        "`Living Area` < 4000",
        "1000 < `Living Area` <= 2000 | zone == 'C'",
        "zone in ['A', 'C'] & y > 1",
        "~(zone == 'B') and `Living Area`.notna()",
        "`Living Area` / y > 400 or not new",
        "sold >= '2021-01-01'",
        "sold.dt.year == 2021",
        "y.between(1, 4) & zone.str.startswith('A') | zone.isin(['B'])",
        "abs(y - y.mean()) < 3",
        "new == True",
    ],
)
def test_a_query_keeps_the_rows_that_pandas_keeps(query):
    kept = HOUSES.query(query, engine="python").index.tolist()
    assert load({"target": "y", "query": query}, HOUSES).rows.tolist() == kept


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("zone != 'D'", "never holds"),
        ("aera > 1", "no such column"),
        ("y >", "not a valid condition"),
        ("y + 1", "not true or false"),
        ("y > 99", "No row"),
        ("zone > 3", "can't be applied"),
        ("y.to_csv('out.csv')", "which a query can't"),
        ("y.__class__ == 1", "which a query can't"),
        ("print(1)", "which a query can't"),
        ("y > 9 ** 9 ** 9", "No row"),
    ],
)
def test_a_bad_query(query, message):
    with pytest.raises(RunnerError, match=message):
        load({"target": "y", "query": query}, HOUSES)


def test_the_task_and_levels_follow_the_kept_rows():
    dataset = load({"target": "zone", "query": "zone != 'c'"}, HOUSES)
    assert (dataset.classes, dataset.positive) == (("A", "B"), "B")


def test_roles_are_no_predictors_unless_listed():
    roles = {"target": "y", "group": "Zone", "time": "sold"}
    assert load(roles, HOUSES).predictors == ("Living Area", "new")
    assert load({**roles, "columns": ["zone", "new"]}, HOUSES).predictors == ("zone", "new")


@pytest.mark.parametrize(
    ("role", "cells", "message"),
    [
        ("weight", [1, -2, 3], '"-2" on line 3'),
        ("weight", [1, "heavy", 3], '"heavy" on line 3'),
        ("weight", [0, 0, 0], "0 in every row"),
        ("group", ["a", "b", ""], "first on line 4"),
        ("time", ["early", "late", "late"], "dates or numbers"),
    ],
)
def test_a_bad_role_column(column, role, cells, message):
    with pytest.raises(DataError, match=message):
        column(*cells, **{role: "x"})


def test_copies_can_be_dropped(read):
    assert read("x,y\n1,0\n5,1\n1,0\n1,1\n", deduplicate=True).rows.tolist() == [0, 1, 3]


TRAIN = (
    "id;code;size;day;y\n1;020;1,5;13/01/2024;no\n2;030;2,5;02/03/2024;yes\n3;020;1;02/03/2024;no\n"
)


def test_a_test_file_is_read_with_the_training_decisions(read, write):
    test = write("Y,day,size,code\nYES,01/02/2024,1.250,20\n,01/02/2024,1,20\nno,,2,010\n", "t.csv")
    dataset = read(TRAIN, test=str(test))
    assert (dataset.test_rows, dataset.rows.tolist()) == (2, [0, 1, 2, 0, 2])
    last = dataset.frame.tail(2)
    assert last[["code", "size", "y"]].to_numpy().tolist() == [
        ["020", 1.25, "yes"],
        ["010", 2, "no"],
    ]
    assert last["day"].iloc[0] == pd.Timestamp("2024-02-01")
    assert list(last["code"].cat.categories) == ["010", "020", "030"]
    assert dataset.sha256 == read(TRAIN).sha256


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("code,size,day\n20,1,2024-01-01\n", 'no column "y" in t.csv'),
        ("code,size,day,y\n20,1,2024-01-01,maybe\n", 'no training row has: "maybe"'),
        ("code,size,day,y\n20,big,2024-01-01,no\n", '"big" on line 2 of t.csv'),
        ("code,size,day,y\n20,1,01/13/2024,no\n", '"01/13/2024" on line 2 of t.csv'),
        ("code,size,day,y\n20,1,2024-01-01,\n", "No row of t.csv"),
    ],
)
def test_a_bad_test_file(read, write, test, message):
    with pytest.raises(DataError, match=message):
        read(TRAIN, test=write(test, "t.csv"))
