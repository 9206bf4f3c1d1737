"""Effects that add up to a number, and how they pass through a curve such as the logistic."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from runner.spec import Prediction
from runner.steps.table import FeatureTable

Curve = Callable[[np.ndarray], np.ndarray]


class NotExact(Exception):
    """Says why effects have to be sampled."""


@dataclass(frozen=True, eq=False)
class ColumnEffects:
    values: np.ndarray
    """Rows x the table's own columns."""
    base: np.ndarray
    curve: Curve | None = None
    """From the scale on which they add up to that of the output, unless the two are the same."""
    carried: bool = False
    """Whether they have passed through a curve, and so only come near to Shapley values."""

    def then(self, curve: Curve) -> "ColumnEffects":
        first = self.curve
        return replace(self, curve=curve if first is None else lambda x: curve(first(x)))

    def on_output_scale(self) -> "ColumnEffects":
        """The columns that raise the sum and those that lower it get their Shapley values as two
        teams, and each team's is shared out in proportion. Signs stay, and the sum is exact."""
        if self.curve is None:
            return self
        up, down = np.maximum(self.values, 0), np.minimum(self.values, 0)
        rise, fall = up.sum(axis=1), down.sum(axis=1)
        base, raised, lowered, both = (
            self.curve(self.base + x) for x in (0, rise, fall, rise + fall)
        )
        gain = (raised - base + both - lowered) / 2 / np.where(rise, rise, 1)
        loss = (lowered - base + both - raised) / 2 / np.where(fall, fall, 1)
        return ColumnEffects(up * gain[:, None] + down * loss[:, None], base, carried=True)


Explain = Callable[[FeatureTable, np.ndarray], ColumnEffects]
"""It gets rows as the model's first step read them, and the class to explain for each."""


def output_of(prediction: Prediction, wanted: np.ndarray, classifies: bool) -> np.ndarray:
    """The number that is explained: the prediction, or what the model gives the wanted class."""
    if not classifies:
        return prediction.values
    if prediction.scores is None:
        return (prediction.values == wanted).astype(float)
    return prediction.scores[np.arange(len(wanted)), wanted]
