"""Fitted models as tables for people: a heading, key figures, and several side by side."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from runner.diagnosis.model import Model
from runner.formatting import format_value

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


def random_effects_table(model: Model) -> pd.DataFrame:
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


def side_by_side(models: Sequence[Model]) -> pd.DataFrame:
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


STARS = "Estimate (standard error). Stars mark p below 0.05 (*), 0.01 (**) and 0.001 (***)."


def _estimate(row: Any) -> str:
    if pd.isna(row.estimate):
        return "no estimate"
    stars = "*" * sum(row.p < limit for limit in (0.05, 0.01, 0.001))
    return f"{format_value(row.estimate)}{stars} ({format_value(row.se, 3)})"
