"""Follow a pipeline's column names from step to step without fitting, to catch mistakes early.

Some names depend on the rows, such as a category's indicators. They are held by their beginning
with a `*`. After a user's own class nothing is known, so later names are checked when fitting.
"""

from collections.abc import Mapping, Sequence

from runner.data.reading import ColumnRule
from runner.errors import ConfigError, RunnerError, nearest
from runner.steps.pipeline.columns import ColumnWrapper, DropRows
from runner.steps.pipeline.registry import Context, PipelineStage, Recipe
from runner.steps.preprocessing.base import FrameTransformer, Preprocessor
from runner.steps.table import NUMBER_KINDS

_SAME_COLUMNS = ("filter", "imputer", "outliers", "transform", "scaler", "selector")


def check_columns(recipe: Recipe, context: Context) -> None:
    """Raise on a wrong column name or kind, and on a parameter of ours that can't be right."""
    stages = [stage for stage in recipe.stages if isinstance(stage.estimator, ColumnWrapper)]
    naming = [
        at + 1
        for at, stage in enumerate(stages)
        if stage.step.columns is not None
        or isinstance(stage.estimator.transformer, FrameTransformer)
    ]
    kinds = dict(context.kinds)
    for at, stage in enumerate(stages):
        try:
            if isinstance(stage.estimator.transformer, Preprocessor):
                stage.estimator.transformer.check()
            if naming and at < naming[-1]:
                kinds = _after(stage, kinds, _chosen(stage, kinds, context))
        except RunnerError as error:
            raise ConfigError(f"{stage.step}: {error}") from error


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
        for name in (name for name, rule in _left_out(context).items() if rule.type == "text"):
            raise _absent(f"{key}=text", name, set(), context)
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


def _after(stage: PipelineStage, kinds: dict[str, str], chosen: Sequence[str]) -> dict[str, str]:
    step, transformer = stage.estimator, stage.estimator.transformer
    if isinstance(step, DropRows) or hasattr(transformer, "get_support"):
        return kinds
    if not type(transformer).__module__.startswith(("sklearn.", "runner.")):
        return {"*": step.into}
    if stage.step.group in _SAME_COLUMNS or step.into == "categorical":
        flagged = getattr(transformer, "add_indicator", False)
        return kinds | ({"missingindicator_*": step.into} if flagged else {})
    rest = dict(kinds)
    taken = {name: rest.pop(name, step.kinds[0]) for name in chosen}
    if isinstance(transformer, FrameTransformer):
        if transformer.names_columns and any(name.endswith("*") for name in kinds):
            return {"*": step.into}
        taken |= {name: rest.pop(name) for name in transformer.needs(list(kinds)) if name in rest}
        made = transformer.makes(taken, chosen) if taken else {}
    elif stage.step.group == "reducer":
        made = {f"{type(transformer).__name__.lower()}*": step.into}
    else:
        made = {name + end: step.into for name in chosen for end in ("", "_*", "^*", "**")}
    # What is made from names that are known only by their beginning begins the same way.
    vague = {name: step.into for name in chosen if name.endswith("*")}
    return rest | made | vague
