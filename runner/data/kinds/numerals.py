"""Numbers as people write them: decimal marks, thousands separators, signs and units."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runner.data.cells import (
    EXACT_INTEGERS,
    MISSING_WORDS,
    STRING,
    Text,
    among,
    fits,
    flags,
    offsets,
)

OTHER_MARK = {".": ",", ",": "."}
_SPACES = " \u00a0\u202f\u2009'’"
_SIGN = re.compile(r"%|(?:[A-Z]{1,2})?[$€£¥₹₽₩₪₺₫฿]|\b(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|kr|zł|Kč)\b")
_MEASURES = "kg g mg lb lbs oz km m cm mm mi ft ms s h l ml cc hp kw kwh mph km/h m2 m² °c °f"
_WITH_WORD = re.compile(r"[-+]?\d[\d.,]*( ?)([^\W\d_][\w/²³.]{0,11}|°\w?)")
_BAND = r"\d+-|\(\d+\)"
_FEW_VALUES = 10
_PROBE = 16
_BATCH = 30


def _unsigned(mark: str) -> str:
    point, group = re.escape(mark), f"[{OTHER_MARK[mark]}{_SPACES}]"
    grouped = rf"[1-9]\d{{0,2}}(?:{group}\d{{3}})+"
    if mark == ".":
        grouped += r"|[1-9]\d?(?:,\d\d)+,\d{3}"  # Lakhs and crores.
    return rf"(?:(?:\d+|{grouped})(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?"


_UNSIGNED = {mark: _unsigned(mark) for mark in OTHER_MARK}
_DRESSED = {
    mark: re.compile(rf"(?:[A-Z]{{0,3}}[^\w.,]{{1,4}})?{number}\D{{0,12}}")
    for mark, number in _UNSIGNED.items()
}


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray
    """A number per word; NaN for missing values and strays."""
    strays: np.ndarray
    """The words that are neither a number nor a missing value."""
    unit: str = ""


def _cast(words: pa.Array) -> np.ndarray | None:
    try:
        words[:_PROBE].cast(pa.float64())  # A failing cast is slow, so try a few first.
        return words.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    except pa.ArrowInvalid:
        return None


def contains(words: pa.Array, letters: str) -> str:
    """Those of `letters` that occur in the words, by one search of their common buffer."""
    buffer, ends = words.buffers()[2], offsets(words)
    data = b"" if buffer is None else buffer[ends[0] : ends[-1]].to_pybytes()
    plain = data.isascii()
    return "".join(x for x in letters if (x.isascii() or not plain) and x.encode() in data)


def separators(mark: str) -> str:
    """What may set off thousands where `mark` sets off decimals."""
    return OTHER_MARK[mark] + _SPACES


def _plain(words: pa.Array, mark: str, groups: str = "") -> pa.Array:
    for group in groups:
        words = pc.replace_substring(words, group, "")
    return words if mark == "." else pc.replace_substring(words, ",", ".")


def _respell(word: str, unit: str) -> str:
    """Undo the rarer habits: typographic and trailing minus, brackets, full-width digits."""
    word = unicodedata.normalize("NFKC", word).replace("−", "-").replace("–", "-")
    if unit and word == "-":
        return "0"  # The accounting format shows zero as "$ -".
    if word.startswith("(") and word.endswith(")"):
        return "-" + word[1:-1].strip()
    if word.endswith("-"):
        return "-" + word[:-1].strip()
    return re.sub(r"^([-+]) +", r"\1", word).replace("∞", "inf")


def parse(words: pa.Array, mark: str, unit: str = "", missing: Collection[str] = ()) -> Numbers:
    """Read each word with one decimal mark, and with or without `unit` beside it."""
    values = _cast(words) if mark == "." or not contains(words, ".") else None
    if values is None:
        bare = pc.utf8_trim_whitespace(words)
        bare = pc.if_else(among(bare, MISSING_WORDS.union(missing)), None, bare)
        if unit:
            bare = pc.utf8_trim_whitespace(pc.replace_substring(bare, unit, "", max_replacements=1))
        groups = contains(bare, separators(mark))
        values = None if groups else _cast(_plain(bare, mark))
        if values is None:
            return _parse_checked(bare, mark, unit, groups)
    return Numbers(values, np.zeros(len(words), bool), unit)


def _parse_checked(bare: pa.Array, mark: str, unit: str, groups: str) -> Numbers:
    number = rf"[-+]?(?:{_UNSIGNED[mark]}|(?i:inf|infinity))"
    good = fits(bare, number)
    strays = ~good & flags(bare.is_valid())
    if strays.any():
        odd = strays & fits(bare, r"[-+−–(][^A-Za-z]*|[^A-Za-z]+-|[^A-Za-z]*[０-９∞][^A-Za-z]*")
        if odd.any():
            respelled = [_respell(word, unit) for word in bare.filter(odd).to_pylist()]
            bare = pc.replace_with_mask(bare, odd, pa.array(respelled, STRING))
            good, groups = fits(bare, number), separators(mark)
    values = _plain(pc.if_else(good, bare, None), mark, groups).cast(pa.float64())
    return Numbers(values.to_numpy(zero_copy_only=False, writable=True), strays & ~good, unit)


def read(text: Text, mark: str, unit: str | None = None) -> Numbers:
    """Read a column's words. With no `unit` given, one that its cells carry is found."""
    numbers = parse(text.words, mark, unit or "")
    if not unit and numbers.strays.any() and (found := _unit_of(text.words, numbers)):
        numbers = parse(text.words, mark, found)
    if text.stored and mark == ",":
        stored = among(text.words, text.stored)
        numbers.values[stored] = parse(text.words.filter(stored), ".").values
        numbers.strays[stored] = False
    return numbers


