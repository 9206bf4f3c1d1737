"""One formula, fitted and judged."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from runner.diagnosis import checks, estimates
from runner.diagnosis.advice import Advice
from runner.diagnosis.collinearity import collinearity
from runner.diagnosis.effects import Effect, partial_effects
from runner.diagnosis.fit import ModelFit, NoEstimate, RandomEffects
from runner.diagnosis.glm import fit_glm
from runner.diagnosis.mixed import fit_mixed
from runner.diagnosis.response import Response
from runner.diagnosis.specification import Specification
from runner.errors import ConfigError, DataError
from runner.spec import Roles
from runner.stats.regression.basis import Basis
from runner.stats.regression.matrix import Design
from runner.verdict import Verdict
from runner.wording import counted, listed

FEW_CLUSTERS = 20
FEW_GROUPS = 5


@dataclass(frozen=True, eq=False)
class ComparableFit:
    """What a test between models needs. Unlike those of `fit`, these keep separated rows."""

    design: Design
    response: Response
    basis: Basis
    fit: ModelFit


@dataclass(frozen=True, eq=False)
class DiagnosedModel:
    statistics: dict[str, Any]
    """What was fitted and how well, as JSON values."""
    coefficients: pd.DataFrame
    vif: pd.DataFrame
    verdicts: list[Verdict]
    terms: pd.DataFrame = field(default_factory=pd.DataFrame)
    influence: pd.DataFrame = field(default_factory=pd.DataFrame)
    """By row: the fitted value, residuals, leverage and Cook's distance."""
    effects: list[Effect] = field(default_factory=list)
    random: RandomEffects | None = None
    fitted: ComparableFit | None = None


def diagnose_model(
    design: Design, response: Response, asked: Specification, jacobian: float
) -> DiagnosedModel:
    """`jacobian` is the log Jacobian of the response's transform, or 0 if it has none."""
    basis = Basis.of(design.X)
    _check_feasible(design, response, basis, asked)
    statistics = _description(design, response, basis, asked)
    advice = Advice(design, response, asked)
    verdicts = list(_left_out(basis, statistics["aliased"], advice))
    try:
        fit = _fit(design, response, basis, asked)
    except NoEstimate as reason:
        table = estimates.coefficients(design, basis, reason.note, asked.level)
        vif = estimates.inflation_table(design, design.weights)[0]
        statistics |= {"converged": False, "note": reason.verdict.finding}
        return DiagnosedModel(statistics, table, vif, [reason.verdict, *verdicts])
    weights = fit.working_weights if fit.basis is basis else design.weights
    vif, condition = estimates.inflation_table(design, weights)
    found = list(filter(None, checks.check_residuals(fit, advice)))
    verdicts += [*_fit_verdicts(basis, fit, advice), *(check.verdict for check in found)]
    statistics |= {"converged": True} | _fit_statistics(design, basis, fit, jacobian)
    if len(vif) > 1:
        verdicts.append(collinearity(vif, advice))
        statistics |= {"max_vif": vif["gvif_adjusted"].max() ** 2, "condition_number": condition}
    for check in found:
        statistics |= check.numbers
    terms = estimates.term_tests(basis, fit)
    table = estimates.coefficients(design, basis, fit, asked.level)
    effects = partial_effects(fit, basis, terms, asked.level)
    rows = _influence(fit, asked.roles)
    lean = replace(fit, hat=np.empty((0, 0)))  # tests between models don't need it
    kept = ComparableFit(design, response, basis, lean)
    return DiagnosedModel(statistics, table, vif, verdicts, terms, rows, effects, fit.random, kept)


def _check_feasible(design: Design, response: Response, basis: Basis, asked: Specification) -> None:
    n, rank = basis.q.shape
    if not rank:
        raise DataError(f'Every term of "{design.formula.text}" is zero in every row.')
    if rank >= n:
        raise DataError(
            f'"{design.formula.text}" has {design.X.shape[1]} coefficients for {n} complete rows.',
            "Name fewer terms in formula=; a model needs more rows than coefficients.",
        )
    if asked.cluster and design.rows[asked.cluster].nunique() < 2:
        raise DataError(f'Clustered errors need several values of "{asked.cluster}".')
    if design.formula.group is None:
        return
    if not response.is_gaussian:
        raise ConfigError(
            f"Mixed models serve family=gaussian only, and this one is {response.family}.",
            "In place of random effects, use "
            f"{Advice(design, response, asked).clustered(design.formula.group)}.",
        )
    if design.smooths:
        raise ConfigError("A mixed model can't hold s().", "Use a fixed spline: bs(x, df=4).")
    if asked.errors != "classical":
        raise ConfigError(
            "A mixed model has its own standard errors.", "Leave out errors= and cluster=."
        )


def _fit(design: Design, response: Response, basis: Basis, asked: Specification) -> ModelFit:
    if design.formula.group:
        return fit_mixed(design, response, basis)
    fit = fit_glm(design, response, basis)
    if asked.cluster:
        return estimates.with_clustered_errors(fit, asked.cluster)
    if asked.timeline:
        return estimates.with_hac_errors(fit, asked.timeline)
    classical = asked.errors == "classical"
    return fit if classical else estimates.with_robust_errors(fit, asked.errors)


