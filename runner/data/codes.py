"""Numbers that stand for a missing value, such as -999: repeated, and far from all the rest.

The more a number looks like a code, the less far it has to be. Zero is never one.
"""

import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from runner.data.kinds.convert import column_in_override, mask_missing
from runner.data.names import quoted
from runner.data.settings import DatasetSettings
from runner.data.spans import as_numbers, spelled
from runner.errors import DataError
from runner.wording import counted, listed

_NINES = re.compile(r"-?(9+[5-9](\.9+)?|77+|88+|666+|32767|32768|65535|2147483647|2147483648)")
_NEGATIVE = re.compile(r"-([1-9]0*|9\.9+|999\.25)")
_MOST_AT_ONE_END = 5
_MANY_VALUES = 10
_FAR, _VERY_FAR = 3, 10
"""In widths of the rest, for a number that looks like no code: the only negative one, any other."""
_SAMPLE = 2000


@dataclass(frozen=True)
class MissingCodes:
    """Those of one column."""

    column: str
    values: tuple[str, ...]
    rows: int
    rest: tuple[str, str]
    """The least and the greatest of the other values."""
    true_elsewhere: bool
    """Whether another column holds one of them as an ordinary value."""

    def __str__(self) -> str:
        return (
            f"{quoted(self.column)} holds {listed(self.values)} in {counted(self.rows, 'row')}, "
            f"far from its other values ({self.rest[0]} to {self.rest[1]})"
        )


def _is_nines(value: float) -> bool:
    return bool(_NINES.fullmatch(spelled(value, False)))


def _looks_like_code(value: float) -> bool:
    return _is_nines(value) or bool(_NEGATIVE.fullmatch(spelled(value, False)))


def _is_far(code: float, rest: np.ndarray) -> bool:
    """`rest` holds the other distinct values, the nearest first."""
    distance, width = abs(code - rest[0]), abs(rest[-1] - rest[0])
    varied = len(rest) >= _MANY_VALUES
    if not _looks_like_code(code):
        widths = _FAR if code < 0 <= rest[0] else _VERY_FAR
        return code != 0 and varied and distance > widths * width
    if code > 0:
        are_prices = np.mean(np.floor(rest) % 10 == 9) > 0.5
        return rest[0] < code and not are_prices and distance > width * (0.5 if code > 600 else 1)
    if code > rest[0]:
        return False
    if _is_nines(code):
        return distance > width / 2 or rest[0] >= 0
    if varied and rest[0] >= 0:  # The only negative number among amounts.
        return bool(distance > min(width, 2 * (rest[5] - rest[0])))
    return bool(distance > width * (1 if len(rest) > 2 else 3))


def _outer(values: np.ndarray) -> int:
    """How many of the first values could be codes. The very first always could."""
    count = 0
    while count < min(_MOST_AT_ONE_END, len(values) - 2) and _looks_like_code(values[count]):
        count += 1
    return max(count, 1)


def _at_start(values: np.ndarray, counts: np.ndarray) -> list[float]:
    """The codes among the first of the distinct values, which are in order."""
    inner = values
    if len(values) > 3 and _is_nines(values[-1]):  # Codes at the far end would widen the rest.
        inner = values[: max(3, len(values) - _outer(values[::-1]))]
    for count in range(_outer(inner), 0, -1):
        repeats = 2 if _looks_like_code(values[0]) else 3
        if counts[:count].max() >= repeats and _is_far(values[count - 1], inner[count:]):
            return values[:count].tolist()
    return []


def _may_hold_codes(values: np.ndarray, low: float, high: float) -> bool:
    """A sample's values are never nearer to an extreme than all are, so most columns end here."""
    sample = np.unique(np.append(values[:: len(values) // _SAMPLE], [low, high]))
    sample = sample[~np.isnan(sample)]
    core = sample[_outer(sample) : len(sample) - _outer(sample[::-1])]
    if len(core) < 2 or (_looks_like_code(low) and low < 0 <= core[0]):
        return True
    return any(
        distance > (core[-1] - core[0]) * (0.5 if _looks_like_code(end) else _FAR)
        for end, distance in ((low, core[0] - low), (high, high - core[-1]))
    )


def _codes_among(values: np.ndarray, span: Sequence[float]) -> list[float]:
    if len(values) > 2 * _SAMPLE and not _may_hold_codes(values, *span):
        return []
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) < 3:
        return []
    return sorted(_at_start(distinct, counts) + _at_start(distinct[::-1], counts[::-1]))


def find_codes(
    columns: Mapping[str, Any], spans: Mapping[str, Sequence[float]], not_missing: Collection[str]
) -> list[MissingCodes]:
    """In the columns that have a span, which are those of numbers and dates."""
    suspects = {}
    for name, span in spans.items():
        is_date = columns[name].dtype.kind == "M"
        with np.errstate(over="ignore"):
            codes = _codes_among(as_numbers(columns[name]), span)
        if is_date:
            codes = [code for code in codes if spelled(code, True) not in not_missing]
        elif codes:
            doubted = mask_missing(np.array(codes), not_missing, ".")
            codes = doubted[~np.isnan(doubted)].tolist()
        if codes:
            suspects[name] = codes
    return [_described(name, columns, suspects) for name in suspects]


def _described(
    name: str, columns: Mapping[str, Any], suspects: Mapping[str, list[float]]
) -> MissingCodes:
    values, is_date = as_numbers(columns[name]), columns[name].dtype.kind == "M"
    coded = np.isin(values, suspects[name])
    words = {code: spelled(code, is_date) for code in suspects[name]}
    true_elsewhere = any(
        _holds(other, code, word)
        for other_name, other in columns.items()
        for code, word in words.items()
        if code not in suspects.get(other_name, ())
    )
    rest = spelled(np.nanmin(values[~coded]), is_date), spelled(np.nanmax(values[~coded]), is_date)
    return MissingCodes(name, tuple(words.values()), int(coded.sum()), rest, true_elsewhere)


def _holds(column: Any, code: float, word: str) -> bool:
    return bool((as_numbers(column) == code if column.dtype.kind in "fM" else column == word).any())


def missing_override(found: Sequence[MissingCodes], settings: DatasetSettings) -> str:
    """`dataset.missing` with the codes added. One that is true in another column is confined."""
    anywhere = list(settings.missing)
    confined = {name: list(words) for name, words in settings.missing_by_column.items()}
    for codes in found:
        words = confined.setdefault(codes.column, []) if codes.true_elsewhere else anywhere
        words += [value for value in codes.values if value not in words]
    entries = [
        f"{{column:{column_in_override(name)},values:[{','.join(map(_item, words))}]}}"
        for name, words in confined.items()
    ]
    return f"dataset.missing=[{','.join([*map(_item, anywhere), *entries])}]"


def _item(word: str) -> str:
    return word if re.fullmatch(r"[-+.\w]+", word, re.ASCII) else column_in_override(word)


def refuse_coded_target(found: Sequence[MissingCodes], settings: DatasetSettings) -> None:
    """Ask what the target's codes are. The answer also covers the predictors that share them."""
    own = next((codes for codes in found if codes.column == settings.target), None)
    if own is None:
        return
    alike = [codes for codes in found if set(codes.values) <= set(own.values)]
    true = f"dataset.not_missing=[{','.join([*settings.not_missing, *own.values])}]"
    missing = missing_override(alike, settings)
    raise DataError(
        f"The target {own}.",
        f"If that stands for a missing value, add {shlex.quote(missing)}. "
        f"If it is a true value, add {shlex.quote(true)}.",
    )
