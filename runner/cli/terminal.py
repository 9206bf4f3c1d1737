"""Tables to standard output, notices to standard error. Users' text is never read as markup."""

from __future__ import annotations

import math
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len

from runner.wording import printable

if TYPE_CHECKING:
    import pandas as pd

_NARROWEST_LAST_COLUMN = 24


def say(text: str = "") -> None:
    print(printable(text))


def notice(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def cell(value: Any) -> str:
    """A value for people to read: five significant digits, and nothing for a gap."""
    if value is None or str(value) in ("nan", "<NA>", "NaT"):
        return ""
    if not isinstance(value, float) or not math.isfinite(value):
        return str(value)
    if 1e3 <= abs(value) < 1e12:
        return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:,.1f}"
    return f"{value:.4f}" if 0.001 <= abs(value) < 10 or value == 0 else f"{value:.5g}"


def print_frame(frame: pd.DataFrame) -> None:
    print_rows([str(name) for name in frame.columns], frame.itertuples(index=False, name=None))


def print_rows(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Aligned columns, numbers to the right. On a terminal, a long last column wraps."""
    values = [list(row) for row in rows]
    texts = [list(header), *([cell(value).replace("\n", " ") for value in row] for row in values)]
    widths = [max(map(cell_len, column)) for column in zip(*texts, strict=True)]
    numeric = [
        any(isinstance(row[i], Real) and cell(row[i]) for row in values) for i in range(len(header))
    ]
    indent = sum(widths[:-1]) + 2 * (len(widths) - 1)
    room = shutil.get_terminal_size().columns - indent if sys.stdout.isatty() else 0
    wraps = not numeric[-1] and _NARROWEST_LAST_COLUMN <= room < widths[-1]
    widths[-1] = room if wraps else widths[-1]
    texts.insert(1, ["-" * width for width in widths])
    for row in texts:
        if wraps:
            row[-1] = ("\n" + " " * indent).join(textwrap.wrap(row[-1], room))
        padded = (_pad(*parts) for parts in zip(row, widths, numeric, strict=True))
        say("  ".join(padded).rstrip())


def _pad(text: str, width: int, right: bool) -> str:
    gap = " " * (width - cell_len(text))
    return gap + text if right else text + gap
