"""Record what a report shows of one candidate's clusters, as plain values."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from runner.engine.clusters import preprocessed
from runner.engine.evaluate import attempt
from runner.engine.events import Emit
from runner.engine.workspace import Workspace
from runner.spec import Candidate
from runner.stats.clusters import components, profile
from runner.steps.clustering.trees import ward_tree

_SHOWN_ROWS = 3000


@dataclass(frozen=True, eq=False)
class ClusterSummaryJob:
    candidate: Candidate
    labels: np.ndarray

    def run(self, workspace: Workspace, emit: Emit) -> dict[str, Any]:
        """With only an `error` if it can't be made."""

        def points(rows: np.ndarray) -> np.ndarray:
            return preprocessed(workspace, self.candidate, workspace.table).take(rows).matrix()

        context = workspace.context
        return _summary(workspace.frame, context.kinds, self.labels, context.seed, points)


def plain_summary(
    frame: pd.DataFrame, kinds: Mapping[str, str], labels: np.ndarray, seed: int
) -> dict[str, Any]:
    """The same without the candidate's steps, which are code: the map is of the table's columns."""

    def points(rows: np.ndarray) -> np.ndarray:
        numbers = frame[[name for name in kinds if kinds[name] == "numeric"]]
        numbers = numbers.fillna(numbers.median())
        parts = [((numbers - numbers.mean()) / numbers.std(ddof=0)).fillna(0).iloc[rows]]
        for name in (name for name in kinds if kinds[name] == "categorical"):
            parts.append(pd.get_dummies(frame[name].iloc[rows].cat.remove_unused_categories()))
        return np.hstack([part.to_numpy(float) for part in parts])

    return {**_summary(frame, kinds, labels, seed, points), "plain": True}


def _summary(
    frame: pd.DataFrame,
    kinds: Mapping[str, str],
    labels: np.ndarray,
    seed: int,
    points_of: Callable[[np.ndarray], np.ndarray],
) -> dict[str, Any]:
    def work() -> dict[str, Any]:
        shown = np.random.default_rng(seed).permutation(len(labels))[:_SHOWN_ROWS]
        if not (points := points_of(shown)).shape[1]:
            return {"error": "The table has no numbers or categories to describe the clusters by."}
        return {
            "profile": profile(frame, kinds, labels).to_dict("list"),
            "map": {**components(points), "clusters": labels[shown].tolist()},
            "ward": ward_tree(points, labels[shown]),
        }

    found, trace = attempt("describing the clusters", work)
    return found or {"error": trace.error}
