"""The soundness of one preprocessed design, as the few numbers that a sweep's results show."""

from collections.abc import Sequence

import numpy as np

from runner.stats.regression import residuals as tests
from runner.stats.regression.basis import Basis
from runner.stats.regression.vif import Inflation, inflation
from runner.wording import listed

MAX_COLUMNS = 2500


def design_diagnostics(
    X: np.ndarray,
    terms: Sequence[str],
    y: np.ndarray | None,
    *,
    log_jacobian: float = 0.0,
    weights: np.ndarray | None = None,
) -> dict[str, float | str]:
    """`max_vif`, `condition_number` and any `aliased`; given `y`, its least squares fit and tests.

    `X` has no intercept, and `terms[j]` is the source column of its column j. `y` is on the scale
    that is fitted, and `log_jacobian` is the sum of log |d fitted scale / d original scale| over
    the rows, which puts `aic` on the original scale. What can't be given is left out, and `note`
    says why.
    """
    if not 0 < X.shape[1] <= MAX_COLUMNS:
        return {"note": f"no diagnostics for {X.shape[1]} columns (1 to {MAX_COLUMNS} are served)"}
    X = np.asarray(X, dtype=float)
    if not np.isfinite(X).all():
        return {"note": "no diagnostics: the design has missing values"}
    weights = np.ones(len(X)) if weights is None else np.asarray(weights, dtype=float)
    used = weights > 0
    X, weights = (X, weights) if used.all() else (X[used], weights[used])
    found = inflation(X, terms, weights)
    result = _collinearity(found, X, terms, weights)
    notes = [f"aliased: {listed(found.aliased, 4)}"] if found.aliased else []
    if y is not None:
        fit = _least_squares(X, np.asarray(y, dtype=float)[used], weights, log_jacobian)
        result |= fit
        notes += [] if fit else ["no fit statistics: least squares fits these rows exactly"]
    return result | {"note": "; ".join(notes)} if notes else result


def _collinearity(
    found: Inflation, X: np.ndarray, terms: Sequence[str], weights: np.ndarray
) -> dict[str, float | str]:
    """Of the terms that are not aliased, whose numbers one infinite VIF would hide."""
    if not found.aliased:
        return {"max_vif": float(found.vif.max()), "condition_number": found.condition_number}
    aliased, kept = ", ".join(found.aliased), ~np.isin(terms, found.aliased)
    if not kept.any():
        return {"max_vif": np.inf, "condition_number": np.inf, "aliased": aliased}
    rest = inflation(X[:, kept], np.array(terms)[kept].tolist(), weights)
    largest = float(found.vif[np.isfinite(found.log_gvif)].max())
    return {"max_vif": largest, "condition_number": rest.condition_number, "aliased": aliased}


def _least_squares(
    X: np.ndarray, y: np.ndarray, weights: np.ndarray, log_jacobian: float
) -> dict[str, float]:
    q = Basis.of(np.column_stack([np.ones(len(X)), X])).q
    n, rank = q.shape
    root = np.sqrt(weights)
    weighted = q if np.ptp(weights) == 0 else np.linalg.qr(q * root[:, None])[0]
    centred = root * (y - np.average(y, weights=weights))
    pearson = centred - weighted @ (weighted.T @ centred)
    if n <= rank + 1 or tests.is_exact(pearson / root, y):
        return {}
    likelihood = tests.gaussian_log_likelihood(pearson, weights) + log_jacobian
    name, normality = tests.normality(pearson)
    variance = tests.breusch_pagan(pearson, q)
    return {
        "adj_r2": float(1 - (pearson @ pearson) / (centred @ centred) * (n - 1) / (n - rank)),
        "aic": 2 * (rank + 1) - 2 * likelihood,
        **({"breusch_pagan_p": variance.p} if variance else {}),
        f"{name}_p": normality.p,
    }
