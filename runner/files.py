"""Make a run's folder, and write its files whole: a reader never sees half of one."""

from __future__ import annotations

import json
import math
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from runner.errors import StoreError
from runner.spec import YAML_EXPONENT

if TYPE_CHECKING:
    import pandas as pd

# A sign is harmless before more signs, a number or plain words, unless those name a cell.
_HARMLESS = r"[-+/]*$|[\d.]+[eE][-+]\d+$|(?![A-Za-z]{1,3}\d{1,7}$)[\w .,%-]+$"
_FORMULA = re.compile(rf"=(?!=*$)|@(?!$)|[\t\r]|[-+](?!{_HARMLESS})")
_MANY_ROWS = 1_000
_DRAFT = re.compile(r"\.partial-(?P<process>\d{1,9})\.(?P<name>.+)")


def new_folder(output_dir: str | Path | None) -> Path:
    """The folder asked for, which must hold nothing yet; or else a new outputs/DATE/TIME."""
    try:
        if output_dir is not None:
            folder = Path(output_dir).expanduser()
            folder.mkdir(parents=True, exist_ok=True)
            if any(not path.name.startswith(".") for path in folder.iterdir()):
                raise StoreError(
                    f'the folder "{folder}" is not empty, and a run is never overwritten.',
                    "Choose another output_dir, or continue a run with runner resume.",
                )
            return folder
        stem = f"outputs/{datetime.now():%Y-%m-%d/%H-%M-%S}"
        for attempt in count(1):
            folder = Path(stem if attempt == 1 else f"{stem}-{attempt}")
            folder.parent.mkdir(parents=True, exist_ok=True)
            try:
                folder.mkdir()
            except FileExistsError:
                continue
            break
        return folder
    except OSError as error:
        raise StoreError(f"can't make the folder {error.filename}: {error.strerror}.") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path, renamed to `path` once it has been written."""
    draft = _draft_of(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        remove_drafts(path.parent, path.name)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise StoreError(f"can't write {path}: {error.strerror or error}.") from error


@contextmanager
def whole_folder(folder: Path) -> Iterator[Path]:
    """A temporary folder, which becomes `folder` once it is whole. That must be new or empty."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise StoreError(
            f'"{folder}" already holds something, and is never overwritten.',
            "Give a new or an empty folder.",
        )
    target = folder.resolve()
    draft = _draft_of(target)
    try:
        remove_drafts(target.parent, target.name)
        shutil.rmtree(draft, ignore_errors=True)  # of a killed process that had this one's number
        draft.mkdir(parents=True)
        yield draft
        if not target.exists():
            draft.rename(target)
            return
        for path in draft.iterdir():  # the empty folder may be someone's working folder
            shutil.move(path, target)
    except OSError as error:
        raise StoreError(f"can't write {folder}: {error.strerror or error}.") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _draft_of(path: Path) -> Path:
    """A hidden name beside it, with the same suffix."""
    return path.with_name(f".partial-{os.getpid()}.{path.name}")


def remove_drafts(folder: Path, name: str | None = None) -> None:
    """Those of one name, or all, that were left by a process that has been killed."""
    with suppress(OSError):
        for found in filter(None, map(_DRAFT.fullmatch, os.listdir(folder))):  # noqa: PTH208
            import psutil

            if name in (None, found["name"]) and not psutil.pid_exists(int(found["process"])):
                draft = folder / found[0]
                shutil.rmtree(draft) if draft.is_dir() else draft.unlink()


def write_text(text: str, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def write_json(value: Any, path: Path) -> None:
    write_text(json.dumps(plain(value), indent=2, ensure_ascii=False) + "\n", path)


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    def ignore_aliases(self, data: Any) -> bool:
        return True


# Text such as "1e3" is a number to the config reader, so it has to be written in quotes.
_Dumper.add_implicit_resolver(*YAML_EXPONENT)


def yaml_text(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


def write_yaml(value: Any, path: Path) -> None:
    write_text(yaml_text(value), path)


def csv_text(frame: pd.DataFrame) -> str:
    """CSV at full precision. Text that a spreadsheet would run as a formula gets a leading '."""
    import pandas as pd

    safe = frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            cells = frame.iloc[:, position].astype(object).to_numpy()
            if any(map(_FORMULA.match, {cell for cell in cells if isinstance(cell, str)})):
                cells = list(map(_as_text, cells))
        elif dtype == "float64" and len(frame) > _MANY_ROWS:
            cells = _digits(frame.iloc[:, position].to_numpy())
        else:
            continue
        safe.isetitem(position, pd.Series(cells, index=frame.index, dtype=object))
    return safe.rename(columns=_as_text).to_csv(index=False, lineterminator="\n")


def _digits(numbers: Any) -> Any:
    """Arrow spells fractions of an ordinary size as Python does, and far faster."""
    import pyarrow as pa

    cells = pa.array(numbers).cast("string").to_numpy(zero_copy_only=False)
    other = ~((abs(numbers) > 1e-4) & (abs(numbers) < 1e9) & (numbers != numbers.round()))
    cells[other] = numbers[other]
    return cells


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    write_text(csv_text(frame), path)


def changed_cells(frame: pd.DataFrame) -> dict[str, str]:
    """For each column in which `csv_text` changes a cell, the first such cell."""
    found = {
        str(name): next((cell for cell in column.unique() if _as_text(cell) is not cell), None)
        for name, column in frame.items()
        if column.dtype.kind == "O"
    }
    return {name: cell for name, cell in found.items() if cell is not None}


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def plain(value: Any) -> Any:
    """A value as strict JSON holds it: NumPy's types become Python's, and NaN becomes null."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return str(value) if isinstance(value, Path) else value
