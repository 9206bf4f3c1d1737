"""The figures of columns together: against the target, in pairs, and as principal components."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from runner.profiling.distribution_charts import (
    about_groups,
    group_colours,
    legend,
)
from runner.profiling.table import Profile
from runner.reports import marks
from runner.reports.figures import (
    ACCENT,
    FULL_WIDTH,
    INK,
    MAIN,
    MUTED,
    Chart,
    shorten,
    shorten_apart,
)

POINTS = 1500
_HEAT_COLUMNS = 40
_PAIR_COLUMNS = 5
_SCREE_COMPONENTS = 20


def scatter(axes: Axes, profile: Profile, x: pd.Series, y: pd.Series) -> None:
    """The first of the sampled rows, in their groups' colours."""
    x, y, colour = x.head(POINTS), y.head(POINTS), pd.Series(MAIN, x.index[:POINTS])
    if profile.grouping is not None:
        colour = profile.grouping[x.index].astype(str).map(group_colours(profile)).fillna(MUTED)
    marks.points(axes, x, y, list(colour))
    axes.locator_params(nbins=4)


def about_points(profile: Profile) -> str:
    sampled = f" Points are {POINTS:,} rows drawn at random."
    grey = about_groups(profile, "The others are grey.")
    return sampled + grey if len(profile.sample) > POINTS else grey


def _heat(axes: Axes, table: pd.DataFrame, annotate: bool) -> Any:
    image = axes.imshow(table, "RdBu_r", vmin=-1, vmax=1, aspect="auto", interpolation="nearest")
    axes.set_yticks(range(len(table)), shorten_apart(list(table.index), 24))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    for (row, column), value in np.ndenumerate(table.to_numpy() if annotate else np.empty((0, 0))):
        text, colour = f"{value:z.2f}".replace("nan", ""), "white" if abs(value) > 0.6 else INK
        axes.text(column, row, text, color=colour, ha="center", va="center", in_layout=False)
    return image


def correlation_chart(profile: Profile) -> Chart | None:
    varying = profile.correlations.dropna(how="all").index
    strength = profile.correlations.loc[varying, varying].abs().sum()
    names = [name for name in varying if name in strength.nlargest(_HEAT_COLUMNS)]
    table = profile.correlations.loc[names, names]

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        image = _heat(axes, table, len(names) <= 14)
        labels = shorten_apart(names, 24)
        axes.set_xticks(range(len(names)), labels, rotation=45, ha="right", rotation_mode="anchor")
        figure.colorbar(image, shrink=0.6, ticks=[-1, -0.5, 0, 0.5, 1])

    caption = "Pearson correlations, each over the rows where both columns have a value."
    if len(names) < len(varying):
        caption += f" The {len(names)} most correlated of {len(varying):,} columns."
    size = (5.0, 4.2) if len(names) <= 6 else (FULL_WIDTH, min(3.5 + 0.25 * len(names), 8.5))
    return Chart("correlations", caption, draw, size) if len(names) > 1 else None


def _margin(axes: Axes, profile: Profile, name: str, orientation: Any = "vertical") -> None:
    values, fill = profile.sample[name].dropna(), group_colours(profile)
    edges = np.histogram_bin_edges(values, 20)
    for level, colour in fill.items():
        part = (
            values if profile.grouping is None else values[profile.grouping[values.index] == level]
        )
        heights = np.histogram(part, edges)[0]
        axes.stairs(heights, edges, fill=True, color=colour, alpha=0.5, orientation=orientation)


def joint_chart(profile: Profile, x: str, y: str, r: float) -> Chart:
    def draw(figure: Figure) -> None:
        grid = figure.add_gridspec(2, 2, width_ratios=(5, 1), height_ratios=(1, 5))
        main = figure.add_subplot(grid[1, 0])
        scatter(main, profile, profile.sample[x], profile.sample[y])
        main.set(xlabel=shorten(x), ylabel=shorten(y))
        top = figure.add_subplot(grid[0, 0], sharex=main)
        side = figure.add_subplot(grid[1, 1], sharey=main)
        _margin(top, profile, x)
        _margin(side, profile, y, "horizontal")
        top.set_axis_off()
        side.set_axis_off()
        legend(profile, figure)

    caption = f"{shorten(x)} and {shorten(y)} correlate at {r:.2f}.{about_points(profile)}"
    return Chart("joint", caption, draw, (5.0, 4.2))


