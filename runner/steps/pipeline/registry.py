"""The registry: from a candidate's steps to estimators, and from those to its pipeline.

The engine and the saved model are both built from the same `Recipe`, so neither has any logic of
its own for a step.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from sklearn.base import clone

from runner.errors import ConfigError
from runner.spec import COLUMN_SET, Candidate, digest
from runner.steps.pipeline.blend import Blend
from runner.steps.pipeline.default_steps import with_default_steps
from runner.steps.pipeline.frames import ReadColumns
from runner.steps.pipeline.inputs import inputs_of, own_predictors
from runner.steps.pipeline.objects import RawStep
from runner.steps.pipeline.recipe import Context, PipelineStage, Recipe
from runner.steps.pipeline.stages import StageBuilder
from runner.steps.pipeline.wrappers import TargetScale, TransformedTarget, WithRules
from runner.steps.protocol import TableSampler
from runner.validation.folds import InnerFolds, role_columns

if TYPE_CHECKING:
    from imblearn.pipeline import Pipeline


class Registry:
    def __init__(self, context: Context) -> None:
        self.context, self._builder = context, StageBuilder(context)

    @property
    def inner(self) -> InnerFolds:
        return self._builder.inner

    def reader(self, candidate: Candidate | None = None) -> ReadColumns:
        """Of every column that any candidate reads; or of those that one does."""
        context = self.context
        kinds, raw, everything = context.kinds, context.raw, tuple[str, ...]()
        if candidate is not None:
            own, raw = inputs_of(candidate, kinds, context.reading)
            if len(own) < len(kinds):
                kinds, everything = {name: kinds[name] for name in own}, tuple(kinds)
        reader = ReadColumns(kinds, context.roles, context.reading, context.copies, raw, everything)
        if candidate is not None and candidate.takes_raw and context.layout:
            each = (self._given_to(c) for c in candidate.members or [candidate] if c.takes_raw)
            reader.layout = context.layout.only({name: None for own in each for name in own})
        return reader

    def _given_to(self, candidate: Candidate) -> tuple[str, ...]:
        """The columns that its Pipeline gets. A set that only drops some leaves the unused ones."""
        context = self.context
        given = tuple(context.layout.labels if context.layout else ())
        for step in candidate.of(COLUMN_SET):
            given = tuple(own_predictors(step, given, context.reading))
        return given

    def recipe(self, candidate: Candidate) -> Recipe:
        if candidate.members:
            raise ConfigError(
                f"{candidate.id} is a blend, whose members each have steps of their own.",
                f"Choose one of them, as in --candidate {candidate.main.id}.",
            )
        stages = [self._builder.stages(step)[0] for step in candidate.of(COLUMN_SET)]
        steps, encoded = candidate.steps[len(stages) :], False
        if candidate.takes_raw:
            given = self._given_to(candidate)
            stages = [PipelineStage(candidate.model, "input", RawStep(None, given), digest(given))]
        for step in (
            steps if candidate.takes_raw else with_default_steps(steps, self._kinds_for(candidate))
        ):
            stages += self._builder.stages(step, encoded)
            encoded |= step.group == "encoder"
        at = max(index for index, stage in enumerate(stages) if stage.step.group == "model")
        scales = [stage for stage in stages[at:] if stage.step.group == "target_transform"]
        rules = [stage for stage in stages[at + 1 :] if stage not in scales]
        return Recipe(candidate, (*scales, *stages[:at]), stages[at], tuple(rules))

    def pipeline(self, candidate: Candidate) -> Pipeline:
        """The candidate as a plain pipeline: raw columns in, the user's labels out."""
        from imblearn.pipeline import Pipeline  # slow to import, and a sweep may never need it

        reader = self.reader(candidate)
        compared = reader.all_predictors if reader.copies else ()
        first = "columns", reader.keeping_only([*role_columns(reader.roles), *compared])
        if candidate.members:
            members = [self.pipeline(member.without_threshold)[1:] for member in candidate.members]
            blend = replace(self.blend(candidate), members=members)
            return Pipeline([first, ("model", blend)])
        recipe = self.recipe(candidate)
        seen: Counter[str] = Counter()
        steps = []
        for stage in (*recipe.stages, recipe.model):
            seen[stage.name] += 1
            suffix = f"_{seen[stage.name]}" if seen[stage.name] > 1 else ""
            steps.append((stage.name + suffix, clone(stage.estimator)))
        if recipe.stages and isinstance(recipe.stages[-1].estimator, TableSampler):
            # A pipeline that ends in a sampler can't transform, and `model[:-1]` should.
            steps.insert(-1, ("resampled", "passthrough"))
        if isinstance(steps[0][1], TargetScale):
            steps = [("model", TransformedTarget(Pipeline(steps[1:]), steps[0][1]))]
        if recipe.rules:
            rules = [clone(stage.estimator) for stage in recipe.rules]
            steps = [("model", WithRules(Pipeline(steps), rules, self.inner, self.context.classes))]
        return Pipeline([first, *steps])

    def blend(self, candidate: Candidate) -> Blend:
        """A blend's last step without its members, which can average their predictions."""
        context, params = self.context, candidate.model.params
        weights, threshold = tuple(params["weights"]), params["threshold"]
        return Blend((), weights, context.task, threshold, context.positive, context.class_order)

    @cached_property
    def _kinds(self) -> set[str]:
        return set(self.context.kinds.values())

    def _kinds_for(self, candidate: Candidate) -> set[str]:
        """The kinds of its predictors. What is derived from a date may be one too."""
        if not (self.context.raw or candidate.of(COLUMN_SET)):
            return self._kinds
        reader = self.reader(candidate)
        dates = {reader.reading.columns[name].type for name in reader.raw} & {"date"}
        return dates | set(reader.kinds.values())
