"""Type every column of a table, and choose the predictors."""

from collections.abc import Collection
from dataclasses import dataclass

import pyarrow as pa

from runner.data import names
from runner.data.cells import Text, spell
from runner.data.kinds import tick_boxes
from runner.data.kinds.convert import convert
from runner.data.kinds.infer import DecimalMarks, TypedColumn, as_text, infer
from runner.data.settings import DatasetSettings
from runner.data.table import RawTable
from runner.errors import DataError

_LARGE = 100_000
_MISSING_TO_PANDAS = {"None", "NA"}


@dataclass(frozen=True)
class TypedTable:
    columns: dict[str, TypedColumn]
    predictors: tuple[str, ...]
    used: tuple[str, ...]
    """The predictors, the target and the role columns."""
    decimal: str | None


def _candidates(table: RawTable, settings: DatasetSettings) -> list[str]:
    """The columns that the user's choices leave as predictors."""
    barred = {settings.target, *settings.drop}
    barred |= {name for name, kind in settings.types.items() if kind == "ignored"}
    if settings.columns is None:
        barred |= set(settings.role_columns)
    chosen = table.columns if settings.columns is None else settings.columns
    return [name for name in chosen if name not in barred]


def _type_each(
    table: RawTable, settings: DatasetSettings, marks: DecimalMarks, needed: set[str]
) -> dict[str, TypedColumn]:
    asked_for = {settings.target, *(settings.columns or ()), *settings.types, *settings.levels}
    asked_for |= set(settings.role_columns)
    typed = {}
    for name, column in table.columns.items():
        try:
            typed[name] = infer(name, table, settings, marks, name in asked_for)
        except DataError:
            if name in needed:
                raise
            typed[name] = as_text(column, settings.missing)
        if isinstance(column, Text) and len(column.words) > _LARGE:
            pa.default_memory_pool().release_unused()
        if name in asked_for and typed[name].left_out != "empty":
            typed[name].left_out = None
        elif name in table.index:
            typed[name].left_out = "the index"
    return typed


def _keep_true_order(
    table: RawTable, settings: DatasetSettings, typed: dict[str, TypedColumn], as_local: bool
) -> list[str]:
    """Rows are ordered by UTC. A time that is needed `as_local` too gets a copy, which is named."""
    name = str(settings.roles.time)
    rule = typed[name].rule.updated(clock="UTC")
    values = convert(table.columns[name], rule, settings.missing, table.place(name))
    if not as_local:
        typed[name] = TypedColumn(rule, values)
        return []
    copy = names.distinct([*table.columns, f"{name} (UTC)"])[-1]
    typed[copy] = TypedColumn(rule.updated(source=name), values)
    return [copy]


def _mark_tick_boxes(typed: dict[str, TypedColumn], chosen: list[str], target: str | None) -> None:
    for name in chosen:
        one = typed[name]
        one.rule = tick_boxes.learn(one.rule, one.values, name == target)
        if one.rule.blank is not None:
            one.remarks["tick box"] = (
                f"as {spell(one.rule.blank)}" if one.rule.type == "numeric" else ""
            )


def type_columns(
    table: RawTable, settings: DatasetSettings, queried: Collection[str], mentions: str | None
) -> TypedTable:
    """Only a column that is used has to be free of doubt."""
    marks = DecimalMarks(table, settings.decimal)
    candidates = _candidates(table, settings)
    described = [name for name in (settings.target, *settings.role_columns) if name]
    named = [name for name in candidates if mentions is None or name in mentions]
    typed = _type_each(table, settings, marks, {*named, *described, *queried})
    left_out = {name: why for name in candidates if (why := typed[name].left_out)}
    if len(left_out) == len(candidates):  # With nothing else to go by, a counter or prose is meant.
        meant = "row counter" if "row counter" in left_out.values() else "free text"
        left_out = {name: why for name, why in left_out.items() if why != meant}
    predictors = tuple(name for name in candidates if name not in left_out)
    if (time := settings.roles.time) and typed[time].rule.clock == "local":
        described += _keep_true_order(table, settings, typed, time in (*predictors, *queried))
    plain = [
        name
        for name in (*predictors, settings.target)
        if name and name not in settings.role_columns
    ]
    _mark_tick_boxes(typed, plain, settings.target)
    used = dict.fromkeys([*predictors, *described])
    is_sheet = table.how["format"] in ("text", "workbook")
    for name, one in typed.items():
        if left_out.get(name) in ("row counter", "identifier") and one.rule.type != "text":
            one = typed[name] = as_text(table.columns[name], settings.missing)
        lost = _MISSING_TO_PANDAS.intersection(one.rule.levels)
        if len(lost) == 1 and is_sheet and not one.values.isna().any():
            one.rule = one.rule.updated(lost_by_pandas=min(lost))
        is_id = name == settings.roles.id and name not in predictors
        shown = (name in used and not is_id) or left_out.get(name) == "free text"
        one.rule = one.rule.updated(kind=one.rule.type if shown else "ignored")
        if name in left_out:
            one.rule = one.rule.updated(left_out=left_out[name])
    return TypedTable(typed, predictors, tuple(used), marks.mark)
