"""What a target's labels say of themselves: which is positive, which is misspelt, and whether they
are a rating."""

import difflib
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

_PAIRS = """1/0 1/-1 true/false yes/no y/n t/f p/n +/- positive/negative pos/neg +ve/-ve
    positiv/negativ positivo/negativo positif/négatif present/absent presence/absence
    abnormal/normal malignant/benign sick/healthy diseased/healthy case/control
    checked/unchecked ja/nein ja/nee ja/nej oui/non si/no sí/no sì/no sim/não sim/nao tak/nie
    да/нет 是/否 wahr/falsch vrai/faux verdadero/falso"""
_POSITIVE_FIRST = {tuple(pair.split("/")) for pair in _PAIRS.split()}
_NEGATIONS = ("no", "not", "non", "didnot", "without")
_NOTHING = {"none", "(blank)"}
_YES = {positive for positive, _ in _POSITIVE_FIRST} | {"x"}
_NO = {negative for _, negative in _POSITIVE_FIRST}
_MOST_COMPARED = 30
_RATING = re.compile(r"rating|quality|stars|score|grade|satisfaction", re.IGNORECASE)
_NOMINAL = re.compile(r"class|type|label|categor|cluster|group|species|code", re.IGNORECASE)


def _words(label: str) -> list[str]:
    return re.split(r"[\s_]+|(?<=\w)[-.:](?=\w)", label.casefold())


def _affirms(label: str, other: str) -> bool:
    """Whether the label says that something is so, and the other that it is not."""
    if other.casefold() in _NOTHING:
        return label.casefold() not in _NO
    if label.casefold() in _YES and other.casefold() in ("na", "-"):
        return True
    ours, theirs = _words(label), _words(other)
    if "".join(theirs) in (negation + "".join(ours) for negation in _NEGATIONS):
        return True
    # "tested_positive" and "tested_negative" differ in one word; "HIV+" and "HIV-" in a sign.
    differing = tuple(
        " ".join(w for w in a if w not in b) for a, b in [(ours, theirs), (theirs, ours)]
    )
    signed = label.endswith("+") and other == label[:-1] + "-"
    return signed or differing in _POSITIVE_FIRST or differing in {("", n) for n in _NEGATIONS}


def positive_by_name(labels: Sequence[str]) -> int | None:
    """Which of two labels is the positive one, if their words tell."""
    first, second = labels
    return 0 if _affirms(first, second) else 1 if _affirms(second, first) else None


def _is_slip(label: str, meant: str) -> bool:
    """Whether they differ by a slip within one word. "Type A" and "Type B" are meant to differ."""
    ours, theirs = _words(label), _words(meant)
    differing = [pair for pair in zip(ours, theirs, strict=False) if pair[0] != pair[1]]
    if len(ours) != len(theirs) or len(differing) != 1:
        return False
    word, other = differing[0]
    is_word = len(other) > (4 if meant.isupper() else 2)
    alike = difflib.SequenceMatcher(None, word, other).ratio() >= (0.75 if len(other) > 3 else 0.65)
    return alike and word.isalpha() and is_word and abs(len(word) - len(other)) <= 1


def misspelt(counts: pd.Series) -> dict[str, str]:
    """Each rare text label that nearly spells a common one, with that one."""
    found = {}
    for label, count in counts[counts * 100 <= max(counts.sum(), 400)].items():
        common = map(str, counts.index[counts >= 5 * count][:_MOST_COMPARED])
        if meant := next((other for other in common if _is_slip(str(label), other)), None):
            found[str(label)] = meant
    return found


def is_rating(name: str, counts: pd.Series) -> bool:
    """Whether whole-number classes are steps of a scale: named so, or thinning out from a peak."""
    values: Any = counts.index
    if values.dtype != "int64" or len(values) < 3 or np.ptp(values) >= 2 * len(values):
        return False
    if _RATING.search(name):
        return True
    sizes = counts.sort_index().to_numpy()
    peak = int(sizes.argmax())
    steps = [*pairwise(sizes[peak:]), *pairwise(sizes[peak::-1])]
    thinning = all(outer <= inner + 2 * np.sqrt(inner + outer) for inner, outer in steps)
    return thinning and len(values) > 3 and not _NOMINAL.search(name)
