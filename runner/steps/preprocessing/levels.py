"""Operations on a column's distinct values: group them, number them, split or join them."""

import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd

from runner import wording
from runner.data.query import Query
from runner.errors import ConfigError
from runner.parameters import Allowed
from runner.steps.preprocessing.base import ColumnRewriter, FrameTransformer, Text, beside
from runner.wording import as_list

_SUMMARY = re.compile(r"\.(mean|median|std|min|max|quantile)\(")
_GROUPS = Allowed(
    "new levels with their old ones, as in {Good: [Ex, Gd], Bad: [Fa, Po]}",
    lambda groups: isinstance(groups, Mapping) and bool(groups),
)
_SEPARATOR = Allowed("some text, or null for any white space", lambda text: text != "")
_POSITION = Allowed("a whole number", lambda part: type(part) is int)
_CONDITION = Allowed(
    "a condition on each row alone, with no summary of a column",
    lambda where: not _SUMMARY.search(str(where)),
)


def relabelled(column: pd.Series, change: Callable[[str], str | None]) -> pd.Categorical:
    """`change` sees each distinct value once, as text, and may make it missing. Order is kept."""
    found = pd.Categorical(column)
    labels = pd.Series([change(wording.label_text(v)) for v in found.categories], dtype="str")
    codes, levels = labels.factorize(sort=not found.ordered)
    return pd.Categorical.from_codes(np.append(codes, -1)[found.codes], levels, found.ordered)


def parts_as_numbers(parts: pd.Categorical, name: str) -> np.ndarray:
    """Of the parts cut from the column `name`."""
    numbers = pd.to_numeric(parts.categories, errors="coerce").to_numpy(float)
    if not (read := np.isfinite(numbers)).all():
        word = parts.categories[~read][0]
        warnings.warn(f'parts of "{name}" such as "{word}" became missing', stacklevel=1)
    return np.append(np.where(read, numbers, np.nan), np.nan)[parts.codes]


@dataclass(eq=False, repr=False)
class MapLevels(ColumnRewriter):
    """`groups` lists the old levels of each new one. The rest stay, or become `other`."""

    suffix = "group"

    groups: Annotated[Mapping[str, Any] | None, _GROUPS] = None
    other: Text | None = None
    keep: bool = False

    def check(self) -> None:
        super().check()
        old = pd.Index([level for level, _ in self._pairs()])
        if old.has_duplicates:
            raise ConfigError(f'groups names the level "{old[old.duplicated()][0]}" twice.')

    def _pairs(self) -> list[tuple[str, str]]:
        groups = (self.groups or {}).items()
        return [
            (wording.label_text(old), str(new)) for new, olds in groups for old in as_list(olds)
        ]

    def _fit(self, X: pd.DataFrame) -> None:
        self.new_ = dict(self._pairs())
        found = {level for name in X for level in relabelled(X[name], str).categories}
        if absent := [f'"{level}"' for level in self.new_ if level not in found]:
            warnings.warn(f"no training row has {wording.listed(absent)}", stacklevel=1)

    def _rewrite(self, column: pd.Series) -> pd.Categorical:
        other = None if self.other is None else str(self.other)
        return relabelled(column, lambda level: self.new_.get(level, other or level))


@dataclass(eq=False, repr=False)
class IntegerCodes(ColumnRewriter):
    """Each value's rank from 1, in the declared order or among the training values.

    An unseen value is 0. Among measurements, most new values would be, so there it ranks between
    its neighbours.
    """

    suffix = "code"
    kind = "numeric"

    keep: bool = False

    def _fit(self, X: pd.DataFrame) -> None:
        self.values_ = {name: pd.Categorical(X[name]).categories for name in X}
        self.measured_ = {
            name
            for name, values in self.values_.items()
            if X[name].dtype.kind == "f" and 2 * len(values) > X[name].count()
        }

    def _rewrite(self, column: pd.Series) -> np.ndarray:
        found, known = pd.Categorical(column), self.values_[column.name]
        ranks = known.get_indexer(found.categories) + 1
        if column.name in self.measured_:
            ranks = np.where(ranks > 0, ranks, known.searchsorted(found.categories) + 0.5)
        return np.append(ranks, np.nan)[found.codes]


@dataclass(eq=False, repr=False)
class SplitText(ColumnRewriter):
    """One `part` of each value, counted from 0, or from the end if negative, if it has one."""

    suffix = "part"

    separator: Annotated[Text | None, _SEPARATOR] = None
    part: Annotated[int, _POSITION] = 0
    number: bool = False
    keep: bool = False

    @property
    def kind(self) -> str:  # type: ignore[override]
        return "numeric" if self.number else "categorical"

    def _rewrite(self, column: pd.Series) -> Any:
        parts = relabelled(column, self._part).as_unordered()
        return parts_as_numbers(parts, str(column.name)) if self.number else parts

    def _part(self, text: str) -> str | None:
        parts = text.split(None if self.separator is None else str(self.separator))
        return parts[self.part].strip() or None if -len(parts) <= self.part < len(parts) else None


@dataclass(eq=False, repr=False)
class JoinColumns(FrameTransformer):
    """The columns' values side by side, as one category; as text, if one of them is text.

    Rows that fail the condition `where` get the first column's value alone.
    """

    names_columns = True

    name: Text | None = None
    separator: Text = " "
    where: Annotated[str | None, _CONDITION] = None
    keep: bool = True

    def needs(self, available: Sequence[str]) -> Sequence[str]:
        return () if self.where is None else Query(self.where, available, "where").columns

    def makes(self, kinds: Mapping[str, str], chosen: Sequence[str]) -> dict[str, str]:
        kind = "text" if any(kinds[name] == "text" for name in chosen) else "categorical"
        kept = {name: kinds[name] for name in kinds if self.keep or name not in chosen}
        return {**kept, self._name(chosen): kind}

    def _name(self, chosen: Sequence[str]) -> str:
        if len(chosen) < 2:
            raise ConfigError(
                f"it needs two columns or more, but has {len(chosen)} feature(s).",
                "Name them as in columns: [a, b], and spare them from any filter.",
            )
        return "_".join(chosen) if self.name is None else str(self.name)

    def _meets(self, X: pd.DataFrame) -> np.ndarray:
        if self.where is None:
            return np.ones(len(X), dtype=bool)
        # As text, since a query refuses to look for a level that these few rows may lack.
        plain = [name for name in X if X[name].dtype == "category" and not X[name].cat.ordered]
        rows = X.astype(dict.fromkeys(plain, "str"))
        return Query(self.where, list(X.columns), "where").rows(rows)

    def _fit(self, X: pd.DataFrame) -> None:
        if not self._meets(X).any():
            warnings.warn(f"no training row meets {self.where}", stacklevel=1)

    def _transform(self, X: pd.DataFrame) -> pd.DataFrame:
        first, *others = (pd.Series(relabelled(X[n], str), X.index, "str") for n in self.chosen_)
        joined = first.str.cat(others, str(self.separator), na_rep="").where(self._meets(X), first)
        joined = joined.mask(X[self.chosen_].isna().all(axis=1))
        is_text = any(X[name].dtype == "str" for name in self.chosen_)
        kept = X if self.keep else X.drop(columns=self.chosen_)
        return beside(
            kept, {self._name(self.chosen_): joined.astype("str" if is_text else "category")}
        )
