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

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd
from markupsafe import Markup, escape

from runner.files import replacing, write_text
from runner.formatting import format_value
from runner.reports.cells import html_rows, width_in_letters
from runner.reports.figures import FULL_WIDTH, Chart, draw_chart
from runner.reports.formats import numeric_columns
from runner.reports.scripts import data_tables, joined, policy
from runner.reports.sketches import Sketch
from runner.verdict import Verdict
from runner.wording import CODE, percent_text

_STYLES = ("page.css", "explorer.css", "print.css")
_SCRIPTS = ("sort.js", "cards.js", "candidates.js", "hover.js", "explorer.js", "print.js")


@dataclass(frozen=True)
class Facts:
    """Key figures, by label. Those that are None are left out."""

    values: Mapping[str, Any]
    notes: Mapping[str, str] = field(default_factory=dict)
    """What some of them mean. With notes, the first figure stands out."""


class StepText(NamedTuple):
    role: str
    name: str
    parameters: str
    about: str


@dataclass(frozen=True)
class Steps:
    """A pipeline, in order; or, unless `chained`, parts that work side by side."""

    steps: Sequence[StepText]
    chained: bool = True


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
    pinned: int = 1
    """How many columns say which row it is: 1, or 2 if the first is a rank."""
    filters: Collection[str] | None = None
    """With these, it gets a search, a filter on each of them, and a choice of columns."""
    candidates: Mapping[str, Any] | None = None
    """What a click on a leaderboard's row shows."""

    @property
    def explorable(self) -> bool:
        return self.filters is not None and len(self.frame) > 1

    @property
    def filter_positions(self) -> list[int]:
        return [at for at, name in enumerate(self.frame) if name in (self.filters or ())]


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


Block = str | Verdict | Facts | Steps | Table | Code | Chart | Details | Cards | Sketch


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block | None]


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    sections: Sequence[Section]
    note: str | None = None
    """The user's own words."""


def write_page(page: Page, folder: Path, formats: Sequence[str] = ("svg",)) -> Path:
    """Write report.html into `folder`, and each chart in each of `formats` under figures/."""
    drawings, stems = {}, set[str]()
    blocks = list(_every([block for section in page.sections for block in section.blocks]))
    for chart in (block for block in blocks if isinstance(block, Chart)):
        drawn = drawings[id(chart)] = draw_chart(chart, list(dict.fromkeys(["svg", *formats])))
        stem = _free_stem(chart.name, stems)
        for extension in formats:
            with replacing(folder / "figures" / f"{stem}.{extension}") as draft:
                draft.write_bytes(drawn.files[extension])
    explorable = any(isinstance(block, Table) and block.explorable for block in blocks)
    scripts = [*([data_tables()] if explorable else []), joined(*_SCRIPTS)]
    html = (
        environment()
        .get_template("page.html")
        .render(
            page=page,
            sections=[section for section in page.sections if any(section.blocks)],
            drawing=lambda chart: drawings[id(chart)],
            style=joined(*_STYLES),
            scripts=scripts,
            policy=policy(scripts),
        )
    )
    write_text(html, folder / "report.html")
    return folder / "report.html"


def _every(blocks: Sequence[Block | None]) -> Iterator[Block | None]:
    for block in blocks:
        yield block
        if isinstance(block, Details):
            yield from _every(block.blocks)
        elif isinstance(block, Cards):
            yield from _every([inner for card in block.cards for inner in card.blocks])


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
        kind=lambda block: type(block).__name__.lower(),
    )
    templates.globals.update(full_width=FULL_WIDTH, html_rows=html_rows, letters=width_in_letters)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return templates
