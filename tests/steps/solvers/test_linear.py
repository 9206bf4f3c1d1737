"""Solvers with steps of their own reach the library's optimum, or leave the fit to it."""

import warnings

import numpy as np
import pytest
from scipy import optimize, sparse
from sklearn import linear_model as linear
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import mean_pinball_loss
from sklearn.svm import LinearSVC, LinearSVR
from threadpoolctl import threadpool_limits

from runner.steps.models.quantile import DualQuantile
from runner.steps.pipeline.ways import with_solvers
from runner.steps.solvers import interior, lbfgs, logistic, margins

ROWS = 200
FORMS = [np.asarray, sparse.csr_matrix]
KINDS = ["plain", "unscaled", "far", "collinear", "constant", "whole", "outliers"]
SQUARED = {"loss": "squared_epsilon_insensitive", "epsilon": 0.1}


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr(margins, "_FEWEST_CELLS", 0)
    monkeypatch.setattr(logistic, "_CACHED_CELLS", 4000)


def table(kind="plain", numbers=5):
    """Numbers and two categories, of which one has levels that no row holds."""
    random = np.random.default_rng([KINDS.index(kind), numbers])
    Z, shop = random.normal(size=(ROWS, numbers)), random.integers(30, size=ROWS)
    y = Z[:, 0] + shop / 15 + random.normal(size=ROWS)
    Z = {
        "unscaled": Z * np.logspace(-4, 5, numbers),
        "far": Z + 1e6 * (np.arange(numbers) == 0),
        "collinear": np.c_[Z, Z[:, 0], 2 * Z[:, 1] + 1],
        "constant": np.c_[Z, np.zeros(ROWS), np.full(ROWS, 2019)],
        "whole": Z.round(),
    }.get(kind, Z)
    y = {"whole": y.round(), "outliers": np.r_[1e5, -1e5, y[2:]]}.get(kind, y)
    X = np.c_[Z, np.eye(32)[shop], np.eye(3)[random.integers(3, size=ROWS)]]
    return X, y, random.uniform(0.2, 3, ROWS)


def classes(y, count):
    """The last has two rows."""
    return np.digitize(y, np.quantile(y, [*np.linspace(0.3, 0.7, count - 2), 0.99]))


def unaided(monkeypatch, library, X, y, *weights):
    """Our fit, which may not fall back."""
    with monkeypatch.context() as patch:
        patch.setattr(type(library), "fit", None)
        patch.setattr(DualQuantile, "_by_highs", None)
        return with_solvers(clone(library)).fit(X, y, *weights)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("count", "C", "class_weight"),
    [(2, 1e-6, None), (2, 0.3, "balanced"), (4, 0.1, {0: 3, 1: 0}), (5, 0.05, "balanced")],
)
def test_logistic_regression_takes_the_librarys_steps(monkeypatch, form, count, C, class_weight):
    X, y, weights = table("collinear")
    y, weights[:3] = classes(y, count), 0
    library = linear.LogisticRegression(C=C, class_weight=class_weight)
    ours = unaided(monkeypatch, library, form(X), y, weights)
    library.fit(X, y, weights)
    for name in ("coef_", "intercept_", "n_iter_", "classes_"):
        np.testing.assert_allclose(
            getattr(ours, name), getattr(library, name), 0, 1e-6, strict=True
        )


def test_a_logistic_fit_that_gains_no_more_is_not_run_again(monkeypatch):
    X, y, _ = table()
    library = linear.LogisticRegression(tol=0, max_iter=1000)
    ours = unaided(monkeypatch, library, X, y > 1).predict_proba(X)
    np.testing.assert_allclose(ours, library.fit(X, y > 1).predict_proba(X), atol=1e-5)


def test_a_logistic_fit_that_cannot_move_says_so():
    X, y, _ = table()
    with pytest.warns(ConvergenceWarning), np.errstate(all="ignore"):
        with_solvers(linear.LogisticRegression()).fit(X * 1e160, y > 1)


