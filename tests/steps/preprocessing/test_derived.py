"""Derived columns: by an expression, and by a regular expression."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import runner
from runner.data.load import load
from runner.data.query import Query
from runner.errors import RunnerError
from runner.steps.preprocessing.derived import Derive
from tests.pipelines import engine_results, preprocessed

nan = np.nan
ROWS = pd.DataFrame(
    {
        "a": [1.0, 4.0, nan, 0.0],
        "b c": [2.0, 0.0, 1.0, 0.0],
        "sex": pd.Categorical(["f", "m", "f", None]),
        "flag": pd.Categorical(["True", "False", None, "True"]),
        "cabin": pd.Series(["C85", None, "E4", "7"], dtype="str"),
        "start": pd.to_datetime(["2020-01-01", "2020-01-01", None, "2020-03-01"]),
        "end": pd.to_datetime(["2020-01-31", "2020-01-02", "2020-01-02", "2020-02-28"]),
    }
)
CASES = {
    "a + `b c` + 1": [4, 5, nan, 1],
    "a / `b c`": [0.5, nan, nan, nan],
    "a / `b c` > 0": [1, nan, nan, nan],
    "log(a)": [0, np.log(4), nan, nan],
    "not a > 2": [1, 0, nan, 1],
    "a > 2 or sex == 'f'": [1, 1, 1, nan],
    "a > 2 and sex == 'm'": [0, 1, 0, 0],
    "sex not in ['m']": [1, 0, 1, nan],
    "a.isna() + flag": [1, 0, nan, 1],
    "a.fillna(9)": [1, 4, 9, 0],
    "sex.fillna('x')": ["f", "m", "f", "x"],
    "where(a > 0, a, -1)": [1, 4, nan, -1],
    "where(a == 0, None, a)": [1, 4, nan, nan],
    "where(flag, sex, None)": ["f", nan, nan, nan],
    "'big' if a > 2 else 'small'": ["small", "big", nan, "small"],
    "max(a, `b c`, 1.5) + clip(a, 1, 2) + round(a / 3, 1)": [3.3, 7.3, nan, 2.5],
    "end - start": [30, 1, nan, -2],
    "(end - start).dt.days / 2": [15, 0.5, nan, -1],
    "end - start > 1": [1, 0, nan, 0],
    "end - start > '1 days'": [1, 0, nan, 0],
    "'2020-02-01' - end": [1, 30, 30, -27],
    "(start + 31).dt.month": [2, 2, nan, 4],
    "end - start.fillna('2020-01-01')": [30, 1, 1, -2],
    "cabin.str[0]": ["C", nan, "E", "7"],
    "float(cabin.str[1:])": [85, nan, 4, nan],
    "cabin.str.contains('C')": [1, nan, 0, 0],
    "cabin.str.len()": [3, nan, 2, 1],
    "cabin.str.extract('([A-Z])')": ["C", nan, "E", nan],
}


def derived(text, rows=ROWS):
    return Derive({"new": text}).fit_transform(rows)["new"].tolist()


@pytest.mark.parametrize("text", CASES)
def test_an_expression(text):
    assert derived(text) == pytest.approx(CASES[text], nan_ok=True)


@settings(max_examples=40)
@given(st.sampled_from(list(CASES)), st.lists(st.integers(0, 3), min_size=1, max_size=3))
def test_a_row_does_not_depend_on_the_others(text, places):
    some = ROWS.iloc[places].reset_index(drop=True)
    assert derived(text, some) == pytest.approx([CASES[text][at] for at in places], nan_ok=True)


def test_a_query_has_the_functions_too():
    rows = ROWS.assign(y=[1.5, 2.5, 3.5, 4.5])
    query = "end - start > 7 or where(a.isna(), 9, a) > 5"
    assert load({"target": "y", "query": query}, rows).rows.tolist() == [0, 2]


@pytest.fixture(scope="module")
def people():
    random = np.random.default_rng(0)
    titles = random.choice(["Mr", "Miss", "Señora"], 60)
    frame = pd.DataFrame(random.integers(0, 3, (60, 2)), columns=["SibSp", "Parch"])
    frame["Name"] = [f"Family{n}, {title}. Given" for n, title in enumerate(titles)]
    frame["Sex"], frame["Fare"] = random.choice(["male", "female"], 60), random.uniform(1, 9, 60)
    return frame.assign(
        y=3.0 * (titles == "Señora") + (frame.SibSp + frame.Parch == 0) + frame.Fare
    )


TITLE = {"use": "extract", "column": "name", "pattern": r", (\w+)\.", "name": "title"}
ALONE = {"use": "derive", "expressions": {"family": "SibSp + Parch + 1", "alone": "family == 1"}}


def test_later_steps_use_earlier_ones_and_dropped_columns(people):
    lady = {"use": "derive", "expressions": {"lady": "title != 'Mr' and not alone"}}
    keys = {"features": (TITLE, ALONE, lady), "dataset__drop": ["SibSp", "Parch", "Sex"]}
    train, _ = preprocessed(people, **keys)
    made = ["family", "alone", "lady", "title_Miss", "title_Mr", "title_Señora"]
    assert list(train) == ["Fare", *made]
    expected = ~people.Name.str.contains("Mr.") & (people.SibSp + people.Parch > 0)
    assert train["lady"].tolist() == expected.astype(float).tolist()


def test_one_row_with_missing_values_is_derived_as_among_others(people):
    texts = {"t": "Name.str.extract(', (M.+)[.]')", "known": "t.fillna(Sex).fillna('no') == 'no'"}
    rows = people.assign(rich=people.Fare > 5)
    new = rows.head(1).assign(Name="nobody", Sex=None, rich=None)
    step = {"use": "derive", "expressions": texts | {"r": "where(rich, 1, 2).fillna(7)"}}
    _, made = preprocessed(rows, features=(step,), new=new)
    assert made[["known", "r"]].values.tolist() == [[1, 7]]


def test_reasons_are_exact_for_a_column_derived_from_one_other(sweep, people):
    rows = people.assign(y=3.0 * people.Name.str.contains("Miss") + people.Fare)
    run = sweep(rows, "dataset.columns=[Fare]", model="linear", features=(TITLE,), refit=True)
    found = runner.predict(run, rows, reasons=2)
    assert "are exact" in found.attrs["notes"][-1]
    of_fare = found["reason_1_effect"].where(found["reason_1"] == "Fare", found["reason_2_effect"])
    np.testing.assert_allclose(of_fare, rows.Fare - rows.Fare.mean(), atol=1e-8)
    assert {*found["reason_1"], *found["reason_2"]} == {"Fare", "Name"}


def test_swept_parameters_may_each_read_another_column(prepared, people):
    lines = "features=extract", "features.column=Name,Sex", "features.pattern=(M|f)"
    setup = prepared(people, *lines, "model=linear", "validation.folds=2", "dataset.drop=[Sex]")
    assert [r.error for each in engine_results(setup).values() for r in each] == [None] * 4


def test_a_sweep_against_none_and_its_saved_model(sweep, prepared, people, tmp_path):
    (test := tmp_path / "test.csv").write_text(people.tail(10).to_csv(index=False), "utf-8")
    keys = {"model": "linear", "holdout": str(test), "dataset__drop": ["SibSp"]}
    run = sweep(people.head(50), features=["none", [TITLE, ALONE]], refit=True, **keys)
    assert run.results["features"].tolist() == ["[extract,derive]", "none"]
    assert run.summary["holdout"] < 1e-8
    (plain,) = engine_results(prepared(people.head(50), **keys)).values()
    assert run.results["rmse"][1] == pytest.approx(np.mean([r.scores["rmse"] for r in plain]))
    found = runner.predict(run, test, reasons=5, top=2)
    np.testing.assert_allclose(found["prediction"], people.y.tail(10).nlargest(2))
    assert "Name" in found.filter(regex=r"reason_\d$").to_numpy()
    np.testing.assert_allclose(
        found.filter(regex="_effects?$|base").sum(axis=1), found["prediction"]
    )
    exported = runner.export(run, "data")
    assert np.corrcoef(exported["family"], people.SibSp + people.Parch)[0, 1] == pytest.approx(1)
    with pytest.raises(RunnerError, match='no column "Name"'):
        runner.predict(run, people.drop(columns="Name"))
    assert len(
        runner.predict(run, people[["Parch", "Sex", "Fare"]], candidate=run.results["id"][1])
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Y / Fare", "reads the target"),
        ("Fare - Fare.mean()", "other rows"),
        ("Fare.shift()", "which an expression can't"),
        ("Sex == 'Male'", 'Did you mean "male"'),
        ("Sex * 2", "can't be applied"),
        ("Fair + 1", 'Did you mean "Fare"'),
        ("lg(Fare)", 'Did you mean "log"'),
        ("1 + 1", "from some column"),
        ("where(Fare > 1, 'a', 2)", "both be numbers"),
        ("Name.str.extract('(')", "not a regular expression"),
        ("Fare +", "not a valid expression"),
    ],
)
def test_a_mistake_is_named_before_any_fit(prepared, people, text, message):
    with pytest.raises(RunnerError, match=message):
        prepared(people, features="derive", features__expressions={"new": text})


@pytest.mark.parametrize("limit", ["'1h'", "'30 days'", "gone.mean()", "gone.max()", "wait"])
@pytest.mark.parametrize(
    "length", ["gone", "gone * 2", "3 * wait", "abs(gone)", "gone + wait", "gone % wait"]
)
def test_a_query_compares_lengths_of_time_as_pandas_does(length, limit):
    random, start = np.random.default_rng(0), pd.Timestamp("2020-01-01")
    gone = pd.Series(pd.to_timedelta(random.integers(-40, 40, 99), "D"))
    wait = pd.Series(pd.to_timedelta(20 * random.integers(1, 9, 99), "min"))
    rows = pd.DataFrame({"start": start, "end": start + gone, "call": start + wait})
    for text in (f"{length} {sign} {limit}" for sign in (">", ">=", "==")):
        query = text.replace("gone", "(end - start)").replace("wait", "(call - start)")
        expected = eval(text, {"gone": gone, "wait": wait})
        assert Query(query, list(rows)).rows(rows).tolist() == expected.tolist()


@pytest.mark.parametrize("text", ["a > '5m'", "a > '5' and end > start"])
def test_a_number_is_not_compared_with_a_length_of_time(text):
    with pytest.raises(RunnerError, match="can't be applied"):
        Query(text, list(ROWS)).rows(ROWS)


def test_resume_never_reads_the_time_in_another_way(sweep):
    when = pd.date_range("2024-01-01", periods=60, freq="7h", tz="Asia/Tokyo")
    frame = pd.DataFrame({"when": when, "a": np.sin(np.arange(60)), "y": when.hour + 0.5})
    keys = "model=linear", "dataset.time=when"
    derive = "features=derive", "features.expressions={hour: when.dt.hour}"
    with pytest.raises(RunnerError, match='"when" would be read in another way'):
        runner.resume(sweep(frame, *keys), *derive, progress=False)
    found = runner.predict(sweep(frame, *keys, *derive), frame)
    np.testing.assert_allclose(found["prediction"], frame.y)
