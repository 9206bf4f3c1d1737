import pytest

from runner.diagnosis.result import Diagnosis
from runner.diagnosis.run import fit_models
from runner.diagnosis.specification import Specification


@pytest.fixture(scope="session")
def fit():
    """Fit one formula on a DataFrame."""

    def fit(frame, formula, **settings):
        asked = Specification(formula, predictors=list(frame), **settings)
        (model,) = fit_models(
            frame, asked, lambda values: values.drop_duplicates().sort_values().iloc[-1]
        )
        return model

    return fit


@pytest.fixture(scope="session")
def compare():
    """Fit several formulas on a DataFrame, and set them side by side."""

    def compare(frame, *formulas, **settings):
        asked = Specification(formulas, predictors=list(frame), **settings)
        return Diagnosis.of(fit_models(frame, asked, max), ())

    return compare
