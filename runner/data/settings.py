"""The `dataset` node of a config, checked and put into one shape."""

import codecs
import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, get_args

from runner.data import names
from runner.data.cells import spell
from runner.errors import ConfigError
from runner.parameters import check_parameters, one_of, require
from runner.spec import Kind, Roles, column_sets
from runner.tasks import Task
from runner.wording import as_list

_SEPARATORS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_DECIMALS = {".": ".", ",": ",", "point": ".", "dot": ".", "comma": ","}


@dataclass(frozen=True)
class DatasetSettings:
    """The keys that docs/reading.md describes."""

    target: str | None = None
    task: Task | None = None
    positive: str | None = None
    class_order: Literal["sorted"] | None = None
    columns: tuple[str, ...] | None = None
    drop: tuple[str, ...] = ()
    query: str | None = None
    deduplicate: bool = False
    types: Mapping[str, Kind] = field(default_factory=dict)
    levels: Mapping[str, list[str]] = field(default_factory=dict)
    roles: Roles = Roles()
    missing: tuple[str, ...] = ()
    missing_by_column: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    not_missing: tuple[str, ...] = ()
    header: bool | None = None
    names: tuple[str, ...] = ()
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
    return tuple(dict.fromkeys(map(spell, as_list(value))))


def _in_any_set(given: Any) -> tuple[str, ...] | None:
    """A sweep over column sets reads each column that some set keeps."""
    sets = column_sets(given) or [given]
    return None if None in sets else _texts([name for each in sets for name in as_list(each)])


def _in_every_set(given: Any) -> tuple[str, ...]:
    first, *others = map(_texts, column_sets(given) or [given])
    return tuple(name for name in first if all(names.matches(name, each) for each in others))


def _by_column(key: str, given: Any, entry: str) -> dict[str, Any]:
    """A mapping, or a list of `{column: ..., entry: ...}`, as a mapping."""
    if isinstance(given, Mapping):
        return {spell(column): value for column, value in given.items()}
    items = as_list(given)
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
        except (OSError, ValueError, RecursionError) as error:
            raise ConfigError(f"dataset.levels: can't read {given} as JSON: {error}") from error
    orders = {}
    for column, order in _by_column("levels", given or {}, "order").items():
        levels = [names.tidy(spell(level)) for level in as_list(order)]
        if (
            not isinstance(order, list | tuple)
            or not levels
            or "" in levels
            or len(set(levels)) < len(levels)
        ):
            raise ConfigError(
                f'dataset.levels for "{column}" must list each level once, not {order!r}.'
            )
        orders[column] = levels
    return orders


def _missing(given: Any) -> tuple[tuple[str, ...], dict[str, tuple[str, ...]]]:
    """The words for a missing value in any column, and those in one column only."""
    anywhere, by_column = [], dict[str, tuple[str, ...]]()
    for item in as_list(given):
        if not isinstance(item, Mapping):
            anywhere.append(item)
            continue
        entries = [item] if set(item) == {"column", "values"} else item
        for column, words in _by_column("missing", entries, "values").items():
            by_column[column] = (*by_column.get(column, ()), *_words(words))
    return _words(anywhere), by_column


def _words(given: Any) -> tuple[str, ...]:
    return tuple(word.strip() for word in _texts(given))


def _names(given: Any) -> tuple[str, ...]:
    chosen = tuple(names.tidy(spell(name)) for name in as_list(given))
    if "" in chosen or len(set(chosen)) < len(chosen):
        raise ConfigError(f"dataset.names must give each column a name of its own, not {given!r}.")
    return chosen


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


def parse_settings(config: Mapping[str, Any]) -> DatasetSettings:
    """Check the values that need no table to be checked."""
    text = {key: _text(config.get(key)) for key in config}.get
    coordinates = _texts(config.get("coordinates"))
    if decimal := text("decimal"):
        require("dataset.decimal", decimal, one_of(*_DECIMALS))
    types = _by_column("types", config.get("types") or {}, "type")
    for kind in types.values():
        require("dataset.types", kind, one_of(*get_args(Kind)))
    missing, missing_by_column = _missing(config.get("missing"))
    settings = DatasetSettings(
        target=text("target"),
        task=config.get("task") or None,
        positive=text("positive"),
        class_order=config.get("class_order"),
        columns=_in_any_set(config.get("columns")),
        drop=_in_every_set(config.get("drop")),
        query=text("query"),
        deduplicate=config.get("deduplicate") or False,
        types=types,
        levels=_levels(config.get("levels")),
        roles=Roles(text("id"), text("group"), text("time"), coordinates, text("weight")),
        missing=missing,
        missing_by_column=missing_by_column,
        not_missing=_words(config.get("not_missing")),
        header=config.get("header"),
        names=_names(config.get("names")),
        sheet=text("sheet"),
        encoding=_encoding(text("encoding")),
        separator=_separator(text("separator")),
        decimal=_DECIMALS.get(decimal or ""),
        date_format=text("date_format"),
    )
    check_parameters(settings, "dataset.")
    if settings.header and settings.names:
        raise ConfigError(
            "dataset.names is for a file without a header, so dataset.header can't be true.",
            "Use the header's own names, or change them in the file.",
        )
    return settings


def resolve(settings: DatasetSettings, columns: Collection[str]) -> DatasetSettings:
    """The settings with each column named as the table names it."""

    def find(key: str, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {find(key, name): entry for name, entry in value.items()}
        if isinstance(value, tuple):
            return tuple(dict.fromkeys(find(key, name) for name in value))
        return value and names.find(value, columns, f"dataset.{key}")

    keys = ("target", "columns", "drop", "types", "levels")
    found = {key: find(key, getattr(settings, key)) for key in keys}
    found["missing_by_column"] = find("missing", settings.missing_by_column)
    roles = Roles(**{role: find(role, name) for role, name in vars(settings.roles).items()})
    resolved = replace(settings, **found, roles=roles)
    _check_conflicts(resolved)
    return resolved


def _check_conflicts(settings: DatasetSettings) -> None:
    target = settings.target
    if target in settings.role_columns:
        role = settings.role_columns[str(target)]
        raise ConfigError(f'"{target}" can\'t be both dataset.target and dataset.{role}.')
    if target in settings.drop or settings.types.get(str(target)) in ("ignored", "date"):
        raise ConfigError(f'The target "{target}" can\'t be dropped, ignored or a date.')
    for name in settings.levels:
        if settings.types.get(name, "categorical") not in ("categorical", "ignored"):
            raise ConfigError(
                f'"{name}" has dataset.levels, but dataset.types makes it {settings.types[name]}.'
            )
