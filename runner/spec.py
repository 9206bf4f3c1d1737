"""The plain, frozen values that the layers hand to each other."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Task = Literal["classification", "regression", "clustering"]
Kind = Literal["numeric", "categorical", "date", "text", "ignored"]


@dataclass(frozen=True)
class Roles:
    """The columns that describe a row rather than predict from it."""

    id: str | None = None
    group: str | None = None
    time: str | None = None
    coordinates: tuple[str, ...] = ()
    weight: str | None = None
