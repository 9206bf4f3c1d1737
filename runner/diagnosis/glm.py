"""Linear, generalised linear and additive models: one fit serves all three."""

from dataclasses import replace

import numpy as np
from scipy import linalg, optimize, special

from runner.stats.regression.basis import Basis
from runner.stats.regression.families import Response
from runner.stats.regression.fit import Fit, NoEstimate, criteria, exact_fit, not_converged
from runner.stats.regression.irls import Problem, Solution
from runner.stats.regression.matrix import Design
from runner.stats.regression.residuals import is_exact

_MAX_ROUNDS = 200
_THETA_RANGE = 1e-4, 1e4


def fit_glm(design: Design, response: Response, basis: Basis) -> Fit:
    """Under separation, the limit of the fit: the rows predicted with certainty are left out."""
    null = Problem(np.ones((len(design.X), 1)), response.y, design.weights, design.offset)
    whole, rank = response, basis.q.shape[1]
    design, response, basis, solution = _without_separated(design, response, basis)
    q = np.hstack([basis.q, design.curves(design.X)]) if design.smooths else basis.q
    problem = Problem(q, response.y, design.weights, design.offset)
    theta, edf = 1.0, np.empty(0)
    if design.smooths or response.family == "negative_binomial":
        solution, theta, edf = _tune(problem, response, design.curve_slices(basis.q.shape[1]))
    if response.has_dispersion and is_exact(response.y - solution.mu, response.y):
        raise exact_fit(response)
    if not solution.converged:
        raise not_converged()
    fit = _assemble(design, response, basis, problem, solution, theta, edf)
    n, parameters = len(whole.y), rank + edf.sum()
    likelihood = response.log_likelihood(fit.mu, design.weights, theta)
    extra = response.has_dispersion or response.family == "negative_binomial"
    statistics = {"df_residual": n - parameters, "deviance": solution.deviance}
    if response.is_gaussian:
        statistics |= _explained(fit, n - parameters)
    else:
        baseline = null.solve(whole.distribution(theta), np.zeros(1)).deviance
        statistics |= {
            "null_deviance": baseline,
            "deviance_explained": 1 - solution.deviance / baseline,
            "dispersion": fit.pearson @ fit.pearson / (len(fit.mu) - fit.leverage.sum()),
        }
    if response.family == "negative_binomial":
        statistics["theta"] = theta
    statistics |= {"loglik": likelihood} | criteria(likelihood, parameters + extra, n)
    return replace(fit, statistics=statistics)


def _without_separated(
    design: Design, response: Response, basis: Basis
) -> tuple[Design, Response, Basis, Solution]:
    """Separated rows are fitted as certain, and the other rows don't determine them."""
    while True:
        problem = Problem(basis.q, response.y, design.weights, design.offset)
        solution = problem.solve(response.distribution(), np.zeros(basis.q.shape[1]))
        certain = response.at_boundary(solution.mu)
        if certain.all():
            raise NoEstimate(
                "Separation",
                f"The terms predict {response.name} perfectly (complete separation), so the "
                "coefficients are infinite and none is given.",
                "Leave out the column that gives the answer away, or use fewer terms.",
            )
        if not certain.any():
            return design, response, basis, solution
        X = design.X * basis.kept
        used = ~certain | Basis.of(X[~certain]).determines(X)
        if used.all():
            return design, response, basis, solution
        design, response = design.take(used, basis.kept), replace(response, y=response.y[used])
        basis = Basis.of(design.X)


