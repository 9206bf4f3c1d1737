"""Encoders of category codes: whole numbers from 0, with NaN if missing.

They give what scikit-learn's encoders give for the labels, but count all columns in one pass where
those sort each column, which would be most of a small fold's time. All lump rare levels alike.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import TargetEncoder
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from runner.parameters import Count, NotNegative
from runner.steps.models.units import TargetSize, rescaled
from runner.steps.preprocessing.base import Preprocessor, input_names
from runner.steps.table import ColumnBlock, FeatureTable

MISSING, OTHER = "missing", "other"


@dataclass(eq=False, repr=False)
class Encoder(Preprocessor):
    """Gives each training level a slot: in the order of codes, then missing, then rare levels.

    An unseen level shares the rare levels' slot, or has -1 where there is none.
    """

    kind = "encoded"
    missing_is_level = True
    always_lumps = False

    min_frequency: NotNegative | None = None
    max_categories: Count | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        self._fit_slots(X)
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._encode(self._slots[self._cells(self._codes(X, reset=False))])

    def outputs(self, labels: Sequence[Sequence[str]]) -> list[tuple[int, str]]:
        """For each column made: the one that it comes from, and what is added to that name."""
        return [(column, "") for column in range(self.n_features_in_)]

    def describe_outputs(self, given: FeatureTable, into: str) -> ColumnBlock:
        """The columns made, without values: named by the labels, where `fit` saw only codes."""
        block = given.blocks["categorical"]
        labels = [levels.categories.tolist() for levels in block.levels]
        made = self.outputs(labels)
        levels = tuple(
            pd.CategoricalDtype(self.slot_names(column, labels[column]), dtype.ordered)
            for column, dtype in enumerate(block.levels if into == "categorical" else ())
        )
        names = tuple(block.names[column] + ending for column, ending in made)
        return ColumnBlock(None, names, tuple(block.sources[column] for column, _ in made), levels)

    def slot_names(self, column: int, labels: Sequence[str]) -> list[str]:
        """`labels` holds the name of each of the column's codes."""
        names = [labels[code] for code in self.levels_[column] if code < self._sizes[column]]
        for name in [MISSING] * (len(self.levels_[column]) - len(names)) + [OTHER]:
            taken = set(names)
            while name in taken:
                name += "_"
            names.append(name)
        return names[: self.widths_[column]]

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        names = input_names(self, input_features)
        made = self.outputs([list(map(str, range(size))) for size in self._sizes])
        return np.array([names[column] + ending for column, ending in made], dtype=object)

    def _encode(self, slots: np.ndarray) -> Any:
        raise NotImplementedError

    def _codes(self, X: Any, reset: bool) -> np.ndarray:
        X = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan", reset=reset)
        if np.fmin.reduce(X, axis=None) < 0:
            check_non_negative(np.nan_to_num(X), type(self).__name__)
        return X

    def _cells(self, X: np.ndarray) -> np.ndarray:
        """Positions in one table that holds each column's codes, then missing, then unseen."""
        within = np.where(np.less(X, self._sizes), X, self._sizes + ~np.isnan(X))
        return within.astype(np.intp) + self._starts

    def _fit_slots(self, X: Any, declared: Any = 0) -> np.ndarray:
        """The training rows' slots. A column's first `declared` codes are levels, seen or not."""
        self.check()
        X = self._codes(X, reset=True)
        declared = np.broadcast_to(declared, X.shape[1])
        self._sizes = np.maximum(np.fmax.reduce(X, initial=-1).astype(int) + 1, declared)
        ends = np.cumsum(self._sizes + 2)
        self._starts = ends - self._sizes - 2
        cells = self._cells(X)
        counts = np.bincount(cells.ravel(), minlength=ends[-1])
        self._slots = np.empty(ends[-1], dtype=np.intp)
        self.levels_, widths = [], []
        for start, end, known in zip(self._starts, ends, declared, strict=True):
            found = counts[start : end - 2 + self.missing_is_level]
            levels = np.flatnonzero((found > 0) | (np.arange(len(found)) < known))
            kept = levels[self._frequent(found[levels], len(X))]
            lumps = len(kept) < len(levels) or self.always_lumps
            self._slots[start:end] = len(kept) if lumps else -1
            self._slots[start + kept] = np.arange(len(kept))
            if not self.missing_is_level:
                self._slots[end - 2] = -1
            self.levels_.append(kept.tolist())
            widths.append(len(kept) + lumps)
        self.widths_ = np.array(widths)
        return self._slots[cells]

    def _frequent(self, counts: np.ndarray, rows: int) -> np.ndarray:
        least, most = self.min_frequency or 0, self.max_categories
        frequent = counts >= (least if isinstance(least, Integral) or least >= 1 else least * rows)
        if most is not None and frequent.sum() >= most:
            frequent[np.argsort(counts, kind="stable")[: len(counts) - most + 1]] = False
        return frequent

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.positive_only = True
        return tags


