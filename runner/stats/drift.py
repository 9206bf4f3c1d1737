"""How far new rows have moved from earlier ones, of which only a plain JSON summary is kept.

Every comparison is of one share of the rows, before and after: those above a cut, at a level, or
without a value. A column has moved if such a share changed by a set size, and by more than chance
gives in any of the shares that were looked at. Size keeps a million rows quiet, and chance five.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from runner.data.names import quoted
from runner.data.spans import as_numbers, shown
from runner.wording import counted, listed

LEAST_SHIFT = 0.1
LEAST_MISSING_SHIFT = 0.05
LEAST_OUTSIDE = 0.01
_CHANCE = 0.01
"""Shared among all the comparisons."""
_QUANTILES = np.linspace(0, 1, 21)

RowsSummary = dict[str, Any]


class ColumnDrift(NamedTuple):
    """A row of drift.csv."""

    column: str
    kind: str
    moved: bool
    shift: float
    values: str
    """Those whose share changed most."""
    share_before: float
    share_after: float
    missing_before: float
    missing_after: float
    below: int
    above: int
    outside: bool
    """Whether more rows lie below or above the earlier range than chance explains."""


def summarise(
    frame: pd.DataFrame, kinds: Mapping[str, str], groups: pd.Series | None = None
) -> RowsSummary:
    """Of the typed columns that `kinds` names. It holds counts and quantiles, and no row."""
    codes = None if groups is None else groups.factorize(use_na_sentinel=False)[0]
    columns = {name: _summary(frame[name], kind, codes) for name, kind in kinds.items()}
    return {"rows": len(frame), "group_size": _group_size(groups), "columns": columns}


def _summary(column: pd.Series, kind: str, groups: np.ndarray | None) -> dict[str, Any]:
    absent = column.isna().to_numpy()
    found: dict[str, Any] = {"kind": kind, "missing": int(absent.sum())}
    ranks = absent
    if kind == "categorical" and not absent.all():
        found["levels"] = _level_counts(column)
        ranks = (
            absent if groups is None else (column == column.mode()[0]).to_numpy(bool, False, False)
        )
    elif kind != "text" and not absent.all():
        ordered = _ordered(column)
        marks = ordered[(_QUANTILES * (len(ordered) - 1)).round().astype(int)]
        cuts = np.unique(marks)
        found |= {"cuts": cuts.tolist(), "counts": _counts_up_to(ordered, cuts).tolist()}
        found["tails"] = [_tail(marks[[10, 5, 1, 0]]), _tail(marks[[10, 15, 19, 20]])]
        ranks = absent if groups is None else cuts.searchsorted(as_numbers(column))
    if groups is not None:
        found["alike"] = max(_alike_within(ranks, groups), _alike_within(absent, groups))
    return found


def _ordered(column: pd.Series) -> np.ndarray:
    values = as_numbers(column)
    return np.sort(values[np.isfinite(values)])


def _counts_up_to(ordered: np.ndarray, cuts: Any) -> np.ndarray:
    """How many values are below each cut, and then how many are at most each."""
    return np.concatenate([ordered.searchsorted(cuts, side) for side in ("left", "right")])


def _level_counts(column: pd.Series) -> dict[str, int]:
    return {str(level): int(count) for level, count in column.value_counts().items() if count}


def _tail(marks: np.ndarray) -> float:
    """From the median, quartile, 95th percentile and end: about 1 for a tail like the normal's,
    and more for one that new values may far overshoot."""
    reach = np.abs(marks[1:] - marks[0])
    growth = np.divide(reach[1:], reach[:-1], out=np.zeros(2), where=reach[:-1] > 0)
    return max(1.0, float(growth.max() / 2.2) ** 2)


def _group_size(groups: pd.Series | None) -> float:
    """That of the average row's group."""
    sizes = np.ones(1) if groups is None else groups.value_counts(dropna=False).to_numpy(float)
    return float(sizes @ sizes / sizes.sum())


def _alike_within(values: np.ndarray, groups: np.ndarray) -> float:
    """The intraclass correlation: the share of variance between groups, beyond that by chance."""
    centred, sizes = values - values.mean(), np.bincount(groups)
    if not centred.any() or len(sizes) == len(values):
        return 0.0
    between = (np.bincount(groups, centred) ** 2 / sizes).sum() / (centred @ centred)
    chance = (len(sizes) - 1) / (len(values) - 1)
    return max(0.0, float((between - chance) / (1 - chance)))


def surprise(before: Any, rows_before: float, after: Any, rows_after: float) -> Any:
    """Of two shares: half their G statistic. Chance gives as much about `exp(-surprise)` of the
    time at most, however few the rows, which the chi-squared approximation doesn't promise."""
    both = (before * rows_before + after * rows_after) / (rows_before + rows_after)
    both = np.clip(both, np.minimum(before, after), np.maximum(before, after))
    return sum(
        rows * (rel_entr(share, both) + rel_entr(1 - share, 1 - both))
        for share, rows in ((before, rows_before), (after, rows_after))
    )


