"""What the blend and the best single candidate each cost to predict with, and to store."""

from collections.abc import Sequence
from typing import Any

from runner.engine.evaluate import attempt
from runner.engine.events import Lost
from runner.engine.refit import COST, RefitJob, model_cost
from runner.runs.run import MODEL_FILE, Run
from runner.runs.store.database import COSTS
from runner.runs.store.tables import blend_and_single
from runner.runs.sweep.session import Session
from runner.spec import Candidate


def jobs(session: Session, refits: Sequence[RefitJob]) -> list[RefitJob]:
    """The fits to measure. Those that the winner's `refits` make anyway are not made again."""
    store, split = session.store, session.refits[-1]
    pair = blend_and_single(store) if session.prepared.settings.refit else None
    if pair is None:
        return []
    blend, single = pair
    if not refits:
        _measure_saved(session, single)
    known = store.meta(COSTS, {})
    winners = {job.candidate.without_threshold.id: job.candidate for job in refits}
    parts = {c.without_threshold.id: c.without_threshold for c in (*blend.members, single)}
    wanted = (winners.get(name, part) for name, part in parts.items() if name not in known)
    return [RefitJob(candidate, split, measured=True) for candidate in wanted]


def _measure_saved(session: Session, single: Candidate) -> None:
    """A run that is blended later has its best single candidate's model already."""
    store, name = session.store, single.without_threshold.id
    known, file = store.meta(COSTS, {}), store.folder / MODEL_FILE
    if name in known or (store.meta("model") or {}).get("id") != single.id:
        return
    rows = session.prepared.workspace.frame.iloc[session.refits[-1].train]
    cost, _ = attempt("", lambda: model_cost(Run(store.folder).model, file.stat().st_size, rows))
    store.set_meta(**{COSTS: known | {name: cost} if cost else known})


def record(session: Session, done: Sequence[RefitJob], outcomes: Sequence[Any]) -> None:
    found = {
        job.candidate.without_threshold.id: outcome[0].facts[COST]
        for job, outcome in zip(done, outcomes, strict=True)
        if not isinstance(outcome, Lost) and outcome[0].facts.get(COST)
    }
    if found:
        session.store.set_meta(**{COSTS: session.store.meta(COSTS, {}) | found})
