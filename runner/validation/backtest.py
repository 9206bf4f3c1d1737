"""A rolling backtest: each fold trains on the past, and tests on one period of a set length."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from runner.errors import DataError
from runner.validation.durations import Duration
from runner.validation.layouts import Cut, Layout
from runner.wording import counted


@dataclass(frozen=True, eq=False)
class Backtest(Layout):
    """Periods of `horizon` distinct times, counted back from the last."""

    horizon: Any = 1

    @cached_property
    def _sizes(self) -> np.ndarray:
        return np.bincount(self.steps)

    @cached_property
    def _periods(self) -> np.ndarray:
        """A rising number for each distinct time."""
        return np.arange(-len(self._sizes), 0) // self.horizon

    @cached_property
    def bounds(self) -> np.ndarray:
        """The step at which each period with a past starts, and then the end of the last."""
        starts = np.flatnonzero(np.diff(self._periods)) + 1
        first = next((at for at, step in enumerate(starts) if self.earlier(int(step))[1] > 0), None)
        usable = starts[:0] if first is None else starts[first:]
        return usable if len(usable) > 1 and self._ends_early else np.r_[usable, len(self._sizes)]

    @property
    def _ends_early(self) -> bool:
        return False

    @property
    def size(self) -> int:
        return len(self.bounds) - 1

    def folds(self, count: int, random: Any, stratify: bool = True) -> Iterator[Cut]:
        if count > self.size:
            raise self._too_few(count)
        for start, end in pairwise(self.bounds[-count - 1 :]):
            yield self.cut((self.steps >= start) & (self.steps < end), windowed=True)

    def evens_periods(self, count: int) -> bool:
        return False

    def set_aside(self, share: float, random: Any, key: str, stratify: bool = True) -> Cut:
        """The last period, whatever the share: a longer holdout would be another horizon."""
        if not self.size:
            raise self._too_few(1)
        return self.cut(self.steps >= self.bounds[-2])

    def for_inner_folds(self) -> Layout:
        """Equal periods, which test nearly all rows. The gap may take a third of their times."""
        return Layout(self.rows, time=self.time, gap=min(self._gap_steps, len(self._sizes) // 3))

    @property
    def _gap_steps(self) -> int:
        return self.gap

    def _lengths(self) -> tuple[Any, Any, Any]:
        """The horizon, the window and the gap in words, or None."""
        lengths = self.horizon, self.window, self.gap
        horizon, window, gap = (counted(n, "distinct time") if n else None for n in lengths)
        return horizon, window, gap

    def describe(self, held_out: bool) -> Iterator[str]:
        horizon, window, gap = self._lengths()
        past = f"up to {window} before it" if window else "all rows before it"
        yield (
            f"Backtest: each fold tests on a period of {horizon}, and trains on {past}"
            f"{f', leaving a gap of {gap}' if gap else ''}."
            f"{' The holdout is the last period.' if held_out else ''}"
        )
        if untested := int(self._sizes[self.bounds[-1] :].sum()):
            yield f"No fold tests the last {counted(untested, 'row')}, whose period is cut short."

    def _too_few(self, count: int) -> DataError:
        fewer = f"validation.folds={self.size}, " if self.size > 1 else ""
        return DataError(
            f"the backtest needs {counted(count, 'period')} of {self._lengths()[0]} with earlier "
            f"rows to train on, but has {self.size}.",
            f"Try {fewer}a shorter validation.horizon, or holdout=0.",
        )


@dataclass(frozen=True, eq=False)
class CalendarBacktest(Backtest):
    """The `horizon` is a `Duration`. Periods start as its unit does, and empty ones are skipped."""

    calendar_gap: Duration | None = None
    calendar_window: Duration | None = None

    @cached_property
    def _times(self) -> pd.DatetimeIndex:
        assert self.time is not None
        return pd.DatetimeIndex(np.unique(self.time))

    @cached_property
    def _units(self) -> pd.PeriodIndex:
        return self._times.to_period(self.horizon.frequency)

    @cached_property
    def _periods(self) -> np.ndarray:
        return (self._units.asi8 - self._end.ordinal) // self.horizon.count

    @cached_property
    def _end(self) -> pd.Period:
        """The unit after the last period."""
        return self._units[-1] + (0 if self._ends_early else 1)

    def _start(self, period: int) -> pd.Timestamp:
        """The last period is -1."""
        return (self._end + int(period) * self.horizon.count).start_time

    def earlier(self, start: int, windowed: bool = False) -> tuple[int, int]:
        end = self._start(self._periods[start])
        end = self.calendar_gap.before(end) if self.calendar_gap else end
        window = self.calendar_window if windowed else None
        first = self._times.searchsorted(window.before(end)) if window else 0
        last = self._times.searchsorted(end)
        if window and first == last:
            raise DataError(
                f"validation.window holds no rows in the {window} before {end:%Y-%m-%d}.",
                "Use a longer one.",
            )
        return int(first), int(last)

    @cached_property
    def _ends_early(self) -> bool:
        """Whether the last unit has under half of its time, and of the usual rows."""
        last, rows = self._units[-1], pd.Series(self._sizes).groupby(self._units.asi8).sum()
        begun = self._times[-1] - last.start_time < last.end_time - self._times[-1]
        return bool(begun and 2 * rows.iloc[-1] < rows.iloc[-4:-1].median())

    @property
    def _gap_steps(self) -> int:
        if self.calendar_gap is None:
            return 0
        firsts = self._times.searchsorted(self.calendar_gap.before(self._times))
        return int((np.arange(len(firsts)) - firsts).max())

    def latest(self) -> np.ndarray:
        if self.calendar_window is None:
            return super().latest()
        first = self._times.searchsorted(self.calendar_window.up_to(self._times[-1]))
        return np.flatnonzero(self.steps >= first)

    def _lengths(self) -> tuple[Any, Any, Any]:
        return self.horizon, self.calendar_window, self.calendar_gap
