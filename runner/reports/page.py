"""One self-contained HTML page, made of sections of blocks.

    page = Page("Sweep", "churn.csv, 15 candidates", [
        Section("Result", [
            Facts({"Best ROC AUC": 0.8412, "Rows": 7043}),
            Verdict("ok", "Winner", "The forest leads.", "Try `model.max_depth=4,8`."),
            Table(leaderboard, highlight=[0]),
            Chart("scores", "Scores by fold.", lambda figure: figure.subplots().plot(scores)),
        ]),
    ])
    write_page(page, folder)

A plain string is a paragraph, in which `backticks` mark code. All text is escaped. Blocks that are
None and sections without blocks are left out, so that optional parts need no branches.
"""

import base64
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup, escape

from runner.files import replacing, write_text
from runner.formatting import format_value
from runner.reports.figures import FULL_WIDTH, Chart, render
from runner.reports.formats import number_in, numeric_columns
from runner.reports.sketches import Sketch
from runner.verdict import Verdict
from runner.wording import CODE, percent_text


@dataclass(frozen=True)
class Facts:
    """Key figures, by label. Those that are None are left out."""

    values: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Table:
    """A frame, without its index. A click on a heading sorts it."""

    frame: pd.DataFrame
    caption: str = ""
    highlight: Collection[int] = ()
    """Positions of the rows to mark."""
    digits: int = 4
    max_rows: int = 500
    footer: Sequence[Any] = ()
    """A last row, which stays in its place."""


@dataclass(frozen=True)
class Code:
    """Text to copy, such as a command."""

    text: str


@dataclass(frozen=True)
class Details:
    """Blocks that stay folded until the reader opens them."""

    summary: str
    blocks: Sequence["Block | None"]


@dataclass(frozen=True)
class Card:
    title: str
    blocks: Sequence["Block | None"]


@dataclass(frozen=True)
class Cards:
    """A grid of cards, under a box that searches their text. A chart may be 3.6 inches wide."""

    cards: Sequence[Card]
    noun: str = "columns"
    """What they are, in the plural."""


Block = str | Verdict | Facts | Table | Code | Chart | Details | Cards | Sketch


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block | None]


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    sections: Sequence[Section]


def write_page(page: Page, folder: Path, formats: Sequence[str] = ("svg",)) -> Path:
    """Write report.html into `folder`, and each chart in each of `formats` under figures/."""
    images, stems = {}, set[str]()
    for chart in _charts([block for section in page.sections for block in section.blocks]):
        files = render(chart, list(dict.fromkeys(["svg", *formats])))
        images[id(chart)] = base64.b64encode(files["svg"]).decode("ascii")
        stem = _free_stem(chart.name, stems)
        for extension in formats:
            with replacing(folder / "figures" / f"{stem}.{extension}") as draft:
                draft.write_bytes(files[extension])
    sections = [section for section in page.sections if any(section.blocks)]
    template = environment().get_template("page.html")
    html = template.render(page=page, sections=sections, image=lambda chart: images[id(chart)])
    write_text(html, folder / "report.html")
    return folder / "report.html"


def _charts(blocks: Sequence[Block | None]) -> Iterator[Chart]:
    for block in blocks:
        if isinstance(block, Chart):
            yield block
        elif isinstance(block, Details):
            yield from _charts(block.blocks)
        elif isinstance(block, Cards):
            yield from _charts([inner for card in block.cards for inner in card.blocks])


def _free_stem(name: str, taken: set[str]) -> str:
    """A file name that is safe everywhere and differs from those taken, whatever the case."""
    stem = base = re.sub(r"\W+", "_", name).strip("_").lower()[:60] or "figure"
    number = 1
    while stem in taken:
        number += 1
        stem = f"{base}_{number}"
    taken.add(stem)
    return stem


def _prose(text: str) -> Markup:
    return Markup(CODE.sub(r"<code>\1\2</code>", str(escape(text))))


@cache
def environment() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("runner.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        percent=percent_text,
        prose=_prose,
        value=format_value,
        numeric_columns=numeric_columns,
        number_in=number_in,
        kind=lambda block: type(block).__name__.lower(),
    )
    templates.globals["full_width"] = FULL_WIDTH
    return templates
