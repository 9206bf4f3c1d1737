"""From a `dataset` config to a typed table."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from runner.data import cells, database, names, notes, spans, target
from runner.data.builtin import built_in
from runner.data.codes import MissingCodes, find_codes, missing_override, refuse_coded_target
from runner.data.dataset import Dataset
from runner.data.equal_rows import copy_groups
from runner.data.formats import frames
from runner.data.formats.files import checksum, existing, read_file
from runner.data.kinds.columns import TypedTable, type_columns
from runner.data.query import Query, RowQuery
from runner.data.reading import ColumnRule, Reading, rule_for
from runner.data.reread import Source, open_like, type_like
from runner.data.roles import check_roles
from runner.data.rows import KeptRows
from runner.data.settings import DatasetSettings, parse_settings, resolve
from runner.data.table import RawTable, ReadRequest
from runner.errors import ConfigError, DataError, nearest
from runner.tasks import Task, learns_target
from runner.wording import listed


def _request(settings: DatasetSettings, inner_headers: bool) -> ReadRequest:
    worded = [name for name, kind in settings.types.items() if kind in ("categorical", "text")]
    spelled = {names.loose(name) for name in (*worded, *settings.levels, settings.roles.id or "")}
    wanted = [settings.target] if settings.target else []
    return ReadRequest(
        settings, wanted, lambda name: names.loose(name) not in spelled, inner_headers=inner_headers
    )


def open_table(
    config: Mapping[str, Any],
    frame: pd.DataFrame | None,
    settings: DatasetSettings,
    inner_headers: bool = True,
) -> tuple[RawTable, str, DatasetSettings]:
    """The table, its checksum, and the settings with a built-in table's own target."""
    if frame is None:
        frame = database.with_queried_rows(config, None)
    if frame is not None:
        table = frames.read_frame(frame, database.NAME if config.get("url") else "the DataFrame")
    elif config.get("path"):
        path = existing(cells.spell(config["path"]))
        with ThreadPoolExecutor(1) as pool:
            digest = pool.submit(checksum, path)
            table = read_file(path, _request(settings, inner_headers))
        if table.how["format"] != "frame":
            return table, digest.result(), settings
    elif config.get("name", "file") == "file":
        raise ConfigError("No table was given.", "Set dataset.path=FILE, or try dataset=iris.")
    else:
        frame, own = built_in(config)
        table = frames.read_frame(frame, str(config["name"]))
        settings = replace(settings, target=settings.target or own)
    return table, frames.fingerprint(table), settings


def _check_header_keys(table: RawTable, settings: DatasetSettings) -> None:
    has_own_names = table.how["format"] not in ("text", "workbook")
    if has_own_names and (settings.names or settings.header is False):
        raise ConfigError(
            f"dataset.header and dataset.names are for text files and workbooks, but {table.name} "
            "has its own column names.",
            nearest("", table.columns),
        )


def _check_table(table: RawTable, settings: DatasetSettings, need_target: bool) -> None:
    if not len(table):
        raise DataError(f"There are no rows in {table.name}.")
    if settings.target:
        table.refuse_repeated(settings.target)
    elif need_target:
        raise ConfigError(
            "dataset.target must name the column to predict.", nearest("", table.columns)
        )
    header = [names.tidy(name) for name in table.header]
    if len(set(filter(None, header))) < len(list(filter(None, header))):
        renamed = [name for name in table.columns if name not in header and "Unnamed" not in name]
        table.notes.append(
            f"Columns with a repeated name were numbered: {listed(map(names.quoted, renamed))}."
        )


