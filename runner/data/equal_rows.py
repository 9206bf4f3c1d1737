"""Find the rows of a table that are equal in some columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


def copy_groups(
    frame: pd.DataFrame, columns: Sequence[str], among: np.ndarray | None = None
) -> np.ndarray:
    """A number from 0 shared by rows that are equal in `columns`; -1 for a row like no other.

    Given the positions `among`, only those rows are compared.
    """
    rows = np.arange(len(frame)) if among is None else among
    groups = np.zeros(len(rows), np.int64)
    # Numbers tell rows apart soonest, and only rows that still have a twin are looked at again.
    for name in sorted(columns, key=lambda name: frame[name].dtype.kind != "f"):
        if not len(rows):
            break
        column = frame[name].array[rows]
        if len(rows) > 1 and column.dtype.kind == "f" and _agree(np.asarray(column), groups):
            continue
        codes, values = pd.factorize(column, use_na_sentinel=False)
        groups = pd.factorize(groups * len(values) + codes)[0]
        twinned = np.bincount(groups)[groups] > 1
        rows, groups = rows[twinned], groups[twinned]
    result = np.full(len(frame), -1)
    result[rows] = pd.factorize(groups)[0]
    return result


def row_hashes(frame: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """A number for each row, the same in any table whose typed `columns` hold the same values."""
    chosen = {name: frame[name].array for name in columns}
    for name, values in chosen.items():
        if values.dtype.kind == "f":  # one zero and one missing value, bit for bit
            chosen[name] = np.where(pd.isna(values), np.inf, np.asarray(values) + 0.0)
    return pd.util.hash_pandas_object(pd.DataFrame(chosen, copy=False), index=False).to_numpy()


def _agree(values: np.ndarray, groups: np.ndarray) -> bool:
    """Whether each group has one value. Among true copies this saves hashing most columns."""
    any_one = np.empty(groups.max() + 1)
    any_one[groups] = values
    return np.array_equal(any_one[groups], values, equal_nan=True)
