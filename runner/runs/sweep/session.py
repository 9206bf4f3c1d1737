"""A sweep at work: the scheduler on one side, the store and the progress bar on the other."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

import numpy as np

from runner.engine.prepare import PreparedSweep, final_rows
from runner.engine.scheduler import Scheduler
from runner.errors import StoreError
from runner.formatting import format_score, settings_text
from runner.reports.progress import Progress
from runner.runs.store.database import Store
from runner.spec import SAMPLE, FoldResult, Split
from runner.validation.later import LaterSplit, later_split


class Session:
    """It stores each result as it arrives, logs its notes, and moves the progress bar."""

    def __init__(self, prepared: PreparedSweep, store: Store, progress: Progress) -> None:
        self.prepared, self.store, self.progress = prepared, store, progress
        self.metric = prepared.workspace.metrics[0]
        self._scores: dict[str, list[float]] = defaultdict(list)
        self._logged: set[str] = set()
        self.refits = [holdout := prepared.folds.holdout]
        """The winner is fitted on each of these splits, and the last fit is saved."""
        if len(rows := final_rows(prepared.settings, prepared.dataset, holdout)) > len(
            holdout.train
        ):
            self.refits.append(Split(rows, rows[:0], part="all"))
        self.done = 0
        search = prepared.settings.search
        timed = search.params.get("seconds") or (search.meta.lists and search.params["trials"])
        self.planned = 0 if timed else len(prepared.runnable) * len(prepared.folds.all_splits)
        self._tally(earlier := store.results())
        known = {(r.candidate, r.split): r.scores.get(self.metric.name) for r in earlier}
        self.scheduler = Scheduler(prepared.executor, prepared.workspace, self._record, known)

    @cached_property
    def later(self) -> LaterSplit | None:
        """A run with neither a refit nor a report stays bare."""
        prepared, settings = self.prepared, self.prepared.settings
        if not (settings.refit or settings.report):
            return None
        return later_split(prepared.dataset, settings.validation, prepared.folds)

    @property
    def final_rows(self) -> list[int]:
        """For each fit of the winner, the rows that it trains on."""
        splits = [*self.refits] if self.prepared.settings.refit else []
        splits += [self.later.split] if self.later else []
        return [len(split.train) for split in splits]

    @property
    def nested_rows(self) -> int:
        """Those that each candidate trains on under nested validation, over all its fits."""
        return sum(
            len(s.train) for each, inner in self.prepared.folds.outer for s in (each, *inner)
        )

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
            self.progress.update(self.done, self.planned - self.scheduler.cancelled, self._leader)

    def _tally(self, results: Sequence[FoldResult]) -> None:
        for result in results:
            part = result.split.partition("/")[0]
            self.done += part == "cv" or part.startswith(("inner", SAMPLE))
            if part == "cv":
                score = result.scores.get(self.metric.name)
                self._scores[result.candidate].append(np.nan if score is None else score)

    def _leader(self) -> str:
        """Among the candidates that have the most folds so far."""
        standing = [
            (len(scores), self.metric.sign * mean, name)
            for name, scores in self._scores.items()
            if (mean := sum(scores) / len(scores)) == mean and name in self.scheduler.candidates
        ]
        if not standing or self.prepared.folds.pooled:
            return ""
        _, signed, name = max(standing)
        leader = self.scheduler.candidates[name]
        label = settings_text(leader.settings) or leader.model.name
        return f"leader {self.metric.name} {format_score(self.metric.sign * signed)}: {label}"
