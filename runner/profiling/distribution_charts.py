"""The figures of single columns: shapes, levels, transforms and missing values."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from runner.profiling.numbers import Shape
from runner.profiling.table import GROUPS_DRAWN, Profile
from runner.reports import marks
from runner.reports.figures import (
    FULL_WIDTH,
    MAIN,
    MUTED,
    Chart,
    panel_chart,
    shorten,
    shorten_apart,
)

LEVELS_DRAWN = 10
_TRANSFORMS_DRAWN = 4
_MISSING_DRAWN = 40
Fill = Mapping[str, str]


def group_colours(profile: Profile) -> dict[str, str]:
    if profile.grouping is None:
        return {"": MAIN}
    largest = profile.grouping.value_counts(sort=False).nlargest(GROUPS_DRAWN)
    return marks.colours(list(largest.sort_index().index))


def about_groups(profile: Profile, others: str) -> str:
    """For a caption, if there are more groups than colours."""
    if profile.grouping is None or profile.grouping.nunique() <= GROUPS_DRAWN:
        return ""
    return f" The {GROUPS_DRAWN} largest groups of {profile.grouping.name} have a colour. {others}"


def legend(profile: Profile, figure: Figure) -> None:
    if profile.grouping is not None:
        marks.colour_legend(figure, group_colours(profile), profile.grouping.name)


def grid_chart(
    name: str,
    caption: str,
    names: Sequence[str],
    draw: Callable[[Axes, str], None],
    finish: Callable[[Figure], None],
    widest: int = 4,
    height: float = 2.0,
) -> Chart | None:
    """A titled panel for each column."""
    columns = max(min(len(names), widest), 1)

    titles = dict(zip(names, shorten_apart(names, 96 // max(columns, 2)), strict=True))

    def titled(axes: Axes, column: str) -> None:
        draw(axes, column)
        axes.set_title(titles[column])

    return panel_chart(name, caption, names, titled, columns, height, finish) if names else None


def shape_charts(profile: Profile) -> list[Chart | None]:
    fill = group_colours(profile)
    each = " Each group has an area of 1." if len(fill) > 1 else ""
    kinds = [
        ("histograms", f"Histograms with density curves.{each}", _histogram),
        ("boxes", "Boxes span the quartiles; points lie more than 1.5 IQR beyond them.", _box),
        ("ecdf", "The share of rows at or below each value (ECDF).", _ecdf),
        ("qq", "Values against normal quantiles. A normal column follows its line.", _qq),
    ]
    return [
        grid_chart(
            name,
            caption + about_groups(profile, "The others are not drawn."),
            list(profile.shapes),
            lambda axes, column, draw=draw: draw(axes, profile.shapes[column], fill),  # type: ignore[misc]
            partial(legend, profile),
            height=min(0.8 + 0.25 * len(fill), 2.0) if draw is _box else 2.0,
        )
        for name, caption, draw in kinds
    ]


def _histogram(axes: Axes, shapes: Mapping[str, Shape], fill: Fill) -> None:
    for level, shape in shapes.items():
        opacity = 0.45 if len(shapes) < 4 else 0.12
        axes.stairs(shape.heights, shape.edges, fill=True, color=fill[level], alpha=opacity)
        axes.plot(*shape.density, color=fill[level], linewidth=1.2)
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    axes.locator_params(axis="x", nbins=4)


def _box(axes: Axes, shapes: Mapping[str, Shape], fill: Fill) -> None:
    marks.boxes(axes, {level: shape.box for level, shape in shapes.items()}, fill)
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    axes.locator_params(axis="x", nbins=4)


def _ecdf(axes: Axes, shapes: Mapping[str, Shape], fill: Fill) -> None:
    for level, shape in shapes.items():
        values, shares = np.r_[shape.values[0], shape.values], np.r_[0, shape.ranks + 1] / shape.n
        axes.step(values, shares, where="post", color=fill[level], linewidth=1.2)
    axes.locator_params(nbins=4)


def _qq(axes: Axes, shapes: Mapping[str, Shape], fill: Fill) -> None:
    for level, shape in shapes.items():
        scores, quartiles = shape.normal_scores, np.array([shape.box["q1"], shape.box["q3"]])
        line = quartiles.mean() + np.ptp(quartiles) / 1.349 * scores[[0, -1]]
        axes.plot(scores[[0, -1]], line, color=fill[level], linewidth=0.7, alpha=0.6)
        axes.plot(scores, shape.values, ".", color=fill[level], markersize=2.5)
    axes.locator_params(nbins=4)


def label_with_count(axes: Axes, label: str, drawn: int, levels: int) -> None:
    """Says how many levels are drawn, unless all are."""
    axes.set_xlabel(f"{label}\n{drawn} of {levels:,} levels" if drawn < levels else label)


def level_counts(column: pd.Series, groups: pd.Series | None) -> pd.DataFrame:
    """Rows by level and group."""
    groups = pd.Series("", column.index) if groups is None else groups
    return column.groupby([column, groups], observed=True).size().unstack(fill_value=0)


def is_ordered(column: pd.Series) -> bool:
    return column.dtype == "category" and column.cat.ordered


def levels_chart(profile: Profile, names: Sequence[str]) -> Chart | None:
    def draw(axes: Axes, name: str) -> None:
        column = profile.source.frame[name]
        counts = level_counts(column, profile.grouping)
        shown = counts.loc[counts.sum(axis=1).nlargest(LEVELS_DRAWN).index]
        shown = shown.sort_index() if is_ordered(column) else shown
        marks.stacked_bars(axes, shown, group_colours(profile))
        label_with_count(axes, "Rows", len(shown), len(counts))
        axes.locator_params(axis="x", nbins=4)

    caption = f"Rows in each level, for up to {LEVELS_DRAWN} of the commonest."
    caption += about_groups(profile, "The others are grey.")
    return grid_chart("levels", caption, names, draw, partial(legend, profile), 3, 2.4)


def transforms_chart(profile: Profile) -> Chart | None:
    stages = []
    for name, it in list(profile.transforms.items())[:_TRANSFORMS_DRAWN]:
        stages += [
            (_histogram, shorten(name, 22), it.before, MUTED),
            (_qq, f"skew {it.skew_before:.2f}", it.before, MUTED),
            (_histogram, f"after {it.name}", it.after, MAIN),
            (_qq, f"skew {it.skew_after:.2f}", it.after, MAIN),
        ]

    def draw(axes: Axes, stage: Any) -> None:
        plot, title, shape, colour = stage
        plot(axes, {"": shape}, {"": colour})
        axes.set_title(title, fontweight="normal" if plot is _qq else "bold")

    caption = "Histogram and normal QQ plot, before and after the suggested transform."
    if len(profile.transforms) > _TRANSFORMS_DRAWN:
        caption += f" The first {_TRANSFORMS_DRAWN} of {len(profile.transforms):,} columns."
    return panel_chart("transforms", caption, stages, draw, 4, 1.8) if stages else None


def missing_chart(profile: Profile) -> Chart | None:
    shares, rows = profile.missing_map.iloc[:, :_MISSING_DRAWN], len(profile.source.frame)
    missing = profile.columns.set_index("column")["missing"]

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        # The fourth root keeps a single missing value in a long stretch visible.
        shade = shares.to_numpy().T ** 0.25
        extent = (0, rows, len(shade) - 0.5, -0.5)
        axes.imshow(
            shade, "Blues", vmin=0, vmax=1, aspect="auto", extent=extent, interpolation="nearest"
        )
        marks.counted_axis(axes, list(shares), missing[list(shares)], 28)
        axes.set_xlabel("Row")

    caption = "Where values are missing: darker means more. Their number is in brackets."
    if (count := profile.missing_map.shape[1]) > _MISSING_DRAWN:
        caption += f" The {_MISSING_DRAWN} emptiest of {count:,} columns that have any."
    size = (FULL_WIDTH, 0.9 + 0.2 * shares.shape[1])
    return Chart("missing", caption, draw, size) if shares.shape[1] else None
