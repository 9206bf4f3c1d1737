"""Columns that name or count rows, or hold prose, and so are left out unless asked for."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow.compute as pc

from runner.data.cells import Text
from runner.data.kinds.numerals import are_whole
from runner.data.reading import LeftOut

_THINGS = (
    "row|record|serial|account|customer|client|user|member|patient|subject|employee|student|"
    "order|case|invoice|ticket|transaction|sample|item|product|phone|policy|loan|passenger"
)
_ID_NAME = re.compile(
    r"(^|[\W_])(u?u?id|guid)$|^id[\W_]|(?-i:[a-z]I[dD]$|^[CEPRS]ID$)"
    r"|^(index|idx|key|no\.?|nr\.?|#|row|rownames?|obs|unnamed: \d+)$"
    rf"|({_THINGS})[\W_]*(code[\W_]*)?(id|key|no\.?|nr|num|number|#)$",
    re.IGNORECASE,
)
_ROW_NAMES = re.compile(
    r"_*row[\W_]?(names?|labels?)_*|rn|_n_?|level_0|Unnamed: 0(\.\d+)*", re.IGNORECASE
)
# What R and readr call a first column whose header cell is empty. pandas' name for it is above, as
# each saving with the index pushes it one column further.
_UNNAMED = re.compile(r"(X?\.\.\.|__)\d")
_MAYBE_UNNAMED = re.compile(r"X(\.?1)?|(V|Var|Column|F)1")
_RENAMED_BY_R = re.compile(r"X\.\d")
_QUANTITY = re.compile(r"t|time|age|dose|(year|month|week|day|hour|period)s?", re.IGNORECASE)
_NEARLY_ALL = 0.9
_MOSTLY = 0.8
_ENOUGH_ROWS = 20
_WORDS_OF_PROSE = 5


def named_like_an_id(name: str) -> bool:
    return bool(_ID_NAME.search(name[-60:]))


def named_like_row_names(name: str, is_first: bool) -> bool:
    return bool(_ROW_NAMES.fullmatch(name) or (is_first and _UNNAMED.fullmatch(name)))


def comes_first(name: str, header: Iterable[str]) -> bool:
    """Or would, but for row names: a table gains such a column each time that it is saved."""
    for other in header:
        if other == name:
            return True
        if not named_like_row_names(other, True) and not _RENAMED_BY_R.fullmatch(other):
            break
    return False


def _are_row_names(name: str, values: np.ndarray, is_first: bool) -> bool:
    """Whether numbers counted the rows of a table that was then filtered, sorted or stacked."""
    named, rows = named_like_row_names(name, is_first), len(values)
    if not named and not (is_first and rows >= _ENOUGH_ROWS and are_whole(values[:100])):
        return False
    steps = np.diff(values[:10_000])
    counting = np.mean(steps == 1) >= _MOSTLY
    if named:
        return bool(counting or len(np.unique(values)) >= _NEARLY_ALL * rows)
    dense = 0 <= values[0] <= 3 and rows <= values[-1] - values[0] <= rows / _MOSTLY
    if counting and dense and (steps > 0).all():
        return bool((np.diff(values) > 0).all())
    if not _MAYBE_UNNAMED.fullmatch(name) or (steps == steps[0]).all():
        return False
    return bool(values.min() >= 0 and values.max() <= 4 * rows == 4 * len(np.unique(values)))


def among_numbers(name: str, values: np.ndarray, is_first: bool) -> LeftOut | None:
    """Why a column of numbers is left out, if it is."""
    if len(values) < 3 or _QUANTITY.fullmatch(name):
        return None
    why = _among_whole_numbers(name, values, is_first)
    return why or ("row counter" if _are_row_names(name, values, is_first) else None)


def _among_whole_numbers(name: str, values: np.ndarray, is_first: bool) -> LeftOut | None:
    rows = len(values)
    if not are_whole(values[:100]):
        return None
    low, high, named = values.min(), values.max(), named_like_an_id(name)
    if high - low == rows - 1 and (np.diff(values) == 1).all():
        years = low >= 1500 and high <= 2200
        if named or (low in (0, 1) and rows >= 10) or (low > 99 and rows >= 20 and not years):
            return "row counter"
    # Further right, the numbers 1 to n in another order are likelier to be ranks.
    shuffled = is_first and low in (0, 1) and rows >= high >= _NEARLY_ALL * rows > _ENOUGH_ROWS
    if not named and not shuffled:
        return None
    present = values[~np.isnan(values)]
    distinct = np.unique(present)
    if len(distinct) < _NEARLY_ALL * len(present) or not are_whole(distinct):
        return None
    return "identifier" if named else "row counter"


def among_words(name: str, text: Text) -> LeftOut | None:
    """Why a column of text is left out, if it is."""
    distinct, filled = len(text.words), np.count_nonzero(text.codes >= 0)
    varied = distinct > filled / 2 and distinct >= _ENOUGH_ROWS / 2
    if varied or distinct > 200:
        spaces = pc.mean(pc.count_substring(text.words[:2000], " ")).as_py()
        if spaces + 1 >= (_WORDS_OF_PROSE if varied else 2 * _WORDS_OF_PROSE):
            return "free text"
    if distinct == filled and (filled >= _ENOUGH_ROWS / 2 or named_like_an_id(name)):
        return "identifier"
    return "identifier" if filled >= _ENOUGH_ROWS and distinct > _NEARLY_ALL * filled else None
