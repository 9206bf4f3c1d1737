"""ARFF, KEEL, Stata, SPSS, SAS, Feather and Parquet give the table that was saved in them."""

import datetime as dt
import gzip
import hashlib
import io
import json
import pickle
import sqlite3
import zipfile
from importlib.resources import files

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from scipy.io import arff, savemat

import runner
from runner.data.load import load
from runner.data.reread import read_like
from runner.errors import DataError, StoreError

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "x": RNG.normal(size=40).round(2),
        "town": np.repeat(["Bonn", "New Ulm"], 20),
        "y": np.tile(["no", "yes", "yes", "no"], 10),
    }
)
TABLE.loc[3, "x"], TABLE.loc[5, "x"] = np.nan, 0
EXPECTED = TABLE.astype({"town": "category", "y": "category"})
ARROW = pa.Table.from_pandas(TABLE)
CODED = TABLE.assign(town=np.repeat([1, 2], 20), y=(TABLE["y"] == "yes").astype(int))
LABELS = {"town": {1: "Bonn", 2: "New Ulm", 3: "Unused"}, "y": {0: "no", 1: "yes"}}
ARFF = "% A note\n@RELATION t\n@ATTRIBUTE\tx\tREAL\n@attribute 'town' {Bonn,'New Ulm'} % where\n"
ARFF += "@attribute y {no,yes}\n\n@data\n"
KEEL = "@relation t\n@attribute x real[-4.0, 4.0]\n@attribute town{Bonn, 'New Ulm'}\n"
KEEL += "@attribute y {no, yes}\n@inputs x, town\n@outputs y\n@data\n"


def lines(between, missing="?"):
    rows = TABLE.astype(object).fillna(missing).to_numpy()
    return "".join(f"{x}{between}'{town}'{between}{y}\n" for x, town, y in rows)


def sparse_lines():
    zeros = (0, "Bonn", "no")
    for row in TABLE.astype(object).fillna("?").to_numpy():
        given = (f"{at} {v!r}" for at, v in enumerate(row) if v != zeros[at])
        yield "{" + ", ".join(given).replace("'?'", "?") + "}\n"


def text(content):
    return lambda path: path.write_bytes(content.encode())


def ipc(new, table=ARROW, compression=None):
    def save(path):
        options = pa.ipc.IpcWriteOptions(compression=compression)
        with new(str(path), table.schema, options=options) as writer:
            writer.write_table(table, max_chunksize=15)

    return save


def parts(path):
    path.mkdir()
    for number, start in ((1, 0), (2, 10), (10, 25)):
        part = TABLE[start : {1: 10, 2: 25, 10: 40}[number]]
        part.to_parquet(path / f"part.{number}.parquet")
    (path / "_SUCCESS").touch()
    (path / ".part.1.parquet.crc").write_bytes(b"crc")


def packed(save, pack):
    def both(path):
        save(path)
        path.write_bytes(pack(path.read_bytes()))

    return both


def zipped(content, *more):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in more or ["table"]:
            archive.writestr(name, content)
    return buffer.getvalue()


def stata(version):
    return lambda path: EXPECTED.to_stata(path, write_index=False, version=version)


def spss(**options):
    return lambda path: pyreadstat.write_sav(CODED, path, variable_value_labels=LABELS, **options)


FORMS = {
    "arff": text(ARFF + lines(",")),
    "arff with tabs and crlf": text((ARFF + lines("\t")).replace("\n", "\r\n")),
    "arff, padded and compressed": packed(text(ARFF + lines(" , ")), gzip.compress),
    "sparse arff": text(ARFF + "".join(sparse_lines())),
    "keel": text(KEEL + lines(", ")),
    "keel with null": text(KEEL + lines(", ", "<null>")),
    "keel in a zip": packed(text(KEEL.replace("puts", "put") + lines(",")), zipped),
    "stata 114": stata(114),
    "stata 118": stata(118),
    "stata in a zip": packed(stata(117), zipped),
    "spss": spss(),
    "spss with short rows": spss(row_compress=True),
    "zsav": spss(compress=True),
    "spss portable": lambda path: pyreadstat.write_por(TABLE, path),
    "sas": lambda path: pyreadstat.write_sas7bdat(TABLE, path),
    "sas, compressed": lambda path: pyreadstat.write_sas7bdat(TABLE, path, row_compress=True),
    "xpt 5": lambda path: pyreadstat.write_xport(TABLE, path, file_format_version=5),
    "xpt 8 in a gzip": packed(lambda path: pyreadstat.write_xport(TABLE, path), gzip.compress),
    "feather": ipc(pa.ipc.new_file, compression="lz4"),
    "feather with categories": ipc(pa.ipc.new_file, pa.Table.from_pandas(EXPECTED), "zstd"),
    "feather with views": ipc(
        pa.ipc.new_file, ARROW.set_column(1, "town", ARROW["town"].cast(pa.string_view()))
    ),
    "arrow stream": ipc(pa.ipc.new_stream),
    "parts": parts,
    "partitions": lambda path: TABLE.to_parquet(path, partition_cols=["town"]),
    "parquet in groups": lambda path: pq.write_table(ARROW, path, row_group_size=7),
    "parquet with deltas": lambda path: pq.write_table(
        ARROW, path, use_dictionary=False, column_encoding={"town": "DELTA_BYTE_ARRAY"}
    ),
}


