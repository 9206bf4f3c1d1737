"""The ways of splitting rows: the `validation` options."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from runner.errors import ConfigError, DataError
from runner.parameters import Count, NotNegative, Positive, check_parameters, number, whole
from runner.spec import Roles, Split
from runner.validation.backtest import Backtest, CalendarBacktest
from runner.validation.durations import Duration, DurationText
from runner.validation.layouts import ORIGIN, Cut, Layout, Rows, usual_block_size

MAX_POSITIONS = 10**8
"""The most that folds x rows may come to."""
_REDRAWS = 50
_FEW_ROWS = 6
_USUAL_BUFFER = 0.1
"""Of a block's side. It stops the grid from parting the rows of one site."""


class Splitter:
    """A validation scheme. Its holdout and its inner folds keep to the same rules."""

    pooled = False
    """Whether the folds' predictions are scored together rather than fold by fold."""

    def __post_init__(self) -> None:
        check_parameters(self, "validation.")

    def splits(self, rows: Rows, seed: int) -> list[Split]:
        """Positions within `rows`."""
        raise NotImplementedError

    def layout(self, rows: Rows) -> Layout:
        """Every declared role, unless the scheme is about one of them."""
        roles = rows.roles
        size = usual_block_size(roles["coordinates"]) if "coordinates" in roles else None
        buffer = _USUAL_BUFFER * (size or 0)
        return Layout(rows, roles.get("group"), roles.get("time"), block_size=size, buffer=buffer)

    def follows_time(self, roles: Roles) -> bool:
        """Whether its `layout` has a time."""
        return bool(roles.time)

    def holdout(self, rows: Rows, share: float, seed: int) -> Split:
        cut = self.layout(rows).set_aside(share, np.random.RandomState(seed), "holdout")
        return Split(*cut, part="holdout")

    def final(self, rows: Rows) -> np.ndarray:
        """Those of the sweep's rows that the winner is refitted on."""
        return np.arange(rows.count)

    def outer(self, rows: Rows, folds: int, seed: int) -> list[Split]:
        """Those of nested validation."""
        return self.inner(rows, folds, seed)

    def inner(self, rows: Rows, folds: int, seed: int) -> list[Split]:
        """Folds within a fold's training rows, for the steps that need predictions of their own.

        There are fewer where a class or the groups are few. Synthetic rows take no part.
        """
        real = np.flatnonzero(rows.roles.get(ORIGIN, np.zeros(rows.count)) >= 0)
        layout = self.layout(rows.take(real)).for_inner_folds()
        if layout.time is not None and layout.steps.max() == 0:  # a first period of one time
            layout = replace(layout, time=None, gap=0, window=None)
        strata = layout.rows.strata(folds)
        rarest = folds if strata is None else int(layout.distinct_counts(strata).min())
        count = max(2, min(folds, layout.size, rarest))
        if layout.time is not None and layout.size == 1:
            count = 1
        cuts = list(layout.folds(count, np.random.RandomState(seed)))
        if layout.time is not None and strata is not None and rows.task == "classification":
            # The earliest periods may come before a rare class has enough rows to learn from.
            classes = strata.max() + 1
            least = [int(np.bincount(strata[train], None, classes).min()) for train, _ in cuts]
            cuts = [c for c, n in zip(cuts, least, strict=True) if n >= min(_FEW_ROWS, least[-1])]
        return numbered_splits([((real[train], real[test]) for train, test in cuts)])


def numbered_splits(repeats: Iterable[Iterable[Cut]]) -> list[Split]:
    return [
        Split(*cut, repeat, fold)
        for repeat, cuts in enumerate(repeats, 1)
        for fold, cut in enumerate(cuts, 1)
    ]


def check_size(count: int, rows: int) -> None:
    if count * rows > MAX_POSITIONS:
        raise ConfigError(
            f"{count:,} folds of {rows:,} rows are too many: "
            f"folds x rows may come to {MAX_POSITIONS:,}.",
            "Use validation=kfold, with fewer folds or repeats.",
        )


def _refuse_time(layout: Layout, scheme: str) -> None:
    if layout.time is not None:
        raise ConfigError(
            f"{scheme} would train on rows that dataset.time puts after the test rows.",
            "Use validation=time_series or validation=split, or unset dataset.time.",
        )


def _role(rows: Rows, role: str, scheme: str, example: str) -> np.ndarray:
    if role not in rows.roles:
        raise ConfigError(
            f"validation={scheme} needs dataset.{role}.", f"Try dataset.{role}={example}."
        )
    return rows.roles[role]


def _check_repeats(repeats: int, layout: Layout) -> None:
    if repeats > 1 and layout.time is not None:
        raise ConfigError(
            f"validation.repeats={repeats} would only repeat the same splits in time.",
            "Use more validation.folds instead.",
        )


@dataclass
class KFold(Splitter):
    folds: Annotated[int, whole(2)] = 5
    repeats: Count = 1
    shuffle: bool = True
    stratify: bool = True

    def splits(self, rows: Rows, seed: int) -> list[Split]:
        layout = self.layout(rows)
        _check_repeats(self.repeats, layout)
        if self.repeats > 1 and not self.shuffle:
            raise ConfigError("validation.repeats needs validation.shuffle=true.")
        check_size(min(self.folds, rows.count) * self.repeats, rows.count)
        random = np.random.RandomState(seed) if self.shuffle else None
        return numbered_splits(
            layout.folds(self.folds, random, self.stratify) for _ in range(self.repeats)
        )


