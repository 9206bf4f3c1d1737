"""A derived column, in the language of `dataset.query`.

Unlike a query it sees only its own row, and what is unknown stays unknown: a comparison with a
missing value is missing, and so is a result that is not finite.
"""

import ast
from typing import Any

import numpy as np
import pandas as pd

from runner.data import cells
from runner.data.query import Query
from runner.data.query_functions import as_number, is_category, is_flag, kind_of


class Expression(Query):
    what, noun = "an expression", "expression"
    example = "Write an expression such as: log(`Living Area`) / (Rooms + 1)"

    def column(self, frame: pd.DataFrame) -> pd.Series:
        """Numbers, dates or text. A condition gives 1 and 0."""
        return self._apply(frame, _typed)

    def _value(self, node: ast.expr, frame: pd.DataFrame) -> Any:
        value = super()._value(node, frame)
        return value.mask(np.isinf(value)) if kind_of(value) == "f" else value

    def _summary(self, column: pd.Series, name: str, given: list[Any]) -> Any:
        remedy = "For a summary of the training rows, use features=aggregate."
        raise self._error(f"uses {name}(), which would look at other rows", remedy)

    def _compare(self, left: Any, op: ast.cmpop, right: Any) -> pd.Series:
        return _unless_missing(super()._compare(left, op, right), left, right)

    def _of_text(self, column: pd.Series, name: str, given: list[Any]) -> pd.Series:
        found = super()._of_text(column, name, given)
        return _unless_missing(found, column) if kind_of(found) == "b" else found

    def _truth(self, value: Any) -> pd.Series:
        """An earlier condition has become 1 and 0."""
        return _unless_missing(
            value != 0 if kind_of(value) == "f" else super()._truth(value), value
        )

    def _level(self, column: pd.Series, literal: Any) -> str:
        """Spelled exactly, as a near match would depend on the other rows. A frame without rows is
        the trial before any fit: it has every level, which a fold or a new table may not."""
        word = cells.spell(literal)
        if column.empty and is_category(column) and word not in column.cat.categories:
            raise self._never_held(word, column)
        return word


def _unless_missing(truths: pd.Series, *sides: Any) -> pd.Series:
    truths = truths.astype("boolean")
    for side in filter(kind_of, sides):
        truths = truths.mask(side.isna())
    return truths


def _typed(value: Any) -> pd.Series:
    if not isinstance(value, pd.Series):
        raise TypeError("it must give one value for each row, from some column")
    return value.astype("str") if kind_of(value) == "O" and not is_flag(value) else as_number(value)
