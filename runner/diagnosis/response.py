"""The response of a model, and the distribution that it is given."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from runner.errors import DataError
from runner.stats.regression.families import chosen_link, distribution
from runner.stats.regression.residuals import gaussian_log_likelihood
from runner.wording import label_text

MAX_CLASSES = 10
LINKS = {  # the families and links for which the inference and the checks hold
    "gaussian": ["identity"],
    "binomial": ["logit", "probit"],
    "poisson": ["log"],
    "negative_binomial": ["log"],
    "gamma": ["log", "inverse"],
}
PositiveRule = Callable[[pd.Series], Any]
"""Gives the label of a two-valued column whose chance is modelled."""


@dataclass(frozen=True, eq=False)
class Response:
    name: str
    y: np.ndarray
    family: str
    link: str

    @property
    def is_gaussian(self) -> bool:
        return self.family == "gaussian"

    @property
    def is_yes_or_no(self) -> bool:
        return self.family == "binomial" and not (self.y % 1).any()

    @property
    def has_dispersion(self) -> bool:
        """Whether the variance has a scale to estimate, so that tests use t and not z."""
        return self.family in ("gaussian", "gamma")

    def distribution(self, theta: float = 1.0) -> Any:
        """The statsmodels family. `theta` is the negative binomial's shape."""
        return distribution(self.family, self.link, 1 / theta)

    def at_boundary(self, mu: np.ndarray) -> np.ndarray:
        """Rows fitted as certain, which a finite coefficient can only approach."""
        if self.has_dispersion:
            return np.zeros(len(mu), dtype=bool)
        edge = (self.y == 0) | ((self.y == 1) & (self.family == "binomial"))
        return edge & (np.abs(self.y - mu) < 1e-6)

    def log_likelihood(self, mu: np.ndarray, weights: np.ndarray, theta: float) -> float:
        """By R's conventions."""
        y, family = self.y, self.distribution(theta)
        if self.is_gaussian:
            return gaussian_log_likelihood(np.sqrt(weights) * (y - mu), weights)
        if self.family == "binomial":
            hits, misses = weights * y, weights * (1 - y)
            ways = -special.betaln(hits + 1, misses + 1) - np.log(weights + 1)
            return float((ways + special.xlogy(hits, mu) + special.xlog1py(misses, -mu)).sum())
        scale = family.deviance(y, mu, weights) / weights.sum() if self.has_dispersion else 1
        return float(weights @ family.loglike_obs(y, mu, scale=scale))


def responses(
    values: pd.Series, family: str, link: str | None, positive: PositiveRule, weighted: bool
) -> list[Response]:
    """One response; or, for a column of several classes, each class against the rest."""
    name, distinct = str(values.name), values.nunique()
    if distinct < 2:
        raise DataError(f'The response "{name}" has one value only: there is nothing to explain.')
    numeric = values.dtype.kind in "iuf"
    if family == "auto":
        family = "gaussian" if numeric and distinct > 2 else "binomial"
    link = chosen_link(family, link, LINKS[family])
    shares = numeric and values.between(0, 1).all() and (weighted or values.isin([0, 1]).all())
    if family == "binomial" and distinct == 2 and not (shares and not values.isin([0, 1]).all()):
        labels = [positive(values)]
    elif numeric:
        _check_range(values, family, shares)
        return [Response(name, values.to_numpy(float), family, link)]
    else:
        labels = _classes(values, family)
    return [
        Response(f"{name} = {label_text(label)}", (values == label).to_numpy(float), family, link)
        for label in labels
    ]


def _classes(values: pd.Series, family: str) -> list[Any]:
    if family != "binomial":
        raise DataError(
            f'family={family} needs numbers, but "{values.name}" holds labels.',
            "Use family=binomial.",
        )
    if values.nunique() > MAX_CLASSES:
        raise DataError(
            f'"{values.name}" has {values.nunique()} classes; at most {MAX_CLASSES} are modelled.',
            f"""Choose one: formula='I(`{values.name}` == "LABEL") ~ .'.""",
        )
    return list(values.drop_duplicates().sort_values())


def _check_range(values: pd.Series, family: str, shares: bool) -> None:
    if family == "gaussian" or (family == "binomial" and shares):
        return
    if family == "binomial":
        raise DataError(
            f'family=binomial needs two values, but "{values.name}" has {values.nunique()}.',
            "For shares from 0 to 1, name the column with the number of trials in dataset.weight.",
        )
    counts = family != "gamma"
    bad = values[(values < 0) | (values % 1 != 0) if counts else values <= 0]
    if len(bad):
        need = "counts (whole numbers from 0)" if counts else "positive numbers"
        raise DataError(
            f'family={family} needs {need}, but "{values.name}" holds {bad.iloc[0]:g}.',
            "For a rate, model the count with + offset(log(exposure)); or use family=gaussian.",
        )
