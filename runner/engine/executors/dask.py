"""`executor=dask`: the same jobs on dask.distributed.

Each Dask worker thread hands its job to a child process, the one that `executor=local` uses. So
time limits and crashes are handled in one way, and a crashing model never takes a worker down.
"""

import logging
import multiprocessing
import pickle
import queue
import time
import uuid
from collections.abc import Mapping
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

import cloudpickle
import dask
import distributed

from runner.engine.events import Event, Finished, Lost
from runner.engine.executors import processes
from runner.engine.executors.local import LocalExecutor
from runner.engine.jobs import Job, ScoreJob
from runner.engine.workspace import Workspace
from runner.errors import ConfigError, RunnerError
from runner.parameters import Count, Positive, check_parameters
from runner.versions import version_changes, versions

_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.5
_JOB_SECONDS = 20.0
"""Results come back only as a job ends, so a long one is run in parts."""
_NO_WEB_PAGES: dict[str, list[str]] = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}


class _Guest(distributed.WorkerPlugin):
    """A run's data on a worker. Dask gives it once to each, those that join later included."""

    def __init__(self, payload: bytes, expected: Mapping[str, str], timeout: float | None) -> None:
        self.payload, self.expected, self.timeout = payload, expected, timeout
        self.idle: list[LocalExecutor] = []
        self.all: list[LocalExecutor] = []

    def setup(self, worker: Any) -> None:
        self.mismatch = _mismatch(worker.address, self.expected, versions(self.expected))

    def teardown(self, worker: Any) -> None:
        for executor in self.all:
            executor.kill()

    def run(self, job: Job) -> list[Event]:
        if self.mismatch is not None:
            raise self.mismatch
        try:
            executor = self.idle.pop()
        except IndexError:
            # A nanny's worker is a daemon, which may have no children; ours end with their parent.
            multiprocessing.current_process().daemon = False
            executor = LocalExecutor(1, self.timeout)
            executor.open(*cloudpickle.loads(self.payload))
            self.all.append(executor)
        executor.submit(job)
        events: list[Event] = []
        while not (events and isinstance(events[-1], Finished | Lost)):
            events += [event for _, event in executor.events()]
        self.idle.append(executor)
        return events


def _run(guest: str, job: bytes) -> list[Event]:
    plugin: Any = distributed.get_worker().plugins[guest]
    return plugin.run(pickle.loads(job))


def _mismatch(
    worker: str, ours: Mapping[str, str], theirs: Mapping[str, str]
) -> ConfigError | None:
    changes = version_changes(ours, {name: theirs.get(name, "none") for name in ours})
    if not changes:
        return None
    return ConfigError(
        f"the Dask worker {worker} has other versions than this machine: {', '.join(changes)}.",
        "Install the same versions on every worker.",
    )


class DaskExecutor:
    def __init__(
        self,
        address: str | None = None,
        workers: Count | None = None,
        timeout: Positive | None = None,
    ) -> None:
        self.address, self.workers, self.timeout = address, workers, timeout
        check_parameters(self, "executor.")
        if address is not None and workers is not None:
            raise ConfigError(
                "executor.workers sizes a cluster that is started here, not one at an address."
            )
        self._guest = f"runner-{uuid.uuid4().hex}"
        self._stack = ExitStack()
        self._running: dict[Any, Job] = {}
        self._ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._threads, self._counted = 1, -_POLL_SECONDS

    def open(
        self, workspace: Workspace, shipped: Mapping[str, Any], needs: Mapping[str, str]
    ) -> None:
        needs = {name: version for name, version in needs.items() if name != "optuna"}
        processes.allow_fork(False)  # Dask's threads are busy ones
        self._client = client = self._connect()
        try:
            for worker, found in client.run(versions, list(needs)).items():
                if (error := _mismatch(worker, needs, found)) is not None:
                    raise error
        except ImportError as error:
            raise ConfigError(f"a Dask worker can't import tabular-runner: {error}.") from error
        guest = _Guest(cloudpickle.dumps((workspace, shipped, needs)), needs, self.timeout)
        client.register_plugin(guest, name=self._guest)
        self._stack.callback(self._leave)

    def _connect(self) -> distributed.Client:
        address: Any = self.address
        if address is None:
            processes.warm_up()
            self._stack.enter_context(dask.config.set(_NO_WEB_PAGES))
            cluster = distributed.LocalCluster(
                n_workers=self.workers or processes.usable_cores(),
                threads_per_worker=1,
                processes=False,
                protocol="tcp://",
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                worker_dashboard_address=None,
                memory_limit=0,
                silence_logs=logging.CRITICAL,
            )
            address = self._stack.enter_context(cluster)
        try:
            client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ConfigError(f"can't reach a Dask scheduler at {address}: {error}") from error
        self._stack.callback(client.close)
        return client

    def _leave(self) -> None:
        if self._client.status == "running":
            with suppress(OSError):
                self._client.unregister_worker_plugin(self._guest)

    @property
    def slots(self) -> int:
        """Counted again from time to time, as workers come and go. With none, one job waits."""
        if time.monotonic() - self._counted > _POLL_SECONDS:
            self._threads = max(1, sum(self._ask(self._client.nthreads).values()))
            self._counted = time.monotonic()
        return self._threads

    def _ask(self, call: Any, *arguments: Any, **keywords: Any) -> Any:
        try:
            if self._client.status == "running":
                return call(*arguments, **keywords)
        except (CancelledError, OSError):
            pass
        raise RunnerError(f"lost the Dask scheduler at {self.address}.")

    def can_share_cores(self) -> bool:
        return False

    def submit(self, job: Job) -> None:
        sent = replace(job, pause_after=_JOB_SECONDS) if isinstance(job, ScoreJob) else job
        future = self._ask(self._client.submit, _run, self._guest, pickle.dumps(sent), pure=False)
        self._running[future] = job
        future.add_done_callback(self._ended.put)

    def events(self) -> list[tuple[Job, Event]]:
        try:
            future = self._ended.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            self._ask(lambda: None)
            return []
        job = self._running.pop(future)
        try:
            return [(job, event) for event in self._ask(future.result)]
        except distributed.KilledWorker:
            return [(job, Lost("lost every Dask worker that it was given to.", None))]

    def close(self) -> None:
        self._running.clear()
        self._stack.close()
