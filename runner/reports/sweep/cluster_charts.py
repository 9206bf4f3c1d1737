"""The figures of a clustering run."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.cluster import hierarchy

from runner.formatting import format_value
from runner.reports.figures import FULL_WIDTH, INK, MUTED, PALETTE, Chart, shorten_apart
from runner.reports.marks import colour_legend, level_axis, points
from runner.spec import NOISE

_NOISE_COLOUR = "#c3c9d0"
_DEEPEST = 2.0


def cluster_name(cluster: int) -> str:
    return "noise" if cluster == NOISE else str(cluster)


def _colour(cluster: int) -> str:
    return _NOISE_COLOUR if cluster == NOISE else PALETTE[cluster % len(PALETTE)]


def _legend(figure: Figure, clusters: Sequence[int]) -> None:
    if max(clusters) < len(PALETTE):
        fill = {cluster_name(cluster): _colour(cluster) for cluster in sorted(set(clusters))}
        colour_legend(figure, fill, "cluster")


def against_k(curves: pd.DataFrame, column: str, name: str, caption: str) -> Chart:
    """`curves` has a row per candidate, with its `line` and its `k`."""

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        lines = shorten_apart(list(curves["line"].unique()), 44)
        for line, (_, part) in zip(lines, curves.groupby("line", sort=False), strict=True):
            part = part.sort_values("k")
            axes.plot(part["k"], part[column], "o-", markersize=3.5, label=line)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(xlabel="number of clusters", ylabel=column)
        axes.grid(axis="y")
        if curves["line"].nunique() > 1:
            axes.legend()

    return Chart(name, caption, draw)


def component_map(found: Mapping[str, Any], caption: str) -> Chart:
    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        points(axes, found["x"], found["y"], list(map(_colour, found["clusters"])))
        first, second = (f"{share:.0%} of the variance" for share in found["shares"])
        axes.set(xlabel=f"component 1 ({first})", ylabel=f"component 2 ({second})")
        _legend(figure, found["clusters"])

    return Chart("clusters", caption, draw, (FULL_WIDTH / 2, 4))


def dendrogram(tree: Mapping[str, Any], caption: str) -> Chart:
    merges, clusters = np.array(tree["merges"], dtype=float), list(tree["clusters"])
    colours, leaves = list(map(_colour, clusters)), [1] * len(clusters)
    for left, right in merges[:, :2].astype(int):
        colours.append(colours[left] if colours[left] == colours[right] else INK)
        leaves.append(leaves[left] + leaves[right])

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        hierarchy.dendrogram(
            np.column_stack([merges, leaves[len(clusters) :]]),
            ax=axes,
            labels=[f"{size:,}" for size in tree["sizes"]],
            link_color_func=colours.__getitem__,
            leaf_rotation=90,
            leaf_font_size=9,
        )
        axes.set(xlabel="rows in each branch", ylabel="distance")
        _legend(figure, clusters)

    return Chart("dendrogram", caption, draw, (FULL_WIDTH / 2, 4))


def profile_grid(texts: pd.DataFrame, differences: pd.DataFrame, caption: str) -> Chart:
    """A row per measure and a column per cluster."""
    width = FULL_WIDTH if texts.shape[1] > 3 else FULL_WIDTH / 2

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        shades = differences.fillna(0).to_numpy()
        mesh = axes.pcolormesh(
            np.arange(texts.shape[1]),
            np.arange(len(texts)),
            shades,
            cmap="RdBu_r",
            vmin=-_DEEPEST,
            vmax=_DEEPEST,
            edgecolors="white",
        )
        for (row, column), text in np.ndenumerate(texts.to_numpy()):
            tone = "white" if abs(shades[row, column]) > 0.6 * _DEEPEST else INK
            axes.text(column, row, text, ha="center", va="center", color=tone)
        level_axis(axes, list(texts.index), 34 if width == FULL_WIDTH else 24)
        axes.set_xticks(range(texts.shape[1]), texts.columns)
        axes.tick_params(axis="x", length=0, labeltop=True, labelbottom=False)
        axes.spines[:].set_visible(False)
        bar = figure.colorbar(mesh, ax=axes, extend="both", fraction=0.03, aspect=15)
        bar.outline.set_edgecolor(MUTED)

    return Chart("cluster_profiles", caption, draw, (width, 1 + 0.3 * max(len(texts), 3)))


def measure_text(mean: float, is_share: bool) -> str:
    return f"{mean:.0%}" if is_share and not np.isnan(mean) else format_value(mean)
