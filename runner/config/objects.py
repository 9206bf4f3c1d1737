"""Write objects that were given from Python as config nodes. The objects are only read."""

import inspect
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags

from runner.config.files import PACKAGED, read_yaml
from runner.config.interpolation import PENDING
from runner.errors import ConfigError
from runner.importing import parameters
from runner.object_nodes import MARK, arguments_of
from runner.option import Node
from runner.own_code.definitions import importable_name, maker_of, name_of
from runner.own_code.fingerprint import fingerprint, words_in
from runner.tasks import TASKS

_OUTPUT = "_sklearn_output_config"
_ALSO_CLONED = {"_metadata_request", "_skl_callbacks"}
"""With `_OUTPUT`, what `clone` copies besides the parameters. No public name tells these."""
_OF_THE_CLASS = (
    *("rows", "neighbours", "space", "row_counts", "dense", "takes_categories"),
    *("inner_validation", "quadratic", "max_rows"),
)
"""The keys of a packaged option's `_meta_` that describe its class, and change none of its fits."""
_NEEDED = {
    "model": (("fit",), "an estimator"),
    "resampling": (("fit_resample",), "a sampler"),
    "target_transform": (("inverse_transform",), "a transformer with an inverse"),
    "calibration": ((), "the name of an option"),
    "threshold": ((), "the name of an option"),
}
RAW = {"input": "raw", "takes_missing": True}
"""The `_meta_` of a model that gets the columns as they were given."""
_POINT_TO_COLUMNS = (
    *("cat_features", "text_features", "categorical_feature", "categorical_features"),
    *("enable_categorical", "monotonic_cst", "monotone_constraints"),
    *("interaction_cst", "interaction_constraints"),
)
_TRANSFORMER = (("transform", "fit_predict"), "a transformer")


def option_of(group: str, given: Any, columns: Sequence[Any] = ()) -> Node:
    """The option of a step group that an estimator, a transformer or a sampler stands for.

    `columns` are the table's. A step of `features` gets those that it names, even if left out.
    """
    if isinstance(given, type):
        raise ConfigError(f"{group} takes an object, not a class.", f"Write {given.__name__}().")
    if group not in _NEEDED and callable(given) and not hasattr(given, "fit"):
        given = FunctionTransformer(given)
    methods, what = _NEEDED.get(group, _TRANSFORMER)
    if not any(hasattr(given, method) for method in methods):
        raise ConfigError(
            f"{group} takes {what}, not the {type(given).__name__} that it was given.",
            f"runner list {group} shows its options.",
        )
    name = type(given).__name__
    node = _constructed(given) or {"_target_": maker_of(given, name), MARK: "instance"}
    meta = {"name": name, "as_given": True, **_known_of(group, node["_target_"])}
    if "space" in meta:
        meta["space"] = {k: v for k, v in meta["space"].items() if k not in node}
    parts = [given, *(given.get_params().values() if hasattr(given, "get_params") else ())]
    if group == "model":
        meta |= _tasks(given)
        if any(isinstance(part, Pipeline) for part in parts) or _names_columns(node):
            meta |= RAW
    elif any(isinstance(part, ColumnTransformer) for part in parts):
        meta["kinds"] = ["numeric", "encoded", "categorical", "date", "text"]
    if group == "features" and columns and (named := words_in(given) & set(columns)):
        meta["reads"] = sorted(named)
    return {**node, "_meta_": meta}


def _names_columns(node: Any) -> bool:
    """Whether it, or a model inside, points to columns, which our steps would move or encode."""
    if isinstance(node, dict) and any(node.get(name) for name in _POINT_TO_COLUMNS):
        return True
    inside = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    return any(map(_names_columns, inside))


def _tasks(model: Any) -> Node:
    try:
        kind = get_tags(model).estimator_type
    except AttributeError:  # it has no tags
        return {}
    tasks = [task for task, needs in TASKS.items() if kind and needs.estimator_type == kind]
    return {"tasks": tasks} if tasks else {}