def _description(
    design: Design, response: Response, basis: Basis, asked: Specification
) -> dict[str, Any]:
    kind = "ols" if response.is_gaussian else "glm"
    levels = {
        name: str(design.rows[name].cat.categories[0])
        for term in design.terms
        if (name := term.name) in term.sources and design.rows[name].dtype == "category"
        if len(term.columns) < len(design.rows[name].cat.categories)
    }
    return {
        "formula": design.formula.text,
        "response": response.name,
        "kind": "mixed" if design.formula.group else "gam" if design.smooths else kind,
        "family": response.family,
        "link": response.link,
        "errors": asked.errors,
        **_about_errors(design, asked),
        **({"group": design.formula.group} if design.formula.group else {}),
        "level": asked.level,
        "n": len(response.y),
        "reference_levels": levels,
        "aliased": [design.names[index] for index in np.flatnonzero(~basis.kept)],
    }


def _about_errors(design: Design, asked: Specification) -> dict[str, Any]:
    if asked.cluster:
        return {"cluster": asked.cluster, "clusters": design.rows[asked.cluster].nunique()}
    return asked.timeline.statistics() if asked.timeline else {}


def _fit_statistics(design: Design, basis: Basis, fit: ModelFit, jacobian: float) -> dict[str, Any]:
    statistics: dict[str, Any] = dict(fit.statistics)
    if jacobian:
        statistics["aic_transformed"] = statistics["aic"]
        statistics |= {name: statistics[name] - 2 * jacobian for name in ("aic", "bic")}
    slopes = np.flatnonzero(basis.kept)[int(design.has_intercept) :]
    if "r2" in statistics and len(slopes) and not fit.edf:
        statistics["f"], statistics["f_p"] = estimates.wald(fit, slopes)
    if fit.edf:
        statistics["edf"] = dict(fit.edf)
    if fit.random:
        covariance = fit.random.covariance
        statistics["random_variance"] = dict(zip(covariance, np.diag(covariance), strict=True))
        statistics["random_covariance"] = covariance.to_numpy().tolist()
    return statistics


def _left_out(basis: Basis, aliased: list[str], advice: Advice) -> Iterator[Verdict]:
    terms = advice.design.terms
    if aliased:
        repeating = [term for term in terms if not basis.kept[term.columns].all()]
        yield Verdict(
            "problem",
            "Aliased terms",
            f"No estimate for {listed(aliased, 4)}: the other terms already determine "
            f"{'them' if len(aliased) > 1 else 'it'}.",
            "Remove them or their partners, whose coefficients absorb their effect (see `note`): "
            f"{advice.without_terms(repeating)}.",
        )
    if single := [term.name for term in terms if not len(term.columns)]:
        yield Verdict("note", "Constant", f"Left out for having one level: {listed(single)}.")


def _fit_verdicts(basis: Basis, fit: ModelFit, advice: Advice) -> Iterator[Verdict]:
    design, asked = advice.design, advice.asked
    if (infinite := estimates.separated(basis, fit)).any():
        yield _separation(infinite, fit, advice)
    if asked.cluster and (count := design.rows[asked.cluster].nunique()) < FEW_CLUSTERS:
        finding = f"With only {count} clusters, the standard errors may be too small."
        mixed = advice.as_mixed(asked.cluster)
        step = f"Compare with {mixed}." if mixed else "Don't rely on a p-value near 0.05."
        yield Verdict("warning", "Clusters", finding, step)
    if asked.timeline:
        yield asked.timeline.verdict(not asked.of_run, advice.clustered())
    if fit.random and fit.random.singular:
        finding = "The fit is singular: a variance is 0, or a correlation is 1 or -1."
        step = f"The data support fewer random effects: {advice.with_fewer_random_effects()}."
        yield Verdict("warning", "Random effects", finding, step)
    elif fit.random and len(fit.random.by_group) < FEW_GROUPS:
        finding = f"{len(fit.random.by_group)} groups say little about the variance between groups."
        step = f"Put the group in the formula instead: {advice.with_group_as_term()}."
        yield Verdict("warning", "Random effects", finding, step)


def _separation(infinite: np.ndarray, fit: ModelFit, advice: Advice) -> Verdict:
    design, left = advice.design, fit.design.rows
    names = [design.names[index] for index in np.flatnonzero(infinite)]
    terms = [term for term in design.terms if infinite[term.columns].any()]
    step = f"Merge rare levels in the table, or leave the term out: {advice.without_terms(terms)}."
    for name in (term.name for term in terms if term.name in term.sources):
        if left[name].dtype == "category" and not (left[name].cat.codes == 0).any():
            other = advice.with_reference(name, left[name].mode().iloc[0])
            step += f" To compare the other levels of {name}, use {other}."
    return Verdict(
        "problem",
        "Separation",
        f"No finite estimate for {listed(names, 4)}: the outcome is certain in "
        f"{counted(len(design.X) - len(fit.mu), 'row')}. The other estimates hold.",
        step,
    )


def _influence(fit: ModelFit, roles: Roles) -> pd.DataFrame:
    rows = fit.design.rows
    return pd.DataFrame(
        {
            "row": rows.index,
            **({"id": rows[roles.id].to_numpy()} if roles.id else {}),
            "observed": fit.response.y,
            "fitted": fit.mu,
            "residual": fit.residuals,
            "standardised": fit.standardised,
            "leverage": fit.leverage,
            "cooks_distance": fit.cooks_distance,
        }
    )