@pytest.fixture
def path(tmp_path):
    """Without a suffix, as the content tells the format."""
    return tmp_path / "table"


def frame_of(path, **keys):
    return load({"path": path, **keys}, need_target=False).frame


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_table(path, form):
    FORMS[form](path)
    dataset = load({"path": path, "target": "y"})
    frame = dataset.frame.rename(columns=str.lower)[list(TABLE)]
    pd.testing.assert_frame_equal(frame.astype({"y": "category"}), EXPECTED)
    assert dataset.positive == "yes"
    trained = load({"target": "y"}, TABLE).reading
    new = read_like(path, trained, ["x", "town"])
    pd.testing.assert_frame_equal(new[["x", "town"]], EXPECTED[["x", "town"]])


@pytest.mark.parametrize("form", ["stata 118", "zsav", "sas, compressed"])
def test_a_large_file_is_read_in_passes(path, monkeypatch, form):
    monkeypatch.setattr("runner.data.formats.labelled._CELLS_AT_ONCE", 100)
    FORMS[form](path)
    pd.testing.assert_frame_equal(frame_of(path), EXPECTED)


@pytest.mark.parametrize("form", ["sparse arff", "spss", "feather", "partitions"])
def test_every_command_takes_it(path, tmp_path, form):
    FORMS[form](path)
    keys = {"model": "logistic", "report": False, "progress": False, "executor.workers": 1}
    run = runner.run(data=path, target="y", holdout=path, output_dir=tmp_path / "run", **keys)
    assert run.manifest["data"]["test_rows"] == 40
    pd.testing.assert_frame_equal(runner.predict(run, path), runner.predict(run, TABLE))
    assert runner.reproduce(run, output_dir=tmp_path / "again", progress=False).matches
    described = runner.profile(data=path, output_dir=tmp_path / "profile", report=False)
    assert "40 rows" in described.notes[0]


@pytest.mark.parametrize(
    "name", ["tiny.arff", "tiny_keel.dat", "tiny.dta", "tiny.feather", "parts.parquet"]
)
def test_the_small_cases(shared, name):
    dataset = load({"path": shared.parent / "cases" / name, "target": "y"})
    assert (len(dataset.frame), dataset.task) == (40, "classification")


@pytest.mark.parametrize("name", ["iris", "missing", "quoted_nominal", "test4", "test6"])
def test_arff_agrees_with_scipy(name):
    source = files("scipy.io.arff") / "tests" / "data" / f"{name}.arff"
    theirs, ours = pd.DataFrame(arff.loadarff(source)[0]), frame_of(source)
    for column, values in theirs.items():
        expected = values.str.decode("utf-8") if values.dtype == object else values
        np.testing.assert_array_equal(ours[column].to_numpy(), expected.to_numpy())


