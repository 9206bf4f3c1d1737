"""What the scheduler needs of an executor."""

from collections.abc import Mapping
from typing import Any, Protocol

from runner.engine.events import Event
from runner.engine.jobs import Job
from runner.engine.workspace import Workspace


class Executor(Protocol):
    def open(
        self, workspace: Workspace, shipped: Mapping[str, Any], needs: Mapping[str, str]
    ) -> None:
        """`shipped` holds the user's own classes by their `_target_`, and `needs` the versions
        that a worker must have."""

    @property
    def slots(self) -> int:
        """How many jobs can run at once."""

    def can_share_cores(self) -> bool:
        """Whether up to half as many jobs again may run, on the same cores."""

    def submit(self, job: Job) -> None:
        """Only called while a slot is free, or with a job that shares a core."""

    def events(self) -> list[tuple[Job, Event]]:
        """Wait a while for news. Each job's last event is `Finished` or `Lost`."""

    def close(self) -> None:
        """Stop at once, leaving no process behind."""
