"""Read `exclude` and `pair`, and settle their run-wide keys for each run.

What is left for a run names only step keys. That is what it saves, so its candidates stay the same
when its data moves, or when it is copied for another seed.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from runner.config.column_sets import swept_sets
from runner.config.draft import Draft
from runner.config.files import flatten, select
from runner.config.overrides import DELETED, render
from runner.errors import ConfigError, nearest
from runner.formatting import setting_value
from runner.option import Node
from runner.spec import SET_KEYS, STEP_GROUPS, Interval, Values, column_sets
from runner.wording import as_list

_EXAMPLES = {
    "exclude": "Write 'exclude=[{model:knn,scaler:none}]'. To leave out columns, use dataset.drop.",
    "pair": "Write model=knn,tree scaler=minmax,none 'pair=[model,scaler]'.",
}


@dataclass(frozen=True)
class Exclusion:
    """Leaves out what has all of its values. A list stands for any of its items."""

    values: Node
    checked: bool
    """Whether it must match: it needn't once saved, or if the command line replaced its key."""


@dataclass(frozen=True)
class Pairing:
    """The values in its rows go together only as in some row. Any other value goes with all."""

    rows: list[Node]
    checked: bool


@dataclass(frozen=True)
class Rules:
    exclusions: tuple[Exclusion, ...] = ()
    pairings: tuple[Pairing, ...] = ()

    def named(self) -> Iterator[tuple[str, Node, bool]]:
        """Each rule and each row, with the key that it came from and whether it is checked."""
        yield from (("exclude", rule.values, rule.checked) for rule in self.exclusions)
        yield from (("pair", row, rule.checked) for rule in self.pairings for row in rule.rows)

    def as_config(self) -> Node:
        found = {
            "exclude": [rule.values for rule in self.exclusions],
            "pair": [rule.rows for rule in self.pairings],
        }
        return {key: rules for key, rules in found.items() if rules}

    def for_run(self, run: Node) -> "Rules | None":
        """With the run-wide values in `run` settled; None if the whole run is left out."""
        exclusions, pairings = [], []
        for rule in self.exclusions:
            if all(any_of(rule.values[key], [run[key]]) for key in rule.values.keys() & run):
                exclusions.append(replace(rule, values=_without(rule.values, run)))
        for pairing in self.pairings:
            rows = pairing.rows
            for key in rows[0].keys() & run:
                if any(matching(row[key], [run[key]]) for row in pairing.rows):
                    rows = [row for row in rows if matching(row[key], [run[key]])]
            if not rows:
                return None
            rows = distinct([_without(row, run) for row in rows])
            for key in rows[0]:
                own = [row[key] for row in rows]
                if others := [row[key] for row in pairing.rows if not _holds(own, row[key])]:
                    exclusions.append(Exclusion({key: distinct(others)}, checked=False))
            if rows[0]:
                pairings.append(replace(pairing, rows=rows))
        if not all(rule.values for rule in exclusions):
            return None
        return Rules(tuple(exclusions), tuple(pairings))

    def with_values(self, typed: Mapping[str, Values], resolved: Mapping[str, Values]) -> "Rules":
        """With the value of each interpolation that a rule names as it was typed."""

        def value_of(key: str, wanted: Any) -> Any:
            before, after = typed.get(key, ()), resolved.get(key, ())
            if isinstance(before, Interval) or isinstance(after, Interval):
                return wanted
            if isinstance(wanted, list):
                wanted = [value_of(key, item) for item in wanted]
            pairs = zip(before, after, strict=True)
            return next((new for old, new in pairs if repr(old) == repr(wanted)), wanted)

        def node_of(node: Node) -> Node:
            return {key: value_of(key, wanted) for key, wanted in node.items()}

        return Rules(
            tuple(replace(rule, values=node_of(rule.values)) for rule in self.exclusions),
            tuple(replace(rule, rows=list(map(node_of, rule.rows))) for rule in self.pairings),
        )


