"""`executor=local`: a worker process for each core, started when there is work for it."""

import os
import time
from collections.abc import Mapping
from multiprocessing import connection
from typing import Any

from runner.engine.events import Event
from runner.engine.executors.machine import memory_limit, peak_memory
from runner.engine.executors.processes import usable_cores
from runner.engine.executors.worker import Worker
from runner.engine.jobs import Job
from runner.engine.workspace import Workspace
from runner.parameters import Count, Positive, check_parameters

_LITTLE_MEMORY = 1 / 16


class LocalExecutor:
    def __init__(self, workers: Count | None = None, timeout: Positive | None = None) -> None:
        self.workers, self.timeout = workers, timeout
        check_parameters(self, "executor.")
        self.slots = workers or usable_cores()
        self._workers: list[Worker] = []

    def open(
        self, workspace: Workspace, shipped: Mapping[str, Any], needs: Mapping[str, str]
    ) -> None:
        self._workspace, self._shipped = workspace, shipped

    def can_share_cores(self) -> bool:
        """Not where a slower fit may time out, nor beyond a count that the user set: the system
        doesn't enforce that, so an extra worker would take a core of its own."""
        if self.timeout or self.workers or "LOKY_MAX_CPU_COUNT" in os.environ:
            return False
        peaks = [peak_memory(worker.process.pid) for worker in self._workers if worker.alive]
        return None not in peaks and sum(filter(None, peaks)) < _LITTLE_MEMORY * memory_limit()

    def submit(self, job: Job) -> None:
        self._workers = [worker for worker in self._workers if worker.alive]
        if all(worker.job is not None for worker in self._workers):
            self._workers.append(Worker(self._workspace, self._shipped, self.timeout))
        next(worker for worker in self._workers if worker.job is None).start(job)

    def events(self) -> list[tuple[Job, Event]]:
        busy = {worker: worker.job for worker in self._workers if worker.job is not None}
        deadlines = [worker.deadline for worker in busy if worker.deadline is not None]
        wait = max(0.0, min(deadlines) - time.monotonic()) if deadlines else None
        ready = connection.wait([worker.pipe for worker in busy], wait)
        due = (worker for worker in busy if worker.pipe in ready or worker.deadline is not None)
        return [(busy[worker], event) for worker in due for event in worker.receive()]

    def kill(self) -> None:
        """Safe to call while another thread waits for events."""
        for worker in self._workers:
            worker.process.kill()

    def close(self) -> None:
        self.kill()
        while self._workers:
            self._workers.pop().stop()
