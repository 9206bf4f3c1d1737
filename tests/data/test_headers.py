"""Tables without a header, with further header rows, and in blocks."""

import numpy as np
import pandas as pd
import pytest

import runner
from runner.data.formats import lines
from runner.data.load import load
from runner.data.reread import read_like
from runner.errors import ConfigError, DataError
from tests.data.test_files import workbook

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "x": RANDOM.normal(5, 1, 40).round(2),
        "n": RANDOM.integers(18, 70, 40),
        "job": RANDOM.choice(["cook", "clerk", "driver"], 40),
        "y": RANDOM.choice(["high", "low"], 40),
    }
)
BARE = TABLE.to_csv(index=False, header=False)
ROWS = TABLE.to_numpy().tolist()
WITHOUT_HEADER = {
    "commas": BARE,
    "bom and quotes": "\ufeff" + TABLE.to_csv(index=False, header=False, quoting=1),
    "decimal commas": TABLE.to_csv(index=False, header=False, sep=";", decimal=","),
    "spaces and tabs": "".join(f"  {x}   {n}\t{job} {y} \n" for x, n, job, y in ROWS),
    "a remark above": "|1x3 Cross validator\n\n" + BARE,
    "workbook": workbook(data=ROWS),
}


def values(dataset):
    return dataset.frame.astype(object).to_numpy().tolist()


@pytest.mark.parametrize("form", WITHOUT_HEADER)
def test_a_table_without_a_header_is_named_and_then_read(read, form):
    with pytest.raises(DataError, match=r"(?s)no header.*dataset.header=false.*dataset.names"):
        read(WITHOUT_HEADER[form], target=TABLE["y"][0])
    numbered = read(WITHOUT_HEADER[form], header=False, target=4)
    assert list(numbered.frame) == ["1", "2", "3", "4"] and values(numbered) == ROWS
    named = read(WITHOUT_HEADER[form], names=list(TABLE))
    assert list(named.frame) == list(TABLE) and values(named) == ROWS


@pytest.mark.parametrize(
    "text",
    [
        TABLE[["job", "y"]].to_csv(index=False, header=False),
        "cook,high\n" * 30 + "cook,low\n" * 30,
        "".join(f"{i % 7},{i % 3},{i % 2}\n" for i in range(2, 40)),
        "".join(f"2024-01-{i:02},P{i},{'ab'[i % 2]}\n" for i in range(1, 29)),
    ],
)
def test_data_without_fractions_is_no_header_either(read, text):
    with pytest.raises(DataError, match="no header"):
        read(text, target=None)
    assert len(read(text, target=None, header=False).frame) == text.count("\n")


@pytest.mark.parametrize(
    "header", ["0,1,2,3", "2019,2020,job,y", "400.5,401,job,y", "x,n,cook,high"]
)
def test_odd_names_are_still_a_header(read, header):
    assert values(read(f"{header}\n{BARE}", target=header.split(",")[-1])) == ROWS


def test_a_first_row_with_an_outlier_and_a_rare_level_is_data(read):
    with pytest.raises(DataError, match="no header"):
        read(
            "12.5,judge,low\n" + TABLE.drop(columns="n").to_csv(index=False, header=False),
            target="low",
        )


def test_wavelengths_and_a_column_y_of_y_and_n_are_a_header(read):
    random = np.random.default_rng(1)
    spectra = pd.DataFrame(
        random.integers(0, 5000, (40, 12)), columns=np.geomspace(400, 900, 12).round(1)
    )
    assert len(read(spectra.assign(y=TABLE["y"]).to_csv(index=False)).frame) == 40
    assert len(read("Apple,y\n" + "Apple,n\n,n\n,y\n" * 7).frame) == 21


def test_the_user_can_insist_on_a_header(read):
    assert values(read(BARE, header=True, target=TABLE["y"][0])) == ROWS[1:]


def test_a_row_that_spells_the_numbers_of_the_columns_is_kept(read):
    assert values(read("3,1\n1,2\n2,5\n", header=False, target=None)) == [[3, 1], [1, 2], [2, 5]]


def test_wrong_names_are_explained(read):
    with pytest.raises(DataError, match=r"3 names, but line 1 of table\.csv has 4 cells"):
        read(BARE, names=["a", "b", "y"])
    with pytest.raises(ConfigError, match="a name of its own"):
        read(BARE, names=["a", "a", "b", "y"])
    with pytest.raises(ConfigError, match="can't be true"):
        read(BARE, names=list(TABLE), header=True)
    with pytest.raises(ConfigError, match="has its own column names"):
        load({"target": "y", "header": False}, TABLE)