def is_step_key(key: str) -> bool:
    return key.partition(".")[0] in STEP_GROUPS


def distinct(values: Sequence[Any]) -> list[Any]:
    return list({repr(value): value for value in values}.values())


def _holds(values: Sequence[Any], value: Any) -> bool:
    return repr(value) in map(repr, values)


def _without(node: Node, run: Node) -> Node:
    return {key: value for key, value in node.items() if key not in run}


def matching(wanted: Any, values: Sequence[Any]) -> list[Any]:
    """Those that are `wanted`. Only if none is do 1, 1.0 and "1" stand for each other."""
    if exact := [value for value in values if repr(value) == repr(wanted)]:
        return exact
    alike = (v for v in values if isinstance(v, bool) == isinstance(wanted, bool))
    return [value for value in alike if value in (wanted, str(wanted))]


def any_of(wanted: Any, values: Sequence[Any]) -> list[Any]:
    """A list is one value if `values` has it, and otherwise stands for its items."""
    found = matching(wanted, values)
    if found or not isinstance(wanted, list):
        return found
    return [value for item in wanted for value in matching(item, values)]


def rule_text(values: Node) -> str:
    return "{" + ",".join(f"{key}:{setting_value(value)}" for key, value in values.items()) + "}"


def unknown_value(name: str, key: str, wanted: Any, known: Sequence[Any]) -> ConfigError:
    shown = str(setting_value(wanted))
    texts = [str(setting_value(value)) for value in known]
    return ConfigError(
        f"{name} names {key}={shown}, which is not in the sweep.",
        nearest(shown, texts) if isinstance(wanted, str) else nearest("", texts),
    )


def take_rules(draft: Draft) -> Rules:
    """Take them out of the draft. The command line's replace a file's, and join saved ones."""
    exclusions, pairings = [], []
    for rules, typed, saved in _sources(draft, "exclude"):
        for values in _exclusions(rules):
            exclusions.append(Exclusion(values, typed or not (saved or _replaced(draft, values))))
    for rules, typed, saved in _sources(draft, "pair"):
        for table in _tables(rules):
            in_files = not typed and all(str(key) in draft.from_files for key in table)
            rows = pair_rows(table, draft.from_files if in_files else draft.values)
            pairings.append(Pairing(rows, typed or not (saved or _replaced(draft, rows[0]))))
            if not saved:
                _sweep_paired_values(draft, rows)
    return Rules(tuple(exclusions), tuple(pairings))


def _sources(draft: Draft, name: str) -> Iterator[tuple[Any, bool, bool]]:
    """Each setting of the key, whether it was typed, and whether it was saved."""
    setting = draft.tree.pop(name, None)
    typed = any(key.partition(".")[0] == name for key in draft.given)
    if name in draft.values:
        values = _listed(name, draft.values.pop(name))
        setting = values[0] if len(values) == 1 else values
        if typed and setting in (None, [], DELETED):
            return
    dotted = [key for key in draft.values if key.startswith(f"{name}.")]
    if dotted and name == "pair":
        raise ConfigError("pair has no keys under it.", _EXAMPLES[name])
    if dotted:
        rule = {k.removeprefix(f"{name}."): _listed(k, draft.values.pop(k)) for k in dotted}
        setting = [*(as_list(setting) if name in draft.given else []), rule]
    yield draft.saved_rules.get(name), False, True
    yield setting, typed, False


def _listed(key: str, values: Values) -> list[Any]:
    if isinstance(values, Interval):
        raise ConfigError(f"{key} can't take an interval in a rule.", "List its values.")
    return list(values)


def _replaced(draft: Draft, values: Node) -> bool:
    groups = {key.partition(".")[0] for key in values}
    return any(key.partition(".")[0] in groups for key in draft.given)


def _exclusions(setting: Any) -> list[Node]:
    rules = as_list(setting)
    if not all(isinstance(rule, dict) and rule for rule in rules):
        raise ConfigError(
            "exclude takes a list of rules, of keys and values.", _EXAMPLES["exclude"]
        )
    return [{str(key): value for key, value in rule.items()} for rule in rules]


