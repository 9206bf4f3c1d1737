"""What is done with the winner: its refit, its holdout score, its saved model, its clusters."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from runner.engine.cluster_summary import ClusterSummaryJob
from runner.engine.events import Lost
from runner.engine.refit import SECONDS, RefitJob, run_refits
from runner.files import write_csv
from runner.predicting.columns import assignments, beside
from runner.runs.store.database import CLUSTER_SUMMARY, Store
from runner.runs.store.model_file import MODEL_FILE, size_notes, write_model
from runner.runs.store.tables import ranked_candidates
from runner.runs.sweep import blend_costs, later
from runner.runs.sweep.session import Session
from runner.runs.training_rows import record_of
from runner.spec import FoldResult


def foresee_refit(session: Session) -> None:
    """A lone candidate is the winner, so its refit can run beside its last fold. Not under a time
    limit, though: a refit has none, and this candidate has yet to show that it ends."""
    prepared = session.prepared
    lone = not prepared.settings.search.meta.lists
    patient = prepared.settings.executor.params.get("timeout") is None
    if prepared.settings.refit and prepared.candidates.space.size == 1 and patient and lone:
        only = prepared.preview[0]
        session.scheduler.spare.extend(RefitJob(only, split, cores=1) for split in session.refits)
        session.scheduler.spare.extend(filter(None, [later.job(session, only)]))


def refit(session: Session) -> None:
    """Fit the winner on the sweep's rows, test it once on the holdout, and save it. Beside that,
    score it on the latest rows."""
    prepared, store = session.prepared, session.store
    mode, saved = prepared.settings.refit, store.meta("model")
    ranked = ranked_candidates(store) if mode or saved or session.later else []
    winner = next(iter(ranked), None)
    if saved and (winner is None or saved["id"] != winner.id):
        _forget_model(store)
    if winner is None:
        return
    winner = next((c for c in prepared.preview if c.id == winner.id), winner)  # as foreseen
    wanted = {"id": winner.id, "refit": mode}
    needed = mode and not (saved == wanted and (store.folder / MODEL_FILE).exists())
    refits = [RefitJob(winner, split) for split in session.refits] if needed else []
    if winner.members:  # only the last fit has to be put together
        refits[:-1] = [replace(job, saved=False) for job in refits[:-1]]
    checks = list(filter(None, [later.job(session, winner)]))
    measured = blend_costs.jobs(session, ranked, refits)
    jobs = [*refits, *checks, *measured]
    seconds = _seconds(store) if winner.members or measured else {}
    outcomes = run_refits(session.scheduler, jobs, seconds)
    blend_costs.record(store, measured, outcomes[len(jobs) - len(measured) :])
    for check in checks:
        later.record(session, check, outcomes[len(refits)])
    if refits:
        _save_model(session, refits, outcomes[: len(refits)], wanted)


def _seconds(store: Store) -> dict[str, float]:
    """What each candidate took on one of the folds."""
    names = {candidate.id: candidate.without_threshold.id for candidate in store.candidates()}
    return {names[result.candidate]: result.seconds for result in store.results("cv")}


def _save_model(
    session: Session, refits: Sequence[RefitJob], outcomes: Sequence[Any], meta: Mapping[str, Any]
) -> None:
    """Every fit's scores, and the last one's model."""
    store = session.store
    _forget_model(store)
    for job, outcome in zip(refits, outcomes, strict=True):
        if isinstance(outcome, Lost):
            error = f"the refit {outcome.cause}"
            outcome = FoldResult(job.candidate.id, job.split.key, error=error), None
        result, model = outcome
        facts = {name: fact for name, fact in result.facts.items() if name != SECONDS}
        store.add_results([replace(result, facts=facts)])
        if result.error:
            session.say(f"warning: {result.error}")
    if model is not None:
        write_model(model, store.folder)
        prepared, last = session.prepared, refits[-1]
        trained = record_of(prepared.dataset, prepared.workspace, last.candidate, last.split.train)
        store.set_meta(model=meta, training_rows=trained)
        for note in size_notes(store.folder):
            session.say(note)
        _compare_balance(session, result)


def _compare_balance(session: Session, saved: FoldResult) -> None:
    """A sampler may find work in the folds' rows and none in the saved model's, or the reverse."""
    if "rows_before" not in saved.facts:
        return
    folds = [fold for fold in session.store.results("cv") if fold.candidate == saved.candidate]
    balanced = sum(map(_was_resampled, folds))
    if balanced and not _was_resampled(saved):
        finding = f"was not balanced, though {balanced} of {len(folds)} folds were: the sampler "
        finding += "found nothing to do in its rows"
    elif _was_resampled(saved) and not balanced:
        finding = "was balanced, though the folds were not: the sampler found nothing to do in them"
    else:
        return
    session.say(
        f"warning: the saved model {finding}. Its answers may differ from those that were scored. "
        "Try resampling=oversample or resampling=class_weight."
    )


def _was_resampled(fit: FoldResult) -> bool:
    return fit.facts.get("rows_before") != fit.facts.get("rows_after")


def _forget_model(store: Store) -> None:
    """With the record of its fit on all rows, which would be taken for the next model's."""
    store.set_meta(model=None, training_rows=None)
    store.forget_part("all")
    (store.folder / MODEL_FILE).unlink(missing_ok=True)


def describe_clusters(session: Session) -> None:
    """Write clusters.csv and cluster_profiles.csv, and store what the report draws."""
    store, dataset = session.store, session.prepared.dataset
    if (winner := next(iter(ranked_candidates(store)), None)) is None:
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
