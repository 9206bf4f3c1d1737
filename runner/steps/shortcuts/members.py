"""Which rows, columns and seed the library gives to each member of a forest or a bag.

The draws repeat those in the source of scikit-learn and imbalanced-learn, so both have upper pins.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.random import sample_without_replacement

_SEEDS = np.iinfo(np.int32).max


@dataclass(frozen=True, eq=False)
class MemberDraw:
    seed: int
    weights: np.ndarray | None = None
    """Of the drawn rows."""
    rows: Any = None
    columns: Any = None

    def of(self, X: Any) -> Any:
        return self.columns_of(X if self.rows is None else X[self.rows])

    def columns_of(self, X: Any) -> Any:
        return X if self.columns is None else X[:, self.columns]

    def targets(self, y: np.ndarray) -> np.ndarray:
        return y if self.rows is None else y[self.rows]


def for_forest(forest: Any, y: np.ndarray, weights: Any) -> Iterator[MemberDraw]:
    seeds, random = check_random_state(forest.random_state), np.random.RandomState(0)
    for _ in range(forest.n_estimators):
        seed = seeds.randint(_SEEDS)
        if is_balanced(forest):
            random.seed(seeds.randint(_SEEDS))
            rows = _undersample(forest, y, random)
            yield MemberDraw(seed, None if weights is None else weights[rows], rows)
        elif forest.bootstrap:
            random.seed(seed)
            yield MemberDraw(seed, _counts(_bootstrap(len(y), weights, random)))
        else:
            yield MemberDraw(seed, weights)


def for_bag(bag: Any, y: np.ndarray, weights: Any, width: int) -> Iterator[MemberDraw]:
    random, count = np.random.RandomState(0), columns_per_member(bag, width)
    for start in check_random_state(bag.random_state).randint(_SEEDS, size=bag.n_estimators):
        random.seed(start)
        seed, samplers_seed = random.randint(_SEEDS), random.randint(_SEEDS)
        random.seed(start)
        columns = sample_without_replacement(width, count, random_state=random)
        columns = None if count == width else columns
        rows = _bootstrap(len(y), weights, random) if bag.bootstrap else np.arange(len(y))
        if is_balanced(bag):
            random.seed(samplers_seed)
            yield MemberDraw(seed, None, rows[_undersample(bag, y[rows], random)], columns)
        else:
            yield MemberDraw(seed, _counts(rows), None, columns)


def columns_per_member(bag: Any, width: int) -> int:
    wanted = bag.max_features
    return max(1, int(wanted * width)) if isinstance(wanted, float) else wanted


def is_balanced(ensemble: Any) -> bool:
    return hasattr(ensemble, "sampling_strategy")


def _bootstrap(rows: int, weights: Any, random: np.random.RandomState) -> np.ndarray:
    if weights is None:
        return random.randint(0, rows, rows)
    return random.choice(rows, rows, p=weights / weights.sum())


def _counts(rows: np.ndarray) -> np.ndarray:
    return np.bincount(rows, minlength=len(rows)).astype(float)


def _undersample(ensemble: Any, y: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """As `RandomUnderSampler`, with the strategy `all` or `auto`."""
    counts = np.bincount(y)
    counts = counts[counts > 0]
    if len(counts) < 2:
        raise ValueError("a sample has only one class")
    groups = np.split(np.argsort(y, kind="stable"), np.cumsum(counts)[:-1])
    whole, size = counts.argmin() if ensemble.sampling_strategy == "auto" else None, counts.min()

    def some(rows: np.ndarray) -> np.ndarray:
        if ensemble.replacement:
            return rows[random.randint(0, len(rows), size)]
        return random.permutation(rows)[:size]

    return np.concatenate([rows if at == whole else some(rows) for at, rows in enumerate(groups)])
