"""What a run was asked to do, and how that differs from another run, in words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from runner.config.files import read_yaml
from runner.formatting import setting_value
from runner.names import with_names
from runner.object_nodes import inner_changes, is_object
from runner.option import Node
from runner.runs.differences import option_keys, option_name, run_keys
from runner.runs.store import database
from runner.runs.store.code import changed_files
from runner.spec import FORMAT, STEP_GROUPS
from runner.versions import version_changes
from runner.wording import as_list, listed

_SWEEP_KEYS = ("tune", "exclude", "pair", "steps", "blend")
_TOLD_WITH_THE_DATA = ("dataset", "dataset.path", "dataset.target", "dataset.task")
_CHOOSE_COLUMNS = ("dataset.drop", "dataset.columns")
_LONGEST_VALUE = 60


@dataclass(frozen=True, eq=False)
class Setup:
    manifest: Mapping[str, Any]
    keys: Node
    """Every key that bears on a score. A swept one has its values with commas between."""
    given: frozenset[str]
    """The steps' parameters that the user set or swept."""
    definitions: Node
    """The parameters of swept options, as `model.ridge.alpha`."""
    objects: Mapping[str, set[str]]
    """The `_target_` of each class and function that was given as an object, by its own name."""
    data: str
    """The name of its table."""
    single_objects: Node
    """By its key, each step that is one object."""

    @classmethod
    def read(cls, folder: Path, manifest: Mapping[str, Any]) -> Self:
        """From the store, whose JSON is read many times faster than config.yaml."""
        config = None
        if (folder / database.FILE).is_file():
            with database.Store(folder) as store:
                config = store.meta("config") if store.begun else None
        config = config or read_yaml(folder / "config.yaml")
        config = config if manifest["format"] == FORMAT else with_names(config)
        keys = run_keys(config, nulls=True) | {k: setting_value(config.get(k)) for k in _SWEEP_KEYS}
        for group in ("metric", *STEP_GROUPS):
            keys |= _group_keys(group, as_list(config.get(group)))
        swept = config.get("sweep") or {}
        keys |= {key: ",".join(map(_label, as_list(values))) for key, values in swept.items()}
        definitions = {
            key: value
            for group, options in (config.get("options") or {}).items()
            for name, node in options.items()
            for key, value in option_keys(f"{group}.{name}", node).items()
        }
        given = frozenset([*config.get("fixed", ()), *swept])
        objects = defaultdict(set)
        for target in _object_targets(config):
            objects[target.rpartition(".")[2]].add(target)
        return cls(
            manifest,
            keys,
            given,
            definitions,
            dict(objects),
            _data_name(config["dataset"], manifest),
            {
                key: nodes[0]
                for key in STEP_GROUPS
                if len(nodes := as_list(config.get(key))) == 1 and is_object(nodes[0])
                if key not in swept
            },
        )

    def changes_since(self, old: Self) -> list[str]:
        """A phrase for each thing that differs: the data, the columns, the keys and the code."""
        found = [*self._data_changes(old), *self._key_changes(old)]
        code = [each.manifest.get("code", {}) for each in (old, self)]
        redefined = [n for n, now in self.objects.items() if _differ(old.objects.get(n, now), now)]
        if edited := dict.fromkeys([*changed_files(*code), *redefined]):
            found.append(f"edited {listed(edited)}")
        return found + version_changes(old.manifest["versions"], self.manifest["versions"])

    def column_changes(self, old: Self) -> dict[str, list[str]]:
        """The predictors that were `added` and `removed`, and the columns that were `changed`."""
        before, after = old.manifest["data"], self.manifest["data"]
        had, has = (dict.fromkeys(data["predictors"]) for data in (before, after))
        was, now = (data.get("column_digests", {}) for data in (before, after))
        comparable = before["rows"] == after["rows"]
        found = {
            "added": [name for name in has if name not in had],
            "removed": [name for name in had if name not in has],
            "changed": [
                name for name in now if comparable and was.get(name, now[name]) != now[name]
            ],
        }
        return {how: names for how, names in found.items() if names}

    def _is_other_table(self, old: Self) -> bool:
        before, after = old.manifest["data"], self.manifest["data"]
        shared = set(before["predictors"]) & set(after["predictors"])
        return not shared and before["rows"] != after["rows"]

    def _data_changes(self, old: Self) -> Iterator[str]:
        before, after = old.manifest["data"], self.manifest["data"]
        if self._is_other_table(old):
            yield f"other data: {self.data}"
            return
        if self.data != old.data:
            yield _change("data", old.data, self.data)
        for key in ("target", "task"):
            if old.manifest[key] != self.manifest[key]:
                yield _change(key, old.manifest[key], self.manifest[key])
        if before["rows"] != after["rows"]:
            yield f"{after['rows']:,} rows (was {before['rows']:,})"
        columns = self.column_changes(old)
        for how, names in columns.items():
            yield f"{how} {'columns' if names[1:] else 'column'} {listed(names)}"
        unknown = not before.get("column_digests") or not after.get("column_digests")
        same_shape = not columns and before["rows"] == after["rows"]
        if unknown and same_shape and before["sha256"] != after["sha256"]:
            yield "the table's content changed"
        if before["test_rows"] and not columns and before["test_sha256"] != after["test_sha256"]:
            yield "the test file changed"

    def _key_changes(self, old: Self) -> Iterator[str]:
        """A new option's own defaults are no news, and nor is a key that a later release added."""
        told = {*_TOLD_WITH_THE_DATA, *(_CHOOSE_COLUMNS if self.column_changes(old) else ())}
        other_table = self._is_other_table(old)
        for key in self.keys | old.keys:
            was, now, group = old.keys.get(key), self.keys.get(key), key.partition(".")[0]
            if repr(was) == repr(now) or key in told or (other_table and group == "dataset"):
                continue
            if key in self.single_objects and key in old.single_objects:
                for part, *values in inner_changes(
                    key, old.single_objects[key], self.single_objects[key]
                ):
                    yield _change(part, *(v if v is None else _label(v) for v in values))
                continue
            same_option = key == group or old.keys.get(group) == self.keys.get(group)
            known = None not in (was, now) or old.manifest["format"] == self.manifest["format"]
            if key in self.given or (same_option and (known or key in old.given)):
                yield _change(key, was if same_option or key in old.given else None, now)
        for key, now in self.definitions.items():
            if (was := old.definitions.get(key, now)) != now:
                yield _change(key, was, now)


