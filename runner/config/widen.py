"""Widen a saved sweep: new values join the ones that it has, so no candidate drops out."""

from collections.abc import Sequence
from typing import Any

from runner.config.column_sets import more_sets
from runner.config.compose import group_of
from runner.config.files import merge, nest, select
from runner.config.options import default_of
from runner.config.overrides import DELETED, parse_overrides
from runner.config.rules import paired_by_name
from runner.config.space import Space
from runner.config.sweep import AS_DEFINED
from runner.errors import ConfigError
from runner.option import Node
from runner.spec import SET_KEYS, STEP_GROUPS, Interval


def widen(saved: Node, space: Space, overrides: Sequence[str]) -> tuple[Node, list[str]]:
    """The config with the steps' overrides taken in, and the overrides that are left.

    `space` is the saved config's own.
    """
    swept, left = dict(saved.get("sweep") or {}), []
    given = parse_overrides(overrides, space.sweep.library.options)
    for line, (key, values) in zip(overrides, given.items(), strict=True):
        if key == "pair":
            left.append(paired_by_name(given))
        elif key in SET_KEYS and (sets := more_sets(select(saved, key), values)):
            saved = merge(saved, nest(key, sets))
        elif group_of(key) not in STEP_GROUPS:
            left.append(line)
        elif isinstance(values, Interval):
            swept[key] = str(values)
        elif values[0] is DELETED:
            raise ConfigError(f"resume can only add to a run, so {key} can't be removed.")
        else:
            distinct = {repr(value): value for value in (*_held(key, swept, space), *values)}
            swept[key] = list(distinct.values())
    return {**saved, "sweep": swept}, left


def _held(key: str, swept: Node, space: Space) -> list[Any]:
    """The values that a key has in the saved sweep."""
    group = group_of(key)
    if key in swept:
        return swept[key] if isinstance(swept[key], list) else []
    choices = space.sweep.choices[group] if group in space.groups else []
    if key == group:
        return [choice.value for choice in choices]
    tuned = [values for c in choices if isinstance(values := space.axes(c).get(key), list)]
    if any(len(values) > 1 for values in tuned):
        return [value for values in tuned for value in values]
    name = key.partition(".")[2]
    own = [
        select(o.node, name) if name.split(".")[0] in o.node else default_of(o, name, space.task)
        for choice in choices
        for o, applies in zip(choice.options, space.applies(key, choice), strict=True)
        if applies
    ]
    if any(
        name in option.meta.auto and name not in option.node
        for c in choices
        for option in c.options
    ):
        return [AS_DEFINED]
    # One option's value may be senseless for another; and a nested one may not be written out.
    return [AS_DEFINED] if len(set(map(repr, own))) > 1 or ("." in name and own == [None]) else own
