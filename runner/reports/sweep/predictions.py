"""Charts of one candidate's out-of-fold predictions."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from runner.reports.figures import FULL_WIDTH, INK, PALETTE, Chart, shorten, shorten_apart
from runner.reports.marks import MOST_POINTS, heat_map, points, thinned, trend
from runner.stats.comparison.curves import GRID, MOST_CLASSES, Fitted

_MOST_CONFUSED = 20
_CHANCE: dict[str, Any] = {"color": INK, "linewidth": 0.9, "linestyle": ":"}
_CURVES = {
    "roc": ("roc", "ROC curve", "False positive rate", "True positive rate"),
    "precision": ("precision_recall", "Precision against recall", "Recall", "Precision"),
    "lift": ("lift", "Lift", "Share of rows, highest scores first", "Times the base rate"),
}


def prediction_charts(fitted: Fitted, classes: Sequence[Any], target: str) -> Iterator[Chart]:
    if fitted.points is not None:
        sample = thinned(fitted.points)
        sampled = f" A sample of {MOST_POINTS:,} rows." if len(sample) < len(fitted.points) else ""
        caption = f"Predicted against actual.{sampled}"
        yield Chart("predicted_actual", caption, partial(_draw_predicted, sample, target))
        caption = f"Residuals, with their mean in slices of the prediction.{sampled}"
        yield Chart("residuals", caption, partial(_draw_residuals, fitted.points))
    whom = "each class against the rest"
    if len(classes) > MOST_CLASSES:
        whom = f"the {MOST_CLASSES} largest classes, each against the rest"
    elif len(classes) == 2 and (shown := [*fitted.curves, *fitted.calibration]):
        whom = f'"{classes[shown[0]]}"'
    for kind, (name, title, *_) in _CURVES.items() if fitted.curves else ():
        band = ", with the range of the middle 80% of them" if len(fitted.curves) == 1 else ""
        caption = f"{title} for {whom}: the mean over folds{band}. Dots mark no skill."
        yield Chart(name, caption, partial(_draw_curve, fitted, kind, classes))
    if fitted.calibration:
        caption = f"Calibration for {whom}. Larger points hold more rows."
        yield Chart("calibration", caption, partial(_draw_calibration, fitted, classes))
    if fitted.confusion is not None:
        largest = f" The {_MOST_CONFUSED} largest classes." if len(classes) > _MOST_CONFUSED else ""
        caption = f"Confusion matrix, shaded by the share of each actual class.{largest}"
        size = FULL_WIDTH / 2, max(3.5, 1.5 + 0.16 * min(len(classes), _MOST_CONFUSED))
        yield Chart("confusion", caption, partial(_draw_confusion, fitted.confusion, classes), size)


def _draw_predicted(sample: pd.DataFrame, target: str, figure: Figure) -> None:
    axes = figure.subplots()
    points(axes, sample["actual"], sample["predicted"])
    axes.axline((sample["actual"].mean(),) * 2, slope=1, **_CHANCE)
    axes.set(xlabel=f"Actual {shorten(target, 40)}", ylabel="Predicted")
    axes.locator_params(axis="x", nbins=5)


def _draw_residuals(every: pd.DataFrame, figure: Figure) -> None:
    axes, every = figure.subplots(), every.assign(residual=every["actual"] - every["predicted"])
    sample = thinned(every)
    points(axes, sample["predicted"], sample["residual"])
    trend(axes, every["predicted"], every["residual"])
    axes.axhline(0, **_CHANCE)
    axes.set(xlabel="Predicted", ylabel="Actual minus predicted")
    axes.locator_params(axis="x", nbins=5)


def _class_legend(axes: Axes, lines: list[Any], names: list[Any]) -> None:
    if len(lines) > 1:
        labels = shorten_apart(names, 16)
        axes.legend(lines, labels, loc="center left", bbox_to_anchor=(1, 0.5), handlelength=1)


def _draw_curve(fitted: Fitted, kind: str, classes: Sequence[Any], figure: Figure) -> None:
    axes, lines = figure.subplots(), []
    for curves, colour in zip(fitted.curves.values(), PALETTE, strict=False):
        folds, x = getattr(curves, kind), GRID
        if kind == "roc":
            folds, x = np.pad(folds, [(0, 0), (1, 0)]), np.r_[0, GRID]
        lines += axes.plot(x, folds.mean(axis=0), color=colour)
        if len(fitted.curves) == 1:
            axes.fill_between(x, *np.quantile(folds, [0.1, 0.9], axis=0), alpha=0.18, lw=0)
        chance = {"roc": [0.0, 1.0], "precision": [curves.share] * 2, "lift": [1.0, 1.0]}[kind]
        axes.plot([0, 1], chance, **_CHANCE)
    axes.set(xlabel=_CURVES[kind][2], ylabel=_CURVES[kind][3])
    axes.set_ylim(0, None if kind == "lift" else 1.03)
    _class_legend(axes, lines, [classes[label] for label in fitted.curves])


def _draw_calibration(fitted: Fitted, classes: Sequence[Any], figure: Figure) -> None:
    axes, lines = figure.subplots(), []
    axes.plot([0, 1], [0, 1], **_CHANCE)
    for bins, colour in zip(fitted.calibration.values(), PALETTE, strict=False):
        lines += axes.plot(bins["predicted"], bins["observed"], color=colour, linewidth=0.8)
        axes.scatter(bins["predicted"], bins["observed"], 6 + 200 * bins["share"], colour)
    axes.set(xlabel="Predicted probability", ylabel="Observed share")
    _class_legend(axes, lines, [classes[label] for label in fitted.calibration])


def _draw_confusion(confusion: np.ndarray, classes: Sequence[Any], figure: Figure) -> None:
    axes, totals = figure.subplots(), confusion.sum(axis=1)
    kept = np.sort(np.argsort(-totals, kind="stable")[:_MOST_CONFUSED])
    names = [str(classes[label]) for label in kept]
    counts = pd.DataFrame(confusion[np.ix_(kept, kept)], names, names)
    texts = counts.map(lambda count: f"{count:,.0f}" if count >= 10 else f"{count:.2g}")
    heat_map(axes, counts.div(totals[kept], axis=0), texts, cmap="Blues", vmin=0, vmax=1)
    axes.set(xlabel="Predicted", ylabel="Actual")
