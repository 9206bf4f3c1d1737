"""Gather the config files and the overrides into one draft, with no option merged in yet."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from runner.config.files import flatten, merge, nest, packaged_root, read_saved, read_yaml, select
from runner.config.library import Layer, Library, unserved
from runner.config.overrides import DELETED, parse_overrides, parse_values
from runner.errors import ConfigError
from runner.option import Meta, Node
from runner.spec import FORMAT, STEP_GROUPS, Interval, Values


@dataclass
class Draft:
    library: Library
    schema: Node = field(default_factory=dict)
    """The packaged root config: the keys that exist."""
    tree: Node = field(default_factory=dict)
    """Root keys; and for each group, what files lay over whichever option is chosen."""
    choices: dict[str, Any] = field(default_factory=dict)
    """The option that the files choose for each group."""
    values: dict[str, Values] = field(default_factory=dict)
    """The overrides, over `hydra.sweeper.params`."""
    given: frozenset[str] = frozenset()
    """The keys among them that came from the command line."""
    added: dict[str, str] = field(default_factory=dict)
    """The option of `experiment`, and of each group of the user's own."""
    files: list[Layer] = field(default_factory=list)
    """Those laid over the packaged root, in order, but for the groups' options."""
    from_files: dict[str, Values] = field(default_factory=dict)
    """`values` before the command line's."""
    saved_rules: Node = field(default_factory=dict)
    """`exclude` and `pair` of a saved config."""


def gather(
    overrides: Sequence[str],
    *,
    root: str = "config",
    config_name: str | Node | None = None,
    config_dir: str | Path | None = None,
    multirun: bool = True,
) -> Draft:
    """`config_name` is a config in the folders, the path of a YAML file, or a saved config."""
    draft = Draft(Library(config_dir))
    library = draft.library
    given = parse_overrides(overrides, library.options)
    draft.schema, draft.choices = packaged_root(library.folders, root)
    for key in given:
        if "@" in key:
            raise ConfigError(
                f"{key} is not supported: an override can't name a package.",
                "Put it in the defaults list of an option's file, as /model/tree@estimator. "
                "Our own ensembles take a model's name, as model.estimator=tree.",
            )
    added = _added_configs(given, library, draft.schema)
    if isinstance(config_name, dict):
        _lay_file(draft, dict(config_name), "the saved config", root, added)
    elif config_name is not None and (file := _standalone(config_name, library)):
        _lay_file(draft, read_saved(file), str(file), root, added)
    elif config_name in (None, root):
        # A sweep's packaged root is in the draft already, and Hydra's loader is slow to start.
        if config_dir is not None or root != "config":
            _lay(draft, library.layers(root, added))
        else:
            draft.files.append(Layer(root, "", {}))
            _lay_packaged_experiments(draft, root, added)
    else:
        _lay(draft, library.layers(root))
        _lay(draft, library.layers(str(config_name), added))
    draft.tree = merge(
        {k: v for k, v in draft.schema.items() if k not in draft.choices}, draft.tree
    )
    multirun = _take_hydra_keys(draft, given, multirun)
    for key, values in given.items():
        if not multirun and (isinstance(values, Interval) or len(values) > 1):
            raise ConfigError(
                f"{key} has several values, but this is not a sweep.",
                f"Add -m to sweep it, or write {key}=[a,b] for one list.",
            )
    draft.from_files = dict(draft.values)
    draft.values.update(given)
    draft.given = frozenset(given)
    return draft


def _lay_packaged_experiments(draft: Draft, root: str, added: list[str]) -> None:
    """Each is a file of root keys, whose defaults list only chooses options."""
    for group, names in (line.strip("+]").split("=[") for line in added):
        for name in names.split(","):
            content = read_yaml(draft.library.folders.option_file(group, name))
            for entry in content.pop("defaults", ()):
                draft.choices |= {key.removeprefix("override /"): entry[key] for key in entry}
            _lay(draft, [Layer(f"{group}/{name}", "", content, root)])


def _added_configs(given: dict[str, Values], library: Library, schema: Node) -> list[str]:
    """Take out the choices that only Hydra can apply: experiments, and the user's own groups."""
    lines = []
    for key in [key for key in given if key not in schema and library.folders.options(key)]:
        values = given.pop(key)
        if isinstance(values, Interval) or len(values) > 1:
            raise ConfigError(f"{key} can't be swept.", "Run each, then use runner compare.")
        names = values[0] if isinstance(values[0], list) else [values[0]]
        for name in names:
            library.folders.option_file(key, str(name))
        lines.append(f"+{key}=[{','.join(map(str, names))}]")
    return lines


