"""Filters: drop columns for what they hold, without a look at the target."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
from scipy.stats import rankdata
from sklearn.utils.validation import validate_data

from runner.parameters import Share, at_least, number
from runner.stats.correlation import PairSums
from runner.stats.variance import DISTINCT_PERCENT, FREQUENCY_RATIO, Variety
from runner.steps.library_internals import SelectsBySupport
from runner.steps.preprocessing.base import Preprocessor


class _Filter(SelectsBySupport, Preprocessor):
    def fit(self, X: Any, y: Any = None) -> Self:
        self.check()
        self.support_ = ~self._flagged(validate_data(self, X, ensure_all_finite="allow-nan"))
        return self

    def _flagged(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class ZeroVariance(_Filter):
    """Columns with one value or none. Missing values don't count."""

    def _flagged(self, X: np.ndarray) -> np.ndarray:
        return ~(np.fmax.reduce(X) > np.fmin.reduce(X))


@dataclass(eq=False, repr=False)
class NearZeroVariance(_Filter):
    frequency_ratio: Annotated[float, at_least(1)] = FREQUENCY_RATIO
    distinct_percent: Annotated[float, number(0, 100)] = DISTINCT_PERCENT

    def _flagged(self, X: np.ndarray) -> np.ndarray:
        counts = (np.unique_counts(column[~np.isnan(column)]).counts for column in X.T)
        found = (Variety.from_counts(each, len(X)) for each in counts)
        return np.array(
            [v.is_near_zero(self.frequency_ratio, self.distinct_percent) for v in found]
        )


@dataclass(eq=False, repr=False)
class MostlyMissing(_Filter):
    """Columns with more than `threshold` of their cells missing; then rows, by `row_threshold`."""

    threshold: Share = 0.5
    row_threshold: Share | None = 0.5

    @property
    def drops_rows(self) -> bool:
        return self.row_threshold is not None

    def fit_predict(self, X: Any, y: Any = None) -> np.ndarray:
        """1 for a row to keep, and -1 for one to drop."""
        missing = np.isnan(np.asarray(X, dtype=float))[:, self.fit(X).support_]
        share = missing.sum(axis=1) / max(missing.shape[1], 1)
        return np.where(share > (self.row_threshold if self.drops_rows else 1), -1, 1)

    def _flagged(self, X: np.ndarray) -> np.ndarray:
        return np.isnan(X).mean(axis=0) > self.threshold


@dataclass(eq=False, repr=False)
class Correlated(_Filter):
    """Of each pair above `threshold`, the closest first, drop the one more like all the others."""

    threshold: Share = 0.9
    method: Literal["pearson", "spearman"] = "pearson"

    def _flagged(self, X: np.ndarray) -> np.ndarray:
        values = rankdata(X, axis=0, nan_policy="omit") if self.method == "spearman" else X
        size = np.abs(_correlations(values.astype(float))).round(12)
        likeness = (size.sum(axis=0) - size.diagonal()).round(9)
        pairs = np.argwhere(np.triu(size > self.threshold, 1))
        flagged = np.zeros(X.shape[1], dtype=bool)
        for first, second in pairs[np.argsort(-size[tuple(pairs.T)], kind="stable")].tolist():
            if not (flagged[first] or flagged[second]):
                flagged[first if likeness[first] > likeness[second] else second] = True
        return flagged


def _correlations(X: np.ndarray) -> np.ndarray:
    """0 for a pair that is constant, or has fewer than three rows with both values."""
    sums = PairSums.of([X], np.nansum(X, axis=0) / np.maximum(np.isfinite(X).sum(axis=0), 1))
    found = sums.correlation()
    return np.where((sums.rows > 2) & np.isfinite(found), found, 0)
