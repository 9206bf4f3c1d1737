"""From one step of a config to the estimators that carry it out."""

from functools import cached_property
from typing import Any

from runner.boosters import own_names
from runner.errors import ConfigError, RunnerError
from runner.importing import instantiate
from runner.metrics.given import wants_decisions
from runner.option import Meta
from runner.spec import COLUMN_SET, Step, digest
from runner.steps.base import check_with_parts, nodes_in
from runner.steps.models.defaults import with_our_defaults
from runner.steps.pipeline.added_columns import AddColumns
from runner.steps.pipeline.clusterer import Clusterer
from runner.steps.pipeline.columns import ColumnStep, DropRows
from runner.steps.pipeline.inputs import KeepColumns, own_predictors
from runner.steps.pipeline.model import Model
from runner.steps.pipeline.object_stages import taken_apart
from runner.steps.pipeline.objects import ObjectModel
from runner.steps.pipeline.recipe import EVERYTHING, Context, PipelineStage
from runner.steps.pipeline.selection import parse_selection, usual_kinds
from runner.steps.pipeline.wrappers import TargetScale
from runner.steps.preprocessing.derived import RowWise
from runner.steps.preprocessing.fill import FillCategories, with_quick_median
from runner.steps.table import ENCODED_FROM, KINDS
from runner.tasks import TASKS
from runner.validation.folds import InnerFolds, make_splitter

_UNSUPERVISED = ("imputer", "transform", "scaler")


class StageBuilder:
    def __init__(self, context: Context) -> None:
        self.context = context
        self._built: dict[tuple[str, bool], list[PipelineStage]] = {}

    @cached_property
    def inner(self) -> InnerFolds:
        context = self.context
        splitter = make_splitter(context.validation)
        return InnerFolds(splitter, context.task, context.seed, context.class_order)

    def stages(self, step: Step, encoded: bool = False) -> list[PipelineStage]:
        """`encoded` is whether an encoder comes before it."""
        if (step.key, encoded) not in self._built:
            self._built[step.key, encoded] = self._stages(step, encoded)
        return self._built[step.key, encoded]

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
        if step.group == COLUMN_SET:
            own, parts = own_predictors(step, context.kinds, context.reading), frozenset(KINDS)
            keep = KeepColumns({name: context.kinds[name] for name in own})
            return [PipelineStage(step, "column_set", keep, step.key, parts, parts)]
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
            numbered, decides = bool(own_names(own.target)), wants_decisions(context.metric)
            model = ObjectModel(*given, numbered, decides, context.ranks_by_decisions)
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
