"""Score a candidate's clusters, on the rows that it was fitted on."""

from dataclasses import replace
from functools import partial

import numpy as np

from runner.engine.evaluate import State, Trace, Walk
from runner.engine.events import Emit
from runner.engine.workspace import Workspace
from runner.errors import RunnerError
from runner.metrics.clustering import Grouping
from runner.metrics.scoring import score
from runner.option import Meta
from runner.spec import Candidate, FoldResult, Prediction, Split, Step
from runner.steps.pipeline.clusterer import Clustering
from runner.steps.pipeline.recipe import Recipe
from runner.steps.table import FeatureTable

_ARRAY = Meta(input="array")
_FILL = Meta(input="array", categories="most_frequent")
_COMMON_STEPS = (
    Step("imputer", "median", "sklearn.impute.SimpleImputer", {"strategy": "median"}, meta=_FILL),
    Step("scaler", "standard", "sklearn.preprocessing.StandardScaler", {}, meta=_ARRAY),
    Step("encoder", "onehot", "sklearn.preprocessing.OneHotEncoder", {}, meta=_ARRAY),
)
"""The space of `common_silhouette`, which no config changes."""


def scored_clusters(
    workspace: Workspace, recipe: Recipe, split: Split, found: Clustering, trace: Trace, emit: Emit
) -> FoldResult:
    facts = {**trace.facts, **found.facts}

    def work() -> tuple[dict[str, float | None], list[str]]:
        grouping = _grouping(workspace, recipe, emit, split.test, found)
        counts = {"clusters": grouping.clusters, "noise": int(grouping.noise.sum())}
        facts.update(counts=counts, inertia=grouping.inertia)
        scores, blanks = score(workspace.metrics, grouping)
        if grouping.clusters < 2:
            what = "a single cluster" if grouping.clusters else "only noise"
            lacking = ", ".join(name for name, value in scores.items() if value is None)
            blanks = [f"found {what}, so there is no {lacking}" if lacking else f"found {what}"]
        return scores, blanks

    scores, trace = trace.scoring(work)
    plain = Prediction(found.values, found.scores, found.probabilities, found.features)
    return replace(trace, facts=facts).result(recipe.candidate.id, split, scores, plain)


def _grouping(
    workspace: Workspace, recipe: Recipe, emit: Emit, rows: np.ndarray, found: Prediction | None
) -> Grouping:
    assert isinstance(found, Clustering) and found.points is not None
    groups = found.points.roles.get("group")

    def refit(positions: np.ndarray) -> Grouping:
        table = workspace.table.take(rows[positions])
        walk = Walk([recipe], emit, workspace.context.seed)
        *_, (answered,) = next(walk.answers(partial(State, table, None, table)))
        if answered.trace.error:
            raise RunnerError(f"on a subsample for stability, {answered.trace.error}")
        return _grouping(workspace, recipe, emit, rows[positions], answered.prediction)

    return Grouping(
        rows[:0] if workspace.truth is None else workspace.truth.values[rows],
        found,
        np.ones((1, len(rows))),
        points=found.points.matrix(),
        seed=workspace.context.seed,
        common_points=partial(_common_points, workspace, recipe.candidate.model, rows),
        refit=refit,
        units=np.arange(len(rows)) if groups is None else np.unique_inverse(groups)[1],
    )


def _common_points(workspace: Workspace, model: Step, rows: np.ndarray) -> np.ndarray:
    table = workspace.table.take(rows)
    return preprocessed(workspace, Candidate((*_COMMON_STEPS, model)), table).matrix()


def preprocessed(workspace: Workspace, candidate: Candidate, table: FeatureTable) -> FeatureTable:
    """The rows as a candidate's model would see them."""
    walk = Walk([workspace.registry.recipe(candidate)], lambda event: None, workspace.context.seed)
    _, state = next(walk.states(partial(State, table, None, table)))
    if state.trace.error:
        raise RunnerError(state.trace.error)
    return state.test
