"""The parameters of an object and of its parts, which go by the names that `set_params` takes."""

from collections.abc import Collection, Iterator
from typing import Any

from runner.config.overrides import DELETED
from runner.importing import locate, parameters
from runner.object_nodes import arguments_of, is_instance, members, with_member
from runner.option import Node


def _defaults(node: Node) -> Any:
    return parameters(locate(node["_target_"]))


def _parts(node: Node) -> Node:
    """Its arguments, and the estimators that are named within them."""
    given = arguments_of(node)
    return {name: part for held in given.values() for name, part in members(held).items()} | given


def deep_names(node: Node) -> Iterator[str]:
    """With dots, as in `clf` and `clf.C`."""
    yield from _defaults(node)
    for name, part in _parts(node).items():
        yield name
        if is_instance(part):
            yield from (f"{name}.{inner}" for inner in deep_names(part))


def with_parameters_in_place(node: Node) -> Node:
    """With each parameter such as `clf` or `clf__C` moved to where it belongs.

    A part is replaced before its own parameters are set. What belongs nowhere stays, for the
    constructor to refuse.
    """
    names = [name for name in arguments_of(node) if name not in _defaults(node)]
    placed = {name: value for name, value in node.items() if name not in names}
    for name in sorted(names, key=lambda name: name.count("__")):
        placed = _set(placed, name.split("__"), node[name])
    return placed


def without_parameters(node: Node, names: Collection[str]) -> Node:
    for name in names:
        node = _set(node, name.replace("__", ".").split("."), DELETED)
    return node


def _set(node: Node, path: list[str], value: Any) -> Node:
    head, *rest = path
    part: Any = _parts(node).get(head)
    if rest and is_instance(part):
        value = _set(part, rest, value)
    elif rest:
        head = "__".join(path)
    for name, held in arguments_of(node).items():
        if head in members(held) and head not in node:
            return node if value is DELETED else {**node, name: with_member(held, head, value)}
    defaults = _defaults(node)
    if value is DELETED or (head in defaults and repr(defaults[head]) == repr(value)):
        return {name: held for name, held in node.items() if name != head}
    return {**node, head: value}
