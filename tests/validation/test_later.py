import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error

import runner
from runner.engine.scheduler import Scheduler
from runner.validation.later import later_split

ROWS = 500
HOURS = pd.date_range("2024-01-13", periods=ROWS, freq="h")


def steady(seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(ROWS, 2)), columns=["a", "b"])
    return frame.assign(y=frame.a + random.normal(0, 0.3, ROWS))


def drifting():
    frame = steady()
    return frame.assign(y=frame.y + (np.arange(ROWS) / 250) ** 2)


@pytest.fixture
def found(prepared):
    def find(frame, **keys):
        setup = prepared(frame, **keys)
        return later_split(setup.dataset, setup.settings.validation, setup.folds)

    return find


@pytest.mark.parametrize(
    ("name", "values", "keys"),
    [
        ("when", HOURS, {}),
        ("when", HOURS, {"dataset__drop": ["when"]}),
        ("when", HOURS.strftime("%Y-%m-%d %H:%M"), {"dataset__id": "when"}),
        (
            "when",
            pd.date_range("1980", periods=ROWS, freq="MS").strftime("%d/%m/%Y"),
            {"dataset__columns": ["a"]},
        ),
        ("timestamp", 1_700_000_000 + 60 * np.arange(ROWS), {}),
        ("Year", 2000 + np.arange(ROWS) // 50, {}),
    ],
)
def test_the_latest_rows_are_found_by_any_date(found, name, values, keys):
    frame = steady().assign(**{name: values})
    order = np.random.default_rng(0).permutation(ROWS)
    later = found(frame.iloc[order].reset_index(drop=True), **keys)
    assert later.column == name
    assert sorted(order[later.split.test]) == list(range(400, 500))


def test_an_index_of_dates_counts_and_a_birth_comes_second(found):
    born = pd.Timestamp("1960") + pd.to_timedelta(np.arange(ROWS) * 37 % 9000, "D")
    assert found(steady().assign(born=born).set_index(HOURS.rename("when"))).column == "when"


def test_rows_in_time_order_need_no_date(found):
    later = found(drifting())
    assert later.column is None and later.split.test.tolist() == list(range(400, 500))


@pytest.mark.parametrize("by", [[], ["y"], ["a"], ["kind"], ["kind", "y"], ["person"], ["b"]])
def test_sorted_rows_are_not_in_time_order(found, by):
    frame, random = steady(), np.random.default_rng(1)
    frame["person"] = random.integers(100, size=ROWS)
    frame["kind"] = np.array(["x", "y", "z"])[frame.person % 3]
    frame["y"] += 2 * (frame.person % 3) + random.normal(size=100)[frame.person]
    frame = frame.sort_values(by).reset_index(drop=True) if by else frame
    assert found(frame) is None
    assert found(frame.assign(y=frame.y > 2)) is None
    assert found(frame.loc[frame.index.repeat(2)].reset_index(drop=True)) is None


def test_a_declared_time_needs_no_check(found):
    assert found(drifting().assign(when=HOURS), dataset__time="when") is None
    assert found(drifting(), validation="time_series") is None


@pytest.mark.parametrize("name", ["when", "Day of sale (UTC)"])
def test_a_worse_score_leads_with_a_key_that_works(sweep, name):
    frame = drifting().assign(**{name: HOURS})
    keys = {"model": "linear", "dataset__columns": ["a", "b"]}
    summary = sweep(frame, refit=True, **keys).summary
    X, y = frame[["a", "b"]], frame.y
    predicted = LinearRegression().fit(X[:400], y[:400]).predict(X[400:])
    assert summary["later"] == pytest.approx(root_mean_squared_error(y[400:], predicted))
    first = summary["conclusions"][0]
    assert first["title"] == "Later rows"
    advised = sweep(frame, *shlex.split(first["next_step"].split("`")[1]), **keys)
    assert advised.config["dataset"]["time"] == name


def test_an_unrelated_date_raises_no_alarm(sweep):
    for seed in range(5):
        summary = sweep(steady(seed).assign(when=HOURS), model="ridge", refit=True).summary
        assert summary["later"] == pytest.approx(0.3, abs=0.1)
        assert "Later rows" not in [each["title"] for each in summary["conclusions"]]


def test_a_bare_run_stays_bare_and_resuming_fits_once(sweep, monkeypatch):
    fits, fit = [], Scheduler.run
    monkeypatch.setattr(Scheduler, "run", lambda self, jobs: fits.extend(jobs) or fit(self, jobs))
    run = sweep(drifting(), model="linear")
    assert run.summary["later"] is None and not fits
    first = runner.resume(run.folder, refit=True, progress=False).summary["later"]
    assert runner.resume(run.folder, progress=False).summary["later"] == first > 1
    assert [job.split.part for job in fits] == ["holdout", "later"]
