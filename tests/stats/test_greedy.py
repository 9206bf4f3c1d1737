import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from runner.stats.comparison.greedy import greedy_weights, random_counts

ROWS = 400


def squared(truth):
    return lambda mean, weights: (mean - truth) ** 2 @ weights


def problem(seed, count):
    random = np.random.default_rng(seed)
    truth = random.normal(size=ROWS)
    errors = random.normal(size=(count, ROWS)) * random.uniform(0.3, 2, (count, 1))
    return truth, truth + errors, random_counts(np.arange(ROWS), seed)


@given(st.integers(0, 1000), st.integers(2, 6))
def test_it_comes_near_the_best_weights(seed, count):
    truth, predictions, counts = problem(seed, count)
    weights, _ = greedy_weights(predictions, squared(truth), counts, 10)

    def loss(shares):
        return ((shares @ predictions - truth) ** 2).mean()

    whole = {"type": "eq", "fun": lambda shares: shares.sum() - 1}
    best = minimize(loss, np.ones(count) / count, bounds=[(0, 1)] * count, constraints=whole)
    assert sum(weights.values()) == pytest.approx(1)
    assert loss(np.array([weights.get(at, 0) for at in range(count)])) < 1.15 * best.fun


@given(st.integers(0, 1000), st.integers(1, 8))
def test_the_picked_candidates_alone_give_the_same_weights(seed, most):
    truth, predictions, counts = problem(seed, 20)
    weights, picked = greedy_weights(predictions, squared(truth), counts, most)
    kept = sorted(picked)
    again, _ = greedy_weights(predictions[kept], squared(truth), counts, most)
    assert {kept[at]: weight for at, weight in again.items()} == weights
    assert len(weights) <= most
    assert list(weights.values()) == sorted(weights.values(), reverse=True)


@pytest.mark.parametrize(("misses", "members"), [(0, 1), (4, 2)])
def test_a_tiny_weight_stays_only_if_it_matters(misses, members):
    """Both are probabilities of the true class. The first is sure, and sometimes wrong."""
    sure, timid = np.where(np.arange(ROWS) < misses, 1e-15, 1), np.full(ROWS, 0.6)
    counts = random_counts(np.arange(ROWS), 0)
    weights, _ = greedy_weights([sure, timid], lambda p, w: -np.log(p) @ w, counts, 10)
    assert len(weights) == members and weights[0] >= 0.975


def test_a_member_that_is_picked_once_for_little_gain_is_dropped():
    for seed in range(5):
        truth, predictions, counts = problem(seed, 6)
        weights, picked = greedy_weights(predictions, squared(truth), counts, 10)
        if len(weights) < len(picked):
            assert min(weights.values()) >= 0.05
            return
    pytest.fail("no member was dropped")


def test_a_candidate_that_has_no_loss_is_never_picked():
    truth, predictions, counts = problem(0, 3)
    predictions[0] = np.nan
    assert 0 not in greedy_weights(predictions, squared(truth), counts, 10)[1]


def test_the_rows_of_a_group_count_alike():
    counts = random_counts(np.array([7, 3, 7, 9]), 0)
    assert (counts[:, 0] == counts[:, 2]).all() and (counts[:, 0] != counts[:, 1]).any()
    assert (counts.mean(axis=0) == 1.5).all()
