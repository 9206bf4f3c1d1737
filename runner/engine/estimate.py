"""Forecast a sweep's time and memory from a pilot: a few candidates on samples of one fold."""

import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import psutil

from runner.engine.events import Done, Emit, Event, Lost
from runner.engine.jobs import ScoreJob
from runner.engine.plan import Family, Node, grow
from runner.engine.scheduler import Scheduler
from runner.engine.workspace import Workspace
from runner.errors import RunnerError
from runner.spec import Candidate, Split

_FIRST_ROWS = 500
_GROWTH = 4
_PILOT_SECONDS = 2.0
_FITS_PER_MODEL = 3
_SAMPLE_SECONDS = 0.005


@dataclass(frozen=True)
class Estimate:
    seconds: float
    """Wall time of the cross-validation, on `workers` workers."""
    workers: int
    worker_bytes: float
    """A worker's peak memory."""
    stored_bytes: float
    pilot_rows: int


@dataclass(frozen=True)
class _Measured:
    rows: int
    costs: Mapping[str, float]
    resident: int
    grown: int
    stored: float
    """Bytes per candidate and predicted row."""


@dataclass(frozen=True, eq=False)
class PilotJob:
    job: ScoreJob

    def run(self, workspace: Workspace, emit: Emit) -> _Measured:
        process, ended = psutil.Process(), threading.Event()
        workspace.table  # noqa: B018 - made once for all folds, so it doesn't grow with the pilot
        resident = [process.memory_info().rss]
        done: list[Done] = []

        def watch() -> None:
            while not ended.wait(_SAMPLE_SECONDS):
                resident.append(process.memory_info().rss)

        def listen(event: Event) -> None:
            done.append(event) if isinstance(event, Done) else emit(event)

        threading.Thread(target=watch, daemon=True).start()
        self.job.run(workspace, listen)
        ended.set()
        predictions = [r.prediction for event in done for r in event.results if r.prediction]
        sizes = [8 * (1 + (0 if p.scores is None else p.scores.shape[1])) for p in predictions]
        costs = {event.key: event.seconds for event in done}
        grown = max(resident) - resident[0]
        return _Measured(
            len(self.job.split.train), costs, resident[0], grown, float(np.mean(sizes or [8]))
        )


def estimate(
    scheduler: Scheduler, candidates: Sequence[Candidate], splits: Sequence[Split]
) -> Estimate:
    tree = grow(map(scheduler.workspace.registry.recipe, candidates))
    split = max(splits, key=lambda split: len(split.train))
    pilots = _pilots(scheduler, _sample(tree), split)
    last, before = pilots[-1], pilots[max(-2, -len(pilots))]
    ratio = len(split.train) / last.rows
    costs = {key: cost * ratio ** _power(key, before, last) for key, cost in last.costs.items()}
    per_fold = _fold_seconds(tree, costs)
    share = sum(len(s.train) for s in splits) / len(split.train)
    workers = min(scheduler.executor.slots, len(splits) * sum(1 for _ in tree.leaves()))
    slope = max(0, last.grown - before.grown) / max(1, last.rows - before.rows)
    memory = last.resident + last.grown + slope * (len(split.train) - last.rows)
    stored = last.stored * len(candidates) * sum(len(s.test) for s in splits)
    return Estimate(per_fold * share / workers, workers, memory, stored, last.rows)


def _kind(family: Family) -> str:
    """Fits that are taken to cost alike."""
    recipe = family.recipes[0]
    return " ".join(str(stage.step) for stage in (recipe.model, *recipe.rules))


def _sample(tree: Node) -> list[Candidate]:
    """A few fits of each model, spread over its settings, and one under each distinct step."""
    by_kind: dict[str, list[Family]] = defaultdict(list)
    for _, family in tree.leaves():
        by_kind[_kind(family)].append(family)
    chosen = {
        families[int(at)]: None
        for families in by_kind.values()
        for at in np.linspace(0, len(families) - 1, _FITS_PER_MODEL).round()
    }
    covered = {str(stage.step) for family in chosen for stage in family.recipes[0].stages}
    for node in tree.below():
        if node.stage is not None and str(node.stage.step) not in covered:
            family = next(node.leaves())[1]
            chosen[family] = None
            covered.update(str(stage.step) for stage in family.recipes[0].stages)
    return [recipe.candidate for family in chosen for recipe in family.recipes]


def _pilots(scheduler: Scheduler, candidates: Sequence[Candidate], split: Split) -> list[_Measured]:
    """On more and more rows, until it has them all or has taken long enough."""
    random = np.random.default_rng(0)
    pilots: list[_Measured] = []
    rows = _FIRST_ROWS
    while True:
        share = min(1.0, rows / len(split.train))
        train, test = (
            np.sort(random.choice(side, int(np.ceil(share * len(side))), replace=False))
            for side in (split.train, split.test)
        )
        (found,) = scheduler.run(
            [PilotJob(ScoreJob(candidates, replace(split, train=train, test=test)))]
        )
        if isinstance(found, Lost):
            raise RunnerError(
                f"in the pilot, {found.during.label if found.during else 'a fit'} {found.cause}"
            )
        pilots.append(found)
        if share == 1 or (len(pilots) > 1 and sum(found.costs.values()) > _PILOT_SECONDS):
            return pilots
        rows *= _GROWTH


def _power(key: str, before: _Measured, last: _Measured) -> float:
    """How a fit's time grows with the rows. Small samples are mostly overhead, so at least 1."""
    if before is last or min(before.costs.get(key, 0), last.costs[key]) <= 0:
        return 1.0
    power = np.log(last.costs[key] / before.costs[key]) / np.log(last.rows / before.rows)
    return float(np.clip(power, 1.0, 2.5))


def _fold_seconds(tree: Node, costs: Mapping[str, float]) -> float:
    """A fit that the pilot left out costs what those of its kind did."""
    kinds = {
        node.key: f"{node.stage.name} {node.stage.step}" for node in tree.below() if node.stage
    }
    kinds |= {family.key: _kind(family) for _, family in tree.leaves()}
    timed = defaultdict(list)
    for key, kind in kinds.items():
        if key in costs:
            timed[kind].append(costs[key])
    return float(sum(costs.get(key, np.mean(timed[kind] or [0])) for key, kind in kinds.items()))
