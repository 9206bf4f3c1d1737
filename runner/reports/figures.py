"""Figures in one style, drawn without pyplot.

A `Chart` holds a function that draws on a matplotlib `Figure`. It runs inside `draw_chart`, where
the style is in force: text is never read as mathtext, and the user's matplotlibrc has no say.
"""

import base64
import gc
import io
import math
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from os.path import commonprefix
from typing import Any

import matplotlib.style
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import (
    FuncFormatter,
    LogFormatter,
    LogFormatterMathtext,
    MaxNLocator,
    NullLocator,
    ScalarFormatter,
)

from runner.formatting import format_value
from runner.reports.hover import Mark, marks_of

# Okabe and Ito's colours, which readers with colour blindness can tell apart, and three more.
PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9",
    "#D55E00", "#6F4E9C", "#8C6D31", "#B5B500", "#555555",
)  # fmt: skip
MAIN, ACCENT, MUTED, INK = PALETTE[0], "#D55E00", "#8a939e", "#1f2933"
FULL_WIDTH = 10.0
"""The width in inches of a chart that spans the page. One of half this or less shares its row."""

_RASTER_FROM = 1000
_MINOR_TICKS_UP_TO = 1_000
"""The ratio of a logarithmic axis's ends. Beyond it they are many, and each is slow to draw."""
_LEAST_TEXT, _PHONE_WIDTH = 9, 364
"""In CSS pixels. At one pixel a point, a chart of half the width fits a phone."""
_FONT_SIZE = re.compile(rb'<text style="[^"]*?([\d.]+)px')
_NOT_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_NO_DATE: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "runner",
    "pdf.fonttype": 42,
    "figure.constrained_layout.wspace": 0.05,
    "figure.constrained_layout.h_pad": 0.06,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "text.color": INK,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # a fixed position saves measuring every tick label again
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-9, 9),  # no common power of ten: see `_finish`
    "grid.color": "#e4e7eb",
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "lines.linewidth": 1.5,
}


@dataclass(frozen=True)
class Chart:
    name: str
    """The stem of its file under figures/."""
    caption: str
    draw: Callable[[Figure], object]
    size: tuple[float, float] = (FULL_WIDTH / 2, 3.5)
    """Width and height in inches."""


@dataclass(frozen=True, eq=False)
class Drawing:
    files: dict[str, bytes]
    """The content in each format."""
    marks: list[Mark]
    inches: float

    @property
    def encoded(self) -> str:
        return base64.b64encode(self.files["svg"]).decode("ascii")

    @property
    def least_width(self) -> int:
        """In CSS pixels, for its smallest text to be readable."""
        smallest = min(map(float, _FONT_SIZE.findall(self.files["svg"])), default=math.inf)
        return math.ceil(72 * self.inches * _LEAST_TEXT / smallest)

    @property
    def too_wide_for_a_phone(self) -> bool:
        return self.least_width > _PHONE_WIDTH


def render(chart: Chart, formats: Sequence[str] = ("svg",)) -> dict[str, bytes]:
    """Its file's content in each format."""
    return draw_chart(chart, formats).files


@contextmanager
def _without_collecting() -> Iterator[None]:
    """A figure that outlives a collection can be freed only by a full one, which takes as long as
    drawing four figures."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_without_collecting()
def draw_chart(chart: Chart, formats: Sequence[str]) -> Drawing:
    """Once for all formats."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # An SVG keeps its text as text, and the viewer's fonts supply what ours lack.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(figsize=chart.size, dpi=72, layout="constrained")
        FigureCanvasSVG(figure)
        chart.draw(figure)
        for axes in figure.axes:
            _finish(axes)
        if layout := figure.get_layout_engine():
            layout.execute(figure)
            figure.set_layout_engine(None)  # or each save would draw the figure twice
        files = {name: _save(figure, name) for name in formats}
        return Drawing(files, marks_of(figure), figure.get_figwidth())


