"""What a chart says under the pointer.

Charts are pictures, so the page gets a list of marks with each: a place, and its values in words.
They are read from the lines, points, bars and cells that were drawn. `describe` gives better words.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PathCollection, QuadMesh
from matplotlib.container import BarContainer
from matplotlib.figure import Figure
from matplotlib.patches import StepPatch
from matplotlib.ticker import FixedLocator, NullLocator, PercentFormatter, ScalarFormatter

from runner.formatting import format_value

Mark = tuple[int, int, str] | tuple[int, int, str, str]
"""Thousandths of the picture from its left and top, a text, and perhaps a candidate's id."""

_MOST_MARKS, _MOST_OF_A_CURVE = 600, 100
_DESCRIBED: WeakKeyDictionary[Artist, tuple[list[str], list[str]]] = WeakKeyDictionary()


def describe(artist: Artist, texts: Sequence[str] = (), candidates: Sequence[str] = ()) -> None:
    """Give each of its points a text, the id of the candidate that a click opens, or both.
    With neither, it says nothing."""
    _DESCRIBED[artist] = list(texts), list(candidates)


@dataclass(frozen=True, eq=False)
class _Drawn:
    """The points of one artist, in data coordinates."""

    artist: Artist
    places: np.ndarray
    value: Callable[[int], str] | None = None
    """Of a bar or a cell, by its position."""
    along: str = ""
    """The axis, x or y, that `value` speaks for."""
    name: str = ""


def marks_of(figure: Figure) -> list[Mark]:
    """Of a figure that has been laid out. Of many points, they are an even sample."""
    drawn = [(axes, each) for axes in figure.axes for each in _drawn(axes) if len(each.places)]
    sizes = [min(len(each.places), _MOST_OF_A_CURVE) for _, each in drawn]
    share = min(1, _MOST_MARKS / max(sum(sizes), 1))
    return [
        mark
        for (axes, each), size in zip(drawn, sizes, strict=True)
        for mark in _marks(axes, each, max(2, int(size * share)))
    ]


def _drawn(axes: Axes) -> Iterator[_Drawn]:
    if axes.get_label() == "<colorbar>":
        return
    for line in axes.lines:
        if line.get_transform() == axes.transData:
            yield _Drawn(line, np.asarray(line.get_xydata()), name=str(line.get_label()))
    for each in axes.collections:
        if isinstance(each, PathCollection):
            yield _Drawn(each, np.ma.filled(each.get_offsets(), np.nan), name=str(each.get_label()))
        elif isinstance(each, QuadMesh):
            corners = np.asarray(each.get_coordinates())
            yield _cells(each, (corners[:-1, :-1] + corners[1:, 1:]) / 2)
    for image in axes.images:
        rows, columns, *colours = np.shape(image.get_array())  # type: ignore[arg-type]
        if not colours and image.get_extent()[:2] in ([-0.5, columns - 0.5], (-0.5, columns - 0.5)):
            yield _cells(image, np.stack(np.meshgrid(range(columns), range(rows)), axis=-1))
    yield from (_bars(each) for each in axes.containers if isinstance(each, BarContainer) and each)
    yield from (_stairs(each) for each in axes.patches if isinstance(each, StepPatch))


def _cells(artist: Any, centres: np.ndarray) -> _Drawn:
    values = np.ma.filled(artist.get_array().astype(float), np.nan).ravel()
    places = np.where(np.isnan(values)[:, None], np.nan, centres.reshape(-1, 2))
    return _Drawn(artist, places, lambda at: format_value(values[at]))


def _bars(bars: Any) -> _Drawn:
    places, sizes = np.array([bar.get_center() for bar in bars]), bars.datavalues
    places[np.asarray(sizes) == 0] = np.nan
    along = "x" if bars.orientation == "horizontal" else "y"
    return _Drawn(bars[0], places, lambda at: format_value(sizes[at]), along, str(bars.get_label()))


def _stairs(patch: Any) -> _Drawn:
    tops, edges, base = patch.get_data()
    heights = tops - (0 if base is None else base)
    places = np.c_[(edges[:-1] + edges[1:]) / 2, np.where(heights, tops - heights / 2, np.nan)]
    if patch.orientation == "horizontal":
        return _Drawn(patch, places[:, ::-1], lambda at: format_value(heights[at]), "x")
    return _Drawn(patch, places, lambda at: format_value(heights[at]), "y", patch.get_label())


def _marks(axes: Axes, drawn: _Drawn, most: int) -> Iterator[Mark]:
    texts, ids = _DESCRIBED.get(drawn.artist, ([], []))
    if not (texts or ids) and (drawn.artist in _DESCRIBED or not axes.axison):
        return
    pixels, (low, high) = axes.transData.transform(drawn.places), axes.bbox.get_points()
    inside = np.flatnonzero(((pixels >= low - 1) & (pixels <= high + 1)).all(axis=1))
    if drawn.value:
        most = max(most, _MOST_MARKS // len(axes.figure.axes))
    if len(inside) > most and not ids:
        inside = inside[np.linspace(0, len(inside) - 1, most).astype(int)]
    shares = axes.get_figure(root=True).transFigure.inverted().transform(pixels[inside])  # type: ignore[union-attr]
    words = _wording(axes, drawn, texts)
    for at, (x, y) in zip(inside.tolist(), shares.tolist(), strict=True):
        place = round(1000 * x), round(1000 * (1 - y))
        yield (*place, texts[at] if texts else "", ids[at]) if ids else (*place, words(at))


def _wording(axes: Axes, drawn: _Drawn, texts: Sequence[str]) -> Callable[[int], str]:
    """A point's series, its levels, and then its values."""
    both = {"x": axes.xaxis, "y": axes.yaxis}
    levels = {name: _levels(axis) for name, axis in both.items()}
    series = "" if drawn.name.startswith("_") else drawn.name

    def words(at: int) -> str:
        if not axes.axison:
            return texts[at]
        named, values = [series], []
        for (name, axis), place in zip(both.items(), drawn.places[at].tolist(), strict=True):
            if name == drawn.along and drawn.value:
                values.append(_labelled(axis, drawn.value(at)))
            elif (known := levels[name]) is None:
                values.append(_labelled(axis, _number(axis, place)))
            elif level := known.get(round(place, 6)) or known.get(round(place)):
                named.append(_labelled(axis, level))
        if drawn.value and not drawn.along:
            values.append(drawn.value(at))
        return "\n".join(filter(None, [*named, *([texts[at]] if texts else values)]))

    return words


def _levels(axis: Axis) -> dict[float, str] | None:
    """The names at its ticks; or None if it is a scale of numbers."""
    locator, formatter = axis.get_major_locator(), axis.get_major_formatter()
    if not isinstance(locator, FixedLocator | NullLocator):
        return None
    ticks = list(locator())
    if ticks and isinstance(formatter, ScalarFormatter | PercentFormatter):
        return None
    return dict(zip(np.round(ticks, 6), formatter.format_ticks(ticks), strict=True))


def _number(axis: Axis, value: float) -> str:
    formatter = axis.get_major_formatter()
    if isinstance(formatter, PercentFormatter):
        return f"{format_value(100 * value / formatter.xmax, 3)}%"
    return formatter.format_data_short(value) if axis.get_converter() else format_value(value)


def _labelled(axis: Axis, text: str) -> str:
    return f"{label}: {text}" if (label := axis.get_label_text()) else text
