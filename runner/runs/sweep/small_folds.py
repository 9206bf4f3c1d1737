"""On small folds, metrics such as R2 are also taken on all of a repeat's predictions together."""

from runner.runs.run import Run
from runner.runs.stored_results import StoredResults
from runner.runs.sweep.session import Session

_SMALL_FOLD = 30
"""With fewer rows, a fold's own variance is so unsteady that its R2 runs far too low."""


def store_pooled_scores(session: Session) -> None:
    splits, store = session.prepared.folds.splits, session.store
    metrics = [m for m in session.prepared.workspace.metrics if m.traits.needs_spread]
    several = any(split.fold > 1 for split in splits) and not session.prepared.folds.pooled
    if not metrics or not several or min(len(split.test) for split in splits) >= _SMALL_FOLD:
        return
    stored = StoredResults(Run(store.folder), store)
    data = stored.out_of_fold.pooled()
    found: dict[str, dict[str, float]] = {metric.name: {} for metric in metrics}
    for candidate in stored.complete:
        predictions = data.predictions(candidate)
        for metric in metrics:
            found[metric.name][candidate] = data.scores(metric, predictions).mean()
    store.set_meta(pooled_scores=found)
