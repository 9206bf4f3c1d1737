"""What the fits of one model compute alike from the same rows, such as a Gram matrix, is kept.

A fit runs the same code whether it finds such a value or computes it. So its answer is the same
to the last bit, whatever else is in the sweep.
"""

import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from runner.clock import fit_time

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class _Kept:
    source: Any
    """Held, so that no other object gets its id."""
    settings: Sequence[Any]
    value: Any
    seconds: float
    warned: Sequence[warnings.WarningMessage]
    borrowed: Mapping[Hashable, float] = field(default_factory=dict)
    """The seconds saved by each kept value that went into this one."""


@dataclass
class EarlierFits:
    """Models of one split that may serve again after other steps, for as long as there is room."""

    free_bytes: int = 2**28
    kept: dict[Hashable, _Kept] = field(default_factory=dict)


class SharedWork:
    """For the `tables` and for what is made from them, the latest value of each name."""

    def __init__(self, *tables: Any) -> None:
        self._tables = tables
        self._kept: dict[tuple[int, str], _Kept] = {}
        self._paid: dict[Hashable, float] = {}
        self.earlier: EarlierFits | None = None
        """Set for a model that the sweep also fits after another scaler or transform."""

    @contextmanager
    def active(self) -> Iterator[None]:
        """For one fit."""
        token, self._paid = _ACTIVE.set(self), {}
        try:
            yield
        finally:
            _ACTIVE.reset(token)

    @property
    def saved_seconds(self) -> float:
        """What the last fit would have spent on the values that it found."""
        return sum(self._paid.values())

    def knows(self, source: Any) -> bool:
        known = (*self._tables, *(kept.value for kept in self._kept.values()))
        return any(source is other for other in known)

    def _forget(self, slot: tuple[int, str]) -> None:
        """With all that was made from it."""
        if (old := self._kept.pop(slot, None)) is not None:
            for made in [other for other, kept in self._kept.items() if kept.source is old.value]:
                self._forget(made)

    def value(self, source: Any, name: str, work: Callable[[], Any], settings: Any) -> Any:
        slot = id(source), name
        if slot in self._kept and all(map(_same, settings, self._kept[slot].settings)):
            kept = self._kept[slot]
            self._paid = {**kept.borrowed, slot: kept.seconds, **self._paid}
            return _taken(kept)
        self._forget(slot)  # frees it before the next is made
        paid, self._paid = self._paid, {}
        try:
            made = _made(work, source, list(map(_as_it_is_now, settings)))
            self._kept[slot] = replace(made, borrowed=self._paid)
        finally:
            self._paid = {**self._paid, slot: 0.0, **paid}
        return _taken(made)

    def fitted(
        self,
        key: Hashable,
        work: Callable[[], Any],
        size: Callable[[Any], int],
        adapt: Callable[[Any], Any],
    ) -> Any:
        assert self.earlier is not None
        if (kept := self.earlier.kept.get(key)) is not None:
            start, value = fit_time(), adapt(_taken(kept))
            adapting = fit_time() - start  # which a fit of its own would not spend
            self._paid[key] = kept.seconds - adapting
            return value
        kept = _made(work)
        if self.earlier.free_bytes > 0:
            self.earlier.free_bytes -= size(kept.value)
        if self.earlier.free_bytes > 0:
            self.earlier.kept[key] = kept
        return _taken(kept)


def _made(work: Callable[[], Any], source: Any = None, settings: Sequence[Any] = ()) -> _Kept:
    start = fit_time()
    with warnings.catch_warnings(record=True) as warned:
        value = work()
    return _Kept(source, settings, value, fit_time() - start, warned)


def _taken(kept: _Kept) -> Any:
    for warning in kept.warned:
        warnings.warn(warning.message, stacklevel=1)
    return kept.value


_ACTIVE: ContextVar[SharedWork | None] = ContextVar("shared_work", default=None)


def shared(source: Any, name: str, work: Callable[[], Value], *settings: Any) -> Value:
    """The value of `work`, which may depend on nothing but `source` and `settings`.

    Nobody may change the value. Outside a sweep it is computed each time.
    """
    active = _ACTIVE.get()
    return active.value(source, name, work, settings) if active and is_shared(source) else work()


def may_recur() -> bool:
    """Whether the sweep fits this model after another scaler or transform too."""
    return (active := _ACTIVE.get()) is not None and active.earlier is not None


def earlier_or(
    key: Hashable,
    work: Callable[[], Value],
    size: Callable[[Value], int],
    adapt: Callable[[Value], Value],
) -> Value:
    """The value of `work`, or what `adapt` makes of an earlier fit's value under the same `key`.

    `adapt` may not change that value. `size` gives its bytes. Without a key, nothing is kept.
    """
    active = _ACTIVE.get()
    return active.fitted(key, work, size, adapt) if key and active and may_recur() else work()


def is_shared(source: Any) -> bool:
    return (active := _ACTIVE.get()) is not None and active.knows(source)


def _as_it_is_now(setting: Any) -> Any:
    """A booster may change its rows' weights in place between two fits."""
    return setting.copy() if isinstance(setting, np.ndarray) and setting.ndim == 1 else setting


def _same(one: Any, other: Any) -> bool:
    """Matrices count as the same only if they are one object."""
    if one is other or type(one) is not type(other) or getattr(one, "ndim", 0) > 1:
        return one is other
    return np.array_equal(one, other) if isinstance(one, np.ndarray) else bool(one == other)