def append_test(
    rows: KeptRows, test: Source, reading: Reading, needed: Sequence[str]
) -> dict[str, Any]:
    """Add the rows of a separate test table. Returns its format, dialect and checksum."""
    table = open_like(test, reading, needed, keep_blank=False, given=DatasetSettings())
    if not len(table):
        raise DataError(f"There are no test rows in {table.name}.")
    optional = [name for name, rule in reading.columns.items() if rule.type == "text"]
    typed = type_like(table, reading, needed, optional, DatasetSettings())
    is_frame = not isinstance(test, str | Path) or table.how["format"] == "frame"
    sha256 = frames.fingerprint(table) if is_frame else checksum(existing(test))
    rows.notes += table.notes
    rows.append(table, {name: values for name, (_, values) in typed.items()})
    return {**table.how, "sha256": sha256}


def _choose_rows(
    rows: KeptRows,
    settings: DatasetSettings,
    query: Query | None,
    reading: Reading,
    compared: Sequence[str],
    supervised: bool,
) -> None:
    if query:
        rows.keep(query.rows(rows.frame), "query", "that fail dataset.query")
    rows.fill_tick_boxes(reading)  # After the query, which may ask for `isna()`.
    if settings.target and supervised:
        reason = f"with no value for the target {names.quoted(settings.target)}"
        rows.keep(np.asarray(pd.notna(rows.values[settings.target])), "no_target", reason)
    if settings.deduplicate:
        groups = copy_groups(rows.frame, compared)
        first = (groups < 0) | ~pd.Series(groups).duplicated().to_numpy()
        rows.keep(first, "copies", "that repeat an earlier row")
    if rows.dropped:
        rows.forget_unused_levels()
    if settings.role_columns:
        check_roles(rows.frame, settings.roles, rows.locate)


def _survey_values(
    rows: KeptRows, typed: TypedTable, reading: Reading, settings: DatasetSettings
) -> tuple[Reading, list[MissingCodes]]:
    """The reading with the predictors' and the target's spans, and their codes for missing."""
    chosen = [*filter(None, [settings.target]), *typed.predictors]
    whole = own = spans.spans_of(rows.values, chosen)
    if rows.test is not None:
        own = spans.spans_of({name: rows.values[name][: rows.training] for name in chosen}, chosen)
    rules = dict(reading.columns)
    rules |= {name: rules[name].updated(span=span) for name, span in own.items()}
    return replace(reading, columns=rules), find_codes(rows.values, whole, settings.not_missing)


def _settle_target(
    rows: KeptRows, settings: DatasetSettings, hint: Task | None, need_target: bool
) -> target.Target:
    name = str(settings.target)
    values = pd.Series(rows.values[name], name=name, copy=False)
    if values.dtype.kind == "M":
        raise DataError(f"The target {names.quoted(name)} holds dates, not numbers or labels.")
    if need_target and (values.iloc[: rows.training] == values.iloc[0]).all():
        raise DataError(
            f"The target {names.quoted(name)} is {names.quoted(cells.spell(values.iloc[0]))} "
            "in every row, so there is nothing to predict."
        )
    return target.settle(values, rows.training, settings, hint, name in rows.train.categories)


def _final_rules(
    reading: Reading, rows: KeptRows, settled: target.Target | None
) -> dict[str, ColumnRule]:
    """The rules with the levels that the kept rows have, and with the target's kind."""
    rules = dict(reading.columns)
    for name, rule in rules.items():
        if rule.type == "categorical":
            rules[name] = rule = rule.updated(levels=tuple(rows.values[name].categories))
        if settled and name == reading.target and settled.classes:
            kind = target.label_type(pd.Series(rows.values[name], copy=False))
            rules[name] = rule.updated(kind="categorical", labels=kind)
        elif name == reading.target and rule.type != "numeric":
            rules[name] = rule_for("numeric", decimal=".", unit="", kind="numeric")
    return rules


