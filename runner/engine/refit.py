"""Fit one candidate's own pipeline, which becomes the saved model."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from runner.engine.evaluate import attempt
from runner.engine.events import Emit
from runner.engine.explain.view import model_view
from runner.engine.jobs import recorded_facts, scored
from runner.engine.workspace import Workspace
from runner.names import pickled
from runner.spec import Candidate, FoldResult, Prediction, Split
from runner.steps.pipeline.columns import removals
from runner.steps.pipeline.wrappers import predict, unwrap
from runner.validation.layouts import Rows


@dataclass(frozen=True)
class RefitJob:
    """Fit a candidate's plain pipeline, and score it if the split has test rows."""

    candidate: Candidate
    split: Split
    saved: bool = True
    """False if only the scores are wanted."""

    def run(self, workspace: Workspace, emit: Emit) -> tuple[FoldResult, bytes | None]:
        """The result, and the pickled pipeline."""
        frame, split = workspace.frame, self.split
        facts: dict[str, Any] = {}
        usable = Rows(len(split.train), workspace.context.task, None, workspace.roles(split.train))
        split = replace(split, train=split.train[workspace.registry.inner.splitter.final(usable)])

        def work() -> tuple[Prediction | None, bytes | None]:
            np.random.seed(workspace.context.seed)
            pipeline = workspace.registry.pipeline(self.candidate)
            pipeline.fit(frame.iloc[split.train], workspace.target(split.train))
            if not self.saved:
                return predict(pipeline, frame.iloc[split.test]), None
            steps = unwrap(pipeline)
            facts.update(
                recorded_facts([*dict(steps).values(), *vars(pipeline[-1]).get("rules_", ())])
            )
            facts.update(removals(steps))
            rows, positive = frame.iloc[split.train], workspace.context.positive
            facts["view"], _ = attempt("the view", lambda: model_view(pipeline, rows, positive))
            prediction = predict(pipeline, frame.iloc[split.test]) if len(split.test) else None
            return prediction, pickled(pipeline)

        made, trace = attempt("the refit" if self.saved else "the fit", work)
        prediction, model = made or (None, None)
        return scored(
            workspace, self.candidate.id, split, prediction, replace(trace, facts=facts)
        ), model
