"""Settle the keys that belong to a run as a whole: everything but the candidates' steps."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import product
from pathlib import Path
from typing import Any

from runner.config.draft import Draft, gather
from runner.config.files import Folders, merge, nest, select
from runner.config.hydra_values import HydraValues
from runner.config.interpolation import interpolations, resolve
from runner.config.known_as import remedy_for
from runner.config.output_dir import resolved_output_dir
from runner.config.overrides import DELETED
from runner.data.limits import check_candidates
from runner.errors import ConfigError, nearest
from runner.option import Node
from runner.spec import STEP_GROUPS, Interval

_SOURCES = ("path", "url", "sql")


def compose_single(
    overrides: Sequence[str],
    *,
    config_name: str,
    config_dir: str | Path | None = None,
    has_frame: bool = False,
    saved: str | Path | None = None,
) -> Node:
    """One resolved config from the packaged root `config_name`, with a `saved` file over it."""
    draft = gather(
        overrides,
        root=config_name,
        config_name=None if saved is None else str(Path(saved).resolve()),
        config_dir=config_dir,
    )
    for key, values in draft.values.items():
        if isinstance(values, Interval) or len(values) > 1:
            raise ConfigError(f"{key} takes one value here.", f"For a list, write {key}=[a,b].")
    _, settings = next(each_settings(draft, has_frame))
    settings = HydraValues(run_choices(draft, settings), 0, datetime.now()).filled(settings)
    settings["output_dir"] = resolved_output_dir(settings)
    resolved = without_meta(resolve(settings, "", settings))
    return {key: value for key, value in resolved.items() if key in draft.schema}


def without_meta(node: Node) -> Node:
    return {
        key: {k: v for k, v in value.items() if k != "_meta_"} if isinstance(value, dict) else value
        for key, value in node.items()
    }


def group_of(key: str) -> str:
    return key.partition(".")[0]


def run_axes(draft: Draft) -> dict[str, Sequence[Any]]:
    """The run-wide keys that were given, with their values."""
    axes: dict[str, Sequence[Any]] = {}
    count = 1
    for key, values in draft.values.items():
        if group_of(key) in STEP_GROUPS and group_of(key) in draft.schema:
            continue
        if isinstance(values, Interval):
            raise ConfigError(f"{key} can't take an interval: only a step's parameters can.")
        if key == "metric" and len(values) > 1:
            names = ",".join(map(str, values))
            raise ConfigError(
                "one metric ranks the candidates.", f"Report more with metrics=[{names}]."
            )
        axes[key] = values
        count *= len(values)
    check_candidates(count)
    return axes


def each_settings(
    draft: Draft, has_frame: bool, keep: Callable[[Node], bool] | None = None
) -> Iterator[tuple[Node, Node]]:
    """For each combination of the run-wide values: those that vary, and all the settings."""
    axes = run_axes(draft)
    for combination in product(*axes.values()):
        chosen = dict(zip(axes, combination, strict=True))
        varied = {key: value for key, value in chosen.items() if len(axes[key]) > 1}
        if keep is None or keep(varied):
            yield varied, _settings(draft, chosen, has_frame)


def _settings(draft: Draft, chosen: Node, has_frame: bool) -> Node:
    settings = {key: value for key, value in draft.tree.items() if key not in STEP_GROUPS}
    known = dict(draft.schema)
    for group in draft.choices.keys() - set(STEP_GROUPS):
        option, overlay = _option(draft, group, chosen, has_frame)
        known[group] = merge(draft.schema[group], option)
        settings[group] = merge(known[group], overlay)
    for key, value in chosen.items():
        if key not in draft.choices:
            default = select(known, key)
            settings = merge(settings, nest(key, default if value is DELETED else value))
    references = " ".join(interpolations([draft.tree, draft.values]))
    _check_keys(settings, known, references)
    return {key: settings[key] for key in [*draft.schema, *settings] if key in settings}


def _option(draft: Draft, group: str, chosen: Node, has_frame: bool) -> tuple[Node, Node]:
    """The chosen option of a run-wide group, and what the files lay over it."""
    overlay = draft.tree.get(group) or {}
    name = chosen.get(group, draft.choices[group])
    if isinstance(name, dict) and "_target_" in name:
        return merge({"_meta_": {"name": "custom"}}, name), {}
    if isinstance(overlay, str):
        name, overlay = chosen.get(group, overlay), {}
    if not isinstance(overlay, dict) or isinstance(name, list | dict) or name is DELETED:
        raise ConfigError(f"{group} takes one option.", nearest("", draft.library.options(group)))
    inline = overlay.get("_meta_", {}).get("name", overlay.get("name"))
    if inline is not None or "_target_" in overlay:
        moved = group == "dataset" and chosen.keys() & {"dataset.path", "dataset.url"}
        if chosen.get(group, inline) == inline and not (moved and _is_built_in(overlay)):
            return merge({"_meta_": {"name": inline or "custom"}}, overlay), {}
        overlay = {}
    if group == "dataset":
        name = _dataset_name(draft, name, chosen, overlay, has_frame)
    return draft.library.option(group, name), overlay


def _dataset_name(draft: Draft, name: Any, chosen: Node, overlay: Node, has_frame: bool) -> Any:
    """A built-in table gives way to the user's. An option of their own keeps its settings."""
    sources = (chosen.get(f"dataset.{key}", overlay.get(key)) for key in _SOURCES)
    if not has_frame and not any(source and source is not DELETED for source in sources):
        return name
    option = draft.library.option("dataset", name)
    if _is_built_in(option):
        if "dataset" in chosen:
            raise ConfigError(
                f"dataset={name} is built in, so it can't also be read from your table."
            )
        return "file"
    for key in _SOURCES:
        laid_over = overlay.get(key) and f"dataset.{key}" not in chosen
        if "dataset" in draft.given and laid_over and option.get(key) not in (None, overlay[key]):
            raise ConfigError(
                f"dataset={name} has its own {key}, but the config sets dataset.{key} too.",
                f"Give dataset.{key} on the command line, or take it out of the config.",
            )
    return name


