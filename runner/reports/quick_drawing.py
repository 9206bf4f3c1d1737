"""The same figures as matplotlib's own, in about half the time.

Most of a small figure's time goes into its axes: each tick is an object of five artists, and is
placed and measured about ten times. Here one tick is moved along its axis, and a text is measured
once. A test holds the result to matplotlib's own.
"""

import io
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axis import Axis, Tick, XAxis
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.ticker import NullLocator
from matplotlib.transforms import Bbox

DPI = 72
"""Of a figure that is being laid out, as of SVG: a pixel is a point."""
_RASTER_DPI = 144
_SIDES = ("left", "bottom", "right", "top")


class _SVGRenderer(RendererSVG):
    get_text_width_height_descent = staticmethod(
        lru_cache(4096)(text_to_path.get_text_width_height_descent)
    )


class QuickCanvas(FigureCanvasSVG):
    @staticmethod
    @cache
    def get_renderer() -> RendererSVG:
        """For the layout, which only measures."""
        return _SVGRenderer(1, 1, io.StringIO())


def svg_of(figure: Figure) -> bytes:
    """As `savefig` writes it, without a date."""
    text, (width, height) = io.StringIO(), figure.get_size_inches()
    svg = _SVGRenderer(DPI * width, DPI * height, text, None, _RASTER_DPI, metadata={"Date": None})
    renderer: Any = MixedModeRenderer(figure, width, height, _RASTER_DPI, svg)
    figure.draw(renderer)
    svg.finalize()
    return text.getvalue().encode()


def quicken(figure: Figure) -> None:
    """Call it when all has been put on the figure, before the layout."""
    for axes in figure.axes:
        for edge in (axes.patch, *(axes.spines[side] for side in _SIDES)):
            edge.set_in_layout(False)  # they lie within the axes
        for axis in (axes.xaxis, axes.yaxis) if axes.axison else ():
            # An axis of dates has one more text, for what its labels share.
            if axis.get_visible() and not axis.get_converter():
                axes.add_artist(_QuickAxis(axis))
                axis.set_visible(False)


class _Ticks(NamedTuple):
    """The major or the minor ones that are in view."""

    first: Tick
    places: np.ndarray
    texts: list[str]

    @property
    def labels(self) -> list[Text]:
        return [label for label in (self.first.label1, self.first.label2) if label.get_visible()]


class _QuickAxis(Artist):
    """Stands in for an axis. Every tick looks like the first."""

    def __init__(self, axis: Axis) -> None:
        super().__init__()
        self.set_zorder(axis.get_zorder())
        self.set_clip_on(False)
        self.axis = axis
        self.along, self.across = (0, 1) if isinstance(axis, XAxis) else (1, 0)
        self.boxes: dict[tuple[Text, str, float], np.ndarray] = {}

    def draw(self, renderer: Any) -> None:
        in_view = list(self._ticks())
        for ticks in in_view:
            for line in (ticks.first.gridline, ticks.first.tick1line, ticks.first.tick2line):
                if line.get_visible():
                    self._draw_at_each(line, ticks.places, renderer)
            for label in ticks.labels:
                for point, text in zip(self._points(label, ticks), ticks.texts, strict=True):
                    label.set_position(point)
                    label.set_text(text)
                    label.draw(renderer)
        if self.axis.get_label_text():
            self._place_title(self._corners(in_view, renderer))
            self.axis.label.draw(renderer)

    def get_tightbbox(self, renderer: Any = None) -> Bbox:
        corners = self._corners(self._ticks(), renderer)
        if text := self.axis.get_label_text():
            title = self._place_title(corners) + self._box(self.axis.label, text, renderer)
            title[:, self.along] = corners[0, self.along]  # no margin would make a long one fit
            corners = np.vstack([corners, title])
        return Bbox(np.array([corners.min(axis=0), corners.max(axis=0)]))

    def _ticks(self) -> Iterator[_Ticks]:
        axis, scaled = self.axis, self.axis.get_transform().transform
        low, high = sorted(scaled(axis.get_view_interval()))
        rounding = 1e-10 * (high - low)
        kinds: list[Any] = [
            (axis.major, axis.get_majorticklocs, axis.get_major_ticks),
            (axis.minor, axis.get_minorticklocs, axis.get_minor_ticks),
        ]
        for ticker, locate, make in kinds:
            if isinstance(ticker.locator, NullLocator) or not len(places := np.asarray(locate())):
                continue
            texts, at = ticker.formatter.format_ticks(places), scaled(places)
            shown = (at >= low - rounding) & (at <= high + rounding)
            if shown.any():
                yield _Ticks(make(1)[0], places[shown], list(compress(texts, shown)))

    def _draw_at_each(self, line: Line2D, places: np.ndarray, renderer: Any) -> None:
        single = line.get_data()
        ends = np.append(single[self.across], np.nan)  # which lifts the pen
        data = np.repeat(places, len(ends)), np.tile(ends, len(places))
        line.set_data(data[self.along], data[self.across])
        line.draw(renderer)
        line.set_data(*single)

    def _points(self, label: Text, ticks: _Ticks) -> np.ndarray:
        points = np.full((len(ticks.places), 2), label.get_position(), float)
        points[:, self.along] = ticks.places
        return points

    def _corners(self, in_view: Iterable[_Ticks], renderer: Any) -> np.ndarray:
        """In pixels: of the axes, the ticks and their labels."""
        corners = [frame := self.axis.axes.bbox.get_points()]
        for ticks in in_view:
            tick, marks = ticks.first, frame.copy()
            sides = np.array([-tick.tick1line.get_visible(), tick.tick2line.get_visible()])
            marks[:, self.across] += self._point * tick.get_tick_padding() * sides
            corners.append(marks)
            for label in ticks.labels:
                points = self._points(label, ticks)
                label.set_position(points[0])
                anchors = zip(label.get_transform().transform(points), ticks.texts, strict=True)
                corners += [anchor + self._box(label, text, renderer) for anchor, text in anchors]
        return np.vstack(corners)

    def _box(self, label: Text, text: str, renderer: Any) -> np.ndarray:
        """Two corners of a text, in pixels from its anchor."""
        if (key := (label, text, self._point)) not in self.boxes:
            label.set_text(text)
            self.boxes[key] = label.get_window_extent(renderer).get_points() - _anchor(label)
        return self.boxes[key]

    def _place_title(self, corners: np.ndarray) -> np.ndarray:
        """Beyond the corners. Returns its anchor."""
        label, reach = self.axis.label, corners[:, self.across]
        pad = self.axis.labelpad * self._point
        is_low = self.axis.get_label_position() in ("left", "bottom")
        (label.set_x, label.set_y)[self.across](reach.min() - pad if is_low else reach.max() + pad)
        return _anchor(label)

    @property
    def _point(self) -> float:
        """In pixels."""
        return self.axis.figure.dpi / DPI


def _anchor(label: Text) -> np.ndarray:
    return label.get_transform().transform(label.get_position())
