"""A check's outcome in plain words."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "warning", "problem", "note"]


@dataclass(frozen=True)
class Verdict:
    status: Status
    title: str
    """What was checked, in a word or two."""
    finding: str
    next_step: str = ""
