"""Apply any scikit-learn transformer or outlier detector to some of a table's columns."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from runner.errors import ConfigError, DataError, nearest
from runner.steps.base import takes_sparse
from runner.steps.labels import number_classes
from runner.steps.library_internals import without_warnings_by_position
from runner.steps.pipeline.outputs import Outputs
from runner.steps.pipeline.selection import Selection
from runner.steps.preprocessing.base import Preprocessor
from runner.steps.preprocessing.quick import FittedTransformer, quickly_fitted
from runner.steps.preprocessing.transforms import Shifted
from runner.steps.protocol import (
    ColumnNames,
    TableSampler,
    TableTransformer,
    column_names,
    takes_table,
)
from runner.steps.table import ENCODED_FROM, FeatureTable
from runner.validation.folds import InnerFolds
from runner.wording import listed


@dataclass(eq=False, repr=False)
class ColumnWrapper(BaseEstimator):
    """`transformer` gets the columns of these `kinds` that meet the `selection`.

    `input` is their form: a `frame`, an `array` with categories as codes, or the `table` itself.
    New number columns get the kind `into`. `inner` replaces the transformer's `cv` count by folds.
    `order` is that of the classes.
    """

    transformer: Any
    kinds: tuple[str, ...]
    selection: Selection = Selection()
    input: str = "frame"
    into: str = "numeric"
    supervised: bool = False
    inner: InnerFolds | None = None
    order: tuple[Any, ...] = ()
    first: tuple[str, ...] = ()
    """The columns that a frame begins with, as far as it has them. The others go by kind."""
    beside: tuple[str, ...] = ()
    """Columns that are no predictors, which a frame has only for the transformer to read."""

    def _choose(self, X: FeatureTable) -> list[str]:
        """Set `columns_`, which adds those that the transformer's own parameters name."""
        if unknown := {*(self.selection.names or ()), *self.selection.exclude} - X.known:
            name = min(unknown)
            raise ConfigError(f'there is no column "{name}" at this step.', nearest(name, X.known))
        described = zip(X.columns, X.sources, X.kinds, strict=True)
        chosen = self.selection.among(c for c in described if c[2] in self.kinds)
        present = X.columns
        named = getattr(self.transformer, "names_columns", False)
        needed = self.transformer.needs(sorted({*X.known, *present})) if named else ()
        if removed := set(needed) - set(present):
            name = min(removed)
            raise ConfigError(
                f'it needs "{name}", which an earlier step has removed.',
                f"Spare it, as with filter.columns={{exclude:[{name}]}}, or change steps.",
            )
        self.columns_ = list(dict.fromkeys([*chosen, *needed]))
        return chosen

    def _given(self, taken: FeatureTable) -> Any:
        if self.input == "frame" and self.first:
            frame = taken.to_frame()
            if self.beside and taken.raw is not None:
                frame = frame.assign(**{name: taken.raw[name].array for name in self.beside})
            return frame[list({n: None for n in self.first if n in frame} | dict.fromkeys(frame))]
        if self.input != "array":
            return taken if self.input == "table" else taken.to_frame()
        if "text" in self.kinds and hasattr(self.transformer, "get_support"):
            return _as_codes(taken)
        if taken.stored_share < getattr(self.transformer, "sparse_below", 0):
            return taken.sparse_matrix()
        return taken.matrix(takes_sparse(self.transformer))


class DropRows(TableSampler, ColumnWrapper):
    """Drops the training rows that the detector's `fit_predict` marks -1. New rows all pass.

    If `supervised`, the target holds classes, and each must keep some rows.
    """

    @takes_table
    def fit_resample(self, X: FeatureTable, y: Any = None) -> tuple[FeatureTable, Any]:
        self.dropped_ = 0
        if not self._choose(X):
            return X, y
        given = self._given(X.split(set(self.columns_))[0])
        kept = np.flatnonzero(clone(self.transformer, safe=False).fit_predict(given) != -1)
        if not len(kept):
            raise DataError("it would drop every training row.", "Widen its bounds.")
        if self.supervised and (lost := set(y) - set(np.asarray(y)[kept])):
            raise DataError(
                f'it would drop every training row of class "{min(lost)}".',
                "Widen its bounds, or narrow its columns.",
            )
        self.dropped_ = len(X) - len(kept)
        return X.take(kept), None if y is None else np.asarray(y)[kept]


