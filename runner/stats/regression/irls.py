"""Penalised iteratively reweighted least squares, on a well-conditioned basis.

It is our own because statsmodels' is slower, depends on the columns' units and never halves a step.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg

_MAX_STEPS = 100


@dataclass(frozen=True, eq=False)
class Solution:
    b: np.ndarray
    eta: np.ndarray
    mu: np.ndarray
    deviance: float
    pearson: np.ndarray
    working_weights: np.ndarray
    hessian: np.ndarray
    converged: bool


@dataclass(frozen=True, eq=False)
class Problem:
    q: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    offset: np.ndarray

    @np.errstate(all="ignore")
    def solve(self, family: Any, penalty: np.ndarray, start: Solution | None = None) -> Solution:
        """Minimise the deviance under a statsmodels `family`, plus sum(penalty * b**2)."""
        q, y = self.q, self.y
        b = start.b if start else np.zeros(q.shape[1])
        mu = start.mu if start else family.starting_mu(y)
        eta = start.eta if start else family.link(mu)
        working, loss, converged = np.empty(0), np.inf, False
        for _ in range(_MAX_STEPS):
            slope = family.link.deriv(mu)
            previous, working = working, self.weights / (slope**2 * family.variance(mu))
            if not np.array_equal(previous, working):
                weighted = q * np.sqrt(working)[:, None]
                hessian = weighted.T @ weighted + np.diag(penalty)
            if converged or not np.isfinite(hessian).all():
                break
            gradient = (
                q.T @ (working * (eta - self.offset - q @ b + slope * (y - mu))) - penalty * b
            )
            # The ridge keeps steps finite under separation, and does not move the optimum.
            damped = hessian + 1e-13 * working.max() * np.eye(len(b))
            step = linalg.cho_solve(linalg.cho_factor(damped), gradient)
            floor = 1e-14 * loss + 1e-26 * (working @ eta**2)
            # The first step starts from fitted values that no b gives, so it has no descent.
            gain = step @ gradient if np.isfinite(loss) else np.inf
            converged = bool(np.isfinite(gain) and gain <= floor)
            b, eta, mu, loss = self._advance(family, penalty, b, step, loss, gain)
            if not np.isfinite(loss):
                break
        deviance = float(loss - penalty @ b**2)
        pearson = (y - mu) * np.sqrt(self.weights / family.variance(mu))
        return Solution(b, eta, mu, deviance, pearson, working, hessian, converged)

    def _advance(
        self,
        family: Any,
        penalty: np.ndarray,
        b: np.ndarray,
        step: np.ndarray,
        loss: float,
        gain: float,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        """Take the step, halved until it neither does harm nor lands far past the minimum.

        `gain` is the loss's rate of descent along the step, at its start.
        """
        for halvings in range(30):
            moved = b + step / 2**halvings
            eta = self.q @ moved + self.offset
            mu = family.link.inverse(eta)
            new = family.deviance(self.y, mu, self.weights) + penalty @ moved**2
            score = self.weights * (self.y - mu) / (family.link.deriv(mu) * family.variance(mu))
            overshot = step @ (score @ self.q - penalty * moved) < -gain / 2
            if np.isfinite(new) and new <= loss * (1 + 1e-6) and not overshot:
                break
        return moved, eta, mu, new


class Penalties:
    """The penalty on each coefficient of a GAM: `fixed` for the first, then one for each smooth.

    `sizes` counts each smooth's coefficients, and `unit` is a typical row's working weight.
    """

    def __init__(self, fixed: np.ndarray, sizes: Sequence[int], unit: float) -> None:
        self.values = np.r_[fixed, np.full(sum(sizes), 0.01 * unit)]
        self.edf = np.zeros(len(sizes))
        self._smooth, self._unit = np.repeat(np.arange(len(sizes)), sizes), unit

    def update(self, solution: Solution, inverse: np.ndarray, rows: float | None) -> float:
        """Make Schall's update, which converges to REML, and say how far any `edf` has moved.

        `inverse` is the Hessian's. The dispersion is estimated from `rows` rows, or is 1 for None.
        """
        curved = slice(len(self.values) - len(self._smooth), None)
        shares = 1 - self.values * np.diag(inverse)
        before, self.edf = self.edf, np.bincount(self._smooth, shares[curved]).astype(float)
        scale = solution.pearson @ solution.pearson / max(rows - shares.sum(), 1) if rows else 1
        wiggles = np.maximum(np.bincount(self._smooth, solution.b[curved] ** 2), 1e-150)
        strengths = np.clip(scale * self.edf / wiggles, 1e-10 * self._unit, 1e7 * self._unit)
        self.values[curved] = strengths[self._smooth]
        return np.abs(self.edf - before).max()
