import pytest


@pytest.fixture
def saved(sweep):
    """A quick run with a saved model."""

    def run(frame, *overrides, **keys):
        return sweep(frame, "validation.folds=2", *overrides, refit="all", **keys)

    return run
