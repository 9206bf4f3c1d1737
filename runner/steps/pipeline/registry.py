"""The registry: from a candidate's steps to estimators, and from those to its pipeline.

The engine and the saved model are both built from the same `Recipe`, so neither has any logic of
its own for a step.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sklearn.base import clone

from runner.boosters import own_names
from runner.data.given import GivenLayout
from runner.data.reading import Reading
from runner.errors import ConfigError, RunnerError
from runner.importing import instantiate
from runner.metrics.given import wants_decisions
from runner.option import Meta, Option
from runner.spec import COLUMN_SET, Candidate, Roles, Step, digest
from runner.steps.base import check_with_parts, nodes_in
from runner.steps.models.defaults import with_our_defaults
from runner.steps.pipeline.added_columns import AddColumns
from runner.steps.pipeline.blend import Blend
from runner.steps.pipeline.clusterer import Clusterer
from runner.steps.pipeline.columns import ColumnStep, DropRows
from runner.steps.pipeline.default_steps import with_default_steps
from runner.steps.pipeline.frames import ReadColumns
from runner.steps.pipeline.inputs import KeepColumns, inputs_of, own_predictors
from runner.steps.pipeline.model import Model
from runner.steps.pipeline.object_stages import taken_apart
from runner.steps.pipeline.objects import ObjectModel, RawStep
from runner.steps.pipeline.selection import parse_selection, usual_kinds
from runner.steps.pipeline.wrappers import TargetScale, TransformedTarget, WithRules
from runner.steps.preprocessing.derived import RowWise
from runner.steps.preprocessing.fill import FillCategories, with_quick_median
from runner.steps.protocol import TableSampler
from runner.steps.table import ENCODED_FROM, KINDS
from runner.tasks import TASKS, Task
from runner.validation.copies import CopyRule
from runner.validation.folds import InnerFolds, make_splitter

if TYPE_CHECKING:
    from imblearn.pipeline import Pipeline

EVERYTHING = frozenset([*KINDS, ENCODED_FROM, "target", "rows"])

_UNSUPERVISED = ("imputer", "transform", "scaler")


@dataclass(frozen=True, eq=False)
class Context:
    """What the steps may know about a run. It holds no rows."""

    task: Task
    kinds: Mapping[str, str]
    """The predictors."""
    reading: Reading
    validation: Option
    metric: Option
    roles: Roles = Roles()
    classes: tuple[Any, ...] = ()
    positive: int | None = None
    """The positive class's position in `classes`."""
    class_order: tuple[int, ...] = ()
    """The positions in `classes`, in the order in which estimators get them."""
    seed: int = 0
    costs: Mapping[str, float | None] = field(default_factory=dict)
    copies: CopyRule | None = None
    raw: tuple[str, ...] = ()
    """The columns that any candidate derives others from."""
    layout: GivenLayout | None = None
    """Of the columns as they were given, if some model takes those."""


@dataclass(frozen=True, eq=False)
class PipelineStage:
    """An unfitted estimator, with the parts of a table that it reads and those it may change."""

    step: Step
    name: str
    estimator: Any
    key: str
    reads: frozenset[str] = EVERYTHING
    writes: frozenset[str] = EVERYTHING


@dataclass(frozen=True, eq=False)
class Recipe:
    candidate: Candidate
    stages: tuple[PipelineStage, ...]
    """Before the model: the target's transform if there is one, then transformers and samplers."""
    model: PipelineStage
    rules: tuple[PipelineStage, ...]

    @property
    def needs_inner_folds(self) -> bool:
        return InnerFolds.needed_by(rule.estimator for rule in self.rules)


