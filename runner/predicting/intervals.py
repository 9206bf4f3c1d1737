"""Conformal prediction from out-of-fold errors: bounds for numbers, and sets of labels.

Each past row gets a score for how badly it was predicted. A new row's interval or set holds every
answer whose score would be no worse than that of the asked share of past rows.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from runner.errors import DataError
from runner.predicting.request import IntervalRule, PastErrors
from runner.spec import Prediction
from runner.wording import listed

_FOLDS = 10
_WINDOWS = 12
_ROWS_FOR_A_SIZE = 60
_ROWS_IN_A_TAIL = 15
_SHORTFALL_NAMED = 0.1
_LEARNING_POWER, _ROWS_THAT_HALVE_IT = 0.2, 3_000
_MOST_FURTHER_MISSES = 0.15
"""As a share of the allowed misses: what narrowing may cost a model that gained nothing."""


def _limit(scores: np.ndarray, level: float) -> float:
    return np.sort(scores)[_rank(len(scores), level) - 1]


def _rank(rows: int, level: float) -> int:
    rank = max(1, math.ceil(round((rows + 1) * level, 9)))
    if rank > rows:
        most = math.floor(1000 * rows / (rows + 1)) / 1000
        raise DataError(
            f"an interval of {level:g} needs {math.ceil(round(level / (1 - level), 6)):,} "
            f"out-of-fold predictions, but the run has {rows:,}.",
            f"Ask for {most:g} or less, or train on more rows.",
        )
    return rank


def interval_rule(past: PastErrors, level: float, classes: Sequence[Any]) -> IntervalRule:
    rows = len(past.truth)
    if not classes:
        limit, curves = _limit_and_curves(past, level)
        return IntervalRule(level, rows, limit, past.caveats, curves, bool(past.truth.min() >= 0))
    scores = _doubts(past.prediction)[np.arange(rows), past.truth]
    limit = _limit(scores, level)
    short = _classes_left_out(scores <= limit, past.truth, level, classes)
    return IntervalRule(level, rows, limit, [*short, *past.caveats])


def _limit_and_curves(past: PastErrors, level: float) -> tuple[float, list[np.ndarray]]:
    """An error's score is its share of the reach on its side, as the other rows estimate that."""
    before, errors = past.prediction.values, past.truth - past.prediction.values
    _rank(len(errors), level)
    scores, folds = np.empty(len(errors)), np.arange(len(errors)) % _FOLDS
    for held in (folds == fold for fold in np.unique(folds)):
        others = ~held if len(errors) > 1 else held
        down, up = _reach(_curves(before[others], errors[others], level), before[held])
        scores[held] = np.maximum(-errors[held] / down, errors[held] / up)
    least = _limit(scores, level - _MOST_FURTHER_MISSES * (1 - level))
    return max(least, _limit(scores, level) * _error_left(past)), _curves(before, errors, level)


def _error_left(past: PastErrors) -> float:
    """The final model's error as a share of the fold models', which had fewer rows.

    Errors fall as a power of the rows. On real tables that power is smaller where much of the
    target is noise, and where the rows are many already.
    """
    unexplained = np.mean((past.truth - past.prediction.values) ** 2) / (past.truth.var() or np.inf)
    power = _LEARNING_POWER * max(0, 1 - unexplained) / (1 + len(past.truth) / _ROWS_THAT_HALVE_IT)
    return max(1, past.growth) ** -power


