"""Describe the options in the config folders, without importing any of their classes."""

from pathlib import Path
from typing import NamedTuple

from runner.config.files import Folders, read_yaml
from runner.errors import ConfigError, nearest
from runner.option import Node, Option
from runner.spec import GROUP_TASKS, STEP_GROUPS


class Entry(NamedTuple):
    group: str
    option: str
    default: bool
    tasks: str
    parameters: str
    about: str


def catalogue(group: str | None = None, config_dir: str | Path | None = None) -> list[Entry]:
    """Groups in the root config's order, and each one's options by name."""
    folders = Folders(config_dir)
    root = read_yaml(folders.paths[-1] / "config.yaml")["defaults"]
    defaults = {
        key: name for entry in root if isinstance(entry, dict) for key, name in entry.items()
    }
    groups = list(dict.fromkeys([*defaults, *folders.groups()]))
    if group is not None and group not in groups:
        raise ConfigError(f'there is no group "{group}".', nearest(group, groups))
    return [
        _entry(name, option, defaults.get(name), read_yaml(folders.find(f"{name}/{option}"), name))  # type: ignore[arg-type]
        for name in ([group] if group else groups)
        for option in folders.options(name)
    ]


def _entry(group: str, name: str, default: str | None, node: Node) -> Entry:
    option = Option.parse(node, f"{group}/{name}: ")
    meta, target = option.meta, option.target
    tasks = meta.tasks or (target if isinstance(target, dict) else GROUP_TASKS.get(group))
    if not tasks and (group == "model" or group not in STEP_GROUPS):
        served = ""  # only its class can tell
    elif not tasks or (not target and group in STEP_GROUPS):
        served = "any"
    else:
        served = ", ".join(sorted(tasks))
    hidden = ("defaults", "hydra") if group in STEP_GROUPS else ("name", "defaults", "hydra")
    shown = [] if group == "experiment" else [key for key in option.params if key not in hidden]
    about = meta.about or (target if isinstance(target, str) else "")
    extra = f" Needs the {meta.extra} extra." if meta.extra else ""
    parameters = " ".join(f"{key}={_typed(node[key])}" for key in shown)
    return Entry(group, name, name == default, served, parameters, about + extra)


def _typed(value: object) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_typed, value))}]"
    if isinstance(value, dict) and any(isinstance(item, dict) for item in value.values()):
        return "{...}"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{_typed(item)}" for key, item in value.items()) + "}"
    if isinstance(value, str):
        return value if value.strip() else repr(value)
    return "null" if value is None else str(value).lower()
