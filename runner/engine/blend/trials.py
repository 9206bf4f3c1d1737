"""The blend of a search's finished trials, on the leaderboard's folds or inside an outer fold."""

from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from runner.engine.blend.folds import USUAL_MEMBERS, FoldBlender, ScoredBlend
from runner.engine.evaluate import Trace, attempt
from runner.engine.jobs import scored
from runner.engine.trials import Trials
from runner.engine.workspace import Workspace
from runner.spec import Candidate, FoldResult, Prediction, Split
from runner.stats.comparison.out_of_fold import OutOfFold, size_ratio
from runner.stats.comparison.paired import against_best


def finalists(trials: Trials) -> list[Candidate]:
    """Those that have a score on every split. None is fitted for this."""
    alive = [c for c in trials.tried.values() if not c.skipped and c.id not in trials.eliminated]
    pending = {c.id for split in trials.splits for c in trials.scheduler.missing(alive, split)}
    done = [c for c in alive if c.id not in pending]
    blank = np.isnan(trials.evaluate(done, trials.splits)).any(axis=1)
    return [candidate for candidate, unscored in zip(done, blank, strict=True) if not unscored]


def can_be_averaged(workspace: Workspace, candidate: Candidate) -> bool:
    """Labels can't be, nor decision values, which each model has on a scale of its own."""
    if not workspace.context.classes:
        return True
    recipe = workspace.registry.recipe(candidate)
    calibrated = any(rule.estimator.calibrates for rule in recipe.rules)
    return calibrated or recipe.model.estimator.gives() == "predict_proba"


def blend_trials(
    trials: Trials,
    candidates: Sequence[Candidate],
    groups: np.ndarray | None,
    most: int,
    name: str | None,
) -> ScoredBlend:
    """Its results go under `name`, or else under its own id."""
    return _blender(trials, candidates, groups, most).run(name)


def keeps_up(trials: Trials, blend: ScoredBlend) -> bool:
    """Whether it is tied with the best, the luckiest of many. One score each can't show that."""
    if trials.pooled or len(trials.splits) < 2:
        return False
    singles, metric = trials.evaluate(finalists(trials), trials.splits), trials.scheduler.metric
    own = np.array([result.scores.get(metric.name) for result in blend.results], dtype=float)
    if np.isnan(own).any():
        return False
    scores = np.vstack([metric.sign * own, singles])
    order = np.argsort(-scores.mean(axis=1), kind="stable")
    if (place := order.argmin()) == 0:
        return True
    return bool(against_best(scores[order], 1, size_ratio(trials.splits))["tied"][place])


def likely_members(trials: Trials, blend: bool | int | None) -> list[Candidate]:
    """Those that would get a final fit if the search ended now: the best, and the blend's."""
    done, workspace = finalists(trials), trials.scheduler.workspace
    means = trials.evaluate(done, trials.splits).mean(axis=1)
    found = [done[means.argmax()]] if done else []
    usable = [candidate for candidate in done if can_be_averaged(workspace, candidate)]
    if blend and len(usable) > 1:
        chooser = _blender(trials, usable, None, USUAL_MEMBERS if blend is True else blend).chooser
        with threadpool_limits(1):
            chosen, _ = attempt("blending", lambda: chooser.choose(chooser.rows))
        found += chosen.members if chosen else ()
    return list({candidate.id: candidate for candidate in found}.values())


def _blender(
    trials: Trials, candidates: Sequence[Candidate], groups: np.ndarray | None, most: int
) -> FoldBlender:
    workspace, part = trials.scheduler.workspace, trials.splits[0].part
    assert workspace.truth is not None

    def read(candidate: str) -> list[Prediction]:
        found = trials.records.predictions(candidate, part)
        return [found[split.key] for split in trials.splits]

    data = OutOfFold(workspace.truth, trials.splits, read, groups)
    return FoldBlender(workspace, data, candidates, trials.records.results(part), most)


def score_on(trials: Trials, blend: Candidate, name: str, split: Split) -> FoldResult:
    """On a split that had no part in its weights. Its members are fitted there."""
    workspace, records = trials.scheduler.workspace, trials.records
    trials.scheduler.evaluate(blend.members, [split])
    each = [records.predictions(m.id, split.part).get(split.key) for m in blend.members]
    if None in each:
        return FoldResult(name, split.key, error="a member of the blend failed")
    prediction = workspace.registry.blend(blend).average(filter(None, each))
    return scored(workspace, name, split, prediction, Trace())
