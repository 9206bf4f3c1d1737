"""A column as it comes out of any source, before its kind is known.

Text is held as its distinct words plus a code per row, so that every check and conversion runs
once per distinct word. Numbers and dates that the source stored as such stay NumPy arrays.
"""

import datetime
import decimal
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from runner.data.names import quoted

STRING = pa.large_string()
DATE = "datetime64[us]"
EXACT_INTEGERS = 2**53
# Unlike Arrow's own pool, this one gives a large hash table back to the system at once.
_POOL = pa.system_memory_pool()

# Nobody names a level so: these mean a missing value in any column.
NEVER_LEVELS = frozenset({
    "?", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "NaT", "\\N", "#N/A", "#NA", "#NV",
    "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#WERT!", "#SPILL!", "#CALC!",
})  # fmt: skip
_MAYBE_LEVELS = (
    "na", "n.a.", "n.a", "n/a", "nan", "null", "none", "nil", "missing", "unknown", "(blank)",
    "(null)", "n/d", "-", "--", "---", "–", "—", ".", "..", "...", "0000-00-00",
)  # fmt: skip
# These mean a missing value among numbers, dates and booleans, and may be levels in text.
MISSING_WORDS = NEVER_LEVELS | {
    form for word in [*_MAYBE_LEVELS, ""] for form in (word, word.upper(), word.title())
}


@dataclass(frozen=True)
class Text:
    words: pa.Array
    """The distinct cells, trimmed. None is empty, and each occurs in some row."""
    codes: np.ndarray
    """Each row's position in `words`, or -1 for an empty cell."""
    stored: frozenset[str] = frozenset()
    """Words that spell a stored number, and so have a point whatever the file's decimal mark."""

    def __len__(self) -> int:
        return len(self.codes)

    def counts(self) -> np.ndarray:
        """How many rows hold each word."""
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.words))

    def spread(self, values: np.ndarray, empty: Any) -> np.ndarray:
        """From a value per word to a value per row."""
        return np.concatenate([values, np.array([empty], values.dtype)]).take(self.codes)

    def keep(self, mask: np.ndarray) -> "Text":
        """Empty the cells of the words that `mask` leaves out."""
        if mask.all():
            return self
        renumbered = np.where(mask, np.cumsum(mask) - 1, -1).astype(self.codes.dtype)
        return Text(self.words.filter(mask), self.spread(renumbered, -1), self.stored)

    def without(self, words: Iterable[str]) -> "Text":
        """Empty the cells that hold one of `words`."""
        return self.keep(~among(self.words, words))

    def __getitem__(self, rows: np.ndarray | slice) -> "Text":
        part = Text(self.words, self.codes[rows], self.stored)
        return part.keep(part.counts() > 0)

    def strings(self) -> Any:
        """The cells as a pandas `str` array."""
        return pd.array(self.words.take(pa.array(self.codes, mask=self.codes < 0)), dtype="str")


Column = Text | np.ndarray


@dataclass(frozen=True)
class Place:
    """A column's name, and a way to say where one of its rows is in the source."""

    name: str
    locate: Callable[[int], str]

    def holds(self, text: Text, mask: np.ndarray) -> str:
        """Name the first cell that has one of the masked words."""
        row = int(text.spread(mask, False).argmax())
        return self.cell(row, text.words[int(text.codes[row])].as_py())

    def cell(self, row: int, value: object) -> str:
        return f"Column {quoted(self.name)} holds {quoted(value)} on {self.locate(row)}"


def code_type(words: int) -> np.dtype:
    """The smallest integer type that can number so many words."""
    return np.min_scalar_type(-words - 1)


def offsets(words: pa.Array) -> np.ndarray:
    """Where each word starts in the array's buffer of bytes, and where the last one ends."""
    return np.frombuffer(words.buffers()[1], np.int64, len(words) + 1, 8 * words.offset)


def flags(array: pa.Array) -> np.ndarray:
    filled = array.fill_null(False) if array.null_count else array
    return filled.to_numpy(zero_copy_only=False, writable=True)


@lru_cache(maxsize=32)
def strings(words: frozenset[str]) -> pa.Array:
    return pa.array(list(words), STRING)


def among(words: pa.Array, known: Iterable[str]) -> np.ndarray:
    known = frozenset(known)
    return flags(pc.is_in(words, strings(known))) if known else np.zeros(len(words), bool)


def fits(words: pa.Array, pattern: str) -> np.ndarray:
    """Which words match the regular expression from end to end."""
    return flags(pc.match_substring_regex(words, f"^(?:{pattern})$"))


def is_empty(column: Column) -> np.ndarray:
    """Which rows are empty."""
    return column.codes < 0 if isinstance(column, Text) else np.isnan(column)


def from_words(words: pa.Array, codes: np.ndarray, stored: Iterable[str] = ()) -> Text:
    """Text from words that may be padded, empty or repeated."""
    words = pc.utf8_trim_whitespace(words.cast(STRING).fill_null(""), memory_pool=_POOL)
    encoded = pc.dictionary_encode(words, memory_pool=_POOL)
    words, smallest = encoded.dictionary, code_type(len(encoded.dictionary))
    if len(words) < len(encoded):
        codes = Text(words, codes).spread(encoded.indices.to_numpy().astype(smallest), -1)
    text = Text(words, codes.astype(smallest, copy=False), frozenset(stored))
    return text.keep(np.diff(offsets(words)) > 0)