def _object_targets(value: Any) -> Iterator[str]:
    """Code from a notebook is kept under a name that hashes it."""
    if is_object(value) and "_target_" in value:
        yield value["_target_"]
    for item in value.values() if isinstance(value, dict) else value:
        if isinstance(item, dict | list):
            yield from _object_targets(item)


def _differ(old: set[str], new: set[str]) -> bool:
    """Not where one was only added or removed, which the keys tell."""
    return bool(old - new and new - old)


def _group_keys(group: str, nodes: list[Node]) -> Node:
    keys: Node = {group: _label(nodes if len(nodes) > 1 else nodes[0]) if nodes else "none"}
    for node in (node for node in nodes if not is_object(node)):
        for key, value in option_keys(group, node).items():
            keys[key] = f"{keys[key]} and {value}" if key in keys else value
    return keys


def _label(value: Any) -> str:
    """An option that is written out goes by its name, or else by its class. An object's
    text has its parameters too."""
    if isinstance(value, list):
        return f"[{','.join(map(_label, value))}]"
    if isinstance(value, dict) and "_meta_" in value and not is_object(value):
        name = option_name(value)
        return str(value.get("_target_")) if name == "custom" else name
    return str(setting_value(value))


def _data_name(dataset: Node, manifest: Mapping[str, Any]) -> str:
    if dataset.get("sql") or not dataset.get("path"):
        name = option_name(dataset)
        return "query" if name == "file" else name
    is_frame = manifest["data"]["reading"].get("format") == "frame"
    return "DataFrame" if is_frame else Path(dataset["path"]).name


def _change(key: str, was: Any, now: Any) -> str:
    new, old = (
        text if len(text := str(value)) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 3]}..."
        for value in (now, was)
    )
    before = "" if was is None else f" (was {old})" if old != new else " (changed)"
    return f"{key} unset{before}" if now is None else f"{key}={new}{before}"
