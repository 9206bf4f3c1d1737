"""Random tables in random dialects come back equal, and random bytes give no traceback."""

import csv
import gzip
import io
import random

import numpy as np
import openpyxl
import pandas as pd
import pytest

from runner.data import limits
from runner.data.formats import delimited, lines
from runner.errors import DataError, RunnerError

LEVELS = ["red", "dark, blue", 'say "hi"', "a;b", "Größe", "None", "two\nlines", "東京", "x|y"]


def random_table(rng):
    rows = rng.randint(25, 80)
    makers = {
        "real": lambda: round(rng.gauss(0, 10 ** rng.randint(0, 5)), 2),
        "whole": lambda: float(rng.randint(-20, 5000)),
        "level": lambda: rng.choice(LEVELS),
        "code": lambda: rng.choice(["007", "010", "250"]),
        "day": lambda: pd.Timestamp("2020-01-01") + pd.Timedelta(days=rng.randint(0, 900)),
    }
    columns = {
        f"{kind} {i}": [None if rng.random() < 0.1 else makers[kind]() for _ in range(rows)]
        for i, kind in enumerate(rng.choices(list(makers), k=rng.randint(1, 6)))
    }
    columns["y"] = [rng.randint(0, 999) + 0.25 for _ in range(rows)]
    return dict(rng.sample(list(columns.items()), len(columns)))


