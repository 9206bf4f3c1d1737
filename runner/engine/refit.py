"""Fit one candidate's own pipeline, which becomes the saved model."""

import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from runner.engine.evaluate import Trace, attempt
from runner.engine.events import Emit, Lost
from runner.engine.explain.view import model_view
from runner.engine.jobs import recorded_facts, scored
from runner.engine.scheduler import Scheduler
from runner.engine.workspace import Workspace
from runner.names import pickled
from runner.spec import Candidate, FoldResult, Prediction, Split
from runner.steps.cores import using_cores
from runner.steps.pipeline.columns import removals
from runner.steps.pipeline.wrappers import predict, unwrap

SECONDS = "predict_seconds"
"""The fact that a measured fit records."""
_ROWS_TIMED = 1_000
_WORTH_REPEATING = 0.1

Refitted = tuple[FoldResult, bytes | None]


@dataclass(frozen=True)
class RefitJob:
    """Fit a candidate's plain pipeline, and score it if the split has test rows."""

    candidate: Candidate
    split: Split
    saved: bool = True
    """False if only the scores are wanted."""
    measured: bool = False
    """Whether to record the time that the model takes to predict."""
    cores: int | None = field(default=None, compare=False)
    """How many a forest may use. By default, all that its machine has."""

    @property
    def parts(self) -> list["RefitJob"]:
        """The fits that it is made of, which can run side by side."""
        members = (member.without_threshold for member in self.candidate.members)
        return [replace(self, candidate=member) for member in members] or [self]

    def run(self, workspace: Workspace, emit: Emit) -> Refitted:
        """The result, and the pickled pipeline."""
        frame, split = workspace.frame_for(self.candidate), self.split
        facts: dict[str, Any] = {}
        split = replace(split, train=usable_rows(workspace, split.train))

        def work() -> tuple[Prediction | None, bytes | None]:
            np.random.seed(workspace.context.seed)
            pipeline = workspace.registry.pipeline(self.candidate)
            pipeline.fit(frame.iloc[split.train], workspace.target(split.train))
            if not self.saved:
                return predict(pipeline, frame.iloc[split.test]), None
            steps = unwrap(pipeline)
            facts.update(
                recorded_facts([*dict(steps).values(), *vars(pipeline[-1]).get("rules_", ())])
            )
            facts.update(removals(steps))
            rows, positive = frame.iloc[split.train], workspace.context.positive
            facts["view"], _ = attempt("the view", lambda: model_view(pipeline, rows, positive))
            prediction = predict(pipeline, frame.iloc[split.test]) if len(split.test) else None
            model = pickled(pipeline)
            if self.measured:
                facts[SECONDS] = seconds_to_predict(pipeline, rows)
            return prediction, model

        with using_cores(self.cores):
            made, trace = attempt("the refit" if self.saved else "the fit", work)
        prediction, model = made or (None, None)
        return scored(
            workspace, self.candidate.id, split, prediction, replace(trace, facts=facts)
        ), model

    def joined(self, workspace: Workspace, parts: Sequence[Refitted]) -> Refitted:
        """What `run` would give for a blend, from what its `parts` gave."""
        trace = Trace()
        for result, _ in parts:
            trace = trace.then(Trace(result.seconds, result.notes, {}, result.error))
        if trace.error:
            return scored(workspace, self.candidate.id, self.split, None, trace), None
        pipeline = workspace.registry.pipeline(self.candidate)
        blend, each = pipeline[-1], [result.prediction for result, _ in parts if result.prediction]

        def assemble() -> bytes:
            fitted = [pickle.loads(model) for _, model in parts if model]
            pipeline[0].fit(workspace.frame.head(1))  # It learns only the columns' levels.
            blend.adopt([member[1:] for member in fitted])
            return pickled(pipeline)

        model, saving = attempt("the refit", assemble) if self.saved else (None, Trace())
        trace = trace.then(replace(saving, facts=recorded_facts([blend])))
        prediction = blend.average(each) if each else None
        return scored(workspace, self.candidate.id, self.split, prediction, trace), model


def usable_rows(workspace: Workspace, rows: np.ndarray) -> np.ndarray:
    """Those that a refit is given: with a sliding window, only the latest."""
    return rows[workspace.registry.inner.splitter.final(workspace.rows(rows))]


def run_refits(
    scheduler: Scheduler, jobs: Sequence[RefitJob], seconds: Mapping[str, float]
) -> list[Refitted | Lost]:
    """A fit that several jobs need is made once. `seconds` has what each candidate took on the
    folds, so that the longest can start first."""

    def key(job: RefitJob) -> tuple[str, str]:
        return job.candidate.id, job.split.key

    parts = [part for job in jobs for part in job.parts]
    fits = {key(part): part for part in sorted(parts, key=lambda part: part.measured)}
    order = sorted(fits.values(), key=lambda job: -seconds.get(job.candidate.id, 0))
    # One more than its share, as the fits don't end together.
    slots = scheduler.executor.slots
    order = [replace(job, cores=min(slots, slots // len(order) + 1)) for job in order]
    done = dict(zip(map(key, order), scheduler.run(order), strict=True))

    def outcome(job: RefitJob) -> Refitted | Lost:
        own = [done[key(part)] for part in job.parts]
        if lost := next((each for each in own if isinstance(each, Lost)), None):
            return lost
        return job.joined(scheduler.workspace, own) if job.candidate.members else own[0]

    return list(map(outcome, jobs))


def seconds_to_predict(pipeline: Any, rows: pd.DataFrame) -> float | None:
    """For 1,000 of these rows, once their columns are read. None if it fails on them."""
    table, times = pipeline[0].apply(rows.iloc[np.arange(_ROWS_TIMED) % len(rows)]), list[float]()
    while len(times) < 3 and sum(times) < _WORTH_REPEATING:
        with using_cores(1):
            _, trace = attempt("timing", lambda: predict(pipeline[1:], table))
        if trace.error:
            return None
        times.append(trace.seconds)
    return min(times)