def test_arff_types(path):
    path.write_text(
        "@relation t\n@attribute 'the day' date \"dd/MM/yyyy HH:mm\"\n@attribute n integer\n"
        "@attribute code {10,2}\n@attribute s string\n@attribute iso date\n@data\n"
        "'01/02/2024 10:30',1.5,10,'5% \\'off\\', now',2024-03-04T05:06:07\n?,7,2,b,?\n?,3,2,b,?\n"
    )
    frame = frame_of(path)
    assert frame.iloc[0].tolist() == [
        *(pd.Timestamp("2024-02-01 10:30"), 1.5, "10", "5% 'off', now"),
        pd.Timestamp("2024-03-04 05:06:07"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ARFF + "1,Bonn,no\n% x\n2,Kiel,no\n", "Line 10 of table has a value that its attribute"),
        (ARFF + "1,Bonn,no\nlots,Bonn,no\n", "Line 9 of table has text where a number"),
        (ARFF + "1,Bonn\n", "Line 8 of table doesn't have one value for each"),
        (ARFF + "{0 1, 7 2}\n", "Line 8 of table doesn't have one value for each"),
        (ARFF + "1,'Bonn,no\n", "Line 8 of table is not a row"),
        (ARFF.replace("REAL", "relational"), "Line 3 of table has a type that is not read"),
        (ARFF.replace("'New Ulm'", "New Ulm"), "list of levels"),
        (ARFF, "header but no rows"),
        (ARFF[:-6], "no @data line"),
    ],
    ids=range(9),
)
def test_a_bad_arff_file_names_its_line(path, content, message):
    path.write_text(content)
    with pytest.raises(DataError, match=message):
        frame_of(path)


SURVEY = pd.DataFrame(
    {"age": [31, 99, 45, 27, 60], "likes": [1, 5, 3, 5, 2], "sex": [2, 1, 9, 1, 2]}
)
SURVEY_LABELS = {
    "age": {99: "Refused"},
    "likes": {1: "Not at all", 5: "A lot"},
    "sex": {1: "Male", 2: "Female", 9: "Not asked"},
}


