"""Standard errors, and the tables of coefficients, terms and inflation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from runner.diagnosis.fit import ModelFit
from runner.diagnosis.timeline import Timeline
from runner.stats.regression.basis import Basis, upper
from runner.stats.regression.matrix import Design
from runner.stats.regression.vif import inflation
from runner.wording import listed

NUMBERS = ["estimate", "se", "statistic", "p", "ci_low", "ci_high"]
_RATIOS = {"logit": "odds_ratio", "log": "ratio"}


def with_robust_errors(fit: ModelFit, kind: str) -> ModelFit:
    """White's sandwich. A row with leverage 1 has no residual, so it counts as an average one."""
    n = len(fit.mu)
    inflate = {"hc0": 1, "hc1": n / (n - fit.leverage.sum()), "hc2": 1 / fit.spare}
    squares = fit.pearson**2 * inflate.get(kind, fit.spare**-2)
    scores = fit.hat * np.sqrt(np.where(np.isnan(fit.spare), fit.dispersion, squares))[:, None]
    return _sandwich(fit, scores)


def with_clustered_errors(fit: ModelFit, cluster: str) -> ModelFit:
    """With Stata's small-sample factor, and t tests on one less than the number of clusters."""
    codes, clusters = pd.factorize(fit.design.rows[cluster])
    n, count = len(codes), len(clusters)
    scores = pd.DataFrame(fit.hat * fit.pearson[:, None]).groupby(codes).sum().to_numpy()
    factor = count / max(count - 1, 1)
    factor *= (n - 1) / (n - fit.leverage.sum()) if fit.response.is_gaussian else 1
    return _by_cluster(fit, scores * np.sqrt(factor), codes)


def with_hac_errors(fit: ModelFit, timeline: Timeline) -> ModelFit:
    """Newey and West's, with Stata's small-sample factor; for a panel, Driscoll and Kraay's.

    Bartlett's weights are those of sums over a moving window of lags + 1 periods, which gives the
    covariance as a root, like the other kinds. statsmodels' has neither that, nor holes.
    """
    periods, window = timeline.periods.loc[fit.design.rows.index].to_numpy(), timeline.lags + 1
    n, count = len(periods), len(np.unique(periods))
    sums = np.zeros((periods.max() + 2 * window, fit.hat.shape[1]))
    np.add.at(sums, periods + window, fit.hat * fit.pearson[:, None])
    np.cumsum(sums, axis=0, out=sums)
    factor = count / max(count - 1, 1) * (n - 1) / (n - fit.leverage.sum())
    scores = (sums[window:] - sums[:-window]) * np.sqrt(factor / window)
    if timeline.is_panel:
        return _by_cluster(fit, scores, periods)
    alone = fit.hat[np.isnan(fit.spare)] * np.sqrt(fit.dispersion)  # as under robust errors
    return _sandwich(fit, np.vstack([scores, alone]))


def _by_cluster(fit: ModelFit, scores: np.ndarray, clusters: np.ndarray) -> ModelFit:
    robust = _sandwich(fit, scores)
    # Residuals sum to zero within a term's own cluster, which would claim perfect precision.
    vanished = robust.se < 1e-6 * fit.se
    dof = np.where(vanished, np.nan, len(np.unique(clusters)) - 1)
    return replace(robust, dof=dof, clusters=clusters)


def _sandwich(fit: ModelFit, scores: np.ndarray) -> ModelFit:
    meat = upper(scores).T
    return replace(fit, root=fit.root @ meat / np.sqrt(fit.dispersion))


def separated(basis: Basis, fit: ModelFit) -> np.ndarray:
    """The columns that have no finite estimate. `basis` is that of all rows."""
    return fit.basis.entangled & basis.kept & (fit.basis is not basis)


def coefficients(design: Design, basis: Basis, fit: ModelFit | str, level: float) -> pd.DataFrame:
    """A row per column of the design. In place of a fit, give the reason why there is none."""
    table = pd.DataFrame({"term": design.names} | dict.fromkeys(NUMBERS, np.nan))
    notes = _aliasing_notes(design.names, basis)
    if isinstance(fit, str):
        notes[basis.kept] = fit
    else:
        width, infinite = len(table), separated(basis, fit)
        notes[infinite] = "separation: no finite estimate"
        estimate = np.where(basis.kept & ~infinite, fit.beta[:width], np.nan)
        dof = fit.dof[:width]
        notes[np.isnan(dof) & ~np.isnan(estimate)] = "no variation between clusters to measure"
        se = np.where(np.isnan(estimate + np.minimum(dof, 1)), np.nan, fit.se[:width])
        margin = se * stats.t.ppf((1 + level) / 2, dof)
        p = 2 * stats.t.sf(np.abs(estimate / se), dof)
        table[NUMBERS] = np.c_[estimate, se, estimate / se, p, estimate - margin, estimate + margin]
        if ratio := _RATIOS.get(fit.response.link):
            with np.errstate(over="ignore"):
                ratios = np.exp(table[["estimate", "ci_low", "ci_high"]].to_numpy())
            table[[ratio, f"{ratio}_low", f"{ratio}_high"]] = ratios
        if fit.random:
            table["df"] = np.where(basis.kept, dof, np.nan)
    straight_parts = [smooth.column for smooth in design.smooths if basis.kept[smooth.column]]
    return table.assign(note=notes).drop(index=straight_parts).reset_index(drop=True)


