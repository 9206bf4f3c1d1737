"""Record what a report shows of one candidate's clusters, as plain values."""

from dataclasses import dataclass
from typing import Any

import numpy as np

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
        found, trace = attempt("describing the clusters", lambda: self._summary(workspace))
        return found or {"error": trace.error}

    def _summary(self, workspace: Workspace) -> dict[str, Any]:
        context, labels = workspace.context, self.labels
        shown = np.random.default_rng(context.seed).permutation(len(labels))[:_SHOWN_ROWS]
        points = preprocessed(workspace, self.candidate, workspace.table).take(shown).matrix()
        return {
            "profile": profile(workspace.frame, context.kinds, labels).to_dict("list"),
            "map": {**components(points), "clusters": labels[shown].tolist()},
            "ward": ward_tree(points, labels[shown]),
        }