@pytest.mark.parametrize("save", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_numbers_stay_numbers_unless_all_have_labels(path, save):
    save(SURVEY, path, variable_value_labels=SURVEY_LABELS)
    dataset = load({"path": path}, need_target=False)
    assert dataset.frame["likes"].tolist() == [1, 5, 3, 5, 2]
    assert dataset.frame["sex"].tolist() == ["Female", "Male", "Not asked", "Male", "Female"]
    assert '"age" (99 is "Refused")' in " ".join(dataset.notes)
    for missing in ([99, 9], ["Refused", "Not asked"]):
        assert frame_of(path, missing=missing).isna().sum().tolist() == [1, 0, 1]
    frame = frame_of(path, types={"Likes": "categorical", "sex": "numeric"})
    assert frame["likes"].tolist() == ["Not at all", "A lot", "3", "A lot", "2"]
    assert frame["sex"].tolist() == [2, 1, 9, 1, 2]
    assert frame_of(path, target="sex", task="regression")["sex"].tolist() == [2, 1, 9, 1, 2]

    # In these rows, each number happens to have a label, and one category has none.
    save(SURVEY[:2].assign(sex=[2, 4]), path, variable_value_labels=SURVEY_LABELS)
    new = read_like(path, dataset.reading, list(SURVEY))
    assert (new["likes"].tolist(), new["sex"].tolist()) == ([1, 5], ["Female", "4"])
    as_codes = load({"types": {"sex": "categorical"}}, SURVEY, need_target=False).reading
    assert read_like(path, as_codes, ["sex"])["sex"].tolist() == ["2", "4"]


def test_spss_declares_missing_values_and_scales(path):
    pyreadstat.write_sav(
        SURVEY.assign(kind=["a", "b", "x", "a", "c"]),
        path,
        variable_value_labels={
            "likes": {1: "Poor", 2: "Fair", 3: "Fair", 5: "Best"},
            "sex": SURVEY_LABELS["sex"],
            "kind": {"a": "Apple", "b": "Bean"},
        },
        missing_ranges={"age": [{"lo": 97, "hi": 99}], "sex": [9], "kind": ["x"]},
        variable_measure={"likes": "ordinal"},
    )
    frame = frame_of(path)
    assert frame["age"].isna().tolist() == [False, True, False, False, False]
    assert frame["sex"].cat.categories.tolist() == ["Female", "Male"]
    assert frame["likes"].cat.categories.tolist() == ["Poor", "Fair (2)", "Fair (3)", "Best"]
    assert frame["likes"].cat.ordered
    assert frame["kind"].astype(object).fillna("").tolist() == ["Apple", "Bean", "", "Apple", "c"]


def test_statas_lettered_missing_values(path):
    frame = pd.DataFrame({"pay": [1.5, "a", 3.5], "sex": [1, 2, "b"]})
    labels = {"pay": {"a": "Refused"}, "sex": {1: "Male", 2: "Female", "b": "Not asked"}}
    letters = {"pay": ["a"], "sex": ["b"]}
    pyreadstat.write_dta(frame, path, variable_value_labels=labels, missing_user_values=letters)
    expected = pd.DataFrame(
        {"pay": [1.5, None, 3.5], "sex": pd.Categorical(["Male", "Female", None])}
    )
    pd.testing.assert_frame_equal(frame_of(path), expected)


@pytest.mark.parametrize("unit", ["tc", "td", "tw", "tm", "tq", "th"])
def test_statas_dates_agree_with_pandas(path, unit):
    dates = pd.to_datetime(["1931-11-30 23:15:01", None, "2024-08-15 06:00:00"])
    pd.DataFrame({"at": dates}).to_stata(path, convert_dates={"at": unit}, write_index=False)
    np.testing.assert_array_equal(frame_of(path)["at"], pd.read_stata(path)["at"])


@pytest.mark.parametrize(
    ("save", "format", "origin", "unit"),
    [
        (pyreadstat.write_dta, "%tdnn/dd/CCYY", dt.date(1960, 1, 1), 1),
        (pyreadstat.write_sav, "MOYR8", dt.date(1582, 10, 14), 86_400),
        (pyreadstat.write_sav, "ADATE10", dt.date(1582, 10, 14), 86_400),
        (pyreadstat.write_sas7bdat, "MONYY7.", dt.date(1960, 1, 1), 1),
        (pyreadstat.write_sas7bdat, "DTDATE9.", dt.date(1960, 1, 1), 86_400),
        (pyreadstat.write_xport, "E8601DA10.", dt.date(1960, 1, 1), 1),
        (pyreadstat.write_xport, "DATETIME20.", dt.date(1960, 1, 1), 86_400),
    ],
)
def test_a_number_displayed_as_a_date_is_one(path, save, format, origin, unit):
    days = [dt.date(1950, 3, 1), dt.date(9999, 12, 31), dt.date(2024, 2, 29)]
    numbers = [float((day - origin).days * unit) for day in days]
    save(pd.DataFrame({"seen": numbers, "n": numbers}), path, variable_format={"seen": format})
    frame = frame_of(path)
    assert (frame["seen"].dt.date.tolist(), frame["n"].tolist()) == (days, numbers)


def test_a_transport_files_encoding_is_asked_for(path):
    pyreadstat.write_xport(TABLE, path)
    path.write_bytes(path.read_bytes().replace(b"Bonn", "Köln".encode("cp1252")))
    with pytest.raises(DataError, match="dataset.encoding"):
        frame_of(path)
    assert frame_of(path, encoding="latin-1")["town"][0] == "Köln"


def test_two_tables_in_a_transport_file(path):
    FORMS["xpt 5"](path)
    path.write_bytes(path.read_bytes() + path.read_bytes()[240:])
    with pytest.raises(DataError, match="several tables"):
        frame_of(path)


@pytest.mark.parametrize(
    "form", ["stata 114", "stata 118", "spss", "zsav", "sas", "xpt 5", "feather"]
)
def test_a_file_that_is_cut_short(path, form):
    FORMS[form](path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 7 // 8])
    with pytest.raises(DataError, match="damaged or cut short"):
        frame_of(path)


def test_an_spss_header_that_would_crash_the_library(path):
    """Its labels are for column 29 of 3."""
    FORMS["spss"](path)
    record = b"\x04\0\0\0\x01\0\0\0"
    path.write_bytes(path.read_bytes().replace(record + b"\x02", record + b"\x1d", 1))
    with pytest.raises(DataError, match="damaged or cut short"):
        frame_of(path)


def test_the_first_version_of_feather(path):
    from pyarrow import feather

    with pytest.warns(DeprecationWarning):
        feather.write_feather(ARROW, path, version=1)
    pd.testing.assert_frame_equal(frame_of(path), EXPECTED)


@pytest.mark.parametrize("far", [dt.datetime(9999, 12, 31), dt.datetime(1, 1, 1, 12)])
@pytest.mark.parametrize("form", ["plain", "struct", "folder"])
def test_int96_dates_far_from_now(path, far, form):
    dates = [dt.datetime(2024, 1, 31, 8, 30), far]
    column = [{"end": date} for date in dates] if form == "struct" else dates
    if form == "folder":
        path.mkdir()
    file = path / "part" if form == "folder" else path
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    pq.write_table(pa.table({"until": column}), file, **options)
    assert frame_of(path).iloc[:, 0].tolist() == dates


@pytest.mark.parametrize("form", ["pandas", "ordered", "arrow", "folder", "feather"])
def test_categories_of_whole_numbers(path, form):
    zones = pd.Categorical([10, 2, None, 2, 33], ordered=form == "ordered")
    frame = pd.DataFrame({"zone": zones, "n": [10, 2, 7, 2, 33]})
    if form == "arrow":
        pq.write_table(pa.Table.from_pandas(frame).replace_schema_metadata(), path)
    elif form == "feather":
        ipc(pa.ipc.new_file, pa.Table.from_pandas(frame))(path)
    else:
        frame.to_parquet(path, partition_cols=["n"] if form == "folder" else None)
    read = frame_of(path)
    assert read["zone"].dtype == load({}, frame, need_target=False).frame["zone"].dtype
    assert read["zone"].value_counts().to_dict() == {"2": 2, "10": 1, "33": 1}
    assert read["n"].dtype == float


@pytest.mark.parametrize("form", ["parquet", "folder", "feather"])
def test_categories_keep_their_order(path, form):
    order = ["low", "middle", "high"]
    grades = pd.Categorical(["high", "low", None, "high"], order, ordered=True)
    frame = pd.DataFrame({"grade": grades, "site": list("aabb")})
    if form == "feather":
        ipc(pa.ipc.new_file, pa.Table.from_pandas(frame))(path)
    else:
        frame.to_parquet(path, partition_cols=["site"] if form == "folder" else None)
    pd.testing.assert_series_equal(frame_of(path)["grade"], frame["grade"])


def test_parts_that_list_different_levels_have_no_order(path):
    path.mkdir()
    for name, order in {"a": ["low", "high"], "b": ["low", "middle", "high"]}.items():
        pd.DataFrame({"grade": pd.Categorical(order, order, True)}).to_parquet(path / name)
    grades = frame_of(path)["grade"]
    assert grades.tolist() == ["low", "high", "low", "middle", "high"]
    assert not grades.cat.ordered


def test_nested_and_binary_columns(path):
    columns = {"s": [{"k": "v", "n": 1.5}] * 2, "l": [["a", "b"], None], "b": [b"p", b"q"]}
    pq.write_table(pa.table(columns), path, row_group_size=1)
    frame = frame_of(path)
    assert frame.iloc[0].to_dict() == {"s.k": "v", "s.n": 1.5, "l": '["a", "b"]', "b": "p"}


def save_parts(folder, **tables):
    for name, columns in tables.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns), folder / name)


