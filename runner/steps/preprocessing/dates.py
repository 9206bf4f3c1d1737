"""Dates as numbers that a model can use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd

from runner.parameters import some_of
from runner.steps.preprocessing.base import FrameTransformer
from runner.wording import as_list

_USUAL = ("days", "year", "month", "day", "weekday", "hour")
_PERIODS = {
    "quarter": 4, "month": 12, "week": 52.18, "day": 31, "dayofyear": 365.25, "weekday": 7,
    "hour": 24, "minute": 60,
}  # fmt: skip


@dataclass(eq=False, repr=False)
class DateParts(FrameTransformer):
    """Each date column becomes a column per part. `days` counts from 1970.

    Without `parts`, the usual ones: `hour` among them only if the training rows have times.
    `cyclic` gives a part that repeats as its sine and cosine, so that December lies by January.
    """

    parts: Annotated[Any, some_of("days", "year", *_PERIODS, "weekend")] | None = None
    cyclic: bool = False

    def makes(self, kinds: Mapping[str, str], chosen: Sequence[str]) -> dict[str, str]:
        parts = as_list(self.parts) or _USUAL
        return {f"{n}_{p}{w}": "numeric" for n in chosen for p in parts for w in self._waves(p)}

    def _waves(self, part: str) -> dict[str, Any]:
        if not (self.cyclic and part in _PERIODS):
            return {"": np.asarray}
        turn = 2 * np.pi / _PERIODS[part]
        return {"_sin": lambda x: np.sin(turn * x), "_cos": lambda x: np.cos(turn * x)}

    def _fit(self, X: pd.DataFrame) -> None:
        self.parts_ = {}
        for name in X:
            dates = pd.to_datetime(X[name]).dropna()
            timed = (dates != dates.dt.normalize()).any()
            self.parts_[name] = as_list(self.parts) or [p for p in _USUAL if timed or p != "hour"]

    def _transform(self, X: pd.DataFrame) -> pd.DataFrame:
        made = {
            f"{name}_{part}{ending}": wave(_part(pd.to_datetime(X[name]), part))
            for name, parts in self.parts_.items()
            for part in parts
            for ending, wave in self._waves(part).items()
        }
        return pd.DataFrame(made, index=X.index)


def _part(dates: pd.Series, part: str) -> pd.Series:
    if part == "days":
        return (dates - pd.Timestamp("1970-01-01")) / pd.Timedelta(days=1)
    if part == "weekend":
        return dates.dt.day_of_week // 5
    if part == "week":
        return dates.dt.isocalendar().week.astype(float)
    name = {"weekday": "day_of_week", "dayofyear": "day_of_year"}.get(part, part)
    return getattr(dates.dt, name).astype(float)
