"""From a `dataset` config to a typed table."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from runner.data.builtin import built_in
from runner.data.conform import conform
from runner.data.dataset import Dataset
from runner.spec import Roles, Task


def _read(path: str | Path) -> pd.DataFrame:
    if str(path).endswith(".parquet"):
        return pd.read_parquet(path)
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


def load(
    config: Mapping[str, Any],
    frame: pd.DataFrame | None = None,
    *,
    task_hint: Task | None = None,
    need_target: bool = True,
    test: str | pd.DataFrame | None = None,
) -> Dataset:
    """Read and type the table."""
    if frame is None:
        frame = _read(config["path"]) if config.get("path") else built_in(config)[0]
    frame = frame.rename(columns=str).reset_index(drop=True)
    target = config.get("target")
    kinds: dict[str, Any] = {
        name: "numeric" if dtype.kind in "iuf" else "categorical"
        for name, dtype in frame.dtypes.items()
    }
    reading = {"columns": {name: {"kind": kind} for name, kind in kinds.items()}}
    typed = conform(frame, reading, list(frame))
    task, classes, positive = config.get("task") or task_hint, (), None
    if target:
        y = frame[target]
        few = kinds[target] == "categorical" or y.nunique() <= 10
        task = task or ("classification" if few else "regression")
        if task != "regression":
            typed[target], kinds[target] = y, "categorical"
            classes = tuple(np.unique(y.to_numpy()).tolist())
            if len(classes) == 2:
                positive = 1 if classes == (0, 1) else y.value_counts().idxmin()
    dropped = [target, *(config.get("drop") or [])]
    predictors = tuple(name for name in config.get("columns") or typed if name not in dropped)
    sha = hashlib.sha256(pd.util.hash_pandas_object(typed).to_numpy().tobytes()).hexdigest()
    return Dataset(
        typed, np.arange(len(typed)), kinds, predictors, target, task, classes, positive,
        Roles(), sha, reading, (f"Task: {task}.",),
    )  # fmt: skip


def save_frame(frame: pd.DataFrame, path: str | Path) -> None:
    """Save a DataFrame so that `load` reads the same table from the file."""
    frame.rename(columns=str).to_parquet(path, index=False)


def read_like(
    source: str | Path | pd.DataFrame, reading: Mapping[str, Any], required: Sequence[str]
) -> pd.DataFrame:
    """Read new rows with the training table's decisions."""
    frame = source.reset_index(drop=True) if isinstance(source, pd.DataFrame) else _read(source)
    return frame.assign(**conform(frame, reading, required))
