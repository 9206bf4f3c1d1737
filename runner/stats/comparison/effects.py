"""Which of a sweep's choices mattered, and whether its grids were wide enough."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from runner.formatting import setting_text
from runner.stats.comparison.fold_scores import FoldScores

Settings = Mapping[str, Any]
_Coded = Mapping[str, str]
"""Settings with each value as JSON."""

COLUMNS = ["key", "value", "reference", "effect", "low", "high", "p", "p_key", "pairs", "note"]
_FEWEST_FOR_AN_EDGE = 3


def is_numeric(value: Any) -> bool:
    return type(value) in (int, float)


class KeyStanding(NamedTuple):
    """Of a key whose values could be tested: the best one, and those clearly behind it."""

    key: str
    best: str
    behind: dict[str, float]
    """By how much."""


def effects(
    keys: Sequence[str], settings: Sequence[Settings], scored: FoldScores, repeats: Sequence[int]
) -> tuple[pd.DataFrame, list[KeyStanding]]:
    """For each value of each key: the change in score from the key's first value, or from `none`.

    Each value counts at its best: on each fold, with its candidate that is best on the other folds.
    `settings` and `scored` come in the sweep's order, and `repeats` has each split's repeat.
    """
    every = [{key: json.dumps(value) for key, value in held.items()} for held in settings]
    rows: list[list[Any]] = []
    judged = []
    for key in keys:
        coded = _comparable(key, every, scored.order)
        values = sorted(
            dict.fromkeys(c[key] for c in coded if key in c), key=lambda v: v != '"none"'
        )
        contexts = _contexts(key, coded)
        if why := _no_comparison(key, coded, contexts):
            if len({c[key] for c in every if key in c}) > 1:
                rows.append([key, None, None, *[np.nan] * 5, 0, why])
            continue
        pairs = Counter(value for met in contexts.values() if len(met) > 1 for value in met)
        members = [np.flatnonzero([c.get(key) == value for c in coded]) for value in values]
        picking = any(len(own) > 1 for own in members)
        bests = scored.picked_on_other_folds(members, repeats)
        if picking and len(repeats) == 1:  # picked on the rows that would test it
            bests = replace(bests, influences=None)
        names, tests = list(map(_shown, values)), bests.against_best()
        changes = bests.minus(bests.take([0])).intervals()[["mean", "low", "high", "p"]]
        changes["p_key"] = tests["p_adjusted"].min()
        note = "each value with its best other settings" if picking else ""
        for value, name, numbers in list(zip(values, names, changes.to_numpy(), strict=True))[1:]:
            rows.append([key, name, names[0], *numbers, pairs[value], note])
        if bests.testable:
            names = _short(values)
            worse = tests["difference"].abs().set_axis(names)[~tests["tied"].to_numpy(bool)]
            judged.append(KeyStanding(key, names[bests.order[0]], worse.sort_values().to_dict()))
    table = pd.DataFrame(rows, columns=COLUMNS, dtype=object)
    return table.astype({**dict.fromkeys(COLUMNS[3:-2], float), "pairs": int}), judged


def _comparable(key: str, coded: Sequence[_Coded], best_first: np.ndarray) -> Sequence[_Coded]:
    """A parameter's values are those of the best option that swept it, such as the best model.

    An option that didn't try them all is blanked, or its own merit would pass for the values'.
    """
    group, tried = key.partition(".")[0], defaultdict[Any, set[str]](set)
    for held in (coded[at] for at in best_first if key in coded[at]):
        tried[held.get(group)].add(held[key])
    values = next((values for values in tried.values() if len(values) > 1), None)
    if values is None:
        return coded
    return [c if c.get(key) in values and tried[c.get(group)] >= values else {} for c in coded]


def _no_comparison(key: str, coded: Sequence[_Coded], contexts: Mapping[Any, set[str]]) -> str:
    if all(len(values) == 1 for values in contexts.values()):
        return "no two scored candidates differ in this key alone"
    times = Counter(held[key] for held in coded if key in held)
    once = [value for value in times if times[value] == 1 and is_numeric(json.loads(value))]
    if len(contexts) > 1 and len(once) > len(times) / 2:
        return "most values were tried only once, and with different other settings"
    return ""


def _contexts(key: str, coded: Sequence[_Coded]) -> dict[Any, set[str]]:
    """The values that were tried under each setting of the other keys."""
    contexts: dict[Any, set[str]] = defaultdict(set)
    for held in coded:
        if key in held:
            others = frozenset(i for i in held.items() if not f"{i[0]}.".startswith(f"{key}."))
            contexts[others].add(held[key])
    return contexts


def _shown(coded: str) -> str:
    return json.loads(coded) if coded.startswith('"') else coded


def _short(values: Sequence[str]) -> list[str]:
    """For a sentence: fractions are rounded, unless two would then look the same."""
    loaded = zip(map(json.loads, values), values, strict=True)
    names = [setting_text(own) if type(own) is float else _shown(coded) for own, coded in loaded]
    return names if len(set(names)) == len(names) else list(map(_shown, values))


class Edge(NamedTuple):
    key: str
    value: float
    side: str
    """`largest` or `smallest`."""


def edges(tried: Sequence[Settings], means: np.ndarray, best: int) -> list[Edge]:
    """The winner's numeric values that end their grids, where going further is possible."""
    found = []
    for key, value in tried[best].items():
        group = key.partition(".")[0]
        alike = [
            (held[key], mean)
            for held, mean in zip(tried, means, strict=True)
            if key in held and held.get(group) == tried[best].get(group)
        ]
        grid = sorted({other for other, _ in alike if is_numeric(other)})
        level = any(other != value and mean == means[best] for other, mean in alike)
        if not is_numeric(value) or len(grid) < _FEWEST_FOR_AN_EDGE or level:
            continue
        unlimited = any(other is None for other, _ in alike)
        share = key.endswith(("ratio", "subsample", "features", "samples", "fraction"))
        whole = all(type(other) is int for other in grid)
        if value == grid[-1] and not unlimited and not (share and value == 1):
            found.append(Edge(key, value, "largest"))
        elif value == grid[0] and value != 0 and not (whole and value == 1 and _counts(key)):
            found.append(Edge(key, value, "smallest"))
    return found


def _counts(key: str) -> bool:
    """Whether a parameter is a count, which ends at 1, rather than a strength."""
    return not key.endswith((".C", "alpha", "lambda", "gamma"))
