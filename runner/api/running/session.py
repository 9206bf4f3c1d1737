"""A sweep at work: the scheduler on one side, the store and the progress bar on the other."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from runner.api.running.setup import Setup
from runner.engine.evaluate import Trace
from runner.engine.executors.base import Executor
from runner.engine.jobs import scored
from runner.engine.scheduler import Scheduler
from runner.errors import StoreError
from runner.reports.progress import Progress
from runner.spec import Candidate, FoldResult, Split, join_predictions
from runner.store.database import Store
from runner.store.tables import label


class Session:
    def __init__(self, setup: Setup, store: Store, executor: Executor, progress: Progress) -> None:
        self.setup, self.store, self.progress = setup, store, progress
        self.metric = setup.workspace.metrics[0]
        self._labels: dict[str, str] = {}
        self._scores: dict[str, list[float]] = defaultdict(list)
        self._logged: set[str] = set()
        earlier = store.results()
        self.done = self.total = 0
        self._tally(earlier)
        known = {(r.candidate, r.split): r.scores.get(self.metric.name) for r in earlier}
        self.scheduler = Scheduler(executor, setup.workspace, self._record, known)

    def say(self, text: str) -> None:
        self.progress.notice(text)
        self.log(text)

    def log(self, *lines: str) -> None:
        path = self.store.folder / "run.log"
        try:
            with path.open("a", encoding="utf-8") as log:
                log.writelines(f"{datetime.now():%Y-%m-%d %H:%M:%S} {line}\n" for line in lines)
        except OSError as error:
            raise StoreError(f"can't write {path}: {error.strerror}.") from error

    def enlist(self, candidates: Sequence[Candidate]) -> None:
        """Give candidates their rows in the leaderboard."""
        new = [candidate for candidate in candidates if candidate.id not in self._labels]
        self.store.add_candidates(new)
        self._labels.update((c.id, label(c.settings) or c.model.name) for c in new)

    def _record(self, results: Sequence[FoldResult]) -> None:
        self.store.add_results(results)
        before = self.done
        self._tally(results)
        lines = {
            f"{result.candidate}: {message}": None
            for result in results
            for message in (*result.notes, result.error)
            if message
        }
        if fresh := [line for line in lines if line not in self._logged]:
            self._logged.update(fresh)
            self.log(*fresh)
        if self.done > before:
            self.progress.update(self.done, self.total, self._leader)

    def _tally(self, results: Sequence[FoldResult]) -> None:
        for result in results:
            part = result.split.partition("/")[0]
            self.done += part == "cv" or part.startswith("inner")
            if part == "cv":
                score = result.scores.get(self.metric.name)
                self._scores[result.candidate].append(np.nan if score is None else score)

    def _leader(self) -> str:
        """Among the candidates that have the most folds so far."""
        standing = [
            (len(scores), self.metric.sign * mean, name)
            for name, scores in self._scores.items()
            if (mean := sum(scores) / len(scores)) == mean and name in self._labels
        ]
        if not standing or self.setup.folds.pooled:
            return ""
        _, signed, name = max(standing)
        return f"leader {self.metric.name} {self.metric.sign * signed:.5g}: {self._labels[name]}"


@dataclass(eq=False)
class FoldTrials:
    """The `Trials` of a search over one set of folds. Only `cv` folds reach the leaderboard."""

    session: Session
    splits: Sequence[Split]
    tried: dict[str, Candidate] = field(default_factory=dict)
    eliminated: set[str] = field(default_factory=set)

    @property
    def listed(self) -> bool:
        return self.splits[0].part == "cv"

    def evaluate(self, candidates: Sequence[Candidate], splits: Sequence[Split]) -> np.ndarray:
        if self.listed:
            self.session.enlist(candidates)
        runnable = {c.id: c for c in candidates if not c.skipped}
        self.tried.update(runnable)
        found = self.session.scheduler.evaluate(list(runnable.values()), splits)
        if self.session.setup.folds.pooled and runnable:
            found[:] = self._pooled(list(runnable.values()))
        rows = dict(zip(runnable, found, strict=True))
        blank = np.full(len(splits), np.nan)
        return np.reshape(
            [rows.get(c.id, blank) for c in candidates], (len(candidates), len(splits))
        )

    def eliminate(self, reasons: Mapping[str, str]) -> None:
        self.eliminated.update(reasons)
        scheduler, losers = self.session.scheduler, [self.tried[name] for name in reasons]
        self.session.total -= sum(len(scheduler.missing(losers, split)) for split in self.splits)
        if self.listed:
            self.session.store.set_eliminated(reasons)

    def best(self) -> Candidate | None:
        """The first of the best, among those that have a score on every fold."""
        finalists = [c for name, c in self.tried.items() if name not in self.eliminated]
        means = self.evaluate(finalists, self.splits).mean(axis=1) if finalists else np.array([])
        return None if np.isnan(means).all() else finalists[int(np.nanargmax(means))]

    def _pooled(self, candidates: Sequence[Candidate]) -> np.ndarray:
        """Score each candidate's predictions together, as folds of one row have no score."""
        store, scheduler = self.session.store, self.session.scheduler
        part, pool = self.splits[0].part, pooled_split(self.splits)
        traces: dict[str, Trace] = defaultdict(Trace)
        missing = scheduler.missing(candidates, pool)
        for r in store.results(part) if missing else ():
            lost = {"lost": True} if r.facts.get("lost") else {}
            traces[r.candidate] = traces[r.candidate].then(Trace(r.seconds, r.notes, lost, r.error))
        for candidate in missing:
            found, trace = store.predictions(candidate.id, part), traces[candidate.id]
            joined = None if trace.error else join_predictions([found[s.key] for s in self.splits])
            scheduler.keep([scored(scheduler.workspace, candidate.id, pool, joined, trace)])
        return scheduler.evaluate(candidates, [pool])


def pooled_split(splits: Sequence[Split]) -> Split:
    tested = np.concatenate([split.test for split in splits])
    part = "pooled" if splits[0].part == "cv" else f"pooled-{splits[0].part}"
    return Split(np.sort(tested), tested, part=part)
