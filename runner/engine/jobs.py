"""The pieces of work that a worker can be given."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

import numpy as np

from runner.clock import fits_timed
from runner.engine.clusters import scored_clusters
from runner.engine.evaluate import Answered, Trace, Walk, attempt
from runner.engine.events import Done, Emit
from runner.engine.workspace import Workspace
from runner.metrics.scoring import score
from runner.spec import SAMPLE, Candidate, FoldResult, Prediction, Split
from runner.steps.pipeline.clusterer import Clustering
from runner.steps.pipeline.recipe import Recipe
from runner.steps.pipeline.wrappers import apply_rules, learn_rules

_WORTH_REPEATING = 10


class Job(Protocol):
    def run(self, workspace: Workspace, emit: Emit) -> Any: ...


def scored(
    workspace: Workspace, candidate: str, split: Split, prediction: Prediction | None, trace: Trace
) -> FoldResult:
    """Every metric from the one prediction."""
    scores: dict[str, float | None] = {}
    metrics = workspace.metrics_for(split)
    if prediction is not None and trace.error is None and workspace.truth is not None and metrics:
        truth = replace(workspace.truth, pooled=split.part.startswith("pooled"))
        outcome = truth.outcome(split.test, prediction)
        scores, trace = trace.scoring(lambda: score(metrics, outcome))
    kept = None if split.part.startswith(SAMPLE) else prediction
    return trace.result(candidate, split, scores, kept)


@dataclass(frozen=True, eq=False)
class ScoreJob:
    """A branch of the tree on one split. Results are reported as each model finishes."""

    candidates: Sequence[Candidate]
    split: Split
    suspected: bool = False
    """Whether a process has already died under these candidates."""
    pause_after: float = math.inf
    """Seconds after which it ends early, for an executor that can't report as it goes."""
    limit: float = math.inf
    """Seconds after which it is called off."""
    shares_core: bool = False
    """Whether it runs among more jobs than there are cores."""

    def run(self, workspace: Workspace, emit: Emit) -> tuple[float, float]:
        """The seconds that passed, and those of them in which it had a core."""
        began, used = time.monotonic(), time.process_time()
        with fits_timed(only_computing=self.shares_core):
            self._score(workspace, emit)
        return time.monotonic() - began, time.process_time() - used

    def _score(self, workspace: Workspace, emit: Emit) -> None:
        recipes = [workspace.registry.recipe(candidate) for candidate in self.candidates]
        began, first = time.monotonic(), 0.0
        inner = self._inner_answers(workspace, recipes, emit)
        walk = Walk(recipes, emit, workspace.context.seed)
        for key, seconds, answers in walk.answers(partial(workspace.state, self.split)):
            results = (
                self._result(workspace, recipe, answered, inner.pop(recipe.candidate.id, []), emit)
                for answered in answers
                for recipe in answered.recipes
            )
            emit(Done(key, seconds, tuple(results)))
            spent = time.monotonic() - began
            first = first or spent - seconds  # the shared steps, which the rest would repeat
            if spent > max(self.pause_after, _WORTH_REPEATING * first):
                return

    def _inner_answers(
        self, workspace: Workspace, recipes: Sequence[Recipe], emit: Emit
    ) -> dict[str, list[tuple[np.ndarray, Answered]]]:
        """For calibration and thresholds: the same tree, on folds of the training rows."""
        learning = [r for r in recipes if r.needs_inner_folds]
        found: dict[str, list[tuple[np.ndarray, Answered]]] = {r.candidate.id: [] for r in learning}
        if not learning or workspace.truth is None:
            return found
        truth = workspace.truth.values[self.split.train]
        folds, trace = attempt(
            "inner folds",
            lambda: workspace.registry.inner(truth, workspace.roles(self.split.train)),
        )
        if trace.error:
            return {name: [(truth[:0], Answered([], None, trace))] for name in found}
        for train, test in folds:
            part = partial(workspace.state, Split(self.split.train[train], self.split.train[test]))
            for *_, answers in Walk(learning, emit, workspace.context.seed).answers(part):
                for answered in answers:
                    for recipe in answered.recipes:
                        found[recipe.candidate.id].append((test, answered))
        return found

    def _result(
        self,
        workspace: Workspace,
        recipe: Recipe,
        answered: Answered,
        inner: Sequence[tuple[np.ndarray, Answered]],
        emit: Emit,
    ) -> FoldResult:
        prediction, trace = answered.prediction, answered.trace
        if isinstance(prediction, Clustering):
            return scored_clusters(workspace, recipe, self.split, prediction, trace, emit)
        for _, part in inner:
            trace = trace.then(replace(part.trace, facts={}))
        if recipe.rules and prediction is not None and not trace.error and workspace.truth:
            truth, raw = workspace.truth.values[self.split.train], prediction
            seen = [(rows, part.prediction) for rows, part in inner if part.prediction is not None]
            facts: dict[str, Any] = {}

            def decide() -> Prediction:
                unfitted = [rule.estimator for rule in recipe.rules]
                rules = learn_rules(unfitted, seen, truth, workspace.roles(self.split.train))
                facts.update(recorded_facts(rules))
                return apply_rules(rules, raw)

            prediction, deciding = attempt(" ".join(str(r.step) for r in recipe.rules), decide)
            trace = trace.then(replace(deciding, facts=facts))
        return scored(workspace, recipe.candidate.id, self.split, prediction, trace)


def recorded_facts(estimators: Sequence[Any]) -> dict[str, Any]:
    return {k: v for estimator in estimators for k, v in vars(estimator).get("facts_", {}).items()}