@dataclass
class ByGroup(KFold):
    def follows_time(self, roles: Roles) -> bool:
        return False

    def layout(self, rows: Rows) -> Layout:
        return Layout(rows, groups=_role(rows, "group", "group", "COLUMN"))


@dataclass
class ByTime(KFold):
    gap: Annotated[int, whole(0)] | DurationText = 0
    window: Count | DurationText | None = None
    horizon: Count | DurationText | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        on_calendar = isinstance(self.horizon, str)
        lengths = {"gap": self.gap, "window": self.window}
        odd = [
            key for key, value in lengths.items() if value and isinstance(value, str) != on_calendar
        ]
        if odd and (horizon := Duration.parse(self.horizon)):
            raise ConfigError(
                f"validation.{odd[0]} needs a unit, as the horizon has one.",
                f"Try validation.{odd[0]}={lengths[odd[0]]}{horizon.unit}s.",
            )
        if odd:
            raise ConfigError(
                f"validation.{odd[0]}={lengths[odd[0]]} needs a horizon on the calendar too.",
                "Try validation.horizon=month.",
            )

    def follows_time(self, roles: Roles) -> bool:
        return True

    def layout(self, rows: Rows) -> Layout:
        in_file = rows.roles.get(ORIGIN, np.arange(rows.count))
        time = rows.roles.get("time", in_file)
        if not isinstance(self.horizon, str):
            counts: dict[str, Any] = {"time": time, "gap": self.gap, "window": self.window}
            return (
                Backtest(rows, **counts, horizon=self.horizon)
                if self.horizon
                else Layout(rows, **counts)
            )
        if time.dtype.kind != "M":
            raise ConfigError(
                f"validation.horizon={self.horizon} needs dates in dataset.time.",
                "Set dataset.time to a column of dates. For other times, validation.horizon=1 "
                "tests on one distinct time in each fold.",
            )
        horizon, gap, window = map(Duration.parse, (self.horizon, self.gap, self.window))
        return CalendarBacktest(
            rows, time=time, horizon=horizon, calendar_gap=gap, calendar_window=window
        )

    def final(self, rows: Rows) -> np.ndarray:
        return self.layout(rows).latest()

    def outer(self, rows: Rows, folds: int, seed: int) -> list[Split]:
        if self.horizon is None:
            return super().outer(rows, folds, seed)
        return replace(self, folds=folds).splits(rows, seed)


@dataclass
class ByPlace(KFold):
    block_size: Positive | None = None
    buffer: NotNegative | None = None

    def follows_time(self, roles: Roles) -> bool:
        return False

    def layout(self, rows: Rows) -> Layout:
        places = _role(rows, "coordinates", "spatial", "[x,y]")
        size, buffer = self.block_size, self.buffer
        if size is None:
            size = usual_block_size(places)
            buffer = _USUAL_BUFFER * size if buffer is None else buffer
        return Layout(rows, rows.roles.get("group"), block_size=size, buffer=buffer or 0)


@dataclass
class TrainTest(Splitter):
    test_size: Annotated[float, number(above=0, below=1)] = 0.25
    repeats: Count = 1
    stratify: bool = True

    def splits(self, rows: Rows, seed: int) -> list[Split]:
        key, share, layout = "validation.test_size", self.test_size, self.layout(rows)
        _check_repeats(self.repeats, layout)
        check_size(self.repeats, rows.count)
        random = np.random.RandomState(seed)
        return numbered_splits(
            [layout.set_aside(share, random, key, self.stratify)] for _ in range(self.repeats)
        )


@dataclass
class Bootstrap(Splitter):
    repeats: Count = 25

    def splits(self, rows: Rows, seed: int) -> list[Split]:
        layout = self.layout(rows)
        _refuse_time(layout, "validation=bootstrap")
        _check_repeats(self.repeats, layout)
        check_size(self.repeats, rows.count)
        random = np.random.RandomState(seed)
        return numbered_splits([self._draw(layout, random)] for _ in range(self.repeats))

    def _draw(self, layout: Layout, random: np.random.RandomState) -> Cut:
        """A sample that leaves a class out of the bag, or in it, is drawn again."""
        rows = layout.rows
        labels = rows.strata(1) if rows.task == "classification" else None
        units = np.arange(rows.count) if layout.units is None else layout.units
        for _ in range(_REDRAWS):
            drawn = np.bincount(random.randint(layout.size, size=layout.size), None, layout.size)
            if drawn.all():
                continue
            train, test = layout.cut(drawn[units] == 0)
            if labels is None or all(np.isin(labels, labels[s]).all() for s in (train, test)):
                return np.repeat(train, drawn[units[train]]), test
        why = "" if labels is None else " to have every class both in and out of the bag"
        raise DataError(
            f"{layout.size} {layout.unit} are too few for validation=bootstrap{why}.",
            "Try validation=loo.",
        )


@dataclass
class LeaveOneOut(Splitter):
    """With groups or coordinates, one group or block at a time."""

    pooled = True

    def splits(self, rows: Rows, seed: int) -> list[Split]:
        layout = self.layout(rows)
        _refuse_time(layout, "validation=loo")
        check_size(layout.size, rows.count)
        if layout.size < 2:
            raise DataError(f"validation=loo needs at least 2 {layout.unit} to train on.")
        return numbered_splits([self._each(layout)])

    def _each(self, layout: Layout) -> Iterator[Cut]:
        units = np.arange(layout.rows.count) if layout.units is None else layout.units
        return (layout.cut(units == unit) for unit in range(layout.size))
