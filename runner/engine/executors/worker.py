"""One worker process, and the handle that watches it. No pool library can say which fit died.

Each worker has a pipe of its own and says which fit it is in. So a crash or a time limit is put
down to the right candidates, and killing a worker can't leave a lock held for the others.
"""

import gc
import math
import os
import signal
import sys
import threading
import time
from collections.abc import Mapping
from dataclasses import replace
from multiprocessing import connection, parent_process
from typing import Any

import cloudpickle
from threadpoolctl import threadpool_limits

from runner import importing as targets
from runner.engine.events import Begin, Event, Finished, Lost
from runner.engine.executors import processes
from runner.engine.executors.machine import keep_freed_memory
from runner.engine.jobs import Job, ScoreJob
from runner.engine.workspace import Workspace
from runner.errors import RunnerError
from runner.own_code.imports import OwnImports, active_imports
from runner.standard_streams import SteadyStream

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_KILLED = -9
_EXIT_SECONDS = 10
"""How long the fork server may take, on a busy machine, to say how a worker ended."""


class Worker:
    def __init__(
        self, workspace: Workspace, shipped: Mapping[str, Any], timeout: float | None
    ) -> None:
        context = processes.context()
        self.pipe, theirs = context.Pipe()
        forks = context.get_start_method() == "fork"
        if forks:
            workspace.table  # noqa: B018 - made here, it is made once and its memory is shared
        classes = shipped if forks else cloudpickle.dumps(shipped)
        self.process = context.Process(target=_serve, args=(theirs, workspace, classes))
        processes.start(self.process)
        theirs.close()
        self.timeout = timeout
        self.job: Job | None = None
        self._fit_ends = self._job_ends = math.inf
        self._during: Begin | None = None

    @property
    def deadline(self) -> float | None:
        first = min(self._fit_ends, self._job_ends)
        return first if self.job is not None and first < math.inf else None

    @property
    def alive(self) -> bool:
        return not self.pipe.closed

    def start(self, job: Job) -> None:
        self.job = job
        self._job_ends = time.monotonic() + (job.limit if isinstance(job, ScoreJob) else math.inf)
        try:
            self.pipe.send(job)
        except OSError:
            self.process.kill()  # already dead: `receive` reports it

    def receive(self) -> list[Event]:
        """The job's news so far, without waiting."""
        events: list[Event] = []
        try:
            while self.job is not None and self.pipe.poll():
                event = self.pipe.recv()
                if isinstance(event, RunnerError):
                    raise type(event)(f"in a worker: {event}")
                self._during = event if isinstance(event, Begin) else None
                timeout = self.timeout if self._during is not None else None
                self._fit_ends = time.monotonic() + (timeout or math.inf)
                if isinstance(event, Finished):
                    self.job = None
                if not isinstance(event, Begin):
                    events.append(event)
        except (EOFError, OSError):
            self.process.join(_EXIT_SECONDS)
            code = self.process.exitcode
            return [*events, self._lose(_cause_of_death(code), False, code == _KILLED)]
        if self.job is not None and time.monotonic() > self._job_ends:
            events.append(replace(self._lose("was called off.", True), called_off=True))
        elif self.job is not None and time.monotonic() > self._fit_ends:
            events.append(
                self._lose(f"took longer than executor.timeout={self.timeout:g} s.", True)
            )
        return events

    def _lose(self, cause: str, timed_out: bool, killed: bool = False) -> Lost:
        self.stop()
        self.job = None
        return Lost(cause, self._during, timed_out, killed)

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


def _cause_of_death(code: int | None) -> str:
    if code is None or code >= 0:
        return f"crashed its process (exit status {code})."
    if code == _KILLED:
        return "had its process killed (SIGKILL), most likely for running out of memory."
    return f"crashed its process ({signal.Signals(-code).name})."


def _serve(pipe: connection.Connection, workspace: Workspace, classes: Any) -> None:
    imports = active_imports()  # a fork has imported the user's modules already
    if imports is None or not imports.serves(workspace.modules):
        imports = OwnImports(workspace.modules)
    with imports.in_use():
        _run_jobs(pipe, workspace, classes)


def _run_jobs(pipe: connection.Connection, workspace: Workspace, classes: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the coordinator's to handle
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    # A chatty estimator must not print among the tables, nor fail for want of a reader.
    sys.stdout = sys.stderr = SteadyStream(sys.__stderr__)
    # Thread counts change how ties fall. The variables reach the libraries that load later.
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))
    targets.SHIPPED.update(cloudpickle.loads(classes) if isinstance(classes, bytes) else classes)
    threadpool_limits(1)
    keep_freed_memory()
    gc.freeze()  # or each collection would walk, and so copy, everything that was imported
    gc.set_threshold(2000, 10, 10)  # the command line collects rarely, and a cycle may hold a fold
    try:
        while True:
            job: Job = pipe.recv()
            try:
                pipe.send(Finished(job.run(workspace, pipe.send)))
            except RunnerError as error:  # outside any fit, such as a class it can't import
                pipe.send(error)
    except (EOFError, BrokenPipeError, ConnectionResetError):
        return


def _die_with_parent() -> None:
    parent = parent_process()
    assert parent is not None
    connection.wait([parent.sentinel])
    os._exit(1)
