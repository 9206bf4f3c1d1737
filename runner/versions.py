"""The versions of the libraries that can change a score."""

import platform
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from importlib import metadata

_CORE = "tabular-runner numpy scipy pandas scikit-learn imbalanced-learn statsmodels".split()  # noqa: SIM905
_BY_PACKAGE = {
    "catboost": ("catboost",),
    "lightgbm": ("lightgbm",),
    "xgboost": ("xgboost", "xgboost-cpu"),
    "skorch": ("torch", "skorch"),
    "kmedoids": ("kmedoids",),
}
_BY_EXTRA = {
    "deep": ("torch", "skorch"),
    "cluster": ("kmedoids", "scikit-fuzzy"),
    "optuna": ("optuna",),
}
_version = cache(metadata.version)
"""A process goes on with the version that it has imported, whatever is installed later."""


def libraries_of(package: str, extra: str | None) -> tuple[str, ...]:
    """The optional libraries behind a class: its own package, or else its option's extra."""
    return _BY_PACKAGE.get(package) or _BY_EXTRA.get(extra or "", ())


def versions(optional: Iterable[str] = ()) -> dict[str, str]:
    """Those of Python, the core libraries, and the `optional` ones that are installed."""
    found = {"python": ".".join(platform.python_version_tuple()[:2])}
    for name in (*_CORE, *optional):
        with suppress(metadata.PackageNotFoundError):
            found.setdefault(name, _version(name))
    return found


def version_changes(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    return [
        f"{name} {old[name]} to {new[name]}"
        for name in old
        if new.get(name, old[name]) != old[name]
    ]
