"""A fitted model, in the one shape that tables, checks and figures read."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from runner.diagnosis.response import Response
from runner.stats.regression.basis import Basis
from runner.stats.regression.matrix import Design
from runner.verdict import Verdict


class NoEstimate(Exception):
    """The data have no estimate to give. `note` stands in for the numbers in a table."""

    def __init__(self, title: str, finding: str, next_step: str, note: str = "") -> None:
        super().__init__(finding)
        self.verdict = Verdict("problem", title, finding, next_step)
        self.note = f"{note or title.lower()}: no estimate"


@dataclass(frozen=True, eq=False)
class RandomEffects:
    covariance: pd.DataFrame
    by_group: pd.DataFrame
    """Each group's predicted departure from the fixed effects."""
    singular: bool


@dataclass(frozen=True, eq=False)
class ModelFit:
    """Arrays by row cover the rows of `design`, from which separated rows have been left out."""

    design: Design
    response: Response
    basis: Basis
    beta: np.ndarray
    """For the columns of X, then for the smooths' curves. Aliased columns have zero."""
    root: np.ndarray
    """The covariance of `beta` is root @ root.T."""
    dof: np.ndarray
    """The degrees of freedom of each coefficient's t test; inf for a z test."""
    mu: np.ndarray
    pearson: np.ndarray
    """Residuals over their standard deviation, but for the dispersion."""
    residuals: np.ndarray
    """Deviance residuals, which are the Pearson residuals in a Gaussian model."""
    working_weights: np.ndarray
    hat: np.ndarray
    """The weighted design, rotated to match `root`; without a penalty it is orthonormal."""
    leverage: np.ndarray
    dispersion: float
    statistics: Mapping[str, float]
    edf: Mapping[str, float] = field(default_factory=dict)
    """The effective degrees of freedom of each smooth."""
    random: RandomEffects | None = None
    clusters: np.ndarray | None = None
    """Each row's cluster, or its period in a panel, if the standard errors sum over those."""

    @property
    def se(self) -> np.ndarray:
        return np.linalg.norm(self.root, axis=1)

    @property
    def spare(self) -> np.ndarray:
        """1 - leverage, and NaN for a row that the model fits exactly whatever its value."""
        return np.where(self.leverage < 1 - 1e-9, 1 - self.leverage, np.nan)

    @property
    def standardised(self) -> np.ndarray:
        return self.residuals / np.sqrt(self.dispersion * self.spare)

    @property
    def cooks_distance(self) -> np.ndarray:
        scale = self.dispersion * self.leverage.sum()  # the sum counts the effective parameters
        return (self.pearson / self.spare) ** 2 * self.leverage / scale


def exact_fit(response: Response) -> NoEstimate:
    return NoEstimate(
        "Exact fit",
        f"The terms reproduce {response.name} exactly, so there is no error to measure.",
        "Leave out the column from which the response is computed.",
    )


def not_converged() -> NoEstimate:
    return NoEstimate(
        "Convergence",
        "The fit did not converge, so no estimate is given.",
        "Try fewer terms, another link or family, or a transform of a column with extreme values.",
        "not converged",
    )


def criteria(log_likelihood: float, parameters: float, n: int) -> dict[str, float]:
    return {
        "aic": 2 * parameters - 2 * log_likelihood,
        "bic": np.log(n) * parameters - 2 * log_likelihood,
    }
