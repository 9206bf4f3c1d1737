"""Nested validation: repeat the whole search inside each outer fold, and test its winner there."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from runner.engine.candidates import Candidates
from runner.engine.scheduler import Scheduler
from runner.engine.search.base import Search
from runner.engine.trials import Records, Trials, pooled_split
from runner.spec import Candidate, Split
from runner.stats.comparison.out_of_fold import needs_pooling
from runner.validation.folds import Folds

Rival = Callable[[Trials, Split, bool], tuple[Candidate, float, float] | None]
"""One more candidate, made from an outer fold's finished trials: with its standing among them
(pooled, if asked) and its score on that fold, higher being better."""


def validate_search(
    search: Search,
    candidates: Candidates,
    folds: Folds,
    scheduler: Scheduler,
    records: Records,
    rival: Rival | None = None,
) -> dict[str, Any] | None:
    """The outer folds' scores. A fold in which the search found no winner leaves no estimate.

    Where the leaderboard pools its metric over small folds, so do the picks and the estimate.
    """
    if not folds.outer:
        return None
    together = needs_pooling(scheduler.metric, folds.splits)
    scores, winners = [], []
    for outer, inner in folds.outer:
        records.add_splits([outer, *inner, *([pooled_split(inner)] if folds.pooled else [])])
        trials = Trials(scheduler, records, inner, folds.pooled)
        search.run(candidates, trials)
        standing = trials.standing(together and not folds.pooled)
        winner = trials.tried[max(standing, key=standing.__getitem__)] if standing else None
        scheduler.evaluate(_best_of_each_pipeline(trials.tried, standing), [outer])
        signed = np.nan if winner is None else scheduler.evaluate([winner], [outer])[0, 0]
        other = rival(trials, outer, together and not folds.pooled) if rival and standing else None
        if other and other[1] > max(standing.values()):
            winner, _, signed = other
        scores.append(float(scheduler.metric.sign * signed))
        winners.append(winner)
    estimate, spread = float(np.mean(scores)), float(np.std(scores, ddof=1))
    if together and all(winners):
        tests = Trials(scheduler, records, [outer for outer, _ in folds.outer], False)
        estimate, spread = tests.score_together([w.id for w in winners if w]), np.nan
    named = [w and {"id": w.id, "settings": dict(w.settings)} for w in winners]
    return {"estimate": estimate, "std": spread, "scores": scores, "winners": named}


def _best_of_each_pipeline(
    tried: Mapping[str, Candidate], standing: Mapping[str, float]
) -> list[Candidate]:
    """A winner for each combination of options, so that `compare --by` has their nested scores."""
    pipelines: dict[object, list[str]] = defaultdict(list)
    for name in standing:
        pipelines[tuple((step.group, step.name) for step in tried[name].steps)].append(name)
    return [tried[max(names, key=standing.__getitem__)] for names in pipelines.values()]
