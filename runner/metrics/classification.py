"""Metrics of labels and of class scores. With several classes, each is a macro average."""

from collections.abc import Mapping

import numpy as np

from runner.metrics.outcome import Outcome, Traits


def _macro(outcome: Outcome, per_class: np.ndarray) -> np.ndarray:
    return per_class[:, outcome.reported].mean(axis=1)


@Traits(0, 1, rests_on="rows")
def accuracy(outcome: Outcome) -> np.ndarray:
    return outcome.hits.sum(axis=1) / outcome.total


@Traits(0, 1, rests_on="rows")
def error_rate(outcome: Outcome) -> np.ndarray:
    return 1 - accuracy(outcome)


@Traits(0, 1)
def balanced_accuracy(outcome: Outcome) -> np.ndarray:
    return (outcome.hits / outcome.actual).mean(axis=1)


@Traits(0, 1)
def mean_class_error(outcome: Outcome) -> np.ndarray:
    return 1 - balanced_accuracy(outcome)


@Traits(0, 1)
def gmean(outcome: Outcome) -> np.ndarray:
    return (outcome.hits / outcome.actual).prod(axis=1) ** (1 / outcome.classes)


@Traits(0, 1, by_class=True, rests_on="calls")
def precision(outcome: Outcome) -> np.ndarray:
    return _macro(outcome, outcome.hits / outcome.called)


@Traits(0, 1, by_class=True)
def recall(outcome: Outcome) -> np.ndarray:
    return _macro(outcome, outcome.hits / outcome.actual)


@Traits(0, 1, by_class=True)
def specificity(outcome: Outcome) -> np.ndarray:
    negatives = outcome.actual.sum(axis=1, keepdims=True) - outcome.actual
    return _macro(outcome, 1 - (outcome.called - outcome.hits) / negatives)


@Traits(0, 1, by_class=True)
def f1(outcome: Outcome) -> np.ndarray:
    return _macro(outcome, 2 * outcome.hits / (outcome.actual + outcome.called))


