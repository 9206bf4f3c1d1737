"""Refuse a config that is nested, or repeats itself, beyond any use, before it is expanded."""

import re
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

import yaml

from runner.errors import ConfigError

DEEPEST = 32
MOST_REPEATED = 20_000
"""Values that aliases may add to a file."""

_QUOTED_OR_PLAIN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\[\]{}()]""", re.DOTALL)


def check_depth(depth: int, what: str) -> None:
    if depth > DEEPEST:
        raise ConfigError(f"{what} is nested more than {DEEPEST} levels deep, or holds itself.")


def check_override(key: str, text: str) -> None:
    brackets = _QUOTED_OR_PLAIN.sub("", text)
    depth = max(accumulate(1 if mark in "[{(" else -1 for mark in brackets), default=0)
    check_depth(key.count(".") + depth, f"the override {key[:60]}")


def check_yaml(events: Iterable[yaml.Event], what: str) -> None:
    """It reads events, as building the nodes of a deep file would overflow libyaml's stack."""
    anchors: dict[str | None, tuple[int, int]] = {}  # the values in each, and their depth
    opened: list[list[Any]] = [[None, 0, 0]]  # the same, after its anchor, for each open collection
    repeated = 0
    for event in events:
        if isinstance(event, yaml.CollectionStartEvent):
            anchors[event.anchor] = 0, DEEPEST + 1  # An alias of it from inside has no end.
            opened.append([event.anchor, 1, 0])
            size, depth = 0, 0
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, size, depth = opened.pop()
            anchors[anchor] = size, (depth := depth + 1)
        elif isinstance(event, yaml.AliasEvent):
            size, depth = anchors.get(event.anchor, (1, 0))
            repeated += size
        else:
            size, depth = 1, 0
        opened[-1][1:] = opened[-1][1] + size, max(opened[-1][2], depth)
        check_depth(len(opened) - 1 + depth, what)
        if repeated > MOST_REPEATED:
            raise ConfigError(
                f"the aliases in {what} stand for more than {MOST_REPEATED:,} values."
            )
