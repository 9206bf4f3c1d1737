"""A run's `name` and `note`. They bear on no score, so a finished run's change without any work."""

from collections.abc import Sequence
from typing import Any

from runner.config.files import read_yaml
from runner.config.overrides import DELETED, parse_overrides
from runner.config.settings import Settings
from runner.files import write_json, write_yaml
from runner.runs.run import Run
from runner.runs.store import manifest
from runner.runs.store.database import Store
from runner.runs.store.lock import locked
from runner.spec import FORMAT

LABELS = ("name", "note")


def as_label(value: Any) -> str | None:
    return None if value in (None, "", DELETED) else str(value)


def relabelled(runs: Sequence[Run], overrides: Sequence[str]) -> bool:
    """Change them, if that is all that there is to do. It needs neither the data nor the code."""
    only_labels = all(line.lstrip("+~").partition("=")[0] in LABELS for line in overrides)
    interpolated = any("${" in line for line in overrides)  # which takes the whole config
    if not overrides or not only_labels or interpolated or not all(run.finished for run in runs):
        return False
    given = parse_overrides(overrides, lambda group: [])
    labels = {key: as_label(values[0]) for key, values in given.items()}  # type: ignore[index]
    for run in runs:
        Settings.of(run.config | labels)  # which checks them
        with locked(run.folder):
            write_json(manifest.read_manifest(run.folder) | labels, run.folder / manifest.FILE)
            if run.manifest["format"] == FORMAT:
                with Store(run.folder, write=True) as store:
                    store.set_meta(config=store.meta("config") | labels)
                write_yaml(
                    read_yaml(run.folder / "config.yaml") | labels, run.folder / "config.yaml"
                )
    return True
