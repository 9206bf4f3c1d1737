"""Each row's period in a series, which HAC errors need in order to count lags."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from runner.errors import ConfigError, DataError
from runner.spec import Roles
from runner.verdict import Verdict
from runner.wording import counted

FEW_PERIODS = 20
_MIN_PERIODS = 3
_SLACK = 0.1
"""Of a step: for rounded times such as 1990.083, and for days of 23 hours."""


@dataclass(frozen=True, eq=False)
class Timeline:
    periods: pd.Series
    """Whole numbers from 0, by row. A period that has no row is a hole, and lags count it."""
    lags: int
    time: str | None
    """None for the file's order."""

    @property
    def count(self) -> int:
        return self.periods.nunique()

    @property
    def holes(self) -> int:
        return int(self.periods.max()) + 1 - self.count

    @property
    def is_panel(self) -> bool:
        return self.count < len(self.periods)

    def statistics(self) -> dict[str, Any]:
        return {
            "hac": "Driscoll-Kraay" if self.is_panel else "Newey-West",
            "lags": self.lags,
            "time": self.time,
            "periods": self.count,
            "missing_periods": self.holes,
        }

    def verdict(self, can_set_time: bool, clustered: str) -> Verdict:
        """`clustered` holds the overrides that would give clustered errors."""
        order = f"in order of {self.time}" if self.time else "in the file's order"
        shape = "a panel" if self.is_panel else "one series"
        finding = f"The rows are taken as {shape} of {self.count:,} periods, {order}."
        if self.holes:
            finding += f" Lags also count the {counted(self.holes, 'period')} without a row."
        steps = []
        if can_set_time and not self.time:
            steps.append("For another order, or a panel, set `dataset.time=COLUMN`.")
        if self.count < FEW_PERIODS:
            finding += " With so few periods, the standard errors may be too small."
        if self.is_panel:
            steps.append(f"For what lasts longer than the lags within a unit, use {clustered}.")
        status: Any = "warning" if self.count < FEW_PERIODS else "note"
        return Verdict(status, "HAC errors", finding, " ".join(steps))


def timeline(rows: pd.DataFrame, roles: Roles, lags: int | None) -> Timeline:
    """The index of `rows` holds their positions in the file, and dates are still dates."""
    if roles.group and not roles.time:
        raise ConfigError(
            f'errors=hac needs each row\'s period, as the rows come in groups by "{roles.group}".',
            f"Set dataset.time=COLUMN, or use cluster={roles.group} in place of errors=hac.",
        )
    times = rows[roles.time] if roles.time else rows.index.to_series()
    periods = pd.Series(_periods(times, roles.time), rows.index)
    count = periods.nunique()
    if count < _MIN_PERIODS:
        raise DataError(
            f"errors=hac needs {_MIN_PERIODS} periods, but the rows have {count}.",
            "Use errors=robust, or cluster=COLUMN.",
        )
    if lags is None:
        lags = int(4 * (count / 100) ** (2 / 9))  # Newey and West (1994)
    if lags >= count:
        raise ConfigError(
            f"lags={lags} is too many for {count:,} periods.", "Leave it out for the usual number."
        )
    return Timeline(periods, lags, roles.time)


def _periods(times: pd.Series, name: str | None) -> np.ndarray:
    """A period is the shortest step between two times, and every step must be whole periods."""
    codes, distinct = pd.factorize(times, sort=True)
    steps = np.diff(_calendar(distinct) if times.dtype.kind == "M" else distinct.to_numpy(float))
    if not len(steps):
        return codes
    lengths = steps / np.median(steps[steps < 1.5 * steps.min()])
    whole = lengths.round()
    if np.abs(lengths - whole).max() <= _SLACK and whole.sum() <= 2 * len(steps):
        return np.r_[0, whole.cumsum()].astype(int)[codes]
    subject = f'the values of "{name}"' if name else "the positions in the file of the rows in use"
    raise DataError(
        f"errors=hac counts lags in equal steps, but {subject} are unevenly spaced, or skip "
        "most periods.",
        "Set dataset.time to a column that numbers the periods 1, 2, 3, or use errors=robust.",
    )


def _calendar(dates: pd.DatetimeIndex) -> np.ndarray:
    """Sorted dates as months, working days or seconds: the unit in which steps are equal."""
    months = (dates.year * 12 + dates.month).to_numpy()
    seconds = (dates - dates[0]).total_seconds().to_numpy()
    days = dates.to_numpy().astype("datetime64[D]")
    apart = np.diff(days).astype(int)
    if (apart >= 26).all() and np.diff(months).all():  # last working days can be 26 days apart
        return months
    if apart.all() and (apart == 1).any() and np.is_busday(days).all():
        return np.busday_count(days[0], days)
    return seconds
