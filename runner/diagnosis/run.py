"""From a config to fitted, checked models, on a table or on a run's design."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from runner.config.arguments import Arguments
from runner.config.compose import without_meta
from runner.data import target
from runner.data.dataset import Dataset
from runner.data.settings import DatasetSettings
from runner.diagnosis.advice import Advice
from runner.diagnosis.model import DiagnosedModel, diagnose_model
from runner.diagnosis.response import PositiveRule, responses
from runner.diagnosis.result import Diagnosis
from runner.diagnosis.rows import complete_rows, dropped_rows, with_references
from runner.diagnosis.specification import ALL_COLUMNS, Specification
from runner.diagnosis.timeline import timeline
from runner.errors import ConfigError, RunnerError
from runner.runs import standalone
from runner.runs.folders import as_run
from runner.runs.locate import locate
from runner.runs.run import Run
from runner.stats.regression.formula import Formula
from runner.stats.regression.matrix import build_design, log_jacobian, response_values
from runner.verdict import urgency
from runner.wording import as_list

_KEYS = ("formula", "family", "link", "errors", "lags", "cluster", "reference", "level")


def run_folder(argument: Any) -> Path | None:
    """The folder that an argument names; None for an override or a DataFrame."""
    if isinstance(argument, Run):
        return argument.folder
    is_override = isinstance(argument, str) and re.match(r"[+~]*[\w.]+=|~[\w.]+$", argument)
    return locate(argument) if isinstance(argument, str | Path) and not is_override else None


def run_diagnosis(config: dict[str, Any], arguments: Arguments) -> Diagnosis:
    if config["run"]:
        return _of_run(config, arguments)
    if config["candidate"]:
        raise ConfigError("candidate needs a run.", "Write: runner diagnose RUN --candidate ID")
    formulas = " ".join(map(str, as_list(config["formula"]))) or "."
    uses = [formulas, config["cluster"], config["reference"], *config["mixed"].values()]
    takes_all = ALL_COLUMNS.search(formulas)
    dataset, frame = standalone.read_table(config, arguments, None if takes_all else uses)
    task = config["dataset"]["task"]
    if task == "classification" and dataset.target:
        frame[dataset.target] = frame[dataset.target].astype("category")
    positive = partial(_positive, dataset, config["dataset"]["positive"])
    models = fit_models(frame, _specification(config, dataset, task), positive)
    return Diagnosis.of(models, dataset.reading_notes)


def _of_run(config: dict[str, Any], arguments: Arguments) -> Diagnosis:
    """Also settles the config, so that the saved one names this run, candidate and data."""
    from runner.diagnosis.winning_design import winning_design

    keys = {line.lstrip("+").partition("=")[0] for line in standalone.data_overrides(arguments)}
    if arguments.frame is not None or keys - {"dataset.query"}:
        raise ConfigError(
            "a run has its own data set.", "Give either the run or dataset keys, but for the query."
        )
    run = as_run(config["run"], "diagnose")
    own, query = without_meta(run.config)["dataset"], config["dataset"]["query"]
    query = None if query == own["query"] else query
    config |= {
        "run": str(run.folder.resolve()),
        "candidate": run.candidate(config["candidate"]).id,
        "dataset": {**own, "query": query or own["query"]},
    }
    with run.kept_code():
        design = winning_design(run, config["candidate"], query)
    dataset = design.dataset
    asked = _specification(config, dataset, dataset.task)
    asked = replace(asked, log_jacobian=design.log_jacobian, raw_target=design.raw_target)
    asked = replace(asked, query=query, of_run=True)
    models = fit_models(
        dataset.frame.set_axis(dataset.rows), asked, partial(_positive, dataset, None)
    )
    for model in models:
        model.verdicts.insert(0, design.caveat)
    return Diagnosis.of(models, dataset.notes)


def _specification(config: Mapping[str, Any], dataset: Dataset, task: str | None) -> Specification:
    keys = {key: config[key] for key in _KEYS}
    if task == "regression" and keys["family"] == "auto":
        keys["family"] = "gaussian"
    return Specification(
        **keys,
        group=config["mixed"]["group"],
        slopes=list(map(str, as_list(config["mixed"]["slopes"]))),
        target=dataset.target,
        predictors=[*dataset.predictors, *as_list(dataset.target)],
        roles=dataset.roles,
        without_target=standalone.without_target(dataset),
        query=config["dataset"]["query"],
    )


def _positive(dataset: Dataset, given: Any, values: pd.Series) -> Any:
    """The same class as a sweep would call positive."""
    if values.name == dataset.target and dataset.positive is not None:
        return dataset.positive
    named = None if dataset.target or given is None else str(given)
    options = DatasetSettings(task="classification", positive=named)
    settled = target.settle(values, len(values), options, None, stored=True)
    return values[settled.values == settled.positive].iloc[0]


def fit_models(
    frame: pd.DataFrame, asked: Specification, positive: PositiveRule
) -> list[DiagnosedModel]:
    """A model for each formula, or for each class of its response. The index numbers the rows."""
    asked.check(list(frame))
    formulas, weight = asked.formulas(list(frame)), asked.roles.weight
    needed = [name for formula in formulas for name in formula.needs]
    needed += filter(None, [weight, *(asked.settled(formula).cluster for formula in formulas)])
    rows, missing = complete_rows(frame, needed, weight)
    rows = with_references(rows, asked.reference)
    weights = rows[weight].to_numpy(float) if weight else np.ones(len(rows))
    asked = _with_periods(asked, frame.loc[rows.index, as_list(asked.roles.time)])
    given = len(frame) + asked.without_target
    if asked.without_target:
        missing[str(asked.target)] = asked.without_target
    models = []
    for formula in formulas:
        values = response_values(formula, rows)
        found = responses(values, asked.family, asked.link, positive, bool(weight))
        design = build_design(formula, rows, weights)
        jacobian = _log_jacobian(asked, formula, rows) if found[0].has_dispersion else 0
        for response in found:
            model = diagnose_model(design, response, asked.settled(formula), jacobian)
            scale = _original_name(asked, formula) if jacobian else response.name
            model.statistics.update(aic_scale=scale, rows_dropped=given - len(rows))
            if len(rows) < given:
                advice = Advice(design, response, asked)
                model.verdicts.insert(0, dropped_rows(given, missing, advice))
            model.verdicts.sort(key=urgency)
            models.append(model)
    return models


def _with_periods(asked: Specification, rows: pd.DataFrame) -> Specification:
    """With the timeline for HAC errors; or else knowing whether they can be advised."""
    try:
        periods = timeline(rows, asked.roles, asked.lags)
    except RunnerError:
        if asked.errors == "hac":
            raise
        return replace(asked, has_periods=False)
    return replace(asked, timeline=periods) if asked.errors == "hac" else asked


def _original_name(asked: Specification, formula: Formula) -> str:
    """Of the one column that the response transforms."""
    source = formula.sources(formula.response)[0]
    return asked.raw_target if asked.raw_target and source == asked.target else source


def _log_jacobian(asked: Specification, formula: Formula, rows: pd.DataFrame) -> float:
    total = log_jacobian(formula, rows)
    if asked.log_jacobian and formula.sources(formula.response) == (asked.target,):
        total += asked.log_jacobian(rows[asked.target].to_numpy())
    return total
