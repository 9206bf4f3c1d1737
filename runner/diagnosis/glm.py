"""Linear, generalised linear and additive models: one fit serves all three."""

from dataclasses import replace

import numpy as np
from scipy import linalg, optimize, special

from runner.diagnosis.fit import ModelFit, NoEstimate, criteria, exact_fit, not_converged
from runner.diagnosis.response import Response
from runner.stats.regression.basis import Basis
from runner.stats.regression.irls import Penalties, Problem, Solution
from runner.stats.regression.matrix import Design
from runner.stats.regression.residuals import is_exact

_MAX_ROUNDS = 200
_THETA_RANGE = 1e-4, 1e4


def fit_glm(design: Design, response: Response, basis: Basis) -> ModelFit:
    """Under separation, the limit of the fit: the rows predicted with certainty are left out."""
    null = Problem(np.ones((len(design.X), 1)), response.y, design.weights, design.offset)
    whole, rank = response, basis.q.shape[1]
    design, response, basis, solution = _without_separated(design, response, basis)
    q = np.hstack([basis.q, design.curves(design.X)]) if design.smooths else basis.q
    problem = Problem(q, response.y, design.weights, design.offset)
    theta, edf = 1.0, np.empty(0)
    if design.smooths or response.family == "negative_binomial":
        solution, theta, edf = _tune(problem, response, [s.size for s in design.smooths])
    if response.has_dispersion and is_exact(response.y - solution.mu, response.y):
        raise exact_fit(response)
    if not solution.converged:
        raise not_converged()
    fit = _assemble(design, response, basis, q, solution, theta, edf)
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
    problem: Problem, response: Response, sizes: list[int]
) -> tuple[Solution, float, np.ndarray]:
    """Refit until the smooths' penalties (REML) and theta (ML) settle."""
    family, (n, width) = response.distribution(), problem.q.shape
    unit = np.mean(problem.weights * family.weights(family.starting_mu(problem.y)))
    penalties = Penalties(np.zeros(width - sum(sizes)), sizes, unit)
    rows = n if response.has_dispersion else None
    solution, theta = None, 1.0
    for _ in range(_MAX_ROUNDS):
        fitted_theta = theta
        solution = problem.solve(response.distribution(theta), penalties.values, solution)
        if not solution.converged:
            break
        moved = penalties.update(solution, np.linalg.inv(solution.hessian), rows) if sizes else 0
        if response.family == "negative_binomial":
            theta = _best_theta(problem.y, solution.mu, problem.weights)
        if moved <= 1e-4 and abs(theta / fitted_theta - 1) < 1e-8:
            break
    assert solution is not None
    return solution, fitted_theta, penalties.edf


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
    q: np.ndarray,
    solution: Solution,
    theta: float,
    edf: np.ndarray,
) -> ModelFit:
    y, mu, pearson = response.y, solution.mu, solution.pearson
    try:
        rotation = np.linalg.inv(np.linalg.cholesky(solution.hessian)).T
    except np.linalg.LinAlgError:
        raise not_converged() from None
    hat = q @ rotation
    hat *= np.sqrt(solution.working_weights)[:, None]
    back = linalg.block_diag(basis.back, np.eye(len(rotation) - basis.q.shape[1]))
    dof, dispersion = np.inf, 1.0
    if response.has_dispersion:
        dof = len(y) - basis.q.shape[1] - edf.sum()
        dispersion = pearson @ pearson / dof
    return ModelFit(
        design=design,
        response=response,
        basis=basis,
        beta=back @ solution.b,
        root=back @ rotation * np.sqrt(dispersion),
        dof=np.full(len(back), dof),
        mu=mu,
        pearson=pearson,
        residuals=response.distribution(theta).resid_dev(y, mu, design.weights),
        working_weights=solution.working_weights,
        hat=hat,
        leverage=np.einsum("ij,ij->i", hat, hat),
        dispersion=dispersion,
        statistics={},
        edf={smooth.term: 1 + degrees for smooth, degrees in zip(design.smooths, edf, strict=True)},
    )


def _explained(fit: ModelFit, df_residual: float) -> dict[str, float]:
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
