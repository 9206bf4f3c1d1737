"""A table's cells as HTML. Within a column, digits line up.

Most cells of a large table hold numbers, so only the others are marked, with the class `text`.
"""

import re
from collections.abc import Sequence
from html import escape
from numbers import Integral
from statistics import median_low
from typing import Any
from urllib.parse import quote

import pandas as pd
from markupsafe import Markup

from runner.formatting import format_value
from runner.reports.formats import Cell, number_in

_LONG, _LONG_ON_A_PHONE = 40, 18
_MANY_CELLS = 5_000
"""A larger table sorts by the digits that it shows, which keeps the page small."""
_PLAIN = re.compile(r"-?[\d,]+(\.\d+)?")
_TAG = re.compile("<[^>]*>")
_WHOLE_PART = re.compile(r"-?[\d,]*")


def html_rows(frame: pd.DataFrame, digits: int, footer: Sequence[Any] = ()) -> list[Markup]:
    """Each row's cells. A `footer` is one more row."""
    columns = [list(column.array) for _, column in frame.items()]
    for column, last in zip(columns, footer, strict=False):
        column.append(last)
    cells = (_column(column, digits, frame.size <= _MANY_CELLS) for column in columns)
    return [Markup("".join(row)) for row in zip(*cells, strict=True)]


def width_in_letters(frame: pd.DataFrame, rows: Sequence[str]) -> int:
    """About how wide the table is, with its headings and the space between its columns."""
    widths = [len(str(name)) for name in frame]
    for row in rows:
        cells = _TAG.sub("", str(row).replace("</td>", "\0")).split("\0")
        widths = [max(w, min(len(cell), _LONG)) for w, cell in zip(widths, cells, strict=False)]
    return sum(widths) + 2 * len(widths) + 1


def lined_up(values: Sequence[Any], digits: int) -> list[str]:
    """Fractions get as many decimals as the middle one needs, unless that hides or invents much."""
    texts = [format_value(value, digits) for value in values]
    plain = [
        at
        for at, value in enumerate(values)
        if number_in(value) is value and _PLAIN.fullmatch(texts[at])
    ]
    fractions = [at for at in plain if not isinstance(values[at], Integral)]
    wanted = {at: _decimals(f"{values[at]:#.{digits}g}") for at in fractions if values[at]}
    needed = max((_decimals(texts[at]) for at in fractions), default=0)
    places = min(needed, median_low(wanted.values())) if wanted else 0
    grouped = any("," in texts[at] for at in plain)
    for at in plain:
        own, extra = _decimals(texts[at]), places - wanted.get(at, places)
        fits = extra <= 2 and (own <= places or (extra == -1 and digits > 3))
        shown = places if fits and not isinstance(values[at], Integral) else own
        if shown or grouped or own:
            texts[at] = format(values[at], f"z{',' if grouped else ''}.{shown}f")
    return texts


def _decimals(text: str) -> int:
    return 0 if "e" in text else len(text.partition(".")[2])


def _column(values: Sequence[Any], digits: int, exact: bool) -> list[str]:
    """What a shorter number lacks is there as blank space, so that the points line up."""
    texts, numbers = lined_up(values, digits), list(map(number_in, values))
    tails = [
        "" if number is None else _WHOLE_PART.sub("", text, count=1)
        for text, number in zip(texts, numbers, strict=True)
    ]
    longest = max(tails, key=len, default="")
    return [
        _cell(value, text, number, longest[len(tail) :], exact)
        for value, text, number, tail in zip(values, texts, numbers, tails, strict=True)
    ]


def _cell(value: Any, text: str, number: Any, padding: str, exact: bool) -> str:
    content = escape(text)
    if isinstance(value, Cell) and value.link:
        content = f'<a href="./{quote(value.link)}">{content}</a>'
    elif isinstance(value, Cell) and value.bold:
        content = f"<strong>{content}</strong>"
    if number is None:
        size = " long" if len(text) > _LONG else " name" if len(text) > _LONG_ON_A_PHONE else ""
        return f'<td class="text{size}">{content}</td>' if text else "<td></td>"
    blank = f' data-pad="{escape(padding)}"' if padding else ""
    told = text == str(number) or (not exact and _PLAIN.fullmatch(text))
    sorts_by = "" if told else f' data-value="{number}"'
    return f"<td{blank}{sorts_by}>{content}</td>"
