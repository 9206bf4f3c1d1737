"""Complete an override from the config files alone: it imports no class, and not Hydra."""

import re
from collections.abc import Iterator, Mapping

from runner.config.files import Folders, flatten, merge, packaged_root, read_yaml, select
from runner.option import Node

_LAST_VALUE = re.compile(r"(?P<head>.*[=,\[])(?P<start>[^=,\[]*)")


def completions(word: str, given: Mapping[str, str], folders: Folders, root: str) -> list[str]:
    """The overrides that start with `word`. `given` holds the others on the line."""
    schema, choices = packaged_root(folders, root)
    prefix = word[: len(word) - len(word.lstrip("+~"))]
    key, equals, _ = word.removeprefix(prefix).partition("=")
    if equals:
        head = _LAST_VALUE.fullmatch(word)["head"]  # type: ignore[index]
        found = [head + value for value in _values(key, schema, folders)]
    elif "." in key:
        group = key.partition(".")[0]
        names = re.findall(r"[\w-]+", given.get(group, choices.get(group, "")))
        found = [f"{prefix}{name}=" for name in _keys_under(group, names, schema, folders)]
    else:
        found = [prefix + name for name in _root_keys(schema, choices, folders, root)]
    return sorted({each for each in found if each.startswith(word)})


def _root_keys(schema: Node, choices: Node, folders: Folders, root: str) -> Iterator[str]:
    own = {file.parent.name for path in folders.paths[:-1] for file in path.glob("*/*.yaml")}
    for group in {*choices, *own, *(["experiment"] if root == "config" else [])}:
        yield f"{group}="
    for key, value in schema.items():
        yield f"{key}." if isinstance(value, dict) else f"{key}="


def _values(key: str, schema: Node, folders: Folders) -> list[str]:
    if isinstance(select(schema, key), bool):
        return ["true", "false"]
    return folders.options("metric" if key == "metrics" else key)


def _keys_under(group: str, names: list[str], schema: Node, folders: Folders) -> Iterator[str]:
    """Those that the chosen options' files set or tune."""
    node = schema.get(group)
    if not isinstance(node, dict):
        return
    for file in filter(None, (folders.find(f"{group}/{name}") for name in names)):
        option = read_yaml(file, group)
        option.pop("defaults", None)
        node = merge(node, dict.fromkeys(select(option, "_meta_.space") or ()) | option)
    yield from (key for key, _ in flatten(node, f"{group}.") if "._" not in key)
