"""Turn the arguments of a Python twin into the overrides that the command line would take."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from runner.config.overrides import Alternatives, is_renderable, render
from runner.config.text_keys import TEXT_KEYS, holds_text
from runner.errors import ConfigError

if TYPE_CHECKING:
    import pandas as pd

_SHORT_KEYS = {
    "target": "dataset.target",
    "task": "dataset.task",
    "path": "dataset.path",
    "estimator": "model",
}
_COLUMN_KEYS = {"y": "dataset.target", "groups": "dataset.group", "sample_weight": "dataset.weight"}
"""scikit-learn's names for the columns that it takes apart from X."""
_ROLE_KEYS = (*_COLUMN_KEYS.values(), "dataset.time", "dataset.id")
_SCIKIT_KEYS = ("param_grid", "cv", "scoring")
_LIST_KEYS = ("steps", "metrics", "explain", "figures", "exclude", "pair")
_OVERRIDE = re.compile(r"[+~]*[A-Za-z_][^\s=]*=|~\w")


@dataclass(frozen=True, eq=False)
class Arguments:
    """A command's overrides, and the tables that were given in memory."""

    overrides: tuple[str, ...]
    frame: pd.DataFrame | None = None
    test_frame: pd.DataFrame | None = None


def parse_arguments(arguments: tuple[Any, ...], data: Any, keys: Mapping[str, Any]) -> Arguments:
    """Each argument is an override, a list of them, a mapping of keys, the table or X, or y.

    In mappings and keywords (`model__alpha` for `model.alpha`), text is read as on the command
    line, a list or range is a sweep, and a tuple is one list value.
    """
    overrides: list[str] = []
    pairs = [(key.replace("__", "."), value) for key, value in keys.items() if key != "X"]
    tables = [table for table in (data, keys.get("X")) if table is not None]
    for argument in arguments:
        if isinstance(argument, Mapping):
            pairs += [(k if "." in k else k.replace("__", "."), v) for k, v in argument.items()]
        elif isinstance(argument, str) and _is_path(argument):
            tables.append(argument)
        elif isinstance(argument, str) or _are_overrides(argument):
            overrides += [argument] if isinstance(argument, str) else argument
        elif argument is not None:
            tables.append(argument)
    if tables and isinstance(tables[0], str | Path):
        pairs.append(("dataset.path", tables.pop(0)))
    if len(tables) > 2 or any(hasattr(table, "fit") for table in tables):
        raise ConfigError(
            "only X and y go by position.", "Name the rest, as in model=..., or groups=..."
        )
    pairs += [("y", y) for y in tables[1:]]
    pairs = [((_SHORT_KEYS | _COLUMN_KEYS).get(key, key), value) for key, value in pairs]
    frame, test_frame, pairs = _with_tables(tables[0] if tables else None, pairs, overrides)
    if any(key in _SCIKIT_KEYS or _holds_objects(key, value) for key, value in pairs):
        from runner.config.object_keys import with_nodes  # which imports scikit-learn

        typed = dict(line.lstrip("+~").partition("=")[::2] for line in overrides)
        pairs = with_nodes(pairs, typed, frame)
    overrides += [f"{key}={_text(key, value)}" for key, value in pairs]
    return Arguments(tuple(overrides), frame, test_frame)


def _is_path(text: str) -> bool:
    return not _OVERRIDE.match(text) and os.path.isfile(text)  # noqa: PTH113 - any text


def _are_overrides(value: Any) -> bool:
    """As against a list of labels, which repeat, or of texts."""
    if not isinstance(value, list | tuple) or not all(isinstance(item, str) for item in value):
        return False
    return len(value) < 2 or bool(_OVERRIDE.match(value[0]) and value[0] not in value[1:])


def _holds_objects(key: str, value: Any) -> bool:
    if key == "validation" and isinstance(value, list | tuple):
        return not all(isinstance(item, str) for item in value)
    return key not in TEXT_KEYS and not is_renderable(value)


def _has_rows(value: Any) -> bool:
    has_values = hasattr(value, "__len__") or hasattr(value, "collect")
    return has_values and not isinstance(value, str | bytes)


def _with_tables(
    X: Any, pairs: list[tuple[str, Any]], overrides: list[str]
) -> tuple[pd.DataFrame | None, pd.DataFrame | None, list[tuple[str, Any]]]:
    """The table, the test table, and the pairs with column names in place of columns."""
    apart = [(key, value) for key, value in pairs if key in _ROLE_KEYS and _has_rows(value)]
    test = next((v for k, v in pairs if k == "holdout" and _has_rows(v) and not _is_sweep(v)), None)
    if X is None and apart:
        raise ConfigError(f"{apart[0][0]} was given as values, so the table must be in memory too.")
    if len(dict(apart)) < len(apart):
        raise ConfigError("a column is given twice, such as y both by position and by name.")
    if X is None and test is None:
        return None, None, pairs
    from runner.config.given_tables import joined, test_table

    taken = {*dict(apart), *(() if test is None else ["holdout"])}
    left = [(key, value) for key, value in pairs if not (key in taken and _has_rows(value))]
    typed = dict(line.lstrip("+").partition("=")[::2] for line in overrides)
    target = dict(left).get("dataset.target", typed.get("dataset.target"))
    frame, named = (None, {}) if X is None else joined(X, dict(apart), target)
    known = {"dataset.target": str(target)} if target is not None else {}
    test_frame = None if test is None else test_table(test, frame, known | named)
    left = [(key, value) for key, value in left if key not in named]
    left += [(key, name) for key, name in named.items() if key not in typed]
    if frame is not None and frame.shape[1] == 1 + len(named) and "dataset.target" in named:
        chosen = {*typed, *dict(left)} & {"dataset.columns", "dataset.types"}
        left += [] if chosen else [("dataset.columns", [str(frame.columns[0])])]  # even if text
    return frame, test_frame, left


def _is_sweep(value: Any) -> bool:
    is_list = isinstance(value, list | range) or getattr(value, "ndim", 0) == 1
    return is_list and not any(map(_has_rows, value[:2]))


def _text(key: str, value: Any) -> str:
    if not isinstance(value, Alternatives):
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
