"""Columns that name or count rows, or hold prose, and so are left out unless asked for."""

import re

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
_QUANTITY = re.compile(r"t|time|age|dose|(year|month|week|day|hour|period)s?", re.IGNORECASE)
_NEARLY_ALL = 0.9
_ENOUGH_ROWS = 20
_WORDS_OF_PROSE = 5


def named_like_an_id(name: str) -> bool:
    return bool(_ID_NAME.search(name[-60:]))


def among_numbers(name: str, values: np.ndarray, is_first: bool) -> LeftOut | None:
    """Why a column of numbers is left out, if it is."""
    rows = len(values)
    if rows < 3 or not are_whole(values[:100]) or _QUANTITY.fullmatch(name):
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
