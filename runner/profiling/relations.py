"""How columns vary together: covariance, correlation, principal components and association."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from runner.stats.correlation import PairSums

_BLOCK_CELLS = 500_000


def _blocks(frame: pd.DataFrame) -> Iterator[np.ndarray]:
    step = max(_BLOCK_CELLS // frame.shape[1], 1000)
    for start in range(0, len(frame), step):
        yield frame.iloc[start : start + step].to_numpy(float)


def pairwise(frame: pd.DataFrame, summary: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """`covariance` and `correlations`, for the columns that `summary` has a row for."""
    names = list(summary.index)
    sums = PairSums.of(_blocks(frame[names]), summary["mean"].to_numpy(float))
    matrices = {"covariance": sums.covariance(), "correlations": sums.correlation()}
    return {name: pd.DataFrame(matrix, names, names) for name, matrix in matrices.items()}


def strongest_pairs(correlation: pd.DataFrame, count: int) -> pd.DataFrame:
    first, second = np.triu_indices(len(correlation), 1)
    r, names = correlation.to_numpy()[first, second], correlation.index
    top = np.argsort(-np.abs(r), kind="stable")[:count]
    pairs = pd.DataFrame({"first": names[first[top]], "second": names[second[top]], "r": r[top]})
    return pairs.dropna()


def principal_components(
    frame: pd.DataFrame, summary: pd.DataFrame, sample: pd.DataFrame, standardise: bool
) -> dict[str, pd.DataFrame]:
    """`pca`, `loadings` and the sample's `scores`, for the columns that `summary` has a row for.

    They are the same as imputer=median scaler=standard reducer=pca would find.
    """
    columns, n = list(summary.index), len(frame)
    mean, median, missing = summary[["mean", "median", "missing_share"]].to_numpy(float).T
    centre = mean + (median - mean) * missing

    def filled(block: np.ndarray) -> np.ndarray:
        return np.where(np.isfinite(block), block, median)

    covariance = PairSums.of(map(filled, _blocks(frame[columns])), centre).covariance()
    scale = np.sqrt(np.diag(covariance) * (n - 1) / n) if standardise else np.ones(len(columns))
    values, vectors = np.linalg.eigh(covariance / np.outer(scale, scale))
    values = np.maximum(values[::-1], 0)[: max(n - 1, 2)]
    vectors = vectors[:, ::-1][:, : len(values)]
    vectors = vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(values))])
    names, shares = [f"PC{index + 1}" for index in range(len(values))], values / values.sum()
    scores = (filled(sample[columns].to_numpy(float)) - centre) / scale @ vectors[:, :2]
    variances = {"eigenvalue": values, "share": shares, "cumulative_share": shares.cumsum()}
    return {
        "pca": pd.DataFrame({"component": names, **variances}),
        "loadings": pd.DataFrame(vectors, columns, names),
        "scores": pd.DataFrame(scores, sample.index, names[:2]),
    }


def association(first: pd.Series, second: pd.Series) -> float:
    """From 0 to 1: |r| of two numbers, eta of a number and a category, or else Cramér's V.

    The last two are corrected for the share that so many levels would explain by chance.
    """
    pair = sorted([first, second], key=lambda column: column.dtype != "category")
    levels = [column.dtype == "category" for column in pair]
    a, b = (c.cat.codes.to_numpy() if c.dtype == "category" else c.to_numpy(float) for c in pair)
    both = (a >= 0 if levels[0] else np.isfinite(a)) & (b >= 0 if levels[1] else np.isfinite(b))
    a, b = (a, b) if both.all() else (a[both], b[both])
    if len(a) < 3 or np.ptp(a) == 0 or np.ptp(b) == 0:
        return np.nan
    if not levels[0]:
        a, b = a - a.mean(), b - b.mean()
        return float(abs(a @ b) / np.sqrt(a @ a) / np.sqrt(b @ b))
    return _cramers_v(a, b) if levels[1] else _eta(a, b - b.mean())


def _eta(codes: np.ndarray, centred: np.ndarray) -> float:
    sizes, sums, n = np.bincount(codes), np.bincount(codes, centred), len(codes)
    k = np.count_nonzero(sizes)
    unexplained = 1 - (sums**2 / np.maximum(sizes, 1)).sum() / (centred @ centred)
    return float(np.sqrt(max(1 - unexplained * (n - 1) / (n - k), 0))) if n > k else np.nan


def _cramers_v(a: np.ndarray, b: np.ndarray) -> float:
    """With Bergsma's correction."""
    n, width = len(a), int(b.max()) + 1
    cells = pd.Series(a.astype(np.int64) * width + b).value_counts(sort=False)
    rows, columns, where = np.bincount(a), np.bincount(b), cells.index.to_numpy()
    phi2 = (cells.to_numpy(float) ** 2 / rows[where // width] / columns[where % width]).sum() - 1
    r, c = np.count_nonzero(rows) - 1, np.count_nonzero(columns) - 1
    most = min(r - r**2 / (n - 1), c - c**2 / (n - 1))
    return float(np.sqrt(min(max(phi2 - r * c / (n - 1), 0) / most, 1))) if most > 0 else np.nan
