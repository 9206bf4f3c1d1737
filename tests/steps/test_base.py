"""Every estimator of ours is checked by its annotations, before any fit."""

import pytest

from runner.config.library import Library
from runner.errors import ConfigError
from runner.importing import locate
from runner.names import table
from runner.steps.base import CheckedEstimator
from tests.examples import every_kind, step_options
from tests.pipelines import prepared


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("features=bin features.keep=maybe", "features=bin: keep must be true or false"),
        ("imputer=bagged_trees imputer.n_estimators=0", "n_estimators must be a whole number"),
        ("outliers=clip outliers.lower=3 outliers.upper=2", "upper must be a number from 3"),
        ("selector=sequential selector.direction=backwards", 'mean "backward"'),
        ("resampling=class_weight resampling.weights=even", "balanced, or a mapping"),
        ("resampling=smote_enn resampling.k_neighbors=0", "k_neighbors must be a whole number"),
        ("model=voting model.voting=sof", 'mean "soft"'),
        ("model=voting model.weights=[1]", "a number for each of 3 models"),
        (
            "model=stacking model.estimators=[{use:voting,voting:sof}]",
            "voting must be soft or hard",
        ),
        ("model=gam model.n_splines=2", "model=gam: n_splines must be a whole number"),
        ("calibration=sigmoid calibration.method=platt", "method must be sigmoid"),
        ("threshold=fixed threshold.value=2", "value must be a number from 0 to 1"),
    ],
)
def test_a_wrong_parameter_is_named_before_any_fit(settings, message):
    with pytest.raises(ConfigError, match=message):
        prepared(every_kind("binary"), *settings.split(), target="y")


@pytest.mark.parametrize("entry", step_options(), ids=lambda entry: f"{entry.group}={entry.option}")
def test_every_option_of_ours_is_checked(entry):
    node = Library().option(entry.group, entry.option)
    targets = node["_target_"]
    for target in [targets] if isinstance(targets, str) else targets.values():
        if target in table():
            pytest.importorskip(table()[target].home.rpartition(".")[0], exc_type=ImportError)
            made = locate(target)
            if isinstance(made, type) and made.__module__.startswith("runner"):
                assert issubclass(made, CheckedEstimator)
