"""The checks of a fitted model: each gives its numbers and a verdict with a next step."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import stats

from runner.diagnosis.advice import Advice
from runner.diagnosis.fit import ModelFit
from runner.diagnosis.glm import theta_limit
from runner.diagnosis.timeline import Timeline
from runner.formatting import format_value
from runner.stats.regression import residuals as tests
from runner.verdict import Status, Verdict
from runner.wording import counted, listed, p_text

ALPHA = 0.05
MIN_SPARE_ROWS = 3
COOK_WARNING = 0.5
BEYOND_LAGS = 0.1
"""The correlation that may be left at the first lag which HAC errors ignore."""
_ALLOWED_FOR = "The standard errors shown allow for this."


@dataclass(frozen=True)
class Check:
    verdict: Verdict
    numbers: dict[str, float] = field(default_factory=dict)


def check_residuals(fit: ModelFit, advice: Advice) -> Iterator[Check | None]:
    """What `advice` was asked is settled, so its errors are not `auto`."""
    if len(fit.mu) - fit.basis.q.shape[1] < MIN_SPARE_ROWS:
        yield Check(Verdict("warning", "Residuals", "Too few rows are left to check the model."))
        return
    q = fit.hat
    if fit.edf or fit.random:
        q = np.linalg.qr(fit.basis.q * np.sqrt(fit.working_weights)[:, None])[0]
    yield _linearity(fit, q, advice)
    if fit.response.is_gaussian:
        yield _normality(fit, advice)
        yield _equal_variance(fit, advice)
    if not fit.random:
        yield _autocorrelation(fit, q, advice)
    if advice.asked.roles.coordinates:
        yield _spatial(fit, q, advice)
    yield _overdispersion(fit, advice.asked.errors)
    yield _influence(fit, advice)


def _linearity(fit: ModelFit, q: np.ndarray, advice: Advice) -> Check | None:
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
    return Check(Verdict("warning", "Linearity", finding, _to_bend(fit, curved, advice)), numbers)


def _to_bend(fit: ModelFit, curved: list[str], advice: Advice) -> str:
    if terms := [term for term in fit.design.terms if term.name in curved[:4]]:
        return f"Let the effect bend: {advice.with_curves(terms)}."
    interaction = advice.with_interaction(fit.beta)
    ways = [interaction and f"an interaction, as in {interaction}"]
    ways.append(_other_response(advice, skewed=True) if fit.response.is_gaussian else None)
    ways_text = ", or ".join(filter(None, ways))
    return f"Try {ways_text}." if ways_text else "A term may be missing from the formula."


def _normality(fit: ModelFit, advice: Advice) -> Check:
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
    elif other := _other_response(advice, skew > 0.5):
        step = f"Try {other}."
    return Check(Verdict(status, "Normality", finding, step), numbers)


def _other_response(advice: Advice, skewed: bool) -> str | None:
    """A better model of a Gaussian response, as the end of a sentence."""
    if advice.is_two_valued:
        return f"a model for a response of two values: {advice.as_binomial()}"
    return advice.with_logarithm() if skewed else None


def _equal_variance(fit: ModelFit, advice: Advice) -> Check | None:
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
    if advice.asked.errors != "classical":
        return Check(Verdict("note", "Equal variance", finding, _ALLOWED_FOR), numbers)
    group, widens = fit.design.formula.group, (fit.mu - fit.mu.mean()) @ np.abs(fit.pearson) > 0
    step = f"Compare with {advice.clustered(group)}" if group else "Use `errors=robust`"
    step += f", or try {other}." if (other := _other_response(advice, widens)) else "."
    return Check(Verdict("warning", "Equal variance", finding, step), numbers)


def _autocorrelation(fit: ModelFit, q: np.ndarray, advice: Advice) -> Check:
    asked = advice.asked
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
    grouped = " or ".join(filter(None, [advice.clustered(), advice.as_mixed()]))
    in_time = "; if in time, `errors=hac`" if asked.has_periods else ""
    step = f"If rows come in groups, use {grouped}{in_time}."
    if asked.errors == "clustered":
        status, step = "note", "Within clusters, the standard errors shown allow for this."
    elif asked.timeline:
        status, step = _under_hac(1 - test.statistic / 2, asked.timeline)
    elif not roles.time:
        step += " If the order means nothing, ignore this."
    return Check(Verdict(status, "Autocorrelation", finding, step), numbers)


def _under_hac(correlation: float, timeline: Timeline) -> tuple[Status, str]:
    """Judged as if the correlation between neighbours fell by the same factor with each lag."""
    lags = timeline.lags
    if abs(correlation) ** (lags + 1) < BEYOND_LAGS:
        return "note", f"The standard errors shown allow for this, up to {counted(lags, 'lag')}."
    more = range(lags + 1, timeline.count // 2)
    enough = next((n for n in more if abs(correlation) ** (n + 1) < BEYOND_LAGS), None)
    step = f"Raise `lags=`, as in `lags={enough}`, or add" if enough else "Add"
    return "warning", (
        f"It seems to outlast {counted(lags, 'lag')}, so the standard errors may be too small. "
        f"{step} the time to the formula as a trend, or model the changes between periods."
    )


def _spatial(fit: ModelFit, q: np.ndarray, advice: Advice) -> Check:
    names, terms = advice.asked.roles.coordinates, fit.design.terms
    test = tests.morans_i(fit.pearson, q, fit.design.rows[list(names)].to_numpy(float))
    numbers = {"morans_i": test.statistic, "morans_i_p": test.p}
    evidence = f"Moran's I {test.statistic:.3f}, {p_text(test.p)}"
    if not test.p < ALPHA:
        finding = f"Nearby residuals look unrelated ({evidence})."
        return Check(Verdict("ok", "Spatial pattern", finding), numbers)
    finding = f"Nearby residuals are related ({evidence}), so the intervals may be too narrow."
    step = f"Use {advice.clustered()} with a column of areas"
    absent = [name for name in names if not any(name in term.sources for term in terms)]
    straight = [term for term in terms if term.name in names]
    if absent or straight:
        step += f", or let the coordinates bend: {advice.with_curves(straight, absent)}"
    step += "."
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


def _influence(fit: ModelFit, advice: Advice) -> Check:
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
    them = "them" if len(strong) > 1 else "it"
    without = advice.without_rows(strong.index)
    step = f"Check {them} for errors, and refit without {them} to see what changes: {without}."
    return Check(Verdict("warning", "Influence", finding, step), numbers)
