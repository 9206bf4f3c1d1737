"""Metrics of the top of a list: the share of the rows that score highest."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from runner.metrics.classification import counts_by_score
from runner.metrics.outcome import Outcome, Traits
from runner.option import Option
from runner.parameters import number

TopShare = Annotated[float, number(above=0, most=1)]


def with_share_of(ranking: Option, metric: Option) -> Option:
    """A further metric that is only named looks at the same top as the ranking metric."""
    if "share" in metric.params and "share" in ranking.params:
        return replace(metric, node=metric.node | {"share": ranking.params["share"]})
    return metric


def _found(outcome: Outcome, share: float) -> np.ndarray:
    """Weightings x reported classes: the weight of a class's rows in the top of its own list.

    Equal scores share the places that are left, which is the mean over all ways of ordering them.
    """
    found = []
    for label in outcome.reported:
        inside, outside = counts_by_score(outcome, label)
        sizes = inside + outside
        room = share * outcome.total[:, None] - (sizes.cumsum(axis=1) - sizes)
        found.append((inside * np.nan_to_num(np.clip(room / sizes, 0, 1))).sum(axis=1))
    return np.transpose(found)


@Traits(0, 1, by_class=True)
def precision_at_top(outcome: Outcome, share: TopShare = 0.1) -> np.ndarray:
    return _found(outcome, share).mean(axis=1) / (share * outcome.total)


@Traits(0, 1, by_class=True)
def recall_at_top(outcome: Outcome, share: TopShare = 0.1) -> np.ndarray:
    return (_found(outcome, share) / outcome.actual[:, outcome.reported]).mean(axis=1)


@Traits(0, by_class=True)
def lift_at_top(outcome: Outcome, share: TopShare = 0.1) -> np.ndarray:
    return recall_at_top(outcome, share) / share
