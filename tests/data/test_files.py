"""Formats, dialects and layouts give the clean file's table, or one clear sentence."""

import bz2
import gzip
import hashlib
import io
import json
import lzma
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from runner.data import limits
from runner.data.load import load
from runner.data.reading import Reading
from runner.errors import ConfigError, DataError
from tests.runs.pin import PINNED

CLEAN = "size,town,y\n1.5,Köln,10.25\n2200.25,Bonn,20.5\n,Köln,31\n0.063,Ulm,12\n"
EXPECTED = pd.DataFrame(
    {
        "size": [1.5, 2200.25, None, 0.063],
        "town": pd.Categorical(["Köln", "Bonn", "Köln", "Ulm"]),
        "y": [10.25, 20.5, 31, 12],
    }
)
LINES = CLEAN.splitlines(keepends=True)
ROWS = [list(EXPECTED), *EXPECTED.astype(object).where(EXPECTED.notna(), None).to_numpy().tolist()]


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(edit=None, **sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(sheet)
    book.save(buffer)
    return buffer.getvalue()


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("2200", "2.200"),
    "thousands commas": CLEAN.replace("2200.25", '"$2,200.25"'),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "titles": "Sales, 2024\n# by us\n\n" + CLEAN,
    "group names": "Details,,Result\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "blank rows": "".join([*LINES[:2], "\n", ",,\n", "  \n", *LINES[2:], ",,\n"]),
    "trailing columns": CLEAN.replace("\n", ",,\n"),
    "trailing on rows only": LINES[0] + "".join(LINES[1:]).replace("\n", ",\n"),
    "padded": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace(",", ", ").replace("Köln", '"Köln" '),
    "missing word": CLEAN.replace("\n,", "\n#N/A,"),
    "missing space": CLEAN.replace("\n,", "\n ,"),
    "totals": CLEAN + "Total,,73.75\n",
    "unlabelled totals": CLEAN + "2201.813,,73.75\n",
    "units": "".join([LINES[0], "m2,,EUR\n", *LINES[1:]]),
    "footer": CLEAN + "\nAll rights reserved\n",
    "full-width footer": CLEAN + "Source: a survey,,\n",
    "two files joined": "".join([*LINES[:3], LINES[0], *LINES[3:]]),
    "decomposed accent": CLEAN.replace("ö", "o\u0308", 1),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "zip": zipped(table=CLEAN),
    "parquet": EXPECTED.set_axis([7, 3, 9, 1]).to_parquet(),
    "json lines": EXPECTED.to_json(orient="records", lines=True),
    "json list": EXPECTED.to_json(orient="records", indent=2),
    "workbook": workbook(notes=[["Read me"]], data=ROWS),
    "untidy workbook": workbook(data=[["Report"], [], *([None, *row] for row in ROWS)]),
    "text numbers in a workbook": workbook(data=[ROWS[0], ["1,5", *ROWS[1][1:]], *ROWS[2:]]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_table(read, form):
    dataset = read(FORMS[form], target="Y")
    pd.testing.assert_frame_equal(dataset.frame, EXPECTED)
    assert dataset.rows.tolist() == [0, 1, 2, 3]
    assert Reading.parse(json.loads(json.dumps(dataset.reading.as_dict()))) == dataset.reading


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "it is blank"),
        ("x,y\n", "header but no rows"),
        (bytes(200), "binary file"),
        ("<!DOCTYPE html><html>", "web page"),
        (CLEAN.encode("cp1252"), "dataset.encoding"),
        (CLEAN.encode("utf-16"), "dataset.encoding"),
        (("x,y\n" + "1,2\n" * 99_000 + "é,3\n").encode("cp1252"), "dataset.encoding"),
        (CLEAN + "1,a,2,3\n", "line 6 of table.csv has 4"),
        ('x,y\n"a\nb",1\r\n\nc,2,3\n', "line 5 of table.csv has 3"),
        (CLEAN[:-7], "cut short"),
        ('x,y\n1,a\n2,"b\n3,a\n', "quote is opened on line 3"),
        ('x,y\n1,a\n2,"b\n3,a\n4,"b\n5,a\n', "quote is opened on line 3"),
        ("y,x,y\n1,2,1\n0,3,0\n", 'more than one column named "y"'),
        ("size,why\n1,2\n", 'Did you mean "why"|Choose from: size, why'),
        (FORMS["gzip"][:-12], "damaged or cut short"),
        (FORMS["parquet"][:-20], "damaged or cut short"),
        (FORMS["workbook"][:900], "damaged or cut short"),
        (FORMS["json lines"][:-9], "Line 4 of table.csv is not valid JSON"),
        (zipped(a=CLEAN, b=CLEAN), '"a" and "b", not one table'),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_bad_file_gets_a_message(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content)


def test_a_missing_file_is_answered_with_its_neighbour(write):
    path = write(CLEAN)
    with pytest.raises(DataError, match=r"Did you mean .*table\.csv"):
        load({"path": path.with_name("tabel.csv")})


def test_a_table_without_a_header_is_refused(read):
    with pytest.raises(DataError, match="no header"):
        read("1.5,2,3\n2.5,3,4\n", target=None)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_named_encoding(read, encoding):
    pd.testing.assert_frame_equal(read(CLEAN.encode(encoding), encoding=encoding).frame, EXPECTED)


def test_the_checksum_is_of_the_bytes(read):
    assert read(FORMS["gzip"]).sha256 == hashlib.sha256(FORMS["gzip"]).hexdigest()


def test_other_repeated_names_are_numbered(read):
    assert read("a,a,y\n1,5,1\n0,3,0\n").predictors == ("a", "a.1")


def test_a_firm_called_total_is_kept(read):
    dataset = read("firm,x,y\nShell,1,5.5\nBP,9,6.5\nShell,4,7.5\nTotal,3,1.5\n")
    assert len(dataset.frame) == 4
    assert any("line 5" in note for note in dataset.notes)


def test_sheets_by_name_or_number(read):
    book = workbook(first=ROWS, Second=ROWS[:4])
    assert len(read(book).frame) == 4
    assert len(read(book, sheet="second").frame) == len(read(book, sheet=2).frame) == 3
    with pytest.raises(DataError, match='Did you mean "Second"'):
        read(book, sheet="Secnod")


def test_merged_cells_fill_their_rows(read):
    rows = [["g", "y"], ["a", 1], [None, 0], ["b", 1]]
    book = workbook(lambda sheet: sheet.merge_cells("A2:A3"), data=rows)
    assert read(book).frame["g"].tolist() == ["a", "a", "b"]


def test_a_workbook_error_names_the_sheets_row(read):
    rows = [["Title"], [], ["x", "y"], *([i / 2, i % 2] for i in range(15)), ["oops", 1]]
    with pytest.raises(DataError, match='"oops" on row 19 of sheet "data"'):
        read(workbook(data=rows))


def test_a_far_off_cell_is_refused_before_the_grid_is_made(read):
    with pytest.raises(DataError, match="1,048,576 rows x 16,384 columns"):
        read(workbook(lambda sheet: sheet.cell(1_048_576, 16_384, 1), data=ROWS))


@pytest.mark.parametrize(
    ("limit", "content", "message"),
    [
        ("MAX_BYTES", gzip.compress(b"x,y\n" + b"1,2\n" * 9999), "after decompression"),
        ("MAX_CELLS", "x,y\n" + "1,2\n" * 9999, "limit of 1,000 cells"),
        ("MAX_CELLS", pd.DataFrame({"y": range(9999)}).to_parquet(), "limit of 1,000 cells"),
        ("MAX_COLUMNS", "a," * 2000 + "y\n", "2,001 columns"),
        ("MAX_LINE_BYTES", "x" * 300_000, "line longer"),
        ("MAX_WORKBOOK_BYTES", FORMS["workbook"], "after decompression"),
    ],
    ids=["bytes", "cells", "parquet", "columns", "line", "workbook"],
)
def test_limits(read, monkeypatch, limit, content, message):
    monkeypatch.setattr(limits, limit, 1000)
    with pytest.raises(DataError, match=message):
        read(content)


def test_limits_of_a_sweep_leave_room_for_ordinary_use():
    limits.check_candidates(10_000)
    limits.check_predictions(1_000_000 * 1000)
    with pytest.raises(ConfigError, match="100,001 candidates"):
        limits.check_candidates(100_001)
    with pytest.raises(ConfigError, match="predictions"):
        limits.check_predictions(10**10)


@pytest.mark.parametrize(
    ("name", "target", "missing"),
    [("ames_raw.csv", "SalePrice", 13_997), ("ames.csv", "Sale_Price", 0)],
)
def test_ames_has_the_missing_values_that_r_counts(shared, name, target, missing):
    dataset = load({"path": shared / name, "target": target})
    assert dataset.frame.isna().sum().sum() == missing
    assert len(dataset.frame) == 2930


def test_an_inch_sign_beside_a_cell_of_two_lines(read):
    dataset = read('x,y\n5" disk,0\n"two\nlines",1\nplain,0\nplain,1')
    assert dataset.frame["x"].tolist() == ['5" disk', "two lines", "plain", "plain"]


def test_a_released_manifests_rules_are_written_back_unchanged():
    stored = json.loads((PINNED / "run-1" / "manifest.json").read_text())["data"]["reading"]
    assert json.dumps(Reading.parse(stored).as_dict()) == json.dumps(stored)
