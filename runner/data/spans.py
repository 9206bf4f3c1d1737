"""The range of a column's numbers or dates, and the new values that lie far outside it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from runner.data.cells import DATE, spell
from runner.data.names import quoted
from runner.data.reading import ColumnRule
from runner.wording import counted

_FAR = 3
"""In widths of the training range."""
_YEAR = 365.25 * 86400


def as_numbers(values: Any) -> np.ndarray:
    """Dates become whole seconds since 1970."""
    if values.dtype.kind != "M":
        return np.asarray(values, float)
    moments = np.asarray(values, DATE).astype("datetime64[s]")
    return np.where(np.isnat(moments), np.nan, moments.view(np.int64))


def spelled(value: float, is_date: bool) -> str:
    if not is_date:
        return spell(float(value))
    return str(np.datetime64(int(value), "s")).removesuffix("T00:00:00")


def shown(value: float, kind: str) -> str:
    """For a sentence: a fraction is cut to seven digits."""
    exact = kind == "date" or float(value).is_integer()
    return spelled(value if exact else float(f"{value:.7g}"), kind == "date")


def spans_of(columns: Mapping[str, Any], names: Sequence[str]) -> dict[str, tuple[float, float]]:
    """The least and greatest value of each column that holds numbers or dates."""
    spans = {}
    for name in names:
        if columns[name].dtype.kind in "fM":
            values = as_numbers(columns[name])
            if not np.isnan(low := np.fmin.reduce(values)):
                spans[name] = float(low), float(np.fmax.reduce(values))
    return spans


def far_outside(
    columns: Mapping[str, Any] | pd.DataFrame,
    rules: Mapping[str, ColumnRule],
    names: Sequence[str],
    tails: Mapping[str, Any] | None = None,
) -> Iterator[str]:
    """A notice for each column with values that nothing in training came near.

    `tails` stretches what counts as near, below and above, for a column with long ones. The new
    values that are near widen the range, as more rows reach further along a tail.
    """
    for name in names:
        if not (rule := rules[name]).span or rule.labels:
            continue
        (low, high), is_date = rule.span, rule.type == "date"
        least, stretch = _YEAR if is_date else 0, (tails or {}).get(name, (1, 1))
        values = as_numbers(columns[name])
        near = values[~_is_far(values, np.array(rule.span), least, stretch)]
        far = values[_is_far(values, np.append(near, rule.span), least, stretch)]
        if (is_date or high > low) and len(far):
            yield (
                f"{quoted(name)} is far outside the training rows ({shown(low, rule.type)} to "
                f"{shown(high, rule.type)}) in {counted(len(far), 'row')}, such as "
                f"{shown(far[0], rule.type)}. If that stands for a missing value, empty the cell."
            )


def _is_far(values: np.ndarray, known: np.ndarray, least_width: float, tails: Any) -> np.ndarray:
    low, high = np.nanmin(known), np.nanmax(known)
    down, up = _FAR * max(high - low, least_width) * np.asarray(tails)
    return (values < low - down) | (values > high + up)
