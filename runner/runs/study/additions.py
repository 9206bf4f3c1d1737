"""What the overrides of `resume` mean for a study: which add runs, and which are for every run."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from runner.config.arguments import Arguments
from runner.config.compose import group_of
from runner.config.library import Library
from runner.config.overrides import DELETED, parse_overrides
from runner.data.formats.files import checksum
from runner.errors import ConfigError
from runner.option import Node
from runner.runs.folders import Study
from runner.runs.reopen import own_config_dir
from runner.runs.run import Run
from runner.runs.sweep.resume import key_of

DATA_FILES = ("holdout", "validation.path")
"""Keys whose files go with one data set."""
_SOURCES = frozenset({"dataset", "dataset.path", "dataset.url", "dataset.sql"})


@dataclass(frozen=True)
class Additions:
    """A resume's overrides, sorted by what they mean for a study."""

    data: list[Node]
    """Each new data set, as its keys."""
    values: dict[str, list[Any]]
    """The new values of `seed`, and of the other run-wide keys that the study varies."""
    moved: dict[Path, str]
    """For a run's folder, where its data file now is."""
    others: tuple[str, ...]
    """The overrides that are for every run."""

    def __bool__(self) -> bool:
        return bool(self.data or self.values)


def sort_overrides(study: Study, arguments: Arguments, config_dir: Any) -> Additions:
    library = Library(config_dir or own_config_dir(study.runs[0]))
    given = {
        key: values
        for key, values in parse_overrides(arguments.overrides, library.options).items()
        if isinstance(values, list) and values[0] is not DELETED
    }
    data_keys = _data_keys(given, arguments.frame is not None)
    moved = moved_files(study, given["dataset.path"]) if data_keys == ["dataset.path"] else {}
    data: list[Node] = []
    if data_keys or arguments.frame is not None:
        combinations = product(*(given[key] for key in data_keys))
        data = [dict(zip(data_keys, each, strict=True)) for each in combinations]
        data = [keys for keys in data if keys.get("dataset.path") not in moved.values()]
    varied = {"seed", *(key for each in study.varied for key in each)}
    values = {key: each for key, each in given.items() if key in varied and key not in data_keys}
    _refuse_interpolated(study, [*values, *(["dataset"] if data else [])])
    others = tuple(o for o in arguments.overrides if key_of(o) not in (*data_keys, *values))
    return Additions(data, values, _elsewhere(study, moved), others)


def _data_keys(given: Mapping[str, list[Any]], has_frame: bool) -> list[str]:
    """The keys that describe new data, if any is named."""
    if not has_frame and not _SOURCES & given.keys():
        return []
    files = [key for key in DATA_FILES if key in given and isinstance(given[key][0], str)]
    return [*(key for key in given if group_of(key) == "dataset"), *files]


def _elsewhere(study: Study, files: dict[Path, str]) -> dict[Path, str]:
    """Without those that lie where their runs look for them."""
    saved = {run.folder: run.saved_config["dataset"]["path"] for run in study.runs}
    return {
        folder: path
        for folder, path in files.items()
        if str(Path(path).expanduser().resolve()) != saved[folder]
    }


def moved_files(study: Study, paths: Sequence[Any]) -> dict[Path, str]:
    """For each run whose data is in one of these files, that file."""
    files = {path: Path(str(path)).expanduser() for path in paths}
    known = {checksum(file): str(path) for path, file in files.items() if file.is_file()}
    sums = {run.folder: run.manifest["data"]["sha256"] for run in study.runs}
    return {folder: known[sha256] for folder, sha256 in sums.items() if sha256 in known}


def _refuse_interpolated(study: Study, keys: Sequence[str]) -> None:
    """A saved config holds an interpolation's value, which would be stale in a copy."""
    for word in dict.fromkeys(word for run in study.runs for word in typed_words(run)):
        stale = [key for key in keys if "${" + key in word]
        if stale and group_of(key_of(word)) not in ("output_dir", "hydra"):
            raise ConfigError(
                f"can't add a {stale[0]} to {study.folder}, as {word} depends on it.",
                f"Run its command with the new {stale[0]} and output_dir={study.folder}/NAME.",
            )


def typed_words(run: Run) -> list[str]:
    return shlex.split(run.manifest["command"])