def word_units(words: Iterable[str]) -> list[str]:
    """The word after the number, for each cell such as "12 kg"."""
    found = (_WITH_WORD.fullmatch(word) for word in words)
    return [hit[2] for hit in found if hit and (hit[1] or hit[2].lower() in _MEASURES.split())]


def _unit_of(words: pa.Array, numbers: Numbers) -> str:
    """A percent or currency sign on some cells, or one word of measure on all."""
    sample = words.filter(numbers.strays)[:200].to_pylist()
    signs = Counter(sign[0] for word in sample if (sign := _SIGN.search(word[:40])))
    if signs:
        return signs.most_common(1)[0][0]
    units = word_units(sample)
    if len(units) < len(sample) or len(set(units)) > 1 or not np.isnan(numbers.values).all():
        return ""
    return units[0] if units[0].lower() in _MEASURES.split() or len(sample) > _FEW_VALUES else ""


def are_whole(values: np.ndarray) -> bool:
    """Whether no number has a fraction. Missing values don't count."""
    start = values[:100]
    return not (np.floor(start) < start).any() and not (np.floor(values) < values).any()


def are_labels(words: pa.Array, values: np.ndarray) -> bool:
    """Whether whole numbers are bands such as 50- and 60-, or would lose digits, as 007 would."""
    if not are_whole(values):
        return False
    if len(words) <= 2 * _FEW_VALUES and contains(words, "-(") and fits(words, _BAND).all():
        return True
    words = pc.ascii_trim_whitespace(words) if contains(words, " ") else words
    ends, letters = offsets(words), np.frombuffer(words.buffers()[2] or b" ", np.uint8)
    padded = (letters.take(ends[:-1], mode="clip") == ord("0")) & (np.diff(ends) > 1)
    suspect = padded | (np.abs(values) >= EXACT_INTEGERS)
    return bool(suspect.any() and fits(words.filter(suspect), r"-?\d+").any())


def evidence(text: Text) -> str | None:
    """The decimal mark that a column's cells prove; "?" if they fit both, as 1,234 does."""
    if not contains(text.words, ".,"):
        return None
    marked = point = comma = 0
    for start in range(0, len(text.words), _BATCH):
        for word in text.words[start : start + _BATCH].to_pylist():
            if (
                ("." in word or "," in word)
                and word not in text.stored
                and word not in MISSING_WORDS
            ):
                marked += 1
                point += bool(_DRESSED["."].fullmatch(word[:60]))
                comma += bool(_DRESSED[","].fullmatch(word[:60]))
        if marked >= _BATCH and (point != comma or point * 2 <= marked):
            break
    if max(point, comma) * 2 <= marked:
        return None
    return "." if point > comma else "," if comma > point else "?"


def settle(votes: Iterable[str | None], separator: str | None) -> str | None:
    """The file's decimal mark, if its columns prove one."""
    tally = Counter(votes)
    if not tally["."] and not tally[","]:
        return None
    return "," if (tally[","], separator == ";") > (tally["."], False) else "."


def usual_mark(text: Text, separator: str | None) -> str | None:
    """How to read cells like 1.234 or 1,234 when nothing proves it. None means: ask."""
    if separator == ";":
        return None
    with_comma = fits(text.words, r".*\d,\d.*")
    if with_comma.any():
        return "." if separator == "," or contains(text.words, "$£") else None
    # 950 beside 1.200 and 1.350 suggests thousands.
    hundreds = fits(text.words, r"\D*\d{3}\D*").sum()
    return None if hundreds and fits(text.words, r"\D*\d\.\d{3}\D*").sum() > 1 else "."
