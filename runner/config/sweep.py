"""A sweep: the run-wide settings, each step group's options, and the parameters' values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from math import prod
from pathlib import Path
from typing import Any

from runner.config.column_sets import swept_sets
from runner.config.compose import each_settings, group_of, run_axes, run_choices
from runner.config.draft import Draft, gather
from runner.config.files import merge, nest, select
from runner.config.hydra_values import SWEPT, HydraValues
from runner.config.interpolation import PENDING, interpolations, resolve
from runner.config.labels import details
from runner.config.library import Library
from runner.config.output_dir import resolved_output_dir
from runner.config.overrides import DELETED
from runner.config.rules import Rules, check_run_keys, run_values, take_rules
from runner.config.settings import Settings
from runner.errors import ConfigError
from runner.object_nodes import is_object
from runner.option import Node, Option
from runner.passwords import URL_KEYS, hide_passwords
from runner.spec import STEP_GROUPS, Interval, Values
from runner.tasks import TASKS

AS_DEFINED = "_as_defined_"
"""Among a parameter's values: whatever each option has for it."""


@dataclass(frozen=True, eq=False)
class Choice:
    """One value of a step group: an option, or a list of them."""

    value: Any
    """As it was written: a name, or a list of names and `{use: name, ...}` mappings."""
    options: tuple[Option, ...]
    added: tuple[frozenset[str], ...]
    """For each option, the keys that were written beside its `use`."""
    details: tuple[str, ...] = ()
    """For each option, what tells it from another value of the same name."""

    @property
    def nodes(self) -> list[Node]:
        return [option.node for option in self.options]

    @property
    def name(self) -> str:
        return self._joined([option.name for option in self.options])

    @property
    def label(self) -> str:
        texts = self.details or [""] * len(self.options)
        return self._joined([o.name + text for o, text in zip(self.options, texts, strict=True)])

    def _joined(self, names: list[str]) -> str:
        return f"[{','.join(names)}]" if isinstance(self.value, list) else names[0]


@dataclass(frozen=True, eq=False)
class Sweep:
    settings: Settings
    root: Node
    """The run-wide keys, as a saved config holds them."""
    choices: dict[str, list[Choice]]
    params: dict[str, Values]
    """`group.parameter` to its values. Each applies to the options that have it."""
    optional: frozenset[str]
    """Parameters that a file set for options which the command line has since replaced."""
    order: tuple[str, ...]
    """The keys that were given, as they were given."""
    varied: Node
    """The run-wide keys that set this sweep apart from the others of the same command."""
    library: Library
    rules: Rules = Rules()
    """`exclude` and `pair`, for this run."""
    runs_left_out: int = 0
    """How many of the command's runs they leave out."""

    @property
    def urls(self) -> dict[str, str]:
        """By key, those that may hold a password."""
        return {key: url for key in URL_KEYS if isinstance(url := select(self.root, key), str)}

    @property
    def raw_models(self) -> list[bool]:
        """For each model, whether it takes the table's own columns."""
        return [choice.options[0].meta.input == "raw" for choice in self.choices["model"]]

    def each_node(self, group: str) -> Iterator[Node]:
        """The steps of a group, as often as it takes to show each value that is laid over them."""
        own = {k: v for k, v in self.params.items() if group_of(k) == group}
        listed = {k.partition(".")[2]: v for k, v in own.items() if not isinstance(v, Interval)}
        for node in (node for choice in self.choices[group] for node in choice.nodes):
            for at in range(max(map(len, listed.values()), default=1)):
                laid = node
                for name, values in listed.items():
                    laid = set_parameter(laid, name, values[at % len(values)])
                yield laid

    def without_password(self) -> "Sweep":
        """With *** for the passwords in its URLs, so that it can be shown or saved."""
        hidden, root = {key: hide_passwords(url) for key, url in self.urls.items()}, self.root
        for key, url in hidden.items():
            root = merge(root, nest(key, url))
        varied = {key: hidden.get(key, value) for key, value in self.varied.items()}
        return replace(self, settings=Settings.of(root), root=root, varied=varied)


