"""Type every column of a table, and choose the predictors."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from runner.data.formats.table import Table
from runner.data.kinds.cells import Text
from runner.data.kinds.infer import Marks, Typed, as_text, infer
from runner.data.options import Options
from runner.errors import DataError

_LARGE = 100_000
_READ_AS_GAPS_BY_PANDAS = {"None", "NA"}


@dataclass(frozen=True)
class Columns:
    values: dict[str, Any]
    rules: dict[str, dict[str, Any]]
    predictors: tuple[str, ...]
    used: dict[str, Typed]
    """The predictors, the target and the role columns."""
    left_out: dict[str, str]
    """Why each column that nobody excluded is still no predictor."""
    decimal: str | None


def _candidates(table: Table, options: Options) -> list[str]:
    """The columns that the user's choices leave as predictors."""
    barred = {options.target, *options.drop}
    barred |= {name for name, kind in options.types.items() if kind == "ignored"}
    if options.columns is None:
        barred |= set(options.role_columns)
    chosen = table.columns if options.columns is None else options.columns
    return [name for name in chosen if name not in barred]


def _type_each(table: Table, options: Options, marks: Marks, needed: set[str]) -> dict[str, Typed]:
    asked_for = {options.target, *(options.columns or ()), *options.types, *options.levels}
    asked_for |= set(options.role_columns)
    typed = {}
    for name, column in table.columns.items():
        try:
            typed[name] = infer(name, table, options, marks, name in asked_for)
        except DataError:
            if name in needed:
                raise
            typed[name] = as_text(column, options.missing, table.place(name), None)
        if isinstance(column, Text) and len(column.words) > _LARGE:
            pa.default_memory_pool().release_unused()
        if name in asked_for and typed[name].left_out != "empty":
            typed[name].left_out = None
        elif name in table.index:
            typed[name].left_out = "the index"
    return typed


def _note_lost_level(typed: Typed) -> None:
    """Record a level that `pandas.read_csv` would turn into the column's only gaps."""
    lost = _READ_AS_GAPS_BY_PANDAS.intersection(typed.rule.get("levels", ()))
    if len(lost) == 1 and not typed.values.isna().any():
        typed.rule["lost_by_pandas"] = min(lost)


def type_columns(
    table: Table, options: Options, queried: Collection[str], mentions: str | None
) -> Columns:
    """Only a column that is used has to be free of doubt."""
    marks = Marks(table, options.decimal)
    candidates = _candidates(table, options)
    described = [name for name in (options.target, *options.role_columns) if name]
    named = [name for name in candidates if mentions is None or name in mentions]
    typed = _type_each(table, options, marks, {*named, *described, *queried})
    left_out = {name: why for name in candidates if (why := typed[name].left_out)}
    if len(left_out) == len(candidates):  # With nothing else to go by, a counter is meant.
        left_out = {name: why for name, why in left_out.items() if why != "row counter"}
    predictors = tuple(name for name in candidates if name not in left_out)
    used = {name: typed[name] for name in (*predictors, *described)}
    for name, one in typed.items():
        if left_out.get(name) in ("row counter", "identifier") and one.rule["type"] != "text":
            column = table.columns[name]
            one = typed[name] = as_text(column, options.missing, table.place(name), one.left_out)
        if table.how["format"] in ("text", "workbook"):
            _note_lost_level(one)
        is_id = name == options.roles.id and name not in predictors
        shown = (name in used and not is_id) or left_out.get(name) == "free text"
        one.rule["kind"] = one.rule["type"] if shown else "ignored"
        if name in left_out:
            one.rule["left_out"] = left_out[name]
    values = {name: one.values for name, one in typed.items()}
    rules = {name: one.rule for name, one in typed.items()}
    return Columns(values, rules, predictors, used, left_out, marks.mark)