@cache
def _known_of(group: str, target: str) -> Node:
    for file in sorted((PACKAGED / group).glob("*.yaml")):
        if target in file.read_text("utf-8"):
            node = read_yaml(file, group)
            held = node.get("_target_")
            if target in (held.values() if isinstance(held, dict) else [held]):
                return {k: v for k, v in node.get("_meta_", {}).items() if k in _OF_THE_CLASS}
    return {}


def node_of(value: Any) -> Any:
    """Any value, such that `instantiate` gives back its equal."""
    if isinstance(value, np.number | np.bool_ | np.str_):
        value = value.item()
    kind = type(value)
    if kind is list:
        return [node_of(item) for item in value]
    if kind is tuple:
        return {MARK: "tuple", "items": node_of(list(value))}
    if kind is dict:
        return {MARK: "dict", "items": node_of(list(map(list, value.items())))}
    if _is_plain(value):
        return value
    if isinstance(value, type) or inspect.isfunction(value) or importable_name(value):
        return {"_target_": name_of(value), MARK: "itself"}
    if kind is pd.Index and value.inferred_type == "string":
        return {"_target_": "pandas.Index", MARK: "instance", "data": node_of(list(value))}
    return _constructed(value) or {"_target_": maker_of(value), MARK: "instance"}


def _is_plain(value: Any) -> bool:
    """Whether a config holds it as it is. NaN would never equal its saved copy."""
    if type(value) is str:
        return "${" not in value and value != PENDING and value.isprintable()
    return type(value) in (bool, int, float, type(None)) and value == value


def _constructed(value: Any) -> Node | None:
    """Its class and its changed parameters; None if those would not make its equal."""
    given = _estimator_arguments(value) if hasattr(value, "get_params") else _attributes(value)
    if given is None or "use" in given or not all(map(_is_plain_name, given)):
        return None
    defaults = parameters(value.__class__)
    node = {"_target_": name_of(type(value)), MARK: "instance"} | {
        name: node_of(item)
        for name, item in given.items()
        if name not in defaults or not _is_default(item, defaults[name])
    }
    output = vars(value).get(_OUTPUT, {}).get("transform") or get_config()["transform_output"]
    if output != "default" and hasattr(value, "set_output") and not isinstance(value, Pipeline):
        node["_output_"] = output
    return node


def _is_plain_name(name: str) -> bool:
    return name.isascii() and name.isidentifier() and name in arguments_of({name: None})


def _is_default(value: Any, default: Any) -> bool:
    if value is default or type(value) is not type(default):
        return value is default
    return isinstance(value, str | int | float | tuple) and repr(value) == repr(default)


def _estimator_arguments(estimator: Any) -> Node | None:
    """As `clone` would take them, so a fitted estimator counts as a new one."""
    clones = getattr(type(estimator), "__sklearn_clone__", BaseEstimator.__sklearn_clone__)
    if clones is not BaseEstimator.__sklearn_clone__ or _ALSO_CLONED & vars(estimator).keys():
        return None
    try:
        given, again = estimator.get_params(deep=False), estimator.get_params(deep=False)
    except AttributeError as error:
        raise ConfigError(
            f"can't read the parameters of {type(estimator).__name__}: {error}.",
            "Its __init__ must store each argument under the argument's own name.",
        ) from error
    # CatBoost hands out copies of its lists, for which `clone` refuses it. Tuples stay themselves.
    return {n: tuple(v) if type(v) is list and v is not again[n] else v for n, v in given.items()}


def _attributes(value: Any) -> Node | None:
    """Of an object such as a splitter, which stores its arguments but has no `get_params`."""
    held = getattr(value, "__dict__", None)
    if not held or not inspect.isfunction(type(value).__init__):
        return None
    held = held | held.get("cvargs", {})  # where the repeated splitters keep n_splits
    try:
        given = {name: held[name] for name in parameters(value.__class__)}
        return given if fingerprint(type(value)(**given)) == fingerprint(value) else None
    except Exception:  # a constructor may be anyone's code
        return None
