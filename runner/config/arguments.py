"""Turn the arguments of a Python twin into the overrides that the command line would take."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from runner.config.overrides import render
from runner.config.text_keys import TEXT_KEYS, holds_text
from runner.errors import ConfigError

if TYPE_CHECKING:
    import pandas as pd

_SHORT_KEYS = {"target": "dataset.target", "task": "dataset.task", "path": "dataset.path"}
_LIST_KEYS = ("steps", "metrics", "explain", "figures", "exclude", "pair")


@dataclass(frozen=True, eq=False)
class Arguments:
    """A command's overrides, and the tables that were given as DataFrames."""

    overrides: tuple[str, ...]
    frame: pd.DataFrame | None = None
    test_frame: pd.DataFrame | None = None


def parse_arguments(arguments: tuple[Any, ...], data: Any, keys: Mapping[str, Any]) -> Arguments:
    """Each argument is an override, a list of them, a mapping of keys, or the DataFrame.

    In mappings and keywords (`model__alpha` for `model.alpha`), text is read as on the command
    line, a list or range is a sweep, and a tuple is one list value.
    """
    overrides: list[str] = []
    pairs = [(key.replace("__", "."), value) for key, value in keys.items()]
    for argument in arguments:
        if _is_frame(argument):
            data = argument
        elif isinstance(argument, Mapping):
            pairs += argument.items()
        else:
            overrides += [argument] if isinstance(argument, str) else map(str, argument)
    if isinstance(data, str | Path):
        pairs, data = [*pairs, ("dataset.path", data)], None
    test_frame = None
    for key, value in pairs:
        if key == "holdout" and _is_frame(value):
            test_frame = value
        else:
            key = _SHORT_KEYS.get(key, key)
            overrides.append(f"{key}={_text(key, value)}")
    return Arguments(tuple(overrides), data, test_frame)


def _is_frame(value: Any) -> bool:
    return hasattr(value, "columns") and hasattr(value, "iloc")


def _text(key: str, value: Any) -> str:
    if key in TEXT_KEYS and value is not None:
        return render(str(value))
    if key in ("exclude", "pair") and isinstance(value, str):
        return value
    if holds_text(key) or key in _LIST_KEYS:
        return render(value)
    if isinstance(value, str):
        return value
    if isinstance(value, list | range) or getattr(value, "ndim", 0) == 1:
        if not len(value):
            raise ConfigError(f"{key} has no values, so there is nothing to run.")
        return ",".join(map(render, value))
    return render(value)
