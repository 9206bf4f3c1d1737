"""bundle.json: a bundle's files, and what each of its runs should give."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from runner.data.formats.files import checksum
from runner.errors import StoreError
from runner.files import write_json
from runner.runs.store.database import check_format
from runner.runs.store.manifest import read_json
from runner.spec import FORMAT

INDEX_FILE = "bundle.json"


@dataclass(frozen=True)
class BundledRun:
    """Its config.yaml and scores.csv are in `folder`. Paths are from the top of the bundle."""

    name: str
    code: str
    """The folder of its modules."""
    inputs: dict[str, str]
    """The file of each config key that names one."""
    manifest: dict[str, Any]
    """The parts of the run's own that a new run is checked against."""
    holdout: dict[str, dict[str, float | None]]
    nested: float | None
    fixes: list[str]
    """Faults fixed since the run was made, which may change its scores."""

    @property
    def folder(self) -> str:
        return f"runs/{self.name}"


@dataclass(frozen=True)
class BundleIndex:
    is_study: bool
    runs: list[BundledRun]
    files: dict[str, str]
    """The SHA-256 of each file that bears on a score."""
    left_out: dict[str, str]
    """The SHA-256 of each table that the reader has to supply."""

    def write(self, folder: Path) -> None:
        write_json({"format": FORMAT, **asdict(self)}, folder / INDEX_FILE)

    @classmethod
    def read(cls, folder: Path) -> Self:
        held = read_json(folder / INDEX_FILE)
        check_format(held.pop("format", None), folder)
        try:
            index = cls(**{**held, "runs": [BundledRun(**run) for run in held["runs"]]})
            paths = [*index.files, *index.left_out]
            for run in index.runs:
                paths += [run.name, run.code, *run.inputs.values()]
            outside = [path for path in paths if Path(path).anchor or ".." in Path(path).parts]
        except (KeyError, TypeError, AttributeError) as error:
            raise StoreError(f"{folder / INDEX_FILE} is damaged: {error}.") from error
        if outside:
            raise StoreError(f'{folder / INDEX_FILE} names "{outside[0]}", outside the bundle.')
        return index

    def faults(self, folder: Path) -> Iterator[str]:
        for path, sha256 in self.files.items():
            if not (folder / path).exists():
                yield f"{path} is missing"
            elif checksum(folder / path) != sha256:
                yield f"{path} has changed"


@dataclass(frozen=True)
class Bundle:
    """A bundle that was just written."""

    folder: Path
    notes: tuple[str, ...]
    """What its author should know before passing it on."""


def is_bundle(folder: Path) -> bool:
    return (folder / INDEX_FILE).is_file()
