"""A card for every column: its distribution, its missing values and its relation to the target."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from runner.formatting import format_value
from runner.profiling import numbers
from runner.profiling.levels import telling_levels
from runner.profiling.table import Profile, ProfileSource
from runner.reports.figures import shorten
from runner.reports.page import Block, Card, Cards, Details
from runner.reports.sketches import Histogram, ShareBars, ShareRow
from runner.stats.ordered import quartiles
from runner.wording import counted, label_text, percent_text

_LEVELS = 6
_LABEL_WIDTH = 60


@dataclass(frozen=True, eq=False)
class TargetByGroup:
    """What the target is like in groups of rows: its mean, a class's share, or the commonest."""

    heading: str
    values: np.ndarray
    """Each row's number, or its class's position in `classes`."""
    classes: tuple[str, ...] = ()
    is_share: bool = False

    @classmethod
    def of(cls, source: ProfileSource) -> Self:
        column, name = source.frame[source.target], shorten(source.target)
        if not source.has_classes:
            return cls(f"Mean {name}", column.to_numpy(float))
        codes, labels = pd.factorize(column, sort=True)
        classes = tuple(shorten(label_text(label), 20) for label in labels)
        if len(classes) != 2:
            return cls(f"Commonest {name}", codes, classes)
        rarer = int(codes.mean() <= 0.5)
        return cls(f"Share with {name} = {classes[rarer]}", codes == rarer, is_share=True)

    def within(self, groups: np.ndarray, count: int) -> tuple[np.ndarray, list[str]]:
        """A score and its text for each of `count` groups, which are numbered from 0."""
        known = self.values >= 0 if self.classes else np.isfinite(self.values)
        groups, values = groups[known], self.values[known]
        sizes = np.bincount(groups, minlength=count)
        sizes = np.where(sizes, sizes, np.nan)
        if not self.classes:
            means = np.bincount(groups, values, count) / sizes
            text = percent_text if self.is_share else format_value
            return means, ["" if np.isnan(mean) else text(mean) for mean in means]
        width = len(self.classes)
        cells = np.bincount(groups * width + values, minlength=count * width).reshape(count, width)
        shares = cells / sizes[:, None]
        texts = [
            "" if np.isnan(row[top]) else f"{self.classes[top]} {percent_text(row[top])}"
            for row, top in zip(shares, cells.argmax(axis=1), strict=True)
        ]
        return shares[:, cells.sum(axis=0).argmax()], texts


def card_blocks(profile: Profile) -> list[Block | None]:
    source, about = profile.source, "A level's share is of the rows that have a value."
    target = TargetByGroup.of(source) if source.target else None
    if target:
        about += (
            f" Each card relates its column to {source.target}: by level, or from the lowest "
            "quarter of its values to the highest (equal values stay together). A category with "
            "many levels shows the commonest, and those where the target is highest and lowest. "
            "The association runs from 0, for none, to 1."
        )
    rows = sorted(profile.columns.to_dict("records"), key=lambda row: row["role"] != "target")
    cards = []
    for row in rows:
        column, own = source.frame[row["column"]], None if row["role"] == "target" else target
        cards.append(Card(row["column"], [_key_facts(row), *_distribution(column, row, own)]))
    return [Details("How to read the cards", [about]), Cards(cards)]


def _key_facts(row: dict[Any, Any]) -> str:
    role = {"target": "the target", "other": "not a predictor"}.get(row["role"])
    facts = [
        role,
        row["kind"] != "ignored" and row["kind"],
        f"{percent_text(row['missing_share'])} missing",
        f"{row['distinct']:,} distinct",
        pd.notna(row["median"]) and f"median {format_value(row['median'])}",
        pd.notna(row["association"]) and f"association {row['association']:.2f}",
    ]
    return " · ".join(filter(None, facts))


def _distribution(
    column: pd.Series, row: dict[Any, Any], target: TargetByGroup | None
) -> Iterator[Block]:
    if not row["count"]:
        return
    few = row["kind"] == "numeric" and row["distinct"] <= _LEVELS
    if row["kind"] == "categorical" or few:
        yield _levels(column, target)
    elif column.dtype.kind == "M":
        seconds = (column - row["first"]).dt.total_seconds().to_numpy(float)
        ends = (format_value(row[end].floor("D").tz_localize(None)) for end in ("first", "last"))
        yield from _quantity(seconds, target, "over time", *ends)
    elif column.dtype.kind in "iuf":
        hidden = ("lowest", "highest") if row["kind"] == "ignored" else ()
        yield from _quantity(column.to_numpy(float), target, "as this column rises", *hidden)
    else:
        yield "Its values are not shown. Their lengths, in characters:"
        lengths = column.astype("str").str.len().to_numpy(float, na_value=np.nan)
        yield from _quantity(lengths, target, "as the text gets longer")
    if target and row["missing"]:
        _, (_, text) = target.within(column.isna().to_numpy(int), 2)
        yield f"{target.heading} where this column is missing: {text}"


def _levels(column: pd.Series, target: TargetByGroup | None) -> ShareBars:
    codes, levels = pd.factorize(column, sort=True)
    count = len(levels)
    codes = np.where(codes < 0, count, codes)  # the missing values are a last group
    sizes = np.bincount(codes, minlength=count)[:count]
    scores, texts = target.within(codes, count + 1) if target else (None, [""] * count)
    shown = telling_levels(sizes, [] if scores is None else [scores], _LEVELS)
    if column.dtype != "category" or column.cat.ordered:
        shown = np.sort(shown)
    shares = sizes / sizes.sum()
    rows = [
        ShareRow(shorten(label_text(levels[at]), _LABEL_WIDTH), shares[at], texts[at])
        for at in shown
    ]
    if count > len(shown):
        rest = ~np.isin(codes, [*shown, count])
        remark = target.within(rest.astype(int), 2)[1][1] if target else ""
        label = f"({counted(count - len(shown), 'other level')})"
        rows.append(ShareRow(label, rest.sum() / sizes.sum(), remark))
    return ShareBars(rows, target.heading if target else "")


def _quantity(
    values: np.ndarray, target: TargetByGroup | None, order: str, *ends: str
) -> Iterator[Block]:
    if not len(ordered := numbers.finite_sorted(values)):
        return
    counts = numbers.bin_counts(ordered, numbers.bin_edges(ordered))
    yield Histogram(counts, *(ends or map(format_value, ordered[[0, -1]])))
    if target and ordered[0] < ordered[-1]:
        # A quartile at the greatest value would leave all rows on one side of it.
        below_top = ordered[np.searchsorted(ordered, ordered[-1]) - 1]
        quarters = np.searchsorted(np.minimum(quartiles(ordered), below_top), values)
        _, texts = target.within(np.where(np.isfinite(values), quarters, 4), 5)
        yield f"{target.heading} {order}: {' → '.join(filter(None, texts[:4]))}"
