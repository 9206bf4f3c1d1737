"""Folds from a scikit-learn splitter, or from a list of training and test positions."""

import warnings
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn import model_selection

from runner.data.dataset import Dataset
from runner.errors import ConfigError, DataError
from runner.spec import Roles, Split
from runner.validation.layouts import ORIGIN, Cut, Layout, Rows
from runner.validation.splitters import Splitter, check_size, numbered_splits


@dataclass
class GivenFolds(Splitter):
    """The folds are used as they come. The holdout and inner folds keep to the declared roles."""

    cv: Any = None
    """As for `cross_validate`. It is given the rows that the holdout leaves."""
    cuts: Any = None
    """Or else pairs of positions in the table as it was given."""

    @property
    def pooled(self) -> bool:  # type: ignore[override]
        return isinstance(self.cv, model_selection.LeaveOneOut)

    @property
    def _in_row_order(self) -> bool:
        return isinstance(self.cv, model_selection.TimeSeriesSplit)

    def follows_time(self, roles: Roles) -> bool:
        return self._in_row_order or super().follows_time(roles)

    def layout(self, rows: Rows) -> Layout:
        if not self._in_row_order:
            return super().layout(rows)
        in_file = rows.roles.get(ORIGIN, np.arange(rows.count))
        return Layout(rows, time=rows.roles.get("time", in_file), gap=self.cv.gap)

    def cut(self, dataset: Dataset, usable: np.ndarray, seed: int) -> list[Split]:
        """Folds of the `usable` rows, as positions in the whole data set."""
        if self.cuts is None:
            cuts = self._of_splitter(dataset, usable, seed)
        else:
            cuts = self._of_positions(dataset, usable)
        if not cuts or not all(len(train) and len(test) for train, test in cuts):
            raise DataError("validation gives no folds, or one without training or test rows.")
        if shared := sum(np.isin(test, train).sum() for train, test in cuts):
            raise DataError(
                f"validation tests {shared:,} rows in a fold that also trains on them.",
                "For the scores on the training rows, use explain=[train_scores].",
            )
        return numbered_splits(_in_repeats([(train, np.sort(test)) for train, test in cuts]))

    def _of_splitter(self, dataset: Dataset, usable: np.ndarray, seed: int) -> list[Cut]:
        frame = dataset.frame.iloc[usable]
        X, y = frame[list(dataset.predictors)], np.asarray(frame[dataset.target])
        splitter = copy(model_selection.check_cv(self.cv, y, classifier=bool(dataset.classes)))
        if getattr(splitter, "random_state", 0) is None:
            splitter.random_state = seed
        groups = _groups(frame[dataset.roles.group]) if dataset.roles.group else None
        cuts = []
        try:
            with warnings.catch_warnings(action="ignore"):  # of groups that it doesn't use
                for train, test in splitter.split(X, y, groups):
                    cuts.append((usable[train], usable[test]))
                    check_size(len(cuts), len(usable))
        except (ValueError, TypeError, LookupError) as error:
            raise ConfigError(
                f"{type(splitter).__name__} can't split the rows: {error}",
                None if dataset.roles.group else "If it needs groups, give groups= as well.",
            ) from error
        return cuts

    def _of_positions(self, dataset: Dataset, usable: np.ndarray) -> list[Cut]:
        own = dataset.rows[: len(dataset.rows) - dataset.test_rows]
        count = max(len(own) + sum(dataset.reading.dropped_rows.values()), own.max() + 1)
        listed = np.concatenate([side for cut in self.cuts for side in cut])
        if len(beyond := listed[(listed < 0) | (listed >= count)]):
            raise DataError(
                f"validation lists row {beyond[0]}, but the table has rows 0 to {count - 1}.",
                "It takes positions, not the labels of an index.",
            )
        place = np.full(count, -1)
        place[dataset.rows[usable]] = usable
        placed = ((place[train], place[test]) for train, test in self.cuts)
        return [(train[train >= 0], test[test >= 0]) for train, test in placed]


def _groups(column: pd.Series) -> np.ndarray:
    """Splitters sort them, so numbers must not be text."""
    numbers = pd.to_numeric(column.astype(object), errors="coerce")
    return np.asarray(numbers if numbers.nunique(dropna=True) == column.nunique() else column)


def _in_repeats(cuts: list[Cut]) -> list[list[Cut]]:
    """Equal runs of folds that test no row twice. At worst, each fold is a repeat of its own."""
    for size in (size for size in range(len(cuts), 1, -1) if len(cuts) % size == 0):
        repeats = [cuts[start : start + size] for start in range(0, len(cuts), size)]
        tested = (np.concatenate([test for _, test in repeat]) for repeat in repeats)
        if all(len(np.unique(rows)) == len(rows) for rows in tested):
            return repeats
    return [[cut] for cut in cuts]
