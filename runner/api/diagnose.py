"""`runner.diagnose`: fit explanatory models, with their inference and checks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from runner.api import study
from runner.api.request import make_request
from runner.data import target
from runner.data.dataset import Dataset
from runner.data.options import Options
from runner.errors import ConfigError
from runner.report.diagnose import tables
from runner.report.diagnose.page import diagnosis_page
from runner.report.formats import to_latex, to_markdown
from runner.stats.inference import diagnosis
from runner.stats.inference.model import Model


@dataclass(frozen=True, eq=False)
class Diagnosis(study.Study):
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
        return pd.concat(parts, names=["model"]).reset_index(0).reset_index(drop=True)

    def __repr__(self) -> str:
        return self.comparison.to_string(index=False)


def diagnose(
    *overrides: Any,
    data: Any = None,
    config_dir: str | Path | None = None,
    config_name: str | Path | None = None,
    **keys: Any,
) -> Diagnosis:
    """Explain a column: `diagnose(frame, formula="mpg ~ wt + hp", errors="robust")`."""
    request = make_request(overrides, data, keys)
    config = study.configure("diagnose", request, config_dir, config_name)
    dataset, frame = study.read_table(config, request)
    notes = study.reading_notes(dataset)
    positive = partial(_positive, dataset, config["dataset"]["positive"])
    models = diagnosis.diagnose(frame, _question(config, dataset), positive)
    result = Diagnosis(Path(), notes, models)
    folder = study.save(config, request, _files(result), diagnosis_page(models, notes))
    return replace(result, folder=folder)


def _question(config: Mapping[str, Any], dataset: Dataset) -> diagnosis.Request:
    formulas, references = study.as_list(config["formula"]) or ["."], config["reference"]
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
        references=list(map(str, study.as_list(references))),
        group=config["mixed"]["group"],
        slopes=list(map(str, study.as_list(config["mixed"]["slopes"]))),
        roles=dataset.roles,
        without_target=dataset.reading["dropped_rows"].get("no_target", 0),
    )


def _positive(dataset: Dataset, given: Any, values: pd.Series) -> Any:
    """The same class as a sweep would call positive."""
    if values.name == dataset.target and dataset.positive is not None:
        return dataset.positive
    named = None if dataset.target or given is None else str(given)
    options = Options(task="classification", positive=named)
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
