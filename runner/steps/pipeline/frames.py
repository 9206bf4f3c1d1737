"""From DataFrames to tables: the pipeline's first step, and the outputs of later ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from runner.data.conform import conform, locate_columns, with_training_names
from runner.data.given import GivenColumns, GivenLayout
from runner.data.reading import Reading
from runner.spec import Roles
from runner.steps.protocol import TableTransformer, column_names
from runner.steps.table import ColumnBlock, FeatureTable
from runner.validation.copies import CopyRule
from runner.validation.folds import role_arrays, role_columns
from runner.validation.layouts import ORIGIN, RECORD


class Vocabulary:
    """Gives each level a code that stays the same from one frame to the next.

    Codes keep the levels' order, and a level met later gets a code after the known ones. No step
    depends on more than that, so a vocabulary learnt from more rows changes no result.
    """

    def __init__(self, frame: pd.DataFrame, kinds: Mapping[str, str]) -> None:
        self.kinds = dict(kinds)
        self.levels = {
            name: _categorical(frame[name]).dtype
            for name, kind in kinds.items()
            if kind == "categorical"
        }

    def blocks(self, frame: pd.DataFrame) -> dict[str, ColumnBlock]:
        blocks = {}
        for kind in dict.fromkeys(self.kinds.values()):
            names = tuple(name for name in self.kinds if self.kinds[name] == kind)
            if kind == "categorical":
                codes, levels = zip(*(self._codes(frame[name]) for name in names), strict=True)
                blocks[kind] = ColumnBlock(np.column_stack(codes), names, names, levels)
            else:
                dtype = {"date": "datetime64[us]", "text": object}.get(kind, float)
                values = np.ascontiguousarray(frame[list(names)].to_numpy(dtype))
                blocks[kind] = ColumnBlock(values, names, names)
        return blocks

    def _codes(self, column: pd.Series) -> tuple[np.ndarray, pd.CategoricalDtype]:
        known, found = self.levels[str(column.name)], _categorical(column)
        if found.categories is known.categories:
            return np.where(found.codes < 0, np.nan, found.codes), known
        unseen = found.categories.difference(known.categories)
        if len(unseen):
            known = pd.CategoricalDtype(known.categories.append(unseen), known.ordered)
        return np.append(known.categories.get_indexer(found.categories), np.nan)[found.codes], known


def _categorical(column: pd.Series) -> pd.Categorical:
    """With text levels, sorted unless they have an order of their own."""
    found = column.array if column.dtype == "category" else pd.Categorical(column)
    if found.categories.dtype != "str":
        found = found.rename_categories(found.categories.astype(str))
    if found.ordered or found.categories.is_monotonic_increasing:
        return found
    return found.reorder_categories(found.categories.sort_values())


@dataclass(eq=False, repr=False)
class ReadColumns(TableTransformer):
    """Type raw columns as the training table's were typed. Other columns are ignored."""

    kinds: Mapping[str, str]
    roles: Roles
    reading: Reading
    copies: CopyRule | None = None
    """How to find copies among the training rows, which inner folds then keep together."""
    raw: tuple[str, ...] = ()
    """The columns that derived ones are made from, whether they are predictors or not."""
    all_predictors: tuple[str, ...] = ()
    """Those of the sweep, if `kinds` is one of its column sets. Copies are equal in all of them."""
    layout: GivenLayout | None = None
    """For a Pipeline of the user's, which gets the columns as they come."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A model saved in format 1 holds the reading rules as a plain mapping."""
        if isinstance(state["reading"], Mapping):
            state = {**state, "reading": Reading.parse(state["reading"])}
        super().__setstate__(state)

    def fit_apply(self, X: pd.DataFrame, y: Any = None) -> FeatureTable:
        X = with_training_names(X, self.reading)
        compared = [name for name in self.all_predictors if name in X] if self.copies else []
        frame = self._typed(X, [*role_columns(self.roles), *compared])
        self.vocabulary_ = Vocabulary(frame, self.kinds)
        self.feature_names_in_ = np.array(list(dict.fromkeys([*self.kinds, *self.raw])), object)
        self.n_features_in_ = len(self.feature_names_in_)
        table = self._table(frame, X)
        if self.copies is None:
            return table
        records = self.copies.records(frame, compared or list(self.kinds), y)
        return replace(table, roles={**table.roles, RECORD: records})

    def apply(self, X: pd.DataFrame) -> FeatureTable:
        """Of the roles, a prediction can use only the group and the time, if they are there."""
        X = with_training_names(X, self.reading)
        wanted = [name for name in (self.roles.group, self.roles.time) if name]
        present = [str(name) for name in getattr(X, "columns", ())] if wanted else []
        return self._table(self._typed(X, list(locate_columns(wanted, present, self.kinds))), X)

    def keeping_only(self, others: Sequence[str | None]) -> Self:
        """A saved model is handed on, so it holds no names or addresses from a dropped column."""
        used = [*self.kinds, *self.raw, *(self.layout.labels if self.layout else ()), *others]
        self.reading = self.reading.only_for(used)
        self.layout = self.layout and replace(self.layout, reading=self.reading)
        return self

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        no_rows = pd.DataFrame(columns=list(self.kinds))
        return column_names(FeatureTable(0, self.vocabulary_.blocks(no_rows)))

    def _typed(self, X: pd.DataFrame, others: Sequence[str]) -> pd.DataFrame:
        return conform(X, self.reading, list(dict.fromkeys([*self.kinds, *self.raw, *others])))

    def _table(self, frame: pd.DataFrame, X: pd.DataFrame) -> FeatureTable:
        roles = {**role_arrays(frame, self.roles), ORIGIN: pd.factorize(frame.index)[0]}
        known = frozenset([*self.kinds, *self.all_predictors])
        raw = frame[list(self.raw)] if self.raw else None
        given = GivenColumns(X, self.layout) if self.layout else None
        return FeatureTable(len(frame), self.vocabulary_.blocks(frame), roles, known, raw, given)
