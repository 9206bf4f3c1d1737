"""The candidates of a sweep: all of them in a grid, or one at a time for a search.

A parameter applies only to the options that have it, so each group is expanded on its own and
the groups are then combined.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import inf, prod
from typing import Any

from runner.config.column_sets import set_step, swept_sets
from runner.config.combinations import Combinations
from runner.config.compose import group_of
from runner.config.interpolation import interpolations
from runner.config.options import further_names, make_step, parameter_names, why_skipped
from runner.config.overrides import DELETED
from runner.config.rounds import with_checkpoints
from runner.config.sweep import AS_DEFINED, Choice, Sweep, resolved_options, set_parameter
from runner.data.limits import check_candidates
from runner.errors import ConfigError, nearest
from runner.object_nodes import is_object
from runner.option import Node, Option, in_deviations
from runner.spec import (
    COLUMN_SET,
    PIPELINE_GROUPS,
    VARIANT,
    WRAPPER_GROUPS,
    Candidate,
    Interval,
    Step,
    Values,
)
from runner.tasks import Task

_LOG_SCALE_RATIO = 50
_BEFORE_MODEL = frozenset(PIPELINE_GROUPS) - {"model"}
_SETS = Choice("sets", (Option.parse({}),), (frozenset(),))


@dataclass(frozen=True, eq=False)
class _Variant:
    """One group's share of a candidate."""

    group: str
    options: list[Option]
    settings: Node
    skipped: str | None
    steps: tuple[Step, ...] | None
    """None while an interpolation waits for the other groups."""
    combination: Node


class _Deviations(Interval):
    """Of values such as `0.1sd`."""


