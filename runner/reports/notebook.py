"""Results in a notebook: a page's blocks as a piece of HTML, and its figures on request."""

import base64
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from html.parser import HTMLParser
from pathlib import Path
from typing import TYPE_CHECKING

from runner.errors import ConfigError, nearest

if TYPE_CHECKING:
    from runner.reports.page import Block

_MOST_ROWS = 30


def view(blocks: Iterable["Block | None"], figures: bool = False) -> str:
    """Without charts and folded parts. With `figures`, it says how to get those."""
    from runner.reports.figures import Chart  # which imports matplotlib
    from runner.reports.page import Cards, Details, Table

    shown = [
        replace(b, max_rows=min(b.max_rows, _MOST_ROWS), candidates=None)
        if isinstance(b, Table)
        else b
        for b in blocks
        if not isinstance(b, Chart | Details | Cards)
    ]
    return _html(shown, [], figures)


def _html(blocks: Iterable["Block | None"], pictures: list["Picture"], hint: bool = False) -> str:
    from runner.reports.page import environment

    template = environment().get_template("notebook.html")
    return template.render(blocks=blocks, pictures=pictures, hint=hint)


@dataclass(frozen=True)
class Picture:
    """A figure, as SVG. A notebook shows it."""

    name: str
    caption: str
    svg: str = field(repr=False)

    @property
    def encoded(self) -> str:
        return base64.b64encode(self.svg.encode()).decode("ascii")

    def _repr_html_(self) -> str:
        return _html([], [self])

    def _repr_svg_(self) -> str:
        return self.svg


class Pictures(dict[str, Picture]):
    """Figures by name. A notebook shows them all."""

    def _repr_html_(self) -> str:
        return _html([] if self else ["There are no figures."], list(self.values()))


class HasFigures:
    """A result whose figures are one call away."""

    def figures(self) -> Pictures:
        """All its figures, by name."""
        raise NotImplementedError

    def figure(self, name: str) -> Picture:
        """One of its `figures`."""
        found = self.figures()
        if name not in found:
            raise ConfigError(f'there is no figure "{name}".', nearest(name, found))
        return found[name]


def pictures_in(report: Path) -> Pictures:
    """Those of a page that was written earlier. Release 0.1.0 named only their files."""
    reader = _ImageReader({f.read_bytes(): f.stem for f in report.parent.glob("figures/*.svg")})
    reader.feed(report.read_text("utf-8"))
    return reader.found


class _ImageReader(HTMLParser):
    def __init__(self, stems: dict[bytes, str]) -> None:
        super().__init__()
        self.stems, self.found = stems, Pictures()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        held = {key: value or "" for key, value in attrs}
        kind, _, data = held.get("src", "").partition(",")
        if tag == "img" and kind == "data:image/svg+xml;base64":
            svg = base64.b64decode(data)
            name = held.get("data-name") or self.stems.get(svg, "figure")
            if name in self.found:
                name += f"_{len(self.found) + 1}"
            self.found[name] = Picture(name, held.get("alt", ""), svg.decode())