def _tune(
    problem: Problem, response: Response, smooths: list[slice]
) -> tuple[Solution, float, np.ndarray]:
    """Refit until the smooths' penalties (REML, by Schall's update) and theta (ML) settle."""
    n, width = problem.q.shape
    penalty, theta, edf = np.zeros(width), 1.0, np.zeros(len(smooths))
    family = response.distribution()
    unit = np.mean(problem.weights * family.weights(family.starting_mu(problem.y)))
    for curves in smooths:
        penalty[curves] = 0.01 * unit
    solution = None
    for _ in range(_MAX_ROUNDS):
        fitted_theta, family = theta, response.distribution(theta)
        solution = problem.solve(family, penalty, solution)
        if not solution.converged:
            return solution, theta, edf
        shares = 1 - penalty * np.diag(np.linalg.inv(solution.hessian))
        before, edf = edf, np.array([shares[curves].sum() for curves in smooths])
        if response.family == "negative_binomial":
            theta = _best_theta(problem.y, solution.mu, problem.weights)
        if np.allclose(edf, before, rtol=0, atol=1e-4) and abs(theta / fitted_theta - 1) < 1e-8:
            break
        pearson = problem.weights @ ((problem.y - solution.mu) ** 2 / family.variance(solution.mu))
        dispersion = pearson / max(n - shares.sum(), 1) if response.has_dispersion else 1
        for curves, degrees in zip(smooths, edf, strict=True):
            size = max(solution.b[curves] @ solution.b[curves], np.finfo(float).tiny ** 0.5)
            penalty[curves] = np.clip(dispersion * degrees / size, 1e-10 * unit, 1e7 * unit)
    assert solution is not None
    return solution, fitted_theta, edf


def theta_limit(y: np.ndarray) -> float:
    """From here on, a negative binomial can't be told from a Poisson."""
    return _THETA_RANGE[1] * max(float(y.mean()), 1)


def _best_theta(y: np.ndarray, mu: np.ndarray, weights: np.ndarray) -> float:
    def score(theta: float) -> float:
        digammas = special.digamma(theta + y) - special.digamma(theta)
        return weights @ (digammas - np.log1p(mu / theta) + (mu - y) / (mu + theta))

    low, high = _THETA_RANGE[0], theta_limit(y)
    if score(high) >= 0 or score(low) <= 0:
        return high if score(high) >= 0 else low
    return float(np.exp(optimize.brentq(lambda t: score(np.exp(t)), np.log(low), np.log(high))))


def _assemble(
    design: Design,
    response: Response,
    basis: Basis,
    problem: Problem,
    solution: Solution,
    theta: float,
    edf: np.ndarray,
) -> Fit:
    y, mu, family = problem.y, solution.mu, response.distribution(theta)
    try:
        rotation = np.linalg.inv(np.linalg.cholesky(solution.hessian)).T
    except np.linalg.LinAlgError:
        raise not_converged() from None
    hat = problem.q @ rotation
    hat *= np.sqrt(solution.working_weights)[:, None]
    back = linalg.block_diag(basis.back, np.eye(len(rotation) - basis.q.shape[1]))
    pearson = (y - mu) * np.sqrt(design.weights / family.variance(mu))
    dof, dispersion = np.inf, 1.0
    if response.has_dispersion:
        dof = len(y) - basis.q.shape[1] - edf.sum()
        dispersion = pearson @ pearson / dof
    return Fit(
        design=design,
        response=response,
        basis=basis,
        beta=back @ solution.b,
        root=back @ rotation * np.sqrt(dispersion),
        dof=np.full(len(back), dof),
        eta=solution.eta,
        mu=mu,
        pearson=pearson,
        residuals=family.resid_dev(y, mu, design.weights),
        working_weights=solution.working_weights,
        hat=hat,
        leverage=np.einsum("ij,ij->i", hat, hat),
        dispersion=dispersion,
        statistics={},
        edf={smooth.term: 1 + degrees for smooth, degrees in zip(design.smooths, edf, strict=True)},
    )


def _explained(fit: Fit, df_residual: float) -> dict[str, float]:
    """R2 is about the mean if the terms span a constant, and else about zero."""
    y, weights, q = fit.response.y - fit.design.offset, fit.design.weights, fit.basis.q
    centred = np.square(q.sum(axis=0)).sum() > len(y) * (1 - 1e-9)
    total = weights @ (y - centred * np.average(y, weights=weights)) ** 2
    unexplained = fit.pearson @ fit.pearson / total
    return {
        "r2": 1 - unexplained,
        "adj_r2": 1 - unexplained * (len(y) - centred) / df_residual,
        "sigma": np.sqrt(fit.dispersion),
        "residual_variance": fit.dispersion,
    }
