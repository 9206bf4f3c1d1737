"""The entries of the list that suit a table, and their candidates under the sweep's own keys.

Each entry is a small sweep of its own. A group or a parameter that the user has set takes the place
of the entry's, and `model` says which entries take part.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from runner.config.files import merge, packaged_root
from runner.config.options import why_skipped
from runner.config.quantiles import quantile_settings
from runner.config.rules import Rules
from runner.config.space import Space
from runner.config.sweep import Choice, choice_of
from runner.engine.candidates import Candidates
from runner.engine.search.auto.entries import ListEntry, Variant
from runner.engine.search.auto.shape import TableShape
from runner.errors import ConfigError, nearest
from runner.formatting import setting_text
from runner.option import Node, Option
from runner.spec import VARIANT, Candidate

_OWN_ROUNDS = 200
_OWN_ENTRY_PLACE = 1


@dataclass(frozen=True, eq=False)
class Prospect:
    """An entry under one of the sweep's models."""

    name: str
    entry: ListEntry
    model: Choice
    """As the sweep has it."""
    option: Option
    """With the entry's parameters."""

    @property
    def rounds_key(self) -> str | None:
        name = self.option.meta.rounds
        return f"model.{name}" if name and self.entry.rounds else None

    @property
    def rate(self) -> float | None:
        """Its learning rate, if that may rise to save rounds."""
        return self.option.node.get("learning_rate") if self.entry.fastest else None


class Portfolio:
    def __init__(self, entries: Mapping[str, ListEntry], candidates: Candidates) -> None:
        self.candidates, self.space = candidates, candidates.space
        self.sweep, self.context = self.space.sweep, candidates.registry.context
        frame, target = candidates.compatibility.frame, candidates.compatibility.rows.target
        self.shape = TableShape.of(frame, self.context.kinds, target, len(self.context.classes))
        usual = packaged_root(self.sweep.library.folders, "config")[1]
        self._fixed = {
            group
            for group, choices in self.sweep.choices.items()
            if group in self.sweep.order or choices[0].name != usual[group]
        }
        task, models = self.context.task, self.sweep.choices["model"]
        self.usable = {c.name for c in models if not why_skipped("model", c.options[0], task)}
        self.listed = {prospect.name: prospect for prospect in self._listed(entries)}
        self.prospects = self._suited(entries)
        """In the order of trying."""

    def _listed(self, entries: Mapping[str, ListEntry]) -> Iterator[Prospect]:
        """Those of the sweep's models. A model by itself is an entry too, under its own name."""
        named = {c.value: c for c in self.sweep.choices["model"] if isinstance(c.value, str)}
        for choice in self.sweep.choices["model"]:
            option, space = choice.options[0], self.space.own_space(choice.options[0])
            rounds = option.meta.rounds not in choice.added[0]
            taken = {*choice.added[0], option.meta.rounds}
            around = {f"model.{key}": each for key, each in space.items() if key not in taken}
            entry = ListEntry(around=around, rounds=_OWN_ROUNDS if rounds else None, share=0.25)
            yield self._prospect(choice.label, entry, choice)
        for name, entry in entries.items():
            if entry.model in named:
                yield self._prospect(name, entry, named[entry.model])

    def _prospect(self, name: str, entry: ListEntry, model: Choice) -> Prospect:
        own = entry.steps.get("model")
        own = {key: own[key] for key in own if key != "use"} if isinstance(own, dict) else {}
        own |= quantile_settings(self.context.metric, model.options[0])
        return Prospect(name, entry, model, Option.parse(merge(model.nodes[0], own), "model."))

    def _suited(self, entries: Mapping[str, ListEntry]) -> list[Prospect]:
        """A model that the user picked, and that has no entry for this table, comes early."""
        models, task = self.sweep.choices["model"], self.context.task
        suited = [
            self.listed[name]
            for name, entry in entries.items()
            if name in self.listed
            and self.listed[name].entry is entry
            and entry.when.hold(self.shape, task, self.context.metric.meta, self.usable)
        ]
        on_the_list = {entry.model for entry in entries.values()}
        whole_list = on_the_list <= {choice.name for choice in models}
        passed_over = on_the_list if whole_list else {each.model.label for each in suited}
        own = [self.listed[c.label] for c in models if c.label not in passed_over]
        return [*suited[:_OWN_ENTRY_PLACE], *own, *suited[_OWN_ENTRY_PLACE:]]

    def missing_extras(self) -> dict[str, set[str]]:
        """With the models that each would add."""
        found = defaultdict(set)
        for option in (prospect.option for prospect in self.prospects):
            if option.meta.extra and option.name not in self.usable:
                found[option.meta.extra].add(option.name)
        return found

    def candidates_of(self, variant: Variant) -> list[Candidate]:
        """Where the user's steps don't suit the entry's own, the entry does without these."""
        if variant.name not in self.listed:
            raise ConfigError(
                f'search.tried names "{variant.name}", which is not among the candidates.',
                f"{nearest(variant.name, self.listed)} To search anew: search.tried=null.",
            )
        prospect = self.listed[variant.name]
        free = set(self.space.groups) - {"model", *self._fixed}
        steps = {group: value for group, value in prospect.entry.steps.items() if group in free}
        found = self._grid(prospect, variant, steps)
        if any(each.skipped for each in found) and "imputer" in steps:
            del steps["imputer"]
            filled = self._grid(prospect, variant, steps)
            pairs = zip(found, filled, strict=True) if len(found) == len(filled) else ()
            found = [other if each.skipped else each for each, other in pairs] or found
        return found

    def _grid(self, prospect: Prospect, variant: Variant, steps: Node) -> list[Candidate]:
        sweep, task = self.sweep, self.context.task
        own = prospect.entry.steps.get("model")
        added = prospect.model.added[0] | (own.keys() - {"use"} if isinstance(own, dict) else set())
        choices = {
            **sweep.choices,
            **{g: [choice_of(sweep.library, g, v)] for g, v in steps.items()},
            "model": [replace(prospect.model, options=(prospect.option,), added=(added,))],
        }
        params = {**prospect.entry.sweep, **variant.sweep, **sweep.params}
        optional = frozenset({*sweep.params, *variant.sweep})
        small = replace(sweep, choices=choices, params=params, optional=optional, rules=Rules())
        space = Space(small, task, self.space.rows)
        labels = {group: each[0].label for group, each in choices.items()}
        return [
            self._labelled(candidate, prospect, variant)
            for candidate in replace(self.candidates, space=space).grid
            if self.space.combinations.allows(labels | dict(candidate.settings))
        ]

    def _labelled(self, candidate: Candidate, prospect: Prospect, variant: Variant) -> Candidate:
        """The keys that the user swept keep their columns, and the others join the variant."""
        keys = self.space.keys
        settings: dict[str, Any] = {k: v for k, v in candidate.settings.items() if k in keys}
        details = ",".join(
            f"{'rounds' if key == prospect.rounds_key else key.partition('.')[2]}={setting_text(v)}"
            for key, v in candidate.settings.items()
            if key not in keys
        )
        label = f"{variant.label}({details})" if details else variant.label
        named = {"model": prospect.model.label, VARIANT: label}
        return replace(candidate, settings=named | settings)