def bounds(rule: IntervalRule, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    down, up = rule.limit * _reach(rule.curves, predicted)
    low = predicted - down
    if rule.never_negative:
        low = np.maximum(low, np.minimum(predicted, 0))
    return low, predicted + up


def _curves(before: np.ndarray, errors: np.ndarray, level: float) -> list[np.ndarray]:
    """How far below and above a prediction the truth lies, at worst but for the tails.

    The errors' size can be told from few rows, so it follows the prediction closely. How lopsided
    they are takes more rows.
    """
    order, tail = np.argsort(before), (1 - level) / 2
    before, errors = before[order], errors[order]
    rows = max(_ROWS_FOR_A_SIZE, len(errors) // _WINDOWS)
    knots, sizes = _windows(before, np.abs(errors), rows, np.mean)
    sizes = np.maximum(sizes, np.abs(errors).mean() / 1000 or 1.0)
    scaled, rows = errors / _line(knots, sizes, before), max(int(_ROWS_IN_A_TAIL / tail), 3 * rows)
    middles, ends = _windows(before, scaled, rows, lambda w: np.quantile(w, [tail, 1 - tail]))
    return [knots, sizes, middles, *np.maximum(ends * [-1, 1], 0.1).T]


def _reach(curves: Sequence[Any], at: np.ndarray) -> np.ndarray:
    knots, sizes, middles, *sides = map(np.asarray, curves)
    return _line(knots, sizes, at) * np.array([np.interp(at, middles, side) for side in sides])


def _windows(
    x: np.ndarray, y: np.ndarray, rows: int, statistic: Callable[[np.ndarray], Any]
) -> tuple[np.ndarray, np.ndarray]:
    """The middles of overlapping windows on the sorted `x`, and a statistic of `y` in each."""
    rows = min(rows, len(x))
    starts = np.linspace(0, len(x) - rows, math.ceil(2 * len(x) / rows) - 1).astype(int)
    ends = x.searchsorted(x[starts]), x.searchsorted(x[starts + rows - 1], "right")  # ties whole
    windows = [slice(*pair) for pair in np.unique(np.column_stack(ends), axis=0)]
    return np.array([x[w].mean() for w in windows]), np.array([statistic(y[w]) for w in windows])


def _line(knots: np.ndarray, sizes: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Through the knots. Beyond each end it keeps the slope from the middle knot, down to half."""
    found, middle = np.interp(at, knots, sizes), len(knots) // 2
    for end, beyond in ((0, at < knots[0]), (-1, at > knots[-1])):
        if knots[end] != knots[middle]:
            slope = (sizes[end] - sizes[middle]) / (knots[end] - knots[middle])
            found[beyond] += np.maximum(slope * (at[beyond] - knots[end]), -sizes[end] / 2)
    return found


def likely_classes(rule: IntervalRule, prediction: Prediction) -> np.ndarray:
    """For each row and class, whether it is in the set. The predicted class always is."""
    return _doubts(prediction) <= rule.limit


def _doubts(prediction: Prediction) -> np.ndarray:
    if (scores := prediction.scores) is None:
        raise DataError("this model gives labels but no scores, so it can't tell which are likely.")
    doubts = -scores if prediction.probabilities else scores.max(axis=1, keepdims=True) - scores
    doubts[np.arange(len(doubts)), prediction.values] = -np.inf
    return doubts


def sets_as_text(sets: np.ndarray, prediction: Prediction, classes: Sequence[Any]) -> np.ndarray:
    """`a|b`: the predicted label, and then the others from the likeliest."""
    order = np.argsort(_doubts(prediction), axis=1, kind="stable")[:, : sets.sum(axis=1).max()]
    members = np.where(np.take_along_axis(sets, order, axis=1), order, -1)
    distinct, which = np.unique(members, axis=0, return_inverse=True)
    texts = ["|".join(str(classes[at]) for at in row if at >= 0) for row in distinct]
    return np.array(texts, dtype=object)[which]


def _classes_left_out(
    held: np.ndarray, truth: np.ndarray, level: float, classes: Sequence[Any]
) -> list[str]:
    """The level holds over all rows together, and a rare class can fall far short of it."""
    shares = {classes[at]: held[truth == at].mean() for at in np.unique(truth)}
    short = [
        f'"{label}" ({shares[label]:.0%})'
        for label in sorted(shares, key=shares.__getitem__)
        if shares[label] < level - _SHORTFALL_NAMED
    ]
    said = f"That share is of all rows. The sets hold the truth less often for {listed(short, 3)}."
    return [said] if short else []
