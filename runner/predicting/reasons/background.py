"""The training values that a row's own are compared with.

A run stores evenly spaced values of each column, sorted. So it needs no training file later, and
holds none of that file's rows. Text is not stored: it is compared with no text.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from runner.data.cells import DATE
from runner.data.dataset import Dataset
from runner.data.reading import Reading
from runner.data.spans import as_numbers

_MOST_VALUES, _FEWEST_VALUES, _MOST_CELLS = 1_000, 50, 500_000
_MOST_SORTED = 50_000


def _evenly(rows: int, count: int) -> np.ndarray:
    count = min(rows, count)
    return ((np.arange(count) + 0.5) * rows / count).astype(int)


def _in_order(predictors: Sequence[str], reading: Reading) -> list[str]:
    return list(dict.fromkeys([*predictors, *reading.columns]))


def typical_values(dataset: Dataset, rows: np.ndarray, raw: Sequence[str]) -> np.ndarray:
    """A column for each predictor: numbers, seconds since 1970, or positions in its levels.

    The table's other columns follow, up to the last that is among the `raw`. Only those are filled.
    """
    frame, reading = dataset.frame, dataset.reading
    places = {name: at for at, name in enumerate(_in_order(dataset.predictors, reading))}
    places = {name: places[name] for name in (*dataset.predictors, *raw)}
    width = max(places.values(), default=0) + 1
    if len(rows) > _MOST_SORTED:
        rows = np.sort(np.random.default_rng(0).choice(rows, _MOST_SORTED, replace=False))
    count = max(_FEWEST_VALUES, min(_MOST_VALUES, _MOST_CELLS // width))
    spaced = _evenly(len(rows), count)
    found = np.full((len(spaced), width), np.nan)
    for name, at in places.items():
        rule, values = reading.columns[name], frame[name].array[rows]
        if rule.type == "categorical":
            codes = np.append(pd.Index(rule.levels).get_indexer(values.categories), -1)[
                values.codes
            ]
            found[:, at] = np.sort(np.where(codes < 0, np.nan, codes))[spaced]
        elif rule.type != "text":
            found[:, at] = np.sort(as_numbers(values))[spaced]
    return found


def background_rows(
    values: np.ndarray, count: int | None, predictors: Sequence[str], reading: Reading, seed: int
) -> pd.DataFrame:
    """Up to `count` typed rows: each column of the `typical_values`, shuffled on its own."""
    values = values[_evenly(len(values), count or len(values))]
    shuffled, columns = np.random.default_rng(seed).permuted(values, axis=0), {}
    for name, column in zip(_in_order(predictors, reading), shuffled.T, strict=False):
        rule = reading.columns[name]
        if rule.type == "categorical":
            codes = np.nan_to_num(column, nan=-1).astype(int)
            column = pd.Categorical.from_codes(codes, list(rule.levels), rule.ordered)
        elif rule.type == "date":
            column = column.astype("datetime64[s]").astype(DATE)
        elif rule.type == "text":
            column = pd.array(column, dtype="str")
        columns[name] = column
    return pd.DataFrame(columns)