class ColumnStep(TableTransformer, ColumnWrapper):
    """The chosen columns are replaced by the transformer's output; the rest pass by.

    A transformer with `get_support` only selects, and `removed_` names what it left out.
    """

    @takes_table
    def fit_apply(self, X: FeatureTable, y: Any = None) -> FeatureTable:
        table = self.adopt(X, self.learn(X, y))
        self.feature_names_out_ = np.array(table.columns, dtype=object)
        return table

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Format 1 kept no names: there they follow from a table with no rows."""
        check_is_fitted(self)
        if "feature_names_out_" in vars(self):
            return self.feature_names_out_
        if not isinstance(input_features, ColumnNames):
            raise ValueError("This step knows its names only as a part of model[:-1].")
        X = input_features.table
        if "outputs_" not in vars(self):
            return column_names(self.apply(X))
        no_rows = pd.DataFrame(columns=list(self.outputs_.names))
        return column_names(self._assemble(X, *X.split(set(self.columns_)), no_rows))

    @takes_table
    def learn(self, X: FeatureTable, y: Any) -> FittedTransformer | None:
        """The costly half of a fit. None if no column is chosen."""
        chosen = self._choose(X)
        if not self.columns_:
            return None
        taken = X.split(set(self.columns_))[0]
        target = np.array(y) if self.supervised and y is not None else None
        transformer = clone(self.transformer, safe=False)
        ours = isinstance(transformer, Preprocessor)
        told = transformer.fit_arguments(taken, chosen) if ours else {}
        # A user's own transformer gets the labels themselves, which it may name.
        takes_numbers = ours or isinstance(transformer, LinearDiscriminantAnalysis)
        if self.order and target is not None and takes_numbers:
            classes, target = number_classes(transformer, target, self.order)
            if has_fit_parameter(transformer, "class_names"):
                told["class_names"] = classes
        if self.inner is not None:
            self.inner.give_to(transformer, target, taken.roles)
        given = self._given(taken)
        if hasattr(transformer, "get_support"):
            transformer.fit(given, target, **told)
            return transformer, None
        with without_warnings_by_position():
            quick = quickly_fitted(transformer, given)
            return quick or (transformer, transformer.fit_transform(given, target, **told))

    def adopt(self, X: FeatureTable, learnt: FittedTransformer | None) -> FeatureTable:
        """The other half: take a fitted transformer as this step's, and return the new table."""
        self._choose(X)
        self.removed_: list[str] = []
        if learnt is None:
            return X
        self.transformer_, made = learnt
        taken, rest = X.split(set(self.columns_))
        if made is None:
            kept = zip(taken.columns, self.transformer_.get_support(), strict=True)
            self.removed_ = [name for name, stays in kept if not stays]
            return self.apply(X)
        if self.beside and isinstance(made, pd.DataFrame) and X.raw is not None:
            returned = (name for name in self.beside if name in made)
            self.unused_ = [n for n in returned if _same_text(made[n], X.raw[n])]
            made = made.drop(columns=self.unused_)
        if not isinstance(made, FeatureTable):
            into = "encoded" if sparse.issparse(made) and self.input == "frame" else self.into
            self.outputs_ = Outputs.of(self.transformer_, taken, made, into)
            imputes = hasattr(self.transformer_, "add_indicator")
            if imputes and (empty := sorted({*taken.columns} - {*self.outputs_.names})):
                warnings.warn(
                    f"left out {listed(empty)}: no training row has a value", stacklevel=1
                )
            if isinstance(self.transformer_, Shifted):
                _warn_of_shifts(self.transformer_.shifts(), taken.columns)
        return self._assemble(X, taken, rest, made)

    @takes_table
    def apply(self, X: FeatureTable) -> FeatureTable:
        if not self.columns_:
            return X
        if hasattr(self.transformer_, "get_support"):
            return X.split(set(self.removed_))[1]
        taken, rest = X.split(set(self.columns_))
        with without_warnings_by_position():
            made = self.transformer_.transform(self._given(taken))
        if unused := vars(self).get("unused_"):
            made = made.drop(columns=unused)
        return self._assemble(X, taken, rest, made)

    def _assemble(
        self, X: FeatureTable, taken: FeatureTable, rest: FeatureTable, made: Any
    ) -> FeatureTable:
        blocks = dict(made.blocks) if isinstance(made, FeatureTable) else self.outputs_.blocks(made)
        if self.into == "encoded" and "categorical" in taken.blocks and "categorical" not in blocks:
            blocks[ENCODED_FROM] = taken.blocks["categorical"]
        return _in_order(rest.join(blocks), X, taken)


def _same_text(first: pd.Series, second: pd.Series) -> bool:
    return first.astype("str").array.equals(second.astype("str").array)


def _warn_of_shifts(shifts: Mapping[int, float], columns: Sequence[str]) -> None:
    if shifts:
        moved = listed(f'"{columns[at]}" by {added:g}' for at, added in shifts.items())
        warnings.warn(f"shifted {moved}, to lie within the function's domain", stacklevel=1)


def removals(steps: Sequence[tuple[str, Any]]) -> dict[str, dict[str, Any]]:
    """The columns and the number of rows that a fitted pipeline's steps removed, by group."""
    columns: dict[str, list[str]] = {}
    rows: Counter[str] = Counter()
    for name, step in steps:
        group = name.partition("_")[0]
        if isinstance(step, ColumnStep) and step.removed_:
            columns.setdefault(group, []).extend(step.removed_)
        elif isinstance(step, DropRows) and step.dropped_:
            rows[group] += step.dropped_
    return {"removed": columns, "dropped_rows": dict(rows)}


def _as_codes(table: FeatureTable) -> np.ndarray:
    """For filters, which ask only which values are equal and which are missing."""
    parts = []
    for kind, block in table.predictors():
        if kind in ("date", "text"):
            codes = pd.factorize(block.values.ravel())[0].reshape(block.values.shape)
            block = replace(block, values=np.where(codes < 0, np.nan, codes))
        parts.append(replace(table, blocks={"numeric": block}).matrix())
    return parts[0] if len(parts) == 1 else np.hstack(parts)


def _in_order(result: FeatureTable, before: FeatureTable, taken: FeatureTable) -> FeatureTable:
    """Put the columns that a step has changed back in their places, ahead of any new ones."""
    blocks = dict(result.blocks)
    for kind in taken.blocks.keys() & blocks.keys():
        old, new = before.blocks[kind].names, blocks[kind].names
        if len(taken.blocks[kind].names) < len(old):
            position = {name: index for index, name in enumerate(old)}
            order = sorted(range(len(new)), key=lambda i: position.get(new[i], len(old)))
            blocks[kind] = blocks[kind].pick(order)
    return replace(result, blocks=blocks)
