"""The ways of splitting rows: the `validation` options."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn import model_selection

from runner.errors import ConfigError, DataError
from runner.spec import Split, Task

_STRATA = 10


@dataclass(frozen=True, eq=False)
class Rows:
    """What a split may depend on."""

    count: int
    task: Task
    target: np.ndarray | None = None
    roles: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Those of `group` (codes), `time`, `coordinates` and `weight` that were declared."""

    def take(self, positions: np.ndarray) -> "Rows":
        target = None if self.target is None else self.target[positions]
        roles = {name: values[positions] for name, values in self.roles.items()}
        return Rows(len(positions), self.task, target, roles)

    def strata(self, smallest: int) -> np.ndarray | None:
        """Classes, or quantile bands of a numeric target with at least `smallest` rows each."""
        if self.target is None or self.task == "clustering":
            return None
        if self.task == "classification":
            return self.target
        bands = min(_STRATA, self.count // (2 * smallest))
        ranks = np.argsort(np.argsort(self.target, kind="stable"))
        return ranks * bands // self.count if bands > 1 else None


def require_count(key: str, value: Any, least: int) -> None:
    if type(value) is not int or value < least:
        raise ConfigError(f"{key} must be a whole number from {least}, not {value!r}.")


class Splitter:
    """A validation scheme. Its holdout and its inner folds keep to the same rules."""

    pooled = False
    """Whether the folds' predictions are scored together rather than fold by fold."""

    def splits(self, rows: Rows, seed: int) -> list[Split]:
        """Positions within `rows`."""
        raise NotImplementedError

    def holdout(self, rows: Rows, share: float, seed: int) -> Split:
        tested = int(np.ceil(share * rows.count))
        strata = rows.strata(int(np.ceil(1 / min(share, 1 - share))))
        if tested >= rows.count:
            raise DataError(f"holdout={share} leaves none of the {rows.count} rows to train on.")
        if strata is not None and len(np.unique(strata)) > min(tested, rows.count - tested):
            raise DataError(
                f"holdout={share} of {rows.count} rows can't hold every class.",
                "Use another share, or holdout=0.",
            )
        train, test = model_selection.train_test_split(
            np.arange(rows.count), test_size=tested, stratify=strata, random_state=seed
        )
        return Split(np.sort(train), np.sort(test), part="holdout")

    def inner(self, rows: Rows, folds: int, seed: int) -> list[Split]:
        """Folds within a fold's training rows, for the steps that need predictions of their own."""
        return KFold(folds).splits(rows, seed)


@dataclass
class KFold(Splitter):
    folds: int = 5
    repeats: int = 1
    shuffle: bool = True
    stratify: bool = True

    def splits(self, rows: Rows, seed: int) -> list[Split]:
        require_count("validation.folds", self.folds, 2)
        require_count("validation.repeats", self.repeats, 1)
        if self.repeats > 1 and not self.shuffle:
            raise ConfigError("validation.repeats needs validation.shuffle=true.")
        if rows.count < self.folds:
            raise DataError(
                f"{self.folds} folds need as many rows, but there are {rows.count} to train on.",
                "Use fewer validation.folds, or holdout=0.",
            )
        strata = rows.strata(self.folds) if self.stratify else None
        kind = model_selection.KFold if strata is None else model_selection.StratifiedKFold
        random = np.random.RandomState(seed) if self.shuffle else None
        splitter = kind(self.folds, shuffle=self.shuffle, random_state=random)
        return [
            Split(train, test, repeat, fold)
            for repeat in range(1, self.repeats + 1)
            for fold, (train, test) in enumerate(splitter.split(np.empty(rows.count), strata), 1)
        ]