def _agreement(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """How often two labellings with these class weights would agree by chance."""
    return (a * b).sum(axis=1) / (a.sum(axis=1) * b.sum(axis=1))


@Traits(-1, 1)
def kappa(outcome: Outcome) -> np.ndarray:
    chance = _agreement(outcome.actual, outcome.called)
    return (accuracy(outcome) - chance) / (1 - chance)


@Traits(-1, 1, of_constant=0)
def mcc(outcome: Outcome) -> np.ndarray:
    actual, called = outcome.actual, outcome.called
    spread = (1 - _agreement(actual, actual)) * (1 - _agreement(called, called))
    return (accuracy(outcome) - _agreement(actual, called)) / np.sqrt(spread)


@Traits(0, rests_on="rows")
def cost(outcome: Outcome, costs: Mapping[str, float]) -> np.ndarray:
    false_alarms = _macro(outcome, outcome.called - outcome.hits)
    misses = _macro(outcome, outcome.actual - outcome.hits)
    spent = costs["false_positive"] * false_alarms + costs["false_negative"] * misses
    return spent / outcome.total


def _scores(outcome: Outcome) -> np.ndarray:
    assert outcome.prediction.scores is not None
    return outcome.prediction.scores


def counts_by_score(outcome: Outcome, label: int) -> tuple[np.ndarray, np.ndarray]:
    """The weight of the class's rows, and of the others, at each distinct score from the top.

    With many weightings or classes, neighbouring scores that no row of the class has count as one,
    so a rare class costs little.
    """
    scores, own = _scores(outcome)[:, label], outcome.truth == label
    if outcome.unweighted and outcome.classes > 2:
        return _counts_by_search(scores, own)
    order = np.argsort(-scores)
    ties = np.concatenate([[0], np.cumsum(np.diff(scores[order]) != 0)])
    held = (np.bincount(ties, own[order]) > 0) | (len(outcome.weights) == 1)
    blocks, places = np.concatenate([[0], np.cumsum(held[1:] | held[:-1])]), np.empty_like(order)
    places[order] = blocks[ties]
    count = blocks[-1] + 1
    totals = outcome.totals(places + count * own, 2 * count)
    return totals[:, count:], totals[:, :count]


def _counts_by_search(scores: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same for rows that all count once. Sorting scores is several times faster than rows."""
    ordered, (marks, counts) = np.sort(-scores), np.unique(-scores[own], return_counts=True)
    edges = np.column_stack([ordered.searchsorted(marks, side) for side in ("left", "right")])
    sizes = np.diff(np.concatenate([[0], edges.ravel(), [len(scores)]]))
    inside = np.zeros(len(sizes))
    inside[1::2] = counts
    return inside[None, sizes > 0], (sizes - inside)[None, sizes > 0]


def _ranks_all_at_once(outcome: Outcome) -> bool:
    """As for every fold of a sweep with many classes, whose scoring can take longer than a fit."""
    return outcome.unweighted and len(outcome.reported) > 2


def _lacks_a_class(outcome: Outcome) -> bool:
    """A mean over many classes is then undefined, so there is no need to rank the rows for each."""
    return len(outcome.reported) > 2 and not outcome.actual.any(axis=0).all()


@Traits(0, 1, by_class=True)
def roc_auc(outcome: Outcome) -> np.ndarray:
    if _lacks_a_class(outcome):
        return np.full(len(outcome.weights), np.nan)
    if _ranks_all_at_once(outcome):
        (less, no_more, _), sizes = outcome.ranks, outcome.actual
        pairs = (np.bincount(outcome.truth, less + no_more, outcome.classes) - sizes**2) / 2
        return _macro(outcome, pairs / (sizes * (outcome.total - sizes)))
    areas = []
    for label in outcome.reported:
        inside, outside = counts_by_score(outcome, label)
        above = inside.cumsum(axis=1)
        pairs = np.einsum("ij,ij->i", outside, above - inside / 2)
        areas.append(pairs / (above[:, -1] * outside.sum(axis=1)))
    return np.mean(areas, axis=0)


@Traits(-1, 1, by_class=True)
def gini(outcome: Outcome) -> np.ndarray:
    return 2 * roc_auc(outcome) - 1


@Traits(0, 1, by_class=True)
def average_precision(outcome: Outcome) -> np.ndarray:
    if _lacks_a_class(outcome):
        return np.full(len(outcome.weights), np.nan)
    if _ranks_all_at_once(outcome):
        (less, _, own_less), sizes = outcome.ranks, outcome.actual
        at_rows = (sizes[0, outcome.truth] - own_less) / (outcome.total - less)
        return _macro(outcome, np.bincount(outcome.truth, at_rows, outcome.classes) / sizes)
    areas = []
    for label in outcome.reported:
        inside, outside = counts_by_score(outcome, label)
        found = inside.cumsum(axis=1)
        precisions = np.nan_to_num(found / (found + outside.cumsum(axis=1)))
        areas.append(np.einsum("ij,ij->i", inside, precisions) / found[:, -1])
    return np.mean(areas, axis=0)


@Traits(0, rests_on="rows")
def log_loss(outcome: Outcome) -> np.ndarray:
    tiny = np.finfo(float).eps
    of_truth = _scores(outcome)[np.arange(len(outcome.truth)), outcome.truth]
    return outcome.mean(-np.log(np.clip(of_truth, tiny, 1 - tiny)))


@Traits(0, rests_on="rows")
def brier(outcome: Outcome) -> np.ndarray:
    """For two classes, of the positive class's probability; for more, summed over the classes."""
    errors = _scores(outcome) - np.eye(outcome.classes)[outcome.truth]
    return outcome.mean((errors[:, outcome.reported] ** 2).sum(axis=1))
