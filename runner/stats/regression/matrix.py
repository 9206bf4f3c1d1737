"""The numbers that a formula makes of a table."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from formulaic import ModelSpec, SimpleFormula
from formulaic.errors import FormulaicError
from formulaic.transforms import C

from runner.errors import ConfigError, DataError
from runner.stats.regression.formula import Formula
from runner.stats.regression.smooth import MIN_SIZE, Smooth, b_spline, natural_spline, straight_part
from runner.wording import counted

MAX_COLUMNS = 2000
MAX_CELLS = 100_000_000
INTERCEPT = "Intercept"
_FUNCTIONS = {
    "sqrt": np.sqrt,
    "log1p": np.log1p,
    "abs": np.abs,
    "factor": C,
    "bs": b_spline,
    "ns": natural_spline,
    "offset": lambda x: x,
    "s": straight_part,
}


@dataclass(frozen=True, eq=False)
class Term:
    name: str
    columns: np.ndarray
    """Its positions in the design matrix."""
    sources: tuple[str, ...]
    factors: frozenset[str]


@dataclass(frozen=True, eq=False)
class Design:
    formula: Formula
    rows: pd.DataFrame
    X: np.ndarray
    names: tuple[str, ...]
    terms: tuple[Term, ...]
    """Without the intercept, which is column 0 when there is one."""
    smooths: tuple[Smooth, ...]
    offset: np.ndarray
    weights: np.ndarray
    spec: ModelSpec
    spec_columns: np.ndarray
    """The columns of the spec's matrix that are in X: all but offsets."""

    @property
    def has_intercept(self) -> bool:
        return sum(len(term.columns) for term in self.terms) < len(self.names)

    def curves(self, X: np.ndarray) -> np.ndarray:
        """The smooths' penalised columns, which follow those of X in a fit's coefficients."""
        return np.hstack([np.empty((len(X), 0)), *(smooth(X) for smooth in self.smooths)])

    def curve_slices(self, start: int) -> list[slice]:
        ends = start + np.cumsum([0, *(smooth.size for smooth in self.smooths)])
        return [slice(*pair) for pair in zip(ends[:-1], ends[1:], strict=True)]

    def rebuild(self, rows: pd.DataFrame) -> np.ndarray:
        """X for other rows."""
        return _evaluate(self.spec, self.formula, rows)[0][:, self.spec_columns]

    def take(self, used: np.ndarray, columns: np.ndarray) -> "Design":
        """Some of the rows, with zeros in all but `columns`."""
        X, offset, weights = self.X[used] * columns, self.offset[used], self.weights[used]
        return replace(self, rows=self.rows[used], X=X, offset=offset, weights=weights)


def build_design(formula: Formula, rows: pd.DataFrame, weights: np.ndarray) -> Design:
    _check_size(formula, rows)
    matrix, spec = _evaluate(_spec(formula.terms), formula, rows)
    labels = [_label(formula, name) for name in spec.column_names]
    _check_finite(matrix, labels)
    in_x = np.ones(len(labels), dtype=bool)
    for term, indices in spec.term_indices.items():
        in_x[indices] = not _is_call("offset", term, formula)
    if not in_x.any():
        raise ConfigError(f'The formula "{formula.text}" has no terms.', "Name a predictor.")
    X, position = matrix if in_x.all() else matrix[:, in_x], np.cumsum(in_x) - 1
    terms, smooths = [], []
    for term, indices in spec.term_indices.items():
        if str(term) != "1" and in_x[indices].all():
            name = formula.readable(":".join(factor.expr for factor in term.factors))
            factors = frozenset(factor.expr for factor in term.factors)
            terms.append(Term(name, position[indices], formula.sources(term), factors))
            if _is_call("s", term, formula):
                smooths.append(_smooth(terms[-1], str(term), X))
    names = tuple(label for label, kept in zip(labels, in_x, strict=True) if kept)
    offset = matrix[:, ~in_x].sum(axis=1)
    return Design(
        formula, rows, X, names, tuple(terms), tuple(smooths), offset, weights, spec, in_x
    )


def response_values(formula: Formula, rows: pd.DataFrame) -> pd.Series:
    """The left side, named for the reader. A plain column keeps its labels."""
    name, sources = response_name(formula), formula.sources(formula.response)
    if name == sources[0]:
        return rows[name]
    matrix, _ = _evaluate(_spec(formula.response), formula, rows)
    if matrix.shape[1] != 1:
        raise ConfigError(f'The response "{name}" is not one column of numbers.')
    _check_finite(matrix, [name])
    return pd.Series(matrix[:, 0], index=rows.index, name=name)


