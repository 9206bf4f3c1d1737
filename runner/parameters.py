"""The one way in which parameters and settings are checked: by their type annotations.

    folds: Annotated[int, whole(2)] = 5

`bool`, `str`, `Literal`, `tuple[X, ...]`, `Mapping` and unions of those need no annotation of ours.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cache
from numbers import Integral
from operator import methodcaller
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Self, Union, get_args, get_origin, get_type_hints

from runner.errors import ConfigError, nearest
from runner.formatting import is_number
from runner.wording import as_list, listed


@dataclass(frozen=True)
class Allowed:
    """The values that something may take."""

    text: str
    """It completes "NAME must be ..."."""
    holds: Callable[[Any], bool]
    choices: tuple[Any, ...] = ()


def whole(least: int, most: float = math.inf) -> Allowed:
    limit = f" to {most:,}" if most < math.inf else ""
    return Allowed(
        f"a whole number from {least}{limit}",
        lambda value: is_number(value) and isinstance(value, Integral) and least <= value <= most,  # type: ignore[operator]
    )


def number(
    least: float = -math.inf,
    most: float = math.inf,
    *,
    above: float = -math.inf,
    below: float = math.inf,
) -> Allowed:
    """A finite number. `least` and `most` are allowed themselves; `above` and `below` are not."""
    bounds = {"from": least, "above": above, "up to": most, "below": below}
    said = " and ".join(f"{word} {at:g}" for word, at in bounds.items() if math.isfinite(at))
    return Allowed(
        f"a number {said}".replace("and up to", "to").strip(),
        lambda value: is_number(value) and least <= value <= most and above < value < below,
    )


def at_least(least: float) -> Allowed:
    """A limit, which infinity switches off."""
    return Allowed(f"a number from {least:g}", lambda value: is_number(value) and value >= least)


def one_of(*choices: Any) -> Allowed:
    words = (str(choice).lower() if type(choice) is bool else choice for choice in choices)
    return Allowed(
        listed(words, most=12, last="or"),
        lambda value: any(isinstance(value, type(c)) and value == c for c in choices),
        choices,
    )


def list_of(item: Allowed) -> Allowed:
    return Allowed(
        f"a list of {item.text}",
        lambda value: isinstance(value, list | tuple) and all(map(item.holds, value)),
        item.choices,
    )


def some_of(*choices: Any) -> Allowed:
    """One of the choices, or a list of at least one."""
    item = one_of(*choices)
    return Allowed(
        f"one or more of {item.text}",
        lambda value: bool(as_list(value)) and all(map(item.holds, as_list(value))),
        choices,
    )


Count = Annotated[int, whole(1)]
Share = Annotated[float, number(0, 1)]
Positive = Annotated[float, number(above=0)]
NotNegative = Annotated[float, number(0)]

_PLAIN = {
    bool: Allowed("true or false", lambda value: type(value).__name__ == "bool"),  # NumPy's too
    str: Allowed("text", lambda value: isinstance(value, str)),
    NoneType: Allowed("null", lambda value: value is None),
    Mapping: Allowed("a mapping", lambda value: isinstance(value, Mapping)),
}


def require(name: str, value: Any, allowed: Allowed) -> None:
    if not allowed.holds(value):
        words = [choice for choice in allowed.choices if isinstance(choice, str)]
        wrong = [item for item in as_list(value) if isinstance(item, str) and item not in words]
        remedy = nearest(wrong[0], words, list_them=False) if wrong else None
        raise ConfigError(f"{name} must be {allowed.text}, not {value!r}.", remedy)


def check_parameters(made: Any, prefix: str = "") -> None:
    """Raise on the first of an object's constructor parameters that its annotation forbids."""
    for name, allowed in _rules(type(made)).items():  # type: ignore[arg-type]
        require(prefix + name, getattr(made, name), allowed)


