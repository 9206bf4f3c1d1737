"""Read config files, and find the options of each group. Nothing here imports Hydra."""

from collections.abc import Iterator, Mapping
from importlib import resources
from pathlib import Path
from typing import Any

import yaml

from runner.config.nesting import check_depth, check_yaml
from runner.config.text_keys import holds_text
from runner.errors import ConfigError, nearest
from runner.names import with_names
from runner.object_nodes import MARK
from runner.option import Node, upgraded
from runner.spec import YAML_EXPONENT

FILE_KEYS = ("dataset.path", "dataset.levels", "validation.path", "holdout")
PACKAGED = Path(str(resources.files("runner.conf")))


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Reads values as OmegaConf does: 1e-3 is a number, and a date is text."""


_Loader.add_implicit_resolver(*YAML_EXPONENT)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


def read_yaml(path: Path, package: str = "") -> Node:
    """The mapping in a config file, whose keys will lie under `package`."""
    try:
        check_file(path)
        loader = _Loader(path.read_text(encoding="utf-8-sig"))
        root = loader.get_single_node()
        content = {} if root is None else _construct(loader, root, package)
    except (OSError, UnicodeDecodeError, yaml.YAMLError) as error:
        raise ConfigError(f"can't read the config {path}: {error}") from error
    if not isinstance(content, dict):
        raise ConfigError(f"{path} is not a config: it must hold keys and values.")
    return with_names(content)


def check_file(path: Path) -> None:
    if not path.is_relative_to(PACKAGED):
        check_yaml(yaml.parse(path.read_text(encoding="utf-8-sig"), _Loader), f"the config {path}")


def read_saved(path: Path) -> Node:
    """A config file. In a saved one, a relative path is that of a file saved beside it."""
    config = read_yaml(path)
    return anchored(upgraded(config), path.parent) if "format" in config else config


def anchored(config: Node, folder: Path) -> Node:
    """With every file that it names made absolute, from `folder`."""
    for key in FILE_KEYS:
        if isinstance(path := select(config, key), str):
            config = merge(config, nest(key, str((folder / Path(path).expanduser()).resolve())))
    return config


def select(node: Any, key: str) -> Any:
    for part in key.split("."):
        node = node.get(part) if isinstance(node, Mapping) else None
    return node


def flatten(node: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in node.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _construct(loader: _Loader, node: yaml.Node, key: str) -> Any:
    if isinstance(node, yaml.SequenceNode):
        return [_construct(loader, item, key) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        names = [name.value for name, _ in node.value if isinstance(name, yaml.ScalarNode)]
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise yaml.YAMLError(f'the key "{twice}" is given twice.')
        if MARK in names:  # whose values have their types, under any key
            return loader.construct_object(node, deep=True)
        loader.flatten_mapping(node)
        # An alias may bring this node here again, when a key that overrode a merged one is no twin.
        node.value = list({str(pair[0].value): pair for pair in node.value}.values())
        return {
            _construct(loader, name, key): _construct(
                loader, item, f"{key}.{name.value}".strip(".")
            )
            for name, item in node.value
        }
    if holds_text(key) and not node.tag.endswith(":null"):
        return node.value
    return loader.construct_object(node)


def merge(base: Any, over: Any) -> Any:
    """`over` on top of `base`: mappings are merged, and anything else is replaced."""
    if not (isinstance(base, Mapping) and isinstance(over, Mapping)):
        return over
    return {**base, **{key: merge(base.get(key), value) for key, value in over.items()}}


def nest(key: str, value: Any) -> Any:
    """`a.b`, 1 as {a: {b: 1}}."""
    check_depth(key.count("."), f"the key {key[:60]}")
    for part in reversed(key.split(".") if key else []):
        value = {part: value}
    return value


class Folders:
    """The config folders in the order of search: the user's own, then the packaged one."""

    def __init__(self, config_dir: str | Path | None = None) -> None:
        self.paths = [PACKAGED]
        if config_dir is not None:
            if not Path(config_dir).expanduser().is_dir():
                raise ConfigError(f'the config folder "{config_dir}" does not exist.')
            self.paths.insert(0, Path(config_dir).expanduser().resolve())

    def groups(self) -> list[str]:
        return sorted({file.parent.name for root in self.paths for file in root.glob("*/*.yaml")})

    def options(self, group: str) -> list[str]:
        files = (file for root in self.paths for file in (root / group).glob("*.yaml"))
        return sorted({file.stem for file in files})

    def find(self, name: str) -> Path | None:
        """The file of a config such as `model/ridge`."""
        files = (root / f"{name.removesuffix('.yaml')}.yaml" for root in self.paths)
        return next((file for file in files if file.is_file()), None)

    def option_file(self, group: str, name: str) -> Path:
        if name not in self.options(group):
            raise ConfigError(
                f'{group} has no option "{name}".', nearest(name, self.options(group))
            )
        file = self.find(f"{group}/{name}")
        assert file is not None
        return file


def packaged_root(folders: Folders, root: str) -> tuple[Node, Node]:
    """Its keys, and its option for each group. A user's own root needs only what differs."""
    folder = folders.paths[-1]
    schema, choices = read_yaml(folder / f"{root}.yaml"), {}
    for entry in schema.pop("defaults", []):
        if isinstance(entry, dict):
            schema = merge({group: {} for group in entry}, schema)
            choices.update(entry)
        elif entry != "_self_":
            schema = merge(read_yaml(folder / f"{entry}.yaml"), schema)
    return schema, choices
