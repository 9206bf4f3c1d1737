"""When the work that a time budget covers began: with the process, or with a call of the API."""

import time

_began = time.monotonic()
_owns_process = False


def begin_process() -> None:
    """For the command line. Python's own start is all computing, so its CPU time tells how long."""
    global _began, _owns_process
    _began, _owns_process = time.monotonic() - time.process_time(), True


def begin_call() -> None:
    if not _owns_process:
        begin_run()


def begin_run() -> None:
    """Each further run of a command has a budget of its own."""
    global _began
    _began = time.monotonic()


def elapsed() -> float:
    return time.monotonic() - _began
