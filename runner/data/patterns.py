"""Search text for a user's regular expression, in a time that is bounded.

Arrow's RE2 takes linear time, but has no look-around or back-references, and its `\\w` knows only
ASCII. What needs Python's `re`, which can't be stopped once it backtracks, runs in a child process.
"""

import json
import re
import subprocess
import sys
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from runner.errors import ConfigError

_SECONDS = 3.0
_SECONDS_PER_LETTER = 2e-6
_CLASSES = re.compile(r"\\[wWdDsSbB]")
_PYTHONS_OWN = ("{,", "[[:")
"""RE2 would read these without an error, but differently."""
_CHILD = """
import json, re, sys
pattern, texts = json.load(sys.stdin)
compiled = re.compile(pattern)
found = map(compiled.search, texts)
print(json.dumps([one and (one[min(compiled.groups, 1)] or "") for one in found]))
"""


def compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        raise ConfigError(f'"{pattern}" is not a regular expression: {error}.') from error


def first_matches(pattern: str, texts: Sequence[str] | pd.Index) -> np.ndarray:
    """For each text: the first group, or else the whole, of `re.search`'s match; or None."""
    group = min(compiled(pattern).groups, 1)
    words, whole = pa.array(texts, pa.large_string()), rf"\A(?s:.*?)({pattern})(?s:.*)"
    if any(mark in pattern for mark in _PYTHONS_OWN) or not _is_linear(whole):
        return _by_python(pattern, words)
    parts = pc.replace_substring_regex(words, whole, rf"\{group + 1}", max_replacements=1)
    found = np.array(pc.if_else(pc.match_substring_regex(words, pattern), parts, None), object)
    odd = np.zeros(len(words), bool)
    if _CLASSES.search(pattern):
        odd |= ~np.asarray(pc.string_is_ascii(words))
    if "$" in pattern:  # which in Python also matches before a last line break
        odd |= np.asarray(pc.ends_with(words, "\n"))
    found[odd] = _by_python(pattern, words.filter(odd))
    return found


@lru_cache(maxsize=64)
def names_matching(pattern: str, names: tuple[str, ...]) -> frozenset[str]:
    found = first_matches(pattern, names)
    return frozenset(name for name, part in zip(names, found, strict=True) if part is not None)


def extract(column: pd.Series, pattern: str) -> pd.Series:
    """Of a text column. Without a match, or with an empty one, the value is missing."""
    codes, words = column.factorize()
    parts = np.append(first_matches(pattern, words), "")[codes]
    return pd.Series(parts, column.index, "str").replace("", np.nan)


def contains(column: pd.Series, pattern: str) -> pd.Series:
    """As pandas has it: `\\w` and `$` mean what they do in Python, and RE2's own syntax works."""
    unlike = (_CLASSES.search(pattern) or "$" in pattern) and _is_pythons(pattern)
    if unlike or not _is_linear(pattern):
        codes, words = column.factorize()
        return pd.Series(
            np.append(pd.notna(first_matches(pattern, words)), False)[codes], column.index
        )
    found = pc.match_substring_regex(pa.array(column, pa.large_string()), pattern)
    return pd.Series(np.asarray(found.fill_null(False)), column.index)


def _is_pythons(pattern: str) -> bool:
    try:
        compiled(pattern)
    except ConfigError:
        return False
    return True


def _is_linear(pattern: str) -> bool:
    try:
        pc.match_substring_regex(pa.array([""]), pattern)
    except pa.ArrowInvalid:
        return False
    return True


def _by_python(pattern: str, words: pa.Array) -> np.ndarray:
    if not (texts := words.to_pylist()):
        return np.array([], object)
    seconds = _SECONDS + _SECONDS_PER_LETTER * sum(map(len, texts))
    command, asked = [sys.executable, "-I", "-S", "-c", _CHILD], json.dumps([pattern, texts])
    try:
        done = subprocess.run(
            command, input=asked, capture_output=True, text=True, timeout=seconds, check=True
        )
    except subprocess.TimeoutExpired:
        raise ConfigError(
            f'the regular expression "{pattern}" was stopped after {seconds:.0f} s.',
            "Take out a repeat inside a repeat, such as (a+)+, which backtracks without end.",
        ) from None
    return np.array(json.loads(done.stdout), object)
