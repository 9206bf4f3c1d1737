"""The keys of a Python call that hold objects, and those that go by scikit-learn's names."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import (
    LeaveOneOut,
    ParameterGrid,
    PredefinedSplit,
    TimeSeriesSplit,
)

from runner.config.object_metrics import metric_options
from runner.config.objects import node_of, option_of
from runner.config.overrides import Alternatives, is_renderable
from runner.config.rules import distinct
from runner.config.sweep import AS_DEFINED
from runner.config.text_keys import holds_text
from runner.errors import ConfigError
from runner.object_nodes import MARK, arguments_of, is_object, members
from runner.option import Node
from runner.own_code.definitions import maker_of
from runner.spec import STEP_GROUPS
from runner.wording import as_list

Pairs = list[tuple[str, Any]]
_SCHEMES = {TimeSeriesSplit: "time_series", LeaveOneOut: "loo"}
"""The conclusions treat these as they treat our own schemes of the same names."""


def with_nodes(pairs: Pairs, typed: Sequence[str], frame: pd.DataFrame | None) -> Pairs:
    """The pairs with config nodes in place of objects. `typed` has the keys of the overrides."""
    texts = [] if frame is None else [n for n, dtype in frame.dtypes.items() if dtype.kind == "O"]
    models = [_options("model", value) for key, value in pairs if key == "model"]
    models = as_list(models[0]) if models else []
    pairs = [(_as_parameter(key, models), value) for key, value in pairs]
    chosen = {
        k: models if k == "model" else _options(k, v, texts) for k, v in pairs if k in STEP_GROUPS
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


def _options(group: str, value: Any, texts: Sequence[Any] = ()) -> Any:
    """A list is a sweep, and a tuple a chain of steps, as with names."""
    if isinstance(value, list | tuple):
        return type(value)(_options(group, item, texts) for item in value)
    if isinstance(value, Mapping):
        return _loose(group, value)
    return value if is_renderable(value) else option_of(group, value, texts)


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
