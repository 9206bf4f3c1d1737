"""Find the runs below a folder, and the one that a name or `last` stands for."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from runner.config.settings import LAST
from runner.errors import StoreError, nearest
from runner.reports.progress import Progress
from runner.runs.store import database, manifest
from runner.wording import listed

_DEPTH = 5
"""How far below the working folder runs are looked for, unless a folder is given."""
_DEPTH_FOR_A_NAME = 3
"""And below a folder that comes before a name, which may be a mistyped path in a large tree."""
_NOT_SEARCHED = ("node_modules", "site-packages", "__pycache__")
_OPENED_BY = ("manifest.json", "config.yaml", "bundle.json", "*/manifest.json", "*/*/manifest.json")
_made_from: dict[Path, list[Path]] = defaultdict(list)
"""The output folders of this process, by the working folder that it had."""


@dataclass(frozen=True, eq=False)
class FoundRun:
    """A run's folder, which may be damaged or in any format."""

    folder: Path
    manifest: dict[str, Any]
    """Empty if it can't be read."""
    created: datetime

    @property
    def name(self) -> str | None:
        return name if isinstance(name := self.manifest.get("name"), str) else None


def remember(folder: Path) -> None:
    """So that a notebook finds its own runs, wherever `output_dir` put them."""
    _made_from[Path.cwd()].append(folder.resolve())


def find_runs(folder: Path | None = None, depth: int | None = None) -> list[FoundRun]:
    """Oldest first. By default, those near the working folder and those that this process made."""
    found = list(_walk(folder or Path(), depth if folder else _DEPTH))
    if folder is None and (made := _made_from[Path.cwd()]):
        known = {run.folder.resolve(): run for run in found}
        others = {run.folder: run for root in made if root not in known for run in _walk(root, 0)}
        found = list((others | known).values())
    return sorted(found, key=lambda run: (run.created, len(str(run.folder)), str(run.folder)))


def _walk(root: Path, depth: int | None) -> Iterator[FoundRun]:
    """It follows links, as `outputs` may be one to a larger disk."""
    seen = set()
    for place, folders, files in os.walk(root, followlinks=True):
        folder, real = Path(place), os.path.realpath(place)
        run = None if real in seen else _read(folder, files)
        too_deep = depth is not None and len(folder.parts) - len(root.parts) >= depth
        if run or too_deep or real in seen or ("pyvenv.cfg" in files and folder != root):
            folders.clear()
        folders[:] = [name for name in folders if name[0] != "." and name not in _NOT_SEARCHED]
        seen.add(real)
        if run:
            yield run


def _read(folder: Path, files: Sequence[str]) -> FoundRun | None:
    """Other programs write a manifest.json too."""
    has_store = database.FILE in files and "config.yaml" in files
    if manifest.FILE not in files and not has_store:
        return None
    try:
        content = manifest.read_json(folder / manifest.FILE)
    except StoreError:
        content = {}
    if content and not has_store and not isinstance(content.get("format"), int):
        return None
    try:
        created = datetime.fromisoformat(content["created"]).astimezone(UTC)
    except (KeyError, TypeError, ValueError):
        created = datetime.fromtimestamp(folder.stat().st_mtime, UTC)
    return FoundRun(folder, content, created)


# Any text can be a name, and pathlib raises on some that can't be a path.
# ruff: noqa: PTH110, PTH111, PTH112, PTH113
def locate(source: str | Path) -> Path:
    """The path of a run or a study, given that path, its name, or `last`.

    A name may follow a folder to look in, as in `/data/runs/last`. A `Path` is never a name.
    """
    path = Path(os.path.expanduser(source))
    if not isinstance(source, str) or _can_be_opened(path):
        return path
    name, runs = source, find_runs()
    has_folder = path.parent != Path(path.anchor) and os.path.isdir(path.parent)
    if has_folder and not _named(runs, source):
        name, runs = path.name, find_runs(path.parent, _DEPTH_FOR_A_NAME)
    if chosen := [run for run in runs if run.manifest] if name == LAST else _named(runs, name):
        return _newest(name, chosen)
    if os.path.exists(path):
        return path
    if name == LAST:
        raise StoreError(f'there is no run for "{source}" to stand for.', "Give a run's folder.")
    names = [run.name for run in reversed(runs) if run.name]
    raise StoreError(
        f'"{source}" is not a run: there is no such folder, and no run has that name.',
        nearest(name, names) if names else "Give the folder that a run printed at its end.",
    )


def _can_be_opened(path: Path) -> bool:
    inside = (file for pattern in _OPENED_BY for file in path.glob(pattern))
    return os.path.isfile(path) or (os.path.isdir(path) and any(inside))


def _named(runs: Sequence[FoundRun], name: str) -> list[FoundRun]:
    return [run for run in runs if run.name == name]


def _newest(name: str, runs: Sequence[FoundRun]) -> Path:
    """A name that is used again for the same question, as when a cell runs twice, moves on to the
    new run. Any other doubt is the user's to settle."""
    folder = _with_its_study(runs[-1], runs)
    earlier = [run for run in runs if folder not in (run.folder, run.folder.parent)]
    if name == LAST:
        Progress().notice(f"The last run is {folder}.")
    elif earlier:
        asked = {_question(run) for run in runs if run not in earlier}
        one_of_a_sweep = folder == runs[-1].folder and runs[-1].manifest.get("varied")
        if one_of_a_sweep or any(_question(run) not in asked for run in earlier):
            folders = listed(run.folder for run in reversed(runs))
            raise StoreError(
                f'different runs are named "{name}": {folders}.',
                "Give the folder of one, or rename one: runner resume FOLDER name=NEW",
            )
        others = listed((run.folder for run in reversed(earlier)), 2)
        Progress().notice(f'The newest run named "{name}" is {folder}. Older ones: {others}.')
    return folder


def _question(run: FoundRun) -> str:
    return repr([run.manifest.get(key) for key in ("task", "target", "classes")])


def _with_its_study(run: FoundRun, matching: Sequence[FoundRun]) -> Path:
    """The folder above a run of a study, if that holds only runs like it."""
    parent = run.folder.parent
    if not run.manifest.get("varied"):
        return run.folder
    alike = {r.folder for r in matching if r.manifest.get("varied") and r.folder.parent == parent}
    inside = {file.parent for file in parent.glob(f"*/{manifest.FILE}")}
    return parent if len(alike) > 1 and alike == inside else run.folder
