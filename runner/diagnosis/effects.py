"""Partial effects: the prediction as one column varies while the others stay at their average."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from runner.diagnosis.fit import ModelFit
from runner.errors import ConfigError
from runner.stats.regression.basis import Basis

MAX_EFFECTS = 12
MAX_LEVELS = 12
MAX_LINES = 5
_POINTS = 80


@dataclass(frozen=True, eq=False)
class Effect:
    column: str
    moderator: str | None
    """A column that it interacts with, for each of whose values there is a curve."""
    curve: pd.DataFrame
    """x, by, fit, low and high, on the response's scale."""
    partial: pd.DataFrame | None
    """x and y: the curve plus each row's residual, where that has a meaning."""


def partial_effects(fit: ModelFit, basis: Basis, tests: pd.DataFrame, level: float) -> list[Effect]:
    """Those of the most significant terms. `basis` is that of all rows."""
    design = fit.design
    if not _rebuilds(fit, basis):
        return []
    p = dict(zip(tests["term"], tests["p"].fillna(2), strict=True))
    effects: list[Effect] = []
    seen: set[str | None] = set()
    for term in sorted(design.terms, key=lambda term: p.get(term.name, 3)):
        # A number column makes the better axis, and a category the better set of lines.
        sources = sorted(term.sources, key=lambda name: design.rows[name].dtype == "category")
        if not set(sources) <= seen and len(effects) < MAX_EFFECTS:
            column, moderator = [*sources, None][:2]
            seen |= {column, moderator}
            effect = _effect(fit, basis, str(column), moderator, level)
            effects += [effect] if effect.curve["fit"].notna().sum() > 1 else []
    return effects


def _rebuilds(fit: ModelFit, basis: Basis) -> bool:
    """False for a term such as I(x - x.mean()), whose meaning changes with the rows at hand."""
    try:
        again = fit.design.rebuild(fit.design.rows.iloc[:2])
    except ConfigError:
        return False
    return np.allclose(again[:, basis.kept], fit.design.X[:2, basis.kept])


def _effect(
    fit: ModelFit, basis: Basis, column: str, moderator: str | None, level: float
) -> Effect:
    design, rows = fit.design, fit.design.rows
    lines = _values(rows[moderator], MAX_LINES, 3) if moderator else [None]
    curve = pd.DataFrame(
        [(x, by) for by in lines for x in _values(rows[column], MAX_LEVELS, _POINTS)],
        columns=["x", "by"],
    )
    varied = {column: curve["x"]} | ({moderator: curve["by"]} if moderator else {})
    X, curves = _grid_matrix(fit, varied)
    known = fit.basis.determines(X if fit.basis is basis else X * basis.kept)
    full = np.hstack([X, curves])
    eta = np.where(known, full @ fit.beta + design.offset.mean(), np.nan)
    margin = np.linalg.norm(full @ fit.root, axis=1)
    margin *= stats.t.ppf((1 + level) / 2, np.fmin.reduce(fit.dof))
    with np.errstate(all="ignore"):
        inverse = fit.response.distribution().link.inverse
        ends = np.sort([inverse(eta - margin), inverse(eta + margin)], axis=0)
        curve = curve.assign(fit=inverse(eta), low=ends[0], high=ends[1])
    partial = None
    if fit.response.is_gaussian and not moderator and rows[column].dtype != "category":
        along = np.interp(rows[column], curve["x"], curve["fit"])
        partial = pd.DataFrame({"x": rows[column], "y": along + fit.response.y - fit.mu})
    return Effect(column, moderator, curve, partial)


def _grid_matrix(fit: ModelFit, varied: dict[str, pd.Series]) -> tuple[np.ndarray, np.ndarray]:
    """Terms that have nothing to do with the varied columns are held at their means."""
    design, count = fit.design, len(next(iter(varied.values())))
    linked = {
        name for term in design.terms if varied.keys() & term.sources for name in term.sources
    }
    grid = design.rows.iloc[[0] * count].reset_index(drop=True)
    for name in linked:
        values = varied.get(name, _values(design.rows[name], 1, 1) * count)
        grid[name] = pd.Series(values, dtype=design.rows[name].dtype)
    X = design.rebuild(grid)
    curves, means = design.curves(X), design.X.mean(axis=0)
    slices = dict(zip(fit.edf, design.curve_slices(0), strict=True))
    for term in design.terms:
        if not linked.issuperset(term.sources):
            X[:, term.columns] = means[term.columns]
            curves[:, slices.get(term.name, slice(0))] = 0
    return X, curves


def _values(column: pd.Series, levels: int, points: int) -> list[Any]:
    """Observed values only: the commonest levels, a few quantiles, or an even spread."""
    if column.dtype == "category":
        counts = column.value_counts()
        return list(counts[counts > 0].head(levels).sort_index().index)
    if points <= 3:
        quantiles = np.quantile(column, [0.1, 0.5, 0.9] if points == 3 else [0.5], method="nearest")
        few = column.nunique() <= levels
        return list(np.unique(column if few else quantiles))
    distinct = np.unique(column)
    even = np.searchsorted(distinct, np.linspace(distinct[0], distinct[-1], points))
    ranked = np.linspace(0, len(distinct) - 1, points // 2).astype(int)
    return list(distinct[np.union1d(even, ranked)])