@cache
def _hints(kind: type) -> dict[str, Any]:
    hints = get_type_hints(kind.__init__, include_extras=True)  # type: ignore[misc]
    return {name: hint for name, hint in hints.items() if name != "return"}


@cache
def _rules(kind: type) -> dict[str, Allowed]:
    return {name: rule for name, hint in _hints(kind).items() if (rule := _allowed_by(hint))}


def _allowed_by(hint: Any) -> Allowed | None:
    """None for a type that is not checked."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return arguments[1]
    if origin is Literal:
        return one_of(*arguments)
    if origin is tuple and arguments[-1] is Ellipsis:
        return list_of(_allowed_by(arguments[0]) or Allowed("values", lambda value: True))
    if origin not in (Union, UnionType):
        return _PLAIN.get(origin or hint)
    parts = [part for part in map(_allowed_by, arguments) if part]
    if len(parts) < len(arguments):
        return None
    return Allowed(
        ", or ".join(part.text for part in parts),
        lambda value: any(part.holds(value) for part in parts),
        tuple(choice for part in parts for choice in part.choices),
    )


@dataclass(frozen=True, kw_only=True)
class Record:
    """A frozen, typed value for a mapping in a file. It is written back with the keys it had."""

    given: tuple[str, ...] = field(default=(), repr=False, compare=False)

    @classmethod
    def key_names(cls) -> list[str]:
        return [each.name for each in fields(cls) if each.name != "given"]

    @classmethod
    def parse(cls, values: Mapping[str, Any], prefix: str = "") -> Self:
        """Lists become tuples, and mappings become the records that the annotations name."""
        hints, rules, parsed = _hints(cls), _rules(cls), {}  # type: ignore[arg-type]
        require(prefix.rstrip("."), values, _PLAIN[Mapping])
        for key, value in values.items():
            if key not in hints or key == "given":
                raise ConfigError(
                    f'there is no key "{prefix}{key}".', nearest(key, cls.key_names())
                )
            if key in rules:
                require(prefix + key, value, rules[key])
            parsed[key] = _typed(value, hints[key], f"{prefix}{key}.")
        return cls(**parsed, given=tuple(values))

    def updated(self, **changes: Any) -> Self:
        return replace(self, **changes, given=tuple({**self.as_dict(), **changes}))

    def as_dict(self) -> dict[str, Any]:
        """Plain values for the keys that were given, and for any other that is not its default."""
        defaults = {
            each.name: each.default_factory() if callable(each.default_factory) else each.default
            for each in fields(self)
        }
        changed = (key for key in self.key_names() if getattr(self, key) != defaults[key])
        keys = dict.fromkeys([*self.given, *changed])
        return {key: _plain(getattr(self, key)) for key in keys}

    def __reduce__(self) -> Any:
        """A saved model holds the plain mapping, so that later releases may add keys."""
        # Not the bound `parse`: cloudpickle would store its code rather than its name.
        return methodcaller("parse", self.as_dict()), (type(self),)

    def __deepcopy__(self, memo: Any) -> Self:
        return self


def _typed(value: Any, hint: Any, prefix: str) -> Any:
    for kind in get_args(hint) if get_origin(hint) in (Union, UnionType) else [hint]:
        origin, inside = get_origin(kind), get_args(kind)
        if isinstance(value, Mapping) and hasattr(kind, "parse"):
            return kind.parse(value, prefix)
        if isinstance(value, Mapping) and hasattr(kind, "__dataclass_fields__"):
            return kind(**value)
        if isinstance(value, Mapping) and origin is Mapping and hasattr(inside[1], "parse"):
            return {key: inside[1].parse(item, f"{prefix}{key}.") for key, item in value.items()}
        if isinstance(value, list) and origin is tuple:
            return tuple(_typed(item, inside[0], prefix) for item in value)
    return value


def _plain(value: Any) -> Any:
    if hasattr(value, "as_dict"):
        return value.as_dict()
    if is_dataclass(value):
        return _plain(vars(value))
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
