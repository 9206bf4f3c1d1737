"""The likelihood of a linear mixed model with one grouping column, by REML or ML.

It is our own because statsmodels' MixedLM is slower, and takes no weights. As in lme4, the fixed
effects and the residual variance are profiled out, which leaves only the Cholesky factor of the
random effects' relative covariance to search for. Each evaluation works on small per-group cross
products, so its cost does not grow with the number of rows.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse


def slope_scales(slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre and spread of each column that has a random slope."""
    spread = slopes.std(axis=0)
    return slopes.mean(axis=0), np.where(spread == 0, 1, spread)


def random_design(slopes: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """The random effects' columns: an intercept, and the standardised slopes."""
    return np.column_stack([np.ones(len(slopes)), (slopes - centre) / spread])


@dataclass(frozen=True, eq=False)
class MixedSolution:
    point: np.ndarray
    """The parameters that the search moves."""
    factor: np.ndarray
    """The random effects' covariance is sigma**2 * factor @ factor.T."""
    shrink: np.ndarray
    """Per group, a root of the random effects' conditional covariance over sigma**2."""
    rotation: np.ndarray
    """A root of the fixed effects' covariance over sigma**2."""
    b: np.ndarray
    rss: float
    log_det: dict[bool, float]
    """Under REML and under ML."""


class Likelihood:
    def __init__(
        self, q: np.ndarray, y: np.ndarray, Z: np.ndarray, codes: np.ndarray, weights: np.ndarray
    ) -> None:
        """Of `y` on the fixed columns `q`, and the random columns `Z` in the groups `codes`.

        Take the least squares fit off `y` first, which keeps the sums small.
        """
        root = np.sqrt(weights)[:, None]
        self.A, self.Z = np.column_stack([q, y]) * root, Z * root
        members = sparse.csr_array((np.ones(len(y)), (codes, np.arange(len(y)))))
        self.ZZ = np.stack([members @ (self.Z * z[:, None]) for z in self.Z.T], axis=1)
        self.ZA = np.stack([members @ (self.A * z[:, None]) for z in self.Z.T], axis=1)
        self.AA = self.A.T @ self.A
        self.df = {True: len(y) - q.shape[1], False: len(y)}
        self.lower = np.tril_indices(Z.shape[1])

    def solve(self, point: np.ndarray) -> MixedSolution:
        factor = np.zeros(self.ZZ.shape[1:])
        factor[self.lower] = np.sinh(point)  # linear near zero, logarithmic for large variances
        L = np.linalg.cholesky(np.eye(len(factor)) + factor.T @ self.ZZ @ factor)
        shrink = np.linalg.inv(L) @ factor.T
        taken = (shrink @ self.ZA).reshape(-1, len(self.AA))
        R = np.linalg.cholesky(self.AA - taken.T @ taken).T
        rotation = np.linalg.inv(R[:-1, :-1])
        groups = 2 * np.log(np.diagonal(L, axis1=1, axis2=2)).sum()
        log_det = {True: groups + 2 * np.log(np.diag(R)[:-1]).sum(), False: groups}
        b = rotation @ R[:-1, -1]
        return MixedSolution(point, factor, shrink, rotation, b, R[-1, -1] ** 2, log_det)

    def deviance(self, point: np.ndarray, reml: bool, variance: float | None = None) -> float:
        try:
            at, df = self.solve(np.clip(point, -30, 30)), self.df[reml]
        except np.linalg.LinAlgError:
            return 1e30
        variance = variance or at.rss / df
        return at.log_det[reml] + df * np.log(2 * np.pi * variance) + at.rss / variance

    def minimise(self, reml: bool) -> MixedSolution | None:
        """None if the search does not converge."""
        start = np.eye(self.ZZ.shape[1])[self.lower]
        rough = optimize.minimize(self.deviance, start, (reml,), "BFGS", jac="3-point")
        slack = 1e-10 * self.df[reml]
        options = {"xatol": 1e-5, "fatol": slack, "maxfev": 1000 * len(start), "adaptive": True}
        best = optimize.minimize(self.deviance, rough.x, (reml,), "Nelder-Mead", options=options)
        # A factor above e**13 means that no residual variance is left to estimate.
        return self.solve(best.x) if best.success and np.abs(best.x).max() <= 13 else None

    def absorbed(self, at: MixedSolution) -> np.ndarray:
        """By group and random effect, what it takes up of each fixed column, and then of y."""
        return at.shrink.mT @ at.shrink @ self.ZA

    def random_effects(self, at: MixedSolution) -> np.ndarray:
        return self.absorbed(at) @ np.r_[-at.b, 1]