def response_name(formula: Formula) -> str:
    return formula.readable(":".join(factor.expr for factor in formula.response[0].factors))


def log_jacobian(formula: Formula, rows: pd.DataFrame) -> float:
    """The sum of log |d response / d column|, for a response that transforms one column.

    NaN if the transform is not strictly monotone on these rows.
    """
    source, *others = formula.sources(formula.response)
    if others or response_name(formula) == source or rows[source].dtype.kind not in "if":
        return 0.0
    y = rows[source].to_numpy(float)
    step = 1e-6 * np.where(y == 0, np.abs(y).mean(), np.abs(y))
    _, spec = _evaluate(_spec(formula.response), formula, rows)
    above, below = (
        _evaluate(spec, formula, pd.DataFrame({source: y + h}))[0] for h in (step, -step)
    )
    slope = (above - below)[:, 0] / (2 * step)
    return float(np.log(np.abs(slope)).sum()) if (slope > 0).all() or (slope < 0).all() else np.nan


def _spec(terms: SimpleFormula) -> ModelSpec:
    return ModelSpec(formula=terms, na_action="ignore", output="numpy")


def _evaluate(spec: ModelSpec, formula: Formula, rows: pd.DataFrame) -> tuple[np.ndarray, Any]:
    aliases = {name: formula.alias(name) for name in formula.sources(spec.formula)}
    data = rows[list(aliases)].rename(columns=aliases).reset_index(drop=True)
    try:
        with np.errstate(all="ignore"):
            matrix: Any = spec.get_model_matrix(data, context=_FUNCTIONS)
        return np.asarray(matrix, dtype=float), matrix.model_spec
    except (FormulaicError, ValueError, TypeError) as error:
        raise ConfigError(
            f'The formula "{formula.text}" fails on this table: {formula.readable(error)}',
            "Its functions are log, sqrt, exp, I, C, poly, scale, bs, ns, s, offset and np.*.",
        ) from error


def _label(formula: Formula, name: str) -> str:
    if name.startswith(("C(", "factor(")):
        name = re.sub(r"(?<=\d)\.0\]", "]", name)
    return formula.readable(name)


def _is_call(function: str, term: Any, formula: Formula) -> bool:
    found = any(factor.expr.startswith(f"{function}(") for factor in term.factors)
    if found and len(term.factors) > 1:
        raise ConfigError(
            f'"{formula.readable(term)}": {function}() can\'t be part of an interaction.',
            "For a curve that differs by group, use bs(x, df=4)*group.",
        )
    return found


def _smooth(term: Term, code: str, X: np.ndarray) -> Smooth:
    if len(term.columns) != 1 or len(np.unique(X[:, term.columns[0]])) < MIN_SIZE:
        raise DataError(
            f"{term.name} needs a number column with at least {MIN_SIZE} distinct values.",
            "Use the column without s().",
        )
    size = re.search(r", (?:k=)?([^,()]+)\)$", code)
    if size and not (size[1].isdigit() and MIN_SIZE <= int(size[1]) <= 200):
        raise ConfigError(f"{term.name}: k must be a whole number from {MIN_SIZE} to 200.")
    column = int(term.columns[0])
    return Smooth.of(term.name, column, X[:, column], int(size[1]) if size else None)


def _check_finite(matrix: np.ndarray, labels: list[str]) -> None:
    bad = (~np.isfinite(matrix)).sum(axis=0)
    if bad.any():
        raise DataError(
            f"{labels[bad.argmax()]} is not a finite number in {counted(int(bad.max()), 'row')}.",
            "For a logarithm of zeros use log1p(); or keep the other rows with dataset.query.",
        )


def _check_size(formula: Formula, rows: pd.DataFrame) -> None:
    """Refuse a design that would exhaust the memory, before building it."""

    def width(code: str) -> int:
        columns = [rows[name] for name in formula.sources(code)]
        as_levels = code.startswith(("C(", "factor("))
        levels = [c.nunique() - 1 for c in columns if as_levels or c.dtype == "category"]
        return max([1, *levels]) if as_levels or "(" not in code else 1

    widths: Mapping[Any, int] = {
        term: math.prod(width(factor.expr) for factor in term.factors) for term in formula.terms
    }
    total = sum(widths.values())
    if total > MAX_COLUMNS or total * len(rows) > MAX_CELLS:
        widest = max(widths, key=lambda term: widths[term])
        raise DataError(
            f'"{formula.text}" makes {total:,} columns by {len(rows):,} rows; the limits are '
            f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells.",
            f"Name fewer terms in formula=, or keep fewer rows with dataset.query. The widest "
            f"term is {formula.readable(widest)}, with {counted(widths[widest], 'column')}.",
        )
