"""The arithmetic and the functions of a query or an expression. Each sees one row at a time."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from runner.data.kinds import levels

_DAY = pd.Timedelta(days=1)
_DAY_IN_MICROSECONDS = 86_400e6


def is_category(value: Any) -> bool:
    return isinstance(getattr(value, "dtype", None), pd.CategoricalDtype)


def is_flag(value: Any) -> bool:
    """A column of true and false is read as a category."""
    words = value.cat.categories if is_category(value) else ()
    return len(words) > 0 and levels.is_boolean(words)


def kind_of(value: Any) -> str:
    """NumPy's letter for a column's type; nothing for a constant."""
    return value.dtype.kind if isinstance(value, pd.Series) else ""


def is_duration(value: Any) -> bool:
    return kind_of(value) == "m" or isinstance(value, pd.Timedelta)


def as_duration(days: Any) -> Any:
    """Rounded, so that three times 20 minutes is an hour."""
    return pd.to_timedelta(np.round(as_number(days) * _DAY_IN_MICROSECONDS), unit="us")


def as_number(value: Any) -> Any:
    """True is 1, and the time between two dates is in days. A date stays one."""
    if is_duration(value):
        return value / _DAY
    if not isinstance(value, pd.Series):
        return float(value)
    if is_flag(value):
        return (value == "True").astype(float).where(value.notna())
    if is_category(value):
        numbers = np.append(value.cat.categories.astype(float), np.nan)
        return pd.Series(numbers[value.cat.codes], value.index)
    return value if kind_of(value) == "M" else value.astype(float)


def calculate(operation: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    """Beside a date, text is a date and a number is of days."""
    if "M" in (kind_of(left), kind_of(right)):
        return operation(_as_time(left), _as_time(right))
    if is_duration(left) and is_duration(right) and operation is not np.multiply:
        return operation(left, right)
    return operation(as_number(left), as_number(right))


def _as_time(value: Any) -> Any:
    if isinstance(value, str):
        return pd.Timestamp(value)
    return value if kind_of(value) in ("M", "m") else as_duration(value)


def choose(condition: pd.Series, *options: Any) -> pd.Series:
    """The first option where the condition holds, the second where it fails; else missing."""
    has_dates = "M" in map(kind_of, options)
    yes, no = (_as_column(option, condition.index, has_dates) for option in options)
    if options[0] is None:
        yes = no.mask(no.notna())
    elif options[1] is not None and yes.dtype.kind != no.dtype.kind:
        raise TypeError("its two values must both be numbers, both text or both dates")
    chosen = yes.where(condition.fillna(False).astype(bool), None if options[1] is None else no)
    return chosen.where(condition.notna())


def _as_column(value: Any, index: pd.Index, is_date: bool) -> pd.Series:
    if isinstance(value, str):
        return pd.Series(pd.Timestamp(value) if is_date else value, index)
    if kind_of(value) == "O" and not is_flag(value):
        return value.astype("str")
    return pd.Series(np.nan if value is None else as_number(value), index)


def _read_number(value: Any) -> Any:
    is_text = kind_of(value) == "O" and not is_flag(value)
    return as_number(pd.to_numeric(value.astype("str"), errors="coerce") if is_text else value)


def _of_numbers(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *given: function(*map(as_number, given))


_OF_ONE = ("abs", "log", "log1p", "log2", "log10", "exp", "sqrt", "floor", "ceil", "sign")
FUNCTIONS: dict[str, tuple[Callable[..., Any], range]] = {
    **{name: (_of_numbers(getattr(np, name)), range(1, 2)) for name in (*_OF_ONE, "sin", "cos")},
    "round": (_of_numbers(lambda x, digits=0: np.round(x, int(digits))), range(1, 3)),
    "min": (_of_numbers(lambda *each: reduce(np.minimum, each)), range(2, 1000)),
    "max": (_of_numbers(lambda *each: reduce(np.maximum, each)), range(2, 1000)),
    "clip": (_of_numbers(lambda x, low, high: np.minimum(np.maximum(x, low), high)), range(3, 4)),
    "float": (_read_number, range(1, 2)),
}
"""Each with how many arguments it takes."""
