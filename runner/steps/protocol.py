"""How steps that pass tables to each other are still steps of an ordinary pipeline.

Asked for pandas output, a step returns a DataFrame that remembers its table, as the next step
needs the rows' roles and the columns' sources too. The estimators inside a step never see that
setting.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import config_context, get_config
from sklearn.base import BaseEstimator, TransformerMixin

from runner.errors import DataError
from runner.steps.library_internals import output_format
from runner.steps.table import FeatureTable


class TableFrame(pd.DataFrame):
    """Whatever is computed from it is a plain DataFrame."""

    _metadata = ["_table"]


class ColumnNames(np.ndarray):
    """Names that remember their table, so that a step of format 1 can work out its own."""

    table: FeatureTable


def column_names(table: FeatureTable) -> ColumnNames:
    names = np.array(table.columns, dtype=object).view(ColumnNames)
    names.table = table
    return names


def as_table(X: Any) -> FeatureTable:
    if isinstance(X, FeatureTable):
        return X
    if isinstance(X, TableFrame) and X.reset_index(drop=True).equals(X._table.to_frame()):
        return X._table
    raise DataError(
        "A step inside the model takes only what the step before it returned, unchanged.",
        "Change the raw columns instead, and give them to the whole model.",
    )


def takes_table(method: Callable[..., Any]) -> Callable[..., Any]:
    """For a step's method: it gets a table, and the transformers that it runs return arrays."""

    @wraps(method)
    def on_table(self: Any, X: Any, *args: Any, **named: Any) -> Any:
        if get_config()["transform_output"] == "default":
            return method(self, as_table(X), *args, **named)
        with config_context(transform_output="default"):
            return method(self, as_table(X), *args, **named)

    return on_table


class TableTransformer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """`fit_apply` and `apply` always return a table. The public methods follow `set_output`."""

    fit_apply: Callable[..., FeatureTable]
    apply: Callable[..., FeatureTable]

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_apply(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self._as_asked(self.fit_apply(X, y), X)

    def transform(self, X: Any) -> Any:
        return self._as_asked(self.apply(X), X)

    def _as_asked(self, table: FeatureTable, X: Any) -> Any:
        asked = output_format(self)
        if asked == "default":
            return table
        if asked != "pandas":
            raise ValueError(f"The model's steps have pandas output, but no {asked} output.")
        frame = TableFrame(table.to_frame())
        frame.index, frame._table = getattr(X, "index", frame.index), table
        return frame


class TableSampler(BaseEstimator):
    """It changes only training rows, so it keeps nothing that new rows would need."""

    fit_resample: Callable[..., tuple[FeatureTable, Any]]

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_resample(X, y)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True
