"""`dataset.query`: a condition on columns, in the syntax of `DataFrame.query`.

The parser is our own because pandas' can run code. Only the constructs below are carried out, and
nothing is passed to `eval`, so neither the query nor a column's name can.
"""

import ast
import operator
import re
from collections.abc import Callable, Collection
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from runner.data import cells, names, patterns
from runner.data.kinds import levels
from runner.data.query_functions import (
    FUNCTIONS,
    as_duration,
    as_number,
    calculate,
    choose,
    is_category,
    is_duration,
    is_flag,
    kind_of,
)
from runner.errors import ConfigError, nearest
from runner.wording import counted

_TOKEN = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|`([^`]*)`|([&|])""")
_COMPARE: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt,
    ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
}  # fmt: skip
_MEMBERSHIP = (ast.In, ast.NotIn, ast.Eq, ast.NotEq)
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide, ast.Mod: np.mod, ast.Pow: np.power,
}  # fmt: skip
_METHODS = ("isna", "notna", "isnull", "notnull")
_SUMMARIES = ("mean", "median", "std", "min", "max", "quantile")
_TEXT_METHODS = ("startswith", "endswith", "len", "lower", "upper", "strip")
_SEARCHES = {"contains": patterns.contains, "extract": patterns.extract}
_DATE_PARTS = (
    "year", "quarter", "month", "day", "day_of_week", "dayofweek", "weekday", "day_of_year",
    "dayofyear", "hour", "minute", "days",
)  # fmt: skip
_LENGTH_OF_TIME = re.compile(r"\d ?(?![eE])[A-Za-z:]")
"""A number with a unit, as in `30 days`, `1h` or `01:30:00`."""
_LONGEST_SHOWN = 200


class Query:
    """`key` names it in errors. Without `columns`, it takes each name as it was typed."""

    what, noun = "a query", "condition"
    example = "Write a condition such as: `Living Area` < 4000 and Zone in ['A', 'B']"

    def __init__(
        self, text: str, columns: Collection[str] | None, key: str = "dataset.query"
    ) -> None:
        self.text, self.key = text, key
        self._quoted: dict[str, str] = {}
        try:
            self._tree = ast.parse(f"({_TOKEN.sub(self._plain, text)}\n)", mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise self._error(f"is not a valid {self.noun}") from error
        nodes = list(ast.walk(self._tree))
        called = {id(node.func) for node in nodes if isinstance(node, ast.Call)}
        named = (n.id for n in nodes if isinstance(n, ast.Name) and id(n) not in called)
        self._columns = {name: self._quoted.get(name, name) for name in named}
        if columns is not None:
            self._columns = {k: names.find(name, columns, key) for k, name in self._columns.items()}
        self.columns = list(dict.fromkeys(self._columns.values()))

    def _plain(self, token: re.Match[str]) -> str:
        if token[2] is not None:
            self._quoted[name := f"__column{len(self._quoted)}"] = token[2]
            return name
        return token[1] or {"&": " and ", "|": " or "}[token[3]]

    def _error(self, problem: str, remedy: str | None = None) -> ConfigError:
        shown = names.quoted(self.text, _LONGEST_SHOWN)
        return ConfigError(f"{self.key} {shown} {problem}.", remedy or self.example)

    def rows(self, frame: pd.DataFrame) -> np.ndarray:
        """Which rows meet the condition."""
        return self._apply(frame, self._truth).to_numpy()

    def _apply(self, frame: pd.DataFrame, finish: Callable[[Any], pd.Series]) -> pd.Series:
        self._reads_dates = any(kind_of(frame[name]) == "M" for name in self.columns)
        try:
            with np.errstate(all="ignore"):
                return finish(self._value(self._tree, frame))
        except (TypeError, ValueError, AttributeError, OverflowError, RuntimeError) as error:
            raise self._error(f"can't be applied: {str(error).rstrip('.')}") from error

    def _value(self, node: ast.expr, frame: pd.DataFrame) -> Any:
        def value(child: ast.expr) -> Any:
            return self._value(child, frame)

        match node:
            case ast.Constant(value=str() | int() | float() | None as constant):
                return constant
            case ast.Name():
                return frame[self._columns[node.id]]
            case ast.List() | ast.Tuple() | ast.Set():
                return [value(item) for item in node.elts]
            case ast.BoolOp():
                join = operator.and_ if isinstance(node.op, ast.And) else operator.or_
                return reduce(join, (self._truth(value(item)) for item in node.values))
            case ast.UnaryOp(op=ast.Not() | ast.Invert()):
                return ~self._truth(value(node.operand))
            case ast.UnaryOp(op=ast.USub()):
                return -value(node.operand)
            case ast.BinOp() if type(node.op) in _ARITHMETIC:
                return calculate(_ARITHMETIC[type(node.op)], value(node.left), value(node.right))
            case ast.Compare():
                sides = [value(side) for side in (node.left, *node.comparators)]
                pairs = zip(sides, node.ops, sides[1:], strict=False)
                return reduce(operator.and_, (self._compare(*pair) for pair in pairs))
            case ast.IfExp():
                return choose(self._truth(value(node.test)), value(node.body), value(node.orelse))
            case ast.Attribute(value=ast.Attribute(attr="dt") as dt) if node.attr in _DATE_PARTS:
                return getattr(value(dt.value).dt, node.attr)
            case ast.Subscript(value=ast.Attribute(attr="str") as text, slice=ast.Slice() as cut):
                ends = (end and value(end) for end in (cut.lower, cut.upper, cut.step))
                return value(text.value).astype("str").str.slice(*ends)
            case ast.Subscript(value=ast.Attribute(attr="str") as text):
                return value(text.value).astype("str").str[operator.index(value(node.slice))]
            case ast.Call(keywords=[]):
                return self._call(node.func, [value(item) for item in node.args], value)
        raise self._unsupported(node)

    def _unsupported(self, node: ast.expr) -> ConfigError:
        remedy = nearest(node.id, [*FUNCTIONS, "where"]) if isinstance(node, ast.Name) else None
        return self._error(f"uses {ast.unparse(node)}, which {self.what} can't", remedy)

    def _call(self, callee: ast.expr, given: list[Any], value: Callable[[ast.expr], Any]) -> Any:
        match callee, given:
            case ast.Name(id="where"), _:
                if len(given) != 3:
                    raise TypeError("write where(condition, value, other value)")
                return choose(self._truth(given[0]), *given[1:])
            case ast.Name(id=name), _ if name in FUNCTIONS:
                return _function(name, given)
            case ast.Attribute(value=column, attr="abs" | "round" | "clip" as name), _:
                own = value(column)  # As in pandas, true and false stay so.
                return own if kind_of(own) == "b" and not given else _function(name, [own, *given])
            case ast.Attribute(value=column, attr="fillna"), [other]:
                return choose((filled := value(column)).notna(), filled, other)
            case ast.Attribute(value=column, attr="isin"), [listed]:
                return self._compare(value(column), ast.In(), listed)
            case ast.Attribute(value=column, attr="between"), [low, high]:
                above = self._compare(between := value(column), ast.GtE(), low)
                return above & self._compare(between, ast.LtE(), high)
            case ast.Attribute(value=ast.Attribute(attr="str") as text, attr=name), [] | [str()]:
                if name in (*_SEARCHES, *_TEXT_METHODS):
                    return self._of_text(value(text.value).astype("str"), name, given)
            case ast.Attribute(value=column, attr=name), [] if name in _METHODS:
                return getattr(value(column), name)()
            case ast.Attribute(value=column, attr=name), [] | [float()] if name in _SUMMARIES:
                return self._summary(value(column), name, given)
        raise self._unsupported(callee)

    def _of_text(self, column: pd.Series, name: str, given: list[Any]) -> pd.Series:
        if name in _SEARCHES:
            return _SEARCHES[name](column, *given)
        return getattr(column.str, name)(*given)

    def _summary(self, column: pd.Series, name: str, given: list[Any]) -> Any:
        return getattr(column, name)(*given)

    def _truth(self, value: Any) -> pd.Series:
        if kind_of(value) == "b":
            return value
        if is_flag(value):
            return value == "True"
        raise TypeError("it is not true or false for each row")

    def _compare(self, left: Any, op: ast.cmpop, right: Any) -> pd.Series:
        if isinstance(op, ast.In | ast.NotIn) or isinstance(right, list):
            if not isinstance(right, list) or not isinstance(op, _MEMBERSHIP):
                raise TypeError("write a list as: column in [1, 2]")
            found = left.isin([self._literal(left, item) for item in right])
            return found if isinstance(op, ast.In | ast.Eq) else ~found
        if type(op) not in _COMPARE:
            raise TypeError("test for missing values with column.isna()")
        sides = [left, right]
        columns = [at for at in (0, 1) if isinstance(sides[at], pd.Series)]
        if not columns:
            raise TypeError("a comparison needs a column")
        if len(columns) == 2:
            sides = [side.astype("str") if is_category(side) else side for side in sides]
            sides = [as_number(side) if kind_of(side) == "m" else side for side in sides]
        else:
            at = columns[0]
            sides[at], sides[1 - at] = self._comparable(sides[at], sides[1 - at], op)
        return _COMPARE[type(op)](*sides)

    def _comparable(self, column: pd.Series, literal: Any, op: ast.cmpop) -> tuple[Any, Any]:
        is_text = isinstance(literal, str)
        is_length = is_duration(literal) or (is_text and _LENGTH_OF_TIME.search(literal))
        if is_length and self._reads_dates and kind_of(column) in ("f", "m"):
            return as_duration(column), pd.Timedelta(literal)  # Arithmetic may have given days.
        if is_duration(column) and not is_text:
            column = as_number(column)
        if isinstance(op, ast.Eq | ast.NotEq) or (is_category(column) and column.cat.ordered):
            return column, self._literal(column, literal)
        if not is_text:
            return as_number(column), literal
        return column.astype("str") if is_category(column) else column, literal

    def _literal(self, column: pd.Series, literal: Any) -> Any:
        """The literal as a value of the column."""
        if literal is None:
            raise TypeError("test for missing values with column.isna()")
        if column.dtype.kind == "M":
            return pd.Timestamp(cells.spell(literal))
        return float(literal) if column.dtype.kind in "fiub" else self._level(column, literal)

    def _level(self, column: pd.Series, literal: Any) -> str:
        """A misspelt level would match nothing, silently."""
        word = cells.spell(literal)
        if not is_category(column):
            return levels.match([word], column.dropna().unique().tolist())[0] or word
        if (level := levels.match([word], column.cat.categories.tolist())[0]) is None:
            raise self._never_held(word, column)
        return level

    def _never_held(self, word: str, column: pd.Series) -> ConfigError:
        problem = f'names "{word}", which column "{column.name}" never holds'
        return self._error(problem, nearest(word, column.cat.categories))


class RowQuery(Query):
    """`dataset.query` itself, in which `row()` is the frame's index: the position in the file."""

    def _value(self, node: ast.expr, frame: pd.DataFrame) -> Any:
        match node:
            case ast.Call(func=ast.Name(id="row"), args=[], keywords=[]):
                return pd.Series(frame.index, frame.index, float)
        return super()._value(node, frame)


def _function(name: str, given: list[Any]) -> Any:
    function, counts = FUNCTIONS[name]
    if len(given) not in counts:
        raise TypeError(f"{name} can't take {counted(len(given), 'value')}")
    return function(*given)
