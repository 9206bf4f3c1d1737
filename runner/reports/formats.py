"""Tables as text: plain, Markdown and LaTeX. Users' text is always escaped."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
from rich.cells import cell_len

from runner.formatting import format_value, is_number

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
        "±": r"$\pm$",
    }
)


@dataclass(frozen=True)
class Cell:
    """A table's cell that is more than its value."""

    text: str
    number: float | None = None
    """What it sorts by, if it shows a number."""
    bold: bool = False
    link: str | None = None
    """A path from the page's folder."""

    def __str__(self) -> str:
        return self.text


def number_in(value: Any) -> Any:
    """The number that a table's value shows, or None."""
    value = value.number if isinstance(value, Cell) else value
    return value if is_number(value) else None


def numeric_columns(frame: pd.DataFrame) -> list[bool]:
    """For each column, whether it holds numbers only, and so is aligned to the right."""
    return [
        all(number_in(value) is not None for value in column.dropna())
        and bool(column.notna().any())
        for _, column in frame.items()
    ]


def escape_markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", " ".join(text.splitlines()))


def escape_latex(text: str) -> str:
    return " ".join(text.splitlines()).translate(_LATEX_SPECIAL)


def _markdown_cell(value: Any) -> str:
    text = escape_markdown(format_value(value))
    return f"**{text}**" if isinstance(value, Cell) and value.bold else text


def _latex_cell(value: Any) -> str:
    text = escape_latex(format_value(value))
    return rf"\textbf{{{text}}}" if isinstance(value, Cell) and value.bold else text


def to_markdown(frame: pd.DataFrame) -> str:
    """A pipe table, without the index."""
    header, *body = aligned(frame, _markdown_cell, 3)
    right = numeric_columns(frame)
    rule = [
        "-" * (len(cell) - 1) + (":" if number else "-")
        for cell, number in zip(header, right, strict=True)
    ]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *body])


def to_latex(frame: pd.DataFrame, footer: bool = False) -> str:
    """A `tabular` for the booktabs package, without the index. A `footer` is the last row."""
    rows = aligned(frame, _latex_cell, 3)
    header, *body = (" & ".join(row) + r" \\" for row in rows)
    if footer:
        body.insert(-1, r"\midrule")
    alignment = "".join("r" if number else "l" for number in numeric_columns(frame))
    opening = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule"]
    return "\n".join([*opening, *body, r"\bottomrule", r"\end{tabular}", ""])


def aligned(frame: pd.DataFrame, text: Callable[[Any], str], least: int = 0) -> list[list[str]]:
    """The header and the rows, each cell as its `text`, padded to line up: numbers to the right."""
    columns = []
    for (name, values), right in zip(frame.items(), numeric_columns(frame), strict=True):
        cells = [text(str(name)), *map(text, values.array)]
        width = max(least, *map(cell_len, cells))
        pads = [" " * (width - cell_len(cell)) for cell in cells]
        columns.append([p + c if right else c + p for c, p in zip(cells, pads, strict=True)])
    return [list(row) for row in zip(*columns, strict=True)]
