import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binomtest

from runner.metrics.scoring import Truth
from runner.spec import Prediction, Split
from runner.stats.comparison.out_of_fold import OutOfFold
from runner.stats.subgroups.compare import ColumnLevels, compare_subgroups
from runner.stats.subgroups.pooled_rows import PooledRows
from tests.metrics.test_metrics import metric

METRICS = {name: metric(name) for name in ("roc_auc", "accuracy", "rmse")}


def compared(name, truth, prediction, levels, groups=None, repeats=1):
    rows = np.arange(len(levels))
    splits = [Split(rows[:0], rows, repeat) for repeat in range(repeats)]
    scored = PooledRows.of(OutOfFold(truth, splits, lambda _: [prediction] * repeats, groups), "")
    names, codes = np.unique(levels, return_inverse=True)
    grouping = ColumnLevels(scored, codes[scored.rows], list(names))
    return compare_subgroups({"column": grouping}, [METRICS[name]], [METRICS[name]])


def classified(random, shares, blind=False):
    labels = (random.uniform(size=len(shares)) < shares).astype(int)
    chance = expit(2 * (2 * labels * np.logical_not(blind) + random.normal(size=len(labels))) - 3.5)
    return Truth(labels, None, 2, 1), Prediction(
        1 * (chance > 0.5), np.c_[1 - chance, chance], True
    )


@pytest.mark.parametrize("name", METRICS)
def test_noise_is_seldom_named(name):
    random, named = np.random.default_rng(0), 0
    for _ in range(40):
        made = classified(random, np.full(300, 0.15))
        if name == "rmse":
            made = Truth(random.lognormal(size=300)), Prediction(np.ones(300))
        named += compared(name, *made, random.geometric(0.4, 300)).worse.any()
    assert named <= 2


@pytest.mark.parametrize("name", ["roc_auc", "accuracy"])
def test_a_planted_subgroup_is_named_among_many(name):
    levels = np.arange(6000) % 20
    made = classified(np.random.default_rng(0), np.full(6000, 0.4), blind=levels == 7)
    table = compared(name, *made, levels)
    assert table.level[table.worse & ~table.explained].tolist() == [7]


def test_another_base_rate_or_scale_is_told_from_a_weakness():
    random, levels = np.random.default_rng(0), np.arange(4000) % 4
    made = classified(random, np.where(levels == 1, 0.6, 0.1))
    assert not compared("roc_auc", *made, levels).worse.any()
    table = compared("accuracy", *made, levels)
    assert table.worse.tolist() == table.explained.tolist() == [False, True, False, False]
    signal, noise = random.normal(size=(2, 4000)) * [[3], [1]]
    large, noisy = np.where(levels == 1, 3, 1), np.where(levels == 2, 3, 1)
    for truth, predicted, explained in [
        (large * (signal + noise), large * signal, [True]),
        (signal + noisy * noise, signal, [False]),
    ]:
        table = compared("rmse", Truth(truth), Prediction(predicted), levels)
        assert table.explained[table.worse].tolist() == explained


def test_repeats_and_copies_in_a_group_add_no_certainty():
    errors, levels = np.random.default_rng(0).normal(size=60), np.arange(60) % 2
    once = compared("rmse", Truth(errors), Prediction(np.zeros(60)), levels)
    repeated = compared("rmse", Truth(errors), Prediction(np.zeros(60)), levels, repeats=3)
    rows = np.arange(60).repeat(4)
    grouped = compared("rmse", Truth(errors[rows]), Prediction(np.zeros(240)), levels[rows], rows)
    columns = ["rmse", "rmse_low", "rmse_high", "p_adjusted"]
    np.testing.assert_allclose(repeated[[*columns, "rows"]], once[[*columns, "rows"]])
    np.testing.assert_allclose(grouped[columns], once[columns])


@pytest.mark.parametrize("right", [30, 39, 40])
def test_an_interval_of_accuracy_is_about_wilsons(right):
    truth, prediction = Truth(np.ones(40, int), None, 2, 1), Prediction(1 * (np.arange(40) < right))
    found = compared("accuracy", truth, prediction, np.zeros(40)).iloc[0]
    expected = binomtest(right, 40).proportion_ci(method="wilson")
    assert [found.accuracy_low, found.accuracy_high] == pytest.approx(list(expected), abs=0.01)
