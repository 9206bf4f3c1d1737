"""An experiment runner for tabular machine learning.

Every command has a twin here, which takes the same overrides and also a DataFrame:

    run = runner.run(frame, target="price", model=["ridge", "lasso"], model__alpha=[0.1, 1, 10])
    run.results
"""

import importlib
from typing import Any

from runner.names import install_finder

install_finder()

# Each twin is imported on first use, so that `runner --help` loads no heavy library.
_TWINS = {
    "run": "runner.api.sweep",
    "plan": "runner.api.plan",
    "list_options": "runner.api.catalogue",
    "load": "runner.api.load",
    "compare": "runner.api.compare",
    "reproduce": "runner.api.reproduce",
    "resume": "runner.api.resume",
    "predict": "runner.api.predict",
    "export": "runner.api.export",
    "report": "runner.api.report",
    "profile": "runner.api.profile",
    "diagnose": "runner.api.diagnose",
    "hypothesis": "runner.api.hypothesis",
    "RunnerError": "runner.errors",
}
__all__ = [*_TWINS]


def __getattr__(name: str) -> Any:
    twin = "list_options" if name == "list" else name
    if twin not in _TWINS:
        raise AttributeError(f"module 'runner' has no attribute {name!r}")
    return getattr(importlib.import_module(_TWINS[twin]), twin)


def __dir__() -> Any:
    return [*__all__, "list"]
