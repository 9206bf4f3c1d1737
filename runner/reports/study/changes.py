"""What each change did to the score, as a figure."""

import pandas as pd
from matplotlib.figure import Figure

from runner.reports.figures import ACCENT, FULL_WIDTH, MAIN, MUTED, Chart, shorten_apart

_COLOURS = {"helped": MAIN, "hurt": ACCENT}
_MOST_DRAWN = 30


def changes_chart(changes: pd.DataFrame) -> Chart | None:
    """Of a comparison's `changes`: the latest of those that have a difference."""
    shown = changes.dropna(subset="difference").tail(_MOST_DRAWN).reset_index(drop=True)

    def draw(figure: Figure) -> None:
        axes, colours = figure.subplots(), [_COLOURS.get(each, MUTED) for each in shown["answer"]]
        axes.axvline(0, color=MUTED, linewidth=0.8)
        axes.hlines(shown.index, shown["low"], shown["high"], colors=colours)
        axes.scatter(shown["difference"], shown.index, c=colours)
        axes.set_yticks(shown.index, shorten_apart(list(shown["changes"]), 50))
        metrics = " or ".join(shown["metric"].unique())
        axes.set(xlabel=f"change in {metrics}", ylim=(len(shown) - 0.5, -0.5))

    caption = "Each run less the one before it, with a 95% interval. Blue helped, and orange hurt."
    size = (0.75 * FULL_WIDTH, 0.8 + 0.3 * len(shown))
    return Chart("changes", caption, draw, size) if len(shown) else None
