"""Ratings: targets whose values are steps on a scale."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from runner.metrics.outcome import Outcome, Traits

_MOST_STEPS = 101


def rating_scale(target: Any, classes: Sequence[Any], rule: Mapping[str, Any]) -> np.ndarray | None:
    """Each class's step, or a numeric target's sorted values. None if the target is no rating.

    `rule` is how the column was read. Words have an order only if one was declared.
    """
    if not classes:
        if len(pd.unique(target[: 10 * _MOST_STEPS])) > _MOST_STEPS:
            return None
        values = np.sort(pd.unique(target))
        return values if len(values) <= _MOST_STEPS else None
    labels = pd.Index([str(label) for label in classes])
    if rule.get("ordered") and labels.isin(rule["levels"]).all():
        return pd.Index(rule["levels"]).get_indexer(labels)
    numbers = pd.to_numeric(labels, errors="coerce")
    if numbers.is_unique and not numbers.hasnans:
        return np.argsort(np.argsort(numbers))
    return np.arange(2) if len(classes) == 2 else None


def _steps(outcome: Outcome, values: np.ndarray) -> np.ndarray:
    """A number counts as the nearest rating. For two classes, the order makes no difference."""
    if outcome.classes == 2:
        return values
    scale = outcome.scale
    assert scale is not None
    return scale[values] if outcome.classes else np.digitize(values, (scale[:-1] + scale[1:]) / 2)


@Traits(-1, 1)
def quadratic_kappa(outcome: Outcome) -> np.ndarray:
    truth, called = _steps(outcome, outcome.truth), _steps(outcome, outcome.prediction.values)
    shifted = called - called[0]  # so that one answer for all rows scores exactly 0
    covariance = outcome.mean(truth * shifted) - outcome.mean(truth) * outcome.mean(shifted)
    return 2 * covariance / (2 * covariance + outcome.mean((truth - called) ** 2))
