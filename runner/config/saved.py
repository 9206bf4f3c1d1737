"""A sweep, or one candidate, as a config that runs again whatever becomes of the config folders."""

from collections.abc import Sequence
from typing import Any

from runner.config.column_sets import set_labels, without_other_sets
from runner.config.compose import group_of, without_meta
from runner.config.files import FILE_KEYS, flatten
from runner.config.library import Library
from runner.config.overrides import DELETED
from runner.config.rules import distinct
from runner.config.space import Space
from runner.config.sweep import Choice, Sweep, set_parameter
from runner.option import Node
from runner.spec import FORMAT, STEP_GROUPS, Interval, Step

_LONGEST_PHRASE = 120


def sweep_config(space: Space, settings: Node) -> Node:
    """Unswept groups are written out in place; swept ones under `sweep` and `options`.

    `fixed` lists the parameters written in place that the user set: they stay set under `tune`,
    and for the options that a resumed run adds.
    """
    sweep = space.sweep
    config: Node = {"format": FORMAT, **settings}
    swept: Node = {}
    fixed, lists = [], sweep.settings.search.meta.lists
    for group in space.groups:
        choices = sweep.choices[group]
        nodes = [choice.nodes for choice in choices]
        # A search that has steps of its own must know which groups the user set.
        in_place = len(choices) == 1 and not (lists and group in sweep.order)
        alone = in_place and not isinstance(choices[0].value, list)
        for key, values in sweep.params.items():
            if group_of(key) != group or not any(any(space.applies(key, c)) for c in choices):
                continue
            if isinstance(values, Interval):
                swept[key] = str(values)
            elif len(values) == 1 and (_has_a_place(key, choices, alone) or values[0] is DELETED):
                fixed += [] if values[0] is DELETED else [key]
                nodes = [
                    _with(held, space.applies(key, choice), key, values[0])
                    for held, choice in zip(nodes, choices, strict=True)
                ]
            else:
                swept[key] = list(values)
        written = [
            n if isinstance(c.value, list) else n[0] for n, c in zip(nodes, choices, strict=True)
        ]
        if in_place:
            config[group] = written[0]
            if alone and group == "model":
                fixed += [f"model.{key}" for key in _own_keys(choices[0].added[0], nodes[0][0])]
        else:
            swept[group] = [
                _by_name(config, group, choice.value, node, sweep.library)
                for choice, node in zip(choices, written, strict=True)
            ]
    _keep_inner_models(config, space)
    for group in (g for g in STEP_GROUPS if lists and g in sweep.library.used):
        options = config.setdefault("options", {})
        options[group] = sweep.library.used[group] | options.get(group, {})
    config |= space.combinations.as_config()
    order = [key for key in sweep.order if key in swept]
    return {
        **config,
        "fixed": list(dict.fromkeys(fixed)),
        "sweep": {key: swept[key] for key in [*order, *swept]},
    }


def _has_a_place(key: str, choices: Sequence[Choice], alone: bool) -> bool:
    """Whether its one value can be read back from the option. An object's parts lie in lists."""
    return alone and not (choices[0].options[0].meta.as_given and key.count(".") > 1)


def composed(sweep: Sweep) -> Node:
    """As Hydra would print it: each group with its option's keys; and then what is swept."""
    config = without_meta(sweep.root)
    swept: Node = {}
    for group, choices in sweep.choices.items():
        nodes = [{k: v for k, v in node.items() if k != "_meta_"} for node in choices[0].nodes]
        config[group] = {} if len(choices) > 1 else nodes if len(nodes) > 1 else nodes[0]
        if len(choices) > 1:
            swept[group] = [choice.label for choice in choices]
    for key, values in sweep.params.items():
        group, _, name = key.partition(".")
        if isinstance(values, Interval) or len(values) > 1 or isinstance(config[group], list):
            swept[key] = str(values) if isinstance(values, Interval) else list(values)
        else:
            config[group] = set_parameter(config[group], name, values[0])
    config |= sweep.rules.as_config()
    return {**config, "sweep": swept} if swept else config


def _with(nodes: list[Node], hits: list[bool], key: str, value: Any) -> list[Node]:
    name = key.partition(".")[2]
    return [set_parameter(n, name, value) if hit else n for n, hit in zip(nodes, hits, strict=True)]


def _own_keys(added: frozenset[str], node: Node) -> list[str]:
    return sorted(key for key in added if key in node and not key.startswith("_"))


