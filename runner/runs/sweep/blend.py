"""`blend=true`: add the blend to a sweep's candidates, and to each outer fold's."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from runner.config.settings import Settings
from runner.engine.blend.folds import USUAL_MEMBERS, ScoredBlend
from runner.engine.blend.trials import blend_trials, can_be_averaged, finalists, keeps_up, score_on
from runner.engine.evaluate import attempt
from runner.engine.nested import Rival
from runner.engine.trials import Trials
from runner.runs.store.database import BLEND
from runner.runs.sweep.session import Session
from runner.spec import Candidate, Split
from runner.wording import counted, listed


def add_blend(session: Session, trials: Trials) -> Rival | None:
    """Store it as a candidate. What it gives makes the blend of an outer fold."""
    store = session.store
    settings = Settings.of(store.config or {})  # as the search has settled them
    for name in settings.blend_without or ():
        if not any(known.startswith(name) for known in trials.tried):
            session.say(
                f'warning: blend_without names "{name}", which is no candidate of this sweep.'
            )
    if not settings.blend or (found := _blended(session, settings, trials)) is None:
        return None
    store.add_candidates([found.candidate])
    store.add_results(found.results)
    preferred = found.candidate.id if settings.prefer_blend and keeps_up(trials, found) else None
    facts = {"picked": sorted(found.picked), "leak": found.leak, "preferred": preferred}
    store.set_meta(**{BLEND: facts})
    return partial(_in_outer_fold, session, settings, found.candidate)


def _in_outer_fold(
    session: Session,
    settings: Settings,
    blend: Candidate,
    inner: Trials,
    outer: Split,
    together: bool,
) -> tuple[Candidate, float, float] | None:
    """With weights of that fold's own. As on any fold, its results go under the id of `blend`."""
    if (found := _blended(session, settings, inner, blend.id)) is None:
        return None
    tested, metric = score_on(inner, found.candidate, blend.id, outer), session.metric
    session.store.add_results([*found.results, tested])
    ranked = found.results[-1:] if inner.pooled else found.results
    scores = np.array([r.scores.get(metric.name) for r in (*ranked, tested)], dtype=float)
    own = inner.score_together([blend.id] * len(ranked)) if together else scores[:-1].mean()
    standing = np.inf if settings.prefer_blend and keeps_up(inner, found) else metric.sign * own
    return blend, standing, metric.sign * scores[-1]


def _blended(
    session: Session, settings: Settings, trials: Trials, name: str | None = None
) -> ScoredBlend | None:
    """A failure here costs the run only its blend."""
    allowed = [c for c in finalists(trials) if not c.id.startswith(settings.blend_without or ())]
    usable = [c for c in allowed if can_be_averaged(session.prepared.workspace, c)]
    enough = len({candidate.without_threshold.id for candidate in usable}) > 1
    if name is None:
        _explain_pool(session, [c for c in allowed if c not in usable], enough)
    if not enough:
        return None
    most = USUAL_MEMBERS if settings.blend is True else int(settings.blend or 0)
    work = partial(blend_trials, trials, usable, session.store.array("group"), most, name)
    found, trace = attempt("blending", work)
    if trace.error:
        session.say(f"warning: {trace.error}")
    return found


def _explain_pool(session: Session, left_out: Sequence[Candidate], enough: bool) -> None:
    if left_out:
        models = listed(dict.fromkeys(str(candidate.model) for candidate in left_out))
        session.say(
            f"The blend leaves out {counted(len(left_out), 'candidate')} without probabilities "
            f"({models}); calibration=sigmoid adds them."
        )
    if not enough:
        session.say(
            "warning: there is no blend, as it needs at least two candidates to average. "
            "Sweep more of them, as in -m model=random_forest,gradient_boosting."
        )
