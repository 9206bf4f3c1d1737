"""Steps for the columns that the chosen ones would leave in a form that no model can use."""

from collections.abc import Collection, Sequence
from typing import Any

from runner.option import Meta
from runner.spec import Step
from runner.steps.pipeline.selection import usual_kinds


def _step(group: str, name: str, target: str, kind: Any, given: Any = "frame") -> Step:
    meta = Meta(kinds=(kind,), input=given, supervised=False)
    return Step(group, name, f"runner.preprocessing.{target}", {}, meta=meta)


_AS_NUMBERS = {
    "date": _step("features", "dates", "DateParts", "date"),
    "text": _step("features", "tfidf", "Tfidf", "text"),
}
_ONE_HOT = _step("encoder", "onehot", "OneHot", "categorical", "array")


def with_default_steps(chosen: Sequence[Step], kinds: Collection[str]) -> list[Step]:
    """`kinds` are those of the predictors."""
    steps = list(chosen)
    for kind, step in _AS_NUMBERS.items():
        if kind in kinds:
            steps.insert(_after_features(steps, kind), step)
    encoders = [step for step in steps if step.group == "encoder"]
    if encoders and not any(step.meta.native for step in encoders):
        last = max(at for at, step in enumerate(steps) if step.group in ("encoder", "features"))
        # A model would take the codes of a category that is still there for amounts.
        partial = steps[last].columns is not None or steps[last].meta.as_given
        if steps[last].group == "features" or partial:
            steps.insert(last + 1, _ONE_HOT)
    return steps


def _after_features(steps: Sequence[Step], kind: str) -> int:
    """As early as can be, so that the imputer and scaler get the numbers; but after the user's."""
    first = next(at for at, step in enumerate(steps) if step.group not in ("filter", "features"))
    takers = (
        at + 1
        for at, step in enumerate(steps)
        if step.group == "features" and kind in usual_kinds(step, encoded=False)
    )
    return max([first, *takers])
