"""What is done with the winner: its refit, its holdout score, its saved model, its clusters."""

import pandas as pd

from runner.engine.cluster_summary import ClusterSummaryJob
from runner.engine.events import Lost
from runner.engine.refit import RefitJob
from runner.files import replacing, write_csv
from runner.runs.outputs import assignments, beside
from runner.runs.run import MODEL_FILE
from runner.runs.store.database import CLUSTER_SUMMARY, Store
from runner.runs.store.tables import results_table
from runner.runs.sweep.session import Session
from runner.spec import Candidate, FoldResult


def _winner(store: Store) -> Candidate | None:
    table = results_table(store)
    ranked = table["id"][table["rank"].notna()]
    return next((c for c in store.candidates() if len(ranked) and c.id == ranked.iloc[0]), None)


def foresee_refit(session: Session) -> None:
    """A lone candidate is the winner, so its refit can run beside its last fold. Not under a time
    limit, though: a refit has none, and this candidate has yet to show that it ends."""
    prepared = session.prepared
    patient = prepared.settings.executor.params.get("timeout") is None
    if prepared.settings.refit and prepared.candidates.space.size == 1 and patient:
        session.scheduler.spare.extend(RefitJob(prepared.preview[0], s) for s in session.refits)


def refit(session: Session) -> None:
    """Fit the winner on the sweep's rows, test it once on the holdout, and save it."""
    prepared, store = session.prepared, session.store
    mode, splits = prepared.settings.refit, session.refits
    saved = store.meta("model")
    winner = _winner(store) if mode or saved else None
    wanted = winner and {"id": winner.id, "refit": mode}
    if saved and (winner is None or saved["id"] != winner.id):
        _forget_model(store)
    if winner is None or not mode or (saved == wanted and (store.folder / MODEL_FILE).exists()):
        return
    winner = next((c for c in prepared.preview if c.id == winner.id), winner)  # as foreseen
    outcomes = session.scheduler.run([RefitJob(winner, split) for split in splits])
    for split, outcome in zip(splits, outcomes, strict=True):
        lost = isinstance(outcome, Lost)
        result, model = (
            (FoldResult(winner.id, split.key, error=f"the refit {outcome.cause}"), None)
            if lost
            else outcome
        )
        store.add_results([result])
        if result.error:
            session.say(f"warning: {result.error}")
    _forget_model(store)
    if model is not None:
        with replacing(store.folder / MODEL_FILE) as draft:
            draft.write_bytes(model)
        store.set_meta(model=wanted)


def _forget_model(store: Store) -> None:
    store.set_meta(model=None)
    (store.folder / MODEL_FILE).unlink(missing_ok=True)


def describe_clusters(session: Session) -> None:
    """Write clusters.csv and cluster_profiles.csv, and store what the report draws."""
    store, dataset, winner = session.store, session.prepared.dataset, _winner(session.store)
    if winner is None:
        return
    (prediction,) = store.predictions(winner.id, "cv").values()
    given = dataset.frame[list(filter(None, [dataset.roles.id, dataset.target]))]
    ours = assignments(prediction).assign(row=dataset.rows)
    write_csv(beside(given, ours, first=["row"]), store.folder / "clusters.csv")
    (summary,) = session.scheduler.run([ClusterSummaryJob(winner, prediction.values)])
    if isinstance(summary, Lost):
        summary = {"error": f"describing the clusters {summary.cause}"}
    store.set_meta(**{CLUSTER_SUMMARY.format(winner.id): summary})
    if "error" in summary:
        session.say(f"warning: {summary['error']}")
    write_csv(pd.DataFrame(summary.get("profile")), store.folder / "cluster_profiles.csv")
