"""Give any frame's columns the types that the training table had."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from runner.errors import DataError


def conform(
    frame: pd.DataFrame, reading: Mapping[str, Any], columns: Sequence[str]
) -> pd.DataFrame:
    """Those columns of `frame`, typed by the recorded decisions."""
    for name in columns:
        if name not in frame:
            raise DataError(f'The table has no column "{name}".')
    out = frame[list(columns)]
    for name, dtype in out.dtypes.items():
        rule = reading["columns"][name]
        if rule["kind"] == "numeric" and dtype != "float64":
            out[name] = pd.to_numeric(out[name]).astype("float64")
        elif rule["kind"] == "categorical" and not isinstance(dtype, pd.CategoricalDtype):
            out[name] = out[name].astype("str").astype("category")
    return out
