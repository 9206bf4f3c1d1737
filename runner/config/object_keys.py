"""The keys of a Python call that hold objects, and those that go by scikit-learn's names."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.model_selection import (
    LeaveOneOut,
    ParameterGrid,
    PredefinedSplit,
    TimeSeriesSplit,
)
from sklearn.utils import get_tags

from runner.config.object_metrics import metric_options
from runner.config.objects import RAW, node_of, option_of
from runner.config.overrides import Alternatives, is_renderable
from runner.config.rules import distinct
from runner.config.sweep import AS_DEFINED
from runner.config.text_keys import holds_text
from runner.data.load import open_table
from runner.data.settings import parse_settings
from runner.errors import ConfigError, RunnerError
from runner.object_nodes import MARK, arguments_of, is_object, members
from runner.option import Node
from runner.own_code.definitions import maker_of
from runner.spec import STEP_GROUPS
from runner.wording import as_list

Pairs = list[tuple[str, Any]]
_SCHEMES = {TimeSeriesSplit: "time_series", LeaveOneOut: "loo"}
"""The conclusions treat these as they treat our own schemes of the same names."""
_READ_BY = [
    f"dataset.{key}" for key in ("path", "sheet", "separator", "encoding", "header", "names")
]


def with_nodes(pairs: Pairs, typed: Mapping[str, str], frame: pd.DataFrame | None) -> Pairs:
    """The pairs with config nodes in place of objects. `typed` has the overrides."""
    pairs = [(k, _unnamed(v) if k == "model" else v) for k, v in pairs]
    pairs = [(k, v) for k, v in pairs if not (k == "scoring" and v is None)]
    keys = {**typed, **dict(pairs)}
    columns = [] if is_renderable(keys.get("features")) else _column_names(keys, frame)
    models = [_options("model", value) for key, value in pairs if key == "model"]
    models = as_list(models[0]) if models else []
    if "param_grid" in keys and _needs_no_steps(keys, frame):
        models[0]["_meta_"] |= RAW
    pairs = [(_as_parameter(key, models), value) for key, value in pairs]
    chosen = {
        k: models if k == "model" else _options(k, v, columns) for k, v in pairs if k in STEP_GROUPS
    }
    exact = {group for group, each in chosen.items() if all(map(is_object, as_list(each)))}
    found: Pairs = []
    for key, value in pairs:
        found += [(key, chosen[key])] if key in chosen else _converted(key, value, exact)
    given = {*typed, *(key for key, _ in found)}
    implied: Pairs = [("holdout", 0)] if _lists_rows(dict(found).get("validation")) else []
    if "model" in exact and all(m["_meta_"].get("tasks") == ["classification"] for m in models):
        implied.append(("dataset.task", "classification"))
    return [*found, *(pair for pair in implied if pair[0] not in given)]


def _unnamed(models: Any) -> Any:
    """Scripts list the models to compare as `{"name": model}`, or as pairs."""
    pairs = list(models.items()) if isinstance(models, Mapping) else models
    if not isinstance(pairs, list) or not all(isinstance(p, tuple) and len(p) == 2 for p in pairs):
        return models
    is_named = all(isinstance(name, str) and hasattr(model, "fit") for name, model in pairs)
    return [model for _, model in pairs] if is_named else models


def _column_names(keys: Mapping[str, Any], frame: pd.DataFrame | None) -> list[Any]:
    """Of the table, if it is in memory or the call gives its path."""
    if frame is not None:
        return list(frame)
    config = {key.removeprefix("dataset."): v for key, v in keys.items() if key in _READ_BY}
    with suppress(RunnerError):  # It is raised again when the table is read for the run.
        return list(open_table(config, None, parse_settings(config))[0].columns)
    return []


def _needs_no_steps(keys: Mapping[str, Any], frame: pd.DataFrame | None) -> bool:
    """Whether `GridSearchCV` could run this one model on X, and no step was asked for."""
    asked = {key.partition(".")[0] for key in keys} & {*STEP_GROUPS, "steps", "experiment"}
    if frame is None or asked != {"model"} or not isinstance(keys.get("model"), BaseEstimator):
        return False
    roles = [keys.get(f"dataset.{role}") for role in ("target", "group", "weight")]
    X = frame.drop(columns=[name for name in roles if isinstance(name, str) and name in frame])
    is_complete = get_tags(keys["model"]).input_tags.allow_nan or not X.isna().any(axis=None)
    return is_complete and all(dtype.kind in "fiub" for dtype in X.dtypes)


def _converted(key: str, value: Any, exact: set[str]) -> Pairs:
    """`exact` has the groups whose options are all objects."""
    group = key.partition(".")[0]
    if key == "param_grid":
        return list(_grid(value))
    if key == "cv" or (key == "validation" and not is_renderable(value)) or _are_cuts(key, value):
        several = isinstance(value, list) and not _are_cuts(key, value)
        return [("validation", list(map(_scheme, value)) if several else _scheme(value))]
    if key == "scoring" or (key in ("metric", "metrics") and not is_renderable(value)):
        options = metric_options(value, scikit_names=key == "scoring")
        if key == "scoring":
            return [("metric", options[0]), *([("metrics", options[1:])] if options[1:] else [])]
        return [(key, options)]
    if key in ("exclude", "pair"):
        return [(key, _in_rules(value))]
    if group not in STEP_GROUPS or (is_renderable(value) and holds_text(key)):
        return [(key, value)]
    if isinstance(value, str) or (group not in exact and is_renderable(value)):
        return [(key, value)]
    convert = _exact if group in exact else _loose
    is_sweep = isinstance(value, list | range) or getattr(value, "ndim", 0) == 1
    return [(key, Alternatives(convert(key, item) for item in (value if is_sweep else [value])))]


def _options(group: str, value: Any, columns: Sequence[Any] = ()) -> Any:
    """A list is a sweep, and a tuple a chain of steps, as with names."""
    if isinstance(value, list | tuple):
        return type(value)(_options(group, item, columns) for item in value)
    if isinstance(value, Mapping):
        return _loose(group, value)
    if isinstance(value, str) and value == "passthrough":
        return "none"
    return value if is_renderable(value) else option_of(group, value, columns)


def _as_parameter(key: str, models: Sequence[Any]) -> str:
    """A key such as `clf__C`, which begins with a step of the Pipeline, is the model's."""
    held = [value for node in models if is_object(node) for value in arguments_of(node).values()]
    steps = {name for value in held for name in members(value)}
    head, *rest = key.split(".")
    if head not in steps or not all(is_object(m) and "input" in m["_meta_"] for m in models):
        return key
    is_ours = head == "model" and (not rest or rest[0] in steps)
    return key if is_ours else f"model.{key}"