def _aliasing_notes(names: Sequence[str], basis: Basis) -> np.ndarray:
    labels, notes = np.array(names, dtype=object), np.full(len(names), "", dtype=object)
    aliased = np.flatnonzero(~basis.kept)
    for index, dependence in zip(aliased, basis.null.T, strict=True):
        partners = labels[(dependence != 0) & basis.kept]
        named = listed(partners, 3)
        notes[index] = f"aliased with {named}" if named else "aliased: all zero"
    for index in np.flatnonzero(basis.entangled & basis.kept):
        notes[index] = f"absorbs {listed(labels[aliased[basis.null[index] != 0]], 3)}"
    return notes


def wald(fit: ModelFit, columns: np.ndarray) -> tuple[float, float]:
    """F and p for all of `columns` being zero. For a z test, F is chi-squared over its df."""
    se = fit.se[columns]
    if np.isnan(fit.dof[columns]).any():
        return np.nan, np.nan
    chi2 = squared_distance(fit.beta[columns] / se, fit.root[columns] / se[:, None])
    return f_test(chi2, len(columns), fit.dof[columns].min())


def squared_distance(values: np.ndarray, root: np.ndarray) -> float:
    """From zero, under the covariance root @ root.T. NaN if too few clusters make it singular."""
    shortest, _, rank, _ = np.linalg.lstsq(root, values, rcond=1e-9)
    return float(shortest @ shortest) if rank == len(values) else np.nan


def f_test(chi2: float, df: int, dof: float) -> tuple[float, float]:
    p = stats.chi2.sf(chi2, df) if np.isinf(dof) else stats.f.sf(chi2 / df, df, dof)
    return chi2 / df, float(p)


def _smooth_test(fit: ModelFit, index: int) -> tuple[float, float]:
    """After Wood (2013): the fitted curve against zero, in its best determined directions."""
    design, smooth = fit.design, fit.design.smooths[index]
    curves = design.curve_slices(len(design.names))[index]
    columns = np.r_[smooth.column, curves]
    x = design.X[:, smooth.column]
    R = upper(np.column_stack([x - x.mean(), smooth(design.X)]))
    directions, singular, _ = np.linalg.svd(R @ fit.root[columns], full_matrices=False)
    rank = min(int(np.ceil(1.2 * (fit.edf[smooth.term] - 1.05))) + 1, len(singular))
    chi2 = np.square(directions[:, :rank].T @ R @ fit.beta[columns] / singular[:rank]).sum()
    return f_test(chi2, rank, fit.dof[smooth.column])


def term_tests(basis: Basis, fit: ModelFit) -> pd.DataFrame:
    """A Wald test for each term as a whole, except those that are part of an interaction.

    A term that absorbs another's effect, or has an infinite coefficient, gets none.
    """
    design, infinite, rows = fit.design, separated(basis, fit), []
    smooths = list(fit.edf)
    for term in design.terms:
        if any(term.factors < other.factors for other in design.terms):
            continue
        columns = term.columns[basis.kept[term.columns]]
        df, result = fit.edf.get(term.name, len(columns)), (np.nan, np.nan)
        elsewhere = ~np.isin(np.flatnonzero(~basis.kept), term.columns)
        absorbs = basis.null[columns][:, elsewhere].any()
        if len(columns) and not absorbs and not infinite[columns].any():
            smooth = term.name in smooths
            result = _smooth_test(fit, smooths.index(term.name)) if smooth else wald(fit, columns)
        rows.append((term.name, df, *result))
    return pd.DataFrame(rows, columns=["term", "df", "f", "p"])


def inflation_table(design: Design, weights: np.ndarray) -> tuple[pd.DataFrame, float]:
    """The GVIF of each term, and the condition number."""
    labels = [term.name for term in design.terms for _ in term.columns]
    found = inflation(design.X[:, int(design.has_intercept) :], labels, weights)
    columns = {"gvif": found.gvif, "df": found.df, "gvif_adjusted": np.sqrt(found.vif)}
    return pd.DataFrame({"term": found.terms, **columns}), found.condition_number