def pairs_chart(profile: Profile) -> Chart | None:
    names = list(profile.shapes)[:_PAIR_COLUMNS]

    def draw(figure: Figure) -> None:
        grid = figure.add_gridspec(len(names), len(names))
        for row, column in np.argwhere(np.tri(len(names))).tolist():
            axes, last = figure.add_subplot(grid[row, column]), row == len(names) - 1
            if row == column:
                _margin(axes, profile, names[row])
                axes.set_yticks([])
                axes.locator_params(axis="x", nbins=4)
            else:
                scatter(axes, profile, profile.sample[names[column]], profile.sample[names[row]])
            low, high = profile.sample[names[column]].agg(["min", "max"])
            if high > low:
                axes.set_xlim(low - (high - low) / 20, high + (high - low) / 20)
            axes.tick_params(labelbottom=last, labelleft=column == 0)
            axes.set_xlabel(shorten(names[column], 22) if last else "")
            axes.set_ylabel(shorten(names[row], 20) if column == 0 else "")
        legend(profile, figure)

    caption = f"Pairs of the leading number columns.{about_points(profile)}"
    size = (FULL_WIDTH, 1.5 * len(names) + 0.8)
    return Chart("pairs", caption, draw, size) if len(names) > 2 else None


def component_charts(profile: Profile) -> list[Chart]:
    loadings = profile.loadings.iloc[:, :8]
    leading = loadings.loc[loadings.index.isin(loadings.abs().max(axis=1).nlargest(20).index)]
    cut = f" The {len(leading)} columns that weigh most." if len(leading) < len(loadings) else ""
    scree = "Each component's share of the variance, and their running total."
    if len(profile.pca) > _SCREE_COMPONENTS:
        scree += f" The first {_SCREE_COMPONENTS} of {len(profile.pca):,}."
    scores = f"The rows on the first two components.{about_points(profile)}"
    weights = f"Loadings: each column's weight in the first {loadings.shape[1]} components.{cut}"
    size = (FULL_WIDTH, 0.7 + 0.26 * len(leading))
    return [
        Chart("scree", scree, partial(_scree, profile.pca)),
        Chart("pca_scores", scores, partial(_scores, profile)),
        Chart("pca_loadings", weights, partial(_loadings, leading), size),
    ]


def _scree(variances: pd.DataFrame, figure: Figure) -> None:
    axes, shown = figure.subplots(), variances.head(_SCREE_COMPONENTS)
    numbers = np.arange(len(shown)) + 1
    axes.bar(numbers, 100 * shown["share"], color=MAIN)
    axes.plot(numbers, 100 * shown["cumulative_share"], "o-", color=ACCENT, markersize=3)
    axes.locator_params(axis="x", integer=True)
    axes.grid(axis="y")
    axes.set(title="Scree plot", xlabel="Component", ylabel="% of variance", ylim=(0, 103))


def _scores(profile: Profile, figure: Figure) -> None:
    axes, scores = figure.subplots(), profile.scores
    scatter(axes, profile, scores["PC1"], scores["PC2"])
    first, second = profile.pca["share"][:2]
    axes.set(xlabel=f"PC1 ({first:.2%})", ylabel=f"PC2 ({second:.2%})")
    legend(profile, figure)


def _loadings(loadings: pd.DataFrame, figure: Figure) -> None:
    axes = figure.subplots()
    _heat(axes, loadings, annotate=True)
    axes.set_xticks(range(loadings.shape[1]), list(loadings.columns))
    axes.xaxis.tick_top()
    axes.tick_params(length=0)
