"""`runner runs`: the runs below a folder, and what changed from each to the next."""

from datetime import date
from pathlib import Path

import pandas as pd

from runner.errors import StoreError
from runner.parameters import one_of, require, whole
from runner.runs.history import STATES, RunTable, filtered, run_table
from runner.runs.locate import find_runs, locate
from runner.tasks import TASKS


def list_runs(
    folder: str | Path | None = None,
    *,
    name: str | None = None,
    note: str | None = None,
    data: str | None = None,
    target: str | None = None,
    winner: str | None = None,
    task: str | None = None,
    state: str | None = None,
    since: str | date | None = None,
    top: int | None = None,
) -> pd.DataFrame:
    """A row per run, newest first. It runs none of their code.

    Args:
        folder: Where to look. By default, below the working folder.
        name, note, data, target, winner: Keep the runs that have this text in that column.
            `*` stands for any text.
        task: Keep the runs of this task.
        state: Keep those that are `finished`, `running`, `interrupted`, `failed`, `damaged` or
            in a `newer` format.
        since: Keep those made on this date or later, as in `2027-01-31` or `2027-01-31T14:00`.
        top: Keep only this many of the newest.
    """
    for flag, value, allowed in (
        ("--task", task, one_of(*TASKS)),
        ("--state", state, one_of(*STATES)),
        ("--top", top, whole(1)),
    ):
        if value is not None:
            require(flag, value, allowed)
    root = None if folder is None else Path(folder).expanduser()
    if root and not root.is_dir() and not (root := locate(folder or "")).is_dir():
        raise StoreError(f'there is no folder "{folder}".')
    texts = {"name": name, "note": note, "data": data, "target": target, "winner": winner}
    table = filtered(run_table(find_runs(root)), texts | {"task": task, "state": state}, since)
    return RunTable(table.iloc[:top].reset_index(drop=True))
