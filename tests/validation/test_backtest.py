import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score, root_mean_squared_error

import runner
from runner.cli.leaderboard import show_winner
from runner.errors import RunnerError
from runner.validation.layouts import Rows
from runner.validation.splitters import ByTime

KEYS = {"validation": "time_series", "dataset__time": "day", "model": "linear"}


def daily(last="2024-12-31", every="D"):
    days = pd.date_range("2024-01-01", last, freq=every).repeat(2)
    random = np.random.default_rng(0)
    x = random.normal(size=len(days))
    frame = pd.DataFrame({"day": days, "x": x, "y": x * days.month + random.normal(size=len(x))})
    return frame.sample(frac=1, random_state=0, ignore_index=True)


def ends(frame, rows):
    return [f"{end(frame.day[rows]):%m-%d}" for end in (min, max)]


@pytest.mark.parametrize(
    ("overrides", "trained", "tested"),
    [
        ("horizon=month", ["01-01", "11-30"], ["12-01", "12-31"]),
        ("horizon=quarter window=1q", ["07-01", "09-30"], ["10-01", "12-31"]),
        ("horizon=2months gap=1month window=3m", ["07-01", "09-30"], ["11-01", "12-31"]),
        (
            "horizon=week gap=2days",
            ["01-01", "12-20"],
            ["12-23", "12-29"],
        ),  # not the two days after
        ("horizon=10 gap=1 window=20", ["12-01", "12-20"], ["12-22", "12-31"]),
    ],
)
def test_the_last_fold(prepared, overrides, trained, tested):
    frame, keys = daily(), [f"validation.{key}" for key in [*overrides.split(), "folds=2"]]
    last = prepared(frame, *keys, holdout=0, **KEYS).folds.splits[-1]
    assert (ends(frame, last.train), ends(frame, last.test)) == (trained, tested)


def test_a_month_that_has_barely_begun_is_no_period(prepared):
    frame, keys = daily("2024-12-04"), ("validation.horizon=2months", "validation.folds=2")
    folds = prepared(frame, *keys, holdout=0, **KEYS).folds
    assert ends(frame, folds.splits[-1].test) == ["10-01", "11-30"]
    assert "No fold tests the last 8 rows" in " ".join(folds.notes)


@pytest.mark.parametrize("every", ["MS", "ME"])
def test_monthly_rows_give_whole_months_whatever_their_day(every):
    time = daily(every=every).day.to_numpy()
    rows, splitter = Rows(24, "regression", None, {"time": time}), ByTime(window="3m", horizon="m")
    assert {(len(s.train), len(s.test)) for s in splitter.splits(rows, 0)} == {(6, 2)}
    for month in range(3, 13):
        until = rows.take(np.flatnonzero(pd.DatetimeIndex(time).month <= month))
        assert len(splitter.final(until)) == 6


@given(st.integers(0, 99), st.sampled_from(["3days", "week", "month"]), st.integers(0, 10))
def test_every_cut_keeps_the_gap(seed, horizon, gap):
    hours = np.random.default_rng(seed).integers(0, 24 * 400, 200)
    time = np.datetime64("2024-01-01T00") + hours.astype("m8[h]")
    rows = Rows(200, "regression", hours * 1.0, {"time": time.astype("M8[s]")})
    splitter = ByTime(horizon=horizon, gap=f"{gap}d" if gap else 0)
    cuts = [splitter.holdout(rows, 0.2, 0), *splitter.splits(rows, 0), *splitter.inner(rows, 5, 0)]
    for split in [*cuts, *splitter.outer(rows, 2, 0)]:
        assert hours[split.train].max() + 24 * gap < hours[split.test].min()


def test_each_period_is_scored_and_the_model_learns_the_last_window(sweep, capsys):
    frame = daily("2024-12-03")
    keys = "validation.horizon=month", "validation.window=2months"
    run = sweep(frame, *keys, **KEYS, holdout=0.2, refit="all")
    periods, month = pd.read_csv(run.folder / "periods.csv"), frame.day.dt.month
    assert periods["from"].tolist() == [f"2024-{n:02}-01" for n in range(6, 12)]
    assert periods[["fold", "to"]].iloc[-1].tolist() == ["holdout", "2024-12-03"]
    for tested, score in zip(range(6, 12), periods.rmse, strict=True):
        train = frame[month.between(tested - 2, tested - 1)]
        test = frame[(month == tested) | (month > tested) & (tested == 11)]
        predicted = LinearRegression().fit(train[["x"]], train.y).predict(test[["x"]])
        assert score == pytest.approx(root_mean_squared_error(test.y, predicted))
    latest = frame[frame.day >= "2024-10-04"]
    expected = LinearRegression().fit(latest[["x"]], latest.y).predict(frame[["x"]])
    assert runner.predict(run, frame).prediction.to_numpy() == pytest.approx(expected)
    show_winner(run)
    assert "2024-06-01  2024-06-30    60" in capsys.readouterr().out


def test_the_refit_takes_in_the_gap_before_the_holdout(sweep):
    frame, keys = daily(), ("validation.horizon=month", "validation.gap=1month")
    run = sweep(frame, *keys, **KEYS, holdout=0.2, refit="all")
    expected = LinearRegression().fit(frame[["x"]], frame.y).predict(frame[["x"]])
    assert runner.predict(run, frame).prediction.to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("validation.horizon=fortnight", "a length such as"),
        ("validation.horizon=month validation.gap=1", "Try validation.gap=1month"),
        ("validation.window=3months", "needs a horizon on the calendar"),
        ("validation.horizon=quarter", "(?s)needs 5 periods.*but has 2.*validation.folds=2"),
        ("validation.horizon=year", "but has 0"),
        ("validation.horizon=month dataset.time=null", "needs dates"),
    ],
)
def test_mistakes_are_named(prepared, overrides, message):
    keys = {"validation": "time_series"} if "time=" in overrides else KEYS
    with pytest.raises(RunnerError, match=message):
        prepared(daily(), *overrides.split(), **keys)


def campaign(quiet):
    frame = daily()
    return frame.assign(y=(frame.y > 1) & ~frame.day.dt.month.isin(quiet))


@pytest.mark.parametrize(
    ("metric", "months"), [("roc_auc", [7, 8, 10, 11]), ("brier", [7, 8, 9, 10, 11])]
)
def test_a_period_without_positives_counts_if_the_metric_has_a_value(sweep, metric, months):
    frame, keys = campaign([9, 12]), {**KEYS, "model": "logistic", "scaler": "none"}
    words = "validation.horizon=month", "validation.outer=3", f"metric={metric}"
    run, month = sweep(frame, *words, **keys, holdout=0.2, refit="all"), frame.day.dt.month
    assert run.periods["from"].dt.month.tolist() == [*months, 12]
    expected, function = [], roc_auc_score if metric == "roc_auc" else brier_score_loss
    for tested in months:
        train, test = frame[month < tested], frame[month == tested]
        model = LogisticRegression().fit(train[["x"]], train.y)
        expected.append(function(test.y, model.predict_proba(test[["x"]])[:, 1]))
    assert run.results[metric][0] == pytest.approx(np.mean(expected), rel=1e-3)


def test_periods_that_are_passed_over_are_named(prepared):
    keys = {**KEYS, "model": "logistic", "validation__horizon": "month"}
    assert "from 2024-09-01." in prepared(campaign([9]), **keys).folds.notes[-1]
    with pytest.raises(RunnerError, match=r"(?s)absent from the validation.*metric=log_loss"):
        prepared(campaign([7, 8, 9, 10]), **keys)
