"""What `${hydra:...}` means here. Hydra's own resolver needs global state that we don't set."""

import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from runner.errors import ConfigError, nearest

_REFERENCE = re.compile(
    r"(?<!\\)\$\{\s*(?:hydra[:.]\s*(?P<key>[^${}]*?)\s*|now:(?P<now>[^${},]*))\}"
)
_CHOICES = "runtime.choices."
_SERVED = "Of Hydra's values, runtime.choices.GROUP, runtime.cwd, job.num and job.name are served."
_OURS = {
    **dict.fromkeys(
        ("runtime.output_dir", "run.dir", "sweep.dir", "sweep.subdir"),
        "Set output_dir, and refer to it as ${output_dir}.",
    ),
    **dict.fromkeys(
        ("job.override_dirname", "overrides.task"),
        "Name the keys that set the runs apart, as in 'output_dir=runs/seed${seed}'.",
    ),
}

SWEPT = object()
"""The choice of a group whose options are swept within one run."""


class HydraValues:
    """Those of one run. `now` is the command's start, so that all of its runs agree on it."""

    def __init__(self, choices: Mapping[str, Any], number: int, now: datetime) -> None:
        self.choices, self.now = choices, now
        self.plain = {
            "runtime.cwd": str(Path.cwd()),
            "job.num": number,
            "job.id": str(number),
            "job.name": "runner",
        }

    def filled(self, value: Any) -> Any:
        """`value` with each `${hydra:...}` and `${now:...}` in it replaced."""
        if isinstance(value, Mapping):
            return {key: self.filled(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.filled(item) for item in value]
        if not isinstance(value, str):
            return value
        if whole := _REFERENCE.fullmatch(value):
            return self._value(whole)
        return _REFERENCE.sub(lambda found: str(self._value(found)), value)

    def _value(self, found: re.Match[str]) -> Any:
        key = found["key"]
        if key is None:
            pattern = found["now"].strip()
            return self.now.strftime(pattern) if pattern[:1] not in "'\"" else found[0]
        if key in self.plain:
            return self.plain[key]
        if not key.startswith(_CHOICES):
            raise ConfigError(f"{found[0]} is not supported.", _OURS.get(key, _SERVED))
        group = key.removeprefix(_CHOICES)
        if group not in self.choices:
            raise ConfigError(
                f'{found[0]} needs a chosen group "{group}".', nearest(group, self.choices)
            )
        if self.choices[group] is SWEPT:
            raise ConfigError(
                f"{found[0]} has no one value: a run holds all the options of {group}.",
                f"Its results have a column for {group}. Or give {group} one option.",
            )
        return self.choices[group]
