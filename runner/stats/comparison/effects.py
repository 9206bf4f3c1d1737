"""Which of a sweep's choices mattered, and whether its grids were wide enough."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from runner.stats.comparison.fold_scores import FoldScores

Settings = Mapping[str, Any]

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
    coded = [{key: json.dumps(value) for key, value in held.items()} for held in settings]
    rows: list[list[Any]] = []
    judged = []
    for key in keys:
        values = sorted(
            dict.fromkeys(c[key] for c in coded if key in c), key=lambda v: v != '"none"'
        )
        pairs = _pairs(key, coded)
        if not any(pairs.values()):
            if values[1:]:
                why = "no two scored candidates differ in this key alone"
                rows.append([key, None, None, *[np.nan] * 5, 0, why])
            continue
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
            worse = tests["difference"].abs().set_axis(names)[~tests["tied"].to_numpy(bool)]
            judged.append(KeyStanding(key, names[bests.order[0]], worse.sort_values().to_dict()))
    table = pd.DataFrame(rows, columns=COLUMNS, dtype=object)
    return table.astype({**dict.fromkeys(COLUMNS[3:-2], float), "pairs": int}), judged


def _pairs(key: str, coded: Sequence[Mapping[str, str]]) -> Counter[str]:
    """For each value, the settings of the other keys under which it met another value."""
    contexts: dict[Any, set[str]] = defaultdict(set)
    for held in coded:
        if key in held:
            others = frozenset(i for i in held.items() if not f"{i[0]}.".startswith(f"{key}."))
            contexts[others].add(held[key])
    return Counter(value for values in contexts.values() if len(values) > 1 for value in values)


def _shown(coded: str) -> str:
    return json.loads(coded) if coded.startswith('"') else coded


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
