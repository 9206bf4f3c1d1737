"""Choose how a saved model is explained: exactly where that can be done, and else by sampling."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from runner.errors import RunnerError
from runner.predicting.reasons.effects import ColumnEffects, Explain, NotExact, output_of
from runner.predicting.reasons.exact import ExactEffects
from runner.predicting.reasons.sampled import SampledEffects
from runner.predicting.reasons.shared import SharedEffects
from runner.spec import Prediction
from runner.steps.pipeline.blend import Blend
from runner.steps.pipeline.model import Model
from runner.steps.pipeline.wrappers import TransformedTarget, WithRules, apply_rules, unwrap
from runner.steps.table import FeatureTable

_EFFORT_WITHIN_A_GROUP = 0.25


@dataclass(eq=False)
class ReasonsPlan:
    """Pipelines here come after the model's first step, which has read `table`, a few rows."""

    table: FeatureTable
    background: Callable[[int | None, int], FeatureTable]
    """Up to so many rows of training values, shuffled by a seed."""
    seed: int
    refused: dict[int, str] = field(default_factory=dict)
    """By the `id` of a pipeline, why it is sampled. A failed check adds to it."""
    parts: list[ExactEffects | SampledEffects | SharedEffects] = field(default_factory=list)

    def explainer(self, pipeline: Any, weight: float = 1.0) -> Explain:
        """It raises `NotExact` for rows that fail the check. Then ask for a new one.

        A blend's member is sampled in proportion to its `weight`. Its errors count by that weight,
        so the blend's are no larger than those of one model with all the walks.
        """
        if id(pipeline) not in self.refused:
            try:
                return self._watched(self._exact(pipeline), pipeline)
            except NotExact as why:
                self.refused[id(pipeline)] = str(why)
        if getattr(getattr(unwrap(pipeline)[-1][1], "estimator_", None), "reads_windows", False):
            raise RunnerError(
                "this model reads earlier rows too, so a row has no reasons of its own."
            )
        self.parts.append(self._sampled(pipeline, range(len(self.table.inputs)), weight))
        return self.parts[-1]

    def _sampled(self, pipeline: Any, moving: Sequence[int], effort: float) -> SampledEffects:
        seed = self.seed + len(self.parts)  # so that the members' errors don't add up
        return SampledEffects(pipeline, moving, self.background, seed, effort)

    def _watched(self, explain: Explain, pipeline: Any) -> Explain:
        def watched(table: FeatureTable, wanted: np.ndarray) -> ColumnEffects:
            try:
                return explain(table, wanted)
            except NotExact as why:
                if why.args:  # Only the innermost pipeline is to blame.
                    self.refused[id(pipeline)] = str(why)
                raise NotExact from why

        return watched

    def _exact(self, pipeline: Any) -> Explain:
        last = pipeline.steps[-1][1]
        if isinstance(last, Model) and last.meta.input == "raw":
            raise NotExact("a Pipeline may mix its columns in any way")
        if isinstance(last, Model):
            exact = ExactEffects(pipeline, self.table, lambda: self.background(None, self.seed))
            samplers = [self._sampled(pipeline, g, _EFFORT_WITHIN_A_GROUP) for g in exact.groups]
            self.parts.append(SharedEffects(exact, samplers) if samplers else exact)
            return self.parts[-1]
        if isinstance(last, TransformedTarget):
            inner = self._exact(last.pipeline_)
            return lambda *rows: inner(*rows).then(lambda x: last.scale_.back(Prediction(x)).values)
        if isinstance(last, WithRules):
            return self._with_rules(last)
        if isinstance(last, Blend):
            return self._blend(last)
        raise NotExact("the model is neither linear nor made of trees")

    def _blend(self, step: Blend) -> Explain:
        """The effects of a mean are the mean of the effects, once all are on the output's scale."""
        shares = np.divide(step.weights, sum(step.weights))
        members = list(map(self.explainer, step.members_, shares))
        mean = partial(np.average, axis=0, weights=step.weights)

        def explain(table: FeatureTable, wanted: np.ndarray) -> ColumnEffects:
            each = [member(table, wanted).on_output_scale() for member in members]
            values, base = mean([one.values for one in each]), mean([one.base for one in each])
            return ColumnEffects(values, base, carried=any(one.carried for one in each))

        return explain

    def _with_rules(self, step: WithRules) -> Explain:
        """A threshold changes no score."""
        if not any(rule.calibrates for rule in step.rules_):
            return self._exact(step.pipeline_)
        if len(step.classes_) > 2:
            raise NotExact("the calibration mixes the classes")
        inner, shares = self._exact(step.pipeline_), step.pipeline_[-1].gives() == "predict_proba"

        def calibrated(wanted: np.ndarray, own: np.ndarray) -> np.ndarray:
            other = 1 - own if shares else -own
            scores = np.where(wanted[:, None] == [0, 1], own[:, None], other[:, None])
            prediction = apply_rules(step.rules_, Prediction(scores.argmax(axis=1), scores, shares))
            return output_of(prediction, wanted, classifies=True)

        return lambda table, wanted: inner(table, wanted).then(lambda x: calibrated(wanted, x))