def test_parts_with_nested_partitions_and_unlike_types(path):
    tables = {
        "year=2023/site=a%2Fb/0": {"x": [1, 5], "note": [None, None]},
        "year=2024/site=__HIVE_DEFAULT_PARTITION__/0": {"note": ["hi"], "x": [2.5]},
    }
    save_parts(path, **tables)
    assert frame_of(path).astype(object).fillna("").to_numpy().tolist() == [
        [1, "", 2023, "a/b"],
        [5, "", 2023, "a/b"],
        [2.5, "hi", 2024, "(blank)"],
    ]


def test_a_folders_checksum_covers_its_parts_and_their_names(path):
    save_parts(path, **{"k=a/0": {"x": [1.5, 7]}})
    part = hashlib.sha256((path / "k=a/0").read_bytes()).hexdigest()
    (path / "_SUCCESS").touch()
    expected = hashlib.sha256(f"{part}  k=a/0\n".encode()).hexdigest()
    assert load({"path": path}, need_target=False).sha256 == expected


@pytest.mark.parametrize(
    ("tables", "other", "message"),
    [
        ({"a": {"x": [1]}, "b": {"z": [1]}}, None, 'only one has "x" and "z"'),
        ({"a": {"x": [1]}, "b": {"x": ["p"]}}, None, '"x" has different types'),
        ({"a": {"x": [1]}}, "more.csv", '"more.csv" in it is not a Parquet file'),
        ({"a": {"x": [1]}}, "_delta_log/0.json", "Delta Lake"),
        ({}, "_SUCCESS", "no Parquet files"),
    ],
)
def test_a_folder_that_is_not_one_table(path, tables, other, message):
    save_parts(path, **tables)
    if other:
        (path / other).parent.mkdir(exist_ok=True)
        (path / other).write_text("x\n1\n")
    with pytest.raises(DataError, match=message):
        frame_of(path)


def picture(format):
    from PIL import Image

    return lambda path: Image.new("L", (4, 4)).save(path, format)


def database(path):
    connection = sqlite3.connect(path)
    connection.execute("CREATE TABLE t (x)")
    connection.close()