def compose_sweeps(
    overrides: Sequence[str],
    *,
    config_name: str | Node | None = None,
    config_dir: str | Path | None = None,
    multirun: bool = True,
    has_frame: bool = False,
) -> list[Sweep]:
    """One sweep, or one for each value of a swept run-wide key such as `dataset` or `seed`."""
    draft = gather(overrides, config_name=config_name, config_dir=config_dir, multirun=multirun)
    return sweeps_of(draft, has_frame)


def sweeps_of(draft: Draft, has_frame: bool = False) -> list[Sweep]:
    rules = take_rules(draft)
    _default_model(draft)
    choices, params = {}, {}
    for group in STEP_GROUPS:
        choices[group], laid_over = _choices(draft, group)
        params.update(laid_over)
    params.update({k: v for k, v in draft.values.items() if "." in k and group_of(k) in choices})
    optional = frozenset(k for k in params if k not in draft.given and group_of(k) in draft.given)
    order = tuple(draft.values)
    named = {group: each[0].name if len(each) == 1 else SWEPT for group, each in choices.items()}
    sweeps, now = [], datetime.now()
    runs = _runs(draft, rules, has_frame)
    left_out = prod(map(len, run_axes(draft).values())) - len(runs)
    for number, (varied, root, own_rules) in enumerate(runs):
        hydra = HydraValues(run_choices(draft, root) | named, number, now)
        root, chosen, values = _resolved(
            hydra.filled(root), _filled(choices, hydra), hydra.filled(params)
        )
        chosen = {group: _told_apart(group, each, values) for group, each in chosen.items()}
        # A root key of the user's has done its work, unless an interpolation still waits for it.
        waiting = [values, [choice.nodes for each in chosen.values() for choice in each]]
        references = " ".join(interpolations(waiting))
        root = {k: v for k, v in root.items() if k in draft.schema or "${" + k in references}
        sweep = Sweep(
            Settings.of(root), root, chosen, values, optional, order, varied, draft.library
        )
        sets = swept_sets(root)
        own_rules = own_rules.with_values(
            params | {key: list(each.values()) for key, each in sets.items()},
            values | {key: list(each) for key, each in sets.items()},
        )
        sweeps.append(replace(sweep, rules=own_rules, runs_left_out=left_out))
    return sweeps


def _runs(draft: Draft, rules: Rules, has_frame: bool) -> list[tuple[Node, Node, Rules]]:
    """For each run that the rules leave: the keys that vary, all its settings, and its rules."""
    found = list(each_settings(draft, has_frame, lambda varied: bool(rules.for_run(varied))))
    if found:
        check_run_keys(rules, draft, [root for _, root in found])
    runs = [
        (varied, root, own)
        for varied, root in found
        if (own := rules.for_run(run_values(rules, root, varied)))
    ]
    if not runs:
        raise ConfigError("exclude and pair leave out every run.")
    return runs


def _filled(choices: dict[str, list[Choice]], hydra: HydraValues) -> dict[str, list[Choice]]:
    return {
        group: [
            replace(c, options=tuple(Option(hydra.filled(o.node), o.meta) for o in c.options))
            for c in each
        ]
        for group, each in choices.items()
    }


def _told_apart(group: str, choices: list[Choice], params: dict[str, Values]) -> list[Choice]:
    overridden = [
        key.partition(".")[2]
        for key, values in params.items()
        if group_of(key) == group and (isinstance(values, Interval) or AS_DEFINED not in values)
    ]
    found = []
    for choice in choices:
        rivals = [other.nodes for other in choices if other.name == choice.name]
        texts = details(rivals, choice.nodes, choice.value, overridden)
        found.append(replace(choice, details=texts))
    return found


def _default_model(draft: Draft) -> None:
    """A task that the root config's model can't serve has a default of its own."""
    tasks = draft.values.get("dataset.task", [select(draft.tree, "dataset.task")])
    for task, needs in TASKS.items():
        if tasks == [task] and needs.default_model and draft.choices["model"] == "random_forest":
            draft.choices["model"] = needs.default_model


