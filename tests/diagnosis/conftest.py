import pytest

from runner.diagnosis.question import Request, diagnose


@pytest.fixture(scope="session")
def fit():
    """Fit one formula on a DataFrame."""

    def fit(frame, formula, **settings):
        request = Request([formula], predictors=list(frame), **settings)
        (model,) = diagnose(
            frame, request, lambda values: values.drop_duplicates().sort_values().iloc[-1]
        )
        return model

    return fit