def _tables(setting: Any) -> list[list[Any]]:
    """Each is a list of keys, or of rows."""
    tables = as_list(setting)
    if tables and not all(isinstance(table, list) for table in tables):
        tables = [tables]
    for table in tables:
        of_keys = len(distinct(table)) > 1 and all(isinstance(key, str) for key in table)
        if not of_keys and not (table and all(isinstance(row, dict) and row for row in table)):
            raise ConfigError(
                "pair takes a list of two or more keys, or of rows.", _EXAMPLES["pair"]
            )
    return tables


def pair_rows(table: list[Any], values: Mapping[str, Values]) -> list[Node]:
    """The rows of one table. Its keys' values are paired by their positions."""
    if isinstance(table[0], dict):
        if odd := next((row for row in table if row.keys() != table[0].keys()), None):
            raise ConfigError(
                f"pair's rows {rule_text(table[0])} and {rule_text(odd)} have different keys.",
                "Give every row the same keys.",
            )
        return [{str(key): value for key, value in row.items()} for row in table]
    for key in table:
        if key not in values or values[key] == [DELETED]:
            raise ConfigError(f'pair names "{key}", which is not swept.', nearest(key, values))
    columns = {key: _listed(key, values[key]) for key in table}
    columns |= {key: column_sets(columns[key][0]) or columns[key] for key in {*table} & {*SET_KEYS}}
    if len({len(column) for column in columns.values()}) > 1:
        counts = ", ".join(f"{key} has {len(column)}" for key, column in columns.items())
        raise ConfigError(
            f"paired keys need as many values each, but {counts}.",
            "Repeat a value to give it several partners, as in scaler=minmax,none,none.",
        )
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def paired_by_name(given: Mapping[str, Values]) -> str:
    """The override `pair=` with its rows written out, which holds when more values join these."""
    values = _listed("pair", given["pair"])
    setting = values[0] if len(values) == 1 else values
    tables = [] if setting is DELETED else _tables(setting)
    return f"pair={render([pair_rows(table, given) for table in tables])}"


def _sweep_paired_values(draft: Draft, rows: list[Node]) -> None:
    """A key that only the rows name takes their values. None is kept twice."""
    for key in rows[0]:
        if key in SET_KEYS and key not in draft.values and column_sets(select(draft.tree, key)):
            continue
        values = draft.values.get(key, [row[key] for row in rows])
        draft.values[key] = distinct(_listed(key, values))


def run_values(rules: Rules, settings: Node, varied: Node) -> Node:
    """The values that a run has for the run-wide keys that the rules name."""
    keys = {key for _, rule, _ in rules.named() for key in rule if not is_step_key(key)}
    keys -= swept_sets(settings).keys()
    named = {key: select(settings, f"{key}._meta_.name") or select(settings, key) for key in keys}
    return named | varied


def check_run_keys(rules: Rules, draft: Draft, runs: Sequence[Node]) -> None:
    """Refuse a run-wide key that none of the `runs`' settings has, and a value that none takes."""
    held = (key for run in runs for key in (*run, *dict(flatten(run))) if "._" not in key)
    known = list(dict.fromkeys([*draft.values, *STEP_GROUPS, *held]))
    for name, rule, checked in rules.named():
        for key, wanted in rule.items():
            if is_step_key(key) or any(key in swept_sets(run) for run in runs):
                continue
            if key not in known and not any(select(run, key) for run in runs):
                raise ConfigError(f'{name} names "{key}", which is not a key.', nearest(key, known))
            values = draft.values.get(key) or [run_values(rules, run, {})[key] for run in runs]
            values = distinct(_listed(key, values))
            whole = name == "pair" or matching(wanted, values) or not isinstance(wanted, list)
            for item in [wanted] if whole else wanted or [wanted]:
                if checked and not matching(item, values):
                    raise unknown_value(name, key, item, values)
