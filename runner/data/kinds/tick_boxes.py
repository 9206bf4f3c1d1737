"""Columns that hold one value or nothing. An empty cell there means "not ticked".

Filled in as a missing value, it would get the only value that the column has.
"""

from typing import Any

import numpy as np
import pandas as pd

from runner.data.kinds import levels
from runner.data.reading import ColumnRule

BLANK = "(blank)"
_NOT_TICKED = {"no", "n", "false", "f", "0", "off", "unchecked"}
_TICKED = {"yes", "y", "true", "t", "1", "on", "checked", "x", "✓", "✔"}
_PROBE = 1000


def _only_number(values: np.ndarray) -> float | None:
    for part in (values[:_PROBE], values):
        low, high = np.fmin.reduce(part), np.fmax.reduce(part)
        if low < high:
            return None
    return float(low)


def _is_one_mark(found: tuple[str, ...]) -> bool:
    """Whether there is one level, or only ways to write a tick."""
    if len(found) == 1:
        return found != (BLANK,)
    return 1 < len(found) < len(_TICKED) and _says_ticked(found)


def _says_ticked(found: tuple[str, ...]) -> bool:
    words = {level.casefold() for level in found}
    return words <= _TICKED and len(words & {"x", "y", "t"}) < 2  # X and Y are two things.


def learn(rule: ColumnRule, values: Any, is_target: bool) -> ColumnRule:
    """The rule, with what an empty cell stands for if the column is a tick box."""
    changes: dict[str, Any]
    if rule.type == "categorical" and _is_one_mark(rule.levels):
        if is_target and (len(rule.levels) > 1 or rule.levels[0].casefold() in _NOT_TICKED):
            return rule
        changes = {"blank": BLANK, "levels": tuple(levels.widened(rule.levels, [BLANK], False))}
    elif rule.type == "numeric" and (only := _only_number(values)) is not None:
        if is_target and only != 1:
            return rule
        changes = {"blank": 1.0 if only == 0 else 0.0}
    else:
        return rule
    filled = np.count_nonzero(pd.notna(values))
    return rule.updated(**changes) if 2 <= filled < len(values) else rule


def fill(values: Any, rule: ColumnRule) -> Any:
    """The typed values with no empty cell left, if the rule is a tick box's."""
    if rule.blank is None:
        return values
    if rule.type == "numeric":
        return np.where(np.isnan(values), float(rule.blank), values)
    mark = next((level for level in rule.levels if level != rule.blank), None)
    new = [level for level in values.categories if level not in rule.levels]
    ticks = [
        level
        for level in new
        if mark and level.casefold() in _TICKED and mark.casefold() not in _NOT_TICKED
    ]
    kept = [level for level in new if level not in ticks and level.casefold() not in _NOT_TICKED]
    categories = levels.widened(rule.levels, [*kept, str(rule.blank)], rule.ordered)
    position = {level: at for at, level in enumerate(categories)}
    meant = [mark if level in ticks else level for level in values.categories]
    codes = [position.get(str(level), position[str(rule.blank)]) for level in (*meant, rule.blank)]
    dtype = pd.CategoricalDtype(pd.Index(categories, dtype="str"), rule.ordered)
    return pd.Categorical.from_codes(np.array(codes)[values.codes], dtype=dtype)
