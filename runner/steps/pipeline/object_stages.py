"""Take a model that was given as an object apart into the stages of a recipe."""

from dataclasses import replace
from typing import Any

from runner.object_nodes import arguments_of, is_instance, members
from runner.spec import Step
from runner.steps.pipeline.objects import RawSampler, RawStep

_PIPELINES = ("sklearn.pipeline.Pipeline", "imblearn.pipeline.Pipeline")


def taken_apart(step: Step, made: Any) -> tuple[list[tuple[str, str, Any]], Step, Any]:
    """The steps before the estimator, each with its name and a key; then the estimator's own
    step, and the estimator. `made` is what `step` makes."""
    *nodes, last = list(members(step.params.get("steps")).values()) or [None]
    is_plain = step.target in _PIPELINES and not step.params.get("transform_input")
    if step.meta.input != "raw" or not is_plain or not is_instance(last):
        return [], step, made
    front = [
        (name, Step("model", name, "", node).key, _wrapped(estimator))
        for (name, estimator), node in zip(made.steps, nodes, strict=False)
        if is_instance(node)
    ]
    own = replace(step, target=last["_target_"], params=arguments_of(last), defaulted=frozenset())
    return front, own, made.steps[-1][1]


def _wrapped(estimator: Any) -> RawSampler | RawStep:
    return RawSampler(estimator) if hasattr(estimator, "fit_resample") else RawStep(estimator)