def from_strings(strings: pa.Array) -> Text:
    encoded = strings.dictionary_encode()
    return from_words(encoded.dictionary, encoded.indices.fill_null(-1).to_numpy())


def spell(value: Any) -> str:
    """A stored value as the text that a clean CSV would hold."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, list | dict | tuple):
        return spell(json.dumps(value, default=str, ensure_ascii=False, skipkeys=True))
    if value is None or pd.isna(value) is True:
        return ""
    if isinstance(value, float | np.floating):
        value = float(value)
        return str(int(value)) if abs(value) < 1e21 and value == int(value) else repr(value)
    if isinstance(value, datetime.timedelta):
        return spell(value.total_seconds())
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value).removesuffix(" 00:00:00")


def cell_at(column: Column, row: int) -> str:
    if not isinstance(column, Text):
        return spell(column[row].item())
    code = int(column.codes[row])
    return "" if code < 0 else column.words[code].as_py()


def from_values(values: Sequence[Any]) -> Column:
    """A column from Python objects of any mix of types."""
    types = set(map(type, values))
    if types <= {float, int, type(None)} and (
        int not in types or all(abs(v) < EXACT_INTEGERS for v in values if isinstance(v, int))
    ):
        return np.array(values, dtype=float)
    words = [spell(value) for value in values]
    fractions = float | np.floating | decimal.Decimal
    stored = {
        word for word, value in zip(words, values, strict=True) if isinstance(value, fractions)
    }
    text = from_strings(pa.array(words, STRING))
    return Text(text.words, text.codes, frozenset(stored))


def _from_times(series: pd.Series) -> Column:
    """Times with a zone become text, which holds both the local time and its offset."""
    moments = pd.to_datetime(series, utc=True).dt.tz_localize(None).to_numpy(DATE, copy=True)
    if series.dt.tz is None:
        return moments
    ahead = series.dt.tz_localize(None).to_numpy(DATE) - moments
    minutes = np.nan_to_num(np.rint(ahead / np.timedelta64(1, "m"))).astype(int)
    distinct, which = np.unique_inverse(minutes)
    zones = [f"{'-' if m < 0 else '+'}{abs(m) // 60:02}:{abs(m) % 60:02}" for m in distinct]
    local = pa.array(moments + minutes.astype("timedelta64[m]"), from_pandas=True).cast(STRING)
    ends = pa.array(zones, STRING).take(which)
    return from_strings(pc.binary_join_element_wise(local, ends, pa.scalar("", STRING)))


def from_series(series: pd.Series) -> Column:
    """A column from a pandas one of any dtype."""
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        words = pa.array([spell(level) for level in dtype.categories], STRING)
        return from_words(words, series.cat.codes.to_numpy(copy=True))[:]
    if isinstance(dtype, pd.StringDtype):
        return from_strings(pa.chunked_array(pa.array(series)).combine_chunks())
    if dtype.kind == "f" or (dtype.kind in "iu" and not series.abs().ge(EXACT_INTEGERS).any()):
        return series.to_numpy(dtype=float, na_value=np.nan, copy=True)
    if dtype.kind == "b":
        codes = series.to_numpy(dtype=np.int8, na_value=-1)
        return from_words(pa.array(["False", "True"]), codes)[:]
    if dtype.kind == "M":
        return _from_times(series)
    if dtype.kind == "m":
        return series.dt.total_seconds().to_numpy(dtype=float, na_value=np.nan)
    return from_values(series.astype(object).tolist())


def as_text(column: Column) -> Text:
    """Any column as text."""
    if isinstance(column, Text):
        return column
    codes, values = pd.factorize(column)
    if column.dtype.kind == "M":
        return from_words(pa.array([spell(value) for value in values.tolist()], STRING), codes)
    if (np.abs(values) < EXACT_INTEGERS).all() and (values == np.rint(values)).all():
        return Text(pa.array(values, pa.int64()).cast(STRING), codes.astype(code_type(len(values))))
    words = [spell(value) for value in values.tolist()]
    return from_words(pa.array(words, STRING), codes, words)


def join(parts: Sequence[Column]) -> Column:
    """The parts of one column, end to end."""
    arrays = [part for part in parts if isinstance(part, np.ndarray)]
    if len(arrays) == len(parts):
        return np.concatenate(arrays)
    if len(parts) == 1:
        return parts[0]
    texts = [as_text(part) for part in parts]
    words = pa.chunked_array([text.words for text in texts], STRING)
    encoded = pc.dictionary_encode(words, memory_pool=_POOL).combine_chunks()
    renumbered = encoded.indices.to_numpy().astype(code_type(len(encoded.dictionary)))
    by_part = np.split(renumbered, np.cumsum([len(text.words) for text in texts[:-1]], dtype=int))
    codes = [text.spread(new, -1) for text, new in zip(texts, by_part, strict=True)]
    stored = frozenset[str]().union(*(text.stored for text in texts))
    return Text(encoded.dictionary, np.concatenate(codes), stored)
