"""A linear mixed model with one grouping column, with Satterthwaite's degrees of freedom."""

import numpy as np
import pandas as pd
from scipy import sparse
from statsmodels.tools.numdiff import approx_fprime, approx_hess

from runner.diagnosis.fit import ModelFit, RandomEffects, criteria, exact_fit, not_converged
from runner.diagnosis.response import Response
from runner.errors import DataError
from runner.stats.regression.basis import Basis
from runner.stats.regression.matrix import INTERCEPT, Design
from runner.stats.regression.reml import Likelihood, MixedSolution, random_design, slope_scales
from runner.stats.regression.residuals import is_exact
from runner.wording import label_text


def fit_mixed(design: Design, response: Response, basis: Basis) -> ModelFit:
    codes, groups = pd.factorize(design.rows[design.formula.group], sort=True)
    Z, to_raw = _random_columns(design, len(groups))
    _check_identified(design, basis, codes, Z)
    y, weights = response.y - design.offset, design.weights
    start = basis.q.T @ y
    if is_exact(y - basis.q @ start, y):
        raise exact_fit(response)
    likelihood = Likelihood(basis.q, y - basis.q @ start, Z, codes, weights)
    best = _minimised(likelihood, reml=True)
    variance = best.rss / likelihood.df[True]
    absorbed = likelihood.absorbed(best)
    left = likelihood.A - sum(likelihood.Z[:, [j]] * absorbed[codes, j] for j in range(Z.shape[1]))
    pearson, hat = left @ np.r_[-best.b, 1], left[:, :-1] @ best.rotation
    own = np.square(np.einsum("nij,nj->ni", best.shrink[codes], likelihood.Z)).sum(axis=1)
    between = np.square(Z @ best.factor).sum(axis=1).mean() * variance
    statistics = {"groups": len(groups), "residual_variance": variance, "sigma": variance**0.5}
    statistics |= _shares(np.var(basis.q @ (start + best.b)), between, variance / weights)
    names, spread = [INTERCEPT, *design.formula.slopes], to_raw @ best.factor * variance**0.5
    by_group = likelihood.random_effects(best) @ to_raw.T
    return ModelFit(
        design=design,
        response=response,
        basis=basis,
        beta=basis.back @ (start + best.b),
        root=basis.back @ best.rotation * np.sqrt(variance),
        dof=_satterthwaite(likelihood, np.r_[best.point, np.log(variance)], basis.back),
        mu=response.y - pearson / np.sqrt(weights),
        pearson=pearson,
        residuals=pearson,
        working_weights=weights,
        hat=hat,
        leverage=own + np.square(hat).sum(axis=1),
        dispersion=variance,
        statistics=statistics | _criteria(likelihood, best, basis, weights),
        random=RandomEffects(
            pd.DataFrame(spread @ spread.T, names, names),
            pd.DataFrame(by_group, list(map(label_text, groups)), names),
            singular=bool(np.abs(np.diag(best.factor)).min() < 1e-3),
        ),
    )


def _minimised(likelihood: Likelihood, reml: bool) -> MixedSolution:
    if best := likelihood.minimise(reml):
        return best
    raise not_converged()


def _satterthwaite(likelihood: Likelihood, at: np.ndarray, back: np.ndarray) -> np.ndarray:
    """`at` is the solution's point, and then the log of the residual variance."""

    def variances(x: np.ndarray) -> np.ndarray:
        return np.square(back @ likelihood.solve(x[:-1]).rotation).sum(axis=1) * np.exp(x[-1])

    hessian = approx_hess(at, lambda x: likelihood.deviance(x[:-1], True, np.exp(x[-1])), 1e-3)
    values, vectors = np.linalg.eigh(hessian)
    slopes = approx_fprime(at, variances, 1e-4, centered=True).reshape(len(back), -1)
    spread = np.square(slopes @ vectors[:, values > 1e-4]) @ (1 / values[values > 1e-4])
    with np.errstate(invalid="ignore"):
        return np.minimum(variances(at) ** 2 / spread, likelihood.df[True])


def _criteria(
    likelihood: Likelihood, best: MixedSolution, basis: Basis, weights: np.ndarray
) -> dict[str, float]:
    """AIC and BIC come from a refit by ML: REML's can't be compared across fixed effects."""
    constant, (n, rank) = -np.log(weights).sum(), basis.q.shape
    reml = likelihood.deviance(best.point, reml=True) + constant
    reml -= 2 * np.linalg.slogdet(basis.back[basis.kept])[1]
    ml = -(likelihood.deviance(_minimised(likelihood, reml=False).point, reml=False) + constant) / 2
    parameters = rank + len(best.point) + 1
    likelihoods = {"reml_criterion": reml, "loglik": -reml / 2, "loglik_ml": ml}
    return likelihoods | criteria(ml, parameters, n)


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
    mean, sd = slope_scales(values)
    to_raw = np.diag(np.r_[1, 1 / sd])
    to_raw[0, 1:] = -mean / sd
    return random_design(values, mean, sd), to_raw
