"""How a config holds an object that was given from Python, and how that is shown.

It is an ordinary `_target_` node with the parameters that differ from their defaults, and a mark:

    {_target_: sklearn.svm.SVC, _object_: instance, C: 10}
    {_target_: numpy.log1p, _object_: itself}         a function or a class, which is not called
    {_object_: tuple, items: [1, 2]}                  YAML has no tuple, and JSON only text keys
    {_object_: dict, items: [[0, 1], [1, 5]]}
"""

import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Any

MARK = "_object_"
_LONGEST = 80
_DEEPEST = 8


def is_object(value: Any) -> bool:
    return isinstance(value, Mapping) and MARK in value


def is_instance(value: Any) -> bool:
    return is_object(value) and value[MARK] == "instance"


def arguments_of(node: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in node.items() if not name.startswith("_")}


def members(value: Any) -> dict[str, Any]:
    """By name, the estimators in a list such as a Pipeline's steps. Empty for any other value."""
    rows = _items(value) or []
    named = [row for row in map(_items, rows) if row and len(row) > 1 and isinstance(row[0], str)]
    is_list = len(named) == len(rows) and any(is_instance(row[1]) for row in named)
    return {row[0]: row[1] for row in named} if is_list else {}


def with_member(value: Any, name: str, member: Any) -> Any:
    """`value`, which has `members`, with one of them replaced."""

    def like(old: Any, items: list[Any]) -> Any:
        return items if isinstance(old, list) else {**old, "items": items}

    rows = [(row, _items(row) or []) for row in _items(value) or ()]
    return like(
        value, [like(row, [name, member, *own[2:]]) if own[0] == name else row for row, own in rows]
    )


def _items(value: Any) -> list[Any] | None:
    if is_object(value) and value[MARK] == "tuple":
        return value["items"]
    return value if isinstance(value, list) else None


def inner_changes(key: str, old: Any, new: Any) -> Iterator[tuple[str, Any, Any]]:
    """The innermost parts that differ, each with its key, its old value and its new one.

    Objects whose classes have one name are taken for versions of each other.
    """
    names = [
        v["_target_"].rpartition(".")[2] for v in (old, new) if is_object(v) and "_target_" in v
    ]
    if len(names) < 2 or names[0] != names[1]:
        yield from [(key, old, new)] if old != new else []
        return
    for name in arguments_of(new) | arguments_of(old):
        was, now = old.get(name, "default"), new.get(name, "default")
        before, after = members(was), members(now)
        if not after or (list(before) != list(after) and before.keys() == after.keys()):
            yield from inner_changes(f"{key}.{name}", was, now)
            continue
        for part in after | before:
            yield from inner_changes(f"{key}.{part}", before.get(part), after.get(part))
        for part in (part for part in after if part in before):
            if (had := _columns(was, part)) != (has := _columns(now, part)):
                yield f"{key}.{part}.columns", had, has


def _columns(value: Any, name: str) -> Any:
    """Of one of the `members`: what follows the estimator in its row, as in a ColumnTransformer."""
    rows = (_items(row) or [] for row in _items(value) or ())
    return next((row[2] for row in rows if row[0] == name and row[2:]), None)


def short_hash(node: Any) -> str:
    return "#" + hashlib.sha256(json.dumps(node, sort_keys=True).encode()).hexdigest()[:4]


def object_text(node: Any, unique: bool = True) -> str:
    """As it would be typed. A long one loses its innermost parts; if `unique`, it gains a hash."""
    texts = [_text(node, depth) for depth in range(_DEEPEST, 0, -1)]
    text = next((text for text in texts if len(text) <= _LONGEST), texts[-1])
    return text + short_hash(node) if unique and text != texts[0] else text


def _text(value: Any, depth: int) -> str:
    if isinstance(value, list):
        return f"[{','.join(_text(item, depth) for item in value)}]"
    if not is_object(value):
        return str(value)
    if value[MARK] == "tuple":
        return f"({_text(value['items'], depth)[1:-1]})"
    if value[MARK] == "dict":
        return "{" + ",".join(f"{k}:{_text(v, depth)}" for k, v in value["items"]) + "}"
    name, given = value["_target_"].rpartition(".")[2], arguments_of(value)
    if value[MARK] == "itself":
        return name
    if given and not depth:
        return f"{name}(...)"
    parts = []
    for key, item in sorted(given.items()):
        *front, last = list(members(item).values()) or [None]
        inside = [*(_text(m, depth - 1) for m in front), _text(last, depth)] if last else []
        parts += inside or [f"{key}={_text(item, depth - 1)}"]
    return f"{name}({','.join(parts)})"
