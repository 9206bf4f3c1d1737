"""The lines that tell the user how rows were split, and where given splits break a role."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from runner.data.names import quoted
from runner.formatting import format_value
from runner.spec import Roles, Split
from runner.validation.copies import copied_rows
from runner.validation.layouts import RECORD, Layout, Rows
from runner.wording import counted, listed

_MOST_LISTED = 12


def describe(layout: Layout, roles: Roles) -> Iterator[str]:
    """Nothing for independent rows."""
    kept = []
    if layout.time is not None:
        order = f"by {quoted(roles.time)}" if roles.time else "in the table's order"
        gap = f", with a gap of {layout.gap}" if layout.gap else ""
        kept.append(f"test rows come after training rows {order}{gap}")
    if roles.group and layout.groups is not None:
        kept.append(f"each {quoted(roles.group)} stays on one side")
    if layout.block_size:
        buffer = f", with a buffer of {layout.buffer:g}" if layout.buffer else ""
        place = " and ".join(map(quoted, roles.coordinates))
        kept.append(f"squares of side {layout.block_size:g} in {place} stay on one side{buffer}")
    unused = {
        "group": roles.group and layout.groups is None,
        "time": roles.time and layout.time is None,
        "coordinates": roles.coordinates and not layout.block_size,
    }
    kept += [f"this validation doesn't use dataset.{role}" for role in unused if unused[role]]
    if kept:
        yield f"In every split, {'; '.join(kept)}."


def describe_copies(rows: Rows) -> Iterator[str]:
    if RECORD in rows.roles and (count := copied_rows(rows.roles[RECORD])):
        yield (
            f"{counted(count, 'row')} have a duplicate. Duplicates stay on one side of every "
            "split, unless validation.split_copies=true."
        )


def describe_periods(table: pd.DataFrame, evened_from: int | None) -> Iterator[str]:
    """`evened_from` is the number of folds asked for, if the periods had to be cut again."""
    if evened_from:
        fewer = f" That leaves {len(table)} of the {evened_from} folds."
        yield (
            "Periods of equal length would hold very unequal numbers of rows, so they are made "
            f"equal in rows.{fewer if len(table) < evened_from else ''}"
        )
    parts = []
    for name, column in table.drop(columns="fold").items():
        text = "{:,}".format if column.dtype.kind == "i" else _percent
        few = len(column) <= _MOST_LISTED
        values = (
            ", ".join(map(text, column)) if few else f"{text(min(column))} to {text(max(column))}"
        )
        parts.append(f"{name} {values}")
    yield f"Folds in time: {'; '.join(parts)}."


def describe_passed_over(periods: Sequence[Split], rows: Rows) -> Iterator[str]:
    if periods:
        time = pd.Index(rows.roles.get("time", np.arange(rows.count)))
        starts = listed(format_value(time[split.test].min()) for split in periods)
        yield (
            f"warning: no fold tests {counted(len(periods), 'period')} in which a class has no "
            f"rows, as the ranking metric has no value there: from {starts}. Later folds train on "
            "those rows. To score every period, use metric=log_loss."
        )


def _percent(share: float) -> str:
    return f"{share:.0%}" if 0.1 <= share <= 0.9 else f"{share:.1%}"


def breaches(layout: Layout, roles: Roles, splits: Sequence[Split], source: str) -> Iterator[str]:
    """Splits that the user supplied are used as they are, but not in silence."""
    tested = [split for split in splits if len(split.test)]
    if roles.group and layout.groups is not None:
        codes = np.unique(layout.groups, return_inverse=True)[1]
        if any(np.isin(codes[split.test], codes[split.train]).any() for split in tested):
            yield f"warning: {source} tests on a {quoted(roles.group)} that it trains on."
    if roles.time and layout.time is not None:
        time = layout.time
        if any(time[split.test].min() < time[split.train].max() for split in tested):
            yield f"warning: {source} trains on a later {quoted(roles.time)} than it tests on."
