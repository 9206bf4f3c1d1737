"""Resolve defaults lists with Hydra, and load each option once."""

import re
import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

# The compose API would merge an experiment's values into one option, where a sweep needs them
# apart, and it sets global state in a program that may use Hydra itself. Its loader does neither.
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import ConfigRepository
from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from runner.config.files import Folders, check_file, merge, nest, read_yaml
from runner.errors import ConfigError, nearest
from runner.option import Node

_PACKAGE_HEADER = re.compile(r"\A(\s*#.*\n)*?\s*#\s*@package\s")


class Layer(NamedTuple):
    """One file of a defaults list."""

    name: str
    package: str
    content: Node
    parent: str | None = None
    """The file whose defaults list names it."""


class _CheckedFiles(ConfigRepository):
    """Hydra reads a defaults list's files before we do, and would expand any alias."""

    folders: Folders

    def load_config(self, config_path: str) -> Any:
        if file := self.folders.find(config_path):
            check_file(file)
        return super().load_config(config_path)


class Library:
    """The options within reach: those saved with a config first, then the config folders."""

    def __init__(self, config_dir: str | Path | None = None) -> None:
        self.folders = Folders(config_dir)
        self.saved: dict[str, dict[str, Node]] = {}
        self.used: dict[str, dict[str, Node]] = {}

    def options(self, group: str) -> list[str]:
        return sorted({*self.folders.options(group), *self.saved.get(group, ())})

    def option(self, group: str, name: Any) -> Node:
        """An option's definition. Its `_meta_.name` remembers what it was called."""
        name = "none" if name is None else str(name)
        used = self.used.setdefault(group, {})
        if name not in used:
            node = self.saved.get(group, {}).get(name) or self._read_option(group, name)
            used[name] = merge(node, {"_meta_": {"name": name}})
        return used[name]

    def _read_option(self, group: str, name: str) -> Node:
        unknown = self.folders.find(f"{group}/{name}") is None
        if unknown and (remedy := _scikit_remedy(group, name, self.options(group))):
            raise ConfigError(f'{group} has no option "{name}".', remedy)
        file = self.folders.option_file(group, name)
        node = read_yaml(file, group)
        if "defaults" not in node and not _PACKAGE_HEADER.match(file.read_text("utf-8-sig")):
            return node
        tree: Node = {group: {}}
        for layer in self.layers(f"{group}/{name}"):
            tree = merge(tree, nest(layer.package, layer.content))
        if outside := tree.keys() - {group}:
            raise ConfigError(
                f'{file} sets "{min(outside)}", but an option can set only the keys of its group.',
                "Put the rest in a file under experiment/, and add +experiment=NAME.",
            )
        return tree[group]

    def layers(self, config_name: str, choices: Sequence[str] = ()) -> list[Layer]:
        """The files that make up a config, in the order in which Hydra would merge them."""
        if self.folders.find(config_name) is None:
            known = [file.stem for root in self.folders.paths for file in root.glob("[!_]*.yaml")]
            raise ConfigError(f'there is no config "{config_name}".', nearest(config_name, known))
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # Hydra's notes on its own earlier versions
                found = self._loader.compute_defaults_list(config_name, list(choices), RunMode.RUN)
        except RecursionError:
            raise ConfigError("a config is too deep, or its defaults hold itself.") from None
        except (HydraException, OmegaConfBaseException, YAMLError, ValueError) as error:
            cause = str(error).split("Config search path")[0].strip()
            raise ConfigError(f"can't compose the config: {cause}") from error
        for key, choice in found.overrides.known_choices.items():
            if key in ("hydra/launcher", "hydra/sweeper") and choice != "basic":
                raise unserved(key)
        files = ((entry, self.folders.find(str(entry.config_path))) for entry in found.defaults)
        return [_layer(entry, file) for entry, file in files if file is not None]

    @cached_property
    def _loader(self) -> ConfigLoaderImpl:
        Plugins.instance()  # registers the file:// and pkg:// sources
        path = ConfigSearchPathImpl()
        path.append("hydra", "pkg://hydra.conf")
        for folder in self.folders.paths:
            path.append("runner", f"file://{folder}")
        path.append("schema", "structured://")
        loader, files = ConfigLoaderImpl(path), _CheckedFiles(path)
        loader.repository, files.folders = files, self.folders
        return loader


def _scikit_remedy(group: str, name: str, known: Sequence[str]) -> str | None:
    """For a value that scikit-learn would take, as `cv` or as `scoring`."""
    if group == "validation" and name.isdecimal():
        return f"Try validation.folds={name}. In Python, cv={name} gives scikit-learn's own folds."
    if group == "metric":
        from sklearn.metrics import get_scorer_names

        if name in get_scorer_names():
            ours = nearest(name, known, list_them=False) or "See runner list metric."
            return f'{ours} In Python, scoring="{name}" takes scikit-learn\'s name.'
    return None


def _layer(entry: Any, file: Path) -> Layer:
    content = read_yaml(file, entry.package)
    content.pop("defaults", None)
    return Layer(entry.config_path, entry.package, content, entry.parent)


_OURS: Mapping[str, str] = {
    "launcher": "Use executor=local (all cores, the default) or executor=dask.",
    "subdir": "Name each run's folder in output_dir, as in 'output_dir=runs/seed${seed}'.",
    "searchpath": "Use --config-dir.",
    "sweeper": "Use search=grid, search=random, search=race, search=halving or search=optuna.",
}


def unserved(key: str) -> ConfigError:
    """The refusal of a Hydra feature that has no effect here."""
    served = "Under hydra, only run.dir, sweep.dir, mode and sweeper.params have an effect."
    remedy = next((text for word, text in _OURS.items() if word in key), served)
    return ConfigError(f"{key} is not supported.", remedy)
