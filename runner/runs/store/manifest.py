"""manifest.json: what a run was made from."""

import hashlib
import json
import platform
import subprocess
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from runner.data.dataset import Dataset
from runner.errors import StoreError
from runner.files import write_json
from runner.runs.store.code import changed_files
from runner.runs.store.database import check_format
from runner.spec import FORMAT, Split
from runner.versions import version_changes
from runner.wording import listed

FILE = "manifest.json"


def folds_digest(splits: Iterable[Split]) -> str:
    digest = hashlib.sha256()
    for split in splits:
        for rows in (split.train, split.test):
            digest.update(np.append(rows, -1).astype("<i8").tobytes())
    return digest.hexdigest()


def make_manifest(
    dataset: Dataset,
    splits: Sequence[Split],
    versions: Mapping[str, str],
    command: str,
    config_dir: Any,
) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "created": datetime.now(UTC).isoformat(timespec="microseconds"),
        "command": command,
        "config_dir": config_dir and str(Path(config_dir).expanduser().resolve()),
        "versions": dict(versions),
        "platform": f"{platform.system()} {platform.machine()}",
        "git_commit": _git_commit(),
        "task": dataset.task,
        "target": dataset.target,
        "classes": dataset.classes,
        "positive": dataset.positive,
        "data": {
            "sha256": dataset.sha256,
            "rows": len(dataset.frame) - dataset.test_rows,
            "test_rows": dataset.test_rows,
            "test_sha256": _test_digest(dataset),
            "columns": dict(dataset.kinds),
            "predictors": dataset.predictors,
            "column_digests": column_digests(dataset),
            "reading": dataset.reading.as_dict(),
            "notes": dataset.notes,
        },
        "folds_sha256": folds_digest(splits),
    }


def column_digests(dataset: Dataset) -> dict[str, str]:
    """For each predictor and the target: a checksum of its values in any order, a dash, and one of
    them in their own order. They tell an edited column from one whose rows were shuffled."""
    digests, rows = {}, len(dataset.frame) - dataset.test_rows
    for name in filter(None, [*dataset.predictors, dataset.target]):
        column = dataset.frame[name].iloc[:rows]
        if column.dtype.kind == "f":  # one zero and one missing value, bit for bit
            numbers = np.asarray(column, float)
            bits = np.where(np.isnan(numbers), np.nan, numbers + 0.0).view(np.uint64)
            bits ^= bits >> np.uint64(32)  # or the sums of whole numbers would overflow to nothing
        else:
            column = column.dt.as_unit("us") if column.dtype.kind == "M" else column
            bits = pd.util.hash_pandas_object(column, index=False).to_numpy()
        digests[name] = f"{zlib.crc32(bits.sum().tobytes()):08x}-{zlib.crc32(bits.data):08x}"
    return digests


def record_failure(folder: Path, error: Exception) -> None:
    """What stopped a run, which tells it from one that was interrupted."""
    with suppress(StoreError):
        write_json(read_manifest(folder) | {"failure": type(error).__name__}, folder / FILE)


def _test_digest(dataset: Dataset) -> str | None:
    if not dataset.test_rows:
        return None
    rows = pd.util.hash_pandas_object(dataset.frame.tail(dataset.test_rows), index=False)
    return hashlib.sha256(rows.to_numpy().astype("<u8").tobytes()).hexdigest()


def _git_commit() -> str | None:
    """Of the working folder, where it is a checkout."""
    try:
        done = subprocess.run(
            ["git", "rev-parse", "HEAD"], capture_output=True, text=True, timeout=5
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout.strip() if done.returncode == 0 else None


def read_manifest(folder: Path) -> dict[str, Any]:
    if not (folder / FILE).is_file():
        why = f"it has no {FILE}" if folder.is_dir() else "there is no such folder"
        raise StoreError(
            f'"{folder}" is not a run: {why}.', "Give the folder that a run printed at its end."
        )
    manifest = read_json(folder / FILE)
    check_format(manifest.get("format"), folder)
    return manifest


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_text(encoding="utf-8")))
    except (OSError, ValueError, TypeError, RecursionError) as error:
        raise StoreError(f"can't read {path}: {error}.") from error


def _test_changed(before: Mapping[str, Any], after: Mapping[str, Any]) -> bool:
    """The same file is the same data, even if a fix now types its rows differently."""
    files = {(one["reading"].get("test") or {}).get("sha256") for one in (before, after)}
    return len(files) > 1 and before.get("test_sha256") != after.get("test_sha256")


def changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, str]:
    """How the inputs of two runs differ, under `data`, `folds`, `code` and `versions`."""
    found = {}
    before, after = old["data"], new["data"]
    if before["sha256"] != after["sha256"] or _test_changed(before, after):
        what = "the test file"
        if before["sha256"] != after["sha256"]:
            what = f"sha256 {before['sha256'][:10]} to {after['sha256'][:10]}"
            if before["rows"] != after["rows"]:
                what += f", {before['rows']:,} rows to {after['rows']:,}"
        found["data"] = f"the data changed ({what})"
    if old["folds_sha256"] != new["folds_sha256"]:
        found["folds"] = "the folds changed"
    if edited := changed_files(old.get("code", {}), new.get("code", {})):
        found["code"] = f"your code changed ({listed(edited)})"
    moved = version_changes(old["versions"], new["versions"])
    if moved:
        found["versions"] = f"package versions changed ({', '.join(moved)})"
    return found