@dataclass(frozen=True)
class _Evidence:
    """How many independent rows each side is worth, and how many columns are being compared."""

    before: float
    after: float
    columns: int

    def beyond_chance(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        needed = np.log(self.columns * len(before) / _CHANCE)
        return surprise(before, self.before, after, self.after) > needed


class _Change(NamedTuple):
    moved: bool
    shift: float
    values: str
    before: float
    after: float


def compare(
    summary: RowsSummary, frame: pd.DataFrame, groups: pd.Series | None = None
) -> list[ColumnDrift]:
    """For each summarised column that `frame` has: those that moved first, the furthest first."""
    shared = {name: held for name, held in summary["columns"].items() if name in frame}
    rows, size = summary["rows"], summary["group_size"]
    new_size = min(size, len(frame)) if groups is None else _group_size(groups)
    found = []
    for name, held in shared.items():
        alike = held.get("alike", 0.0)
        worth = rows / (1 + (size - 1) * alike), len(frame) / (1 + (new_size - 1) * alike)
        found.append(_compare(name, held, rows, frame[name], _Evidence(*worth, len(shared))))
    return sorted(found, key=lambda each: (not each.moved, -each.shift))


def _compare(
    name: str, held: Mapping[str, Any], rows: int, column: pd.Series, evidence: _Evidence
) -> ColumnDrift:
    before, after = held["missing"] / rows, float(column.isna().mean())
    sure = evidence.beyond_chance(np.array([before]), np.array([after]))[0]
    shift = abs(after - before)
    changes = [
        _Change(bool(sure and shift >= LEAST_MISSING_SHIFT), shift, "missing", before, after)
    ]
    evidence = replace(
        evidence, before=evidence.before * (1 - before), after=evidence.after * (1 - after)
    )
    beyond = 0, 0, False
    if "levels" in held and after < 1:
        changes.append(_levels_change(held["levels"], _level_counts(column), evidence))
    elif "cuts" in held and len(ordered := _ordered(column)):
        counts = _counts_up_to(ordered, held["cuts"])
        changes.append(_values_change(held, counts / len(ordered), evidence))
        beyond = _outside(int(counts[0]), int(len(ordered) - counts[-1]), len(ordered), evidence)
    return ColumnDrift(name, held["kind"], *max(changes), before, after, *beyond)


def _values_change(held: Mapping[str, Any], after: np.ndarray, evidence: _Evidence) -> _Change:
    """The Kolmogorov-Smirnov distance, at the cuts."""
    cuts, before = held["cuts"], np.array(held["counts"]) / held["counts"][-1]
    sizes = np.abs(after - before)
    moved = evidence.beyond_chance(before, after) & (sizes >= LEAST_SHIFT)
    at = int(np.argmax(sizes + moved))
    inclusive, cut = at >= len(cuts), shown(cuts[at % len(cuts)], held["kind"])
    if after[at] > before[at]:
        values, shares = f"up to {cut}" if inclusive else f"below {cut}", (before[at], after[at])
    else:
        values, shares = (
            f"above {cut}" if inclusive else f"from {cut}",
            (1 - before[at], 1 - after[at]),
        )
    return _Change(bool(moved[at]), float(sizes[at]), values, *map(float, shares))


def _outside(below: int, above: int, rows: int, evidence: _Evidence) -> tuple[int, int, bool]:
    shares = np.array([below, above]) / rows
    notable = evidence.beyond_chance(np.zeros(2), shares) & (shares >= LEAST_OUTSIDE)
    return below, above, bool(notable.any())


def _levels_change(old: Mapping[str, int], new: Mapping[str, int], evidence: _Evidence) -> _Change:
    """The total variation distance. Only the levels that surely changed count towards moving.

    Unseen levels are expected as often as the earlier rows had a level of their own (Good-Turing).
    """
    counts = np.array(list(old.values()))
    before = np.append(counts, (counts == 1).sum()) / counts.sum()
    after = np.array([*(new.get(level, 0) for level in old), 0]) / sum(new.values())
    after[-1] = sum(count for level, count in new.items() if level not in old) / sum(new.values())
    change = after - before
    change[-1] = max(change[-1], 0)
    sure = change * evidence.beyond_chance(before, after)
    moved = max(sure.clip(min=0).sum(), -sure.clip(max=0).sum()) >= LEAST_SHIFT
    at = int(np.argmax(np.abs(sure if moved else change) + 1e-9 * (change > 0)))
    values = quoted(list(old)[at]) if at < len(old) else "at new levels"
    shift = float(change.clip(min=0).sum())
    return _Change(bool(moved), shift, values, float(before[at]), float(after[at]))


def change_text(drift: ColumnDrift) -> str:
    """As in `"age" (above 45: from 30% to 80%)`."""
    shares = f"from {drift.share_before:.0%} to {drift.share_after:.0%}"
    return f"{quoted(drift.column)} ({drift.values}: {shares})"


def outside_text(summary: RowsSummary, frame: pd.DataFrame, found: list[ColumnDrift]) -> str | None:
    """As in `196 of 200 rows: "age" (196 below 18)`, over the columns with more than by chance."""
    beyond, parts = np.zeros(len(frame), bool), []
    for each in sorted((each for each in found if each.outside), key=lambda e: -e.below - e.above):
        cuts, values = summary["columns"][each.column]["cuts"], as_numbers(frame[each.column])
        beyond |= (values < cuts[0]) | (values > cuts[-1])
        sides = (each.below, "below", cuts[0]), (each.above, "above", cuts[-1])
        counts = (f"{n:,} {side} {shown(end, each.kind)}" for n, side, end in sides if n)
        parts.append(f"{quoted(each.column)} ({', '.join(counts)})")
    return f"{beyond.sum():,} of {counted(len(frame), 'row')}: {listed(parts)}" if parts else None
