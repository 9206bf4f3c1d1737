"""Differences between candidates that were scored on the same folds.

Folds share training rows, so a mean difference over J of them has the variance
(1/J + n_test/n_train) s^2 (Nadeau and Bengio), where independent ones would give s^2 / J.
"""

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

LEVEL = 0.05

_ROTATIONS = (4_000, 20_000)
_ROTATED_CELLS = 10_000_000
_CHUNK_CELLS = 500_000
_TIER_STEP = 4.0
_TIERS = 4
_FIRST_SHARE = 0.8


def mean_interval(values: np.ndarray, ratio: float) -> pd.DataFrame:
    """Each row's mean over the folds, with its 95% interval and the p-value against zero.

    `ratio` is n_test / n_train. A single fold gives a mean and nothing else.
    """
    folds, mean = values.shape[1], values.mean(axis=1)
    if folds < 2:
        return pd.DataFrame({"mean": mean}).reindex(columns=["mean", "se", "low", "high", "p"])
    return t_interval(mean, np.sqrt((1 / folds + ratio) * values.var(axis=1, ddof=1)), folds - 1)


def t_interval(mean: np.ndarray, se: np.ndarray, freedom: int) -> pd.DataFrame:
    reach = stdtrit(freedom, 1 - LEVEL / 2) * se
    with np.errstate(all="ignore"):
        p = np.where(mean == 0, 1.0, 2 * stdtr(freedom, -np.abs(mean) / se))
    return pd.DataFrame({"mean": mean, "se": se, "low": mean - reach, "high": mean + reach, "p": p})


def differences_from(reference: np.ndarray, scores: np.ndarray) -> np.ndarray:
    differences = scores - reference
    differences[np.abs(differences) <= 1e-12 * np.abs(reference)] = 0  # rounding is no evidence
    return differences


def against_best(scores: np.ndarray, sign: int, ratio: float) -> pd.DataFrame:
    """Each candidate's difference from the first, which has the best mean.

    `p_adjusted` allows for the first having been picked, and `tied` says that it is over 5%.
    """
    differences = differences_from(scores[0], scores)
    table = mean_interval(differences, ratio).rename(columns={"mean": "difference"})
    if scores.shape[1] < 2:
        return table.assign(p_adjusted=np.nan, tied=None)
    adjusted = table["p"].to_numpy()
    if len(scores) > 2:
        adjusted = np.maximum(adjusted, _tiered_p(_whitened(sign * differences, ratio)))
    return table.assign(p_adjusted=adjusted, tied=adjusted > LEVEL)


def _whitened(differences: np.ndarray, ratio: float) -> np.ndarray:
    """With the means shrunk until, among equals, they vary as independent folds' means do."""
    mean = differences.mean(axis=1, keepdims=True)
    return differences - mean + mean / np.sqrt(1 + differences.shape[1] * ratio)


def _tiered_p(points: np.ndarray) -> np.ndarray:
    """One erratic candidate would widen every range and hide all other differences.

    So a fifth of the error rate is kept for further tests, each without the candidates that lie
    much further from the best than the rest.
    """
    distance = np.linalg.norm(points, axis=1)
    tiers = [np.ones(len(points), dtype=bool)]
    while len(tiers) < _TIERS:
        nearer = distance <= distance[tiers[-1]].max() / _TIER_STEP
        if not distance[nearer].any():
            break
        tiers.append(nearer)
    further = len(tiers) - 1
    shares = [_FIRST_SHARE, *[(1 - _FIRST_SHARE) / further] * further] if further else [1.0]
    p = np.ones(len(points))
    for tier, share in zip(tiers, shares, strict=True):
        p[tier] = np.minimum(p[tier], _range_p(points[tier]) / share)
    return p


def _range_p(points: np.ndarray) -> np.ndarray:
    """A step-down test of the range of the means, from the worst candidate up.

    Among equals, the direction that averages the folds is no different from any other direction
    in the space of folds. So the range is set against the ranges along random directions, which
    keep all the correlation between candidates. For two, this is the paired t test.
    """
    count, folds = points.shape
    behind = -points.sum(axis=1) / np.sqrt(folds)
    rotations = int(np.clip(_ROTATED_CELLS // count, *_ROTATIONS))
    directions = np.random.default_rng(0).normal(size=(rotations, folds))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    as_wide = np.zeros(count)
    for part in np.array_split(directions, 1 + rotations * count // _CHUNK_CELLS):
        means = part @ points.T
        ranges = np.maximum.accumulate(means, axis=1) - np.minimum.accumulate(means, axis=1)
        as_wide += (ranges >= behind).sum(axis=0)
    return np.maximum.accumulate(((as_wide + 1) / (rotations + 1))[::-1])[::-1]
