"""What we rely on beyond the libraries' public interfaces still holds."""

import warnings

import numpy as np
import pytest
from imblearn.over_sampling import ADASYN, SMOTE
from imblearn.under_sampling import RandomUnderSampler
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from runner.steps import library_internals as internals

X = np.random.default_rng(0).normal(size=(41, 2))
UNEVEN = np.repeat([0, 1], [26, 15])


def test_a_selector_follows_its_support():
    class First(internals.SelectsBySupport, BaseEstimator):
        def fit(self, X, y=None):
            self.support_ = np.array([True, False])
            return self

    np.testing.assert_array_equal(First().fit_transform(X), X[:, :1])


@pytest.mark.parametrize(("metric", "brute"), [("cosine", True), ("euclidean", False)])
def test_the_search_that_auto_chose(metric, brute):
    fitted = KNeighborsRegressor(metric=metric).fit(X, UNEVEN)
    assert internals.searches_by_brute_force(fitted) is brute


def test_a_histogram_booster_with_categories_as_plain_trees():
    import shap

    random = np.random.default_rng(0)
    rows = np.c_[random.normal(size=600), random.integers(0, 40, 600) * 2.0]
    target = rows[:, 0] + 3 * np.sin(rows[:, 1])
    rows[::7, 1] = np.nan
    booster = HistGradientBoostingRegressor(max_iter=5, categorical_features=[1]).fit(rows, target)
    rows[::5, 1] = 3  # an unseen level
    trees, columns, as_numbers = internals.histogram_trees(booster)
    found = shap.TreeExplainer(trees)(as_numbers(rows))
    np.testing.assert_allclose(found.values.sum(axis=1) + found.base_values, booster.predict(rows))
    assert columns[:2] == [1, 0] and set(columns[2:]) == {1}


def test_the_output_format_survives_a_clone_and_overrides_the_config():
    assert internals.output_format(StandardScaler()) == "default"
    with config_context(transform_output="pandas"):
        assert internals.output_format(StandardScaler()) == "pandas"
        plain = clone(StandardScaler().set_output(transform="default"))
        assert internals.output_format(plain) == "default"


@pytest.mark.parametrize(
    ("sampler", "points", "labels"),
    [
        (SMOTE(sampling_strategy=0.2), X, UNEVEN),
        (RandomUnderSampler(sampling_strategy=0.2), X, UNEVEN),
        (ADASYN(), X, np.repeat([0, 1], [21, 20])),
        (ADASYN(), X + 100 * UNEVEN[:, None], UNEVEN),
    ],
)
def test_a_sampler_with_nothing_to_do(sampler, points, labels):
    assert internals.resampled_if_needed(sampler, points, labels) is None


def test_a_samplers_other_errors_are_raised():
    with pytest.raises(ValueError, match="n_neighbors"):
        internals.resampled_if_needed(SMOTE(k_neighbors=30), X, UNEVEN)


@pytest.mark.parametrize(
    "work",
    [
        lambda: SimpleImputer().fit_transform([[1, np.nan]]),
        lambda: (
            OneHotEncoder(drop="first", handle_unknown="ignore").fit([[1], [2]]).transform([[3]])
        ),
    ],
)
def test_warnings_by_position_are_silenced(work):
    with pytest.warns(UserWarning):
        work()
    with warnings.catch_warnings(action="error"), internals.without_warnings_by_position():
        work()
