"""Read a stored run's table again, by the rules that the run stored.

Nothing is decided anew, so the table is the run's own even if its file would now be typed
differently, or refused.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from runner.data import target
from runner.data.dataset import Dataset
from runner.data.kinds.convert import convert
from runner.data.load import append_test, open_table
from runner.data.reading import Reading
from runner.data.rows import KeptRows
from runner.data.settings import DatasetSettings, parse_settings, resolve
from runner.data.table import RawTable
from runner.errors import DataError


def _own_table(
    config: Mapping[str, Any], described: Mapping[str, Any], reading: Reading
) -> tuple[RawTable, DatasetSettings]:
    settings = parse_settings(config)
    if reading.format in ("text", "workbook"):
        header = settings.header if settings.names else reading.header
        settings = replace(
            settings, header=header, separator=reading.separator, sheet=reading.sheet
        )
    least = described["rows"]
    most = least + sum(reading.dropped_rows.values())  # Some may have been a test file's.
    for inner_headers in (True, False):
        table, sha256, settings = open_table(config, None, settings, inner_headers)
        if sha256 != described["sha256"]:
            raise DataError(f"the data has changed since the run was made: {config['path']}")
        counted_alike = len(table) == most or (reading.test and least <= len(table) <= most)
        sources = {rule.source or name for name, rule in reading.columns.items()}
        if counted_alike and sources <= table.columns.keys():
            return table, resolve(settings, table.columns)
    raise DataError(
        f"{table.name} no longer gives the rows and columns that the run had.",
        "For a new run on the table as it is read now, use runner reproduce.",
    )


def _typed(table: RawTable, reading: Reading) -> dict[str, Any]:
    return {
        name: convert(table.columns[rule.source or name], rule, reading.missing, table.place(name))
        for name, rule in reading.columns.items()
    }


def restore(
    config: Mapping[str, Any],
    manifest: Mapping[str, Any],
    file_rows: np.ndarray,
    test: str | None,
    raw: Collection[str] = (),
) -> Dataset:
    """`file_rows` holds the position of each of the run's rows in its file, or in `test`.

    `raw` names the columns that others are derived from.
    """
    described = manifest["data"]
    reading, own = Reading.parse(described["reading"]), described["rows"]
    table, settings = _own_table(config, described, reading)
    positions = np.concatenate([file_rows[:own], file_rows[own:] + len(table)])
    rows = KeptRows(_typed(table, reading), table)
    if test and reading.test:
        used = [
            name for name, rule in reading.columns.items() if rule.kind != "ignored" or name in raw
        ]
        if append_test(rows, test, reading, used)["sha256"] != reading.test["sha256"]:
            raise DataError(f"the test file has changed since the run was made: {test}")
    rows.keep(np.isin(rows.positions, positions), "stored", "that the run left out")
    rows.fill_tick_boxes(reading)
    if reading.dropped_rows:
        rows.forget_unused_levels()
    for name, rule in reading.columns.items():
        if rule.labels:
            rows.values[name] = target.as_labels(pd.Series(rows.values[name]), rule.labels).array
    return Dataset(
        frame=rows.frame,
        rows=rows.in_own_table,
        kinds=described["columns"],
        predictors=tuple(described["predictors"]),
        target=manifest["target"],
        task=manifest["task"],
        classes=tuple(manifest["classes"]),
        positive=manifest["positive"],
        roles=reading.with_true_time(settings.roles),
        sha256=described["sha256"],
        reading=reading,
        reading_notes=reading.notes[:-1],
        task_note=reading.notes[-1],
        test_rows=len(rows.positions) - rows.training,
        sorts_classes=settings.class_order == "sorted",
    )
