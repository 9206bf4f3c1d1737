"""What an option means for a task: its class, its parameters, and its step."""

from typing import Any

from runner.boosters import own_names
from runner.config.interpolation import require_values
from runner.config.library import Library
from runner.config.object_parameters import deep_names, with_parameters_in_place
from runner.config.sweep import AS_DEFINED, Sweep, expand_use
from runner.errors import ConfigError, install_hint
from runner.importing import locate, parameters
from runner.names import public_name
from runner.object_nodes import is_object
from runner.option import Node, Option
from runner.spec import GROUP_TASKS, PIPELINE_GROUPS, Step
from runner.tasks import TASKS, Task, learns_target


def tasks_of(group: str, option: Option) -> tuple[str, ...]:
    """The tasks that an option serves: as declared, or else as its `_target_` shows."""
    target = option.target
    if option.meta.tasks or isinstance(target, dict):
        return option.meta.tasks or tuple(target)
    if target is not None and group == "model":
        bases = {base.__name__ for base in getattr(locate(target), "__mro__", ())}
        shown = tuple(task for task, needs in TASKS.items() if needs.mixin in bases)
        return shown or tuple(filter(learns_target, TASKS))
    return (target and GROUP_TASKS.get(group)) or tuple(TASKS)


def task_hint(sweep: Sweep) -> Any:
    """The task that the chosen models or metric insist on. Only the target can ask for classes."""
    models = [choice.options[0] for choice in sweep.choices["model"]]
    served = {task for model in models for task in tasks_of("model", model)}
    if len(served) == 1 and served != {"classification"}:
        return served.pop()
    for model in models:
        for name, value in model.meta.regression_unless.items():
            given = sweep.params.get(f"model.{name}", [model.node.get(name, value)])
            if isinstance(given, list | tuple) and value not in given:
                return "regression"
    return "regression" if sweep.settings.metric.meta.tasks == ("regression",) else None


def all_serve(sweep: Sweep, task: Task) -> bool:
    """Whether the metric and every chosen option serve the task."""
    chosen = ((group, o) for group, cs in sweep.choices.items() for c in cs for o in c.options)
    fits = all(task in tasks_of(group, option) for group, option in chosen if option.target)
    return fits and task in (sweep.settings.metric.meta.tasks or TASKS)


def _target(option: Option, task: Task) -> str | None:
    target = option.target
    target = target.get(task, next(iter(target.values()))) if isinstance(target, dict) else target
    return target and public_name(target)


def _defaults(option: Option, task: Task) -> Any:
    """Its class's parameters; None if it has no class, or one from an extra that is missing."""
    target = _target(option, task)
    try:
        return None if target is None else parameters(locate(target, option.meta.extra))
    except ConfigError:
        if option.meta.extra:
            return None
        raise


def parameter_names(group: str, option: Option, task: Task) -> set[str]:
    if option.target is None:
        return set()
    defaults = _defaults(option, task)
    known = {*option.params, *option.meta.space} if defaults is None else defaults
    known = [*deep_names(option.node)] if is_object(option.node) else known
    names = {name for name in known if not name.startswith("_")} - set(option.meta.inject)
    narrowable = group in PIPELINE_GROUPS and group not in ("model", "resampling")
    return names | {"columns"} if narrowable else names


def further_names(option: Option, task: Task) -> set[str]:
    """Those that its library takes too, though its constructor doesn't name them."""
    return set(own_names(_target(option, task)))


def default_of(option: Option, name: str, task: Task) -> Any:
    """What a parameter is when the option's file doesn't set it."""
    if is_object(option.node) and name not in _defaults(option, task):
        return AS_DEFINED
    default = {**(_defaults(option, task) or {}), **option.meta.params.get(task, {})}.get(name)
    return list(default) if isinstance(default, tuple) else default


def why_skipped(group: str, option: Option, task: Task) -> str | None:
    if task not in (tasks := tasks_of(group, option)):
        return f"{group}={option.name} serves {' and '.join(tasks)}, but the task is {task}."
    if (extra := option.meta.extra) and _defaults(option, task) is None:
        return f"{group}={option.name} needs the {extra} extra. {install_hint(extra)}"
    return None


def make_step(group: str, option: Option, task: Task, library: Library) -> Step | None:
    """None for an option that does nothing."""
    target = _target(option, task)
    if target is None:
        if group == "model" or option.params:
            raise ConfigError(
                f"{group}={option.name} has no _target_.", "Name its class in its file."
            )
        return None
    if is_object(option.node):
        option = Option(with_parameters_in_place(option.node), option.meta)
    try:
        params, defaults = _arguments(option, task, library), _defaults(option, task) or {}
    except RecursionError:
        raise ConfigError(f"{group}={option.name} has a model that is a part of itself.") from None
    require_values(params, group)
    repeated = (k for k, v in params.items() if k in defaults and _same(v, defaults[k]))
    defaulted = frozenset(repeated) - set(option.meta.auto)
    columns = (
        None if option.meta.as_given and "columns" in defaults else params.pop("columns", None)
    )
    return Step(group, option.name, target, params, columns, option.meta, defaulted)


def _arguments(option: Option, task: Task, library: Library) -> Node:
    """The constructor's arguments, with the models that they name written out."""
    params = {**option.meta.params.get(task, {}), **option.params}
    for name in option.meta.models:
        value = params.get(name)
        if isinstance(value, list):
            params[name] = [_inner_model(item, task, library) for item in value]
        elif value is not None:
            params[name] = _inner_model(value, task, library)
    return {name: _for_task(value, task, library) for name, value in params.items()}


def _for_task(value: Any, task: Task, library: Library) -> Any:
    """With the options that a defaults list has put inside it settled for the task."""
    if isinstance(value, list):
        return [_for_task(item, task, library) for item in value]
    if not isinstance(value, dict):
        return value
    meta = value.get("_meta_") or {}
    if isinstance(value.get("_target_"), dict) or meta.get("params") or meta.get("models"):
        return _inner_model(value, task, library)
    return {key: _for_task(item, task, library) for key, item in value.items()}


def _inner_model(item: Any, task: Task, library: Library) -> Node:
    option = expand_use(library, "model", item)
    if task not in tasks_of("model", option):
        raise ConfigError(f"model={option.name} can't be a part of a {task} model.")
    arguments = _arguments(option, task, library)
    return {"_target_": _target(option, task), **arguments, "_meta_": {"name": option.name}}


def _same(value: Any, default: Any) -> bool:
    if isinstance(default, tuple) and isinstance(value, list):
        return len(value) == len(default) and all(map(_same, value, default))
    return type(value) is type(default) and value == default
