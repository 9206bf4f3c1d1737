"""Penalised iteratively reweighted least squares, on a well-conditioned basis."""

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
    working_weights: np.ndarray
    hessian: np.ndarray
    converged: bool


@dataclass(frozen=True, eq=False)
class Problem:
    q: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    offset: np.ndarray

    def solve(self, family: Any, penalty: np.ndarray, start: Solution | None = None) -> Solution:
        """Minimise the deviance under a statsmodels `family`, plus sum(penalty * b**2)."""
        with np.errstate(all="ignore"):
            return self._iterate(family, penalty, start)

    def _iterate(self, family: Any, penalty: np.ndarray, start: Solution | None) -> Solution:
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
        return Solution(b, eta, mu, deviance, working, hessian, converged)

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