@dataclass(eq=False, repr=False)
class OneHot(Encoder):
    drop: Literal["first", "if_binary"] | None = None

    def fit_transform(self, X: Any, y: Any = None) -> sparse.csr_array:
        return self._encode(self._fit_slots(X))

    @property
    def _dropped(self) -> np.ndarray:
        binary = (self.widths_ == 2) & (self.drop == "if_binary")
        return (binary | (self.drop == "first")).astype(int)

    def outputs(self, labels: Sequence[Sequence[str]]) -> list[tuple[int, str]]:
        return [
            (column, f"_{name}")
            for column, dropped in enumerate(self._dropped)
            for name in self.slot_names(column, labels[column])[dropped:]
        ]

    def _encode(self, slots: np.ndarray) -> sparse.csr_array:
        slots, widths = slots - self._dropped, self.widths_ - self._dropped
        hot = slots >= 0
        # Several of scikit-learn's models take only 32-bit indices.
        columns = (slots + (np.cumsum(widths) - widths))[hot].astype(np.int32)
        starts = np.append(0, np.cumsum(hot.sum(axis=1))).astype(np.int32)
        shape = (len(slots), int(widths.sum()))
        return sparse.csr_array((np.ones(len(columns)), columns, starts), shape=shape)


class Ordinal(Encoder):
    """Missing values and unseen levels are -1."""

    missing_is_level = False

    def fit_arguments(self, given: FeatureTable, chosen: Sequence[str]) -> dict[str, Any]:
        levels = given.blocks["categorical"].levels
        return {"declared_levels": [len(each.categories) if each.ordered else 0 for each in levels]}

    def fit(self, X: Any, y: Any = None, declared_levels: Any = 0) -> Self:
        self._fit_slots(X, declared_levels)
        return self

    def _encode(self, slots: np.ndarray) -> np.ndarray:
        return slots.astype(float)


class Lump(Encoder):
    """Categories stay categories, with only the training rows' levels. Others become missing."""

    missing_is_level = False

    def makes(self, kinds: Mapping[str, str], chosen: Sequence[str]) -> dict[str, str]:
        return dict(kinds)

    def _encode(self, slots: np.ndarray) -> np.ndarray:
        return np.where(slots < 0, np.nan, slots)


class LumpUnseen(Lump):
    """There is always an `other`, as an imputer would otherwise give an unseen level the mode."""

    always_lumps = True


class Frequency(Encoder):
    """The share of training rows that have the level."""

    def fit(self, X: Any, y: Any = None) -> Self:
        slots = self._fit_slots(X)
        # A last share of 0 serves slot -1.
        self.shares_ = [np.append(np.bincount(column) / len(slots), 0) for column in slots.T]
        return self

    def _encode(self, slots: np.ndarray) -> np.ndarray:
        return np.column_stack([s[found] for s, found in zip(self.shares_, slots.T, strict=True)])


@dataclass(eq=False, repr=False)
class TargetMean(Encoder):
    """scikit-learn's `TargetEncoder` on lumped levels, and on folds that may leave rows out.

    `cv` is a number of folds, or the folds. Training rows that none of them tests (the earliest,
    under folds in time) get the target's mean. A numeric target is standardised first, as no scaler
    follows the encoder.
    """

    smooth: Literal["auto"] | NotNegative = "auto"
    cv: Any = 5
    task: str = "regression"

    def fit(self, X: Any, y: Any = None, class_names: Any = None) -> Self:
        """`class_names` are the labels that the numbers in `y` stand for."""
        self.class_names_ = class_names
        self.encoder_ = self._encoder(self.cv).fit(self._fit_slots(X), self._target(y))
        self.encoder_.cv = 5
        return self

    def fit_transform(self, X: Any, y: Any = None, class_names: Any = None) -> np.ndarray:
        self.class_names_ = class_names
        slots, folds, untested = self._fit_slots(X), self.cv, np.array([], dtype=int)
        if not isinstance(folds, Integral):
            rows = np.arange(len(slots))
            untested = rows[~np.isin(rows, np.concatenate([test for _, test in folds]))]
            folds = [*folds, (rows, untested)]
        self.encoder_ = self._encoder(folds)
        encoded = self.encoder_.fit_transform(slots, self._target(y))
        encoded[untested] = np.resize(self.encoder_.target_mean_, encoded.shape[1])
        self.encoder_.cv = 5  # a saved model has no use for the folds
        return encoded

    def outputs(self, labels: Sequence[Sequence[str]]) -> list[tuple[int, str]]:
        if self.encoder_.target_type_ != "multiclass":
            return super().outputs(labels)
        names = vars(self).get("class_names_")
        names = self.encoder_.classes_ if names is None else names
        return [(column, f"_{name}") for column in range(len(labels)) for name in names]

    def _target(self, y: Any) -> Any:
        if self.task != "regression" or y is None:
            return y
        y = np.asarray(y, dtype=float)
        size = TargetSize.of(y)
        return rescaled(y, (size.centre, size.spread))

    def _encoder(self, folds: Any) -> TargetEncoder:
        kind = "continuous" if self.task == "regression" else "auto"
        return TargetEncoder(target_type=kind, smooth=self.smooth, cv=folds)

    def _encode(self, slots: np.ndarray) -> np.ndarray:
        return self.encoder_.transform(slots)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
