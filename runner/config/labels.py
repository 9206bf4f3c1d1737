"""Tell apart the values of a group that name the same option, as `knn(n_neighbors=3)`."""

from collections.abc import Collection, Sequence
from typing import Any

from runner.config.files import flatten
from runner.config.object_parameters import with_parameters_in_place, without_parameters
from runner.formatting import setting_value
from runner.object_nodes import is_object, object_text, short_hash
from runner.option import Node


def details(
    rivals: Sequence[Sequence[Node]], own: Sequence[Node], value: Any, overridden: Collection[str]
) -> tuple[str, ...]:
    """For each step of one value, the text in brackets after its name.

    `rivals` has the steps of every value with the same names, and `own` those of this one. A step
    shows what was written beside its `use`; one that is written out, what sets it apart.
    """
    found = []
    for at, item in enumerate(value if isinstance(value, list) else [value]):
        if is_object(own[at]):
            found.append(_of_object(own[at], [steps[at] for steps in rivals], overridden))
            continue
        alike = [_parameters(steps[at], overridden) for steps in rivals]
        held = _parameters(own[at], overridden)
        differing = [key for key in held if len({repr(each.get(key, ...)) for each in alike}) > 1]
        if not isinstance(item, dict) or all(repr(each) == repr(alike[0]) for each in alike):
            shown = []
        elif "use" in item:
            shown = [key for key in _parameters(item, overridden) if key in held]
        else:
            shown = differing
        text = ",".join(f"{key}={setting_value(held[key])}" for key in sorted(shown))
        found.append(f"({text})" if text else "")
    return tuple(found)


def _of_object(own: Node, rivals: Sequence[Node], overridden: Collection[str]) -> str:
    """Its changed parameters; and a hash, if a different object would look the same."""

    def plain(node: Node) -> Node:
        return without_parameters(with_parameters_in_place(node), overridden)

    node, others = plain(own), [plain(rival) for rival in rivals if is_object(rival)]
    text = object_text(node, unique=False)
    clash = any(o != node and object_text(o, unique=False) == text for o in others)
    return text[text.index("(") :] + (short_hash(node) if clash else "")


def has_details(label: Any) -> bool:
    return "(" in str(label)


def _parameters(node: Node, overridden: Collection[str]) -> Node:
    return {
        key: value
        for key, value in flatten(node)
        if "_meta_" not in key.split(".")
        and not any(key == name or key.startswith(f"{name}.") for name in overridden)
    }
