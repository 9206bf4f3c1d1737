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
_PROBE = 1000


def _only_number(values: np.ndarray) -> float | None:
    for part in (values[:_PROBE], values):
        low, high = np.fmin.reduce(part), np.fmax.reduce(part)
        if low < high:
            return None
    return float(low)


def learn(rule: ColumnRule, values: Any, is_target: bool) -> ColumnRule:
    """The rule, with what an empty cell stands for if the column is a tick box."""
    changes: dict[str, Any]
    if rule.type == "categorical" and len(rule.levels) == 1 and rule.levels != (BLANK,):
        if is_target and rule.levels[0].casefold() in _NOT_TICKED:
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
    new = [level for level in values.categories if level not in rule.levels]
    kept = [level for level in new if level.casefold() not in _NOT_TICKED]
    categories = pd.Index(
        levels.widened(rule.levels, [*kept, str(rule.blank)], rule.ordered), dtype="str"
    )
    return values.set_categories(categories).fillna(rule.blank)
