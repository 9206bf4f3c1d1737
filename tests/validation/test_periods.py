import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import runner
from runner.validation.periods import period_bounds


def monthly(sizes):
    random, month = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    x = random.normal(size=len(month))
    return pd.DataFrame({"month": month, "x": x, "y": np.where(np.arange(len(x)) % 4, "no", "yes")})


@pytest.mark.parametrize(
    ("sizes", "trained", "tested"),
    [
        ([100, 90, 130, 100, 80, 110], 100, [90, 130, 100, 80, 110]),
        ([10, 10, 580, 600, 600, 10, 590, 300, 300, 600], 600, [600, 600, 600, 600, 600]),
        ([8, 3600, 3600, 12, 3600, 3600], 3608, [3600, 3612, 3600]),
        ([12, 12, 12, 12, 12, 3600], 60, [3600]),
    ],
)
def test_periods_hold_about_equal_numbers_of_rows(prepared, sizes, trained, tested):
    splits = prepared(monthly(sizes), dataset__time="month", holdout=0).folds.splits
    assert len(splits[0].train) == trained
    assert sorted(len(split.test) for split in splits) == sorted(tested)


@given(
    st.lists(st.sampled_from([1, 10, 50, 400, 3600]), min_size=9, max_size=40),
    st.integers(2, 6),
    st.integers(0, 2),
)
def test_no_period_is_tiny_beside_another(sizes, count, gap):
    bounds = period_bounds(np.array(sizes), count, gap)
    tested = [sum(sizes[start:end]) for start, end in zip(bounds, bounds[1:], strict=False)]
    assert bounds[0] > gap and bounds[-1] == len(sizes) and 1 <= len(tested) <= count
    assert 0 < max(tested) <= max(3 * min(tested), min(tested) + 10)


@pytest.mark.parametrize("step", ["calibration=sigmoid", "encoder=target", "model=stacking"])
def test_a_first_period_of_one_time_still_has_inner_folds(sweep, step):
    frame = monthly([100, 100, 5, 100]).assign(kind=lambda rows: np.where(rows.x > 0, "a", "b"))
    model = "model.estimators=[logistic,tree]" if step == "model=stacking" else "model=logistic"
    results = sweep(frame, step, model, "validation.folds=3", dataset__time="month").results
    assert (results.status[0], results.folds[0]) == ("ok", 2)


def test_the_folds_are_shown(tmp_path, capsys):
    frame = monthly([8, 400, 400, 12, 400, 400])
    keys = {"dataset__time": "month", "holdout": 0, "model": "logistic", "executor__workers": 1}
    run = runner.run(frame, target="y", output_dir=tmp_path, progress=False, **keys)
    log = (run.folder / "run.log").read_text()
    assert "That leaves 3 of the 5 folds" in log and "training rows 408, 808, 1,220;" in log
    assert 'share of "yes" 25%, 25%, 25%' in log
    assert "The folds in time" in run.folder.joinpath("report.html").read_text()
    assert run.summary["later"] is None
