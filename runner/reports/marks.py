"""Ways of drawing that several pages share."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from runner.formatting import format_value
from runner.reports.figures import ACCENT, INK, MAIN, MUTED, PALETTE, shorten, shorten_apart
from runner.reports.hover import describe

MOST_POINTS = 20_000
MOST_SLANTED = 8
"""More labels under a heat map would touch each other."""
_LINE, _MOST_LINES = 32, 3


def colours(labels: Sequence[Any]) -> dict[Any, str]:
    return {label: PALETTE[index % len(PALETTE)] for index, label in enumerate(labels)}


def thinned(frame: pd.DataFrame, count: int = MOST_POINTS) -> pd.DataFrame:
    return frame.sample(count, random_state=0) if len(frame) > count else frame


def points(axes: Axes, x: Any, y: Any, colour: Any = MAIN) -> None:
    """A scatter whose points get smaller and fainter as they get more."""
    crowd = np.clip(np.log10(max(len(x), 1)) - 1.5, 0, 2.5) / 2.5
    axes.scatter(x, y, s=20 - 16 * crowd, c=colour, alpha=0.8 - 0.5 * crowd, linewidths=0)


def trend(axes: Axes, x: Any, y: Any) -> None:
    """The mean of y in up to 15 slices of x that hold equally many rows."""
    frame = pd.DataFrame({"x": np.asarray(x), "y": np.asarray(y)}).dropna()
    if len(frame) >= 24:
        slices = frame["x"].rank(method="min").sub(1) * min(len(frame) // 8, 15) // len(frame)
        means = frame.groupby(slices).mean()
        axes.plot(means["x"], means["y"], color=ACCENT)


def boxes(axes: Axes, summaries: Mapping[str, Any], fill: Mapping[str, str] | None = None) -> None:
    """A horizontal box for each label, from the top down."""
    positions = np.arange(len(summaries))
    tones = [(fill or {}).get(label, MAIN) for label in summaries]
    box = pd.DataFrame(list(summaries.values()))
    whiskers = np.r_[box["whislo"], box["q3"]], np.r_[box["q1"], box["whishi"]]
    axes.hlines(np.tile(positions, 2), *whiskers, color=MUTED, linewidth=1)
    bars = axes.barh(positions, box["q3"] - box["q1"], 0.6, box["q1"], color=tones, alpha=0.6)
    quartiles = box[["med", "q1", "q3"]].map(format_value).to_numpy()
    describe(bars[0], [f"median {m}, middle half {low} to {high}" for m, low, high in quartiles])
    axes.vlines(box["med"], positions - 0.3, positions + 0.3, color=INK, zorder=3)
    fliers = np.concatenate(list(box["fliers"]))
    rows = np.repeat(positions, box["fliers"].map(len))
    axes.scatter(fliers, rows, s=7, c=[tones[row] for row in rows], alpha=0.6, linewidths=0)
    axes.use_sticky_edges = False
    level_axis(axes, list(summaries))


def level_axis(axes: Axes, labels: Sequence[Any], width: int = 18) -> None:
    """Label rows 0, 1, ... from the top down."""
    wrapped_axis(axes, shorten_apart(labels, width))


def counted_axis(axes: Axes, labels: Sequence[Any], counts: Iterable[int], width: int) -> None:
    """As `level_axis`, with a count in brackets after each label."""
    short = zip(shorten_apart(labels, width), counts, strict=True)
    wrapped_axis(axes, [f"{label} ({count:,})" for label, count in short])


def wrapped(labels: Sequence[Any], line: int = _LINE) -> list[str]:
    """On up to three short lines, which leaves a phone room for the marks beside them."""
    short = shorten_apart(labels, line * _MOST_LINES - 12)
    # Wrapping may end a line after any comma, as a tab follows it until then.
    marked = (re.sub(r",(?=[^\s\d])", ",\t", label) for label in short)
    wrapper = textwrap.TextWrapper(line, expand_tabs=False, replace_whitespace=False)
    return [wrapper.fill(label).replace("\t", "") for label in marked]


def wrapped_axis(axes: Axes, lines: Sequence[str]) -> None:
    """As `level_axis`, for labels that were `wrapped`."""
    axes.set_yticks(range(len(lines)), lines, linespacing=1.05)
    axes.set_ylim(len(lines) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def wrapped_size(lines: Sequence[str], width: float) -> tuple[float, float]:
    return width, 0.9 + (0.22 + 0.135 * max(t.count("\n") for t in lines)) * max(len(lines), 3)


def stacked_bars(axes: Axes, table: pd.DataFrame, fill: Mapping[Any, str]) -> None:
    """A horizontal bar for each row, with a part for each column."""
    left = np.zeros(len(table))
    for label, widths in table.items():
        colour = fill.get(label, MUTED)
        axes.barh(range(len(table)), widths, 0.7, left, color=colour, label=str(label))
        left = left + widths.to_numpy()
    level_axis(axes, list(table.index))


def colour_legend(figure: Figure, fill: Mapping[Any, str], title: object) -> None:
    """Above the whole figure. A single colour needs none."""
    if len(fill) > 1:
        handles = [Patch(color=colour) for colour in fill.values()]
        labels, heading = shorten_apart(list(fill), 20), shorten(title, 24)
        room = int(figure.get_figwidth() * 12.5)
        one_row = sum(len(text) + 5 for text in [heading, *labels]) <= room
        if one_row:
            handles, labels = [Patch(color="none"), *handles], [f"{heading}:", *labels]
        figure.legend(
            handles,
            labels,
            title=None if one_row else heading,
            loc="outside upper center",
            ncols=len(labels) if one_row else room // (max(map(len, labels)) + 5),
            handlelength=1,
            handletextpad=0.4,
            columnspacing=1.2,
        )


def rows_size(rows: int, width: float) -> tuple[float, float]:
    """The size of a chart that has a labelled line for each of `rows`."""
    return width, 0.9 + 0.22 * max(rows, 3)


def heat_map(axes: Axes, table: pd.DataFrame, texts: pd.DataFrame | None, **style: Any) -> Any:
    """A coloured cell for each value, with its text while there is room for it."""
    cells = axes.pcolormesh(*(np.arange(n + 1) - 0.5 for n in table.shape[::-1]), table, **style)
    level_axis(axes, list(table.index), 24)
    labels = shorten_apart(list(table.columns), 14)
    crowded = len(labels) * max(map(len, labels)) > 36
    slanted: dict[str, Any] = {"rotation": 45, "ha": "right"} if crowded else {}
    upright = crowded and len(labels) > MOST_SLANTED
    axes.set_xticks(range(len(labels)), labels, **({"rotation": 90} if upright else slanted))
    if texts is None:
        return cells
    describe(cells, list(texts.to_numpy().ravel()))
    if len(table) <= 15 and (letters := len(labels) * texts.map(len).max(axis=None)) <= 48:
        size = 9 if letters <= 38 else 7.5
        for (row, column), value in np.ndenumerate(table.to_numpy(float)):
            colour = "white" if sum(cells.to_rgba(value)[:3]) < 1.6 else INK
            text = texts.iat[row, column]
            axes.text(column, row, text, color=colour, ha="center", va="center", fontsize=size)
    return cells
