"""The result of `diagnose`: its models as tables, alone and side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from runner.diagnosis.model import DiagnosedModel
from runner.diagnosis.nested import nested_tests
from runner.diagnosis.side_by_side import footnotes, latex_table, markdown_table, side_by_side
from runner.runs.standalone import Saved


@dataclass(frozen=True, eq=False)
class Diagnosis(Saved):
    """With several models, each table starts with a `model` column that counts from 1."""

    models: Sequence[DiagnosedModel]
    fit: dict[str, Any]
    """The content of fit.json: the first model's figures, and with several, all in `models`."""
    comparison: pd.DataFrame
    footnotes: Sequence[str]
    """Of `comparison`."""
    nested: pd.DataFrame
    """For each pair of models, the test between them or the reason why there is none."""
    coefficients: pd.DataFrame
    vif: pd.DataFrame
    terms: pd.DataFrame
    checks: pd.DataFrame
    influence: pd.DataFrame
    random_effects: pd.DataFrame
    group_effects: pd.DataFrame

    @classmethod
    def of(cls, models: Sequence[DiagnosedModel], notes: tuple[str, ...]) -> Self:
        each, tables = [model.statistics for model in models], list(map(_tables, models))
        fit = each[0] | ({"models": each} if len(each) > 1 else {})
        stacked = {name: _stacked([own[name] for own in tables]) for name in tables[0]}
        tests = nested_tests(models)
        table, under = side_by_side(models, tests), footnotes(models, tests)
        without_designs = [replace(model, fitted=None) for model in models]
        return cls(without_designs, fit, table, under, tests, **stacked, notes=notes)

    def to_markdown(self) -> str:
        """The models side by side, with footnotes."""
        return markdown_table(self.comparison, self.footnotes)

    def to_latex(self) -> str:
        """The models side by side, with footnotes, as a `tabular` for booktabs."""
        return latex_table(self.comparison, self.footnotes)

    def files(self) -> dict[str, Any]:
        optional = ("terms", "checks", "influence", "random_effects", "group_effects", "nested")
        names = ["coefficients", "vif", *(name for name in optional if len(getattr(self, name)))]
        return {
            **{f"{name}.csv": getattr(self, name) for name in names},
            "fit.json": self.fit,
            "models.md": self.to_markdown(),
            "models.tex": self.to_latex(),
        }

    @property
    def sections_shown(self) -> int:
        return 2 + len(self.models)

    def __repr__(self) -> str:
        return "\n".join([self.comparison.to_string(index=False), *self.footnotes])


def _tables(model: DiagnosedModel) -> dict[str, pd.DataFrame | None]:
    random, group = model.random, model.statistics.get("group")
    return {
        **{name: getattr(model, name) for name in ("coefficients", "vif", "terms", "influence")},
        "checks": pd.DataFrame(model.verdicts),
        "random_effects": random and random_effects_table(model),
        "group_effects": random and random.by_group.reset_index(names=group),
    }


def _stacked(tables: Sequence[pd.DataFrame | None]) -> pd.DataFrame:
    parts = {number: table for number, table in enumerate(tables, 1) if table is not None}
    if len(tables) == 1 or not parts:
        return parts.get(1, pd.DataFrame())
    stacked = pd.concat(parts, names=["model"]).reset_index(0, allow_duplicates=True)
    return stacked.reset_index(drop=True)


def random_effects_table(model: DiagnosedModel) -> pd.DataFrame:
    """Variances, and each effect's covariance and correlation with those before it."""
    assert model.random is not None
    covariance = model.random.covariance
    sd = np.sqrt(np.diag(covariance))
    table = pd.DataFrame({"effect": covariance.index, "variance": sd**2, "sd": sd})
    for index, name in enumerate(covariance.columns[:-1]):
        below = covariance.iloc[:, index].where(np.arange(len(sd)) > index)
        table[f"covariance with {name}"] = below.to_numpy()
        table[f"correlation with {name}"] = (below / (sd * sd[index])).to_numpy()
    residual = {"variance": model.statistics["residual_variance"], "sd": model.statistics["sigma"]}
    return pd.concat([table, pd.DataFrame([{"effect": "Residual", **residual}])], ignore_index=True)
