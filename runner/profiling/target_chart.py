"""The figure of each leading predictor against the target."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from runner.profiling.columns import split_sorted
from runner.profiling.distribution_charts import (
    LEVELS_DRAWN,
    grid_chart,
    is_ordered,
    label_with_count,
    legend,
    level_counts,
)
from runner.profiling.levels import telling_levels
from runner.profiling.relation_charts import about_points, scatter
from runner.profiling.table import Profile
from runner.reports import marks
from runner.reports.figures import MAIN, MUTED, Chart, shorten
from runner.stats.ordered import box
from runner.wording import label_text

_LABEL_WIDTH = 18
_MANY_ROWS = 20


def target_chart(profile: Profile, names: Sequence[str]) -> Chart | None:
    source, sample = profile.source, profile.sample
    frame, target = source.frame, str(source.target)
    classes, fill = None, {}
    if source.has_classes:
        classes = frame[target].astype("category").cat.rename_categories(label_text)
        counts = classes.value_counts(sort=False)
        fill = marks.colours(list(counts[counts > 0].nlargest(LEVELS_DRAWN).sort_index().index))

    def draw(axes: Axes, name: str) -> None:
        numeric = source.kinds[name] == "numeric"
        if classes is None and numeric:
            scatter(axes, profile, sample[name], sample[target])
            marks.trend(axes, sample[name], sample[target])
            axes.set_ylabel(shorten(target))
        elif classes is None:
            _boxes_by(axes, frame[target], frame[name], {})
        elif numeric:
            _boxes_by(axes, frame[name], classes, fill)
        else:
            _shares_by(axes, classes, frame[name], fill)

    def finish(figure: Figure) -> None:
        return marks.colour_legend(figure, fill, target) if fill else legend(profile, figure)

    caption, columns = _caption(profile, names), 2 if len(names) == 4 else 3
    return grid_chart("against_target", caption, names, draw, finish, columns, 2.8)


def _caption(profile: Profile, names: Sequence[str]) -> str:
    source, target = profile.source, str(profile.source.target)
    levels = profile.columns.set_index("column")["distinct"]
    categories = [name for name in [*names, target] if source.kinds[name] != "numeric"]
    caption = f"Predictors against {target}, the most strongly associated first."
    if categories:
        caption += " A level's rows are counted in brackets."
    if any(levels[name] > LEVELS_DRAWN for name in categories):
        caption += (
            f" Of more than {LEVELS_DRAWN} levels, the highest, the lowest and the commonest are "
            "drawn, and the others together."
        )
    if not source.has_classes and len(categories) < len(names):
        caption += f" Lines are local means.{about_points(profile)}"
    elif source.has_classes and levels[target] > LEVELS_DRAWN:
        caption += f" The {LEVELS_DRAWN} largest classes have a colour, and the others are grey."
    return caption


def _chosen(sizes: np.ndarray, score: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """The extremes of all are often a few rows, so those of the larger levels are added."""
    of_larger = np.where(sizes >= _MANY_ROWS, score, np.nan)
    return telling_levels(sizes, [score, *others, of_larger], LEVELS_DRAWN)


def _boxes_by(axes: Axes, values: pd.Series, levels: pd.Series, fill: Mapping[str, str]) -> None:
    every = values.groupby(levels, observed=True).agg(["count", "median", "mean"])
    every = every[every["count"] > 0]
    sizes, medians, means = every.to_numpy(float).T
    shown = every.iloc[np.sort(_chosen(sizes, medians, means))]
    if not fill and not is_ordered(levels):
        shown = shown.sort_values("median", ascending=False, kind="stable")
    members = {level: (levels == level).to_numpy() for level in shown.index}
    rest = (levels.notna() & ~levels.isin(shown.index)).to_numpy()
    parts = [
        *split_sorted(values, members).items(),
        *split_sorted(values, {"others": rest}).items(),
    ]
    tones = [fill.get(level, MUTED) if fill else MAIN for level in shown.index] + [MUTED]
    rows = list(map(str, range(len(parts))))
    boxes = {row: box(part) for row, (_, part) in zip(rows, parts, strict=True)}
    marks.boxes(axes, boxes, dict(zip(rows, tones, strict=False)))
    labels, counts = zip(*((level, len(part)) for level, part in parts), strict=True)
    marks.counted_axis(axes, labels, counts, _LABEL_WIDTH)
    label_with_count(axes, "" if fill else shorten(values.name), len(shown), len(every))
    axes.locator_params(axis="x", nbins=3)


def _shares_by(axes: Axes, classes: pd.Series, levels: pd.Series, fill: Mapping[str, str]) -> None:
    """Levels are high or low by their share of the commonest class."""
    counts = level_counts(levels, classes)
    sizes = counts.sum(axis=1).to_numpy()
    chosen = _chosen(sizes, counts[counts.sum().idxmax()].to_numpy() / sizes)
    shown = counts.iloc[np.sort(chosen) if is_ordered(levels) else chosen]
    rows = list(shown.iterrows())
    if len(shown) < len(counts):
        rows.append(("others", counts.sum() - shown.sum()))
    marks.stacked_bars(axes, pd.DataFrame([row / row.sum() for _, row in rows]), fill)
    labels, totals = zip(*((level, row.sum()) for level, row in rows), strict=True)
    marks.counted_axis(axes, labels, totals, _LABEL_WIDTH)
    label_with_count(axes, "Share of the level's rows", len(shown), len(counts))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xticks([0, 0.5, 1])
