"""Linear mixed models with one grouping column, by REML with Satterthwaite's degrees of freedom.

As in lme4, the fixed effects and the residual variance are profiled out, which leaves only the
Cholesky factor of the random effects' relative covariance to search for. Each evaluation works
on small per-group cross products, so its cost does not grow with the number of rows.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import optimize, sparse
from statsmodels.tools.numdiff import approx_fprime, approx_hess

from runner.errors import DataError
from runner.stats.regression.basis import Basis
from runner.stats.regression.families import Response
from runner.stats.regression.fit import Fit, RandomEffects, criteria, exact_fit, not_converged
from runner.stats.regression.matrix import INTERCEPT, Design
from runner.stats.regression.residuals import is_exact
from runner.wording import label_text


@dataclass(frozen=True, eq=False)
class _State:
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
    def __init__(self, A: np.ndarray, Z: np.ndarray, codes: np.ndarray) -> None:
        """`A` holds the fixed effects' columns, then the response."""
        members = sparse.csr_array((np.ones(len(A)), (codes, np.arange(len(A)))))
        self.ZZ = np.stack([members @ (Z * z[:, None]) for z in Z.T], axis=1)
        self.ZA = np.stack([members @ (A * z[:, None]) for z in Z.T], axis=1)
        self.AA = A.T @ A
        self.df = {True: len(A) - A.shape[1] + 1, False: len(A)}
        self.lower = np.tril_indices(Z.shape[1])

    def state(self, point: np.ndarray) -> _State:
        factor = np.zeros(self.ZZ.shape[1:])
        factor[self.lower] = np.sinh(point)  # linear near zero, logarithmic for large variances
        L = np.linalg.cholesky(np.eye(len(factor)) + factor.T @ self.ZZ @ factor)
        shrink = np.linalg.inv(L) @ factor.T
        taken = (shrink @ self.ZA).reshape(-1, len(self.AA))
        R = np.linalg.cholesky(self.AA - taken.T @ taken).T
        rotation = np.linalg.inv(R[:-1, :-1])
        groups = 2 * np.log(np.diagonal(L, axis1=1, axis2=2)).sum()
        log_det = {True: groups + 2 * np.log(np.diag(R)[:-1]).sum(), False: groups}
        return _State(factor, shrink, rotation, rotation @ R[:-1, -1], R[-1, -1] ** 2, log_det)

    def deviance(self, point: np.ndarray, reml: bool, variance: float | None = None) -> float:
        try:
            state, df = self.state(np.clip(point, -30, 30)), self.df[reml]
        except np.linalg.LinAlgError:
            return 1e30
        variance = variance or state.rss / df
        return state.log_det[reml] + df * np.log(2 * np.pi * variance) + state.rss / variance

    def minimise(self, reml: bool) -> optimize.OptimizeResult:
        start = np.eye(self.ZZ.shape[1])[self.lower]
        rough = optimize.minimize(self.deviance, start, (reml,), "BFGS", jac="3-point")
        slack = 1e-10 * self.df[reml]
        options = {"xatol": 1e-5, "fatol": slack, "maxfev": 1000 * len(start), "adaptive": True}
        best = optimize.minimize(self.deviance, rough.x, (reml,), "Nelder-Mead", options=options)
        # A factor above e**13 means that no residual variance is left to estimate.
        if not best.success or np.abs(best.x).max() > 13:
            raise not_converged()
        return best

    def satterthwaite(self, point: np.ndarray, variance: float, back: np.ndarray) -> np.ndarray:
        def variances(at: np.ndarray) -> np.ndarray:
            return np.square(back @ self.state(at[:-1]).rotation).sum(axis=1) * np.exp(at[-1])

        at = np.r_[point, np.log(variance)]
        hessian = approx_hess(at, lambda x: self.deviance(x[:-1], True, np.exp(x[-1])), 1e-3)
        values, vectors = np.linalg.eigh(hessian)
        slopes = approx_fprime(at, variances, 1e-4, centered=True).reshape(len(back), -1)
        spread = np.square(slopes @ vectors[:, values > 1e-4]) @ (1 / values[values > 1e-4])
        with np.errstate(invalid="ignore"):
            return np.minimum(variances(at) ** 2 / spread, self.df[True])


