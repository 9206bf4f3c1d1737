"""The checks of a fitted model: each gives its numbers and a verdict with a next step."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import stats

from runner.diagnosis.fit import ModelFit
from runner.diagnosis.glm import theta_limit
from runner.diagnosis.specification import Specification
from runner.formatting import format_value
from runner.spec import Roles
from runner.stats.regression import residuals as tests
from runner.verdict import Status, Verdict
from runner.wording import counted, listed, p_text

ALPHA = 0.05
MIN_SPARE_ROWS = 3
VIF_WARNING, VIF_PROBLEM = 5, 10
COOK_WARNING = 0.5
BEYOND_LAGS = 0.1
"""The correlation that may be left at the first lag which HAC errors ignore."""
_ALLOWED_FOR = "The standard errors shown allow for this."


@dataclass(frozen=True)
class Check:
    verdict: Verdict
    numbers: dict[str, float] = field(default_factory=dict)


def check_residuals(fit: ModelFit, asked: Specification) -> Iterator[Check | None]:
    """`asked` is settled, so its errors are not `auto`."""
    roles, errors = asked.roles, asked.errors
    if len(fit.mu) - fit.basis.q.shape[1] < MIN_SPARE_ROWS:
        yield Check(Verdict("warning", "Residuals", "Too few rows are left to check the model."))
        return
    q = fit.hat
    if fit.edf or fit.random:
        q = np.linalg.qr(fit.basis.q * np.sqrt(fit.working_weights)[:, None])[0]
    yield _linearity(fit, q)
    if fit.response.is_gaussian:
        yield _normality(fit)
        yield _equal_variance(fit, errors)
    if not fit.random:
        yield _autocorrelation(fit, q, asked)
    if roles.coordinates:
        yield _spatial(fit, q, roles)
    yield _overdispersion(fit, errors)
    yield _influence(fit)


def collinearity(table: pd.DataFrame) -> Verdict:
    vif = (table.set_index("term")["gvif_adjusted"] ** 2).sort_values(ascending=False)
    others = " other" if np.isinf(vif).any() else ""
    vif = vif[np.isfinite(vif)]
    high = vif[vif >= VIF_WARNING]
    if vif.empty:
        return Verdict("note", "Collinearity", "Every term's VIF is infinite.")
    if high.empty:
        finding = f"The largest{others} VIF is {format_value(vif.iloc[0], 3)} ({vif.index[0]})."
        return Verdict("ok", "Collinearity", finding)
    named = listed((f"{term} ({value:,.1f})" for term, value in high.items()), 4)
    return Verdict(
        "problem" if high.iloc[0] >= VIF_PROBLEM else "warning",
        "Collinearity",
        f"VIF is above {VIF_WARNING} for {named}: the other terms nearly repeat them.",
        "To read them apart, drop or combine such terms. Predictions are not harmed.",
    )


def _linearity(fit: ModelFit, q: np.ndarray) -> Check | None:
    """Ramsey's RESET and a squared term for each numeric one, with Bonferroni's correction."""
    design, root = fit.design, np.sqrt(fit.working_weights)[:, None]
    candidates = {
        term.name: (design.X[:, term.columns[0]], [2])
        for term in design.terms
        if len(term.columns) == len(term.sources) == 1 and term.name not in fit.edf
    }
    if not fit.edf:
        candidates[""] = (design.X @ fit.beta, [2, 3])
    found = {}
    for name, (values, powers) in candidates.items():
        if values.std() > 1e-10 * abs(values.mean()):
            extra = root * ((values - values.mean()) / values.std())[:, None] ** powers
            if test := tests.added_terms(fit.pearson, q, extra, fit.response.is_yes_or_no):
                found[name] = test.p
    if not found:
        return None
    adjusted = (pd.Series(found) * len(found)).clip(upper=1).sort_values()
    p = adjusted.iloc[0]
    numbers = {"linearity_p": p} | ({"reset_p": found[""]} if "" in found else {})
    if p >= ALPHA:
        finding = f"No curve is left in the residuals ({p_text(p)})."
        return Check(Verdict("ok", "Linearity", finding), numbers)
    curved = [name for name in adjusted.index[adjusted < ALPHA] if name]
    finding = f"The residuals curve along {listed(curved, 4) or 'the fitted values'} ({p_text(p)})."
    step = "Try an interaction, or a transform of the response."
    if curved:
        spline = f"bs({curved[0]}, df=4)" if fit.random else f"s({curved[0]})"
        step = f"Let the effect bend with `{spline}` in the formula, or transform the column."
    return Check(Verdict("warning", "Linearity", finding, step), numbers)


def _normality(fit: ModelFit) -> Check:
    name, test = tests.normality(fit.pearson)
    numbers = {f"{name}_statistic": test.statistic, f"{name}_p": test.p}
    evidence = f"{'Shapiro-Wilk' if name == 'shapiro' else 'Jarque-Bera'} {p_text(test.p)}"
    if test.p >= ALPHA:
        finding = f"The residuals look normal ({evidence})."
        return Check(Verdict("ok", "Normality", finding), numbers)
    skew, kurtosis = stats.skew(fit.pearson), stats.kurtosis(fit.pearson)
    evidence += f"; skew {skew:.2f}, excess kurtosis {kurtosis:.2f}"
    finding = f"The residuals are not normal ({evidence})."
    status: Status = "warning"
    step = "Look at the QQ plot, and at the rows in its tails."
    if len(fit.mu) >= 200 and abs(skew) < 0.5 and abs(kurtosis) < 2:
        status = "note"
        step = "With this many rows, so mild a departure does the intervals no harm."
    elif skew > 0.5 and _can_take_log(fit):
        step = f"Try `log({fit.response.name})` as the response."
    return Check(Verdict(status, "Normality", finding, step), numbers)


def _can_take_log(fit: ModelFit) -> bool:
    return not re.fullmatch(r"\w+\(.*\)", fit.response.name) and fit.response.y.min() > 0


def _equal_variance(fit: ModelFit, errors: str) -> Check | None:
    test = tests.breusch_pagan(fit.pearson, fit.basis.q)
    plain = tests.breusch_pagan(fit.pearson, fit.basis.q, studentize=False)
    if not test or not plain:
        return None
    numbers = {"breusch_pagan": test.statistic, "breusch_pagan_p": test.p}
    numbers["breusch_pagan_unstudentized_p"] = plain.p
    evidence = f"Breusch-Pagan {p_text(test.p)}"
    if test.p >= ALPHA:
        finding = f"The residuals' spread looks even ({evidence})."
        return Check(Verdict("ok", "Equal variance", finding), numbers)
    finding = f"The residuals' spread changes with the predictors ({evidence})."
    if errors != "classical":
        return Check(Verdict("note", "Equal variance", finding, _ALLOWED_FOR), numbers)
    log = f"model `log({fit.response.name})`" if _can_take_log(fit) else "transform the response"
    step = f"Try to {log}." if fit.random else f"Use `errors=robust`, or {log}."
    return Check(Verdict("warning", "Equal variance", finding, step), numbers)


def _autocorrelation(fit: ModelFit, q: np.ndarray, asked: Specification) -> Check:
    rows, roles = fit.design.rows.reset_index(drop=True), asked.roles
    keys = [name for name in (roles.group, roles.time) if name] if roles.time else []
    test = tests.durbin_watson(fit.pearson, q, rows.sort_values(keys, kind="stable").index.values)
    numbers = {"durbin_watson": test.statistic, "durbin_watson_p": test.p}
    order = f"in order of {roles.time}" if roles.time else "in the file's order"
    evidence = f"Durbin-Watson {test.statistic:.2f}, {p_text(test.p)}"
    if not test.p < ALPHA:
        finding = f"Neighbouring residuals look unrelated {order} ({evidence})."
        return Check(Verdict("ok", "Autocorrelation", finding), numbers)
    finding = f"Neighbouring residuals are related {order} ({evidence})."
    status: Status = "warning" if roles.time or abs(test.statistic - 2) > 0.5 else "note"
    step = "If rows come in groups, use `cluster=` or `mixed.group=`; if in time, `errors=hac`."
    if asked.errors == "clustered":
        status, step = "note", "Within clusters, the standard errors shown allow for this."
    elif asked.timeline:
        status, step = _under_hac(1 - test.statistic / 2, asked.timeline.lags)
    elif not roles.time:
        step += " If the order means nothing, ignore this."
    return Check(Verdict(status, "Autocorrelation", finding, step), numbers)


def _under_hac(correlation: float, lags: int) -> tuple[Status, str]:
    """Judged as if the correlation between neighbours fell by the same factor with each lag."""
    if abs(correlation) ** (lags + 1) < BEYOND_LAGS:
        return "note", f"The standard errors shown allow for this, up to {counted(lags, 'lag')}."
    return "warning", (
        f"It seems to outlast {counted(lags, 'lag')}, so the standard errors may be too small. "
        "Raise `lags=`, add a trend, or model the changes."
    )


def _spatial(fit: ModelFit, q: np.ndarray, roles: Roles) -> Check:
    coordinates = fit.design.rows[list(roles.coordinates)].to_numpy(float)
    test = tests.morans_i(fit.pearson, q, coordinates)
    numbers = {"morans_i": test.statistic, "morans_i_p": test.p}
    evidence = f"Moran's I {test.statistic:.3f}, {p_text(test.p)}"
    if not test.p < ALPHA:
        finding = f"Nearby residuals look unrelated ({evidence})."
        return Check(Verdict("ok", "Spatial pattern", finding), numbers)
    smooths = " + ".join(f"s({name})" for name in roles.coordinates)
    finding = f"Nearby residuals are related ({evidence}), so the intervals may be too narrow."
    step = f"Add `{smooths}` to the formula, or `cluster=` by area."
    return Check(Verdict("warning", "Spatial pattern", finding, step), numbers)


def _overdispersion(fit: ModelFit, errors: str) -> Check | None:
    y, family = fit.response.y, fit.response.family
    if family == "negative_binomial" and fit.statistics["theta"] >= theta_limit(y):
        finding = "The counts vary no more than Poisson counts would."
        return Check(Verdict("note", "Overdispersion", finding, "Use `family=poisson`."))
    if family == "poisson":  # Dean and Lawless's score test, which also holds for small counts
        excess = fit.design.weights @ ((y - fit.mu) ** 2 - y + fit.leverage * fit.mu)
        p = stats.norm.sf(excess / np.sqrt(2 * fit.design.weights @ fit.mu**2))
    elif family == "binomial" and not fit.response.is_yes_or_no:
        p = stats.chi2.sf(fit.pearson @ fit.pearson, len(y) - fit.leverage.sum())
    else:
        return None
    finding = f"The variance is {fit.statistics['dispersion']:.2f} times the model's ({p_text(p)})."
    verdict = Verdict("ok", "Overdispersion", finding)
    if p < ALPHA and errors != "classical":
        verdict = Verdict("note", verdict.title, finding, _ALLOWED_FOR)
    elif p < ALPHA:
        other = "`family=negative_binomial` or " if family == "poisson" else ""
        step = f"The intervals are too narrow. Use {other}`errors=robust`."
        verdict = Verdict("problem", verdict.title, finding, step)
    return Check(verdict, {"overdispersion_p": float(p)})


def _influence(fit: ModelFit) -> Check:
    cooks = pd.Series(fit.cooks_distance, fit.design.rows.index).sort_values(ascending=False)
    strong, alone = cooks[cooks > COOK_WARNING], int(cooks.isna().sum())
    rest = f" Leverage is 1 for {counted(alone, 'row')}, each with a coefficient to itself."
    rest = rest if alone else ""
    numbers = {"max_cooks_distance": cooks.iloc[0]}
    if strong.empty:
        largest = format_value(cooks.iloc[0], 2) or "undefined"
        finding = f"No row dominates: the largest Cook's distance is {largest}.{rest}"
        return Check(Verdict("ok", "Influence", finding), numbers)
    named = listed((f"row {row} ({value:.2f})" for row, value in strong.items()), 4)
    finding = f"Cook's distance is above {COOK_WARNING} for {named}, counting from 0.{rest}"
    step = "Check them for errors, and refit without them (`dataset.query`) to see what changes."
    return Check(Verdict("warning", "Influence", finding, step), numbers)
