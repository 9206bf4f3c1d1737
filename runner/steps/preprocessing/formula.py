"""Predictors from a Wilkinson formula, in the dialect of `runner diagnose`."""

import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd

from runner.errors import ConfigError
from runner.parameters import Allowed
from runner.stats.regression.formula import Formula, parse
from runner.stats.regression.matrix import build_design
from runner.steps.preprocessing.base import FrameTransformer

_FORMULA = Allowed("like '~ log(x) + a*b'", lambda value: isinstance(value, str))
_RESPONSE = "the target"
_DOT = re.compile(r"(?<![\w.)`])\.(?![\w.])")
_NOT_PREDICTORS = re.compile(r"(?<![\w.])(s|offset)\(")


@dataclass(eq=False, repr=False)
class FormulaTerms(FrameTransformer):
    """The formula's terms, without an intercept, take the place of all columns.

    With `keep`, the columns stay too, but for those that are terms already or that it subtracts.
    `.` is every column; dates and text among them pass by.
    A term is missing where one of its columns is.
    """

    names_columns = True

    formula: Annotated[str | None, _FORMULA] = None
    keep: bool = False

    def check(self) -> None:
        super().check()
        left, _, right = str(self.formula).rpartition("~")
        if "(" in re.sub("`[^`]*`", "", left):
            raise ConfigError("the formula can't change the target.", "Use target_transform.")
        if _NOT_PREDICTORS.search(right) or "|" in re.sub(r"\w\(.*\)|`[^`]*`", "", right):
            raise ConfigError(
                "s(), offset() and random effects are parts of a model, not predictors.",
                "Use bs(x, df=5), model=gam or model=mixed.",
            )

    def needs(self, available: Sequence[str]) -> Sequence[str]:
        """`- x` names a column too: it is one that the user wants gone."""
        right = str(self.formula).rpartition("~")[2]
        added = re.sub("(`[^`]*`)|-", lambda found: found[1] or "+", right)
        formula = parse(f"~ {added}", [*available, _RESPONSE], target=_RESPONSE, dot=[])
        return formula.sources(formula.terms)

    def makes(self, kinds: Mapping[str, str], chosen: Sequence[str]) -> dict[str, str]:
        usable = [name for name in kinds if kinds[name] not in ("date", "text")]
        passing = self._passing(self._parse(list(kinds), usable), list(kinds), usable)
        return {**{name: kinds[name] for name in passing}, "*": "numeric"}

    def _parse(self, columns: Sequence[str], usable: Sequence[str]) -> Formula:
        right = str(self.formula).rpartition("~")[2]
        return parse(f"~ {right}", [*columns, _RESPONSE], target=_RESPONSE, dot=usable)

    def _named(self, formula: Formula, usable: Sequence[str]) -> Sequence[str]:
        named = formula.sources(formula.terms)
        if others := [name for name in named if name not in usable]:
            raise ConfigError(
                f'the formula takes numbers and categories, and "{others[0]}" is neither.',
                "Put a dates or tfidf step before it.",
            )
        return named

    def _passing(self, formula: Formula, columns: list[str], usable: Sequence[str]) -> list[str]:
        named = self._named(formula, usable)
        if not (self.keep or _DOT.search(str(self.formula))):
            return []
        gone = {*named, *self.needs(columns)}
        if self.keep:
            terms = {str(term) for term in formula.terms}
            gone -= {name for name in named if formula.alias(name) not in terms}
        return [name for name in columns if name not in gone]

    def _fit(self, X: pd.DataFrame) -> None:
        usable = [name for name in X if X[name].dtype == "category" or X[name].dtype.kind in "fiub"]
        formula = self._parse(list(X.columns), usable)
        named = self._named(formula, usable)
        self.passing_ = self._passing(formula, list(X.columns), usable)
        self.stand_ins_ = {name: _typical(X[name]) for name in named}
        self.levels_ = {n: X[n].cat.categories for n in named if X[n].dtype == "category"}
        design = build_design(formula, self._filled(X), np.ones(len(X)))
        # Only the recipe is kept, not the training rows.
        self.design_ = design.take(np.zeros(len(X), dtype=bool), np.ones(len(design.names)))

    def _filled(self, X: pd.DataFrame) -> pd.DataFrame:
        """formulaic's splines take no missing values, so a typical value stands in.

        An unseen level is left empty, which formulaic reads as none of the known ones.
        """
        filled = {}
        for name, value in self.stand_ins_.items():
            column = X[name]
            if name in self.levels_:
                column = column.cat.set_categories(self.levels_[name])
            filled[name] = column.mask(X[name].isna(), value)
        return pd.DataFrame(filled)

    def _transform(self, X: pd.DataFrame) -> pd.DataFrame:
        with warnings.catch_warnings(action="ignore"):  # about the new values of a C(x)
            matrix = self.design_.rebuild(self._filled(X))
        matrix[~np.isfinite(matrix)] = np.nan
        for term in self.design_.terms:
            missing = X[list(term.sources)].isna().any(axis=1).to_numpy()
            matrix[np.ix_(missing, term.columns)] = np.nan
        terms = pd.DataFrame(matrix, X.index, list(self.design_.names))
        return pd.concat(
            [X[self.passing_], terms.iloc[:, int(self.design_.has_intercept) :]], axis=1
        )


def _typical(column: pd.Series) -> object:
    if column.dtype == "category":
        return next(iter(column.mode()), None)
    return column.median() if column.notna().any() else 1.0
