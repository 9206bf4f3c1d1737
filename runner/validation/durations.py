"""Lengths of time on the calendar, such as `3months`."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Self

import pandas as pd

from runner.parameters import Allowed
from runner.wording import counted

_UNITS = {"hour": 1 / 24, "day": 1, "week": 7, "month": 30, "quarter": 91, "year": 365}
"""With about how many days each has."""
_MOST_DAYS = 36_500


@dataclass(frozen=True)
class Duration:
    count: int
    unit: str

    @classmethod
    def parse(cls, value: Any) -> Self | None:
        """From `month`, `3months`, `3 months` or `3m`. None for anything else."""
        found = isinstance(value, str) and re.fullmatch(r"(\d*) ?([a-z]+?)s?", value.lower())
        if not found:
            return None
        count, unit = int(found[1] or 1), next((u for u in _UNITS if u.startswith(found[2])), None)
        return cls(count, unit) if unit and 0 < count * _UNITS[unit] <= _MOST_DAYS else None

    def __str__(self) -> str:
        return counted(self.count, self.unit)

    @property
    def frequency(self) -> str:
        """Of its unit, as pandas names it."""
        return "h" if self.unit == "hour" else self.unit[0].upper()

    def before(self, times: Any) -> Any:
        if self.unit == "quarter":
            return times - pd.DateOffset(months=3 * self.count)
        return times - pd.DateOffset(**{f"{self.unit}s": self.count})

    def up_to(self, last: pd.Timestamp) -> pd.Timestamp:
        """When it starts, if it ends with the day (or the hour) of `last`."""
        return self.before((last.to_period("h" if self.unit == "hour" else "D") + 1).start_time)


DurationText = Annotated[
    str, Allowed("a length such as 2weeks or 3months", lambda value: bool(Duration.parse(value)))
]