def _by_name(config: Node, group: str, value: Any, written: Any, library: Library) -> Any:
    """A swept value as it was typed, so that it keeps its label and the parameters that it sets."""
    if isinstance(value, list):
        pairs = zip(value, written, strict=True)
        return [_by_name(config, group, item, node, library) for item, node in pairs]
    if isinstance(value, str):
        config.setdefault("options", {}).setdefault(group, {})[value] = written
        return value
    if "use" not in value:
        return written
    options = config.setdefault("options", {}).setdefault(group, {})
    base = options.get(value["use"], library.option(group, value["use"]))
    options[value["use"]] = {
        key: base[key] if key in value else item
        for key, item in written.items()
        if key in base or key not in value
    }
    return {"use": value["use"], **{k: _part(written[k], value[k]) for k in value if k in written}}


def _part(written: Any, typed: Any) -> Any:
    """The resolved values of the keys that were typed."""
    if isinstance(written, dict) and isinstance(typed, dict):
        return {key: _part(written[key], item) for key, item in typed.items() if key in written}
    return written


def _keep_inner_models(config: Node, space: Space) -> None:
    """The models that an ensemble or a selector names are part of its definition."""
    chosen = (o for choices in space.sweep.choices.values() for c in choices for o in c.options)
    if any(option.meta.models for option in chosen):
        options = config.setdefault("options", {})
        options["model"] = space.sweep.library.used["model"] | options.get("model", {})


def step_nodes(steps: Sequence[Step]) -> Node:
    """A candidate's pipeline as config: each group with its step, or its list of steps."""
    nodes: Node = {}
    for group in STEP_GROUPS:
        held = [_node(step) for step in steps if step.group == group]
        nodes[group] = held if len(held) > 1 else held[0] if held else {"_meta_": {"name": "none"}}
    return nodes


def _node(step: Step) -> Node:
    columns = {} if step.columns is None else {"columns": step.columns}
    return {"_target_": step.target, **step.params, **columns, "_meta_": step.meta.as_dict()}


def candidate_config(run_config: Node, steps: Sequence[Step]) -> Node:
    """One candidate alone, under the settings of the run that it came from."""
    left_out = ("sweep", "options", "fixed", "exclude", "pair", *STEP_GROUPS)
    settings = {key: value for key, value in run_config.items() if key not in left_out}
    grid = {"_target_": "runner.search.Grid", "_meta_": {"name": "grid"}}
    alone = {"tune": False, "search": grid, "blend": None, "blend_without": None}
    settings |= without_other_sets(run_config, [steps])
    return {**settings, "format": FORMAT, **alone, **step_nodes(steps)}


def candidates_config(run_config: Node, pipelines: Sequence[Sequence[Step]]) -> Node:
    """A sweep of just these candidates, blended as the run blended them."""
    rows = [step_nodes(steps) | set_labels(run_config, steps) for steps in pipelines]
    values = {group: distinct([row[group] for row in rows]) for group in rows[0]}
    swept = {group: each for group, each in values.items() if len(each) > 1}
    config = {k: v for k, v in candidate_config(run_config, pipelines[0]).items() if k not in swept}
    paired = [[{group: row[group] for group in swept} for row in rows]] if len(swept) > 1 else None
    config |= {"exclude": None} | without_other_sets(run_config, pipelines)
    swept = {group: each for group, each in swept.items() if group in STEP_GROUPS}
    return {**config, "blend": run_config["blend"], "sweep": swept, "pair": paired}


def config_changes(old: Node, new: Node) -> dict[str, str]:
    """Each key whose value differs, with a phrase for it. A file that has moved is no change."""
    before, after = (dict(flatten(_comparable(config))) for config in (old, new))
    return {
        key: f"{key.removeprefix('sweep.')} from {before.get(key)} to {after.get(key)}"[
            :_LONGEST_PHRASE
        ]
        for key in dict.fromkeys([*before, *after])
        if before.get(key) != after.get(key) and key not in ("fixed", "format")
    }


def _comparable(value: Any, key: str = "") -> Any:
    if key in FILE_KEYS and isinstance(value, str):
        return "a file"
    if isinstance(value, list):
        return [_comparable(item) for item in value]
    if not isinstance(value, dict):
        return value
    named = {"name": value["_meta_"].get("name")} if "_meta_" in value else {}
    inside = {k: _comparable(v, f"{key}.{k}".strip(".")) for k, v in value.items() if k != "_meta_"}
    return {**named, **inside}
