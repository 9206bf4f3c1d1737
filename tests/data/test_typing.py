"""What a column's cells are taken for."""

import json

import numpy as np
import pandas as pd
import pytest

from runner.errors import ConfigError, DataError

MANY = [f"{i * 37 % 101}.5" for i in range(30)]


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (['"1,234"', "5", '"12,000,000"'], ",", [1234, 5, 12e6]),
        (['"12,34,567.5"', "1e3"], ",", [1234567.5, 1000]),
        (["1 234,5", "1\u00a0000", "-0,5"], ";", [1234.5, 1000, -0.5]),
        (["1'234.50", "7"], ";", [1234.5, 7]),
        (["($5.50)", "-$3", "$ -", "$7"], ",", [-5.5, -3, 0, 7]),
        (["12,5 %", "3 %"], ";", [12.5, 3]),
        (["\u22124", "5.5-", "１２"], ",", [-4, -5.5, 12]),
        (["12 kg", "7.5 kg"], ",", [12, 7.5]),
        (["1", "?", "NA", "None", "-", "#DIV/0!", "inf", "-Infinity"], ",", [1] + [np.nan] * 7),
    ],
)
def test_numbers(column, cells, separator, expected):
    np.testing.assert_array_equal(column(*cells, separator=separator).frame["x"], expected)


def test_the_decimal_mark_is_the_files(read):
    assert read("a;b;y\n1,234;0,063;0\n2,500;1,5;1\n").frame["a"].tolist() == [1.234, 2.5]
    assert read("a;b;y\n1.234;0,063;0\n2.500;1,5;1\n").frame["a"].tolist() == [1234, 2500]
    assert read("a;b;y\n1,234;0.063;0\n2,500;1.5;1\n").frame["a"].tolist() == [1234, 2500]


def test_an_unproved_mark_is_asked_for(column):
    with pytest.raises(DataError, match='"1,234" on line 2(?s:.*)dataset.decimal'):
        column("1,234", "2,500", separator=";")
    assert column("1,234", "7", separator=";", decimal=",").frame["x"].tolist() == [1.234, 7]


def test_a_column_in_the_other_mark_needs_a_type(read):
    text = "a;b;c;y\n0,5;1.5;2,5;0\n1,5;2.25;1;1\n"
    with pytest.raises(DataError, match='"b" holds "1.5"'):
        read(text)
    assert read(text, types={"b": "numeric"}).frame["b"].tolist() == [1.5, 2.25]


@pytest.mark.parametrize("stray", ["about 5", "<0.5", "12 kg", "1.2.3", '"1,5"'])
def test_a_stray_cell_is_named_with_its_line(column, stray):
    with pytest.raises(DataError, match="on line 32 of table.csv"):
        column(*MANY, stray)
    assert column(*MANY, stray, drop="x").kinds["x"] == "ignored"
    assert column(*MANY, stray, missing=[stray.strip('"')]).frame["x"].isna().sum() == 1


def test_mixed_units_and_currencies_are_refused(column):
    with pytest.raises(DataError, match='"500 g"'):
        column(*(f"{value} kg" for value in MANY), "500 g")
    with pytest.raises(DataError, match='"€3"'):
        column(*(f"${value}" for value in MANY), "€3")
    with pytest.raises(DataError, match='"0.3"'):
        column("5%", "0.3", "40%")


def test_a_code_for_a_missing_value_matches_by_value(column):
    assert column("1", "-999.0", "3", missing=-999).frame["x"].isna().tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["None", "NA", "b", "#N/A", ""], ["None", "NA", "b", "", ""]),
        (["020", "120", "NA", "020"], ["020", "120", "", "020"]),
        (["0", "1", "3+"] * 3, ["0", "1", "3+"] * 3),
        (["50-", "60-", "50-"], ["50-", "60-", "50-"]),
        (["New York", "new  york", "New York", "NewYork."], ["New York"] * 4),
        (["TRUE", "false", "NA", "True"], ["True", "False", "", "True"]),
        (["AA", "Aa", "aa", "AA"], ["AA", "Aa", "aa", "AA"]),
        (["1.2.3", "1.10.12", "1.2.3"], ["1.2.3", "1.10.12", "1.2.3"]),
    ],
)
def test_levels(column, cells, expected):
    values = column(*cells).frame["x"]
    assert values.astype("str").fillna("").tolist() == expected
    assert list(values.cat.categories) == sorted(set(expected) - {""})