def locked_zip():
    content = bytearray(zipped("x,y\n"))
    content[content.index(b"PK\x01\x02") + 8] |= 1
    return bytes(content)


COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".ljust(1024, b"\0")
NOT_READ = [
    (gzip.compress(b"X\n\0\0\0\3\0\4\3\1\0\3\5\0"), r"R object \(RDS\).*\n.*write.csv"),
    (gzip.compress(b"RDX3\nX\n\0\0\0\3"), "R workspace"),
    (pickle.dumps(TABLE), "pickle, which is never opened"),
    (gzip.compress(pickle.dumps(TABLE, 2)), "pickle, which is never opened"),
    (b"\x89HDF\r\n\x1a\n\0\0", "HDF5"),
    (lambda path: savemat(path, {"x": [1]}, appendmat=False), "MATLAB"),
    (b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n", "PDF document"),
    (zipped("<a/>", "word/document.xml", "[Content_Types].xml"), "Word document"),
    (COMPOUND + "WordDocument".encode("utf-16-le"), "Word document"),
    (picture("png"), "an image"),
    (picture("jpeg"), "an image"),
    (database, "SQLite database.*\n.*dataset.url=sqlite:///"),
    (zipped("x,y\n", "a.csv", "b.csv"), '"a.csv" and "b.csv", not one table'),
    (zipped(zipped("x,y\n")), "another archive"),
    (locked_zip(), "locked with a password"),
    (COMPOUND + "EncryptedPackage".encode("utf-16-le"), "locked with a password"),
    (zipped("<manifest:encryption-data>", "META-INF/manifest.xml"), "locked with a password"),
    (b"\x1c\0\0\0\0\0\0\0ENCRYPTEDSAV\x15\0\0\0", "SPSS file that is locked with a password"),
]


@pytest.mark.parametrize(("content", "message"), NOT_READ, ids=range(len(NOT_READ)))
def test_a_file_that_is_not_read_is_named(path, content, message):
    content(path) if callable(content) else path.write_bytes(content)
    with pytest.raises(DataError, match=message):
        frame_of(path)


@pytest.mark.parametrize("first", ["X", "A", "BMI", "ORC", "PARENT", "PAR1", "FEA1", "CDF", "h"])
def test_a_header_is_not_taken_for_a_signature(path, first):
    for content in (f"{first}\n2\n3.5\n7\n", f"{first}\tz\n2\t1\n3.5\t0\n7\t0\n"):
        path.write_text(content)
        assert frame_of(path)[first].tolist() == [2, 3.5, 7]


@pytest.mark.parametrize("fault", ["date", "category", None])
def test_a_released_run_of_a_misread_file_is_not_resumed(path, tmp_path, fault):
    days = pd.date_range("2024-01-01", periods=40, unit="us").to_series(index=TABLE.index)
    frame = TABLE.assign(zone=[1, 2] * 20, seen=days)
    if fault == "date":
        frame.loc[0, "seen"] = pd.Timestamp("9999-12-31")
    if fault == "category":
        frame["zone"] = frame["zone"].astype("category")
    frame.to_parquet(path, use_deprecated_int96_timestamps=True)
    keys = {"model": "logistic", "report": False, "progress": False, "executor.workers": 1}
    run = runner.run(data=path, target="y", output_dir=tmp_path / "run", **keys)
    (run.folder / "manifest.json").write_text(json.dumps(run.manifest | {"format": 1}))
    if fault:
        with pytest.raises(StoreError, match="a fault was fixed: Parquet"):
            runner.resume(run.folder, progress=False)
    else:
        assert len(runner.resume(run.folder, progress=False).results) == 1


@pytest.mark.parametrize("in_folder", [False, True])
def test_a_parquet_footer_that_would_abort_the_process(tmp_path, in_folder):
    for name in "abc":
        pq.write_table(pa.table({"x": [1.5, None], "y": [0, 1]}), tmp_path / f"{name}.parquet")
    damaged = tmp_path / "b.parquet"
    load({"path": tmp_path if in_folder else damaged}, need_target=False)  # it is tried again
    optional, required = b"\x25\x02\x18\x01x", b"\x25\x00\x18\x01x"
    damaged.write_bytes(damaged.read_bytes().replace(optional, required))
    with pytest.raises(DataError, match=r"b\.parquet is damaged"):
        load({"path": tmp_path if in_folder else damaged, "target": "y"})
