"""The steps of a model that was given as an object, which is fitted as the user's script would.

A Pipeline is taken apart into its own steps, so that candidates share those that they have in
common and its last step can take a shortcut.
"""

from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone

from runner.errors import DataError
from runner.steps.labels import encode_labels
from runner.steps.pipeline.model import Model
from runner.steps.protocol import TableSampler, TableTransformer, takes_table
from runner.steps.table import ColumnBlock, FeatureTable


@dataclass(frozen=True, eq=False)
class RawRows(FeatureTable):
    """Whatever one step of a Pipeline hands to the next, with the rows' roles."""

    index: pd.Index | None = None
    """Of the target, if that is a Series."""

    @classmethod
    def of(cls, X: FeatureTable, names: tuple[str, ...]) -> Self:
        if X.given is None:
            raise DataError("a Pipeline takes the raw columns, as the whole model passes them on.")
        frame, layout = X.given.frame, X.given.layout.only(names)
        is_plain = layout.plain_target or layout.form not in ("frame", "column")
        rows = cls(len(X), {}, X.roles, index=None if is_plain else frame.index)
        return rows.holding(layout.as_given(frame), tuple(layout.labels))

    def holding(self, data: Any, names: tuple[str, ...]) -> Self:
        return replace(self, blocks={"numeric": ColumnBlock(data, names, names)})

    @property
    def data(self) -> Any:
        """A copy, as a step may change what it is given."""
        data = self.blocks["numeric"].values
        return data.copy() if hasattr(data, "iloc") or sparse.issparse(data) else copy(data)

    def target(self, y: Any) -> Any:
        return copy(y) if y is None or self.index is None else pd.Series(y, self.index, copy=True)

    def take(self, rows: np.ndarray) -> "RawRows":
        roles = {name: values[rows] for name, values in self.roles.items()}
        taken = RawRows(
            len(rows), {}, roles, index=None if self.index is None else self.index[rows]
        )
        data = self.blocks["numeric"].values
        return taken.holding(getattr(data, "iloc", data)[rows], tuple(self.columns))

    def matrix(self, sparse_ok: bool = False) -> Any:
        data = self.data
        if sparse.issparse(data):
            return (
                sparse.csr_array(data, dtype=float) if sparse_ok else data.toarray().astype(float)
            )
        return np.array(data, dtype=float, order="C")

    def to_frame(self) -> pd.DataFrame:
        data = self.matrix() if sparse.issparse(self.data) else self.data
        frame = data.to_pandas() if hasattr(data, "to_pandas") else pd.DataFrame(data)
        return frame.set_axis(self.columns, axis="columns").reset_index(drop=True)


@dataclass(eq=False, repr=False)
class RawStep(TableTransformer):
    """One of a Pipeline's transformers. Or with none, the step that takes up the raw `columns`."""

    transformer: Any = None
    columns: tuple[str, ...] = ()

    @takes_table
    def fit_apply(self, rows: Any, y: Any = None) -> RawRows:
        if self.transformer is None:
            self.feature_names_out_ = np.array(self.columns, dtype=object)
            return self.apply(rows)
        self.transformer_ = step = clone(self.transformer, safe=False)
        if hasattr(step, "fit_transform"):
            made = step.fit_transform(rows.data, rows.target(y))
        else:
            step.fit(rows.data, rows.target(y))
            made = step.transform(rows.data)
        self.feature_names_out_ = np.array(_names(step, made, rows.columns), dtype=object)
        return rows.holding(made, tuple(self.feature_names_out_))

    @takes_table
    def apply(self, rows: Any) -> RawRows:
        if self.transformer is None:
            return RawRows.of(rows, self.columns)
        return rows.holding(self.transformer_.transform(rows.data), tuple(self.feature_names_out_))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return self.feature_names_out_


def _names(step: Any, made: Any, before: list[str]) -> list[str]:
    if hasattr(made, "columns"):
        return list(map(str, made.columns))
    width = made.shape[1] if len(getattr(made, "shape", ())) > 1 else 1
    with suppress(Exception):  # anyone's code, which the user's own script may never call
        names = step.get_feature_names_out(getattr(step, "feature_names_in_", before))
        if len(names) == width:
            return list(map(str, names))
    return [f"{type(step).__name__.lower()}{at}" for at in range(width)]


@dataclass(eq=False, repr=False)
class RawSampler(TableSampler):
    """One of the samplers in an imbalanced-learn Pipeline."""

    sampler: Any

    @takes_table
    def fit_resample(self, rows: RawRows, y: Any) -> tuple[RawRows, Any]:
        if "weight" in rows.roles:
            raise DataError("a sampler in a Pipeline doesn't say what becomes of dataset.weight.")
        made, target = clone(self.sampler, safe=False).fit_resample(rows.data, rows.target(y))
        resampled = RawRows(len(target), {}, index=getattr(target, "index", None))
        return resampled.holding(made, tuple(rows.columns)), np.asarray(target)


@dataclass(eq=False, repr=False)
class ObjectModel(Model):
    """The estimator gets the classes by their own labels, unless they are `numbered` for a booster.
    If it `decides`, its decision values are taken before its probabilities; if it `ranks`,
    beside them."""

    numbered: bool = False
    decides: bool = False
    ranks: bool = False

    def adds_decisions(self) -> bool:
        has_both = self.gives() == "predict_proba" and hasattr(self.estimator, "decision_function")
        return self.ranks and has_both

    def gives(self) -> str | None:
        own = super().gives()
        decides = own and self.decides and hasattr(self.estimator, "decision_function")
        return "decision_function" if decides else own

    def matrix(self, X: FeatureTable) -> Any:
        return X.data if isinstance(X, RawRows) else super().matrix(X)

    @takes_table
    def fit(self, X: FeatureTable, y: Any = None) -> Self:
        fit = self.prepare(X, y)
        replace(fit, y=X.target(fit.y) if isinstance(X, RawRows) else fit.y).run()
        return self

    def _target(self, y: Any) -> np.ndarray | None:
        if self.task != "classification" or self.numbered:
            return super()._target(y)
        self.classes_, codes = encode_labels(y, self.classes)
        self.fitted_classes_ = np.unique(codes)
        return self.classes_[codes]

    def ask(self, estimator: Any, matrix: Any) -> tuple[np.ndarray | None, ...]:
        method = self.gives()
        scores = None if method is None else np.asarray(getattr(estimator, method)(copy(matrix)))
        decisions = estimator.decision_function(copy(matrix)) if self.adds_decisions() else None
        values = estimator.predict(matrix)
        if self.task != "classification" or self.numbered:
            return values, scores, decisions
        codes, labels = pd.factorize(np.ravel(values), use_na_sentinel=False)
        places = {label: at for at, label in enumerate(self.classes_[self.fitted_classes_])}
        places |= {str(label): at for label, at in places.items()}
        if strange := [label for label in labels if label not in places]:
            raise DataError(f'it predicted "{strange[0]}", which is not one of the classes.')
        return np.array([places[label] for label in labels])[codes], scores, decisions


def as_floats(matrix: Any) -> Any:
    """For the shortcuts, which compute as an estimator does on doubles. Raises on anything else."""
    if isinstance(matrix, pd.DataFrame) and all(dtype.kind in "fiub" for dtype in matrix.dtypes):
        matrix = np.array(matrix)
    if getattr(matrix, "dtype", None) != np.float64 or matrix.ndim != 2:
        raise ValueError("not a matrix of doubles")
    return matrix.tocsr() if sparse.issparse(matrix) else matrix
