"""The overrides that a verdict advises, written out so that they can be added to the command.

Each method knows which other keys have to give way, and gives None where the change can't be made.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from runner.config.overrides import quote
from runner.diagnosis.response import Response
from runner.diagnosis.specification import ALL_COLUMNS, Specification
from runner.stats.regression.matrix import Design, Term
from runner.wording import as_code, as_list, shell_line

_ENOUGH_FOR_A_CURVE = 8
"""Distinct values."""


def as_typed(*overrides: str) -> str:
    """Quoted for a shell, and marked as code."""
    return as_code(shell_line(overrides))


def _for_override(text: str) -> str:
    return quote(text) if re.search(r'["\\]', text) else f'"{text}"'


@dataclass(frozen=True, eq=False)
class Advice:
    design: Design
    response: Response
    asked: Specification

    def without_rows(self, rows: Iterable[int]) -> str:
        earlier = f"({self.asked.query}) and " if self.asked.query else ""
        return as_typed(f"dataset.query={earlier}row() not in {sorted(map(int, rows))}")

    def without_terms(self, terms: Collection[Term]) -> str:
        """Their interactions go with them."""
        gone = [t for t in self.design.terms if any(own.factors <= t.factors for own in terms)]
        return as_typed(self._formula(drop=map(_code, gone)))

    def with_curves(self, terms: Iterable[Term], columns: Iterable[str] = ()) -> str:
        """A curve in place of each term, and a new one for each column."""
        drop: list[str] = []
        add = [self._curve(self.design.formula.alias(name)) for name in columns]
        for term in terms:
            (column,), code = term.sources, _code(term)
            own = [other for other in self.design.terms if column in other.sources]
            few = self.design.rows[column].nunique() < _ENOUGH_FOR_A_CURVE
            if few or any(len(other.sources) > 1 for other in own):
                add.append(f"I({code}**2)")
                continue
            scaled = len(own) == 1 and code.startswith(("log", "sqrt"))
            drop += map(_code, own)
            add.append(self._curve(code if scaled else self.design.formula.alias(column)))
        return as_typed(self._formula(drop, add))

    def _curve(self, code: str) -> str:
        return f"bs({code}, df=4)" if self.design.formula.group else f"s({code})"

    def with_interaction(self, beta: np.ndarray) -> str | None:
        """Of the two terms that move the fit most, among those that are in none."""
        terms, smooths = self.design.terms, {smooth.term for smooth in self.design.smooths}
        free = [
            term
            for term in terms
            if 0 < len(term.columns) <= 5 and term.name not in smooths
            if not any(other is not term and {*other.sources} & {*term.sources} for other in terms)
        ]
        free.sort(key=lambda term: -(self.design.X[:, term.columns] @ beta[term.columns]).std())
        pair = ":".join(map(_code, free[:2]))
        return as_typed(self._formula(add=[pair])) if len(free) > 1 else None

    def with_logarithm(self) -> str | None:
        """Of a response that is a plain column of many numbers."""
        left, y = self.design.formula.sides[0], self.response.y
        if re.search(r"\W", left) or self.asked.log_jacobian or y.min() < 0 or self.is_two_valued:
            return None
        left = f"{'log' if y.min() > 0 else 'log1p'}({left})"
        name = as_code(self.design.formula.readable(left))
        return f"{name} as the response: {as_typed(self._formula(left=left))}"

    @property
    def is_two_valued(self) -> bool:
        y = self.response.y
        return bool(((y == y.min()) | (y == y.max())).all())

    def as_binomial(self) -> str:
        group, link = self.design.formula.group, ["link=null"] if self.asked.link else []
        return as_typed("family=binomial", *link, *(self._clustered(group) if group else ()))

    def clustered(self, column: str = "COLUMN") -> str:
        return as_typed(*self._clustered(column))

    def _clustered(self, column: str) -> list[str]:
        return [f"cluster={column}", *self._errors_reset("robust"), *self._ungrouped()]

    def as_mixed(self, column: str = "COLUMN") -> str | None:
        if not self.response.is_gaussian or self.design.smooths or self.design.formula.group:
            return None
        if any(column in term.sources for term in self.design.terms):
            return None
        cluster = ["cluster=null"] if self.asked.cluster else []
        return as_typed(f"mixed.group={column}", *cluster, *self._errors_reset("classical"))

    def _errors_reset(self, allowed: str) -> list[str]:
        if self.asked.errors_given in ("auto", allowed):
            return []
        return ["errors=auto", *([] if self.asked.lags is None else ["lags=null"])]

    def with_fewer_random_effects(self) -> str:
        """Without the last slope, or else without the grouping."""
        formula = self.design.formula
        if not formula.slopes:
            return as_typed(*self._ungrouped(drop=self._in_dot(str(formula.group))))
        if self.asked.group:
            return as_typed(f"mixed.slopes=[{','.join(map(_item, formula.slopes[:-1]))}]")
        return as_typed(self._formula(slopes=formula.slopes[:-1]))

    def with_group_as_term(self) -> str:
        group = str(self.design.formula.group)
        errors = ["errors=classical"] if self.asked.roles.group else []
        levels = f"C({self.design.formula.alias(group)})"
        return as_typed(*self._ungrouped(self._in_dot(group), [levels]), *errors)

    def _in_dot(self, column: str) -> list[str]:
        """The column as a term, if the formula's dot would take it in."""
        formula = self.design.formula
        taken = column in self.asked.predictors and ALL_COLUMNS.search(formula.sides[1])
        return [formula.alias(column)] if taken else []

    def _ungrouped(self, drop: Sequence[str] = (), add: Sequence[str] = ()) -> list[str]:
        keys = ["mixed.group=null"] if self.asked.group else []
        keys += ["mixed.slopes=[]"] if self.asked.slopes else []
        if drop or add or (self.design.formula.group and not keys):
            keys.append(self._formula(drop, add, grouped=False))
        return keys

    def with_reference(self, column: str, level: object) -> str:
        given = self.asked.reference
        given = [f"{k}:{v}" for k, v in given.items()] if isinstance(given, dict) else given
        others = [str(each) for each in as_list(given) if not str(each).startswith(f"{column}:")]
        items = ",".join(map(_item, [*others, f"{column}:{level}"]))
        return as_typed(f"reference=[{items}]" if others else f"reference={items}")

    def _formula(
        self,
        drop: Iterable[str] = (),
        add: Iterable[str] = (),
        left: str | None = None,
        grouped: bool = True,
        slopes: Sequence[str] | None = None,
    ) -> str:
        """The formula as it was typed, with changes. Terms are in the formula's aliases."""
        formula = self.design.formula
        right = " + ".join(_edited(formula.sides[1], dict.fromkeys(drop), dict.fromkeys(add)))
        if grouped and formula.group and not self.asked.group:
            effects = ["1", *map(formula.alias, formula.slopes if slopes is None else slopes)]
            right += f" + ({' + '.join(effects)} | {formula.alias(formula.group)})"
        text = formula.typed(f"{left or formula.sides[0]} ~ {right}")
        splits = any(re.search(r"[,()\[\]{}'\"]", name) for name in text.split("`")[1::2])
        return f"formula={_for_override(text) if splits else text}"


def _code(term: Term) -> str:
    return ":".join(sorted(term.factors))


def _item(text: str) -> str:
    """As one item of an override's list."""
    return text if re.fullmatch(r"[\w.: -]+", text) else _for_override(text)


def _edited(right: str, drop: Iterable[str], add: Iterable[str]) -> list[str]:
    """A term that is not written out, as under a dot or in `a*b`, is subtracted."""
    parts, subtracted = _added_parts(right), ""
    for code in drop:
        rest = [part for part in parts if part.replace(" ", "") != code.replace(" ", "")]
        implies = any(code in p and not re.fullmatch(r"[\w.]+\([^()]*\)", p) for p in rest)
        if rest == parts or implies or ALL_COLUMNS.search(right):
            subtracted += f" - {code}"
        parts = rest
    kept = " + ".join(parts) + subtracted if parts else ""
    return [*filter(None, [kept]), *add] or ["1"]


def _added_parts(right: str) -> list[str]:
    """Split at each plus sign outside brackets."""
    parts: list[str] = []
    for piece in right.split("+"):
        is_open = parts and parts[-1].count("(") > parts[-1].count(")")
        parts.append(f"{parts.pop()}+{piece}" if is_open else piece)
    return [part.strip() for part in parts]
