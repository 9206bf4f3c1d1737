"""One candidate's out-of-fold predictions as curves and tables."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from runner.metrics.classification import counts_by_score
from runner.spec import Prediction, join_predictions
from runner.stats.comparison.out_of_fold import OutOfFold

GRID = np.linspace(0, 1, 201)
MOST_CLASSES = 10

_MOST_FOLDS = 50
_BINS = 10


@dataclass(frozen=True, eq=False)
class ClassCurves:
    """One class against the rest. A curve has a row per fold, and a value for each of `GRID`.

    Each fold has its own model, whose scores can't be ranked against those of another.
    """

    share: float
    roc: np.ndarray
    precision: np.ndarray
    lift: np.ndarray


@dataclass(frozen=True, eq=False)
class Fitted:
    """What there is to show. Classes are positions in the sorted labels."""

    curves: dict[int, ClassCurves]
    calibration: dict[int, pd.DataFrame]
    confusion: np.ndarray | None = None
    points: pd.DataFrame | None = None
    """`actual` and `predicted`, once for each row."""


def describe_fit(data: OutOfFold, candidate: str, ranked: bool) -> Fitted:
    """`ranked` is false under leave-one-out, where no two rows share a model."""
    truth, predictions = data.truth, data.predictions(candidate)
    rows = np.concatenate([split.test for split in data.splits])
    joined, actual = join_predictions(predictions), truth.values[rows]
    _, first, where, times = np.unique(rows, True, True, True)
    if not truth.classes:
        points = pd.DataFrame({"actual": actual[first], "predicted": joined.values[first]})
        return Fitted({}, {}, points=points)
    weights = (1 if truth.weights is None else truth.weights[rows]) / times[where]
    confusion = np.bincount(actual * truth.classes + joined.values, weights, truth.classes**2)
    common = np.sort(np.argsort(-np.bincount(actual), kind="stable")[:MOST_CLASSES]).tolist()
    labels = common if truth.positive is None else [truth.positive]
    curves, calibration = {}, {}
    if joined.scores is not None and ranked:
        curves = {c: found for c in labels if (found := _curves(data, predictions, c))}
    if joined.scores is not None and joined.probabilities:
        calibration = {c: _reliability(joined.scores[:, c], actual == c, weights) for c in labels}
    return Fitted(curves, calibration, confusion.reshape(truth.classes, -1))


def _curves(data: OutOfFold, predictions: Sequence[Prediction], label: int) -> ClassCurves | None:
    shares, curves = [], []
    for split, prediction in list(zip(data.splits, predictions, strict=True))[:_MOST_FOLDS]:
        counts = counts_by_score(data.truth.outcome(split.test, prediction), label)
        hits, alarms = (np.r_[0, side[0].cumsum()] for side in counts)
        if not (hits[-1] and alarms[-1]):
            continue
        recall, called = hits / hits[-1], hits + alarms
        reached = np.searchsorted(recall, np.maximum(GRID - 1e-12, 1e-12))
        top = np.maximum(GRID, GRID[1])
        roc = np.interp(GRID, alarms / alarms[-1], recall)
        lift = np.interp(top, called / called[-1], recall) / top
        curves.append([roc, hits[reached] / called[reached], lift])
        shares.append(hits[-1] / called[-1])
    return ClassCurves(float(np.mean(shares)), *np.swapaxes(curves, 0, 1)) if curves else None


def _reliability(chances: np.ndarray, happened: np.ndarray, weights: np.ndarray) -> pd.DataFrame:
    bins = np.minimum((chances * _BINS).astype(int), _BINS - 1)
    total, predicted, observed = (np.bincount(bins, weights * v) for v in (1, chances, happened))
    at = np.flatnonzero(total > 0)
    means = {"predicted": predicted[at] / total[at], "observed": observed[at] / total[at]}
    return pd.DataFrame(means | {"share": total[at] / total.sum()}, at)