def _standalone(config_name: str, library: Library) -> Path | None:
    """The file, if Hydra needn't compose it: a saved config, or one outside the folders."""
    found = None if Path(config_name).is_absolute() else library.folders.find(config_name)
    if found is not None:
        return found if "format" in read_yaml(found) else None
    return Path(config_name) if Path(config_name).is_file() else None


def _lay_file(draft: Draft, content: Node, file: str, root: str, added: list[str]) -> None:
    if "format" not in content or added:
        _lay(draft, draft.library.layers(root, added))
    else:
        draft.choices |= dict.fromkeys(draft.choices.keys() & set(STEP_GROUPS), "none")
    for entry in content.pop("defaults", []):
        if entry == "_self_" or entry == root:
            continue
        pairs = entry.items() if isinstance(entry, dict) else [(entry, None)]
        for key, name in pairs:
            group = key.removeprefix("override").strip(" /")
            if group not in draft.choices:
                raise ConfigError(
                    f'{file} has "{key}" in its defaults list, which needs its config folder.',
                    "Run it with --config-dir and --config-name.",
                )
            draft.choices[group] = name
    _lay(draft, [Layer(file, "", content)])


def _lay(draft: Draft, layers: Sequence[Layer]) -> None:
    chosen: dict[str, list[str]] = {}
    for layer in _outside_options(layers, draft.schema):
        group, _, name = layer.name.partition("/")
        if _is_option(layer, draft.schema):
            chosen.setdefault(group, []).append(name)
        elif layer.name != "_dataset":
            if name and group not in draft.schema and layer.parent:
                draft.added[group] = name
            draft.files.append(layer)
            content = _take_saved(draft, dict(layer.content), layer.name)
            draft.tree = merge(draft.tree, nest(layer.package, content))
    for group, names in chosen.items():
        draft.choices[group] = names[0] if len(names) == 1 else names


def _is_option(layer: Layer, schema: Node) -> bool:
    group, _, name = layer.name.partition("/")
    return bool(name) and group in schema and layer.package == group


def _outside_options(layers: Sequence[Layer], schema: Node) -> list[Layer]:
    """Without the files of an option's own defaults list: they come and go with that option."""
    inside = {layer.name for layer in layers if _is_option(layer, schema)}
    while more := {layer.name for layer in layers if layer.parent in inside} - inside:
        inside |= more
    return [layer for layer in layers if layer.parent not in inside]


def _take_saved(draft: Draft, content: Node, name: str) -> Node:
    """Read what a saved config adds: its format, its sweep and the options it was run with."""
    Meta.parse(content.pop("_meta_", None) or {})
    if "format" in content:
        draft.saved_rules = {key: content.pop(key, None) for key in ("exclude", "pair")}
    version = content.pop("format", FORMAT)
    if not isinstance(version, int) or version > FORMAT:
        raise ConfigError(
            f"{name} has format {version}; this release reads up to {FORMAT}.",
            "Upgrade tabular-runner.",
        )
    draft.library.saved = merge(draft.library.saved, content.pop("options", None) or {})
    draft.values.update({key: [select(content, key)] for key in content.pop("fixed", ())})
    for key, values in (content.pop("sweep", None) or {}).items():
        listed = isinstance(values, list)
        draft.values[key] = (
            values if listed else parse_values(key, str(values), draft.library.options)
        )
    return content


def _take_hydra_keys(draft: Draft, given: dict[str, Values], multirun: bool) -> bool:
    """Turn the keys of Hydra's own that we serve into ours, and refuse the rest."""
    node = draft.tree.pop("hydra", None) or {}
    for key in [key for key in given if key.startswith(("hydra.", "hydra/"))]:
        values = given.pop(key)
        if "/" in key or isinstance(values, Interval) or values[0] is DELETED:
            raise unserved(key)
        swept = key.startswith("hydra.sweeper.params.")
        node = merge(node, nest(key.removeprefix("hydra."), list(values) if swept else values[0]))
        if key in ("hydra.run.dir", "hydra.sweep.dir"):
            given.setdefault("output_dir", values)
    keys = dict(flatten(node))
    multirun |= str(keys.pop("mode", "")).upper() == "MULTIRUN"
    folders = [keys.pop(key, None) for key in ("run.dir", "sweep.dir")]
    draft.tree["output_dir"] = (
        draft.tree.get("output_dir") or folders[multirun] or folders[not multirun]
    )
    for key, text in keys.items():
        if not key.startswith("sweeper.params."):
            raise unserved(f"hydra.{key}")
        key = key.removeprefix("sweeper.params.").lstrip("+")
        text = "null" if text is None else text
        listed = isinstance(text, list)
        draft.values[key] = text if listed else parse_values(key, str(text), draft.library.options)
    return multirun
