"""Nested validation: repeat the whole search inside each outer fold, and test its winner there."""

from typing import Any

import numpy as np

from runner.api.running.session import FoldTrials, Session, pooled_split
from runner.engine.search.base import Search


def validate_search(session: Session, search: Search) -> dict[str, Any] | None:
    """The outer folds' scores. A fold in which the search found no winner leaves no estimate."""
    setup = session.setup
    if not setup.outer:
        return None
    scores, winners = [], []
    for outer, inner in setup.outer:
        pooled = [pooled_split(inner)] if setup.folds.pooled else []
        session.store.add_splits([outer, *inner, *pooled])
        trials = FoldTrials(session, inner)
        search.run(setup, trials)
        winner = trials.best()
        signed = np.nan if winner is None else session.scheduler.evaluate([winner], [outer])[0, 0]
        scores.append(float(session.metric.sign * signed))
        winners.append(winner and {"id": winner.id, "settings": dict(winner.settings)})
    spread = np.std(scores, ddof=1)
    return {"estimate": np.mean(scores), "std": spread, "scores": scores, "winners": winners}
