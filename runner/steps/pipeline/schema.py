"""Follow a pipeline's column names from step to step without fitting, to catch mistakes early.

Some names depend on the rows, such as a category's indicators. They are held by their beginning
with a `*`. After a user's own class nothing is known, so later names are checked when fitting.
"""

from collections.abc import Mapping

from runner.data.reading import ColumnRule
from runner.errors import ConfigError, RunnerError, nearest
from runner.steps.pipeline.added_columns import AddColumns
from runner.steps.pipeline.columns import ColumnStep, ColumnWrapper
from runner.steps.pipeline.outputs import foreseen
from runner.steps.pipeline.recipe import Context, PipelineStage, Recipe
from runner.steps.preprocessing.base import FrameTransformer
from runner.steps.table import NUMBER_KINDS


def check_columns(recipe: Recipe, context: Context) -> None:
    """Raise on a wrong column name or kind."""
    stages = [stage for stage in recipe.stages if isinstance(stage.estimator, ColumnWrapper)]
    while stages and not _depends_on_names(stages[-1]):
        stages.pop()
    kinds, rewritten = dict(context.kinds), False
    for stage in stages:
        step = stage.estimator
        try:
            if isinstance(step, AddColumns):
                kinds |= step.foreseen(stage.step, kinds, context.reading, rewritten)
                continue
            rewritten |= stage.step.group != "filter"
            taken = {
                name: kinds.get(name, step.kinds[0]) for name in _chosen(stage, kinds, context)
            }
            if isinstance(step, ColumnStep):
                kinds = foreseen(step.transformer, kinds, taken, step.into)
        except RunnerError as error:
            raise ConfigError(f"{stage.step}: {error}") from error


def _depends_on_names(stage: PipelineStage) -> bool:
    transformer = stage.estimator.transformer
    return stage.step.columns is not None or isinstance(transformer, FrameTransformer)


def _chosen(stage: PipelineStage, kinds: Mapping[str, str], context: Context) -> list[str]:
    step, key = stage.estimator, f"{stage.step.group}.columns"
    selection, takes = step.selection, {*step.kinds}
    if stage.step.meta.categories:  # an imputer is two stages, which share its columns
        takes |= {*NUMBER_KINDS, "categorical"}
    open_ended = [name for name in kinds if name.endswith("*")]
    found = dict(kinds)
    for name in (*(selection.names or ()), *selection.exclude):
        if name not in kinds:
            begun = [kinds[start] for start in open_ended if name.startswith(start[:-1])]
            if not begun:
                raise _absent(key, name, kinds.keys() - open_ended, context)
            found[name] = next((kind for kind in begun if kind in takes), step.kinds[0])
        if found[name] not in takes and selection.holds(name, name, found[name]):
            raise ConfigError(
                f'{key} names "{name}", which is {found[name]} here; the step takes '
                f"{' or '.join(sorted(takes))} columns.",
                "Leave it out, change the order of steps, or change its kind with dataset.types.",
            )
    held = selection.among((name, name, kind) for name, kind in found.items())
    if selection.matches is not None and not (held or open_ended or selection.optional):
        raise ConfigError(
            f'{key}: no predictor matches "{selection.matches}".',
            "Correct the pattern, or add optional: true beside it.",
        )
    asked = selection.kinds
    never = asked and (
        takes.isdisjoint(asked) or (asked == ("encoded",) and not (held or open_ended))
    )
    if never and not selection.optional:
        raise ConfigError(
            f"{key}: the step gets no {' or '.join(asked or ())} column here.",
            "Choose another kind, or change the order of steps.",
        )
    if selection.kinds == ("text",) and not held:
        texts = [name for name, rule in _left_out(context).items() if rule.type == "text"]
        if texts:
            raise _absent(f"{key}=text", texts[0], set(), context)
    return [name for name in held if found[name] in step.kinds]


def _left_out(context: Context) -> dict[str, ColumnRule]:
    """The columns that the reader judged unusable, each with its rule."""
    rules = context.reading.columns.items()
    return {name: rule for name, rule in rules if rule.left_out and name not in context.kinds}


def _absent(key: str, name: str, known: set[str], context: Context) -> ConfigError:
    if rule := _left_out(context).get(name):
        return ConfigError(
            f'{key} asks for "{name}", which was left out ({rule.left_out}).',
            f"To use it, add 'dataset.types=[{{column:{name},type:{rule.type}}}]'.",
        )
    why = "an earlier step has replaced" if name in context.kinds else "is not a predictor"
    return ConfigError(f'{key} names "{name}", which {why}.', nearest(name, sorted(known)))