def _choices(draft: Draft, group: str) -> tuple[list[Choice], dict[str, Values]]:
    """The group's options, and the parameters that the files lay over them."""
    chosen, overlay = draft.choices.get(group), draft.tree.get(group)
    if isinstance(overlay, dict) and ("_target_" in overlay or "_meta_" in overlay):
        name = overlay.get("_meta_", {}).get("name", "custom")
        # An ensemble's part of the same name has a definition of its own, without our values.
        named = draft.library.saved.setdefault(group, {}).setdefault(name, overlay)
        chosen, overlay = name if named == overlay else overlay, None
    elif isinstance(overlay, dict) and "use" in overlay:
        chosen, overlay = overlay["use"], {k: v for k, v in overlay.items() if k != "use"}
    elif isinstance(overlay, list | str):
        chosen, overlay = overlay, None
    elif not isinstance(overlay, dict | None):
        raise ConfigError(f"{group} takes an option or a list of steps, not {overlay!r}.")
    values = draft.values.get(group, [chosen])
    if isinstance(values, Interval):
        raise ConfigError(f"{group} takes the names of options, not an interval.")
    params: dict[str, Values] = {f"{group}.{k}": [v] for k, v in (overlay or {}).items()}
    return [choice_of(draft.library, group, value) for value in values], params


def choice_of(library: Library, group: str, value: Any) -> Choice:
    value = "none" if value is None or value is DELETED or value == [] else value
    items = value if isinstance(value, list) else [value]
    if len(items) > 1 and group in ("model", "target_transform", "calibration", "threshold"):
        raise ConfigError(f"{group} holds one step.", f"To compare several, write -m {group}=a,b.")
    added = tuple(frozenset(item) - {"use"} if _uses(item) else frozenset() for item in items)
    return Choice(value, tuple(expand_use(library, group, item) for item in items), added)


def _uses(item: Any) -> bool:
    return isinstance(item, dict) and "use" in item


def expand_use(library: Library, group: str, item: Any) -> Option:
    """The option behind a name, a `{use: name, ...}`, or a `{_target_: ...}` written out."""
    if _uses(item):
        node = merge(library.option(group, item["use"]), {k: item[k] for k in item if k != "use"})
    elif not isinstance(item, dict):
        node = library.option(group, item)
    elif "_target_" in item or "_meta_" in item:
        node = merge({"_meta_": {"name": "custom"}}, item)
    else:
        raise ConfigError(f"a step of {group} names no option: {item}.", "Add use: NAME to it.")
    return Option.parse(node, f"{group}.")


def set_parameter(node: Node, name: str, value: Any) -> Node:
    if value == AS_DEFINED:
        return node
    if is_object(node):
        name = name.replace(".", "__")
    if value is DELETED:
        return {key: item for key, item in node.items() if key != name}
    head = name.partition(".")[0]
    if "." in name and isinstance(node.get(head), str):
        node = {**node, head: {"use": node[head]}}
    if name == "columns" or is_object(node):
        return {**node, name: value}
    cleared = merge(node, nest(name, None)) if is_object(value) else node
    return merge(cleared, nest(name, value))


def resolved_options(
    options: Sequence[Option], group: str, context: Node, waits: bool = True
) -> tuple[Option, ...]:
    nodes = resolve([option.node for option in options], group, context, waits)
    pairs = zip(options, nodes, strict=True)
    return tuple(old if node is old.node else Option.parse(node) for old, node in pairs)


def _resolved(
    root: Node, choices: dict[str, list[Choice]], params: dict[str, Values]
) -> tuple[Node, dict[str, list[Choice]], dict[str, Values]]:
    """The three, with every interpolation resolved that doesn't depend on a swept key."""
    context = dict(root)
    for group, each in choices.items():
        context[group] = {k: v for choice in each for n in choice.nodes for k, v in n.items()}
        if len(each) > 1:
            context[group] = dict.fromkeys(context[group], PENDING)
    for key, values in params.items():
        group, _, name = key.partition(".")
        value = PENDING if isinstance(values, Interval) or len(values) > 1 else values[0]
        context[group] = set_parameter(context[group], name, value)
    return (
        resolve({**root, "output_dir": resolved_output_dir(context)}, "", context),
        {
            group: [replace(c, options=resolved_options(c.options, group, context)) for c in each]
            for group, each in choices.items()
        },
        {
            key: values if isinstance(values, Interval) else resolve(list(values), key, context)
            for key, values in params.items()
        },
    )
