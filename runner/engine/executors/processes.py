"""How worker processes start. Light to import, so that they can start before anything else."""

import multiprocessing
import os
import sys
import threading
import types
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any

from runner.standard_streams import flush_streams

SHORT_SPIN = "OPENBLAS_THREAD_TIMEOUT", "16"
"""Or the pools that OpenBLAS starts in each worker would spin, on cores that have other work."""
_PRELOADED = ["runner.engine.refit", "runner.engine.executors.preloaded"]
_forking = False
_swapping = threading.Lock()


def allow_fork(allowed: bool = True) -> None:
    """For a process that is ours alone, as the command line's is: on Linux its workers can be
    forks of it, which import nothing and share its data. A user's program may hold threads or a
    GPU that a fork would break."""
    global _forking
    _forking = allowed and sys.platform == "linux"


def usable_cores() -> int:
    from joblib import cpu_count  # honours the process's affinity, and a container's quota

    return cpu_count()


def context() -> Any:
    if _forking:
        return multiprocessing.get_context("fork")
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    server = multiprocessing.get_context("forkserver")
    server.set_forkserver_preload(_PRELOADED)
    return server


def warm_up() -> None:
    """Let the fork server import scikit-learn while this process does."""
    if context().get_start_method() == "forkserver":
        from multiprocessing import forkserver

        with hidden_main():
            is_unset = SHORT_SPIN[0] not in os.environ
            os.environ.setdefault(*SHORT_SPIN)  # for the server alone
            try:
                forkserver.ensure_running()
            finally:
                if is_unset:
                    del os.environ[SHORT_SPIN[0]]


def start(process: Any) -> None:
    flush_streams()  # multiprocessing does so too, and would fail with a stream that does
    with hidden_main(), warnings.catch_warnings():
        # The only other threads are the progress bar's and idle pools of our libraries.
        warnings.filterwarnings("ignore", ".*multi-threaded.*fork", DeprecationWarning)
        _fork_from_a_new_thread(process) if _forking else process.start()


def _fork_from_a_new_thread(process: Any) -> None:
    """GNU OpenMP keeps a pool for each thread that has used it. A fork of such a thread waits for
    ever for that pool, which it has not inherited. A new thread has none."""
    failures: list[BaseException] = []

    def fork() -> None:
        try:
            process.start()
        except Exception as error:
            failures.append(error)

    thread = threading.Thread(target=copy_context().run, args=(fork,))
    thread.start()
    thread.join()
    if failures:
        raise failures[0]


@contextmanager
def hidden_main() -> Iterator[None]:
    """A new process imports the `__main__` it sees, which would run a script's top level again."""
    with _swapping:
        main = sys.modules["__main__"]
        if not _forking:
            sys.modules["__main__"] = types.ModuleType("__main__")
        try:
            yield
        finally:
            sys.modules["__main__"] = main
