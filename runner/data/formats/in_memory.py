"""Arrays, lists, sparse matrices, and Polars and Arrow tables, as pandas holds them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from runner.errors import DataError

FORM = "runner.form"
"""In a DataFrame's `attrs`, what it was made from: `array`, `sparse`, `column` or `polars`."""
PLAIN_TARGET = "runner.plain_target"
"""Likewise, whether its target was given without an index."""
_MOST_DENSE_CELLS = 50_000_000


def numbered_names(count: int) -> list[str]:
    """For columns that have none, as scikit-learn names them."""
    return [f"x{at}" for at in range(count)]


def as_frame(table: Any, what: str = "X") -> pd.DataFrame:
    """A DataFrame is returned as it is."""
    if isinstance(table, pd.DataFrame):
        return table
    try:
        frame, form = _converted(table.collect() if hasattr(table, "collect") else table, what)
    except (TypeError, ValueError, pa.ArrowException) as error:
        raise DataError(f"can't read {what} as a table: {error}") from error
    frame.attrs[FORM] = form
    return frame


def _converted(table: Any, what: str) -> tuple[pd.DataFrame, str]:
    if isinstance(table, Mapping):
        return pd.DataFrame(dict(table)), "frame"
    if _is_arrow(table) and hasattr(table, "schema"):
        arrow = pa.table(table)
        while any(map(pa.types.is_struct, arrow.schema.types)):
            arrow = arrow.flatten()
        is_polars = hasattr(table, "lazy") and hasattr(table, "to_arrow")
        return arrow.to_pandas(date_as_object=False), "polars" if is_polars else "frame"
    if hasattr(table, "toarray"):
        if np.prod(table.shape) > _MOST_DENSE_CELLS:
            raise DataError(
                f"{what} is a sparse matrix of {np.prod(table.shape):,} cells, and at most "
                f"{_MOST_DENSE_CELLS:,} are read.",
                "Give the columns that it was made from, with the encoder or vectoriser as a step.",
            )
        return _converted(table.toarray(), what)[0], "sparse"
    if isinstance(table, list | tuple) and table and isinstance(table[0], Mapping):
        return pd.DataFrame(table), "frame"
    if getattr(getattr(table, "dtype", None), "names", None):
        return pd.DataFrame(table), "frame"
    if _is_arrow(table) or (dimensions := _dimensions(table)) == 1:
        column = as_column(table, what)
        return column.to_frame("x0" if column.name is None else column.name), "column"
    if dimensions != 2:
        raise DataError(
            f"{what} must be a table or an array of rows, not a {type(table).__name__} of "
            f"{dimensions} dimensions."
        )
    frame = pd.DataFrame(table if isinstance(table, list | np.ndarray) else np.asarray(table))
    return frame.infer_objects().set_axis(numbered_names(frame.shape[1]), axis=1), "array"


def _is_arrow(value: Any) -> bool:
    return hasattr(value, "__arrow_c_stream__") or hasattr(value, "__arrow_c_array__")


def _dimensions(value: Any) -> int:
    if isinstance(value, list | tuple):
        if len({np.shape(row) for row in value}) > 1:
            raise ValueError("its rows differ in length.")
        return 1 + (np.ndim(value[0]) if value else 0)
    return np.ndim(value)


def as_column(values: Any, what: str) -> pd.Series:
    """With its name, if it has one. A table of one column will do."""
    if isinstance(values, pd.Series):
        return values
    if _is_arrow(values) and not hasattr(values, "schema") and not hasattr(values, "iloc"):
        name = getattr(values, "name", None) or None
        held = values if isinstance(values, pa.Array) else pa.chunked_array(values)
        return held.to_pandas(date_as_object=False).rename(name)
    if not hasattr(values, "collect") and not _is_arrow(values):
        first = values[:1] if isinstance(values, list | tuple) else values
        if np.ndim(first) == 1:
            return pd.Series(values).infer_objects().reset_index(drop=True)
    frame = as_frame(values, what)
    if frame.shape[1] != 1:
        raise DataError(
            f"{what} has {frame.shape[1]:,} columns, but it takes one value for each row.",
            "For several targets, make a run for each." if what == "y" else None,
        )
    return frame.iloc[:, 0].rename(None) if frame.attrs.get(FORM) == "array" else frame.iloc[:, 0]
