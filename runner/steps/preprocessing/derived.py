"""New columns that follow from each row alone: by an expression, or by a regular expression."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import pandas as pd

from runner.data import names, patterns
from runner.data.expression import Expression
from runner.parameters import Allowed
from runner.steps.preprocessing.base import FrameTransformer, Text, beside
from runner.steps.preprocessing.levels import parts_as_numbers, relabelled

_EXPRESSIONS = Allowed(
    "new columns with their expressions, as in {family: SibSp + Parch + 1}",
    lambda given: (
        isinstance(given, Mapping)
        and bool(given)
        and all(isinstance(text, str) for text in given.values())
    ),
)
_COLUMN = Allowed("the name of one column", lambda name: isinstance(name, str | int | float))
_PATTERN = Allowed(r"a regular expression, such as ', (\w+)\.'", lambda text: bool(text))


class RowWise(FrameTransformer):
    """It learns nothing, and in a pipeline it may read columns that are not predictors."""

    def sources(self, available: Sequence[str] | None) -> dict[str, list[str]]:
        """For each new column, those that it follows from. Without `available`, as typed."""
        raise NotImplementedError

    def needs(self, available: Sequence[str] | None) -> Sequence[str]:
        return list(dict.fromkeys(name for own in self.sources(available).values() for name in own))

    def _transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return beside(X, self.new_columns(X))

    def new_columns(self, X: pd.DataFrame) -> dict[str, pd.Series]:
        raise NotImplementedError


@dataclass(eq=False, repr=False)
class Derive(RowWise):
    """A column for each of the `expressions`. A later one may use those before it."""

    expressions: Annotated[Mapping[str, str] | None, _EXPRESSIONS] = None

    def _parsed(self, available: Collection[str] | None) -> dict[str, Expression]:
        parsed: dict[str, Expression] = {}
        for name, text in (self.expressions or {}).items():
            known = None if available is None else dict.fromkeys([*available, *parsed])
            parsed[str(name)] = Expression(text, known, f"expressions.{name}")
        return parsed

    def sources(self, available: Sequence[str] | None) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name, expression in self._parsed(available).items():
            each = (source for own in expression.columns for source in found.get(own, [own]))
            found[name] = list(dict.fromkeys(each))
        return found

    def new_columns(self, X: pd.DataFrame) -> dict[str, pd.Series]:
        parsed = self._parsed(list(X.columns))
        for name, expression in parsed.items():
            X = beside(X, {name: expression.column(X)})
        return {n: X[n].astype("category") if X[n].dtype == "str" else X[n] for n in parsed}


@dataclass(eq=False, repr=False)
class Extract(RowWise):
    """What the `pattern`'s first group, or else the whole of it, first matches in a `column`."""

    column: Annotated[Text | None, _COLUMN] = None
    pattern: Annotated[Text | None, _PATTERN] = None
    name: Text | None = None
    number: bool = False

    def sources(self, available: Sequence[str] | None) -> dict[str, list[str]]:
        typed = str(self.column)
        source = typed if available is None else names.find(typed, available, "column")
        return {f"{source}_match" if self.name is None else str(self.name): [source]}

    def new_columns(self, X: pd.DataFrame) -> dict[str, pd.Series]:
        ((name, (source,)),) = self.sources(list(X.columns)).items()
        texts = X[source] if X[source].dtype == "str" else relabelled(X[source], str).astype("str")
        parts: Any = pd.Categorical(patterns.extract(pd.Series(texts), str(self.pattern)))
        values = parts_as_numbers(parts, source) if self.number else parts
        return {name: pd.Series(values, X.index)}
