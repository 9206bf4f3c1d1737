"""Apply any scikit-learn transformer to some of a table's columns, and keep their names readable."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils import get_tags

from runner.data.folds import InnerFolds
from runner.errors import ConfigError, nearest
from runner.steps.frames import Vocabulary
from runner.steps.selection import Selection
from runner.steps.table import ENCODED_FROM, Block, Table


class ColumnStep(TransformerMixin, BaseEstimator):
    """The chosen columns are replaced by the transformer's output; the rest pass by.

    `input` is what the transformer is given: a `frame`, an `array` with categories as codes, or
    the `table` itself. New number columns get the kind `into`. One with `get_support` only selects.
    """

    def __init__(
        self,
        transformer: Any,
        kinds: tuple[str, ...],
        selection: Selection = Selection(),  # noqa: B008
        input: str = "frame",
        into: str = "numeric",
        supervised: bool = False,
        declared: str | None = None,
        inner: InnerFolds | None = None,
    ) -> None:
        self.transformer = transformer
        self.kinds = kinds
        self.selection = selection
        self.input = input
        self.into = into
        self.supervised = supervised
        self.declared = declared
        self.inner = inner

    def fit(self, X: Table, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Table, y: Any = None) -> Table:
        self.columns_ = self._choose(X)
        self.removed_: list[str] = []
        output = X
        if self.columns_:
            taken, rest = X.split(set(self.columns_))
            target = np.array(y) if self.supervised and y is not None else None
            self.transformer_ = self._configured(taken, target)
            if hasattr(self.transformer_, "get_support"):
                self.transformer_.fit(self._given(taken), target)
                self.removed_ = np.array(self.columns_)[~self.transformer_.get_support()].tolist()
                output = X.split(set(self.removed_))[1]
            else:
                made = self.transformer_.fit_transform(self._given(taken), target)
                self._learn_output(taken, made)
                output = self._assemble(X, taken, rest, made)
        return output

    def transform(self, X: Table) -> Table:
        if not self.columns_:
            return X
        if hasattr(self.transformer_, "get_support"):
            return X.split(set(self.removed_))[1]
        taken, rest = X.split(set(self.columns_))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Found unknown categories")
            made = self.transformer_.transform(self._given(taken))
        return self._assemble(X, taken, rest, made)

    def _choose(self, X: Table) -> list[str]:
        for name in {*(self.selection.names or ()), *self.selection.exclude} - X.known:
            raise ConfigError(f'there is no column "{name}" at this step.', nearest(name, X.known))
        described = zip(X.columns, X.sources, X.kinds, strict=True)
        return [c[0] for c in described if c[2] in self.kinds and self.selection.holds(*c)]

    def _configured(self, taken: Table, target: np.ndarray | None) -> Any:
        transformer = clone(self.transformer, safe=False)
        if self.declared and any(levels.ordered for levels in taken.blocks["categorical"].levels):
            setattr(transformer, self.declared, _declared_codes(taken.blocks["categorical"]))
        if self.inner is not None and target is not None:
            self.inner.give_to(transformer, target, taken.roles)
        return transformer

    def _given(self, taken: Table) -> Any:
        if self.input == "array":
            return taken.matrix(get_tags(self.transformer_).input_tags.sparse)
        return taken if self.input == "table" else taken.to_frame()

    def _learn_output(self, taken: Table, made: Any) -> None:
        """Settle each output column's name, kind and source."""
        if isinstance(made, Table):
            return
        self.names_out_, sources = self._names(taken, made)
        before = dict(zip(taken.columns, zip(taken.kinds, taken.sources, strict=True), strict=True))
        self.sources_ = {
            name: before.get(source, (None, source))[1]
            for name, source in zip(self.names_out_, sources, strict=True)
        }
        frame = self._as_frame(made)
        dtypes = [np.dtype(float)] * len(self.names_out_) if frame is None else frame.dtypes
        into = "encoded" if sparse.issparse(made) and self.input == "frame" else self.into
        self.kinds_out_ = [
            _kind(dtype, before.get(name, (None,))[0], into)
            for name, dtype in zip(self.names_out_, dtypes, strict=True)
        ]
        if frame is not None:
            self.vocabulary_ = Vocabulary(frame, dict(zip(frame, self.kinds_out_, strict=True)))

    def _names(self, taken: Table, made: Any) -> tuple[list[str], list[str]]:
        columns, width = taken.columns, np.shape(made)[1]
        if self.input == "array" and isinstance(self.transformer_, OneHotEncoder):
            return _one_hot_names(self.transformer_, taken.blocks["categorical"])
        if isinstance(made, pd.DataFrame):
            names = [str(name) for name in made.columns]
        elif hasattr(self.transformer_, "get_feature_names_out"):
            names = [str(name) for name in self.transformer_.get_feature_names_out(columns)]
        else:
            stem = type(self.transformer_).__name__.lower()
            names = columns if width == len(columns) else [f"{stem}{i}" for i in range(width)]
        if self.into != "encoded":
            return names, names
        longest_first = sorted(columns, key=len, reverse=True)
        return names, [next((c for c in longest_first if n.startswith(c)), n) for n in names]

    def _as_frame(self, made: Any) -> pd.DataFrame | None:
        """None for a plain matrix of numbers."""
        if not isinstance(made, pd.DataFrame) and made.dtype.kind in "fiub":
            return None
        return pd.DataFrame(made).set_axis(self.names_out_, axis=1).infer_objects()

    def _assemble(self, X: Table, taken: Table, rest: Table, made: Any) -> Table:
        if isinstance(made, Table):
            blocks = dict(made.blocks)
        elif (frame := self._as_frame(made)) is not None:
            blocks = {
                kind: replace(block, sources=tuple(self.sources_[name] for name in block.names))
                for kind, block in self.vocabulary_.blocks(frame).items()
            }
        else:
            values = (
                sparse.csr_array(made, dtype=float)
                if sparse.issparse(made)
                else np.asarray(made, float)
            )
            names = tuple(self.names_out_)
            whole = Block(values, names, tuple(self.sources_[name] for name in names))
            blocks = {
                kind: whole.pick([i for i, found in enumerate(self.kinds_out_) if found == kind])
                for kind in dict.fromkeys(self.kinds_out_)
            }
        if self.into == "encoded" and "categorical" in taken.blocks and "categorical" not in blocks:
            blocks[ENCODED_FROM] = taken.blocks["categorical"]
        return _in_order(rest.join(blocks), X, taken)


