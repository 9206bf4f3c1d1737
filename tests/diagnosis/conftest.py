import pytest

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