@pytest.mark.parametrize(
    "keys",
    [
        ["dataset.header=false", "dataset.target=1"],
        ["dataset.names=[y,x,n,job]", "dataset.target=y"],
    ],
)
def test_new_rows_and_a_test_file_follow_suit(write, tmp_path, keys):
    table = TABLE[["y", "x", "n", "job"]]
    whole = write(table.to_csv(index=False, header=False))
    test = write(table[:9].to_csv(index=False, header=False), "test.csv")
    bare = write(table[:1].drop(columns="y").to_csv(index=False, header=False), "new.csv")
    options = {"model": "logistic", "report": False, "progress": False, "executor__workers": 1}
    run = runner.run(*keys, dataset__path=whole, holdout=test, output_dir=tmp_path / "r", **options)
    assert (run.manifest["data"]["rows"], run.manifest["data"]["test_rows"]) == (40, 9)
    expected = runner.export(run, "predictions").query("part == 'holdout'")["probability_low"]
    frame = pd.read_csv(test, header=None)
    for new, rows in [(test, 9), (bare, 1), (frame, 9), (frame.drop(columns=0), 9)]:
        assert runner.predict(run, new)["probability_low"].tolist() == pytest.approx(
            expected[:rows].tolist()
        )
    assert run.model.predict_proba(frame)[:, 1] == pytest.approx(expected.to_numpy())
    assert len(runner.export(run, "data")) == 49
    with pytest.raises(DataError, match=r"had 4 columns, but line 1 of short\.csv has 2 cells"):
        runner.predict(run, write("1,2\n", "short.csv"))


def test_new_rows_may_differ_from_training_in_having_a_header(read, write):
    named, headed = read(BARE, names=list(TABLE)), read(TABLE.to_csv(index=False))
    new = write(TABLE[["job", "n", "x"]].to_csv(index=False), "new.csv")
    assert read_like(new, named.reading, named.predictors)["x"].tolist() == TABLE["x"].tolist()
    with pytest.raises(DataError, match=r"dataset\.header=false"):
        read_like(write(BARE), headed.reading, headed.predictors)
    rows = read_like(write(BARE), headed.reading, headed.predictors, {"header": False})
    assert rows["x"].tolist() == TABLE["x"].tolist()


QUESTIONS = ["How tall?", "How old are you?", "What is your job?", "How is your pay?"]
IMPORT_IDS = [f'{{"ImportId":"QID{number}"}}' for number in range(4)]


def as_csv(rows):
    return pd.DataFrame(rows).to_csv(index=False, header=False)


@pytest.mark.parametrize("save", [as_csv, lambda rows: workbook(data=rows)])
@pytest.mark.parametrize(
    "further",
    [
        [QUESTIONS, IMPORT_IDS],
        [QUESTIONS],
        [IMPORT_IDS],
        [[None, "Open-Ended Response", "Response", "Response"]],
    ],
)
def test_a_survey_exports_further_headers(read, save, further):
    dataset = read(save([list(TABLE), *further, *ROWS]))
    assert values(dataset) == ROWS and dataset.rows[0] == 0


def test_a_survey_of_words_alone(read):
    words = [row[2:] for row in ROWS]
    assert values(read(as_csv([["job", "y"], QUESTIONS[2:], *words]))) == words
    rare = ["a job that nobody else has", "high"]
    assert values(read(as_csv([["job", "y"], rare, *words]))) == [rare, *words]


@pytest.mark.parametrize(
    "between", [",,,\nSouth,,,\n", "\nSouth region\n\n", "South\n2024 survey\n"]
)
def test_a_second_block_with_its_own_title(read, write, between):
    text = "North,,,\n" + TABLE[:25].to_csv(index=False) + between + TABLE[25:].to_csv(index=False)
    dataset = read(text)
    assert values(dataset) == ROWS and not dataset.reading.dropped_rows
    assert len(read_like(write(text), dataset.reading, dataset.predictors)) == 40


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("x   n   job y", '{}   {}\t"{} at home" {}'),
        ("x\tn job\ty", '{}   {} "{} at home"\t{}'),
        ("x n job\ty", '{}  {}  "{} at home"\t{}'),
        ("\t x \t n\tjob\t\ty", ' {}\t{} \t"{} at home"  {}\t'),
    ],
)
def test_any_run_of_spaces_and_tabs_separates(read, header, row):
    text = "\n".join([header, *(row.format(*cells) for cells in ROWS)])
    assert values(read(text)) == [[x, n, f"{job} at home", y] for x, n, job, y in ROWS]


@pytest.mark.parametrize("separator", [",", "\t", " "])
@pytest.mark.parametrize("first", [["OAK", "ELM"] * 20, list(range(1, 41))])
def test_a_header_that_leaves_out_the_row_names(read, separator, first):
    rows = [list(TABLE), *([name, *row] for name, row in zip(first, ROWS, strict=True))]
    text = ";;; a comment\n\n" + "".join(separator.join(map(str, row)) + "\n" for row in rows)
    assert [row[1:] for row in values(read(text))] == ROWS


@pytest.mark.parametrize("number", ["1,5", "1,200.5"])
def test_a_comma_in_every_rows_number_is_not_taken_for_row_names(read, number):
    with pytest.raises(DataError, match="The header has 3 cells"):
        read("tree,x,y\n" + f"oak,{number},a\nelm,{number},b\n" * 5)


@pytest.mark.parametrize("batch", [64, 100, 333])
def test_inch_signs_and_cells_of_several_lines_in_many_batches(read, monkeypatch, batch):
    monkeypatch.setattr(lines, "BATCH", batch)
    monkeypatch.setattr(lines, "_BATCH_PER_COLUMN", 1)
    written = {
        '5" disk': '5" disk',
        '"two\nlines"': "two lines",
        '"a,\n""b"",\n"': 'a, "b",',
        "c": "c",
    }
    cells = np.random.default_rng(batch).choice(list(written), 300)
    dataset = read("x,y\n" + "".join(f"{cell},{row % 2}\n" for row, cell in enumerate(cells)))
    assert dataset.frame["x"].tolist() == [written[cell] for cell in cells]