@pytest.mark.parametrize("unit", [1e-3, 1, 1e3])
def test_lbfgs_takes_scipys_steps_also_where_it_must_search_the_line(unit):
    def loss(point):
        return optimize.rosen(point / unit), optimize.rosen_der(point / unit) / unit

    options = {"maxiter": 20, "gtol": 0}
    theirs = optimize.minimize(loss, np.zeros(5), (), "L-BFGS-B", True, options=options)
    assert theirs.nfev > theirs.nit + 1
    np.testing.assert_allclose(lbfgs.minimise(loss, 5, 0, 20)[0], theirs.x, 1e-7)


@pytest.mark.parametrize("count", [2, 3])
def test_separable_classes_without_a_penalty_get_the_librarys_chances(count):
    X = table()[0][:, :2] * 100
    y, library = np.digitize(X[:, 0], [0, 80][: count - 1]), linear.LogisticRegression(C=np.inf)
    ours = with_solvers(clone(library)).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(ours, library.fit(X, y).predict_proba(X), atol=1e-3)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("kind", "numbers"), [("plain", 5), ("collinear", 5), ("whole", 120)])
@pytest.mark.parametrize(
    ("library", "count"),
    [
        (LinearSVR(C=1e-6, **SQUARED), 0),
        (LinearSVR(C=0.5, **SQUARED), 0),
        (LinearSVR(**SQUARED | {"epsilon": 100}), 0),
        (LinearSVC(class_weight="balanced"), 2),
        (LinearSVC(C=0.3, class_weight={0: 3, 3: 0.5}), 4),
    ],
    ids=str,
)
def test_newtons_method_finds_the_librarys_machine(
    monkeypatch, form, kind, numbers, library, count
):
    X, y, weights = table(kind, numbers)
    y = classes(y, count) if count else y
    ours = unaided(monkeypatch, library, form(X), y, weights)
    tight = clone(library).set_params(tol=1e-10, max_iter=10_000).fit(X, y, weights)
    for name in ("coef_", "intercept_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(tight, name), 0, 1e-4, strict=True)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("kind", "numbers", "C"), [("unscaled", 5, 1), ("far", 5, 1), ("plain", 120, 1e8)]
)
def test_a_machines_loss_is_never_above_the_librarys(kind, numbers, C):
    X, y, _ = table(kind, numbers)
    signs, library = np.sign(y - 1), LinearSVC(C=C, max_iter=200)

    def loss(model):
        short = np.maximum(1 - signs * model.fit(X, signs).decision_function(X), 0)
        return (np.square(model.coef_).sum() + model.intercept_[0] ** 2) / 2 + C * short @ short

    assert loss(with_solvers(clone(library))) <= loss(library) * (1 + 1e-8)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("C", [1, 1e4])
def test_a_column_of_huge_values_is_not_left_to_the_library(monkeypatch, form, C):
    """It would stop after a few steps, with no warning and no use of the other columns."""
    X, y, _ = table()
    X[:, 1] *= 1e3
    tight = LinearSVR(C=C, tol=1e-10, max_iter=10_000, **SQUARED).fit(X, y).predict(X)
    X[:, 1] *= 1e9
    ours = unaided(monkeypatch, LinearSVR(C=C, **SQUARED), form(X), y)
    np.testing.assert_allclose(ours.predict(X), tight, atol=1e-2)


@pytest.mark.parametrize(
    "library", [LinearSVC(max_iter=1), *(linear.LogisticRegression(max_iter=n) for n in (0, 1))]
)
def test_a_fit_that_is_cut_short_warns_and_is_the_librarys(library):
    X, y, _ = table()
    with pytest.warns(ConvergenceWarning):
        ours = with_solvers(clone(library)).fit(X, y > 1)
    with warnings.catch_warnings(action="ignore"):
        np.testing.assert_allclose(ours.coef_, clone(library).fit(X, y > 1).coef_, atol=1e-12)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "library",
    [LinearSVC(), linear.LogisticRegression(), linear.QuantileRegressor(solver="highs-ipm")],
)
def test_a_missing_value_is_refused(form, library):
    X, y, _ = table()
    X[7, 1] = np.nan
    with pytest.raises(ValueError, match="contains NaN"):
        with_solvers(clone(library)).fit(form(X), (y > 1) * 1)