def _in_order(result: Table, before: Table, taken: Table) -> Table:
    """Put columns back in their places, where a step changed some of them and added none."""
    blocks = dict(result.blocks)
    for kind in taken.blocks.keys() & blocks.keys():
        old, new = before.blocks[kind].names, blocks[kind].names
        if old != new and set(old) == set(new):
            position = {name: index for index, name in enumerate(new)}
            blocks[kind] = blocks[kind].pick([position[name] for name in old])
    return replace(result, blocks=blocks)


def _kind(dtype: Any, kind_before: str | None, into: str) -> str:
    if dtype.kind in "fiub":
        return kind_before if kind_before in ("numeric", "encoded") else into
    if dtype.kind == "M":
        return "date"
    return "text" if kind_before == "text" and dtype != "category" else "categorical"


def _declared_codes(block: Block) -> list[np.ndarray]:
    """Each column's codes: all of a declared order, even those that these rows lack."""
    return [
        np.union1d(codes, np.arange(len(levels.categories)) if levels.ordered else [])
        for codes, levels in zip(block.values.T, block.levels, strict=True)
    ]


def _one_hot_names(encoder: OneHotEncoder, block: Block) -> tuple[list[str], list[str]]:
    words = {"nan": "missing", "infrequent_sklearn": "other"}
    labels: Sequence[list[str]] = [levels.categories.tolist() for levels in block.levels]
    names, sources = [], []
    for made in encoder.get_feature_names_out([str(i) for i in range(len(block.names))]):
        column, _, code = made.partition("_")
        level = words.get(code) or labels[int(column)][int(float(code))]
        sources.append(block.names[int(column)])
        names.append(f"{sources[-1]}_{level}")
    return names, sources
