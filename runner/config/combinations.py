"""The combinations of step keys that `exclude` and `pair` leave in a sweep.

Those of the keys that the rules name are listed once, as a tree of a search's picks. So a search is
only ever offered values that lead to a candidate, and no trial is spent on one that is left out.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

from runner.config.compose import group_of
from runner.config.overrides import DELETED
from runner.config.rules import distinct, matching, rule_text, unknown_value
from runner.config.sweep import Choice, Sweep
from runner.data.limits import check_candidates
from runner.errors import ConfigError, nearest
from runner.formatting import settings_text
from runner.option import Node
from runner.spec import Interval, Values

Pick = Callable[[str, Values], Any]
_Bound = dict[str, set[str]]
"""A rule or a row, with the reprs of the sweep's values that it names."""


class Combinations:
    """A combination maps each group to its label, and each parameter that applies to its value."""

    def __init__(
        self,
        sweep: Sweep,
        groups: Mapping[str, Sequence[Choice]],
        axes: Mapping[Choice, Mapping[str, Values]],
    ) -> None:
        self._sweep, self._groups, self._axes = sweep, groups, axes
        rules = sweep.rules
        self._keys = {key for _, rule, _ in rules.named() for key in rule}
        self._excluded = [self._bound("exclude", r.values, r.checked) for r in rules.exclusions]
        self._paired = [
            [self._bound("pair", row, rule.checked) for row in rule.rows] for rule in rules.pairings
        ]
        self._picks: dict[int, Any] = {}
        self.total = self.kept = 0
        """With rules, how many combinations there are and are kept. An interval counts as one."""
        if self._keys:
            self._list_picks()

    def allows(self, *shares: Node) -> bool:
        """Whether the rules keep the combination that these are the groups' shares of."""
        held = {key: repr(share[key]) for key in self._keys for share in shares if key in share}
        if any(_has_all(rule, held) for rule in self._excluded):
            return False
        return all(_in_some_row(rows, held) for rows in self._paired)

    def narrowed(self, pick: Pick) -> Pick:
        """For one draw: `pick`, offered only the values that go with those it has picked."""
        branch, asked = self._picks, {*self._keys, *map(group_of, self._keys)}

        def narrowed_pick(name: str, values: Values) -> Any:
            nonlocal branch
            if isinstance(values, Interval) or name.rpartition("/")[2] not in asked:
                return pick(name, values)
            offered = [values[at] for at in branch]
            # Optuna needs the values behind one name to stay the same.
            name = name if len(offered) == len(values) else f"{name}{list(branch)}"
            value = pick(name, offered) if len(offered) > 1 else offered[0]
            branch = next(rest for at, rest in branch.items() if values[at] is value)
            return value

        return narrowed_pick

    def as_config(self) -> Node:
        """The rules as a run saves them: an option that is written out goes by its label."""

        def named(key: str, wanted: Any) -> Any:
            found = self._matching(key, wanted)
            return found[0] if len(found) == 1 and "." not in key else wanted

        def alternatives(key: str, wanted: Any) -> Any:
            items = [named(key, item) for item in self._items(key, wanted)]
            return items[0] if len(items) == 1 else items

        rules = self._sweep.rules
        found = {
            "exclude": [
                {k: alternatives(k, v) for k, v in r.values.items()} for r in rules.exclusions
            ],
            "pair": [
                [{k: named(k, v) for k, v in row.items()} for row in rule.rows]
                for rule in rules.pairings
                if len(rule.rows[0]) > 1
            ],
        }
        return {key: each for key, each in found.items() if each}

    def _values(self, key: str) -> list[Any]:
        if "." not in key:
            return distinct([choice.label for choice in self._sweep.choices[key]])
        held = (axes[key] for axes in self._axes.values() if key in axes)
        listed = (values for values in held if not isinstance(values, Interval))
        return distinct([value for values in listed for value in values if value is not DELETED])

    def _matching(self, key: str, wanted: Any) -> list[Any]:
        """A name stands for every use of its option, unless the option is also there by itself."""
        if "." in key:
            return matching(wanted, self._values(key))
        wanted, choices = "none" if wanted in (None, []) else wanted, self._sweep.choices[key]
        exact = [c.label for c in choices if wanted in (c.label, c.value)]
        return distinct(exact or [c.label for c in choices if c.name == wanted])

    def _items(self, key: str, wanted: Any) -> list[Any]:
        several = isinstance(wanted, list) and wanted and not self._matching(key, wanted)
        return wanted if several else [wanted]

    def _bound(self, name: str, rule: Node, checked: bool) -> _Bound:
        bound: _Bound = {}
        for key, wanted in rule.items():
            bound[key] = set()
            for item in self._items(key, wanted) if name == "exclude" else [wanted]:
                found = self._matching(key, item)
                if checked and not found:
                    raise self._unknown(name, key, item)
                bound[key].update(map(repr, found))
        return bound

    def _unknown(self, name: str, key: str, wanted: Any) -> ConfigError:
        if values := self._values(key):
            return unknown_value(name, key, wanted, values)
        known = list(dict.fromkeys(key for axes in self._axes.values() for key in axes))
        if key in known:
            return ConfigError(
                f"{name} names {key}, whose values are drawn from an interval.",
                f"List them, as in {key}=a,b.",
            )
        return ConfigError(
            f'{name} names "{key}", which is not swept.', nearest(key, [*known, *self._groups])
        )

    def _shares(self, group: str) -> Iterator[tuple[list[int], Node, int]]:
        """A group's picks, in a draw's order; their values; and how many variants have them."""
        choices = self._groups[group]
        for at, choice in enumerate(choices):
            axes = {k: v for k, v in self._axes[choice].items() if not isinstance(v, Interval)}
            named = sorted(axes.keys() & self._keys)
            others = prod(len(axes[key]) for key in axes.keys() - self._keys)
            check_candidates(prod(len(axes[key]) for key in named))
            for places in product(*(range(len(axes[key])) for key in named)):
                pairs = list(zip(named, places, strict=True))
                picks = [at] if len(choices) > 1 else []
                picks += [place for key, place in pairs if len(axes[key]) > 1]
                yield picks, {group: choice.label} | {k: axes[k][p] for k, p in pairs}, others

    def _list_picks(self) -> None:
        named = set(map(group_of, self._keys))
        shares = [list(self._shares(group)) for group in self._groups if group in named]
        check_candidates(prod(map(len, shares)))
        others = prod(
            sum(count for *_, count in self._shares(group))
            for group in self._groups
            if group not in named
        )
        for parts in product(*shares):
            count = others * prod(count for *_, count in parts)
            self.total += count
            if self.allows(*(values for _, values, _ in parts)):
                self.kept += count
                branch = self._picks
                for place in (place for picks, *_ in parts for place in picks):
                    branch = branch.setdefault(place, {})
        self._check_exclusions([values for share in shares for _, values, _ in share])
        if not self.kept:
            varied = settings_text(self._sweep.varied)
            raise ConfigError(
                f"exclude and pair leave no candidate{varied and f' for {varied}'}.",
                varied and "To leave out a whole run, name only its run-wide keys in the rule.",
            )

    def _check_exclusions(self, shares: Sequence[Node]) -> None:
        """Each of a rule's values is in the sweep, but a parameter may be another option's."""
        held = [{key: repr(value) for key, value in share.items()} for share in shares]
        for rule, bound in zip(self._sweep.rules.exclusions, self._excluded, strict=True):
            for group in set(map(group_of, bound)) & set(self._groups) if rule.checked else ():
                part = {key: values for key, values in bound.items() if group_of(key) == group}
                if not any(_has_all(part, share) for share in held):
                    raise ConfigError(
                        f"exclude's rule {rule_text(rule.values)} matches nothing: "
                        f"no {group} has all of those values.",
                        "A parameter applies only to the options that have it.",
                    )


def _has_all(rule: _Bound, held: Mapping[str, str]) -> bool:
    return all(held.get(key) in values for key, values in rule.items())


def _in_some_row(rows: Sequence[_Bound], held: Mapping[str, str]) -> bool:
    paired = [key for key in rows[0] if any(held.get(key) in row[key] for row in rows)]
    return any(all(held[key] in row[key] for key in paired) for row in rows)