def _is_built_in(dataset: Node) -> bool:
    packaged = Folders().options("dataset")
    named = dataset.get("name") in packaged and dataset["name"] != "file"
    return named and not any(dataset.get(key) for key in _SOURCES)


def run_choices(draft: Draft, settings: Node) -> Node:
    """The option that a run has for each run-wide group, and for `experiment`."""
    groups = draft.choices.keys() - set(STEP_GROUPS)
    return draft.added | {group: select(settings, f"{group}._meta_.name") for group in groups}


def _check_keys(settings: Node, known: Node, references: str) -> None:
    """Refuse a key that nothing reads. A root key of the user's own may feed an interpolation."""
    names = [*known, *(f"{a}.{b}" for a in known if isinstance(known[a], dict) for b in known[a])]
    names = [name for name in names if not name.endswith("_")]
    for key, value in settings.items():
        if key not in known:
            if "${" + key in references:
                continue
            typed = f"{key}.{next(iter(value))}" if isinstance(value, dict) and value else key
            raise ConfigError(f'there is no key "{typed}".', remedy_for(typed, names, list(known)))
        if not isinstance(known[key], dict) or not known[key]:
            if isinstance(value, dict) and isinstance(known[key], bool | int | float | str):
                raise ConfigError(f"{key} takes a plain value, and has no keys under it.")
            continue
        if not isinstance(value, dict):
            raise ConfigError(f"{key} has keys under it.", nearest("", known[key]))
        if unknown := value.keys() - known[key].keys():
            name = min(unknown)
            owner = known[key].get("_meta_", {}).get("name")
            where = f" in {key}={owner}" if owner else ""
            inner = value[name] if isinstance(value[name], dict) else {}
            beside = [item for item in known[key] if not item.endswith("_")]
            remedy = remedy_for(".".join([key, name, *inner][:3]), names, beside)
            raise ConfigError(f'there is no key "{key}.{name}"{where}.', remedy)
