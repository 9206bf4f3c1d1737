"""Nested validation: repeat the whole search inside each outer fold, and test its winner there."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from runner.engine.candidates import Candidates
from runner.engine.scheduler import Scheduler
from runner.engine.search.base import Search
from runner.engine.trials import Records, Trials, pooled_split
from runner.spec import Candidate
from runner.validation.folds import Folds


def validate_search(
    search: Search, candidates: Candidates, folds: Folds, scheduler: Scheduler, records: Records
) -> dict[str, Any] | None:
    """The outer folds' scores. A fold in which the search found no winner leaves no estimate."""
    if not folds.outer:
        return None
    scores, winners = [], []
    for outer, inner in folds.outer:
        records.add_splits([outer, *inner, *([pooled_split(inner)] if folds.pooled else [])])
        trials = Trials(scheduler, records, inner, folds.pooled)
        search.run(candidates, trials)
        winner = trials.best()
        scheduler.evaluate(_best_of_each_pipeline(trials), [outer])
        signed = np.nan if winner is None else scheduler.evaluate([winner], [outer])[0, 0]
        scores.append(float(scheduler.metric.sign * signed))
        winners.append(winner and {"id": winner.id, "settings": dict(winner.settings)})
    spread = np.std(scores, ddof=1)
    return {"estimate": np.mean(scores), "std": spread, "scores": scores, "winners": winners}


def _best_of_each_pipeline(trials: Trials) -> list[Candidate]:
    """A winner for each combination of options, so that `compare --by` has their nested scores."""
    pipelines: dict[object, dict[str, Candidate]] = defaultdict(dict)
    for name, candidate in trials.tried.items():
        pipelines[tuple((step.group, step.name) for step in candidate.steps)][name] = candidate
    winners = (replace(trials, tried=tried).best() for tried in pipelines.values())
    return [winner for winner in winners if winner]
