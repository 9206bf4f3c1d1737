"""The versions of the libraries that can change a score."""

import platform
from collections.abc import Mapping
from contextlib import suppress
from importlib import metadata

_CORE = (
    "tabular-runner",
    "numpy",
    "scipy",
    "pandas",
    "scikit-learn",
    "imbalanced-learn",
    "statsmodels",
)
_OPTIONAL = (
    "lightgbm",
    "xgboost",
    "xgboost-cpu",
    "torch",
    "skorch",
    "optuna",
    "kmedoids",
    "scikit-fuzzy",
)


def versions(mentions: str = "") -> dict[str, str]:
    """An optional library counts if the text `mentions` it, as a config that uses it does."""
    found = {"python": ".".join(platform.python_version_tuple()[:2])}
    text = mentions.lower().replace("runner.steps.networks", "torch skorch")
    for name in (*_CORE, *(name for name in _OPTIONAL if name.removesuffix("-cpu") in text)):
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def version_changes(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    return [
        f"{name} {old[name]} to {new[name]}"
        for name in old
        if new.get(name, old[name]) != old[name]
    ]
