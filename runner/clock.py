"""When the work that a time budget covers began: with the process, or with a call of the API.

Also the clock by which fits are timed.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_began, _computed = time.monotonic(), time.process_time()
_owns_process = False
_only_computing = ContextVar("only_computing", default=False)
_uncharged = 0.0
_MOST_LOAD = 4.0
"""Beyond this, it more likely waited for a disk or a database."""


def begin_process() -> None:
    """For the command line. Python's own start is all computing, so its CPU time tells how long."""
    global _began, _computed, _owns_process
    _began, _computed, _owns_process = time.monotonic() - time.process_time(), 0.0, True


def begin_call() -> None:
    if not _owns_process:
        begin_run()


def begin_run() -> None:
    """Each further run of a command has a budget of its own."""
    global _began, _computed
    _began, _computed = time.monotonic(), time.process_time()


def elapsed() -> float:
    return time.monotonic() - _began


def load() -> float:
    """How many times longer the work so far took than it would have with a core to itself."""
    return min(max(elapsed() / max(time.process_time() - _computed, 0.1), 1.0), _MOST_LOAD)


def fit_time() -> float:
    """Seconds since some moment."""
    now = time.process_time() if _only_computing.get() else time.perf_counter()
    return now - _uncharged


@contextmanager
def uncharged() -> Iterator[None]:
    """For what a process does once, in whichever fit first needs it."""
    global _uncharged
    began = fit_time()
    try:
        yield
    finally:
        _uncharged += fit_time() - began


@contextmanager
def fits_timed(only_computing: bool) -> Iterator[None]:
    """A fit that is made to share its core isn't charged for its waits."""
    token = _only_computing.set(only_computing)
    try:
        yield
    finally:
        _only_computing.reset(token)
