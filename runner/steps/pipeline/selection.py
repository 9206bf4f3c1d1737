"""`GROUP.columns`: narrow a step by names, a pattern or a kind."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from runner.data import patterns
from runner.errors import ConfigError, nearest
from runner.spec import Step
from runner.steps.table import KINDS, NUMBER_KINDS
from runner.wording import as_list

_KEYS = ("names", "matches", "kind", "exclude", "optional")


@dataclass(frozen=True)
class Selection:
    """The columns that meet every condition given."""

    names: tuple[str, ...] | None = None
    matches: str | None = None
    kinds: tuple[str, ...] | None = None
    exclude: tuple[str, ...] = ()
    optional: bool = False
    """Whether the pattern may match nothing, as in a recipe meant for many tables."""

    def holds(self, name: str, source: str, kind: str) -> bool:
        return bool(self.among([(name, source, kind)]))

    def _allows(self, name: str, source: str, kind: str) -> bool:
        """A category's name also selects the columns that it was encoded into."""
        return (
            (self.names is None or name in self._places or source in self._places)
            and (self.kinds is None or kind in self.kinds)
            and name not in self.exclude
            and source not in self.exclude
        )

    def among(self, described: Iterable[tuple[str, str, str]]) -> list[str]:
        """Of names with their sources and kinds, those that hold; in the order of `names`."""
        held = [column for column in described if self._allows(*column)]
        if self.matches is not None:
            matched = patterns.names_matching(self.matches, tuple(name for name, _, _ in held))
            held = [column for column in held if column[0] in matched]
        if place := self._places:
            held.sort(key=lambda column: place.get(column[0], place.get(column[1], 0)))
        return [name for name, _, _ in held]

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names or ())}


def parse_selection(columns: Any, key: str) -> Selection:
    """A name, a list of names, a kind, `all`, or a mapping of conditions."""
    if columns is None:
        return Selection()
    if isinstance(columns, str) and columns in (*KINDS, "all"):
        columns = {"kind": columns}
    if not isinstance(columns, Mapping):
        return Selection(_texts(columns))
    if unknown := [name for name in columns if name not in _KEYS]:
        raise ConfigError(f'{key} has no condition "{unknown[0]}".', nearest(unknown[0], _KEYS))
    names, pattern, kinds = (columns.get(name) for name in _KEYS[:3])
    if not isinstance(pattern, str | None):
        raise ConfigError(f"{key}: matches takes one regular expression.", 'Join several as "a|b".')
    try:
        patterns.compiled(pattern or "")
    except ConfigError as error:
        raise ConfigError(f"{key}: {error}") from error
    kinds = None if kinds is None else KINDS if kinds == "all" else _texts(kinds)
    if unknown := [kind for kind in kinds or () if kind not in KINDS]:
        raise ConfigError(f'{key} has no kind "{unknown[0]}".', nearest(unknown[0], KINDS))
    exclude = _texts(columns.get("exclude") or [])
    optional = str(columns.get("optional")).lower() == "true"  # all of `columns` is read as text
    return Selection(None if names is None else _texts(names), pattern, kinds, exclude, optional)


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(map(str, as_list(value)))


def usual_kinds(step: Step, encoded: bool) -> tuple[str, ...]:
    """The kinds of column that a step takes.

    Encoded columns count as numbers after the encoder, and wherever `columns` asks for them.
    """
    if step.meta.kinds is not None:
        return step.meta.kinds
    if step.group in ("filter", "features"):
        return KINDS
    if step.group == "encoder":
        return ("categorical",)
    asked = parse_selection(step.columns, f"{step.group}.columns")
    named = asked.names is not None or "encoded" in (asked.kinds or ())
    return NUMBER_KINDS if encoded or named or step.group == "selector" else ("numeric",)
