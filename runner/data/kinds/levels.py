"""The levels of a categorical column, and which spellings mean the same level."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from runner.data.cells import MISSING_WORDS, Text, code_type
from runner.data.names import tidy

# Other one- and two-letter codes can differ by case alone, as the genotypes AA, Aa and aa do.
_SHORT_WORDS = {"y", "n", "no", "t", "f", "m", "ok", "si", "ja"}
_NUMBER = re.compile(r"[-+]?\d{1,15}(?:\.\d+)?", re.ASCII)
_SPACING = re.compile(r"(?<!\d) | (?!\d)|(?<=\w[^\W\d])\.$|(?<=\d)\.0+$|\x00")


def fold(word: str) -> str:
    """What stays of a label when case, spacing and a closing period are set aside."""
    return _SPACING.sub("", " ".join(unicodedata.normalize("NFKC", word).casefold().split()))


def _value(word: str) -> float | None:
    """The number that pandas would read: 20 for "020", 1 for "True"."""
    if _NUMBER.fullmatch(word):
        return float(word)
    return {"false": 0.0, "true": 1.0}.get(word.casefold())


def _without_period(word: str) -> str:
    """Some files close every row with a period, which then ends any label: "B.", "5+."."""
    return tidy(word).removesuffix(".")


def is_boolean(words: Iterable[str]) -> bool:
    return all(word.casefold() in ("true", "false") for word in words)


def learn(text: Text) -> tuple[list[str], list[list[str]], list[list[str]]]:
    """The sorted levels, the groups of spellings merged, and those kept apart."""
    words = text.words.to_pylist()
    if is_boolean(words):
        return sorted({word.capitalize() for word in words}), [], []
    tidied = [tidy(word) for word in words]
    keys = [fold(word) for word in tidied]
    if len(set(keys)) == len(keys):
        return sorted(filter(None, tidied)), [], []
    groups: dict[str, list[str]] = {}
    counts = text.counts()
    for position in sorted(range(len(words)), key=lambda at: (-counts[at], words[at])):
        word, spellings = tidied[position], groups.setdefault(keys[position], [])
        if word and word not in spellings:
            spellings.append(word)
    coded = any(len(key) <= 2 and key.isalpha() and key not in _SHORT_WORDS for key in groups)
    coded &= set(groups) != {"x"}  # A tick, in either case.
    levels, merged, apart = [], list[list[str]](), list[list[str]]()
    for key, spellings in groups.items():
        distinct = coded and len(key) <= 2 and key.isalpha()
        levels += spellings if distinct else spellings[:1]
        if len(spellings) > 1:
            (apart if distinct else merged).append(spellings)
    return sorted(levels), merged, apart


def match(words: Sequence[str], levels: Sequence[str]) -> list[str | None]:
    """The level that each word means, or None where no single level fits."""
    known = set(levels)
    found = [word if word in known else None for word in words]
    for key in (tidy, fold, _value, _without_period):
        if None not in found:
            break
        by_key: dict[object, str | None] = {}
        for level in levels:
            by_key[key(level)] = None if key(level) in by_key else level
        by_key[None] = None
        found = [level or by_key.get(key(word)) for word, level in zip(words, found, strict=True)]
    return found


def categorical(text: Text, levels: Sequence[str], ordered: bool) -> pd.Categorical:
    """The cells under the known levels. An unseen word is a new level, unless it means missing."""
    words = text.words.to_pylist()
    meant = [
        level or ("" if word in MISSING_WORDS else tidy(word))
        for word, level in zip(words, match(words, levels), strict=True)
    ]
    categories = widened(levels, filter(None, meant), ordered)
    position = {level: at for at, level in enumerate(categories)} | {"": -1}
    codes = np.array([position[level] for level in meant], code_type(len(categories)))
    dtype = pd.CategoricalDtype(pd.Index(categories, dtype="str"), ordered)
    return pd.Categorical.from_codes(text.spread(codes, -1), dtype=dtype, validate=False)


def widened(levels: Sequence[str], more: Iterable[str], ordered: bool) -> list[str]:
    """The levels with any new ones: after a declared order, or sorted in."""
    unseen = sorted(set(more) - set(levels))
    return [*levels, *unseen] if ordered or not unseen else sorted([*levels, *unseen])
