"""The result of `diagnose`: its models as tables, alone and side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from runner.diagnosis.model import DiagnosedModel
from runner.formatting import format_value
from runner.reports.formats import to_latex, to_markdown
from runner.runs.standalone import Saved

_LABELS = {
    "n": "Rows",
    "groups": "Groups",
    "r2": "R²",
    "adj_r2": "Adjusted R²",
    "r2_marginal": "R², fixed effects",
    "r2_conditional": "R², with groups",
    "icc": "ICC",
    "deviance_explained": "Deviance explained",
    "sigma": "Residual SD",
    "theta": "Theta",
    "aic": "AIC",
    "bic": "BIC",
}
_KINDS = {"ols": "Least squares", "glm": "GLM", "gam": "GAM", "mixed": "Mixed model (REML)"}
STARS = "Estimate (standard error). Stars mark p below 0.05 (*), 0.01 (**) and 0.001 (***)."


@dataclass(frozen=True, eq=False)
class Diagnosis(Saved):
    """With several models, each table starts with a `model` column that counts from 1."""

    models: Sequence[DiagnosedModel]
    fit: dict[str, Any]
    """The content of fit.json: the first model's figures, and with several, all in `models`."""
    comparison: pd.DataFrame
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
        return cls(models, fit, _side_by_side(models), **stacked, notes=notes)

    def files(self) -> dict[str, Any]:
        optional = ("terms", "checks", "influence", "random_effects", "group_effects")
        names = ["coefficients", "vif", *(name for name in optional if len(getattr(self, name)))]
        return {
            **{f"{name}.csv": getattr(self, name) for name in names},
            "fit.json": self.fit,
            "models.md": to_markdown(self.comparison),
            "models.tex": to_latex(self.comparison),
        }

    def __repr__(self) -> str:
        return self.comparison.to_string(index=False)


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


def method(statistics: Mapping[str, Any]) -> str:
    parts = [f"{_KINDS[statistics['kind']]} for {statistics['response']}"]
    if statistics["family"] != "gaussian":
        parts.append(f"{statistics['family'].replace('_', ' ')} with the {statistics['link']} link")
    if "group" in statistics:
        parts.append(f"grouped by {statistics['group']}")
    if "cluster" in statistics:
        parts.append(f"errors clustered by {statistics['cluster']}")
    elif statistics["errors"] != "classical":
        parts.append(f"robust errors ({statistics['errors'].upper()})")
    return ", ".join(parts)


def key_figures(statistics: Mapping[str, Any]) -> dict[str, str]:
    return {
        label: f"{statistics[key]:,.1f}" if key in ("aic", "bic") else format_value(statistics[key])
        for key, label in _LABELS.items()
        if pd.notna(statistics.get(key))
    }


def scale_note(statistics: Mapping[str, Any]) -> str | None:
    if "aic_transformed" not in statistics:
        return None
    if pd.isna(statistics["aic"]):
        return f"No AIC: {statistics['response']} can't be undone smoothly in every row."
    return (
        f"R² and the residual SD are on the scale of {statistics['response']}. AIC and BIC are on "
        "the original scale, so they can be compared with a fit without the transform."
    )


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


def _side_by_side(models: Sequence[DiagnosedModel]) -> pd.DataFrame:
    """A column per model: `estimate (standard error)` with stars, and then the key figures."""
    cells = [
        {row.term: _estimate(row) for row in model.coefficients.itertuples()}
        | {term: f"edf {edf:.1f}" for term, edf in model.statistics.get("edf", {}).items()}
        for model in models
    ]
    figures = [
        {"Response": model.statistics["response"], **key_figures(model.statistics)}
        for model in models
    ]
    table = pd.concat([pd.DataFrame(cells).T, pd.DataFrame(figures).T]).fillna("")
    return table.rename(columns=lambda index: f"({index + 1})").reset_index(names="term")


def _estimate(row: Any) -> str:
    if pd.isna(row.estimate):
        return "no estimate"
    stars = "".join("*" for limit in (0.05, 0.01, 0.001) if row.p < limit)
    return f"{format_value(row.estimate)}{stars} ({format_value(row.se, 3)})"