def shorten(text: object, width: int = 28) -> str:
    """A user's name or label, cut in the middle to fit beside an axis."""
    line = " ".join(str(text).split())
    tail = (width - 1) // 3
    return line if len(line) <= width else f"{line[: width - 1 - tail]}…{line[-tail:]}"


def leading(parts: Sequence[str], width: int, between: str = " ") -> str:
    """As many whole parts as fit, and at least one. Cutting `key=value` would misstate it."""
    count = max(1, sum(end <= width for end in accumulate(len(part + between) for part in parts)))
    return between.join([*parts[:count], *(["…"] if count < len(parts) else [])])


def shorten_apart(labels: Sequence[object], width: int = 28) -> list[str]:
    """As `shorten`, but labels that differ stay different: they keep the part where they do."""
    lines = [" ".join(str(label).split()) for label in labels]
    short = {line: shorten(line, width) for line in lines}
    for text, count in Counter(short.values()).items():
        if count > 1:
            alike = [line for line in short if short[line] == text]
            short |= zip(alike, _told_apart(alike, width), strict=True)
    return [short[line] for line in lines]


def _told_apart(lines: list[str], width: int) -> list[str]:
    head = width // 3
    start = max(head, len(commonprefix(lines)) - head // 2)
    texts = [f"{line[:head]}…{line[start:]}" for line in lines]
    texts = [text if len(text) <= width else f"{text[: width - 1]}…" for text in texts]
    if len(set(texts)) < len(texts):
        return [f"{text[: width - 4]} ({number})" for number, text in enumerate(texts, 1)]
    return texts


def panel_chart(
    name: str,
    caption: str,
    items: Sequence[Any],
    draw: Callable[[Axes, Any], object],
    columns: int,
    row_height: float,
    finish: Callable[[Figure], object] = lambda figure: None,
) -> Chart:
    """A panel for each item, row by row. It spans the page, unless it has one column."""
    rows = -(-len(items) // columns)

    def whole(figure: Figure) -> None:
        grid = figure.add_gridspec(rows, columns)
        for index, item in enumerate(items):
            draw(figure.add_subplot(grid[index]), item)
        finish(figure)

    width = FULL_WIDTH if columns > 1 else FULL_WIDTH / 2
    return Chart(name, caption, whole, (width, row_height * rows + 0.3))


def _finish(axes: Axes) -> None:
    """Keep files small, and tick labels plain: the usual logarithmic ones are mathtext."""
    for points in axes.collections:
        if max(len(points.get_offsets()), len(points.get_paths())) > _RASTER_FROM:  # type: ignore[arg-type]
            points.set_rasterized(True)
    for axis in (axes.xaxis, axes.yaxis):
        formatter, reach = axis.get_major_formatter(), max(map(abs, axis.get_view_interval()))
        # A common power of ten would be printed where the title is.
        extreme = isinstance(formatter, ScalarFormatter) and not 1e-4 < reach < 1e7
        if extreme or isinstance(formatter, LogFormatterMathtext):
            axis.set_major_formatter(FuncFormatter(lambda value, _: format_value(value)))
        if extreme and axis is axes.xaxis and isinstance(axis.get_major_locator(), MaxNLocator):
            axes.locator_params("x", nbins=3)  # such labels are long
        if isinstance(axis.get_minor_formatter(), LogFormatterMathtext):
            if reach > _MINOR_TICKS_UP_TO * min(axis.get_view_interval()):
                axis.set_minor_locator(NullLocator())
            axis.set_minor_formatter(_PlainMinorLabels())


class _PlainMinorLabels(LogFormatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        return format_value(x) if super().__call__(x, pos) else ""


def _save(figure: Figure, name: str) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(
        buffer, format=name, metadata=_NO_DATE.get(name), dpi=144 if name == "svg" else 200
    )
    return _NOT_XML.sub(b" ", buffer.getvalue()) if name == "svg" else buffer.getvalue()
