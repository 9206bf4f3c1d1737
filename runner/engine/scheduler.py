"""Keep the workers busy, hand on results as they arrive, and recover from lost processes."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from runner.engine.divide import divide, sharing_cores_pays
from runner.engine.evaluate import Trace
from runner.engine.events import Done, Finished, Lost
from runner.engine.executors.base import Executor
from runner.engine.jobs import Job, ScoreJob, scored
from runner.engine.plan import grow
from runner.engine.workspace import Workspace
from runner.errors import RunnerError
from runner.spec import Candidate, FoldResult, Split

_ATTEMPTS = 3
_LOAD_SECONDS = 2.0
"""About how far back the load is judged."""


class Scheduler:
    """`record` gets every new result. `known` holds earlier ones, never computed again."""

    def __init__(
        self,
        executor: Executor,
        workspace: Workspace,
        record: Callable[[Sequence[FoldResult]], None],
        known: Mapping[tuple[str, str], float | None],
    ) -> None:
        self.executor, self.workspace, self._record = executor, workspace, record
        self.metric = workspace.metrics[0]
        self._scores = dict(known)
        """The ranking metric by candidate and split; None for a failure or a blank."""
        self._costs: dict[str, float] = {}
        self._fatal: dict[str, Trace] = {}
        """The candidates that hung or crashed. They get no further folds."""
        self._strays = 0
        self.spare: deque[Job] = deque()
        """Jobs that will be wanted later, for workers that would idle until then."""
        self._values: dict[Job, Any] = {}
        self.candidates: dict[str, Candidate] = {}
        """All that it was asked to score, by id."""
        self.cancelled = 0
        """How many planned fold scores a search has since called off, less those that it added."""
        self.called_off: dict[str, float] = {}
        """The candidates of jobs that reached their own limit, with that limit."""
        self.load: float | None = None
        """How many times longer jobs have lately taken than they would on an idle machine."""
        self._recent = np.zeros(2)

    def missing(self, candidates: Sequence[Candidate], split: Split) -> list[Candidate]:
        key = split.key
        return [c for c in candidates if (c.id, key) not in self._scores]

    def evaluate(self, candidates: Sequence[Candidate], splits: Sequence[Split]) -> np.ndarray:
        """Candidates x splits of the ranking metric, signed so that higher is better, or NaN."""
        self.candidates.update((candidate.id, candidate) for candidate in candidates)
        queue = deque(ScoreJob(candidates, s) for s in splits if self.missing(candidates, s))
        running, left_over = 0, len(queue) % max(1, self.executor.slots)
        while queue or running:
            while queue and running < self._room(queue, left_over):
                if len(queue) == self.executor.slots + left_over:
                    self._plan_last_jobs(queue, left_over)
                if job := self._next(queue):
                    self.executor.submit(job)
                    running += 1
            if self.spare and 0 < running < self.executor.slots:
                self.executor.submit(self.spare.popleft())
                running += 1
            if running:
                running -= self._collect(queue)
        keys = [split.key for split in splits]
        scores = [[self._scores[c.id, key] for key in keys] for c in candidates]
        return self.metric.sign * np.array(scores, dtype=float).reshape(len(candidates), len(keys))

    def _plan_last_jobs(self, queue: deque[ScoreJob], left_over: int) -> None:
        """Five folds on two cores leave one over. It is cut, or it runs beside the last two.

        Fits are then timed by the CPU, so those before must have kept just one core busy.
        """
        slots, (passed, computed) = self.executor.slots, self._recent
        would_idle = 0 < left_over <= slots / 2 and not self.spare
        kept_one_core_busy = 0.75 * passed < computed < 1.1 * passed
        if not (would_idle and kept_one_core_busy and self.executor.can_share_cores()):
            return
        wanted = self.missing(queue[-1].candidates, queue[-1].split)
        tree = grow(map(self.workspace.registry.recipe, wanted))
        if wanted and sharing_cores_pays(tree, slots // left_over, self._costs):
            queue.extend([replace(queue.popleft(), shares_core=True) for _ in range(len(queue))])

    def _room(self, queue: deque[ScoreJob], left_over: int) -> int:
        """How many jobs may run, if the next is to be one of them."""
        beside_the_rest = queue[0].shares_core and len(queue) <= left_over
        return self.executor.slots + (left_over if beside_the_rest else 0)

    def serve(self, more: Callable[[], ScoreJob | None]) -> None:
        """Ask for a job whenever a worker is free, until there is none and all have ended."""
        queue, running = deque[ScoreJob](), 0
        while True:
            while running < self.executor.slots and (queue or (asked := more())):
                if not queue and asked:
                    self.candidates.update((each.id, each) for each in asked.candidates)
                    queue.append(asked)
                if job := self._next(queue):
                    self.executor.submit(job)
                    running += 1
            if not running:
                return
            running -= self._collect(queue)

    def run(self, jobs: Sequence[Job]) -> list[Any]:
        """Each job's value, or the `Lost` event that ended it. A crash gets a second try."""
        found = dict(zip(jobs, self._run(jobs), strict=True))
        crashed = [job for job in jobs if isinstance(found[job], Lost) and not found[job].timed_out]
        found.update(zip(crashed, self._run(crashed), strict=True))
        return list(found.values())

    def _run(self, jobs: Sequence[Job]) -> list[Any]:
        waiting = deque(job for job in jobs if job not in self._values)
        running = 0
        while waiting or running:
            while waiting and running < self.executor.slots:
                self.executor.submit(waiting.popleft())
                running += 1
            running -= self._collect(deque())
        return [self._values.pop(job) for job in jobs]

    def keep(self, results: Sequence[FoldResult]) -> None:
        if results:
            self._record(results)
        for result in results:
            self._scores[result.candidate, result.split] = result.scores.get(self.metric.name)

    def _next(self, queue: deque[ScoreJob]) -> ScoreJob | None:
        job = queue.popleft()
        wanted = self.missing(job.candidates, job.split)
        self._fail({c.id: self._fatal[c.id] for c in wanted if c.id in self._fatal}, job.split)
        wanted = [candidate for candidate in wanted if candidate.id not in self._fatal]
        parts = -(-self.executor.slots // (len(queue) + 1))
        if parts > 1 and len(wanted) > 1 and not job.shares_core:
            tree = grow(map(self.workspace.registry.recipe, wanted))
            wanted, *others = divide(tree, parts, self._costs)
            queue.extendleft(replace(job, candidates=other) for other in reversed(others))
        return replace(job, candidates=wanted) if wanted else None

    def _collect(self, queue: deque[ScoreJob]) -> int:
        """Wait for news, and say how many jobs ended."""
        events = self.executor.events()
        done = [event for _, event in events if isinstance(event, Done)]
        self._costs.update((event.key, event.seconds) for event in done)
        self.keep([result for event in done for result in event.results])
        for job, event in events:
            if isinstance(event, Lost) and isinstance(job, ScoreJob):
                queue.extendleft(self._recover(job, event))
            elif isinstance(event, Finished) and isinstance(job, ScoreJob):
                if not job.shares_core:
                    self._note_load(*event.value)
                if self.missing(job.candidates, job.split):
                    queue.appendleft(job)  # it paused
            elif isinstance(event, Finished | Lost):
                self._values[job] = event.value if isinstance(event, Finished) else event
        return len(events) - len(done)

    def _note_load(self, passed: float, computed: float) -> None:
        self._recent = self._recent * np.exp(-passed / _LOAD_SECONDS) + (passed, computed)
        self.load = max(1.0, self._recent[0] / max(self._recent[1], 0.05))

    def _recover(self, job: ScoreJob, lost: Lost) -> list[ScoreJob]:
        """The jobs that replace a lost one. A crash may be bad luck, so it gets a second try."""
        left = self.missing(job.candidates, job.split)
        if lost.called_off:
            self.called_off.update((candidate.id, job.limit) for candidate in left)
            return []
        if lost.during is None:
            self._strays += 1
            if self._strays > _ATTEMPTS * self.executor.slots:
                raise RunnerError(f"workers keep dying outside any fit: the last {lost.cause}")
            return [job]
        blamed = set(lost.during.candidates)
        suspects = [candidate for candidate in left if candidate.id in blamed]
        again = partial(ScoreJob, split=job.split, limit=job.limit)
        others = again([candidate for candidate in left if candidate.id not in blamed])
        if lost.during.divisible:
            return [others, *(again([candidate]) for candidate in suspects)]
        if not lost.timed_out and not job.suspected:
            return [others, again(suspects, suspected=True)]
        cause = Trace(error=f"{lost.during.label} {lost.cause}", out_of_memory=lost.killed)
        causes = dict.fromkeys((c.id for c in suspects), cause)
        self._fatal.update(causes)
        self._fail(causes, job.split)
        return [others]

    def _fail(self, causes: Mapping[str, Trace], split: Split) -> None:
        self.keep([scored(self.workspace, name, split, None, why) for name, why in causes.items()])
