"""Columns whose cells mean more than they show: tick boxes, local times, row names and labels."""

import numpy as np
import pandas as pd
import pytest

import runner
from runner.data.load import load
from runner.errors import ConfigError, DataError
from runner.runs.reopen import reopen
from runner.validation.folds import rows_of

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=60).round(2)
TICKED = RANDOM.random(60) < 0.4


def csv(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


@pytest.mark.parametrize("mark", ["yes", "X", "TRUE", "box", "1", "3", "0"])
def test_a_tick_box_is_a_flag_in_training_and_in_new_rows(sweep, write, mark):
    path = write(csv(x=X, box=np.where(TICKED, mark, ""), y=10 * TICKED + X))
    run = sweep(f"dataset.path={path}", "model=linear", refit=True)
    new = write(f"x,box\n0,{mark}\n0,\n", "new.csv")
    assert runner.predict(run, new)["prediction"].tolist() == pytest.approx([10, 0], abs=1e-6)
    assert run.model.predict(pd.read_csv(new)) == pytest.approx([10, 0], abs=1e-6)
    assert run.model.predict(pd.read_csv(new)[1:]) == pytest.approx([0], abs=1e-6)
    assert run.model.predict(pd.DataFrame({"x": [0], "box": [np.nan]})) == pytest.approx(
        [0], abs=1e-6
    )


def test_a_tick_box_in_a_test_file_a_query_and_either_case(read, write):
    text = csv(box=np.where(TICKED, np.where(X > 0, "x", "X"), ""), y=X)
    dataset = read(text, test=write("box,y\nx,1\n,2\nno,3\n", "test.csv"))
    assert (dataset.frame["box"] != "(blank)").tolist() == [*TICKED, True, False, False]
    assert read(text, query="box.isna()").frame["y"].tolist() == X[~TICKED].tolist()


def test_other_ways_to_write_a_tick(read, write):
    mixed = read(csv(box=np.where(TICKED, np.where(X > 0, "yes", "Y"), ""), y=X))
    assert (mixed.frame["box"] != "(blank)").tolist() == TICKED.tolist()
    test = write("box,y\n1,1\nY,2\n0,3\nperhaps,4\n", "test.csv")
    box = read(csv(box=np.where(TICKED, "yes", ""), y=X), test=test).frame["box"]
    assert box.tolist()[60:] == ["yes", "yes", "(blank)", "perhaps"]


def test_two_values_and_blanks_are_no_tick_box(column):
    assert column("yes", "no", "", "yes").frame["x"].isna().sum() == 1
    assert column("X", "Y", "", "X").frame["x"].isna().sum() == 1
    assert column(1, 0, "", 1).frame["x"].isna().sum() == 1


NIGHTS = pd.date_range("2024-02-20 20:00", periods=60)  # The clocks change on 10 March.
ZONED = NIGHTS.tz_localize("America/Los_Angeles")


@pytest.mark.parametrize(
    ("when", "keys"),
    [
        (ZONED, {}),
        (ZONED.strftime("%Y-%m-%dT%H:%M:%S%z"), {}),
        (NIGHTS.strftime("%d/%m/%Y %I:%M %p +05:30"), {}),
        (ZONED.strftime("%a %b %d %H:%M:%S %z %Y"), {"date_format": "%a %b %d %H:%M:%S %z %Y"}),
    ],
)
def test_times_with_an_offset_are_local(when, keys):
    frame = pd.DataFrame({"when": when, "y": X})
    dataset = load({"target": "y", **keys}, frame, test=frame[:2])
    assert dataset.frame["when"].tolist() == [*NIGHTS, *NIGHTS[:2]]


def test_a_saved_model_takes_local_times_in_any_form(sweep, write):
    weekend = NIGHTS.day_of_week >= 5
    frame = pd.DataFrame({"when": ZONED, "y": 10.0 * weekend})
    keys = ["model=linear", "features=dates", "features.parts=[weekend]", "dataset.task=regression"]
    run = sweep(frame, *keys, refit=True)
    for new in (frame, frame.assign(when=NIGHTS), write(frame.to_csv(index=False))):
        assert runner.predict(run, new)["prediction"].tolist() == pytest.approx(
            10.0 * weekend, abs=1e-6
        )
    assert run.model.predict(frame) == pytest.approx(10.0 * weekend, abs=1e-6)


def test_new_rows_are_converted_if_training_was_in_utc():
    frame = pd.DataFrame({"when": ZONED.tz_convert("UTC"), "y": X})
    when = load({"target": "y"}, frame, test=frame.assign(when=ZONED)).frame["when"].tolist()
    assert when[:60] == when[60:] == ZONED.tz_convert(None).tolist()


def test_new_rows_in_utc_are_named_if_training_was_in_local_time():
    frame = pd.DataFrame({"when": ZONED, "y": X})
    for when, warned in [(ZONED.tz_convert("UTC"), True), (ZONED, False), (NIGHTS, False)]:
        notes = load({"target": "y"}, frame, test=frame.assign(when=when)).notes
        assert any("it is in UTC" in note for note in notes) == warned


@pytest.mark.parametrize("columns", [None, ["x", "when"]])
def test_the_order_in_time_stays_true_as_the_clocks_go_back(sweep, columns):
    when = pd.date_range("2024-10-26 23:00", periods=60, freq="5min", tz="UTC")
    frame = pd.DataFrame({"when": when.tz_convert("Europe/Berlin"), "x": X, "y": X[::-1]})
    keys = {"dataset__time": "when", "dataset__columns": columns, "refit": True}
    run = sweep(frame, "model=ridge", "validation=time_series", **keys)
    dataset = reopen(run).dataset
    assert rows_of(dataset).roles["time"].tolist() == when.tz_localize(None).tolist()
    folds = runner.export(run, "folds").groupby(["fold", "part"])["row"]
    assert (folds.max()[:, "train"] < folds.min()[:, "validation"]).all()
    assert len(runner.predict(run, frame)) == 60
    if columns:
        assert dataset.frame["when"].tolist() == frame["when"].dt.tz_localize(None).tolist()


SOME_ROWS = np.sort(RANDOM.choice(150, 60, replace=False))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("row.names", np.delete(np.arange(1, 62), 9)),
        ("Row Names", RANDOM.permutation(SOME_ROWS)),
        ("rownames", [f"{row // 2}.1" if row % 2 else row // 2 for row in range(60)]),
        ("", np.tile(np.arange(30), 2)),
        ("...1", SOME_ROWS),
        ("X", SOME_ROWS),
        ("entry", np.delete(np.arange(1, 63), [9, 30])),
    ],
)
def test_row_names_are_left_out(read, name, values):
    assert read(csv(**{name: values}, x=X, y=TICKED)).predictors == ("x",)


@pytest.mark.parametrize("header", [("", "X"), ("", "X.1", "X"), ("...1", "...2")])
def test_row_names_that_r_saved_again_are_left_out(read, header):
    counters = dict.fromkeys(header, SOME_ROWS)
    assert read(csv(**counters, x=X, y=TICKED)).predictors == ("x",)


def test_an_index_that_was_saved_again_and_again_is_left_out(read, write):
    frame = pd.DataFrame({"x": X, "y": TICKED}, index=SOME_ROWS)
    for _ in range(3):
        frame = pd.read_csv(write(frame.sample(frac=1, random_state=0).to_csv()))
    assert read(frame.to_csv()).predictors == ("x",)


@pytest.mark.parametrize(
    ("name", "values"),
    [("k", np.arange(2, 62)), ("X", np.arange(0, 120, 2)), ("day", np.delete(np.arange(61), 9))],
)
def test_a_sorted_quantity_is_kept(read, name, values):
    assert read(csv(**{name: values}, x=X, y=TICKED)).predictors == (name, "x")


@pytest.mark.parametrize("share", [0.2, 0.8])
@pytest.mark.parametrize(
    "pair",
    [
        *("Positive/Negative", "pos/neg", "tested_positive/tested_negative", "HIV+/HIV-", "+/-"),
        "P/N",
        *(
            "Present/Absent",
            "Detected/Not detected",
            "smoker/non-smoker",
            "Ja/Nein",
            "malignant/benign",
        ),
        *("Yes/None", "True/None", "Yes/NA", "fire/none", "yes/"),
    ],
)
def test_the_positive_class_is_the_one_that_says_so(read, pair, share):
    positive, negative = pair.split("/")
    dataset = read(csv(x=X, y=np.where(np.arange(60) < 60 * share, positive, negative)))
    assert (dataset.positive, len(dataset.classes), len(dataset.frame)) == (positive, 2, 60)


def test_none_beside_yes_and_no_is_still_missing(read):
    assert len(read(csv(x=X, y=["Yes", "No", "None"] * 20)).frame) == 40


def test_an_empty_tick_box_target_is_not_scored_in_new_rows(sweep):
    frame = pd.DataFrame({"x": X, "y": np.where(TICKED, "yes", None)})
    run = sweep(frame, "model=logistic", refit=True)
    assert runner.predict(run, frame).attrs["scores"]
    assert not runner.predict(run, frame.assign(y=None)).attrs["scores"]


@pytest.mark.parametrize("labels", [("<=9K", ">9K"), ("B", "M"), ("0-4", "5+")])
def test_a_test_files_closing_period(read, write, labels):
    y = np.where(TICKED, *labels)
    dataset = read(csv(x=X, y=y), test=write(csv(x=X, y=np.char.add(y, ".")), "test.csv"))
    assert dataset.frame["y"].tolist() == [*y, *y]


@pytest.mark.parametrize(("slip", "holdout"), [("chrun", 0.2), ("churm", 0), ("churnn", 0.2)])
def test_a_misspelt_class_is_named_with_its_line(sweep, write, slip, holdout):
    y = ["churn", "stay"] * 30
    y[17] = slip
    with pytest.raises(
        DataError, match=f'"{slip}" is on line 19 .* Did you mean "churn"'
    ) as caught:
        sweep(f"dataset.path={write(csv(x=X, y=y))}", "model=logistic", holdout=holdout)
    assert "holdout=0" not in str(caught.value)


def test_a_rare_class_that_differs_on_purpose_is_not_called_misspelt(read):
    assert not read(csv(x=X, y=["Type C", *["Type A"] * 30, *["Type B"] * 29])).misspelt


def rated(counts, first):
    y = np.repeat(np.arange(len(counts)) + first, counts)
    return pd.DataFrame({"x": np.random.default_rng(0).normal(y), "y": y})


@pytest.mark.parametrize(
    ("name", "counts", "first"),
    [
        ("y", [6, 15, 60, 80, 35, 9, 4], 3),
        ("stars", [20, 2, 10, 40, 90], 1),
        ("y", [70, 40, 12, 1], 0),
    ],
)
def test_a_rating_with_a_rare_value_runs_as_a_quantity(sweep, name, counts, first):
    frame = rated(counts, first).rename(columns={"y": name})
    run = sweep(frame, "model=knn", target=name, holdout=0.2)
    assert run.manifest["task"] == "regression" and "rating" in run.manifest["data"]["notes"][-1]
    for insisting in ("model=logistic", "dataset.task=classification"):
        with pytest.raises(DataError, match=r"dataset\.task=regression"):
            sweep(frame, insisting, target=name)


def test_classes_stay_classes_if_the_folds_allow_or_they_are_no_scale(sweep):
    run = sweep(rated([15, 60, 35, 4], 3), "model=knn", "validation.folds=3")
    assert run.manifest["task"] == "classification"
    with pytest.raises(DataError, match=r'(?s)"5" has 4 rows.*dataset\.task=regression'):
        sweep(rated([60, 20, 6, 40, 4, 30], 1), "model=knn")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("dataset.na_values", "dataset.missing"),
        ("na.strings", "dataset.missing"),
        ("dataset.delimiter", "dataset.separator"),
        ("dataset.colClasses", "dataset.types"),
        ("ignore_features", "dataset.drop"),
        ("session_id", "seed"),
        ("dataset.test_size", "holdout"),
        ("validation.n_splits", "validation.folds"),
    ],
)
def test_another_tools_key_leads_to_ours(typed, meant):
    with pytest.raises(ConfigError, match=f'Did you mean "{meant}"'):
        runner.run("dataset=iris", f"{typed}=1")


@pytest.mark.parametrize("class_order", [None, "sorted"])
def test_a_run_is_reopened_with_the_table_that_it_had(sweep, write, class_order):
    box, y = np.where(TICKED, "x", ""), np.tile(["b", "c", "a", ""], 15)
    path = write(csv(when=ZONED, box=box, x=np.where(X > 1, 99, X), y=y))
    test = write(csv(when=ZONED, box=box, x=X[::-1], y=y), "test.csv")
    keys = {"query": "x > -1 or x.isna()", "missing": [{"column": "x", "values": [99]}]}
    keys |= {"path": str(path), "class_order": class_order}
    overrides = {f"dataset__{key}": value for key, value in keys.items()}
    again = reopen(sweep("model=baseline", holdout=test, **overrides)).dataset
    first = load({"target": "y", **keys}, test=test)
    pd.testing.assert_frame_equal(again.frame, first.frame)
    assert (again.rows.tolist(), again.test_rows) == (first.rows.tolist(), first.test_rows)
    assert (again.class_order, again.notes) == (first.class_order, first.notes)
