"""A profile's comparison of its table with another one, or of its early rows with its late ones."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from runner.data import target
from runner.data.dataset import Dataset
from runner.data.kinds import tick_boxes
from runner.data.names import quoted
from runner.data.query import RowQuery
from runner.data.reread import Source, open_like, type_like
from runner.data.settings import DatasetSettings
from runner.data.spans import as_numbers, shown
from runner.errors import ConfigError, DataError
from runner.formatting import is_number
from runner.stats import drift
from runner.verdict import Verdict
from runner.wording import counted, listed


@dataclass(frozen=True, eq=False)
class TwoTables:
    before: pd.DataFrame
    after: pd.DataFrame
    labels: tuple[str, str]
    about: str
    """It completes "compared ..."."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class TableComparison:
    sides: TwoTables
    table: pd.DataFrame
    verdicts: tuple[Verdict, ...]


def compare_tables(
    dataset: Dataset, config: Mapping[str, Any], against: Source | None
) -> TableComparison | None:
    if against is not None and config["late"] is not None:
        raise ConfigError("against and late are two ways to compare rows.", "Give one of them.")
    if against is None and config["late"] is None:
        return None
    names = list(filter(None, [*dataset.predictors, dataset.target]))
    if against is None:
        sides = _early_and_late(dataset, config["late"])
    else:
        sides = _with_another(dataset, against, names, config["dataset"]["query"])
    group, kinds = dataset.roles.group, {name: dataset.kinds[name] for name in names}
    summary = drift.summarise(sides.before, kinds, sides.before.get(group))
    found = drift.compare(summary, sides.after, sides.after.get(group))
    absent = [name for name in dataset.predictors if name not in sides.after]
    verdicts = _verdicts(sides, found, drift.outside_text(summary, sides.after, found), absent)
    return TableComparison(sides, pd.DataFrame(found), tuple(verdicts))


def _with_another(dataset: Dataset, source: Source, names: list[str], query: Any) -> TwoTables:
    """It is read by the first table's rules and query. It may lack some columns."""
    reading, given = dataset.reading, DatasetSettings()
    asked = RowQuery(str(query), reading.columns) if query else None
    needed = asked.columns if asked else []
    wanted = list(dict.fromkeys(filter(None, [*names, *needed, dataset.roles.group])))
    table = open_like(source, reading, wanted, keep_blank=False, given=given)
    typed = type_like(
        table, reading, needed, [name for name in wanted if name not in needed], given
    )
    after = pd.DataFrame({name: values for name, (_, values) in typed.items()})
    after.index += len(dataset.frame) + sum(reading.dropped_rows.values())  # for a query's row()
    after = after[asked.rows(after)] if asked else after
    if dataset.target in after and after[dataset.target].isna().all():
        after = after.drop(columns=dataset.target)
    for name in after:
        rule = reading.columns[name]
        after[name] = tick_boxes.fill(after[name].array, rule)
        after[name] = target.as_labels(after[name], rule.labels) if rule.labels else after[name]
    if after.empty or not set(names) & set(after):
        raise DataError(
            f"{table.name} has no rows or no columns to compare with the first table's."
        )
    about = f"with the {counted(len(after), 'row')} of {table.name}"
    return TwoTables(
        dataset.frame, after, ("first table", "second table"), about, tuple(table.notes)
    )


def _early_and_late(dataset: Dataset, late: Any) -> TwoTables:
    """Rows of one time stay on one side."""
    frame, time = dataset.frame, dataset.roles.time
    order = as_numbers(frame[time]) if time else np.arange(len(frame), dtype=float)
    kind = dataset.reading.columns[time].type if time else "numeric"
    if is_number(late) and 0 < late < 1:
        start = np.sort(order)[min(round((1 - late) * len(order)), len(order) - 1)]
        start = max(start, order.min(where=order > order.min(), initial=order.max()))
    else:
        start = _first_time(late, kind if time else None)
    early, later = frame[order < start], frame[order >= start]
    if early.empty or later.empty:
        raise DataError(f"late={late} leaves no {'early' if early.empty else 'late'} rows.")
    since = f"from {quoted(time)} {shown(start, kind)}" if time else "at the table's end"
    about = f"{counted(len(early), 'early row')} with the {len(later):,} {since}"
    return TwoTables(early, later, ("early", "late"), about)


def _first_time(late: Any, kind: str | None) -> float:
    if kind == "numeric" and is_number(late):
        return float(late)
    moment = pd.to_datetime(pd.Series([str(late)]), format="ISO8601", errors="coerce", utc=True)
    if kind != "date" or moment.hasnans:
        raise ConfigError(
            f"late must be a share of the rows, or a value of dataset.time, not {late!r}.",
            "Try late=0.2, or dataset.time=COLUMN late=2024-01-31.",
        )
    return float(as_numbers(moment.dt.tz_localize(None))[0])


def _verdicts(
    sides: TwoTables, found: list[drift.ColumnDrift], outside: str | None, absent: list[str]
) -> Iterator[Verdict]:
    compared = f"Compared {sides.about}"
    if moved := [each for each in found if each.moved]:
        count = f"{len(moved):,} of {counted(len(found), 'column')} moved"
        text = f"{compared}, {count}: {listed(map(drift.change_text, moved), 3)}."
        step = "Scores on the first rows may not hold for the others."
        yield Verdict("warning", "Drift", text, step)
    else:
        yield Verdict("ok", "Drift", f"{compared}, no column clearly moved.")
    if outside:
        yield Verdict("warning", "Range", f"Outside the earlier range are {outside}.")
    if absent:
        text = f"The second table has no {listed(map(quoted, absent))} to compare."
        yield Verdict("warning", "Absent columns", text)
