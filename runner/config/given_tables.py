"""Join X, y, groups and weights, which a Python call may give apart, into one table."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from runner.data import names
from runner.data.formats.frames import with_index
from runner.data.formats.in_memory import FORM, PLAIN_TARGET, as_column, as_frame
from runner.errors import ConfigError, DataError

_TARGET = "dataset.target"


def joined(X: Any, apart: Mapping[str, Any], target: Any) -> tuple[pd.DataFrame, dict[str, str]]:
    """The table, and for each key of `apart`, such as `dataset.group`, its column there.

    `target` is what y is to be called, or None. X is left as it is.
    """
    frame, named = as_frame(X), dict[str, str]()
    if not apart:
        return frame, named
    frame, own = frame.copy(deep=False), _columns(frame)
    frame.attrs[PLAIN_TARGET] = _TARGET in apart and not hasattr(apart[_TARGET], "iloc")
    for key, values in apart.items():
        what = "y" if key == _TARGET else key.removeprefix("dataset.")
        column = _beside(frame, values, what)
        name = target if key == _TARGET and target is not None else column.name
        name = None if name is None else names.tidy(name)
        if key == _TARGET and name in own:
            _require_same(own[name], column, name)
        else:
            is_free = name and name not in _columns(frame)
            name = name if is_free else names.distinct([*_columns(frame), what])[-1]
            frame[name] = column.array
        named[key] = str(name)
    return frame, named


def _columns(frame: pd.DataFrame) -> dict[str, pd.Series]:
    return {names.tidy(name): column for name, column in with_index(frame)[0].items()}


def _beside(frame: pd.DataFrame, values: Any, what: str) -> pd.Series:
    """Rows go by position, as in scikit-learn, unless the two indexes say that they shouldn't."""
    column = as_column(values, what)
    if len(column) != len(frame):
        raise DataError(f"X has {len(frame):,} rows, but {what} has {len(column):,}.")
    ours, theirs = frame.index, column.index
    if hasattr(values, "iloc") and FORM not in frame.attrs and not ours.equals(theirs):
        unlabelled = any(index.equals(pd.RangeIndex(len(frame))) for index in (ours, theirs))
        if not unlabelled or set(ours) == set(theirs):
            raise DataError(
                f"the index of {what} differs from that of X, so the rows may not match.",
                f"To go by label, give {what}.loc[X.index]; by position, {what}.to_numpy().",
            )
    return column


def _require_same(own: pd.Series, y: pd.Series, name: str) -> None:
    """X's own column is then the target, and so no predictor."""
    first, second = (column.astype(object).reset_index(drop=True) for column in (own, y))
    if not first.equals(second):
        raise DataError(
            f'X has a column "{name}" too, with other values than y. If y was made from it, it '
            "would give the answer away.",
            f'Give X.drop(columns="{name}"). If the two are unrelated, rename y.',
        )


def test_table(given: Any, train: pd.DataFrame | None, named: Mapping[str, str]) -> pd.DataFrame:
    """From a table, or from `(X, y)`. Where `train` got groups or weights apart, each test row is
    a group of its own and has the weight 1."""
    X, y = given if isinstance(given, tuple | list) and len(given) == 2 else (given, None)
    if y is not None and _TARGET not in named:
        raise ConfigError("holdout=(X, y) needs the target's name.", "Give y, or target=NAME.")
    frame, _ = joined(X, {} if y is None else {_TARGET: y}, named.get(_TARGET))
    if (weight := named.get("dataset.weight")) and weight not in frame:
        frame = frame.assign(**{weight: 1.0})
    if train is not None and (group := named.get("dataset.group")) and group not in frame:
        last = pd.to_numeric(train[group].astype(object), errors="coerce").fillna(0).max()
        frame = frame.assign(**{group: last + 1 + np.arange(len(frame))})
    return frame
