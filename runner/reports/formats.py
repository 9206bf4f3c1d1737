"""Values and tables as text: plain, Markdown and LaTeX. Users' text is always escaped."""

import math
import re
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

_GROUPED_FROM = 10_000  # so that a year is never written 2,010
_MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
_LATEX_SPECIAL = str.maketrans(
    {
        **{char: f"\\{char}" for char in "&%$#_{}"},
        **{char: f"{{{char}}}" for char in "[]*"},  # at a row's start these would modify \\
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and not math.isnan(value)


def format_value(value: Any, digits: int = 4) -> str:
    """A cell as a reader wants it: `digits` significant digits, and a gap as an empty string."""
    if isinstance(value, list | tuple | np.ndarray):
        return ", ".join(format_value(item, digits) for item in value)
    if pd.isna(value):
        return ""
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    if not is_number(value):
        return str(value)
    size = abs(value)
    if isinstance(value, Integral) or 10 ** (digits - 1) <= size < 1e15:
        return f"{round(value):,}" if size >= _GROUPED_FROM else str(round(value))
    return f"{value + 0.0:.{digits}g}"


def numeric_columns(frame: pd.DataFrame) -> list[bool]:
    """For each column, whether it holds numbers only, and so is aligned to the right."""
    return [
        all(is_number(value) for value in column.dropna()) and bool(column.notna().any())
        for _, column in frame.items()
    ]


def escape_markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", " ".join(text.splitlines()))


def escape_latex(text: str) -> str:
    return " ".join(text.splitlines()).translate(_LATEX_SPECIAL)


def to_markdown(frame: pd.DataFrame, digits: int = 4) -> str:
    """A pipe table, without the index."""
    header, *body = _cells(frame, digits, escape_markdown)
    right = numeric_columns(frame)
    rule = [
        "-" * (len(cell) - 1) + (":" if number else "-")
        for cell, number in zip(header, right, strict=True)
    ]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *body])


def to_latex(frame: pd.DataFrame, digits: int = 4) -> str:
    """A `tabular` for the booktabs package, without the index."""
    header, *body = (" & ".join(row) + r" \\" for row in _cells(frame, digits, escape_latex))
    alignment = "".join("r" if number else "l" for number in numeric_columns(frame))
    opening = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule"]
    return "\n".join([*opening, *body, r"\bottomrule", r"\end{tabular}", ""])


def _cells(frame: pd.DataFrame, digits: int, escape: Callable[[str], str]) -> list[list[str]]:
    """The header and the rows, escaped and padded to line up."""
    rows = [[escape(str(name)) for name in frame.columns]]
    rows += [
        [escape(format_value(value, digits)) for value in row]
        for row in frame.itertuples(index=False, name=None)
    ]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.rjust if number else str.ljust for number in numeric_columns(frame)]
    return [
        [pad(cell, width) for cell, width, pad in zip(row, widths, pads, strict=True)]
        for row in rows
    ]
