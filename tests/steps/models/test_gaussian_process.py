"""The Gaussian process, against scikit-learn's under the same covariances."""

import tracemalloc

import numpy as np
import pytest
from sklearn import gaussian_process
from sklearn.gaussian_process.kernels import DotProduct, Matern
from sklearn.linear_model import Ridge
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_limits

from runner.steps.models import learnt_kernel
from runner.steps.models.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from runner.steps.models.learnt_kernel import LearntKernel, Ramps

RANDOM = np.random.default_rng(0)
X = np.c_[RANDOM.normal(size=(60, 2)), np.arange(60) % 3 == 0]
Y = np.sin(2 * X[:, 0]) * X[:, 1] + X[:, 2] + 0.3 * RANDOM.normal(size=60)
WEIGHTS = RANDOM.uniform(0.5, 2, size=60)
PRODUCTS = DotProduct(0, "fixed")


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


def roots(kernel, rows):
    """Features whose products are the covariances."""
    points, terms = kernel.embed(rows)
    return np.linalg.cholesky(kernel.matern(points, points) + terms @ terms.T + 1)


@pytest.mark.parametrize(("smooth", "nu"), [(True, 1.5), (False, 0.5)])
def test_its_interactions_have_a_matern_kernel(smooth, nu):
    kernel = LearntKernel.first(Ramps(X, 3), smooth, X)
    expected = Matern((2 * nu) ** 0.5, nu=nu)(X, X + 3) * np.exp(kernel.logs[-2])
    np.testing.assert_allclose(kernel.matern(X, X + 3), expected, atol=2e-3)


@pytest.mark.parametrize("smooth", [True, False])
@pytest.mark.parametrize("classes", [False, True])
def test_its_slope_is_that_of_scikit_learns_marginal_likelihood(smooth, classes, monkeypatch):
    monkeypatch.setattr(learnt_kernel, "_CLOSE_ENOUGH", 1e-9)
    y, weights = (np.median(Y) < Y, np.ones(len(Y))) if classes else (Y, WEIGHTS)
    kernel = LearntKernel.first(Ramps(X, 3), smooth, X)
    slope, direction = (
        kernel.slope(X, y, weights, 1),
        np.random.default_rng(1).normal(size=len(kernel.logs)),
    )
    direction[kernel.stretches] *= kernel.ramps.curved

    def likelihood(step):
        moved = LearntKernel(kernel.ramps, smooth, kernel.logs + step * direction)
        model = gaussian_process.GaussianProcessRegressor(PRODUCTS, alpha=moved.noise / weights)
        model = gaussian_process.GaussianProcessClassifier(PRODUCTS) if classes else model
        return model.fit(roots(moved, X), y).log_marginal_likelihood_value_

    expected = (likelihood(1e-4) - likelihood(-1e-4)) / 2e-4
    assert slope @ direction == pytest.approx(expected, rel=1e-4)


def test_with_every_row_as_a_centre_it_is_the_exact_process():
    weights = WEIGHTS[:40] / WEIGHTS[:40].mean()
    model = GaussianProcessRegressor(steps=3, random_state=0).fit(X[:40], Y[:40], weights)
    features, scaled = roots(model.kernel_, X), (Y[:40] - model.mean_) / model.spread_
    exact = gaussian_process.GaussianProcessRegressor(PRODUCTS, alpha=model.kernel_.noise / weights)
    expected = exact.fit(features[:40], scaled).predict(features[40:]) * model.spread_ + model.mean_
    np.testing.assert_allclose(model.predict(X[40:]), expected, atol=1e-3)


def test_it_finds_an_interaction_among_useless_columns_in_any_unit():
    rows = np.random.default_rng(0).normal(size=(900, 10))
    y, rows = rows[:, 0] * rows[:, 1], 1e6 * rows + 1e9
    for kind, target in ((GaussianProcessRegressor, y), (GaussianProcessClassifier, y > 0)):
        model = kind(batch_size=120, centres=100, random_state=0).fit(rows[:600], target[:600])
        assert model.score(rows[600:], target[600:]) > 0.88


def test_the_rows_and_the_features_give_the_same_solution():
    """With 60 rows there are fewer features than rows, and with 20 there are more."""
    for count in (60, 20):
        model = GaussianProcessRegressor(steps=2, centres=15, pieces=3, random_state=0)
        weights = WEIGHTS[:count] / WEIGHTS[:count].mean()
        model.fit(X[:count], Y[:count], weights)
        kernel, centres = model.kernel_, model.centres_
        points, terms = kernel.embed(X)
        root = np.linalg.cholesky(kernel.matern(centres, centres) + 1e-5 * np.eye(15))
        features = np.c_[
            np.linalg.solve(root, kernel.matern(centres, points)).T, terms, np.ones(60)
        ]
        ridge = Ridge(kernel.noise, fit_intercept=False)
        ridge.fit(features[:count], Y[:count] - model.mean_, weights)
        np.testing.assert_allclose(model.predict(X), ridge.predict(features) + model.mean_, 1e-6)


def test_many_columns_of_few_rows_take_little_memory():
    rows = np.random.default_rng(0).normal(size=(30, 400))
    tracemalloc.start()
    GaussianProcessRegressor(steps=1, random_state=0).fit(rows, rows[:, 0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * (9 * 400) ** 2 / 4  # a quarter of the products of all features


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_columns_unit_changes_nothing(unit):
    model = GaussianProcessRegressor(steps=3, random_state=0)
    expected = model.fit(X, Y).predict(X)
    np.testing.assert_allclose(model.fit(X * unit, Y).predict(X * unit), expected, atol=1e-4)


def test_a_far_value_hides_neither_the_other_rows_nor_its_own_effect():
    rows = np.random.default_rng(0).normal(size=(400, 2))
    y = rows[:, 0] + np.sin(2 * rows[:, 1])
    rows[0], y[0] = 9_999_999, 10
    model = GaussianProcessRegressor(batch_size=100, random_state=0).fit(rows[:200], y[:200])
    assert model.score(rows[200:], y[200:]) > 0.98
    assert model.predict(rows[:1]) == pytest.approx(10, abs=1)


def test_rows_of_next_to_no_weight_change_next_to_nothing():
    y, weights = X[:, 0] > 0, np.r_[np.ones(50), np.full(10, 1e-300)]
    model = GaussianProcessClassifier(steps=3, random_state=0)
    assert model.fit(X, np.r_[y[:50], ~y[50:]], weights).score(X, y) > 0.9


def test_a_rare_class_keeps_its_weighted_share():
    rows, y = np.zeros((200, 1)), np.arange(200) % 20 == 0
    model = GaussianProcessClassifier(steps=3, batch_size=40, centres=20, random_state=0)
    model.fit(rows, y, np.where(y, 4, 1))
    assert model.predict_proba(rows[:1])[0, 1] == pytest.approx(40 / 230, abs=0.005)


@pytest.mark.parametrize("kind", [GaussianProcessClassifier, GaussianProcessRegressor])
def test_scikit_learns_estimator_checks(kind):
    exempt = {"check_sample_weight_equivalence_on_dense_data": "its batches are random"}
    model = kind(steps=2, batch_size=30, centres=30, pieces=2)
    results = check_estimator(model, expected_failed_checks=exempt, on_fail=None, on_skip=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
