"""Figures in one style, drawn without pyplot.

A `Chart` holds a function that draws on a matplotlib `Figure`. It runs inside `render`, where the
style is in force: text is never read as mathtext, and the user's matplotlibrc has no say.
"""

import io
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogFormatter, LogFormatterMathtext, ScalarFormatter

from runner.formatting import format_value

# Okabe and Ito's colours, which readers with colour blindness can tell apart, and three more.
PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9",
    "#D55E00", "#6F4E9C", "#8C6D31", "#B5B500", "#555555",
)  # fmt: skip
MAIN, ACCENT, MUTED, INK = PALETTE[0], "#D55E00", "#8a939e", "#1f2933"
FULL_WIDTH = 10.0
"""The width in inches of a chart that spans the page. One of half this or less shares its row."""

_RASTER_FROM = 1000
_NOT_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_NO_DATE: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "runner",
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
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
    "axes.formatter.limits": (-5, 7),
    "grid.color": "#e4e7eb",
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "legend.frameon": False,
    "legend.fontsize": 8,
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


def render(chart: Chart, formats: Sequence[str] = ("svg",)) -> dict[str, bytes]:
    """Draw a chart once, and give its file's content in each format."""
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
        return {name: _save(figure, name) for name in formats}


def shorten(text: object, width: int = 28) -> str:
    """A user's name or label, cut in the middle to fit beside an axis."""
    line = " ".join(str(text).split())
    tail = (width - 1) // 3
    return line if len(line) <= width else f"{line[: width - 1 - tail]}…{line[-tail:]}"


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
        if isinstance(axis.get_minor_formatter(), LogFormatterMathtext):
            axis.set_minor_formatter(_PlainMinorLabels())


class _PlainMinorLabels(LogFormatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        return format_value(x) if super().__call__(x, pos) else ""


def _save(figure: Figure, name: str) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=name, metadata=_NO_DATE.get(name))
    return _NOT_XML.sub(b" ", buffer.getvalue()) if name == "svg" else buffer.getvalue()
