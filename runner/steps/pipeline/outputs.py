"""A step's output columns: as they can be foreseen, and as the training rows settle them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, OneToOneFeatureMixin
from sklearn.preprocessing import (
    KBinsDiscretizer,
    OneHotEncoder,
    PolynomialFeatures,
    SplineTransformer,
)

from runner.steps.pipeline.frames import Vocabulary
from runner.steps.preprocessing.base import Preprocessor, named_after
from runner.steps.table import NUMBER_KINDS, ColumnBlock, FeatureTable, unique_names

_NAME_AFTER_INPUTS = (KBinsDiscretizer, OneHotEncoder, PolynomialFeatures, SplineTransformer)


def foreseen(
    transformer: Any, kinds: Mapping[str, str], taken: Mapping[str, str], into: str
) -> dict[str, str]:
    """Before any fit: the names and `kinds` of all columns, once those `taken` are transformed.

    A final `*` stands for any ending, so `*` alone means that nothing is known.
    """
    if hasattr(transformer, "get_support"):
        return dict(kinds)
    if hasattr(transformer, "add_indicator"):  # an imputer
        return {**kinds, "missingindicator_*": into} if transformer.add_indicator else dict(kinds)
    one_to_one = isinstance(transformer, OneToOneFeatureMixin)
    if one_to_one and set(taken.values()) <= set(NUMBER_KINDS):
        return dict(kinds)
    chosen, rest = list(taken), {name: kind for name, kind in kinds.items() if name not in taken}
    if isinstance(transformer, Preprocessor):
        if transformer.names_columns and any(name.endswith("*") for name in kinds):
            return {"*": into}
        needed = {name: rest.pop(name) for name in transformer.needs(list(kinds)) if name in rest}
        made = transformer.makes({**taken, **needed}, chosen) if taken or needed else {}
    elif isinstance(transformer, ClassNamePrefixFeaturesOutMixin):
        made = {f"{type(transformer).__name__.lower()}*": into}
    elif isinstance(transformer, _NAME_AFTER_INPUTS):
        made = named_after(chosen, into)
    else:
        return {"*": into}
    # What is made from names that are known only by their beginning begins the same way.
    return rest | made | {name: into for name in chosen if name.endswith("*")}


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
        if hasattr(transformer, "describe_outputs"):
            block = transformer.describe_outputs(taken, into)
            return cls(block.names, (into,) * len(block.names), block.sources, block.levels)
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