def _loose(key: str, value: Any) -> Any:
    """Only what a config can't hold becomes a node."""
    if isinstance(value, Mapping):
        return {name: _loose(key, item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_loose(key, item) for item in value]
    return value if is_renderable(value) else _exact(key, value)


def _exact(key: str, value: Any) -> Any:
    if hasattr(value, "rvs"):
        raise ConfigError(
            f"{key} can't take a distribution.",
            'Write an interval, as in "tag(log, interval(0.01, 100))", with search="random".',
        )
    is_text = all(isinstance(item, str) for item in as_list(value))
    if holds_text(key) and not is_text:  # whatever is written there would be read as text
        return {"_target_": maker_of(value), MARK: "instance"}
    return node_of(value)


def _grid(grids: Any) -> Iterator[tuple[str, Any]]:
    """The keys of a `param_grid`. Of several grids, each keeps to its own combinations."""
    try:
        grid = ParameterGrid(grids)
    except (TypeError, ValueError) as error:
        raise ConfigError(f"can't read param_grid: {error}") from error
    names = dict.fromkeys(name for each in grid.param_grid for name in each)
    keys = {name: f"model.{name.replace('__', '.')}" for name in names}
    written = [
        {
            key: [_exact(key, value) for value in each[name]] if name in each else [AS_DEFINED]
            for name, key in keys.items()
        }
        for each in grid.param_grid
    ]
    for key in keys.values():
        yield key, Alternatives(distinct([value for each in written for value in each[key]]))
    if len(written) > 1 and len(keys) > 1:
        yield "pair", list(ParameterGrid(written))


def _in_rules(value: Any, key: str = "") -> Any:
    if isinstance(value, Mapping):
        return {name: _in_rules(item, name) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_in_rules(item, key) for item in value]
    return _options(key, value) if key in STEP_GROUPS else _loose(key, value)


def _are_cuts(key: str, value: Any) -> bool:
    """Whether it is a list of training and test positions."""
    is_list = key in ("cv", "validation") and isinstance(value, list | tuple) and len(value) > 0
    return is_list and all(isinstance(cut, list | tuple) for cut in value)


def _scheme(cv: Any) -> Any:
    """The `validation` option for whatever scikit-learn takes as `cv`."""
    if isinstance(cv, str):
        return cv
    if isinstance(cv, type):
        raise ConfigError("validation takes an object, not a class.", f"Write {cv.__name__}().")
    if cv is None or isinstance(cv, int | np.integer):
        held = {"cv": int(cv or 5), "_meta_": {"name": "unshuffled"}}
    elif hasattr(cv, "split") and not isinstance(cv, PredefinedSplit):
        held = {"cv": node_of(cv), "_meta_": {"name": _SCHEMES.get(type(cv), type(cv).__name__)}}
    else:
        cuts = _positions(cv.split() if isinstance(cv, PredefinedSplit) else cv)
        listed = {"_target_": maker_of(cuts, "cuts"), MARK: "instance"}
        held = {"cuts": listed, "_meta_": {"name": "listed"}}
    return {"_target_": "runner.validation.GivenFolds", MARK: "instance", **held}


def _positions(cuts: Any) -> list[tuple[np.ndarray, ...]]:
    try:
        found = [(np.asarray(train), np.asarray(test)) for train, test in cuts]
    except (TypeError, ValueError):
        found = []
    if not found or any(
        side.dtype.kind not in "iub" or side.ndim != 1 for c in found for side in c
    ):
        raise ConfigError(
            "validation takes a name, a splitter, or pairs of training and test positions.",
            "A generator such as cv.split(X) can be used only once.",
        )
    return [tuple(np.flatnonzero(s) if s.dtype == bool else s for s in cut) for cut in found]


def _lists_rows(scheme: Node | None) -> bool:
    return any(isinstance(each, dict) and "cuts" in each for each in as_list(scheme))
