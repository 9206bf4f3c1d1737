"""A candidate's whole pipeline in words, whichever of its steps were swept."""

from collections.abc import Iterator
from typing import Any

from runner.data import names
from runner.formatting import format_value, setting_text
from runner.object_nodes import arguments_of, is_instance, members, object_text
from runner.reports.figures import leading, shorten
from runner.reports.page import StepText
from runner.reports.sweep.findings import Findings
from runner.spec import COLUMN_SET, Candidate, Step
from runner.steps.pipeline.default_steps import with_default_steps

_ROLES = {
    COLUMN_SET: "Columns",
    "filter": "Column filter",
    "features": "Features",
    "imputer": "Missing values",
    "scaler": "Scaling",
    "reducer": "Reduction",
    "encoder": "Categories",
    "resampling": "Balancing",
    "selector": "Selection",
    "target_transform": "Target transform",
}
_HOUSEKEEPING = {"n_jobs", "verbose", "verbosity", "deterministic", "force_col_wise", "max_iter"}
"""Parameters that the short form leaves out, unless they were swept."""
_SHORT, _FULL = 240, 1000


def pipeline_of(found: Findings, candidate: Candidate, full: bool) -> list[StepText]:
    """Of a blend, its members. Unless `full`, parameters at their defaults are left out."""
    if candidate.members:
        return list(_blend(found, candidate, full))
    return [_described(step, candidate, full) for step in _steps(found, candidate)]


def _steps(found: Findings, candidate: Candidate) -> list[Step]:
    """With those that dates and text get unasked."""
    if candidate.takes_raw:
        return list(candidate.steps)
    data, sets = found.manifest["data"], candidate.of(COLUMN_SET)
    predictors = set(data["predictors"])
    for key, given in (item for step in sets for item in step.params.items()):
        named = {names.find(name, data["reading"]["columns"], key) for name in given}
        predictors = predictors - named if key == "drop" else predictors & named
    kinds = {data["columns"][name] for name in predictors}
    return [*sets, *with_default_steps(candidate.steps[len(sets) :], kinds)]


def _described(step: Step, candidate: Candidate, full: bool) -> StepText:
    usual = {*step.defaulted, *_HOUSEKEEPING}
    shown = {
        name: value
        for name, value in arguments_of({**step.params, "columns": step.columns}).items()
        if f"{step.group}.{name}" in candidate.settings
        or (value is not None and (full or (name not in usual and value != step.name)))
    }
    name, about = step.name, step.meta.about
    if step.group == COLUMN_SET:
        name, about, shown = "a set of columns", "", dict(step.params)
    width = _FULL if full else _SHORT
    text = leading([f"{key}={shorten(_value(item), width)}" for key, item in shown.items()], width)
    role = _ROLES.get(step.group, step.group.capitalize())
    return StepText(role, name, text, about)


def _value(value: Any) -> str:
    """An object's parts are written out, where a table's cell would drop the innermost."""
    if parts := members(value):
        return f"[{', '.join(map(_value, parts.values()))}]"
    if is_instance(value):
        inside = ", ".join(f"{key}={_value(item)}" for key, item in arguments_of(value).items())
        return f"{object_text(value).partition('(')[0]}({inside})"
    return setting_text(value)


def _blend(found: Findings, blend: Candidate, full: bool) -> Iterator[StepText]:
    for member, weight in zip(blend.members, blend.model.params["weights"], strict=True):
        steps = _steps(found, member.without_threshold)
        others = ", ".join(str(step) for step in steps if step.group != "model")
        yield StepText(
            "Member",
            f"{format_value(100 * weight, 3)}% {member.model.name}",
            _described(member.model, member, full).parameters,
            f"{member.id}, with {others}" if others else member.id,
        )
    if (threshold := blend.model.params["threshold"]) is not None:
        yield StepText("Threshold", format_value(threshold), "", "On the blend's probability.")
