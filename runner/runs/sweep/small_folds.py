"""On small folds, metrics such as R2 are also taken on all of a repeat's predictions together."""

from runner.runs.run import Run
from runner.runs.stored_results import StoredResults
from runner.runs.sweep.session import Session
from runner.stats.comparison.out_of_fold import needs_pooling


def store_pooled_scores(session: Session) -> None:
    folds, store = session.prepared.folds, session.store
    metrics = [m for m in session.prepared.workspace.metrics if needs_pooling(m, folds.splits)]
    if not metrics or folds.pooled:
        return
    stored = StoredResults(Run(store.folder), store)
    data = stored.out_of_fold.pooled()
    found: dict[str, dict[str, float]] = {metric.name: {} for metric in metrics}
    for candidate in stored.complete:
        predictions = data.predictions(candidate)
        for metric in metrics:
            found[metric.name][candidate] = data.scores(metric, predictions).mean()
    store.set_meta(pooled_scores=found)
