"""The config keys in which candidates, and the runs that they come from, differ."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from runner.config.files import flatten
from runner.config.labels import has_details
from runner.formatting import setting_value
from runner.option import Node
from runner.spec import STEP_GROUPS, Candidate

_NO_BEARING = (
    *("format", "sweep", "options", "fixed", "output_dir", "executor", "tracker", "diagnostics"),
    *("tune", "report", "refit", "explain", "figures", "metric", "metrics", "steps", *STEP_GROUPS),
    *("name", "note", "exclude", "pair", "blend", "blend_without", "prefer_blend"),
)
_SEARCHED = ("search.candidates", "search.tried")
"""They show in the candidates themselves."""


def option_name(node: Node) -> str:
    return str(node["_meta_"].get("name", "custom"))


def option_keys(group: str, node: Mapping[str, Any]) -> Node:
    """An option's parameters, under their dotted keys."""
    params = {k: v for k, v in node.items() if k not in ("_meta_", "_target_", "name")}
    return {
        key.removesuffix("._target_"): setting_value(value)
        for key, value in flatten(params, f"{group}.")
        if "._meta_" not in key and not key.startswith(_SEARCHED)
    }


def run_keys(config: Node, nulls: bool = False) -> Node:
    """The run-wide settings that bear on a score. Without `nulls`, one that is null is left out,
    as is one that an earlier release didn't have."""
    keys: Node = {}
    for key, value in config.items():
        if key in _NO_BEARING:
            continue
        if not isinstance(value, dict):
            keys[key] = setting_value(value)
            continue
        if "_meta_" in value:
            keys[key] = option_name(value)
        keys |= option_keys(key, value)
    return {key: value for key, value in keys.items() if nulls or value != setting_value(None)}


def pipeline_keys(candidate: Candidate) -> Node:
    """Each group's option and all its parameters, whether they were swept or not."""
    if candidate.members:
        return dict(candidate.settings)
    keys: Node = {}
    for group in sorted(STEP_GROUPS, key=lambda group: group != "model"):
        steps = candidate.of(group)
        names = [step.name for step in steps] or ["none"]
        keys[group] = setting_value(names if len(names) > 1 else names[0])
        held = defaultdict(list)
        for step in steps:
            narrowed = {} if step.columns is None else {"columns": setting_value(step.columns)}
            for key, value in option_keys(group, {**step.params, **narrowed}).items():
                held[key].append(value)
        keys |= {
            key: setting_value(values if len(values) > 1 else values[0])
            for key, values in held.items()
        }
    return keys | {
        key: setting_value(value)
        for key, value in candidate.settings.items()
        if "." in key or has_details(value)
    }


def differing(rows: Sequence[Node]) -> list[str]:
    """A parameter counts only where it differs between rows that have the same option."""
    found = []
    for key in dict.fromkeys(key for row in rows for key in row):
        group, dot, _ = key.partition(".")
        values = defaultdict(set)
        for row in rows:
            if group in STEP_GROUPS and group not in row:
                continue  # a blend has no steps of its own
            values[row.get(group) if dot else None].add(repr(row.get(key, setting_value(None))))
        if any(len(held) > 1 for held in values.values()):
            found.append(key)
    groups = list(dict.fromkeys(key.partition(".")[0] for row in rows[:1] for key in row))
    order = {group: position for position, group in enumerate(groups)}
    return sorted(found, key=lambda key: order.get(key.partition(".")[0], len(order)))
