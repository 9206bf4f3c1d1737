"""The analyses that need the data and new fits. They never touch the holdout."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from runner.engine.evaluate import attempt
from runner.engine.explain.columns import Probe
from runner.engine.explain.learning import learning_curve, train_scores
from runner.engine.explain.path import regularisation_path
from runner.engine.refit import RefitJob
from runner.reports.progress import Progress
from runner.runs.reopen import reopen
from runner.runs.stored_results import StoredResults
from runner.spec import Split
from runner.steps.cores import using_cores

_FOLDS = 5
_MOST_RETRAINED = 100


def explain(
    stored: StoredResults,
    focus: str,
    wanted: Sequence[str],
    known: Mapping[str, Mapping[str, Any]],
    progress: Progress,
) -> dict[str, dict[str, Any]]:
    """By candidate and analysis, those of `wanted` that are not `known`. A failure is a notice."""
    parts = [part for name in wanted for part in (["view", "path"] if name == "model" else [name])]
    missing = [name for name in dict.fromkeys(parts) if name not in known.get(focus, ())]
    ranked = stored.results["id"][stored.results["rank"].notna()].head(_MOST_RETRAINED)
    untrained = [
        stored.candidates[name]
        for name in dict.fromkeys([focus, *ranked])
        if "train_scores" in wanted and "train_scores" not in known.get(name, ())
    ]
    found: dict[str, dict[str, Any]] = defaultdict(dict)
    if not missing and not untrained:
        return found
    opened, candidate = reopen(stored.run), stored.candidates[focus]
    workspace, whole = opened.workspace, opened.holdout.train
    splits = stored.splits[-_FOLDS:]
    if stored.part == "pooled":
        state = workspace.state(opened.holdout)
        cuts = workspace.registry.inner(stored.out_of_fold.truth.values[whole], state.train.roles)
        splits = [Split(whole[train], whole[test]) for train, test in cuts]
    cores, probe = (
        stored.settings.executor.params.get("workers"),
        Probe(workspace, candidate, splits),
    )
    refit = RefitJob(candidate, Split(whole, whole[:0]), cores=cores)
    work: dict[str, Callable[[], Any]] = {
        "view": lambda: refit.run(workspace, lambda event: None)[0].facts.get("view"),
        "path": partial(regularisation_path, workspace, candidate, whole),
        "learning_curve": partial(learning_curve, workspace, candidate, splits),
        "importance": lambda: probe.importance,
        "partial_dependence": probe.partial_dependence,
    }
    with threadpool_limits(1), using_cores(cores):
        for name in filter(work.__contains__, missing):
            if (made := _attempted(name, work[name], progress)) is not None:
                found[focus][name] = made
        if untrained:
            retrain = partial(train_scores, workspace, untrained, splits)
            for name, scores in (_attempted("train_scores", retrain, progress) or {}).items():
                found[name]["train_scores"] = scores
    return found


def _attempted(name: str, work: Callable[[], Any], progress: Progress) -> Any:
    if name not in ("view", "path"):
        progress.notice(f"Fitting for {name}...")
    made, trace = attempt(name, work)
    if trace.error:
        progress.notice(f"warning: {trace.error}")
    return made
