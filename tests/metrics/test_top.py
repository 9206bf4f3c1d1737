from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import runner
from runner.errors import ConfigError
from runner.metrics.scoring import Truth
from runner.metrics.thresholds import capacity_cut
from runner.spec import Prediction
from tests.metrics.test_metrics import metric

METRICS = [metric(f"{name}_at_top", share=0.5) for name in ("precision", "recall", "lift")]
ROWS = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 1)), min_size=4, max_size=4)


def values(scores, truth, weights=None):
    prediction = Prediction(truth, np.c_[-scores, scores].astype(float))
    outcome = Truth(truth, weights, 2, 1).outcome(np.arange(len(truth)), prediction)
    return [each(outcome)[0] for each in METRICS]


@given(ROWS.filter(lambda rows: any(label for _, label in rows)))
def test_ties_give_the_mean_over_all_orders_of_the_rows(rows):
    tops = [sorted(order, key=lambda row: -row[0])[:2] for order in permutations(rows)]
    hits, (scores, truth) = np.mean([a[1] + b[1] for a, b in tops]), np.transpose(rows)
    expected = [hits / 2, hits / truth.sum(), hits / 2 / truth.mean()]
    assert values(scores, truth) == pytest.approx(expected)


@given(ROWS, st.lists(st.integers(0, 3), min_size=4, max_size=4).filter(any))
def test_a_weight_counts_as_that_many_rows(rows, weights):
    repeated = values(*np.repeat(rows, weights, axis=0).T)
    assert values(*np.transpose(rows), np.array(weights)) == pytest.approx(repeated, nan_ok=True)


@pytest.mark.parametrize(
    ("weights", "share", "expected"),
    [
        (None, 0.2, (0.75, 0.2)),
        (None, 0.5, (0.75, 0.2)),
        (None, 0.6, (0.4, 0.6)),
        (None, 1, (0, 1)),
        (np.array([1, 1, 1, 1, 6]), 0.5, (1, 0)),
    ],
)
def test_a_capacity_is_never_passed(weights, share, expected):
    scores = np.array([0.1, 0.2, 0.6, 0.6, 0.9])
    assert capacity_cut(scores, weights, share) == pytest.approx(expected)


def test_a_sweep_acts_on_the_top_of_its_list(sweep, table):
    metrics = "metrics=[precision_at_top,{use:recall_at_top,share:0.5}]"
    run = sweep(
        table(rows=500),
        *("metric.share=0.2", metrics, "threshold.share=0.2"),
        metric="lift_at_top",
        model="logistic,baseline",
        threshold="capacity",
        refit=True,
    )
    rows = runner.export(run, "predictions").assign(hit=lambda rows: rows.actual == "yes")
    folds = rows.sort_values("probability_yes", ascending=False).groupby("fold")
    best, summary = run.results.iloc[0], run.summary
    assert best.precision_at_top == pytest.approx(folds.head(20).hit.mean())
    assert best.lift_at_top == pytest.approx(folds.head(20).hit.mean() / 0.25)
    assert best.recall_at_top == pytest.approx(folds.head(50).hit.sum() / 125)
    assert (rows.prediction == "yes").mean() == pytest.approx(0.2, abs=0.02)
    assert summary["corrected"]["low"] < summary["cv"] < summary["corrected"]["high"]
    assert summary["baseline"] == pytest.approx(1) and summary["tied"] == [summary["best"]]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("metric.share=10", "metric.share must be a number above 0"),
        ("metrics=[{use:lift_at_top,share:0.5}]", "asked for twice"),
    ],
)
def test_mistakes_are_named(prepared, table, override, message):
    with pytest.raises(ConfigError, match=message):
        prepared(table(), override, metric="lift_at_top")
