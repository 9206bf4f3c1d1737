"""The `dataset` node of a config, checked and put into one shape."""

import codecs
import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, get_args

from runner.data import names
from runner.data.kinds.cells import spell
from runner.errors import ConfigError, nearest
from runner.spec import Kind, Roles
from runner.tasks import Task

_SEPARATORS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_DECIMALS = {".": ".", ",": ",", "point": ".", "dot": ".", "comma": ","}


@dataclass(frozen=True)
class Options:
    target: str | None = None
    task: Task | None = None
    positive: str | None = None
    columns: tuple[str, ...] | None = None
    drop: tuple[str, ...] = ()
    query: str | None = None
    deduplicate: bool = False
    types: Mapping[str, Kind] = field(default_factory=dict)
    levels: Mapping[str, list[str]] = field(default_factory=dict)
    roles: Roles = Roles()
    missing: tuple[str, ...] = ()
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_format: str | None = None

    @property
    def role_columns(self) -> dict[str, str]:
        """The role of each column that has one."""
        roles = self.roles
        single = {"id": roles.id, "group": roles.group, "time": roles.time, "weight": roles.weight}
        named = {column: role for role, column in single.items() if column}
        return dict.fromkeys(roles.coordinates, "coordinates") | named


def _text(value: Any) -> str | None:
    return None if value is None or value == "" else spell(value)


def _texts(value: Any) -> tuple[str, ...]:
    if value is None:
        return ()
    many = isinstance(value, Collection) and not isinstance(value, str)
    return tuple(dict.fromkeys(spell(item) for item in (value if many else [value])))


def _choice(key: str, value: Any, allowed: Collection[Any]) -> Any:
    if value is not None and value not in list(allowed):
        raise ConfigError(f'dataset.{key} can\'t be "{value}".', nearest(value, allowed))
    return value


def _by_column(key: str, given: Any, entry: str) -> dict[str, Any]:
    """A mapping, or a list of `{column: ..., entry: ...}`, as a mapping."""
    if isinstance(given, Mapping):
        return {spell(column): value for column, value in given.items()}
    items = given if isinstance(given, list | tuple) else [given]
    if not all(isinstance(item, Mapping) and set(item) == {"column", entry} for item in items):
        raise ConfigError(
            f"dataset.{key} can't be {given!r}.",
            f"Give a mapping from column to {entry}, or [{{column: ..., {entry}: ...}}].",
        )
    return {column: item[entry] for item in items for column in _texts(item["column"])}


def _levels(given: Any) -> dict[str, list[str]]:
    if isinstance(given, str | Path):
        try:
            given = json.loads(Path(given).expanduser().read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise ConfigError(f"dataset.levels: can't read {given} as JSON: {error}") from error
    orders = {}
    for column, order in _by_column("levels", given or {}, "order").items():
        levels = [names.tidy(spell(level)) for level in order] if _is_list(order) else []
        if not levels or "" in levels or len(set(levels)) < len(levels):
            raise ConfigError(
                f'dataset.levels for "{column}" must list each level once, not {order!r}.'
            )
        orders[column] = levels
    return orders


def _is_list(value: Any) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | Mapping)


def _encoding(name: str | None) -> str | None:
    try:
        "a".encode(name or "utf-8")
    except (LookupError, ValueError) as error:
        raise ConfigError(
            f'dataset.encoding "{name}" is not a text encoding.', "Try cp1252, latin-1 or utf-16."
        ) from error
    return None if name is None or codecs.lookup(name).name == "utf-8" else name


def _separator(given: str | None) -> str | None:
    separator = given and _SEPARATORS.get(given.lower(), given)
    if separator and (len(separator) > 1 or not separator.isascii() or separator in '"\r\n\0'):
        raise ConfigError(
            f'dataset.separator can\'t be "{given}".',
            "Give one character, or comma, semicolon, tab, pipe or space.",
        )
    return separator


def read_options(config: Mapping[str, Any]) -> Options:
    """Check the values that need no table to be checked."""
    text = {key: _text(config.get(key)) for key in config}.get
    coordinates = _texts(config.get("coordinates"))
    types = _by_column("types", config.get("types") or {}, "type")
    return Options(
        target=text("target"),
        task=_choice("task", text("task"), get_args(Task)),
        positive=text("positive"),
        columns=None if config.get("columns") is None else _texts(config["columns"]),
        drop=_texts(config.get("drop")),
        query=text("query"),
        deduplicate=bool(_choice("deduplicate", config.get("deduplicate"), (True, False))),
        types={name: _choice("types", str(kind), get_args(Kind)) for name, kind in types.items()},
        levels=_levels(config.get("levels")),
        roles=Roles(text("id"), text("group"), text("time"), coordinates, text("weight")),
        missing=tuple(word.strip() for word in _texts(config.get("missing"))),
        sheet=text("sheet"),
        encoding=_encoding(text("encoding")),
        separator=_separator(text("separator")),
        decimal=_DECIMALS.get(_choice("decimal", text("decimal"), _DECIMALS)),
        date_format=text("date_format"),
    )


def resolve(options: Options, columns: Collection[str]) -> Options:
    """The options with each column named as the table names it."""

    def finder(key: str) -> Callable[[str], str]:
        return lambda name: names.find(name, columns, f"dataset.{key}")

    def one(key: str, name: str | None) -> str | None:
        return name and finder(key)(name)

    def many(key: str, given: Collection[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(finder(key), given)))

    roles = options.roles
    resolved = replace(
        options,
        target=one("target", options.target),
        columns=None if options.columns is None else many("columns", options.columns),
        drop=many("drop", options.drop),
        types={finder("types")(name): kind for name, kind in options.types.items()},
        levels={finder("levels")(name): order for name, order in options.levels.items()},
        roles=Roles(
            one("id", roles.id),
            one("group", roles.group),
            one("time", roles.time),
            many("coordinates", roles.coordinates),
            one("weight", roles.weight),
        ),
    )
    _check_conflicts(resolved)
    return resolved


def _check_conflicts(options: Options) -> None:
    target = options.target
    if target in options.role_columns:
        role = options.role_columns[str(target)]
        raise ConfigError(f'"{target}" can\'t be both dataset.target and dataset.{role}.')
    if target in options.drop or options.types.get(str(target)) in ("ignored", "date"):
        raise ConfigError(f'The target "{target}" can\'t be dropped, ignored or a date.')
    for name in options.levels:
        if options.types.get(name, "categorical") not in ("categorical", "ignored"):
            raise ConfigError(
                f'"{name}" has dataset.levels, but dataset.types makes it {options.types[name]}.'
            )