def load(
    config: Mapping[str, Any],
    frame: pd.DataFrame | None = None,
    *,
    task_hint: Task | None = None,
    need_target: bool = True,
    test: Source | None = None,
    mentions: str | None = None,
    models_target: bool = False,
    derived_from: Sequence[str] = (),
) -> Dataset:
    """Read and type the table that `config`, the `dataset` node, describes, or else `frame`.

    `task_hint` is the only task that the chosen models or metric serve. `test` is a separate
    table whose rows are read with the same decisions, and appended. Given `mentions`, a text such
    as a formula, only the predictors that it names have to be free of doubt. `models_target`:
    a target is not needed, but if there is one, it is fitted or tested, not only described.
    The columns that `derived_from` names are read with a predictor's care, without being one.
    """
    table, sha256, settings = open_table(config, frame, parse_settings(config))
    _check_header_keys(table, settings)
    settings = resolve(settings, table.columns)
    task = settings.task or task_hint
    supervised = learns_target(task)
    _check_table(table, settings, need_target and supervised)
    query = RowQuery(settings.query, table.columns) if settings.query else None
    queried = query.columns if query else []
    queried += [found for name in derived_from for found in names.matches(name, table.columns)]
    typed = type_columns(table, settings, queried, mentions)
    rules = {name: column.rule for name, column in typed.columns.items()}
    reading = Reading.parse(table.how).updated(
        decimal=typed.decimal, missing=settings.missing, target=settings.target, columns=rules
    )
    if not typed.predictors and (need_target or not supervised):
        raise DataError(
            f"No column of {table.name} is left to predict from.",
            next(notes.about_left_out(reading), "Check dataset.columns and dataset.drop."),
        )
    rows = KeptRows({name: column.values for name, column in typed.columns.items()}, table)
    needed = [name for name in typed.used if name != settings.roles.id]
    if test is not None:
        wanted = list(dict.fromkeys([*needed, *queried]))
        reading = replace(reading, test=append_test(rows, test, reading, wanted))
    _choose_rows(rows, settings, query, reading, needed, supervised)
    reading, codes = _survey_values(rows, typed, reading, settings)
    if supervised and (need_target or models_target):
        refuse_coded_target(codes, settings)
    settled = _settle_target(rows, settings, task_hint, need_target) if settings.target else None
    return _dataset(rows, typed, reading, settings, sha256, task, settled, codes)


def _dataset(
    rows: KeptRows,
    typed: TypedTable,
    reading: Reading,
    settings: DatasetSettings,
    sha256: str,
    asked: Task | None,
    settled: target.Target | None,
    codes: Sequence[MissingCodes],
) -> Dataset:
    """Put the decisions together, with the lines that tell them. `asked` is the user's task."""
    reading = replace(reading, columns=_final_rules(reading, rows, settled))
    if settled:
        rows.values[str(settings.target)] = settled.values.array
    task = settled.task if settled else None if learns_target(asked) else asked
    task_note = settled.note if settled else task and f"Task: {task}."
    override = missing_override(codes, settings) if codes else ""
    misspelt = settled.misspelt(rows.locate) if settled else {}
    declared = settings.target in (*settings.types, *settings.levels, *rows.train.categories)
    lines = (*notes.about_reading(rows, typed, reading), *notes.about_codes(codes, override))
    lines += tuple(f"warning: the class {where}" for where in misspelt.values())
    told = (*lines, task_note) if task_note else lines
    return Dataset(
        frame=rows.frame,
        rows=rows.in_own_table,
        kinds={name: rule.kind for name, rule in reading.columns.items()},
        predictors=typed.predictors,
        target=settings.target,
        task=task,
        classes=settled.classes if settled else (),
        positive=settled.positive if settled else None,
        roles=reading.with_true_time(settings.roles),
        sha256=sha256,
        reading=reading.updated(dropped_rows=rows.dropped, notes=told),
        reading_notes=lines,
        task_note=task_note,
        test_rows=len(rows.positions) - rows.training,
        codes=tuple(codes),
        codes_override=override,
        is_rating=bool(settled and not asked and not declared and settled.is_rating),
        misspelt=misspelt,
        sorts_classes=settings.class_order == "sorted",
    )
