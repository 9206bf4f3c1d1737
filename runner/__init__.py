"""An experiment runner for tabular machine learning.

Every command has a twin here, which takes the same overrides and also a DataFrame:

    run = runner.run(frame, target="price", model=["ridge", "lasso"], model__alpha=[0.1, 1, 10])
    run.results
"""

import importlib
from typing import Any

from runner.errors import RunnerError as RunnerError
from runner.names import install_finder

install_finder()

# Each twin has a module of its name in runner.api. It is imported on first use,
# so that `runner --help` loads no heavy library.
__all__ = [
    *("run", "plan", "list_options", "load", "compare", "reproduce", "resume", "predict", "export"),
    *("report", "profile", "diagnose", "hypothesis", "list_runs", "RunnerError"),
]


def __getattr__(name: str) -> Any:
    twin = "list_options" if name == "list" else name
    if twin not in __all__:
        raise AttributeError(f"module 'runner' has no attribute {name!r}")
    return getattr(importlib.import_module(f"runner.api.{twin}"), twin)


def __dir__() -> Any:
    return [*__all__, "list"]
