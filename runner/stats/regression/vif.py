"""Generalised variance inflation factors (Fox and Monette), all from one QR decomposition.

Each term's columns are first replaced by an orthonormal basis of their own span. That removes the
redundant level of a full one-hot block and any trace of a reference level, and leaves a term's
GVIF as the determinant of its block of the inverse correlation matrix.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from runner.stats.regression.basis import NEGLIGIBLE, TOLERANCE, independent, triangle


@dataclass(frozen=True, eq=False)
class Inflation:
    """One value per term, in order of first appearance. An aliased or constant term's is inf."""

    terms: tuple[str, ...]
    df: np.ndarray
    log_gvif: np.ndarray
    condition_number: float
    """Of the centred design with unit-length columns, so it does not depend on units."""

    @property
    def gvif(self) -> np.ndarray:
        with np.errstate(over="ignore"):
            return np.exp(self.log_gvif)

    @property
    def vif(self) -> np.ndarray:
        """GVIF ** (1 / df): the plain VIF for one column, and on its scale for several."""
        return np.exp(self.log_gvif / np.maximum(self.df, 1))

    @property
    def aliased(self) -> list[str]:
        return [self.terms[index] for index in np.flatnonzero(np.isinf(self.log_gvif))]


def inflation(X: np.ndarray, terms: Sequence[str], weights: np.ndarray | None = None) -> Inflation:
    """`X` is finite and has no intercept; `terms[j]` names the term that column j belongs to."""
    return _inflation(_spans(X, terms, weights))


def prune(X: np.ndarray, terms: Sequence[str], threshold: float) -> list[str]:
    """The terms left after dropping the one of largest `vif` until all are under `threshold`.

    Among equals the later term goes. One term always stays.
    """
    spans = _spans(X, terms, None)
    while len(spans) > 1:
        found = _inflation(spans)
        vif = found.vif
        if vif.max() < threshold:
            break
        del spans[found.terms[np.flatnonzero(vif >= vif.max() * (1 - 1e-9))[-1]]]
    return list(spans)


def _spans(
    X: np.ndarray, terms: Sequence[str], weights: np.ndarray | None
) -> dict[str, np.ndarray]:
    X = np.asarray(X, dtype=float)
    R, _ = triangle(X, X.mean(axis=0) if weights is None else weights @ X / weights.sum(), weights)
    columns: dict[str, list[int]] = {}
    for index, term in enumerate(terms):
        columns.setdefault(term, []).append(index)
    return {term: independent(R[:, indices])[1] for term, indices in columns.items()}


def _inflation(spans: dict[str, np.ndarray]) -> Inflation:
    df = np.array([span.shape[1] for span in spans.values()], dtype=int)
    log_gvif = np.full(len(df), np.inf)
    if not df.any():
        return Inflation(tuple(spans), df, log_gvif, np.inf)
    _, singular, right = np.linalg.svd(np.hstack(list(spans.values())), full_matrices=False)
    solid = singular > TOLERANCE
    for index, block in enumerate(np.split(right[solid].T, np.cumsum(df)[:-1])):
        in_null_space = df[index] - np.square(block).sum()
        if df[index] and in_null_space < NEGLIGIBLE**2 * 100:
            root = np.linalg.svd(block / singular[solid], compute_uv=False)
            log_gvif[index] = max(2 * np.log(root).sum(), 0.0)
    condition = np.inf if np.isinf(log_gvif).any() else singular[0] / singular[-1]
    return Inflation(tuple(spans), df, log_gvif, float(condition))
