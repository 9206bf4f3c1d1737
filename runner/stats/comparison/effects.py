"""Which of a sweep's choices mattered, and whether its grids were wide enough."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from runner.stats.comparison.paired import against_best, mean_interval

Settings = Mapping[str, Any]

COLUMNS = ["key", "value", "reference", "effect", "low", "high", "p", "p_key", "pairs", "note"]
_FEWEST_FOR_AN_EDGE = 3


def is_numeric(value: Any) -> bool:
    return type(value) in (int, float)


def effects(
    keys: Sequence[str], settings: Sequence[Settings], scores: np.ndarray, ratio: float
) -> pd.DataFrame:
    """For each value of each key: the change in score from the key's first value, or from `none`.

    Only candidates that agree on every other key are compared. An option that has parameters of
    its own counts with its mean over them. `settings` and `scores` come in the sweep's order.
    """
    coded = [{key: json.dumps(value) for key, value in held.items()} for held in settings]
    rows = [row for key in keys for row in _of_key(key, coded, scores, ratio)]
    table = pd.DataFrame(rows, columns=COLUMNS, dtype=object)
    return table.astype({**dict.fromkeys(COLUMNS[3:-2], float), "pairs": int})


def _of_key(
    key: str, coded: Sequence[Mapping[str, str]], scores: np.ndarray, ratio: float
) -> Iterator[list[Any]]:
    values = sorted(dict.fromkeys(c[key] for c in coded if key in c), key=lambda v: v != '"none"')
    paired = _differences(key, {value: at for at, value in enumerate(values)}, coded, scores)
    if not paired:
        why = "no two scored candidates differ in this key alone"
        yield [key, None, None, *[np.nan] * 5, 0, why]
        return
    references = dict(sorted(paired, reverse=True))  # each value keeps its earliest
    pairs = sorted(references.items())
    changes = np.array([np.mean(paired[pair], axis=0) for pair in pairs])
    found = mean_interval(changes, ratio)[["mean", "low", "high", "p"]]
    found["p_key"] = _any_difference(changes, ratio)
    own = any(name.startswith(f"{key}.") for held in coded for name in held)
    note = "each option's mean over its own swept parameters" if own else ""
    for pair, numbers in zip(pairs, found.to_numpy(), strict=True):
        yield [key, *(_shown(values[at]) for at in pair), *numbers, len(paired[pair]), note]


def _any_difference(changes: np.ndarray, ratio: float) -> float:
    """The p-value for all of a key's values, its reference included, scoring alike."""
    values = np.vstack([np.zeros(changes.shape[1]), changes])
    ordered = values[np.argsort(-values.mean(axis=1), kind="stable")]
    return against_best(ordered, 1, ratio)["p_adjusted"].min()


def _differences(
    key: str, position: Mapping[str, int], coded: Sequence[Mapping[str, str]], scores: np.ndarray
) -> dict[tuple[int, int], list[np.ndarray]]:
    """By value and reference: the fold differences, under each setting of the other keys."""
    contexts: dict[Any, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, held in enumerate(coded):
        if key in held:
            others = frozenset(i for i in held.items() if not f"{i[0]}.".startswith(f"{key}."))
            contexts[others][position[held[key]]].append(row)
    paired = defaultdict(list)
    for members in contexts.values():
        (reference, base), *rest = ((at, scores[members[at]].mean(0)) for at in sorted(members))
        for at, mean in rest:
            paired[at, reference].append(mean - base)
    return paired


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
