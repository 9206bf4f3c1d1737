"""From a table and formulas to fitted, checked models."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from runner.diagnosis.estimates import ERRORS
from runner.diagnosis.model import Inference, Model, explain
from runner.diagnosis.rows import complete_rows, describe_gaps, with_references
from runner.errors import ConfigError, nearest
from runner.spec import Roles
from runner.stats.regression.families import PositiveRule, responses
from runner.stats.regression.formula import Formula, parse
from runner.stats.regression.matrix import build_design, log_jacobian, response_values
from runner.verdict import Verdict, urgency


@dataclass(frozen=True)
class Request:
    formulas: Sequence[str] = (".",)
    target: str | None = None
    predictors: Sequence[str] = ()
    """What `.` stands for."""
    family: str = "auto"
    link: str | None = None
    errors: str = "auto"
    cluster: str | None = None
    level: float = 0.95
    references: Sequence[str] = ()
    group: str | None = None
    slopes: Sequence[str] = ()
    roles: Roles = Roles()
    log_jacobian: Callable[[np.ndarray], float] | None = None
    """Of a transform that the target has already been through."""
    without_target: int = 0
    """Rows that the reader has already dropped for a gap in the target."""


def diagnose(frame: pd.DataFrame, request: Request, positive: PositiveRule) -> list[Model]:
    """A model for each formula, or for each class of its response. The index numbers the rows."""
    _check(request, list(frame))
    dot = [name for name in request.predictors if name != request.cluster]
    formulas = [
        parse(
            text,
            list(frame),
            target=request.target,
            dot=dot,
            group=request.group,
            slopes=request.slopes,
        )
        for text in request.formulas
    ]
    inferences = [_inference(request, formula) for formula in formulas]
    weight = request.roles.weight
    needed = [name for formula in formulas for name in formula.needs]
    needed += filter(None, [weight, *(inference.cluster for inference in inferences)])
    rows, gaps = complete_rows(frame, needed, weight)
    rows = with_references(rows, request.references)
    weights = rows[weight].to_numpy(float) if weight else np.ones(len(rows))
    models = []
    for formula, inference in zip(formulas, inferences, strict=True):
        values = response_values(formula, rows)
        found = responses(values, request.family, request.link, positive, bool(weight))
        design = build_design(formula, rows, weights)
        jacobian = _log_jacobian(request, formula, rows) if found[0].has_dispersion else 0
        models += [explain(design, response, inference, jacobian) for response in found]
    given = len(frame) + request.without_target
    gaps |= {str(request.target): request.without_target} if request.without_target else {}
    for model in models:
        model.statistics["rows_dropped"] = given - len(rows)
        if len(rows) < given:
            model.verdicts.insert(0, _dropped(given, len(rows), gaps))
        model.verdicts.sort(key=urgency)
    return models


def _check(request: Request, columns: list[str]) -> None:
    if request.errors not in ERRORS:
        remedy = f"Choose from: {', '.join(ERRORS)}. For clustered errors, set cluster=COLUMN."
        raise ConfigError(f"errors={request.errors} is not known.", remedy)
    if request.cluster and request.errors not in ("auto", "robust"):
        raise ConfigError(f"cluster= does not go with errors={request.errors}.", "Give only one.")
    if not isinstance(request.level, float) or not 0 < request.level < 1:
        raise ConfigError(f"level={request.level} must lie between 0 and 1.", "Try level=0.95.")
    if request.slopes and not request.group:
        raise ConfigError("mixed.slopes needs groups.", "Set mixed.group=COLUMN.")
    named = [("cluster", request.cluster), ("mixed.group", request.group)]
    for key, name in named + [("mixed.slopes", name) for name in request.slopes]:
        if name is not None and name not in columns:
            raise ConfigError(
                f'{key} names "{name}", which is not a column.', nearest(name, columns)
            )


def _inference(request: Request, formula: Formula) -> Inference:
    """Rows of a declared group are not independent, so by default they are a cluster."""
    declared = request.roles.group if request.errors == "auto" and not formula.group else None
    cluster = request.cluster or declared
    errors = {"auto": "classical", "robust": "hc3"}.get(request.errors, request.errors)
    return Inference("clustered" if cluster else errors, cluster, request.level, request.roles)


def _log_jacobian(request: Request, formula: Formula, rows: pd.DataFrame) -> float:
    total = log_jacobian(formula, rows)
    if request.log_jacobian and formula.sources(formula.response) == (request.target,):
        total += request.log_jacobian(rows[request.target].to_numpy())
    return total


def _dropped(given: int, used: int, gaps: dict[str, int]) -> Verdict:
    cause = f"gaps in {describe_gaps(gaps)}" if gaps else "a weight of 0"
    finding = f"{given - used:,} of {given:,} rows were dropped for {cause}."
    if used >= 0.95 * given:
        return Verdict("note", "Dropped rows", finding)
    step = "The rows that remain may not be typical. Leave out the columns with most gaps."
    return Verdict("warning", "Dropped rows", finding, step)
