"""`blend=true`: add the blend to a sweep's candidates, and to each outer fold's."""

from collections.abc import Sequence

import numpy as np

from runner.config.settings import Settings
from runner.engine.evaluate import attempt
from runner.engine.nested import Rival
from runner.engine.trials import Trials
from runner.runs.store.database import BLEND
from runner.runs.sweep.session import Session
from runner.spec import Candidate, Split
from runner.wording import counted, listed

_USUAL_MEMBERS = 10


def add_blend(session: Session, trials: Trials) -> Rival | None:
    """Store it as a candidate. What it gives makes the blend of an outer fold."""
    store = session.store
    settings = Settings.of(store.config or {})  # as the search has settled them
    if not settings.blend:
        return None
    from runner.engine.blend.folds import FoldBlender, ScoredBlend, blendable, score_on

    most = _USUAL_MEMBERS if settings.blend is True else settings.blend
    groups, without = store.array("group"), tuple(settings.blend_without or ())

    def blended(trials: Trials, name: str | None) -> ScoredBlend | None:
        usable, others = blendable(trials)
        usable = [c for c in usable if not c.id.startswith(without)]
        enough = len({c.without_threshold.id for c in usable}) > 1
        if name is None:
            _explain_pool(session, enough, others)
        if not enough:
            return None
        found, trace = attempt(
            "blending", lambda: FoldBlender(trials, usable, groups, most).run(name)
        )
        if trace.error:
            session.say(f"warning: {trace.error}")
        return found

    if (main := blended(trials, None)) is None:
        return None
    store.add_candidates([main.candidate])
    store.add_results(main.results)
    store.set_meta(**{BLEND: {"picked": sorted(main.picked), "flattery": main.flattery}})

    def rival(inner: Trials, outer: Split, together: bool) -> tuple[Candidate, float, float] | None:
        name, metric = main.candidate.id, session.metric
        if (found := blended(inner, name)) is None:
            return None
        tested = score_on(inner, found.candidate, name, outer)
        store.add_results([*found.results, tested])
        ranked = found.results[-1:] if inner.pooled else found.results
        scores = np.array([r.scores.get(metric.name) for r in (*ranked, tested)], dtype=float)
        own = inner.score_together([name] * len(ranked)) if together else scores[:-1].mean()
        return main.candidate, metric.sign * own, metric.sign * scores[-1]

    return rival


def _explain_pool(session: Session, enough: bool, others: Sequence[Candidate]) -> None:
    if others:
        models = listed(dict.fromkeys(str(candidate.model) for candidate in others))
        session.say(
            f"The blend leaves out {counted(len(others), 'candidate')} without probabilities "
            f"({models}); calibration=sigmoid adds them."
        )
    if not enough:
        session.say(
            "warning: there is no blend, as it needs at least two candidates that have a score on "
            "every fold. Sweep more of them, as in -m model=random_forest,gradient_boosting."
        )
