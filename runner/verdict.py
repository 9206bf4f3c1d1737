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


def urgency(verdict: Verdict) -> int:
    """A key that sorts the gravest first."""
    return ("problem", "warning", "note", "ok").index(verdict.status)
