"""Which of the pipeline's transforms would take the skew out of a column."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from runner.profiling.numbers import Shape
from runner.stats.ordered import spaced

SKEWED = 1.0
_EVEN = 0.75


@dataclass(frozen=True, eq=False)
class Transform:
    name: str
    skew_before: float
    skew_after: float
    before: Shape
    after: Shape


def suggest_transform(ordered: np.ndarray, counts: np.ndarray, skew: float) -> Transform | None:
    """The plainest one that leaves little skew; failing that the best, if it halves the skew.

    `counts` tallies the values. No transform helps a column with few, or with mostly one.
    """
    if not abs(skew) > SKEWED or len(counts) <= 10 or counts.max() > len(ordered) / 2:
        return None
    options: dict[str, np.ufunc] = {}
    if ordered[0] >= 0:
        options = {"log": np.log} if ordered[0] > 0 else {"log1p": np.log1p}
        options["sqrt"] = np.sqrt
    best: tuple[float, str, np.ndarray] | None = None
    for name in [*options, "yeo_johnson"]:
        values = options[name](ordered) if name in options else _yeo_johnson(ordered)
        after = pd.Series(values, copy=False).skew(skipna=False) if np.ptp(values) else np.nan
        if abs(after) < (abs(best[0]) if best else abs(skew) / 2):
            best = after, name, values
        if abs(after) < _EVEN:
            break
    return best and Transform(best[1], skew, best[0], Shape.of(ordered), Shape.of(best[2]))


def _yeo_johnson(ordered: np.ndarray) -> np.ndarray:
    power = stats.yeojohnson_normmax(spaced(ordered, 2000))
    with np.errstate(all="ignore"):
        values = stats.yeojohnson(ordered, power)
    # An extreme power leaves only rounding, or overflows.
    usable = np.abs(values).max() < 1e50 and np.ptp(values) > 1e-8 * np.abs(values).max()
    return values if usable else ordered
