"""From a `dataset` config to a typed table, and from there to new rows typed the same way."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from runner.data import names, notes, target
from runner.data.builtin import built_in
from runner.data.dataset import Dataset
from runner.data.formats import frames
from runner.data.formats.files import checksum, existing, read_file
from runner.data.formats.table import Request, Table
from runner.data.kinds import cells
from runner.data.kinds.columns import Columns, type_columns
from runner.data.leaks import copy_groups
from runner.data.options import Options, read_options, resolve
from runner.data.query import Query
from runner.data.reread import open_like, type_like
from runner.data.roles import check_roles
from runner.data.rows import Rows
from runner.errors import ConfigError, DataError, nearest
from runner.tasks import Task

Source: TypeAlias = str | Path | pd.DataFrame


def _request(options: Options) -> Request:
    labels = [name for name, kind in options.types.items() if kind in ("categorical", "text")]
    spelled = {names.loose(name) for name in (*labels, *options.levels, options.roles.id or "")}
    wanted = [options.target] if options.target else []
    return Request(options, wanted, lambda name: names.loose(name) not in spelled)


def _open(
    config: Mapping[str, Any], frame: pd.DataFrame | None, options: Options
) -> tuple[Table, str, Options]:
    """The table, its checksum, and the options with a built-in table's own target."""
    if frame is not None:
        table = frames.read_frame(frame)
    elif config.get("path"):
        path = existing(cells.spell(config["path"]))
        with ThreadPoolExecutor(1) as pool:
            digest = pool.submit(checksum, path)
            table = read_file(path, _request(options))
        if table.how["format"] != "frame":
            return table, digest.result(), options
    elif config.get("name", "file") == "file":
        raise ConfigError("No table was given.", "Set dataset.path=FILE, or try dataset=iris.")
    else:
        frame, own = built_in(config)
        table = frames.read_frame(frame, str(config["name"]))
        options = replace(options, target=options.target or own)
    return table, frames.fingerprint(table), options


def _check_table(table: Table, options: Options, need_target: bool) -> None:
    if not len(table):
        raise DataError(f"There are no rows in {table.name}.")
    if options.target:
        table.refuse_repeated(options.target)
    elif need_target:
        raise ConfigError(
            "dataset.target must name the column to predict.", nearest("", table.columns)
        )
    header = [names.tidy(name) for name in table.header]
    if len(set(filter(None, header))) < len(list(filter(None, header))):
        renamed = [name for name in table.columns if name not in header and "Unnamed" not in name]
        table.notes.append(f"Columns with a repeated name were numbered: {names.listed(renamed)}.")


def _append_test(
    rows: Rows, test: Source, reading: dict[str, Any], columns: Columns, needed: Sequence[str]
) -> None:
    table = open_like(test, reading, needed, keep_blank=False, given=Options())
    if not len(table):
        raise DataError(f"There are no test rows in {table.name}.")
    optional = [name for name, rule in columns.rules.items() if rule["type"] == "text"]
    typed = type_like(table, reading, needed, optional, Options())
    is_frame = not isinstance(test, str | Path) or table.how["format"] == "frame"
    sha256 = frames.fingerprint(table) if is_frame else checksum(existing(test))
    reading["test"] = {**table.how, "sha256": sha256}
    rows.notes += table.notes
    rows.append(table, {name: values for name, (_, values) in typed.items()})


def _choose_rows(
    rows: Rows, options: Options, query: Query | None, columns: Columns, unlabelled: bool
) -> None:
    if query:
        rows.keep(query.rows(rows.frame), "query", "that fail dataset.query")
    if options.target and not unlabelled:
        rows.keep_with_target(options.target)
    if options.deduplicate:
        used = [name for name in columns.used if name != options.roles.id]
        groups = copy_groups(rows.frame, used)
        first = (groups < 0) | ~pd.Series(groups).duplicated().to_numpy()
        rows.keep(first, "copies", "that repeat an earlier row")
    if rows.dropped:
        rows.forget_unused_levels()
    for name, rule in columns.rules.items():
        if rule["type"] == "categorical":
            rule["levels"] = rows.values[name].categories.tolist()


def _settle_target(
    rows: Rows, options: Options, hint: Task | None, reading: dict[str, Any], need_target: bool
) -> target.Target:
    name = str(options.target)
    values, rule = pd.Series(rows.values[name], name=name, copy=False), reading["columns"][name]
    if rule["type"] == "date":
        raise DataError(f"The target {names.quoted(name)} holds dates, not numbers or labels.")
    if need_target and (values.iloc[: rows.training] == values.iloc[0]).all():
        raise DataError(
            f"The target {names.quoted(name)} is {names.quoted(cells.spell(values.iloc[0]))} "
            "in every row, so there is nothing to predict."
        )
    settled = target.settle(values, rows.training, options, hint, name in rows.train.categories)
    rule["kind"] = "categorical" if settled.classes else "numeric"
    if settled.classes:
        rule["labels"] = target.label_type(values)
    elif rule["type"] != "numeric":
        reading["columns"][name] = {
            "type": "numeric",
            "decimal": ".",
            "unit": "",
            "kind": "numeric",
        }
    rows.values[name] = settled.values.array
    return settled


