"""`runner.diagnose`: fit explanatory models, with their inference and checks."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from runner.config.arguments import Arguments, parse_arguments
from runner.config.compose import without_meta
from runner.data import target
from runner.data.dataset import Dataset
from runner.data.settings import DatasetSettings
from runner.diagnosis import question as diagnosis
from runner.diagnosis import tables
from runner.diagnosis.model import Model
from runner.diagnosis.page import diagnosis_page
from runner.errors import ConfigError
from runner.reports.formats import to_latex, to_markdown
from runner.runs import standalone
from runner.runs.run import Run
from runner.wording import as_list


@dataclass(frozen=True, eq=False)
class Diagnosis(standalone.Study):
    """With several models, each table starts with a `model` column that counts from 1."""

    models: Sequence[Model]

    @property
    def fit(self) -> dict[str, Any]:
        """The content of fit.json: the first model's figures, and with several, all in `models`."""
        each = [model.statistics for model in self.models]
        return each[0] | ({"models": each} if len(each) > 1 else {})

    @property
    def coefficients(self) -> pd.DataFrame:
        return self._stacked(lambda model: model.coefficients)

    @property
    def vif(self) -> pd.DataFrame:
        return self._stacked(lambda model: model.vif)

    @property
    def terms(self) -> pd.DataFrame:
        return self._stacked(lambda model: model.terms)

    @property
    def checks(self) -> pd.DataFrame:
        return self._stacked(lambda model: pd.DataFrame(model.verdicts))

    @property
    def influence(self) -> pd.DataFrame:
        return self._stacked(lambda model: model.influence)

    @property
    def random_effects(self) -> pd.DataFrame:
        return self._stacked(lambda model: model.random and tables.random_effects_table(model))

    @property
    def group_effects(self) -> pd.DataFrame:
        return self._stacked(
            lambda model: (
                model.random and model.random.by_group.reset_index(names=model.statistics["group"])
            )
        )

    @property
    def comparison(self) -> pd.DataFrame:
        return tables.side_by_side(self.models)

    def _stacked(self, table_of: Callable[[Model], pd.DataFrame | None]) -> pd.DataFrame:
        parts = {number: table_of(model) for number, model in enumerate(self.models, 1)}
        parts = {number: part for number, part in parts.items() if part is not None}
        if len(self.models) == 1 or not parts:
            return parts.get(1, pd.DataFrame())
        return (
            pd.concat(parts, names=["model"])
            .reset_index(0, allow_duplicates=True)
            .reset_index(drop=True)
        )

    def __repr__(self) -> str:
        return self.comparison.to_string(index=False)


def diagnose(
    *overrides: Any,
    data: Any = None,
    config_dir: str | Path | None = None,
    config_name: str | Path | None = None,
    **keys: Any,
) -> Diagnosis:
    """Explain a column: `diagnose(frame, formula="mpg ~ wt + hp", errors="robust")`.

    A run or its folder as the first argument stands for its winner's design.
    """
    if overrides and (folder := _run_folder(overrides[0])):
        overrides, keys = overrides[1:], {"run": folder, **keys}
    arguments = parse_arguments(overrides, data, keys)
    config = standalone.configure("diagnose", arguments, config_dir, config_name)
    models, notes = _of_run(config, arguments) if config["run"] else _of_table(config, arguments)
    result = Diagnosis(Path(), notes, models)
    saved = standalone.save(config, arguments, _files(result), diagnosis_page(models, notes))
    return replace(result, folder=saved)


def _run_folder(argument: Any) -> Path | None:
    if isinstance(argument, Run):
        return argument.folder
    is_override = isinstance(argument, str) and re.match(r"[+~]*[\w.]+=|~[\w.]+$", argument)
    return Path(argument) if isinstance(argument, str | Path) and not is_override else None


def _of_table(config: dict[str, Any], arguments: Arguments) -> tuple[list[Model], tuple[str, ...]]:
    if config["candidate"]:
        raise ConfigError("candidate needs a run.", "Write: runner diagnose RUN --candidate ID")
    formulas = " ".join(as_list(config["formula"])) or "."
    uses = [formulas, config["cluster"], config["reference"], *config["mixed"].values()]
    takes_all = re.search(r"(?<![\w.])\.(?![\w.])", formulas)
    dataset, frame = standalone.read_table(config, arguments, None if takes_all else uses)
    task, question = config["dataset"]["task"], _question(config, dataset)
    if task == "classification" and dataset.target:
        frame[dataset.target] = frame[dataset.target].astype("category")
    if task == "regression" and question.family == "auto":
        question = replace(question, family="gaussian")
    positive = partial(_positive, dataset, config["dataset"]["positive"])
    return diagnosis.diagnose(frame, question, positive), dataset.reading_notes


def _of_run(config: dict[str, Any], arguments: Arguments) -> tuple[list[Model], tuple[str, ...]]:
    """Also settles the config, so that the saved one names this run, candidate and data."""
    from runner.diagnosis.winning_design import winning_design

    if arguments.frame is not None or standalone.data_overrides(arguments):
        raise ConfigError("a run has its own data set.", "Give either the run or dataset keys.")
    run = Run(config["run"])
    config |= {
        "run": str(run.folder.resolve()),
        "candidate": run.candidate(config["candidate"]).id,
        "dataset": without_meta(run.config)["dataset"],
    }
    design = winning_design(run, config["candidate"])
    dataset = design.dataset
    question = replace(_question(config, dataset), log_jacobian=design.log_jacobian)
    if dataset.task == "regression" and question.family == "auto":
        question = replace(question, family="gaussian")
    frame = dataset.frame.set_axis(dataset.rows)
    models = diagnosis.diagnose(frame, question, partial(_positive, dataset, None))
    for model in models:
        model.verdicts.insert(0, design.caveat)
    return models, dataset.notes


def _question(config: Mapping[str, Any], dataset: Dataset) -> diagnosis.Request:
    formulas, references = as_list(config["formula"]) or ["."], config["reference"]
    if not all(isinstance(formula, str) for formula in formulas):
        raise ConfigError("formula must be text, or a list of texts.", "Try formula='y ~ x + z'.")
    if isinstance(references, dict):
        references = [f"{column}:{level}" for column, level in references.items()]
    return diagnosis.Request(
        formulas=formulas,
        target=dataset.target,
        predictors=[*dataset.predictors, *filter(None, [dataset.target])],
        family=str(config["family"]),
        link=config["link"],
        errors=str(config["errors"]),
        cluster=config["cluster"],
        level=config["level"],
        references=list(map(str, as_list(references))),
        group=config["mixed"]["group"],
        slopes=list(map(str, as_list(config["mixed"]["slopes"]))),
        roles=dataset.roles,
        without_target=standalone.without_target(dataset),
    )


def _positive(dataset: Dataset, given: Any, values: pd.Series) -> Any:
    """The same class as a sweep would call positive."""
    if values.name == dataset.target and dataset.positive is not None:
        return dataset.positive
    named = None if dataset.target or given is None else str(given)
    options = DatasetSettings(task="classification", positive=named)
    settled = target.settle(values, len(values), options, None, stored=True)
    return values[settled.values == settled.positive].iloc[0]


def _files(result: Diagnosis) -> dict[str, Any]:
    optional = ("terms", "checks", "influence", "random_effects", "group_effects")
    found = {f"{name}.csv": getattr(result, name) for name in optional}
    return {
        "coefficients.csv": result.coefficients,
        "vif.csv": result.vif,
        "fit.json": result.fit,
        **{name: table for name, table in found.items() if len(table)},
        "models.md": to_markdown(result.comparison),
        "models.tex": to_latex(result.comparison),
    }
