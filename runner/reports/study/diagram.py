"""The critical-difference diagram: mean ranks, with bars that join methods not shown to differ."""

import textwrap
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from runner.reports.figures import INK, MAIN, MUTED, Chart, shorten_apart
from runner.reports.hover import describe
from runner.stats.comparison.datasets import MOST_PAIRED, Ranking

NAME = "critical_difference"

# All lengths are in inches.
_LINE, _BAR_STEP, _ABOVE_AXIS, _ELBOW, _PAD = 0.15, 0.09, 0.5, 0.4, 0.08
_NAME_WIDTH, _NAME_LINES = 30, 3


def critical_difference(ranking: Ranking) -> Chart:
    ranks, cliques = ranking.mean_ranks.head(MOST_PAIRED), ranking.cliques
    short = shorten_apart(list(ranks.index), _NAME_WIDTH * _NAME_LINES)
    names = [textwrap.fill(name, _NAME_WIDTH) for name in short]
    half = (len(names) + 1) // 2
    left, right = (_widest(side) + _ELBOW + 2 * _PAD for side in (names[:half], names[half:]))
    length = min(2.2 + 0.16 * len(names), 4.8)
    last = len(ranking.ranks) if len(ranking.ranks) == len(ranks) else int(ranks.max()) + 1
    step = _LINE * (1 + max(name.count("\n") for name in names)) + 0.07
    first_line = 0.16 + _BAR_STEP * len(cliques) + step / 2
    depth = first_line + step * (half - 0.5) + _PAD

    def at(rank: float) -> float:
        return length * (rank - 1) / (last - 1)

    def draw(figure: Figure) -> None:
        figure.set_layout_engine("none")
        axes = figure.add_axes(
            (0, 0, 1, 1), xlim=(-left, length + right), ylim=(depth, -_ABOVE_AXIS)
        )
        axes.set_axis_off()
        ticks = MaxNLocator(15, integer=True).tick_values(1, last)
        _scale(axes, length, {at(t): t for t in {1, *ticks} if 1 <= t <= last})
        for position, (name, rank) in enumerate(zip(names, ranks, strict=True)):
            on_left = position < half
            y = first_line + step * (position if on_left else len(names) - 1 - position)
            _pointer(axes, name, rank, (at(rank), y), -_ELBOW if on_left else length + _ELBOW)
        for level, (start, end) in enumerate(cliques):
            ends = [at(ranks.iloc[start]) - 0.04, at(ranks.iloc[end]) + 0.04]
            axes.plot(ends, [0.12 + _BAR_STEP * level] * 2, color=MAIN, linewidth=3.5, zorder=3)

    caption = (
        "Critical-difference diagram: each method's mean rank over the data sets, 1 being best. "
        "A bar joins methods of which no two differ by Wilcoxon's test with Holm's adjustment."
    )
    if len(ranks) < len(ranking.ranks):
        caption += f" It has the best {len(ranks)} of {len(ranking.ranks):,}."
    return Chart(NAME, caption, draw, (left + length + right, depth + _ABOVE_AXIS))


def _scale(axes: Axes, length: float, ticks: dict[float, float]) -> None:
    axes.plot([0, length], [0, 0], color=INK, linewidth=1)
    for x, rank in ticks.items():
        axes.plot([x, x], [0, -0.06], color=INK, linewidth=1)
        axes.text(x, -0.09, f"{rank:g}", ha="center", va="bottom")
    axes.text(length / 2, -0.29, "mean rank", ha="center", va="bottom")


def _pointer(axes: Axes, name: str, rank: float, corner: tuple[float, float], end: float) -> None:
    """A line down from a method's rank, and across to its name."""
    (x, y), outward = corner, -1 if end < 0 else 1
    near, far = ("right", "left") if end < 0 else ("left", "right")
    (line,) = axes.plot([x, x, end], [0, y, y], color=MUTED, linewidth=0.9)
    describe(line, [f"{name}\nmean rank: {rank:.2f}"] * 3)
    axes.text(end + outward * _PAD, y, name, ha=near, va="center")
    axes.text(end, y - 0.01, f"{rank:.2f}", ha=far, va="bottom")


def _widest(names: Sequence[str]) -> float:
    font = FontProperties(family="DejaVu Sans", size=9)
    lines = (line for name in names for line in name.splitlines())
    return max(text_to_path.get_text_width_height_descent(t, font, False)[0] for t in lines) / 72