def pinball(model, X, y, weights):
    loss = mean_pinball_loss(y, model.predict(X), sample_weight=weights, alpha=model.quantile)
    return loss + model.alpha * abs(model.coef_).sum()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("quantile", "alpha"), [(0.5, 0), (0.9, 0.003), (0.2, 1e3)])
def test_interior_points_reach_the_least_pinball_loss(monkeypatch, kind, quantile, alpha):
    X, y, weights = table(kind)
    library = linear.QuantileRegressor(quantile=quantile, alpha=alpha, solver="highs-ipm")
    least = pinball(library.fit(X, y, weights), X, y, weights)
    for form in FORMS:
        ours = unaided(monkeypatch, library, form(X), y, weights)
        assert pinball(ours, X, y, weights) == pytest.approx(least, abs=1e-8)
        if alpha and kind in ("plain", "far", "constant"):  # where only one line has that loss
            np.testing.assert_array_equal(ours.coef_ == 0, library.coef_ == 0)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("value", "noise"), [(0.1, 0), (2019.7, 1e-13), (0, 1e-16)])
def test_a_constant_column_gets_no_slope_from_its_rounding(monkeypatch, form, value, noise):
    X, y, weights = table()
    library = linear.QuantileRegressor(alpha=0, solver="highs-ipm")
    ours = unaided(monkeypatch, library, form(np.c_[value + noise * weights, X]), y)
    assert ours.coef_[0] == 0


def test_a_new_level_gets_the_same_quantile_from_either_form():
    X, y, _ = table()
    new, library = X * (np.arange(X.shape[1]) < 5), linear.QuantileRegressor(solver="highs-ipm")
    fits = (with_solvers(clone(library).set_params(alpha=0)).fit(form(X), y) for form in FORMS)
    np.testing.assert_allclose(*(fit.predict(new) for fit in fits), atol=5e-3)


def test_two_categories_of_many_levels_go_to_highs_and_new_levels_stay_in_range(monkeypatch):
    monkeypatch.setattr(interior, "_solve", None)
    random = np.random.default_rng(0)
    X = np.hstack([np.eye(40)[random.integers(40, size=ROWS)] for _ in range(2)])
    library = linear.QuantileRegressor(alpha=0, solver="highs-ipm")
    ours = with_solvers(library).fit(sparse.csr_matrix(X), random.normal(1e6, 1, ROWS))
    assert ours.predict(np.zeros((1, 80))) == pytest.approx(1e6, abs=20)


def test_a_direction_that_least_squares_cannot_see_is_left_to_highs():
    X, y, weights = table()
    X = np.c_[X, X[:, 0] + 1e-6 * y]
    ours = with_solvers(linear.QuantileRegressor(alpha=0, solver="highs-ipm")).fit(X, y)
    assert pinball(ours, X, y, weights) < 1e-7


@pytest.mark.parametrize(
    "library",
    [
        linear.Lasso(0.003, max_iter=50_000, tol=1e-9),
        linear.Lasso(0.003, max_iter=50_000, tol=1e-9, positive=True),
        linear.ElasticNet(0.01, l1_ratio=0.2, max_iter=50_000, tol=1e-9),
    ],
    ids=str,
)
def test_jumps_end_where_descent_does_in_fewer_rounds(library):
    X, y, weights = table("plain", 230)
    ours = with_solvers(clone(library)).fit(X, y, weights)
    theirs = clone(library).fit(X, y, weights)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-5)
    assert ours.n_iter_ < theirs.n_iter_ / 2


def test_a_lasso_that_is_cut_short_between_jumps_warns():
    X, y, _ = table("plain", 230)
    with pytest.warns(ConvergenceWarning):
        assert with_solvers(linear.Lasso(1e-4, max_iter=60)).fit(X, y).n_iter_ == 60


def test_a_lasso_that_fits_closely_does_not_stop_at_its_first_small_duality_gap():
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 250)).cumsum(axis=1)
    y = X[:, ::30].sum(axis=1) + random.normal(0, 0.1, 400)
    library = linear.Lasso(1e-2, max_iter=5000, precompute=True).fit(X, y)
    ours = with_solvers(linear.Lasso(1e-2, max_iter=5000)).fit(X, y)
    assert np.std(y - ours.predict(X)) < 1.05 * np.std(y - library.predict(X))
