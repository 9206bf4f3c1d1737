"""What an option's definition means for a task: its class, its parameters, and its step."""

from collections.abc import Mapping
from typing import Any

from runner.config.files import Node
from runner.config.library import Library
from runner.config.sweep import Sweep, expand_use
from runner.errors import ConfigError
from runner.spec import GROUP_TASKS, PIPELINE_GROUPS, Step, Task
from runner.targets import locate, parameters

_SUPERVISED: tuple[Task, ...] = ("classification", "regression")
_MIXINS: Mapping[str, Task] = {
    "ClassifierMixin": "classification",
    "RegressorMixin": "regression",
    "ClusterMixin": "clustering",
}


def tasks_of(group: str, node: Node) -> tuple[Task, ...]:
    """The tasks that an option serves: as declared, or else as its `_target_` shows."""
    target = node.get("_target_")
    if declared := node["_meta_"].get("tasks"):
        return tuple(declared)
    if isinstance(target, dict):
        return tuple(target)
    if target is not None and group == "model":
        bases = {base.__name__ for base in getattr(locate(target), "__mro__", ())}
        return tuple(task for mixin, task in _MIXINS.items() if mixin in bases) or _SUPERVISED
    return (target and GROUP_TASKS.get(group)) or (*_SUPERVISED, "clustering")


def task_hint(sweep: Sweep) -> Task | None:
    """The task that the chosen models or metric insist on, if they do."""
    served = {t for c in sweep.choices["model"] for t in tasks_of("model", c.nodes[0])}
    if served in ({"regression"}, {"clustering"}):
        return served.pop()
    for node in (choice.nodes[0] for choice in sweep.choices["model"]):
        for name, value in node["_meta_"].get("regression_unless", {}).items():
            given = sweep.params.get(f"model.{name}", [node.get(name, value)])
            if isinstance(given, list | tuple) and value not in given:
                return "regression"
    metric = sweep.settings["metric"]["_meta_"].get("tasks")
    return "regression" if metric == ["regression"] else None


def _target(node: Node, task: Task) -> str | None:
    target = node.get("_target_")
    return target.get(task, next(iter(target.values()))) if isinstance(target, dict) else target


def _maker(node: Node, task: Task) -> Any:
    """The option's class; None if it has none, or if it comes with an extra that is missing."""
    target = _target(node, task)
    try:
        return None if target is None else locate(target, node["_meta_"].get("extra"))
    except ConfigError:
        if "extra" in node["_meta_"]:
            return None
        raise


def parameter_names(group: str, node: Node, task: Task) -> set[str]:
    if "_target_" not in node:
        return set()
    maker = _maker(node, task)
    names = set(parameters(maker)) if maker else {*node, *node["_meta_"].get("space", ())}
    names = {name for name in names if not name.startswith("_")}
    narrowable = group in PIPELINE_GROUPS and group not in ("model", "resampling")
    return (names - set(node["_meta_"].get("inject", ()))) | ({"columns"} if narrowable else set())


def default_of(node: Node, name: str, task: Task) -> Any:
    """What a parameter is when the option's file doesn't set it."""
    maker = _maker(node, task)
    default = (
        node["_meta_"]
        .get("params", {})
        .get(task, {})
        .get(name, parameters(maker).get(name) if maker else None)
    )
    return list(default) if isinstance(default, tuple) else default


def why_skipped(group: str, node: Node, task: Task) -> str | None:
    meta = node["_meta_"]
    if task not in (tasks := tasks_of(group, node)):
        return f"{group}={meta['name']} serves {' and '.join(tasks)}, but the task is {task}."
    if "extra" in meta and _maker(node, task) is None:
        install = f'pip install ".[{meta["extra"]}]"'
        return f"{group}={meta['name']} needs the {meta['extra']} extra. Install it with: {install}"
    return None


def make_step(group: str, node: Node, task: Task, library: Library) -> Step | None:
    """None for an option that does nothing."""
    target, meta = _target(node, task), node["_meta_"]
    if target is None:
        if group == "model" or any(not key.startswith("_") for key in node):
            raise ConfigError(
                f"{group}={meta['name']} has no _target_.", "Name its class in its file."
            )
        return None
    params = _arguments(node, task, library)
    maker = _maker(node, task)
    defaults = parameters(maker) if maker else {}
    defaulted = frozenset(k for k, v in params.items() if k in defaults and _same(v, defaults[k]))
    columns = params.pop("columns", None)
    return Step(group, meta["name"], target, params, columns, meta, defaulted)


def _arguments(node: Node, task: Task, library: Library) -> Node:
    """The constructor's arguments, with the models that they name written out."""
    meta = node["_meta_"]
    params = {**meta.get("params", {}).get(task, {}), **node}
    params = {key: value for key, value in params.items() if not key.startswith("_")}
    for name in meta.get("models", ()):
        value = params.get(name)
        if isinstance(value, list):
            params[name] = [_inner_model(item, task, library) for item in value]
        elif value is not None:
            params[name] = _inner_model(value, task, library)
    return params


def _inner_model(item: Any, task: Task, library: Library) -> Node:
    node = expand_use(library, "model", item)
    if task not in tasks_of("model", node):
        raise ConfigError(f"model={node['_meta_']['name']} can't be a part of a {task} model.")
    named = {"_meta_": {"name": node["_meta_"]["name"]}}
    return {"_target_": _target(node, task), **_arguments(node, task, library), **named}


def _same(value: Any, default: Any) -> bool:
    if isinstance(default, tuple) and isinstance(value, list):
        return len(value) == len(default) and all(map(_same, value, default))
    return type(value) is type(default) and value == default
