"""Apply any scikit-learn transformer or outlier detector to some of a table's columns."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils import get_tags

from runner.errors import ConfigError, DataError, nearest
from runner.steps.pipeline.outputs import Outputs
from runner.steps.pipeline.selection import Selection
from runner.steps.preprocessing.base import FrameTransformer
from runner.steps.preprocessing.encoders import Ordinal
from runner.steps.preprocessing.selectors import VifSelector
from runner.steps.table import ENCODED_FROM, FeatureTable
from runner.validation.folds import InnerFolds
from runner.wording import listed

FittedTransformer = tuple[Any, Any]
"""A fitted transformer, and what it made of the training rows."""


class ColumnWrapper(BaseEstimator):
    """`transformer` gets the columns of these `kinds` that meet the `selection`.

    `input` is their form: a `frame`, an `array` with categories as codes, or the `table` itself.
    New number columns get the kind `into`. `inner` replaces the transformer's `cv` count by folds.
    """

    def __init__(
        self,
        transformer: Any,
        kinds: tuple[str, ...],
        selection: Selection = Selection(),  # noqa: B008
        input: str = "frame",
        into: str = "numeric",
        supervised: bool = False,
        inner: InnerFolds | None = None,
    ) -> None:
        self.transformer = transformer
        self.kinds = kinds
        self.selection = selection
        self.input = input
        self.into = into
        self.supervised = supervised
        self.inner = inner

    def _choose(self, X: FeatureTable) -> list[str]:
        """Set `columns_`, which adds those that the transformer's own parameters name."""
        for name in {*(self.selection.names or ()), *self.selection.exclude} - X.known:
            raise ConfigError(f'there is no column "{name}" at this step.', nearest(name, X.known))
        described = zip(X.columns, X.sources, X.kinds, strict=True)
        chosen = self.selection.among(c for c in described if c[2] in self.kinds)
        present = X.columns
        named = getattr(self.transformer, "names_columns", False)
        needed = self.transformer.needs(sorted({*X.known, *present})) if named else ()
        for name in set(needed) - set(present):
            raise ConfigError(
                f'it needs "{name}", which an earlier step has removed.',
                f"Spare it, as with filter.columns={{exclude:[{name}]}}, or change steps.",
            )
        self.columns_ = list(dict.fromkeys([*chosen, *needed]))
        return chosen

    def _given(self, taken: FeatureTable) -> Any:
        if self.input != "array":
            return taken if self.input == "table" else taken.to_frame()
        if "text" in self.kinds and hasattr(self.transformer, "get_support"):
            return _as_codes(taken)
        tagged = hasattr(self.transformer, "__sklearn_tags__")
        return taken.matrix(tagged and get_tags(self.transformer).input_tags.sparse)


class DropRows(ColumnWrapper):
    """Drops the training rows that the detector's `fit_predict` marks -1. New rows all pass.

    If `supervised`, the target holds classes, and each must keep some rows.
    """

    def fit_resample(self, X: FeatureTable, y: Any = None) -> tuple[FeatureTable, Any]:
        self.dropped_ = 0
        if not self._choose(X):
            return X, y
        given = self._given(X.split(set(self.columns_))[0])
        kept = np.flatnonzero(clone(self.transformer, safe=False).fit_predict(given) != -1)
        if not len(kept):
            raise DataError("it would drop every training row.", "Widen its bounds.")
        for lost in set(y) - set(np.asarray(y)[kept]) if self.supervised else ():
            raise DataError(
                f'it would drop every training row of class "{lost}".',
                "Widen its bounds, or narrow its columns.",
            )
        self.dropped_ = len(X) - len(kept)
        return X.take(kept), None if y is None else np.asarray(y)[kept]


class ColumnStep(TransformerMixin, ColumnWrapper):
    """The chosen columns are replaced by the transformer's output; the rest pass by.

    A transformer with `get_support` only selects, and `removed_` names what it left out.
    """

    def fit(self, X: FeatureTable, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: FeatureTable, y: Any = None) -> FeatureTable:
        return self.adopt(X, self.learn(X, y))

    def learn(self, X: FeatureTable, y: Any) -> FittedTransformer | None:
        """The costly half of a fit. None if no column is chosen."""
        chosen = self._choose(X)
        if not self.columns_:
            return None
        taken = X.split(set(self.columns_))[0]
        target = np.array(y) if self.supervised and y is not None else None
        transformer = clone(self.transformer, safe=False)
        if self.inner is not None and target is not None:
            classifies = self.inner.task == "classification"
            codes = np.unique_inverse(target).inverse_indices if classifies else target
            self.inner.give_to(transformer, codes, taken.roles)
        told = _told(transformer, taken, chosen)
        if hasattr(transformer, "get_support"):
            transformer.fit(self._given(taken), target, **told)
            return transformer, None
        with _quietly():
            return transformer, transformer.fit_transform(self._given(taken), target, **told)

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
            return self.transform(X)
        if not isinstance(made, FeatureTable):
            into = "encoded" if sparse.issparse(made) and self.input == "frame" else self.into
            self.outputs_ = Outputs.of(self.transformer_, taken, made, into)
            imputes = hasattr(self.transformer_, "add_indicator")
            if imputes and (empty := sorted({*taken.columns} - {*self.outputs_.names})):
                warnings.warn(
                    f"left out {listed(empty)}: no training row has a value", stacklevel=1
                )
        return self._assemble(X, taken, rest, made)

    def transform(self, X: FeatureTable) -> FeatureTable:
        if not self.columns_:
            return X
        if hasattr(self.transformer_, "get_support"):
            return X.split(set(self.removed_))[1]
        taken, rest = X.split(set(self.columns_))
        with _quietly():
            made = self.transformer_.transform(self._given(taken))
        return self._assemble(X, taken, rest, made)

    def _assemble(
        self, X: FeatureTable, taken: FeatureTable, rest: FeatureTable, made: Any
    ) -> FeatureTable:
        blocks = dict(made.blocks) if isinstance(made, FeatureTable) else self.outputs_.blocks(made)
        if self.into == "encoded" and "categorical" in taken.blocks and "categorical" not in blocks:
            blocks[ENCODED_FROM] = taken.blocks["categorical"]
        return _in_order(rest.join(blocks), X, taken)


@contextmanager
def _quietly() -> Iterator[None]:
    """Without scikit-learn's warnings that name columns by their position."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Found unknown categories|Skipping features without")
        yield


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


def _told(transformer: Any, taken: FeatureTable, chosen: Sequence[str]) -> dict[str, Any]:
    """What some of our transformers need to know of their columns, beyond the values."""
    if isinstance(transformer, FrameTransformer):
        return {"chosen_columns": chosen}
    if isinstance(transformer, Ordinal):
        levels = taken.blocks["categorical"].levels
        return {"declared_levels": [len(each.categories) * each.ordered for each in levels]}
    return {"column_sources": taken.sources} if isinstance(transformer, VifSelector) else {}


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
