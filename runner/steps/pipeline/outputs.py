"""Whatever a transformer returns, as blocks of a table with readable names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from runner.steps.pipeline.frames import Vocabulary
from runner.steps.preprocessing.encoders import Encoder
from runner.steps.table import NUMBER_KINDS, ColumnBlock, FeatureTable, unique_names


@dataclass(frozen=True, eq=False)
class Outputs:
    """Each output column's name, kind and source, as settled on the training rows."""

    names: tuple[str, ...]
    kinds: tuple[str, ...]
    sources: tuple[str, ...]
    levels: tuple[pd.CategoricalDtype, ...] = ()
    """Of categories that come back as codes."""
    vocabulary: Vocabulary | None = None
    """Of a frame."""

    @classmethod
    def of(cls, transformer: Any, taken: FeatureTable, made: Any, into: str) -> "Outputs":
        """New number columns get the kind `into`."""
        if isinstance(transformer, Encoder):
            return cls._encoded(transformer, taken.blocks["categorical"], into)
        names = unique_names(_names(transformer, taken.columns, made), set())
        kind_of = dict(zip(taken.columns, taken.kinds, strict=True))
        source_of = dict(zip(taken.columns, taken.sources, strict=True))
        sources = tuple(_source(name, source_of, into == "encoded") for name in names)
        frame = _as_frame(made, names)
        dtypes = [np.dtype(float)] * len(names) if frame is None else frame.dtypes
        kinds = tuple(
            _kind(dtype, kind_of.get(name), into, "text" in taken.blocks)
            for name, dtype in zip(names, dtypes, strict=True)
        )
        if frame is None:
            return cls(names, kinds, sources)
        vocabulary = Vocabulary(frame, dict(zip(names, kinds, strict=True)))
        return cls(names, kinds, sources, (), vocabulary)

    @classmethod
    def _encoded(cls, encoder: Encoder, block: ColumnBlock, into: str) -> "Outputs":
        labels = [levels.categories.tolist() for levels in block.levels]
        made = encoder.outputs(labels)
        levels = tuple(
            pd.CategoricalDtype(encoder.slot_names(column, labels[column]), dtype.ordered)
            for column, dtype in enumerate(block.levels if into == "categorical" else ())
        )
        names = tuple(block.names[column] + ending for column, ending in made)
        return cls(names, (into,) * len(made), tuple(block.sources[i] for i, _ in made), levels)

    def blocks(self, made: Any) -> dict[str, ColumnBlock]:
        if self.vocabulary is not None:
            source_of = dict(zip(self.names, self.sources, strict=True))
            return {
                kind: replace(block, sources=tuple(source_of[name] for name in block.names))
                for kind, block in self.vocabulary.blocks(_as_frame(made, self.names)).items()
            }
        convert: Any = sparse.csr_array if sparse.issparse(made) else np.asarray
        whole = ColumnBlock(convert(made, dtype=float), self.names, self.sources, self.levels)
        return {
            kind: whole.pick([i for i, found in enumerate(self.kinds) if found == kind])
            for kind in dict.fromkeys(self.kinds)
        }


def _names(transformer: Any, columns: list[str], made: Any) -> list[str]:
    if isinstance(made, pd.DataFrame):
        return [str(name) for name in made.columns]
    if hasattr(transformer, "get_feature_names_out"):
        given = getattr(transformer, "feature_names_in_", columns)
        return [str(name) for name in transformer.get_feature_names_out(given)]
    stem, width = type(transformer).__name__.lower(), np.shape(made)[1]
    return columns if width == len(columns) else [f"{stem}{i}" for i in range(width)]


def _source(name: str, source_of: Mapping[str, str], encoded: bool) -> str:
    """An encoded column stands for the column whose name it begins with, up to an underscore."""
    stem = name
    while encoded and stem and stem not in source_of:
        stem = stem.rpartition("_")[0]
    return source_of.get(stem, name)


def _as_frame(made: Any, names: Sequence[str]) -> pd.DataFrame | None:
    """None for a plain matrix of numbers."""
    if not isinstance(made, pd.DataFrame) and made.dtype.kind in "fiub":
        return None
    return pd.DataFrame(made).set_axis(list(names), axis=1).infer_objects()


def _kind(dtype: Any, kind_before: str | None, into: str, from_text: bool) -> str:
    if dtype.kind in "fiub":
        return kind_before if kind_before in NUMBER_KINDS else into
    if dtype.kind == "M":
        return "date"
    is_text = kind_before == "text" or (kind_before is None and from_text)
    return "text" if is_text and dtype != "category" else "categorical"