class Space:
    def __init__(self, sweep: Sweep, task: Task, rows: float = inf) -> None:
        """`rows` is the fewest that a fold trains on."""
        self.sweep, self.task, self.rows = sweep, task, rows
        self.groups = self._order()
        self._names = {
            choice: [parameter_names(group, option, task) for option in choice.options]
            for group in self.groups
            for choice in sweep.choices[group]
        }
        self._add_further_names()
        self._check_parameters()
        self._check_raw_models()
        self._axes = {c: self._axes_of(g, c) for g in self.groups for c in sweep.choices[g]}
        self._choices = {group: sweep.choices[group] for group in self.groups}
        if sets := swept_sets(sweep.root):
            # They are walked as the parameters of a first group with one option.
            self._axes[_SETS] = {key: list(each) for key, each in sets.items()}
            self._choices = {COLUMN_SET: [_SETS], **self._choices}
        self._sets = sets
        self.combinations = Combinations(sweep, self._choices, self._axes)

    @property
    def keys(self) -> list[str]:
        """The swept keys: those that were typed, in their order, then those that `tune` adds."""
        swept = [group for group in self.groups if len(self.sweep.choices[group]) > 1]
        swept += [key for axes in self._axes.values() for key in axes if _count(axes[key]) > 1]
        keys = [key for key in (*self.sweep.order, *swept) if key in swept]
        listed = ["model", VARIANT] if self.sweep.settings.search.meta.lists else []
        return list(dict.fromkeys([*listed, *keys]))

    @property
    def size(self) -> float:
        """How many combinations there are; infinite with an interval."""
        return prod(
            sum(prod(map(_count, self._axes[c].values())) for c in choices)
            for choices in self._choices.values()
        )

    def grid(self) -> list[Candidate]:
        for axes in self._axes.values():
            for key, values in axes.items():
                if isinstance(values, Interval):
                    raise ConfigError(
                        f"{key}={values} has no end of values, so a grid can't cover it.",
                        "List the values, or use search=random or search=optuna.",
                    )
        check_candidates(int(self.size))
        variants = [list(self._variants(group)) for group in self._choices]
        distinct: dict[str, Candidate] = {}
        for parts in product(*variants):
            if self.combinations.allows(*(part.combination for part in parts)):
                candidate = self._combine(parts)
                distinct.setdefault(candidate.id, candidate)
        return list(distinct.values())

    def draw(self, pick: Callable[[str, Values], Any]) -> Candidate:
        """One candidate. `pick(name, values)` is asked for each choice that leads to it."""
        parts, pick = [], self.combinations.narrowed(pick)
        for group, choices in self._choices.items():
            choice = pick(group, choices) if len(choices) > 1 else choices[0]
            chosen = {
                key: _picked(pick, f"{choice.name}/{key}", values)
                for key, values in sorted(self._axes[choice].items())
            }
            parts.append(self._variant(group, choice, chosen))
        return self._combine(parts)

    def axes(self, choice: Choice) -> dict[str, Values]:
        """The keys that apply to a choice, with their values."""
        return self._axes[choice]

    def applies(self, key: str, choice: Choice) -> list[bool]:
        """For each step of the choice, whether it has the parameter."""
        if not any(is_object(node) for node in choice.nodes):
            return [key.split(".")[1] in names for names in self._names[choice]]
        key = key.replace("__", ".")
        name, head = key.partition(".")[2], key.split(".")[1]
        replaced = any(key.startswith(f"{k.replace('__', '.')}.") for k in self.sweep.params)
        return [
            (name if is_object(node) and head != "columns" and not replaced else head) in names
            for node, names in zip(choice.nodes, self._names[choice], strict=True)
        ]

    def _order(self) -> list[str]:
        order = [group for group in self.sweep.settings.steps if group != "model"]
        order += ["model", *WRAPPER_GROUPS]
        for group, choices in self.sweep.choices.items():
            if group not in order and any(o.target for c in choices for o in c.options):
                instead = "" if group == "encoder" else f", or set {group}=none"
                raise ConfigError(
                    f"{group}={choices[0].label} is chosen, but steps leaves {group} out.",
                    f"Add {group} to steps{instead}.",
                )
        return order

    def _add_further_names(self) -> None:
        """A booster's own `alpha` or `max_iter` is not meant if another kind of model has one."""
        further = {c: further_names(c.options[0], self.task) for c in self.sweep.choices["model"]}
        named = {choice: set(self._names[choice][0]) for choice in further}
        left_over = {key.split(".")[1] for key in self.sweep.optional if group_of(key) == "model"}
        for choice, names in further.items():
            shares = choice.options[0].meta.shares_names
            others = (named[other] for other in further if not (shares and further[other]))
            self._names[choice][0] |= names.difference(left_over, *others)

    def _check_parameters(self) -> None:
        for key in self.sweep.params.keys() - self.sweep.optional:
            choices = self.sweep.choices[group_of(key)]
            if not any(c in self._names and any(self.applies(key, c)) for c in choices):
                known = {
                    name for c in choices for names in self._names.get(c, ()) for name in names
                }
                raise _unknown(key, ", ".join(choice.label for choice in choices), known)
        for group in self.groups:
            for choice in self.sweep.choices[group]:
                for option, added, names in zip(
                    choice.options, choice.added, self._names[choice], strict=True
                ):
                    known = names | further_names(option, self.task)
                    if unknown := added - known - {"_meta_", "_target_"}:
                        raise _unknown(f"{group}.{min(unknown)}", option.name, known)

    def _check_raw_models(self) -> None:
        """Other steps are for the other models, so with none of those they would do nothing."""
        choices = self.sweep.choices
        if all(self.sweep.raw_models):
            given = [group_of(key) for key in self.sweep.order if group_of(key) in _BEFORE_MODEL]
            if used := [g for g in given if any(o.target for c in choices[g] for o in c.options)]:
                raise ConfigError(
                    f"the model gets the raw columns, so {used[0]} would have no effect.",
                    "Put it in the model's Pipeline, or give an estimator that names no column.",
                )

    def _axes_of(self, group: str, choice: Choice) -> dict[str, Values]:
        given = {key: values for key, values in self.sweep.params.items() if group_of(key) == group}
        axes = {key: values for key, values in given.items() if any(self.applies(key, choice))}
        samples = self.sweep.settings.search.meta.samples
        used = (k for k in given if any(any(self.applies(k, c)) for c in self.sweep.choices[group]))
        nothing_swept = all(_count(given[key]) == 1 for key in used)
        if group == "model" and (self.sweep.settings.tune or (samples and nothing_swept)):
            for name, values in self.own_space(choice.options[0]).items():
                key = f"model.{name}"
                if any(self.applies(key, choice)) and name not in choice.added[0]:
                    axes.setdefault(key, _widened(values) if samples else values)
        return with_checkpoints(choice.options[0], axes)

    def own_space(self, option: Option) -> dict[str, list[Any]]:
        space = {}
        for name, values in option.meta.space.items():
            values = values.get(self.task) if isinstance(values, Mapping) else values
            if values and name in option.meta.row_counts:
                values = [value for value in values if value <= self.rows / 2] or values[:1]
            if values:
                space[name] = values
        return space

    def _variants(self, group: str) -> Iterable[_Variant]:
        for choice in self._choices[group]:
            axes: dict[str, Any] = self._axes[choice]
            for values in product(*axes.values()):
                yield self._variant(group, choice, dict(zip(axes, values, strict=True)))

    def _variant(self, group: str, choice: Choice, chosen: Node) -> _Variant:
        if choice is _SETS:
            shown = {key: label for key, label in chosen.items() if len(self._sets[key]) > 1}
            return _Variant(group, [], shown, None, set_step(self._sets, chosen), chosen)
        nodes = choice.nodes
        for key, value in chosen.items():
            name, hits = key.partition(".")[2], self.applies(key, choice)
            nodes = [
                set_parameter(n, name, value) if hit else n
                for n, hit in zip(nodes, hits, strict=True)
            ]
        settings = {group: choice.label} if len(self.sweep.choices[group]) > 1 else {}
        axes = self._axes[choice]
        settings |= {
            k: v
            for k, v in chosen.items()
            if _count(axes[k]) > 1 and v not in (DELETED, AS_DEFINED)
        }
        options = [Option(n, o.meta) for n, o in zip(nodes, choice.options, strict=True)]
        reasons = (why_skipped(group, option, self.task) for option in options)
        steps = None if any(interpolations(nodes)) else self._steps(group, options)
        skipped = next(filter(None, reasons), None)
        return _Variant(group, options, settings, skipped, steps, {group: choice.label, **chosen})

    def _steps(self, group: str, options: Iterable[Option]) -> tuple[Step, ...]:
        steps = (make_step(group, option, self.task, self.sweep.library) for option in options)
        return tuple(step for step in steps if step is not None)

    def _combine(self, parts: Sequence[_Variant]) -> Candidate:
        steps: list[Step] = []
        if any(part.options[0].meta.input == "raw" for part in parts if part.group == "model"):
            parts = [part for part in parts if part.group not in _BEFORE_MODEL]
        for part in parts:
            if part.steps is None:
                context = self.sweep.root | {p.group: p.options[0].node for p in parts if p.options}
                steps += self._steps(
                    part.group, resolved_options(part.options, part.group, context, waits=False)
                )
            else:
                steps += part.steps
        settings = {key: value for part in parts for key, value in part.settings.items()}
        return Candidate(
            tuple(steps), settings, next((p.skipped for p in parts if p.skipped), None)
        )


def _unknown(key: str, options: str, known: set[str]) -> ConfigError:
    group, name = key.split(".")[:2]
    name = key.partition(".")[2] if any("." in each for each in known) else name
    remedy = nearest(name, sorted(known)) if known else f"Choose another {group} first."
    return ConfigError(f'no chosen {group} ({options}) has the parameter "{key}".', remedy)


def _count(values: Values) -> float:
    return float("inf") if isinstance(values, Interval) else len(values)


def _picked(pick: Callable[[str, Values], Any], name: str, values: Values) -> Any:
    if not isinstance(values, Interval) and len(values) == 1:
        return values[0]
    value = pick(name, values)
    return f"{value:.4g}sd" if isinstance(values, _Deviations) else value


def _widened(values: list[Any]) -> Values:
    """A search space's numbers as the interval that they span."""
    deviations = [found for value in values if (found := in_deviations(value))]
    if len(deviations) == len(values) > 1:
        return _Deviations(min(deviations), max(deviations), log=True)
    kinds = {type(value) for value in values}
    if len(values) < 2 or kinds not in ({int}, {float}):
        return values
    low, high = min(values), max(values)
    return Interval(low, high, low > 0 and high / low >= _LOG_SCALE_RATIO, kinds == {int})
