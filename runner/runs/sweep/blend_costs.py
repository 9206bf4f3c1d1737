"""What the blend and the best single candidate each cost to predict with, and to store."""

from collections.abc import Sequence

from threadpoolctl import threadpool_limits

from runner.engine.evaluate import attempt
from runner.engine.events import Lost
from runner.engine.refit import SECONDS, RefitJob, Refitted, seconds_to_predict
from runner.runs.run import Run
from runner.runs.store.database import COSTS, Store
from runner.runs.store.model_file import MODEL_FILE, saved_size
from runner.runs.store.tables import blend_and_single
from runner.runs.sweep.session import Session
from runner.spec import Candidate


def jobs(
    session: Session, ranked: Sequence[Candidate], refits: Sequence[RefitJob]
) -> list[RefitJob]:
    """The fits to measure. Those that the winner's `refits` make anyway are not made again."""
    store, split = session.store, session.refits[-1]
    pair = blend_and_single(ranked) if session.prepared.settings.refit else None
    if pair is None:
        return []
    blend, single = pair
    known = store.meta(COSTS, {})
    if not refits and single.without_threshold.id not in known:
        _measure_saved(session, single)
        known = store.meta(COSTS, {})
    winners = {job.candidate.without_threshold.id: job.candidate for job in refits}
    parts = {c.without_threshold.id: c.without_threshold for c in (*blend.members, single)}
    wanted = (winners.get(name, part) for name, part in parts.items() if name not in known)
    return [RefitJob(candidate, split, measured=True) for candidate in wanted]


def _measure_saved(session: Session, single: Candidate) -> None:
    """A run that is blended later may have its best single candidate's model already."""
    store = session.store
    if (store.meta("model") or {}).get("id") == single.id:
        rows = session.prepared.workspace.frame_for(single).iloc[session.refits[-1].train]
        with threadpool_limits(1):
            seconds, _ = attempt(
                "timing", lambda: seconds_to_predict(Run(store.folder).model, rows)
            )
        _keep(store, single, seconds, (store.folder / MODEL_FILE).stat().st_size)


def record(store: Store, done: Sequence[RefitJob], outcomes: Sequence[Refitted | Lost]) -> None:
    for job, outcome in zip(done, outcomes, strict=True):
        if not isinstance(outcome, Lost) and (model := outcome[1]):
            _keep(store, job.candidate, outcome[0].facts.get(SECONDS), saved_size(model))


def _keep(store: Store, candidate: Candidate, seconds: float | None, size: int) -> None:
    if seconds is not None:
        cost = {candidate.without_threshold.id: {"seconds": seconds, "bytes": size}}
        store.set_meta(**{COSTS: store.meta(COSTS, {}) | cost})
