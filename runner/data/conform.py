"""Give any frame's columns the types that the training table had.

This is the first step of a saved model, so it gets frames from anywhere: typed ones, ones from a
plain `pandas.read_csv`, and ones that hold only text.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import takewhile
from typing import Any

import pandas as pd

from runner.data import cells, names
from runner.data.cells import Place
from runner.data.formats.frames import with_index
from runner.data.formats.in_memory import FORM, as_frame, numbered_names
from runner.data.kinds import tick_boxes
from runner.data.kinds.convert import convert, mask_missing
from runner.data.reading import ColumnRule, Reading
from runner.data.table import numbered
from runner.errors import DataError, nearest
from runner.wording import listed


def locate_columns(
    wanted: Sequence[str], present: Collection[str], known: Collection[str]
) -> dict[str, str]:
    """The present name of each wanted column that is there, in any letter case."""
    present, alike = dict.fromkeys(present), defaultdict(list)
    if absent := [name for name in wanted if name not in present]:
        known = set(known)
        for name in (name for name in present if name not in known):
            alike[names.loose(name)].append(name)
    others = {name: names.matches(name, alike[names.loose(names.tidy(name))]) for name in absent}
    found = {name: others.get(name, [name]) for name in wanted}
    return {name: fitting[0] for name, fitting in found.items() if len(fitting) == 1}


def require_columns(
    wanted: Sequence[str], found: Mapping[str, str], present: Collection[str], source: str
) -> None:
    if absent := [name for name in wanted if name not in found]:
        used = set(found.values())
        unused = [name for name in present if name not in used]
        raise DataError(
            f"There is no column {listed(map(names.quoted, absent))} in {source}.",
            nearest(absent[0], unused) if unused else "Add it, with empty cells where unknown.",
        )


def _is_typed(series: pd.Series, rule: ColumnRule) -> bool:
    dtype = series.dtype
    if rule.blank is not None and series.hasnans:
        return False
    if rule.type == "categorical":
        return (
            isinstance(dtype, pd.CategoricalDtype)
            and dtype.ordered == rule.ordered
            and dtype.categories.tolist() == list(rule.levels)
        )
    return rule.type == "date" and dtype == cells.DATE


def _retyped(series: pd.Series, name: str, reading: Reading) -> Any:
    """The column's typed values, or None if it has them already."""
    rule, missing = reading.columns[name], reading.missing
    if rule.type == "numeric" and series.dtype == "float64":
        values = series.to_numpy()
        cleaned = mask_missing(values, (*missing, *rule.missing), rule.decimal)
        cleaned = tick_boxes.fill(cleaned, rule)
        return None if cleaned is values else cleaned
    if _is_typed(series, rule) and not (rule.type == "date" and (missing or rule.missing)):
        return None
    typed = convert(cells.from_series(series), rule, missing, Place(name, numbered("the table")))
    # pandas reads levels such as "None" and "NA" as missing. They get their level back.
    lost = rule.lost_by_pandas
    if lost and not isinstance(series.dtype, pd.CategoricalDtype) and lost not in typed:
        typed[series.isna().to_numpy()] = lost
    return tick_boxes.fill(typed, rule)


def _by_position(frame: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Columns without names stand for those that had none in training, and for no others."""
    count, unnamed = len(reading.columns), frame.columns.tolist()
    if not reading.header and frame.attrs.get(FORM) in ("array", "sparse"):
        return frame.set_axis(range(len(unnamed)), axis="columns")
    is_array = frame.attrs.get(FORM) in ("array", "sparse", "column")
    is_array = is_array and unnamed == numbered_names(len(unnamed))
    if not reading.header or not (is_array or unnamed == list(range(len(unnamed)))):
        return frame
    for known in (numbered_names(count), list(map(str, range(count))))[: 1 + is_array]:
        own = list(takewhile(reading.columns.__contains__, known))
        for layout in (own, [name for name in own if name != reading.target]):
            if len(layout) == len(unnamed):
                return frame.set_axis(layout, axis="columns")
        if own and is_array:
            raise DataError(f"X has {len(unnamed):,} columns, but in training it had {len(own):,}.")
    used = [n for n, r in reading.columns.items() if r.kind != "ignored" and n != reading.target]
    if is_array and len(used) == len(unnamed) == 1:
        return frame.set_axis(used, axis="columns")
    if is_array:
        raise DataError(
            "The model finds its columns by name, and an array has none.",
            f"Give a DataFrame with the columns {listed(map(names.quoted, used))}.",
        )
    return frame


def with_training_names(table: Any, reading: Reading) -> pd.DataFrame:
    """The frame with the names that the training table gave its columns, and their copies.

    pandas numbers the columns of a file without a header from 0, so those go by position.
    """
    frame = _by_position(as_frame(table), reading)
    if not reading.header and frame.columns.dtype.kind == "i":
        own, numbers = reading.layouts[0], frame.columns.tolist()
        without_target = [at for at, name in enumerate(own) if name != reading.target]
        for layout in reading.layouts:
            if len(layout) == len(numbers) and numbers in (
                list(range(len(layout))),
                without_target,
            ):
                frame = frame.set_axis(layout, axis="columns")
                break
        else:
            if 0 in numbers and set(numbers) <= set(range(len(own))):
                frame = frame.set_axis([own[number] for number in numbers], axis="columns")
    for name, rule in reading.columns.items():
        if rule.source and name not in frame and rule.source in frame:
            frame = frame.assign(**{name: frame[rule.source]})
    return frame


def chosen_columns(frame: pd.DataFrame, reading: Reading, wanted: list[str]) -> pd.DataFrame:
    """Under their training names, and otherwise as they are."""
    frame = with_training_names(frame, reading)
    if frame.columns.is_unique and set(wanted) <= set(frame):
        return frame[wanted]
    plain, _ = with_index(frame)
    present = dict.fromkeys(names.distinct(list(plain.columns)))
    found = locate_columns(wanted, present, reading.columns)
    require_columns(wanted, found, present, "the table")
    chosen = plain.set_axis(list(present), axis="columns")[[found[name] for name in wanted]]
    return chosen.set_axis(wanted, axis="columns").set_axis(frame.index)


def conform(frame: pd.DataFrame, reading: Reading, columns: Sequence[str]) -> pd.DataFrame:
    """Those columns of `frame`, typed by the recorded decisions. `frame` is left as it is."""
    wanted = list(columns)
    chosen = chosen_columns(frame, reading, wanted)
    changed = {}
    for name, series in chosen.items():
        if (values := _retyped(series, str(name), reading)) is not None:
            changed[name] = values
    if not changed:
        return chosen
    typed = {name: changed[name] if name in changed else chosen[name].array for name in wanted}
    return pd.DataFrame(typed, index=chosen.index, copy=False)