def load(
    config: Mapping[str, Any],
    frame: pd.DataFrame | None = None,
    *,
    task_hint: Task | None = None,
    need_target: bool = True,
    test: Source | None = None,
    mentions: str | None = None,
) -> Dataset:
    """Read and type the table that `config`, the `dataset` node, describes, or else `frame`.

    `task_hint` is the only task that the chosen models or metric serve. `test` is a separate
    table whose rows are read with the same decisions, and appended. Given `mentions`, a text such
    as a formula, only the predictors that it names have to be free of doubt.
    """
    table, sha256, options = _open(config, frame, read_options(config))
    options = resolve(options, table.columns)
    task = options.task or task_hint
    _check_table(table, options, need_target and task != "clustering")
    query = Query(options.query, table.columns) if options.query else None
    queried = query.columns if query else []
    columns = type_columns(table, options, queried, mentions)
    if not columns.predictors and (need_target or task == "clustering"):
        raise DataError(
            f"No column of {table.name} is left to predict from.",
            next(notes.about_left_out(columns.left_out), "Check dataset.columns and dataset.drop."),
        )
    reading = {
        **table.how,
        "decimal": columns.decimal,
        "missing": list(options.missing),
        "target": options.target,
        "columns": columns.rules,
    }
    rows = Rows(columns.values, table)
    if test is not None:
        needed = [name for name in columns.used if name != options.roles.id]
        _append_test(rows, test, reading, columns, list(dict.fromkeys([*needed, *queried])))
    _choose_rows(rows, options, query, columns, unlabelled=task == "clustering")
    if options.role_columns:
        check_roles(rows.frame, options.roles, rows.locate)
    settled = None
    if options.target:
        settled = _settle_target(rows, options, task_hint, reading, need_target)
    return _assemble(rows, options, columns, settled, reading, sha256, task == "clustering")


def _assemble(
    rows: Rows,
    options: Options,
    columns: Columns,
    settled: target.Target | None,
    reading: dict[str, Any],
    sha256: str,
    clustering: bool,
) -> Dataset:
    frame, training = rows.frame, rows.training
    lines = [
        notes.overview(rows.train.name, rows.values, training, columns.predictors, reading),
        *rows.train.notes,
        *rows.notes,
        *notes.about_left_out(columns.left_out),
        *notes.about_columns(columns.used),
    ]
    if rows.test is not None:
        lines.append(f"Test rows: {len(frame) - training:,} from {rows.test.name}.")
    if settled or clustering:
        lines.append(settled.note if settled else "Task: clustering.")
    reading |= {"dropped_rows": rows.dropped, "notes": lines}
    return Dataset(
        frame=frame,
        rows=rows.in_own_table,
        kinds={name: rule["kind"] for name, rule in reading["columns"].items()},
        predictors=columns.predictors,
        target=options.target,
        task=settled.task if settled else "clustering" if clustering else None,
        classes=settled.classes if settled else (),
        positive=settled.positive if settled else None,
        roles=options.roles,
        sha256=sha256,
        reading=reading,
        notes=tuple(lines),
        test_rows=len(frame) - training,
    )


def save_frame(frame: pd.DataFrame, path: str | Path) -> None:
    """Save a DataFrame as Parquet, such that `load` gives the same data set and checksum."""
    frames.write_frame(frame, Path(path))


def read_like(
    source: Source,
    reading: Mapping[str, Any],
    required: Sequence[str],
    how: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """Every row of a new table, in order, with the `required` columns typed as in training.

    The target, if it is there, has the training labels. Other columns keep the text they held.
    `how` holds `dataset` keys for this file's own dialect, and `attrs["notes"]` how it was read.
    """
    given = read_options(how or {})
    name = reading["target"]
    optional = [name] if name and name not in required else []
    table = open_like(source, reading, [*required, *optional], keep_blank=True, given=given)
    if not len(table):
        raise DataError(f"There are no rows in {table.name}.")
    typed = type_like(table, reading, required, optional, given)
    known = {present: (trained, values) for trained, (present, values) in typed.items()}
    columns = dict(
        known.get(present) or (present, cells.as_text(column).strings())
        for present, column in table.columns.items()
    )
    frame = pd.DataFrame(columns, copy=False)
    if name in typed and (kind := reading["columns"][name].get("labels")):
        frame[name] = target.as_labels(frame[name], kind)
    frame.attrs["notes"] = table.notes
    return frame
