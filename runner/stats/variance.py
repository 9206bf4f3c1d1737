"""Near-zero variance, by caret's rule."""

from dataclasses import dataclass

import numpy as np

FREQUENCY_RATIO = 95 / 5
DISTINCT_PERCENT = 10.0


@dataclass(frozen=True)
class Variety:
    """How varied a column's values are. Missing values count only as rows."""

    distinct: int
    frequency_ratio: float
    """Rows with the commonest value over rows with the next; 0 when there is no next."""
    distinct_percent: float

    @classmethod
    def from_counts(cls, counts: np.ndarray, rows: int) -> "Variety":
        counts = counts[counts > 0]
        ratio = 0.0
        if len(counts) > 1:
            second, first = np.partition(counts, -2)[-2:]
            ratio = float(first / second)
        return cls(len(counts), ratio, 100 * len(counts) / max(rows, 1))

    def is_near_zero(
        self, frequency_ratio: float = FREQUENCY_RATIO, distinct_percent: float = DISTINCT_PERCENT
    ) -> bool:
        lopsided = self.frequency_ratio > frequency_ratio
        return self.distinct <= 1 or (lopsided and self.distinct_percent <= distinct_percent)
