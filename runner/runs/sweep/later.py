"""Score the winner on the latest rows, where the folds shuffled a table that has a time."""

from dataclasses import replace

import numpy as np

from runner.engine.evaluate import attempt
from runner.engine.events import Lost
from runner.engine.refit import RefitJob, Refitted
from runner.runs.sweep.session import Session
from runner.spec import Candidate, Prediction, Split
from runner.validation.later import PART

_DRAWS = 200
_SLOW_DRAWS = 30
_MOST_DRAWN = 5_000


def job(session: Session, winner: Candidate) -> RefitJob | None:
    """None if there is nothing to check, or the run has done it already."""
    done = any(result.candidate == winner.id for result in session.store.results(PART))
    if done or session.later is None:
        return None
    return RefitJob(winner, session.later.split, saved=False, cores=1)


def record(session: Session, done: RefitJob, outcome: Refitted | Lost) -> None:
    """With the facts that the conclusions need. A failure here costs the run only this score."""
    assert session.later is not None
    split, column = done.split, session.later.column
    if isinstance(outcome, Lost):
        session.say(f"warning: the fit on the earlier rows {outcome.cause}")
        return
    result = outcome[0]
    if result.error:
        session.say(f"There is no score on the latest rows, as {result.error}")
    folds = session.prepared.folds.splits
    facts = {
        "column": column,
        "keys": _keys(session, column),
        "rows": len(split.test),
        "training_rows": len(split.train),
        "fold_rows": np.mean([len(fold.test) for fold in folds]),
        "fold_training_rows": np.mean([len(fold.train) for fold in folds]),
        "noise": attempt("scoring", lambda: _noise(session, split, result.prediction))[0],
    }
    session.store.add_splits([split])
    session.store.add_results([replace(result, facts=facts)])


def _keys(session: Session, column: str | None) -> list[str]:
    """The overrides that would make this run follow the time."""
    prepared, validation = session.prepared, session.prepared.settings.validation
    roles = prepared.dataset.roles
    keys = [f"dataset.time={column}"] if column else []
    serves = validation.name in ("kfold", "split") and not (roles.group or roles.coordinates)
    if column and serves and validation.params.get("repeats", 1) == 1:
        return keys
    return [*keys, "validation=time_series"]


def _noise(session: Session, split: Split, prediction: Prediction | None) -> float | None:
    """The score's standard error, by a bootstrap of its rows."""
    truth, metric = session.prepared.workspace.truth, session.metric
    if prediction is None or truth is None:
        return None
    random = np.random.default_rng(session.prepared.settings.seed)
    some = random.permutation(len(split.test))[:_MOST_DRAWN]
    draws = random.poisson(size=(_SLOW_DRAWS if metric.slow else _DRAWS, len(some))).astype(float)
    scores = metric(truth.outcome(split.test[some], prediction.take(some), draws))
    noise = np.nanstd(scores) * np.sqrt(len(some) / len(split.test))
    return float(noise) if np.isfinite(noise) else None
