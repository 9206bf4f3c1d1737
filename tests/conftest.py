import gc
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

import runner
from runner.config.arguments import parse_arguments
from runner.engine.prepare import compose, prepare

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# Hypothesis also draws the constants of whichever of our modules are imported by then, so its
# examples would change with the order of the tests. It has no setting for that.
providers.is_local_module_file = lambda path: False


def pytest_collection_finish():
    gc.freeze()  # the libraries and the tests stay to the end, so no collection need walk them


@pytest.fixture(scope="session")
def shared():
    """The folder of real tables and R's values, which lies beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference tables in ../shared/data are not on this machine")
    return folder


@pytest.fixture
def sweep(tmp_path):
    """Run a sweep of a frame whose target is `y`, with no holdout unless one is asked for."""
    folders = count()

    def run(frame, *overrides, **keys):
        keys = {"target": "y", "holdout": 0, "refit": False, "executor__workers": 1, **keys}
        folder = tmp_path / f"run{next(folders)}"
        return runner.run(
            frame, *overrides, report=False, progress=False, output_dir=folder, **keys
        )

    return run


@pytest.fixture(scope="session")
def prepared():
    """A sweep's folds, candidates and registry, with nothing fitted."""

    def setup(frame, *overrides, **keys):
        request = parse_arguments((frame, *overrides), None, {"target": "y", **keys})
        return prepare(compose(request, None, None)[0], request)

    return setup


@pytest.fixture(scope="session")
def fitted(prepared):
    """One candidate's pipeline, fitted on every row."""

    def fit(frame, *overrides, **keys):
        setup = prepared(frame, *overrides, holdout=0, **keys)
        pipeline = setup.workspace.registry.pipeline(setup.candidates.grid[0])
        return pipeline.fit(setup.dataset.frame, setup.dataset.frame["y"])

    return fit


@pytest.fixture(scope="session")
def table():
    """Three numbers and a target: `yes` in about `share` of the rows, or a positive number."""

    def make(task="classification", rows=240, share=0.25, signal=1.0, seed=0, categories=False):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=["a", "b", "c"])
        value = signal * (frame.a - frame.b / 2) + random.normal(size=rows)
        if categories:
            frame["colour"] = random.choice(["red", "green", "blue"], rows)
            frame["size"] = random.choice(["S", "L"], rows)
            value += signal * (frame.colour == "green")
        if task == "regression":
            return frame.assign(y=np.exp(value / 2))
        return frame.assign(y=np.where(value > value.quantile(1 - share), "yes", "no"))

    return make
