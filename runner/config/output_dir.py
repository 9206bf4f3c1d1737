"""Check `output_dir`, and give each run of a command its folder."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from runner.config.files import select
from runner.config.interpolation import resolve
from runner.errors import ConfigError

_KEY = re.compile(r"\$\{([\w.]+)\}")


def resolved_output_dir(context: Mapping[str, Any]) -> str | None:
    """Unlike in other text, an interpolation that doesn't resolve is a mistake here."""
    typed = context.get("output_dir")
    if not isinstance(typed, str):
        return typed
    for key in _KEY.findall(typed):
        if isinstance(select(context, key), dict):
            raise ConfigError(
                f"output_dir={typed} refers to all the keys of {key}.",
                f"For an option's name, write ${{hydra:runtime.choices.{key}}}.",
            )
    folder = resolve(typed, "output_dir", context)
    if "${" not in str(folder):
        return None if folder is None else str(folder)
    try:
        resolve(typed, "folder", context)  # under a key that holds no text, it gives the cause
    except ConfigError as error:
        cause = str(error.__cause__).splitlines()[0]
        raise ConfigError(f"can't resolve output_dir={typed}: {cause}") from error
    raise ConfigError(
        f"output_dir={typed} refers to a key that has no one value in a run.",
        "A run's candidates share its folder. Use a run-wide key, such as ${seed}.",
    )


def run_folders(output_dirs: Sequence[str]) -> tuple[Path, list[Path]]:
    """The folder that holds all the runs, and each one's own. Those that share one are numbered."""
    given = [Path(os.path.normpath(Path(each).expanduser())) for each in output_dirs]
    counts, seen, folders = Counter(given), Counter[Path](), []
    for path in given:
        folders.append(path / str(seen[path]) if counts[path] > 1 else path)
        seen[path] += 1
    places = {folder.resolve() for folder in folders}
    if len(places) < len(folders) or any(places.intersection(place.parents) for place in places):
        raise ConfigError("output_dir would put one run inside another.", "Give each its own name.")
    if len({path.is_absolute() for path in given}) > 1:
        given, folders = ([path.absolute() for path in paths] for paths in (given, folders))
    return Path(os.path.commonpath(given)), folders
