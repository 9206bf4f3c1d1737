"""Exact effects where columns are derived from several others, which then share their total.

Only the columns of such a group are sampled, so the cost doesn't grow with the table's width.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from runner.predicting.reasons.effects import ColumnEffects
from runner.predicting.reasons.exact import ExactEffects
from runner.predicting.reasons.sampled import SampledEffects
from runner.steps.table import FeatureTable

_TINY = 1e-15


@dataclass(eq=False)
class SharedEffects:
    """An `Explain`. It has a sampler for each of the `exact` one's groups."""

    exact: ExactEffects
    samplers: Sequence[SampledEffects]

    @property
    def most_rows(self) -> int:
        return min(self.exact.most_rows, *(sampler.most_rows for sampler in self.samplers))

    def __call__(self, table: FeatureTable, wanted: np.ndarray) -> ColumnEffects:
        """What the sampled effects lack of the group's total is added to each by its size."""
        found = self.exact(table, wanted)
        found = found if found.curve is expit else found.on_output_scale()
        values, scale = found.values.copy(), _log_odds if found.curve else np.asarray
        for group, sampler in zip(self.exact.groups, self.samplers, strict=True):
            sampled = sampler(table, wanted, scale).values[:, group]
            lacking = (values[:, group] - sampled).sum(axis=1, keepdims=True)
            sizes = np.abs(sampled) + _TINY
            values[:, group] = sampled + lacking * sizes / sizes.sum(axis=1, keepdims=True)
        return replace(found, values=values)


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    return logit(np.clip(probabilities, _TINY, 1 - _TINY))
