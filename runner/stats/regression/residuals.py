"""Tests on a fit's residuals. `q` is always an orthonormal basis of the design.

Working from that one basis spares the auxiliary regression that each test would otherwise fit.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, stats
from scipy.spatial import KDTree

SHAPIRO_ROWS = 5000
NEIGHBOURS = 8


@dataclass(frozen=True)
class Test:
    statistic: float
    p: float


def is_exact(residuals: np.ndarray, y: np.ndarray) -> bool:
    """Whether the residuals are only rounding, so that nothing can be learned from them."""
    floor = 1e-10 * np.linalg.norm(y - y.mean()) + 1e-14 * np.linalg.norm(y)
    return bool(np.linalg.norm(residuals) <= floor)


def gaussian_log_likelihood(pearson: np.ndarray, weights: np.ndarray) -> float:
    n = len(pearson)
    return float(np.log(weights).sum() - n * (np.log(2 * np.pi * (pearson @ pearson) / n) + 1)) / 2


def breusch_pagan(residuals: np.ndarray, q: np.ndarray, studentize: bool = True) -> Test | None:
    """Squared residuals against the design; by default in Koenker's studentised form."""
    squares = residuals**2 / np.mean(residuals**2) - 1
    explained, df = np.square(q.T @ squares).sum(), q.shape[1] - 1
    constant = _remainder(np.ones(len(q)), q)
    if constant @ constant > 1e-10 * len(q):  # the model has no intercept, but this test needs one
        explained, df = explained + (constant @ squares) ** 2 / (constant @ constant), df + 1
    if df < 1 or np.mean(squares**2) < 1e-20:
        return None
    statistic = explained / (np.mean(squares**2) if studentize else 2)
    return Test(float(statistic), float(stats.chi2.sf(statistic, df)))


def normality(residuals: np.ndarray) -> tuple[str, Test]:
    """The test's name and result: Shapiro-Wilk as far as its p-value holds, then Jarque-Bera."""
    name = "shapiro" if len(residuals) <= SHAPIRO_ROWS else "jarque_bera"
    result = getattr(stats, name)(residuals / residuals.std())
    return name, Test(float(result.statistic), float(result.pvalue))


def durbin_watson(residuals: np.ndarray, q: np.ndarray, order: np.ndarray) -> Test:
    """Two-sided, for the rows taken in `order`."""
    steps = sparse.eye_array(len(order), format="csr")[order]
    differences = steps[1:] - steps[:-1]
    return _quadratic_ratio(residuals, q, differences.T @ differences)


def morans_i(residuals: np.ndarray, q: np.ndarray, coordinates: np.ndarray) -> Test:
    """Two-sided, with equal weight on each row's nearest neighbours."""
    n = len(residuals)
    k = min(NEIGHBOURS, n - 2)
    near = KDTree(coordinates).query(coordinates, k + 1)[1]
    itself = near == np.arange(n)[:, None]
    itself[~itself.any(axis=1), -1] = True  # among many rows at one place, a row may miss itself
    links = sparse.csr_array((np.full(n * k, 1 / k), near[~itself], np.arange(n + 1) * k), (n, n))
    return _quadratic_ratio(residuals, q, (links + links.T) / 2)


def added_terms(
    residuals: np.ndarray, q: np.ndarray, extra: np.ndarray, unit_variance: bool
) -> Test | None:
    """The F test, or score test, for adding `extra`. None if it adds nothing to the design."""
    extra = extra / np.linalg.norm(extra, axis=0)
    directions, singular, _ = np.linalg.svd(_remainder(extra, q), full_matrices=False)
    directions = directions[:, singular > 1e-6]
    added, left = directions.shape[1], len(q) - q.shape[1] - directions.shape[1]
    if added < 1 or left < 1:
        return None
    residuals = _remainder(residuals, q)
    explained = np.square(directions.T @ residuals).sum()
    if unit_variance:
        return Test(float(explained), float(stats.chi2.sf(explained, added)))
    unexplained = max(residuals @ residuals - explained, 1e-15 * explained)
    statistic = explained / added / (unexplained / left)
    return Test(float(statistic), float(stats.f.sf(statistic, added, left)))


def _remainder(values: np.ndarray, q: np.ndarray) -> np.ndarray:
    return values - q @ (q.T @ values)


def _quadratic_ratio(residuals: np.ndarray, q: np.ndarray, A: sparse.sparray) -> Test:
    """e'Ae / e'e for a symmetric A, against a normal with the ratio's exact mean and variance."""
    statistic = float(residuals @ (A @ residuals) / (residuals @ residuals))
    Aq = A @ q
    inner = q.T @ Aq
    df = len(q) - q.shape[1]
    trace = A.trace() - np.trace(inner)
    trace_of_square = A.multiply(A).sum() - 2 * np.vdot(Aq, Aq) + np.vdot(inner, inner)
    variance = 2 * (trace_of_square - trace**2 / df) / (df * (df + 2)) if df > 1 else 0
    if variance < 1e-14:
        return Test(statistic, np.nan)
    return Test(statistic, float(2 * stats.norm.sf(abs(statistic - trace / df) / variance**0.5)))
