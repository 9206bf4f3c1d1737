"""The runs of one command come to exist together or not at all, whenever it is killed.

A folder is a run once it has a manifest. So the manifests of all are first written as one file.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from runner.errors import StoreError
from runner.files import write_json
from runner.runs.store import manifest

_FILE = ".starting.json"
_BEFORE_THE_MANIFEST = {"config.yaml", "data.parquet", "test.parquet", "code"}


def write_manifests(root: Path, manifests: Mapping[Path, Mapping[str, Any]]) -> None:
    """By each run's folder, which already holds its other inputs."""
    file = root / f".{os.getpid()}{_FILE}"  # commands may share a root: output_dir=s${seed}
    with suppress(StoreError):  # such a root need not be ours to write in
        write_json({os.path.relpath(f, root): each for f, each in manifests.items()}, file)
    for folder, described in manifests.items():
        write_json(described, folder / manifest.FILE)
    with suppress(OSError):
        file.unlink()


def finish_starting(root: Path) -> None:
    """Write the manifests that a killed command did not get to."""
    for file in root.glob(f".[0-9]*{_FILE}"):
        for name, described in manifest.read_json(file).items():
            folder = root / name
            is_ours = folder.resolve().is_relative_to(root.resolve()) and never_began(folder)
            if is_ours and (folder / "config.yaml").is_file():
                write_json(described, folder / manifest.FILE)
        file.unlink(missing_ok=True)


def never_began(folder: Path) -> bool:
    """Whether it holds no more than what a run has before its manifest."""
    names = (path.name for path in folder.glob("*") if not path.name.startswith("."))
    return folder.is_dir() and _BEFORE_THE_MANIFEST.issuperset(names)
