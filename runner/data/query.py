"""`dataset.query`: a condition on columns, in the syntax of `DataFrame.query`.

The parser is our own because pandas' can run code. Only the constructs below are carried out, and
nothing is passed to `eval`, so neither the query nor a column's name can.
"""

import ast
import operator
import re
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd

from runner.data import cells, names
from runner.data.kinds import levels
from runner.errors import ConfigError, nearest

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
_FUNCTIONS = {"abs": np.abs, "log": np.log, "log10": np.log10, "exp": np.exp, "sqrt": np.sqrt}
_METHODS = (
    "isna", "notna", "isnull", "notnull", "abs", "mean", "median", "std", "min", "max", "quantile"
)  # fmt: skip
_TEXT_METHODS = ("contains", "startswith", "endswith", "len", "lower", "upper")
_DATE_PARTS = ("year", "quarter", "month", "day", "day_of_week", "hour")
_EXAMPLE = "Write a condition such as: `Living Area` < 4000 and Zone in ['A', 'B']"


class Query:
    def __init__(self, text: str, columns: Collection[str]) -> None:
        self.text = text
        self._quoted: dict[str, str] = {}
        try:
            self._tree = ast.parse(f"({_TOKEN.sub(self._plain, text)}\n)", mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise self._error("is not a valid condition") from error
        nodes = list(ast.walk(self._tree))
        called = {id(node.func) for node in nodes if isinstance(node, ast.Call)}
        self._columns = {
            node.id: names.find(self._quoted.get(node.id, node.id), columns, "dataset.query")
            for node in nodes
            if isinstance(node, ast.Name) and id(node) not in called
        }
        self.columns = list(dict.fromkeys(self._columns.values()))

    def _plain(self, token: re.Match[str]) -> str:
        if token[2] is not None:
            self._quoted[name := f"__column{len(self._quoted)}"] = token[2]
            return name
        return token[1] or {"&": " and ", "|": " or "}[token[3]]

    def _error(self, problem: str, remedy: str = _EXAMPLE) -> ConfigError:
        return ConfigError(f'dataset.query "{self.text}" {problem}.', remedy)

    def rows(self, frame: pd.DataFrame) -> np.ndarray:
        """Which rows meet the condition."""
        try:
            with np.errstate(all="ignore"):
                return _truth(self._value(self._tree, frame)).to_numpy()
        except (TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
            raise self._error(f"can't be applied: {str(error).rstrip('.')}") from error

    def _value(self, node: ast.expr, frame: pd.DataFrame) -> Any:
        def value(child: ast.expr) -> Any:
            return self._value(child, frame)

        match node:
            case ast.Constant(value=str() | int() | float() as constant):
                return constant
            case ast.Name():
                return frame[self._columns[node.id]]
            case ast.List() | ast.Tuple() | ast.Set():
                return [value(item) for item in node.elts]
            case ast.BoolOp():
                truths = pd.concat([_truth(value(item)) for item in node.values], axis="columns")
                return truths.all(axis=1) if isinstance(node.op, ast.And) else truths.any(axis=1)
            case ast.UnaryOp(op=ast.Not() | ast.Invert()):
                return ~_truth(value(node.operand))
            case ast.UnaryOp(op=ast.USub()):
                return -value(node.operand)
            case ast.BinOp() if type(node.op) in _ARITHMETIC:
                left, right = _number(value(node.left)), _number(value(node.right))
                return _ARITHMETIC[type(node.op)](left, right)
            case ast.Compare():
                sides = [value(side) for side in (node.left, *node.comparators)]
                pairs = zip(sides, node.ops, sides[1:], strict=False)
                return pd.concat([self._compare(*pair) for pair in pairs], axis=1).all(axis=1)
            case ast.Attribute(value=ast.Attribute(attr="dt") as dt) if node.attr in _DATE_PARTS:
                return getattr(value(dt.value).dt, node.attr)
            case ast.Call(keywords=[]):
                return self._call(node.func, [value(item) for item in node.args], value)
        raise self._unsupported(node)

    def _unsupported(self, node: ast.expr) -> ConfigError:
        return self._error(f"uses {ast.unparse(node)}, which a query can't")

    def _call(self, callee: ast.expr, given: list[Any], value: Callable[[ast.expr], Any]) -> Any:
        match callee, given:
            case ast.Name(id=name), [argument] if name in _FUNCTIONS:
                return _FUNCTIONS[name](_number(argument))
            case ast.Attribute(value=column, attr="isin"), [listed]:
                return self._compare(value(column), ast.In(), listed)
            case ast.Attribute(value=column, attr="between"), [low, high]:
                above = self._compare(value(column), ast.GtE(), low)
                return above & self._compare(value(column), ast.LtE(), high)
            case ast.Attribute(value=ast.Attribute(attr="str") as text, attr=name), [] | [str()]:
                if name in _TEXT_METHODS:
                    return getattr(value(text.value).astype("str").str, name)(*given)
            case ast.Attribute(value=column, attr=name), [] | [float()] if name in _METHODS:
                return getattr(value(column), name)(*given)
        raise self._unsupported(callee)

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
            sides = [side.astype("str") if _is_category(side) else side for side in sides]
        else:
            at = columns[0]
            sides[at], sides[1 - at] = self._comparable(sides[at], sides[1 - at], op)
        return _COMPARE[type(op)](*sides)

    def _comparable(self, column: pd.Series, literal: Any, op: ast.cmpop) -> tuple[Any, Any]:
        if isinstance(op, ast.Eq | ast.NotEq) or (_is_category(column) and column.cat.ordered):
            return column, self._literal(column, literal)
        if not isinstance(literal, str):
            return _number(column), literal
        return column.astype("str") if _is_category(column) else column, literal

    def _literal(self, column: pd.Series, literal: Any) -> Any:
        """The literal as a value of the column. A misspelt level would match nothing, silently."""
        if column.dtype.kind == "M":
            return pd.Timestamp(cells.spell(literal))
        if column.dtype.kind in "fiub":
            return float(literal)
        word = cells.spell(literal)
        if not _is_category(column):
            return levels.match([word], column.dropna().unique().tolist())[0] or word
        known = column.cat.categories.tolist()
        if (level := levels.match([word], known)[0]) is None:
            problem = f'names "{word}", which column "{column.name}" never holds'
            raise self._error(problem, nearest(word, known))
        return level


def _is_category(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def _number(value: Any) -> Any:
    if isinstance(value, pd.Series):
        return value if value.dtype.kind in "Mm" else value.astype(float)
    return float(value)


def _truth(value: Any) -> pd.Series:
    if isinstance(value, pd.Series) and value.dtype == bool:
        return value
    is_category = isinstance(value, pd.Series) and _is_category(value)
    if is_category and levels.is_boolean(value.cat.categories):
        return value == "True"
    raise TypeError("it is not true or false for each row")
