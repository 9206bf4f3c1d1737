"""What a running job reports."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from runner.spec import FoldResult


@dataclass(frozen=True)
class Begin:
    """One fit has begun. If its process now dies or runs out of time, these are the suspects."""

    label: str
    candidates: tuple[str, ...]
    divisible: bool = False
    """Whether it is a shortcut, so that some of its candidates might succeed alone."""


@dataclass(frozen=True)
class Done:
    key: str
    seconds: float
    results: tuple[FoldResult, ...] = ()


@dataclass(frozen=True)
class Finished:
    value: Any = None


@dataclass(frozen=True)
class Lost:
    """The job's process is gone."""

    cause: str
    during: Begin | None
    timed_out: bool = False
    killed: bool = False
    """From outside, as the system does when memory runs out."""
    called_off: bool = False
    """At the job's own limit, which is no fault of its candidates."""


Event = Begin | Done | Finished | Lost
Emit = Callable[[Event], None]