def fit_mixed(design: Design, response: Response, basis: Basis) -> Fit:
    codes, groups = pd.factorize(design.rows[design.formula.group], sort=True)
    Z, to_raw = _random_columns(design, len(groups))
    _check_identified(design, basis, codes, Z)
    y, root = response.y - design.offset, np.sqrt(design.weights)[:, None]
    start = basis.q.T @ y  # taking the least squares fit off first keeps the sums small
    if is_exact(y - basis.q @ start, y):
        raise exact_fit(response)
    A, Zw = np.column_stack([basis.q, y - basis.q @ start]) * root, Z * root
    likelihood = Likelihood(A, Zw, codes)
    best = likelihood.minimise(reml=True)
    state = likelihood.state(best.x)
    variance = state.rss / likelihood.df[True]
    # What the random effects absorb of each column of A, by group and then by row.
    absorbed = state.shrink.mT @ state.shrink @ likelihood.ZA
    left = A - sum(Zw[:, [j]] * absorbed[codes, j] for j in range(Z.shape[1]))
    pearson, hat = left @ np.r_[-state.b, 1], left[:, :-1] @ state.rotation
    own = np.square(np.einsum("nij,nj->ni", state.shrink[codes], Zw)).sum(axis=1)
    mu = response.y - pearson / root[:, 0]
    effects = absorbed @ np.r_[-state.b, 1] @ to_raw.T
    between = np.square(Z @ state.factor).sum(axis=1).mean() * variance
    statistics = {"groups": len(groups), "residual_variance": variance, "sigma": variance**0.5}
    statistics |= _shares(np.var(basis.q @ (start + state.b)), between, variance / root**2)
    return Fit(
        design=design,
        response=response,
        basis=basis,
        beta=basis.back @ (start + state.b),
        root=basis.back @ state.rotation * np.sqrt(variance),
        dof=likelihood.satterthwaite(best.x, variance, basis.back),
        eta=mu,
        mu=mu,
        pearson=pearson,
        residuals=pearson,
        working_weights=design.weights,
        hat=hat,
        leverage=own + np.square(hat).sum(axis=1),
        dispersion=variance,
        statistics=statistics | _criteria(likelihood, best, basis, design.weights),
        random=_random_effects(design, groups, effects, state, to_raw * np.sqrt(variance)),
    )


def _random_effects(
    design: Design, groups: pd.Index, effects: np.ndarray, state: _State, to_raw: np.ndarray
) -> RandomEffects:
    names, spread = [INTERCEPT, *design.formula.slopes], to_raw @ state.factor
    return RandomEffects(
        pd.DataFrame(spread @ spread.T, names, names),
        pd.DataFrame(effects, list(map(label_text, groups)), names),
        singular=bool(np.abs(np.diag(state.factor)).min() < 1e-3),
    )


def _criteria(
    likelihood: Likelihood, best: optimize.OptimizeResult, basis: Basis, weights: np.ndarray
) -> dict[str, float]:
    """AIC and BIC come from a refit by ML: REML's can't be compared across fixed effects."""
    constant, (n, rank) = -np.log(weights).sum(), basis.q.shape
    reml = best.fun + constant - 2 * np.linalg.slogdet(basis.back[basis.kept])[1]
    ml = -(likelihood.minimise(reml=False).fun + constant) / 2
    return {"reml_criterion": reml, "loglik": -reml / 2} | criteria(ml, rank + len(best.x) + 1, n)


def _check_identified(design: Design, basis: Basis, codes: np.ndarray, Z: np.ndarray) -> None:
    """A random effect that the fixed effects already span has any variance one likes."""
    for name, z in zip([INTERCEPT, *design.formula.slopes], Z.T, strict=True):
        spanned = np.square(sparse.csr_array((z, (codes, np.arange(len(z))))) @ basis.q).sum()
        if spanned > (1 - 1e-9) * (z @ z):
            raise DataError(
                f'The formula already gives each "{design.formula.group}" its own {name}, so a '
                "random one can't be estimated.",
                "Use the column either in the formula or as the grouping.",
            )


def _shares(fixed: float, between: float, within: np.ndarray) -> dict[str, float]:
    """Nakagawa and Schielzeth's R2, and the share of the remaining variance that groups hold."""
    total = fixed + between + within.mean()
    return {
        "r2_marginal": fixed / total,
        "r2_conditional": (fixed + between) / total,
        "icc": between / (total - fixed),
    }


def _random_columns(design: Design, groups: int) -> tuple[np.ndarray, np.ndarray]:
    """An intercept and standardised slopes, and the matrix that returns effects to raw units."""
    group, slopes, rows = design.formula.group, list(design.formula.slopes), design.rows
    for name in slopes:
        if rows[name].dtype.kind not in "iuf" or rows.groupby(group)[name].nunique().max() < 2:
            raise DataError(
                f'A random slope needs numbers that vary within groups, and "{name}" has none.',
                "Leave it out of mixed.slopes.",
            )
    if groups < 2 or len(rows) <= groups * (1 + len(slopes)):
        raise DataError(
            f'"{group}" has {groups} groups in {len(rows)} rows, but a mixed model needs at least '
            f"2 groups, and more rows than its {groups * (1 + len(slopes))} random effects.",
            "Choose a column whose values repeat, or fewer slopes.",
        )
    values = rows[slopes].to_numpy(float)
    mean, sd = values.mean(axis=0), values.std(axis=0)
    to_raw = np.diag(np.r_[1, 1 / sd])
    to_raw[0, 1:] = -mean / sd
    return np.column_stack([np.ones(len(rows)), (values - mean) / sd]), to_raw