class Registry:
    def __init__(self, context: Context) -> None:
        self.context = context
        self._built: dict[tuple[str, bool], list[PipelineStage]] = {}

    @cached_property
    def inner(self) -> InnerFolds:
        context = self.context
        splitter = make_splitter(context.validation)
        return InnerFolds(splitter, context.task, context.seed, context.class_order)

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
        stages = [self._set_stage(step) for step in candidate.of(COLUMN_SET)]
        steps, encoded = candidate.steps[len(stages) :], False
        if candidate.takes_raw:
            given = self._given_to(candidate)
            stages = [PipelineStage(candidate.model, "input", RawStep(None, given), digest(given))]
        for step in (
            steps if candidate.takes_raw else with_default_steps(steps, self._kinds_for(candidate))
        ):
            if (step.key, encoded) not in self._built:
                self._built[step.key, encoded] = self._stages(step, encoded)
            stages += self._built[step.key, encoded]
            encoded |= step.group == "encoder"
        at = max(index for index, stage in enumerate(stages) if stage.step.group == "model")
        scales = [stage for stage in stages[at:] if stage.step.group == "target_transform"]
        rules = [stage for stage in stages[at + 1 :] if stage not in scales]
        return Recipe(candidate, (*scales, *stages[:at]), stages[at], tuple(rules))

    def pipeline(self, candidate: Candidate) -> Pipeline:
        """The candidate as a plain pipeline: raw columns in, the user's labels out."""
        from imblearn.pipeline import Pipeline  # slow to import, and a sweep may never need it

        if candidate.members:
            members = [self.pipeline(member.without_threshold)[1:] for member in candidate.members]
            blend = replace(self.blend(candidate), members=members)
            return Pipeline([("columns", self.reader(candidate)), ("model", blend)])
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
        return Pipeline([("columns", self.reader(candidate)), *steps])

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

    def _set_stage(self, step: Step) -> PipelineStage:
        if (step.key, False) not in self._built:
            context, parts = self.context, frozenset(KINDS)
            own = own_predictors(step, context.kinds, context.reading)
            keep = KeepColumns({name: context.kinds[name] for name in own})
            self._built[step.key, False] = [
                PipelineStage(step, "column_set", keep, step.key, parts, parts)
            ]
        return self._built[step.key, False][0]

    def _make(self, step: Step, **changed: Any) -> Any:
        given = {name: getattr(self.context, name) for name in step.meta.inject}
        if "metric" in given:
            given["metric"] = self.context.metric.node
        node = with_our_defaults({**step.node, **changed}, step.meta.models, step.meta.as_given)
        made = instantiate(node, seed=self.context.seed, **given)
        try:
            check_with_parts(made)
        except RunnerError as error:
            raise ConfigError(f"{step}: {error}") from error
        return made

    def _order_for(self, step: Step) -> tuple[Any, ...]:
        """Under any order, a booster weighs the class that comes last as the positive one."""
        context, order = self.context, self.context.class_order
        if step.meta.as_given:
            return tuple(context.classes[position] for position in sorted(order))
        if any("scale_pos_weight" in node for node in nodes_in(step.node)):
            order = tuple(sorted(order, key=lambda position: position == context.positive))
        return tuple(context.classes[position] for position in order)

    def _inner_for(self, step: Step) -> InnerFolds | None:
        return self.inner if step.meta.inner_folds else None

    def _stages(self, step: Step, encoded: bool) -> list[PipelineStage]:
        context = self.context
        if step.group == "imputer" and step.meta.categories:
            return self._imputer(step, encoded)
        if step.group == "model" and (step.meta.as_given or step.meta.input == "raw"):
            return self._object_stages(step)
        if step.group == "model":
            last = Clusterer if TASKS[context.task].finds_clusters else Model
            made, inner, order = self._make(step), self._inner_for(step), self._order_for(step)
            estimator = last(made, context.task, context.classes, step.meta, inner, order)
        elif step.group == "resampling":
            from runner.steps.sampling import Resample

            given = step.meta.input or "array"
            estimator = Resample(self._make(step), given, step.meta, self._order_for(step))
        elif step.group == "target_transform":
            scale, target = TargetScale(self._make(step)), frozenset(["target"])
            return [PipelineStage(step, step.group, scale, step.key, target, target)]
        elif step.group in ("calibration", "threshold"):
            estimator = self._make(step)
        else:
            return self._column_stages(step, usual_kinds(step, encoded))
        return [PipelineStage(step, step.group, estimator, step.key)]

    def _object_stages(self, step: Step) -> list[PipelineStage]:
        context = self.context
        front, own, made = taken_apart(step, self._make(step))
        given = made, context.task, context.classes, step.meta, None, self._order_for(step)
        model: Model = Clusterer(*given)
        if not TASKS[context.task].finds_clusters:
            model = ObjectModel(
                *given, bool(own_names(own.target)), wants_decisions(context.metric)
            )
        return [
            *(PipelineStage(step, f"model.{name}", each, key) for name, key, each in front),
            PipelineStage(own, "model", model, step.key),
        ]

    def _imputer(self, step: Step, encoded: bool) -> list[PipelineStage]:
        """Categories and numbers are filled apart, so that each chain is shared on its own."""
        fill = step.params.get("fill_value")
        named = isinstance(fill, str)
        level = (fill if named else "missing") if step.meta.categories == "constant" else None
        indicate = step.params.get("add_indicator", False)
        categories = Step(
            "imputer",
            step.name,
            "runner.preprocessing.FillCategories",
            {"level": level, "add_indicator": indicate},
            step.columns,
            Meta(input="table", categories=step.meta.categories),
        )
        numbers = self._make(step, fill_value=0) if named else self._make(step)
        numbers, filler = with_quick_median(numbers), FillCategories(level, indicate)
        return [
            self._column_stage(categories, "imputer_categories", filler, ("categorical",)),
            self._column_stage(step, "imputer", numbers, usual_kinds(step, encoded)),
        ]

    def _column_stages(self, step: Step, kinds: tuple[str, ...]) -> list[PipelineStage]:
        """Rows are dropped in a stage of their own, which a pipeline runs only while fitting."""
        transformer = self._make(step)
        if isinstance(transformer, RowWise):
            parts = frozenset(KINDS)
            adder = AddColumns(transformer, kinds)
            return [PipelineStage(step, step.group, adder, step.key, parts, parts)]
        stage = self._column_stage(step, step.group, transformer, kinds)
        if not getattr(transformer, "drops_rows", not hasattr(transformer, "transform")):
            return [stage]
        if not hasattr(transformer, "fit_predict"):
            raise ConfigError(f"{step} is no transformer: {step.target} has no transform method.")
        classifies = self.context.task == "classification"
        dropper = DropRows(**stage.estimator.get_params(deep=False) | {"supervised": classifies})
        name = f"{step.group}_rows"
        rows = PipelineStage(step, name, dropper, digest(stage.key, "rows"))
        return [stage, rows] if hasattr(transformer, "get_support") else [rows]

    def _column_stage(
        self, step: Step, name: str, transformer: Any, kinds: tuple[str, ...]
    ) -> PipelineStage:
        meta, rules = step.meta, self.context.reading.columns
        unused = (name for name in meta.reads if name in rules and rules[name].left_out)
        beside = tuple(unused) if step.columns is None else ()
        into = meta.into or ("encoded" if kinds == ("categorical",) else "numeric")
        supervised = step.group not in _UNSUPERVISED if meta.supervised is None else meta.supervised
        estimator = ColumnStep(
            transformer,
            kinds,
            parse_selection(step.columns, f"{step.group}.columns"),
            meta.input or "frame",
            into,
            supervised,
            self._inner_for(step),
            self._order_for(step),
            tuple(rules if beside else self.context.kinds) if meta.as_given or beside else (),
            beside,
        )
        names_columns = getattr(transformer, "names_columns", False)
        reads = frozenset(KINDS if names_columns else kinds)
        if supervised:
            reads |= {"target"}
        outputs = {into, "encoded", ENCODED_FROM} if into == "encoded" else {into}
        # A frame can come back with columns of any kind, and a sparse matrix counts as encoded.
        anything = estimator.input == "frame"
        writes = EVERYTHING - {"target", "rows"} if anything else frozenset([*kinds, *outputs])
        return PipelineStage(step, name, estimator, digest(step.key, kinds), reads, writes)
