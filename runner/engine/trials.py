"""The means by which a search scores candidates on one set of folds."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from runner.engine.evaluate import Trace
from runner.engine.jobs import scored
from runner.engine.scheduler import Scheduler
from runner.spec import Candidate, FoldResult, Prediction, Split, join_predictions
from runner.stats.comparison.out_of_fold import OutOfFold


class Records(Protocol):
    """What trials need of a run's store."""

    def add_candidates(self, candidates: Sequence[Candidate]) -> None: ...
    def add_splits(self, splits: Sequence[Split]) -> None: ...
    def set_eliminated(self, reasons: Mapping[str, str]) -> None: ...
    def forget_candidates(self, candidates: Sequence[str]) -> None: ...
    def meta(self, key: str, default: Any = None) -> Any: ...
    def set_meta(self, **values: Any) -> None: ...
    def results(self, part: str, candidate: str = "*") -> list[FoldResult]: ...
    def predictions(self, candidate: str, part: str) -> dict[str, Prediction]: ...


@dataclass(eq=False)
class Trials:
    """Only those on `cv` folds reach the leaderboard."""

    scheduler: Scheduler
    records: Records
    splits: Sequence[Split]
    pooled: bool
    tried: dict[str, Candidate] = field(default_factory=dict)
    eliminated: set[str] = field(default_factory=set)
    say: Callable[[str], None] = lambda text: None
    final_rows: Sequence[int] = ()
    """For a search that keeps time for them: the training rows of each fit of the winner."""
    nested_rows: int = 0
    """And those of all the fits that nested validation will make of each candidate."""

    def add(self, candidates: Sequence[Candidate]) -> None:
        """Put them on the leaderboard, with no score yet."""
        if self.splits[0].part == "cv":
            self.records.add_candidates([c for c in candidates if c.id not in self.tried])
        self.tried |= {c.id: c for c in candidates if c.id not in self.tried}

    def forget(self, candidates: Sequence[str]) -> None:
        """By id. It is as if they had never been tried."""
        self.records.forget_candidates(candidates)
        self.tried = {name: c for name, c in self.tried.items() if name not in candidates}

    def evaluate(self, candidates: Sequence[Candidate], splits: Sequence[Split]) -> np.ndarray:
        """Candidates x splits, higher being better; NaN for a skipped or failed one.

        Scores that the run already holds cost nothing, so a seeded search resumes by replay.
        """
        self.add(candidates)
        runnable = {c.id: c for c in candidates if not c.skipped}
        found = self.scheduler.evaluate(list(runnable.values()), splits)
        if self.pooled and runnable:
            found[:] = self._pooled(list(runnable.values()))
        rows, blank = dict(zip(runnable, found, strict=True)), np.full(len(splits), np.nan)
        shape = len(candidates), len(splits)
        return np.reshape([rows.get(c.id, blank) for c in candidates], shape)

    def eliminate(
        self, reasons: Mapping[str, str], reached: Mapping[str, tuple[int, float]] = {}
    ) -> None:
        """By candidate id. `reached` has the training rows of the last sample, and its score."""
        self.eliminated.update(reasons)
        losers = [self.tried[name] for name in reasons]
        self.scheduler.cancelled += sum(len(self.scheduler.missing(losers, s)) for s in self.splits)
        if self.splits[0].part == "cv":
            self.records.set_meta(reached=self.records.meta("reached", {}) | dict(reached))
            self.records.set_eliminated(reasons)

    def standing(self, together: bool) -> dict[str, float]:
        """By id, higher being better, for those that have a score on every fold.

        `together` takes each repeat's folds as one, as the leaderboard does where they are small.
        """
        finalists = [c for name, c in self.tried.items() if name not in self.eliminated]
        means = self.evaluate(finalists, self.splits).mean(axis=1) if finalists else np.array([])
        if together:
            sign, count = self.scheduler.metric.sign, len(self.splits)
            means = np.array([sign * self.score_together([c.id] * count) for c in finalists])
        return {c.id: mean for c, mean in zip(finalists, means, strict=True) if not np.isnan(mean)}

    def score_together(self, candidates: Sequence[str]) -> float:
        """Given a candidate for each fold. NaN if one has no predictions there."""
        part, truth = self.splits[0].part, self.scheduler.workspace.truth
        stored = {name: self.records.predictions(name, part) for name in set(candidates)}
        pairs = list(zip(candidates, self.splits, strict=True))
        if truth is None or any(split.key not in stored[name] for name, split in pairs):
            return np.nan
        each = [stored[name][split.key] for name, split in pairs]
        data = OutOfFold(truth, self.splits, lambda _: each).pooled()
        return data.scores(self.scheduler.metric, data.predictions("")).mean()

    def _pooled(self, candidates: Sequence[Candidate]) -> np.ndarray:
        """Score each candidate's predictions together, as folds of one row have no score."""
        store, scheduler = self.records, self.scheduler
        part, pool = self.splits[0].part, pooled_split(self.splits)
        traces: dict[str, Trace] = defaultdict(Trace)
        missing = scheduler.missing(candidates, pool)
        for r in store.results(part) if missing else ():
            facts: dict[str, int] = {}
            before = traces[r.candidate]
            if "bounded" in r.facts:
                facts["bounded"] = before.facts.get("bounded", 0) + r.facts["bounded"]
            traces[r.candidate] = before.then(Trace(r.seconds, r.notes, facts, r.error))
        for candidate in missing:
            found, trace = store.predictions(candidate.id, part), traces[candidate.id]
            joined = None if trace.error else join_predictions([found[s.key] for s in self.splits])
            scheduler.keep([scored(scheduler.workspace, candidate.id, pool, joined, trace)])
        return scheduler.evaluate(candidates, [pool])


def pooled_split(splits: Sequence[Split]) -> Split:
    tested = np.concatenate([split.test for split in splits])
    part = "pooled" if splits[0].part == "cv" else f"pooled-{splits[0].part}"
    return Split(np.sort(tested), tested, part=part)