def test_declared_levels(column, write):
    order = ["Poor", "Fair", "Good"]
    for given in (
        {"X": order},
        [{"column": "x", "order": order}],
        write(json.dumps({"x": order}), "l"),
    ):
        values = column("good", "Poor", "NA", levels=given).frame["x"]
        assert (list(values.cat.categories), values.cat.codes.tolist()) == (order, [2, 0, -1])
        assert values.cat.ordered
    with pytest.raises(DataError, match='"Gud" on line 3'):
        column("Good", "Gud", levels={"x": order})
    assert column("1.0", "3", levels={"x": [3, 2, 1]}).frame["x"].cat.codes.tolist() == [2, 0]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2024-01-31", "2024/2/1 13:05"], ["2024-01-31", "2024-02-01 13:05"]),
        (["31/01/2024", "01/02/2024"], ["2024-01-31", "2024-02-01"]),
        (["1/31/24 1:05 PM", "2/1/99 12:00 AM"], ["2024-01-31 13:05", "1999-02-01"]),
        (["01.02.2024", "03.04.2024"], ["2024-02-01", "2024-04-03"]),
        (
            ['"Jan 5, 2024"', "5 March 2023", "07-Feb-21"],
            ["2024-01-05", "2023-03-05", "2021-02-07"],
        ),
        (
            ["2024-01-31T05:30:00+05:30", "2024-07-01T20:00Z"],
            ["2024-01-31 05:30", "2024-07-01 20:00"],
        ),
        (["1998 Q2", "2020-11", "NA"], ["1998-04-01", "2020-11-01", None]),
    ],
)
def test_dates(column, cells, expected):
    assert column(*cells).frame["x"].tolist() == [pd.Timestamp(value) for value in expected]


def test_dates_in_doubt(column):
    with pytest.raises(DataError, match="dataset.date_format"):
        column("01/02/2024", "03/04/2024")
    assert column("01/02/2024", "03/04/2024", drop="x").predictors == ("z",)
    told = column("01/02/2024", "03/04/2024", date_format="%m/%d/%Y")
    assert told.frame["x"].dt.month.tolist() == [1, 3]
    with pytest.raises(DataError, match='"03/14/2024" on line 3'):
        column("13/02/2024", "03/14/2024", "15/02/2024")


def test_numbers_as_dates(read):
    dataset = read("start_date,EndDate,y\n20240131,45322,0\n20240201,45323.5,1\n")
    assert (
        dataset.frame["start_date"][0] == dataset.frame["EndDate"][0] == pd.Timestamp("2024-01-31")
    )


@pytest.fixture
def people():
    rows = np.arange(40)
    table = {
        "Order": rows + 1,
        "customer_id": rows * 13 + 5,
        "code": [f"A{row}" for row in rows],
        "review": [f"this is what buyer {row} had to say" for row in rows],
        "blank": "",
        "year": rows + 1980,
        "lipid": rows * 7 % 41 + 100,
        "y": rows % 2,
    }
    return pd.DataFrame(table).to_csv(index=False)


def test_identifiers_and_prose_are_left_out(read, people):
    dataset = read(people)
    assert dataset.predictors == ("year", "lipid")
    assert [dataset.kinds[name] for name in ("Order", "code", "review")] == ["ignored"] * 2 + [
        "text"
    ]
    assert '"Order" (row counter), "customer_id" (identifier)' in " ".join(dataset.notes)


def test_they_are_used_when_asked_for(read, people):
    chosen = read(people, columns=["review", "order", "code"], id="code")
    assert {name: chosen.kinds[name] for name in chosen.predictors} == {
        "review": "text",
        "Order": "numeric",
        "code": "categorical",
    }
    typed = read(people, types=[{"column": "Order", "type": "numeric"}], drop=["year"])
    assert typed.predictors == ("Order", "lipid")


@pytest.mark.parametrize(
    "options",
    [
        {"types": {"x": "number"}},
        {"types": ["x"]},
        {"levels": {"x": "abc"}},
        {"levels": "no such file.json"},
        {"task": "regresion"},
        {"encoding": "hex"},
        {"separator": "::"},
        {"decimal": ";"},
        {"drop": "y"},
        {"weight": "y"},
        {"coordinates": "x"},
    ],
    ids=str,
)
def test_bad_options(read, options):
    with pytest.raises(ConfigError, match="dataset|target"):
        read("x,z,y\n1,5,0\n3,2,1\n", **options)