def random_speller(rng, name, mark):
    group = rng.choice(["", "\u00a0", "," if mark == "." else "."])
    dress = rng.choice(["{}", "{}", "{} €", "${}", "{}%"])
    date = rng.choice(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"])
    blank = rng.choice(
        ["", "#N/A", "?"] + ([] if name.startswith("level") else ["NA", "null", "-"])
    )

    def spell(value):
        if isinstance(value, float):
            digits = f"{value:,.{0 if name.startswith('whole') else 2}f}"
            return dress.format(digits.translate({ord(","): group, ord("."): mark}))
        return blank if value is None else value if isinstance(value, str) else value.strftime(date)

    return spell


def random_rows(rng, table):
    mark, pad, trailing = rng.choice(".,"), rng.choice(["{}", " {} "]), [""] * rng.choice([0, 0, 2])
    columns = [[name, *map(random_speller(rng, name, mark), table[name])] for name in table]
    rows = [[*map(pad.format, row), *trailing] for row in zip(*columns, strict=True)]
    for _ in range(rng.choice([0, 3])):
        rows.insert(rng.randint(1, len(rows)), rng.choice([[], [""] * len(rows[0])]))
    return rng.choice([[], [["Monthly report"], []], [["# Exported: today"]]]) + rows


def as_csv(rng, rows):
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    ending = rng.choice(["\n", "\r\n"])
    csv.writer(
        text, delimiter=rng.choice(",;\t|"), quoting=quoting, lineterminator=ending
    ).writerows(rows)
    data = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig"]))
    return gzip.compress(data, mtime=0) if rng.random() < 0.2 else data


def as_workbook(rows):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(buffer)
    return buffer.getvalue()


@pytest.fixture
def small_batches(monkeypatch):
    """Make a file of a few lines take the path of a large one."""
    monkeypatch.setattr(delimited, "LARGE", 700)
    monkeypatch.setattr(lines, "BATCH", 700)
    monkeypatch.setattr(lines, "_BATCH_PER_COLUMN", 1)


@pytest.mark.parametrize("seed", range(150))
def test_round_trip(read, request, seed):
    if seed % 2:
        request.getfixturevalue("small_batches")
    rng = random.Random(seed)
    table = random_table(rng)
    rows = random_rows(rng, table)
    frame = read(as_workbook(rows) if seed % 10 == 0 else as_csv(rng, rows)).frame
    assert list(frame) == list(table)
    for name, values in table.items():
        expected = [
            value.replace("\n", " ") if isinstance(value, str) else value for value in values
        ]
        assert [None if pd.isna(value) else value for value in frame[name]] == expected


@pytest.mark.parametrize(
    ("separator", "late"),
    [
        (",", "007,1.5,0"),
        (",", "3+,1.5,0"),
        (",", "9007199254740993,1.5,0"),
        (",", "$5,NA,0"),
        (",", "Total,,0"),
        (",", "1,oops,0"),
        (",", "NA,-,0"),
        (",", "?,n/a,0"),
        (",", " 12 , 1.5,0"),
        (",", " 007,1.5,0"),
        (",", ' "7", "",0'),
        (",", ' "1,5",1.5,0'),
        (";", "1.250;0,5;0"),
        (";", "1,250;1,5;0"),
        (";", "1.250;1.5;0"),
    ],
)
def test_a_late_surprise_is_read_as_in_a_small_file(read, request, separator, late):
    half = ".5" if separator == "," else ""
    rows = [("x", "z", "y"), *((i % 4, f"{i % 40}{half}", i % 2) for i in range(400))]
    text = "".join(separator.join(map(str, row)) + "\n" for row in rows) + f"{late}\n" * 3

    def outcome():
        try:
            return read(text).frame.to_csv()
        except DataError as error:
            return str(error)

    whole = outcome()
    request.getfixturevalue("small_batches")
    assert outcome() == whole


def test_batches_end_between_rows(read, small_batches, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 100)
    text = "x,y\n" + "".join(f'"a\nb\n""c""\nd",{i}.5\n' for i in range(500))
    assert read(text).frame["y"].sum() == 125_000
    assert read('x,y\n5" disk,0.5\n' + "a,1\nb,2\n" * 300).frame["y"].sum() == 900.5


def damaged(rng, data):
    data = bytearray(data[: rng.choice([len(data), len(data), rng.randrange(len(data))])])
    for _ in range(rng.randint(1, 12)):
        at = rng.randint(0, len(data))
        patch = rng.choice([rng.randbytes(1), *(bytes([byte]) for byte in b'",;\n\r\0 .-9e{')])
        data[at : at + rng.randint(0, 1)] = patch
    return bytes(data)


@pytest.mark.parametrize("seed", range(8))
def test_random_bytes_give_a_table_or_a_message(read, seed):
    rng = random.Random(seed)
    table = random_table(rng)
    frame, rows = pd.DataFrame(table), random_rows(rng, table)
    json_lines = frame.to_json(orient="records", lines=True, date_format="iso").encode()
    sources = [as_csv(rng, rows), as_csv(rng, rows[:8]), as_workbook(rows), json_lines]
    files = [damaged(rng, data) for data in [*sources, frame.to_parquet()] for _ in range(10)]
    files += [rng.randbytes(rng.randint(1, 300)) for _ in range(10)]
    files += [bytes(rng.choices(b'y1,;"\n\r .\t', k=rng.randint(1, 40))) for _ in range(40)]
    refused = 0
    for data in files:
        try:
            dataset = read(data, target=rng.choice(["y", None]))
        except RunnerError as error:
            refused += 1
            assert str(error).count("\n") <= 1
        else:
            assert len(dataset.frame) == len(np.unique(dataset.rows)) > 0
    assert 0 < refused < len(files)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    ("late", "message"),
    [
        ("oops,a,1", '"oops" on line 454 of'),
        ("1,a,1,2", "line 454 of table.csv has 4"),
        ('1,a,"b\nc",a,1', "line 454 of table.csv has 5"),
        ('1,"a"b,1', "quote is opened on line 454"),
    ],
)
def test_a_late_fault_is_named_with_its_line(read, small_batches, ending, encoding, late, message):
    # A title, the header, 150 rows of two lines, a blank line and 150 rows: 453 lines.
    rows = [f'{i}.5,"two\nlines",{i % 2}' for i in range(150)] + [""]
    rows += [f"{i}.5,Köln,{i % 2}" for i in range(150)]
    text = "\n".join(["Report", "x,z,y", *rows, late, "1,a,0"]).replace("\n", ending)
    with pytest.raises(DataError, match=message):
        read(text.encode(encoding), encoding=encoding)


def test_bands_in_a_large_file_are_no_negative_numbers(read, small_batches):
    text = "age,y\n" + "50-,0\n60-,1\n" * 200
    assert list(read(text).frame["age"].cat.categories) == ["50-", "60-"]


@pytest.mark.usefixtures("small_batches")
def test_later_rows_that_are_shorter_than_the_first_are_all_kept(read):
    notes = ["w" * 200] * 20 + ["w"] * 1000
    rows = (f"{note},{at / 4},{at % 7}\n" for at, note in enumerate(notes))
    frame = read("note,x,y\n" + "".join(rows)).frame
    assert frame["x"].tolist() == [at / 4 for at in range(len(notes))]
    assert frame["y"].tolist() == [at % 7 for at in range(len(notes))]
