"""A model's method and key figures, in words."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from runner.formatting import format_value
from runner.wording import counted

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
    elif "hac" in statistics:
        parts.append(f"HAC errors ({_hac(statistics)})")
    elif statistics["errors"] != "classical":
        parts.append(f"robust errors ({statistics['errors'].upper()})")
    return ", ".join(parts)


def errors_text(statistics: Mapping[str, Any]) -> str:
    """The kind of standard errors, for a footnote."""
    if "cluster" in statistics:
        return f"clustered by {statistics['cluster']} ({statistics['clusters']:,} clusters)"
    if "hac" in statistics:
        return f"HAC ({_hac(statistics)})"
    if "group" in statistics:
        return f"from a mixed model (REML) grouped by {statistics['group']}"
    if statistics["errors"] == "classical":
        return "classical"
    return f"robust to unequal variance ({statistics['errors'].upper()})"


def _hac(statistics: Mapping[str, Any]) -> str:
    return f"{statistics['hac']}, {counted(statistics['lags'], 'lag')}"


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
