"""A number column's summary and shape, all from its sorted values, so that every row counts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import ndimage, stats

from runner.stats.ordered import box, quartiles, within

LEVEL = 0.95
_POINTS = 300
_FINE_BINS = 256
_MOST_BINS = 45


def finite_sorted(values: np.ndarray) -> np.ndarray:
    return np.sort(values[np.isfinite(values)])


def summarise(ordered: np.ndarray) -> dict[str, float]:
    """Skew and excess kurtosis are the bias-adjusted ones of spreadsheets and pandas."""
    n = len(ordered)
    if not n:
        return {}
    q1, median, q3 = quartiles(ordered)
    iqr, flat, series = q3 - q1, ordered[0] == ordered[-1], pd.Series(ordered, copy=False)
    mean = ordered[0] if flat else ordered.mean()
    variance = ordered.var(ddof=1, mean=mean) if n > 1 else np.nan
    margin = stats.t.ppf((1 + LEVEL) / 2, n - 1) * np.sqrt(variance / n)
    outside, far = (n - len(within(ordered, q1 - k * iqr, q3 + k * iqr)) for k in (1.5, 3))
    return {
        "mean": mean,
        "mean_ci_low": mean - margin,
        "mean_ci_high": mean + margin,
        "median": median,
        "sd": np.sqrt(variance),
        "variance": variance,
        "min": ordered[0],
        "q1": q1,
        "q3": q3,
        "max": ordered[-1],
        "iqr": iqr,
        "skew": np.nan if flat else series.skew(skipna=False),
        "kurtosis": np.nan if flat else series.kurt(skipna=False),
        "fence_low": q1 - 1.5 * iqr,
        "fence_high": q3 + 1.5 * iqr,
        "mild_outliers": outside - far,
        "extreme_outliers": far,
    }


def is_whole(ordered: np.ndarray) -> bool:
    return bool(np.abs(ordered[[0, -1]]).max() < 1e15 and (ordered == np.rint(ordered)).all())


def bin_edges(ordered: np.ndarray) -> np.ndarray:
    """Round edges. Those for whole numbers lie between them, so each bin can hold as many."""
    low, high = ordered[0], ordered[-1]
    rough = (high - low) / np.clip(1.5 * np.sqrt(len(ordered)), 10, _MOST_BINS)
    rough = max(rough, 1e-12 * abs(low)) if rough else max(abs(low), 1) / 10
    whole = is_whole(ordered)
    power = int(np.floor(np.log10(max(rough, whole))))
    step = next(size for size in (1, 2, 5, 10) if size * 10.0**power >= rough) * 10.0**power
    edges = np.round(np.arange(low // step - 1, high // step + 3) * step, -power) - whole / 2
    first, last = np.searchsorted(edges, [low, high], "right")
    return edges[first - 1 : last + 1]


def bin_counts(ordered: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return np.diff(np.r_[np.searchsorted(ordered, edges[:-1]), len(ordered)])


@dataclass(frozen=True, eq=False)
class Shape:
    """Enough to draw a histogram, density, ECDF, box and QQ plot, whatever the number of rows."""

    edges: np.ndarray
    heights: np.ndarray
    density: tuple[np.ndarray, np.ndarray]
    values: np.ndarray
    """Order statistics, from the least to the greatest, and closer together in the tails."""
    ranks: np.ndarray
    n: int
    box: dict[str, Any]

    @classmethod
    def of(cls, ordered: np.ndarray, edges: np.ndarray | None = None) -> "Shape":
        n, edges = len(ordered), bin_edges(ordered) if edges is None else edges
        ranks = np.arange(n)
        if n > _POINTS:
            shares = stats.norm.cdf(np.linspace(1, -1, _POINTS) * stats.norm.ppf(0.5 / n))
            ranks = np.unique((shares * n).astype(int))
        heights = bin_counts(ordered, edges) / (n * np.diff(edges))
        return cls(edges, heights, _density(ordered, edges), ordered[ranks], ranks, n, box(ordered))

    @property
    def normal_scores(self) -> np.ndarray:
        return stats.norm.ppf((self.ranks + 0.5) / self.n)


def _density(ordered: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A binned Gaussian kernel estimate with Silverman's bandwidth, reflected at the ends."""
    fine, width = np.linspace(edges[0], edges[-1], _FINE_BINS + 1, retstep=True)
    spread = ordered.std()
    spread = min(spread, np.ptp(quartiles(ordered)) / 1.34 or spread)
    bandwidth = max(0.9 * spread * len(ordered) ** -0.2, (edges[1] - edges[0]) / 2)
    heights = bin_counts(ordered, fine) / (len(ordered) * width)
    return fine[:-1] + width / 2, ndimage.gaussian_filter1d(heights, bandwidth / width)
