"""Weights for an average of predictions, chosen greedily with replacement (Caruana et al. 2004).

Each step counts a random half of the rows twice, and the next step the other half. That shakes each
comparison by a third of its standard error, so that candidates which the rows can't tell apart
share the weight. On real tables, a stronger shake let too many poor candidates in.
"""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

Loss = Callable[[np.ndarray, np.ndarray], float]
"""Of an average prediction, under the given weights of its rows."""

STEPS = 40
_SCOUTING_STEPS = 24
"""Only these try every candidate. The weights are then chosen among those that they picked."""
_SPARED = 0.1
"""The share of the gain over one candidate that fewer members may cost."""


def random_counts(units: np.ndarray, seed: int) -> np.ndarray:
    """For each step, how often each row counts. Those of one unit count alike."""
    distinct, places = np.unique(units, return_inverse=True)
    halves = np.random.default_rng(seed).random((STEPS // 2, len(distinct))) < 0.5
    return 1 + np.stack([halves, ~halves], axis=1).reshape(STEPS, -1)[:, places]


def greedy_weights(
    predictions: Sequence[np.ndarray], loss: Loss, weightings: np.ndarray, most: int
) -> tuple[dict[int, float], set[int]]:
    """At most `most` positions with their weights, heaviest first; and all that a step picked.

    The latter alone would give the same weights.
    """
    scouted = _picks(predictions, range(len(predictions)), loss, weightings[:_SCOUTING_STEPS])
    counts = _picks(predictions, sorted(scouted), loss, weightings)
    if len(counts) > most:
        counts = _picks(predictions, sorted(dict(counts.most_common(most))), loss, weightings)
    kept = _without_tiny(predictions, counts, loss, weightings[0] + weightings[1])
    return {at: count / kept.total() for at, count in kept.most_common()}, set(scouted)


def _without_tiny(
    predictions: Sequence[np.ndarray], counts: Counter[int], loss: Loss, weights: np.ndarray
) -> Counter[int]:
    """Those that were picked only once are seldom worth their fits. But under log loss, one may be
    all that keeps a probability from zero."""

    def loss_of(mix: Counter[int]) -> float:
        return loss(
            np.sum([n * predictions[at] for at, n in mix.items()], 0) / mix.total(), weights
        )

    fewer = Counter({at: count for at, count in counts.items() if count > 1}) or counts
    whole, single = loss_of(counts), min(loss_of(Counter([at])) for at in counts)
    return fewer if loss_of(fewer) - whole <= _SPARED * abs(single - whole) else counts


def _picks(
    predictions: Sequence[np.ndarray], options: Sequence[int], loss: Loss, weightings: np.ndarray
) -> Counter[int]:
    total = np.zeros_like(predictions[0])
    counts: Counter[int] = Counter()
    for size, weights in enumerate(weightings, 1):
        losses = np.array([loss((total + predictions[at]) / size, weights) for at in options])
        pick = options[int(np.where(np.isnan(losses), np.inf, losses).argmin())]
        total += predictions[pick]
        counts[pick] += 1
    return counts
