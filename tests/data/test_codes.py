"""Codes for a missing value, and new values far outside the training rows."""

import shlex

import numpy as np
import pandas as pd
import pytest

import runner
from runner.data.load import load
from runner.data.reading import ColumnRule
from runner.data.spans import far_outside
from runner.errors import DataError

RANDOM = np.random.default_rng(0)
WARM = RANDOM.normal(20, 3, 100).round(1)
AMOUNTS = RANDOM.lognormal(7, 1, 100).round()


def coded(values, *codes):
    return np.r_[np.repeat(codes, 3), values[3 * len(codes) :]]


def codes_in(values, **keys):
    dataset = load(keys, pd.DataFrame({"z": 0.5, "x": values}), need_target=False)
    return [value for found in dataset.codes for value in found.values]


@pytest.mark.parametrize("copies", [1, 60])
@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (WARM, [-200]),
        (WARM, [999.9]),
        (WARM, [-273]),
        (WARM, [-999, 9999]),
        (AMOUNTS, [-999]),
        (RANDOM.integers(2, 1400, 100), [-200]),
        (RANDOM.integers(1, 6, 100), [98, 99]),
        (RANDOM.integers(1, 6, 100), [-9, -8]),
        (RANDOM.integers(0, 2, 100), [-99]),
        (RANDOM.integers(18, 90, 100), [-1]),
    ],
)
def test_codes_are_found(values, codes, copies):
    assert list(map(float, codes_in(np.tile(coded(values, *codes), copies)))) == codes


@pytest.mark.parametrize(
    "values",
    [
        coded(AMOUNTS + 1e6, 0),
        np.minimum(AMOUNTS, 999),
        np.minimum(RANDOM.integers(18, 105, 100), 99),
        RANDOM.negative_binomial(1, 0.1, 100),
        RANDOM.integers(-1, 30, 100),
        RANDOM.choice([-1, 0, 1], 100),
        RANDOM.choice([0, 1, 10, 100, 1000], 100),
        RANDOM.choice([199, 299, 349, 999], 100),
        RANDOM.choice([0, 999], 100),
        np.r_[WARM, 5000],
    ],
)
def test_true_values_are_no_codes(values):
    assert codes_in(values) == []


def test_a_date_can_be_a_code(read):
    ends = [*["31/12/9999"] * 3, *(f"{day}/01/2024" for day in range(10, 30))]
    text = pd.DataFrame({"ends": ends, "y": WARM[:23]}).to_csv(index=False)
    assert read(text).codes_override == "dataset.missing=[9999-12-31]"
    assert read(text, missing=["9999-12-31"]).frame["ends"].isna().sum() == 3
    assert not read(text, not_missing=["9999-12-31"]).codes


def test_a_code_in_the_target_is_asked_about_and_both_answers_run(sweep):
    frame = pd.DataFrame({"x": coded(WARM[::-1], -200), "y": coded(WARM, -200)})
    with pytest.raises(DataError, match='target "y" holds -200 in 3 rows') as caught:
        sweep(frame, "model=ridge")
    missing, true = (word.rstrip(".") for word in shlex.split(str(caught.value)) if "=[" in word)
    assert sweep(frame, "model=ridge", missing).manifest["data"]["rows"] == 97
    assert sweep(frame, "model=ridge", true).manifest["data"]["rows"] == 100
    assert len(load({"target": "y", "query": "y > 0"}, frame).frame) == 97
    with pytest.raises(DataError, match="holds -200"):
        runner.diagnose(frame, target="y", report=False)


def test_a_code_in_a_test_files_target_is_asked_about():
    frame = pd.DataFrame({"x": AMOUNTS, "y": WARM})
    with pytest.raises(DataError, match="holds 9999"):
        load({"target": "y"}, frame, test=frame.assign(y=coded(WARM, 9999)))


def test_a_code_that_is_true_in_another_column_is_confined_to_its_own(sweep, tmp_path):
    answers, weights = coded(np.arange(100) % 5 + 1, 99), np.tile(np.arange(60, 110), 2)
    frame = pd.DataFrame({"an answer": answers, "weight": weights, "y": WARM})
    profile = runner.profile(frame, target="y", report=False, output_dir=tmp_path / "profile")
    override = 'dataset.missing=[{column:"an answer",values:[99]}]'
    assert profile.overrides[0] == override and override in shlex.split(profile.command)
    assert profile.verdicts[0].title == "Codes for a missing value"
    assert not any(verdict.title == "Missing values" for verdict in profile.verdicts)
    assert any(override in note for note in sweep(frame, "model=ridge").manifest["data"]["notes"])
    run = sweep(frame, "model=ridge", override, refit=True)
    assert "3 missing cells" in run.manifest["data"]["notes"][0]
    new = pd.DataFrame({"an answer": [99, np.nan, np.nan], "weight": [99, 99, np.nan]})
    coded_row, empty, both_empty = run.model.predict(new)
    assert coded_row == empty != both_empty


@pytest.mark.parametrize(
    ("column", "far"), [("ends", "9999-12-31"), ("ends", "1900-01-01"), ("x", "-999")]
)
def test_predict_names_a_value_far_outside_the_training_rows(sweep, write, column, far):
    frame = pd.DataFrame({"ends": pd.date_range("2023-01-01", periods=100), "x": WARM})
    run = sweep(frame.assign(y=WARM[::-1]), "model=ridge", refit=True)
    near = {"ends": "2024-06-01", "x": "35"}
    new = write(pd.DataFrame([near, {**near, column: far}]).to_csv(index=False))
    (notice,) = (note for note in runner.predict(run, new).attrs["notes"] if "far out" in note)
    assert notice.startswith(f'"{column}" is far outside') and f"1 row, such as {far}." in notice


def test_a_long_tail_that_few_rows_did_not_show_is_not_far():
    rules, tail = {"x": ColumnRule(type="numeric", span=(0.0, 10.0))}, [5.0, 20, 35, 60, np.nan]
    assert not list(far_outside({"x": np.array(tail)}, rules, ["x"]))
    (notice,) = far_outside({"x": np.array([*tail, 999])}, rules, ["x"])
    assert "(0 to 10) in 1 row, such as 999" in notice
