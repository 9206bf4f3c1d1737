"""The figures of a fitted model."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

from runner.diagnosis.checks import COOK_WARNING
from runner.diagnosis.effects import MAX_EFFECTS, MAX_LEVELS, MAX_LINES, Effect
from runner.diagnosis.model import DiagnosedModel
from runner.formatting import format_value
from runner.reports import marks
from runner.reports.figures import ACCENT, MAIN, MUTED, Chart, panel_chart, shorten, shorten_apart

_LABELLED = 3
_GROUPS_DRAWN = 40
_COOKS_DRAWN = 900
_PARTIAL_DRAWN = 1500
_CAPTIONS = {
    "residuals": "Residuals should scatter evenly about zero. The line is their local mean.",
    "scale_location": "A rising or falling line means unequal variance.",
    "qq": "Normal residuals follow the line, mostly within the 95% band.",
    "residual_histogram": "Standardised residuals against the normal curve.",
    "influence": "Rows beyond the dashes have a Cook's distance above 0.5.",
    "cooks_distance": "How far the fit moves when each row is left out. Rows count from 0.",
    "binned_residuals": "Mean residuals by fitted chance. About 95% should lie in the band.",
    "fitted": "The fitted chance, for rows with and without the event.",
}


def residual_charts(model: DiagnosedModel, prefix: str) -> list[Chart]:
    rows, family = model.influence.set_index("row"), model.statistics["family"]
    kind = "Residual" if family == "gaussian" else "Deviance residual"
    drawn: dict[str, Callable[[Axes, pd.DataFrame], None]] = {
        "residuals": partial(_against_fitted, kind=kind),
        "scale_location": _scale_location,
        "qq": _qq,
        "residual_histogram": _histogram,
    }
    if family == "binomial" and rows["observed"].nunique() <= 2:
        # Residuals of a yes or no fall on two curves and are never normal: only their means tell.
        drawn = {"binned_residuals": _binned, "fitted": _chances}
    drawn |= {"influence": _leverage, "cooks_distance": _cooks}

    def draw(name: str, figure: Figure) -> None:
        drawn[name](figure.subplots(), rows)

    return [Chart(prefix + name, _caption(name, len(rows)), partial(draw, name)) for name in drawn]


def _caption(name: str, rows: int) -> str:
    if name == "cooks_distance" and rows > _COOKS_DRAWN:
        return f"{_CAPTIONS[name]} The {_COOKS_DRAWN} largest are drawn."
    if name in ("residuals", "scale_location", "qq", "influence") and rows > marks.MOST_POINTS:
        return f"{_CAPTIONS[name]} Points are {marks.MOST_POINTS:,} random rows, and the extremes."
    return _CAPTIONS[name]


def _scatter(axes: Axes, x: pd.Series, y: pd.Series, notable: pd.Series) -> None:
    """A sample of the rows and all the most notable, of which the first few are numbered."""
    frame = pd.DataFrame({"x": x, "y": y}).dropna()
    top = notable[frame.index].nlargest(20).index
    shown = frame.loc[marks.thinned(frame).index.union(top)]
    marks.points(axes, shown["x"], shown["y"])
    _number(axes, frame.loc[top[:_LABELLED]])


def _number(axes: Axes, rows: pd.DataFrame) -> None:
    """Mark these rows, and number those whose label has room."""
    axes.margins(0.07)
    axes.plot(rows["x"], rows["y"], "o", color=MAIN, markersize=3.5)
    room = np.array([np.ptp(axes.get_xlim()) / 10, np.ptp(axes.get_ylim()) / 20])
    placed: list[np.ndarray] = []
    for row, at in zip(rows.index, rows.to_numpy(float), strict=True):
        if all((np.abs(at - other) > room).any() for other in placed):
            axes.annotate(str(row), tuple(at), (3, 3), textcoords="offset points")
            placed.append(at)


def _against_fitted(axes: Axes, rows: pd.DataFrame, kind: str) -> None:
    axes.axhline(0, color=MUTED, linewidth=0.8)
    _scatter(axes, rows["fitted"], rows["residual"], rows["residual"].abs())
    marks.trend(axes, rows["fitted"], rows["residual"])
    axes.set(title="Residuals against fitted values", xlabel="Fitted value", ylabel=kind)


def _scale_location(axes: Axes, rows: pd.DataFrame) -> None:
    root = rows["standardised"].abs() ** 0.5
    _scatter(axes, rows["fitted"], root, root)
    marks.trend(axes, rows["fitted"], root)
    axes.set(title="Scale and location", xlabel="Fitted value", ylabel="√|standardised residual|")


def _qq(axes: Axes, rows: pd.DataFrame) -> None:
    ordered = rows["standardised"].dropna().sort_values()
    n = len(ordered)
    scores = pd.Series(stats.norm.ppf((np.arange(n) + 0.5) / n), ordered.index)
    ranks = np.unique(np.ceil(stats.norm.cdf(np.linspace(scores.min(), scores.max(), 60)) * n))
    low, high = (stats.norm.ppf(stats.beta.ppf(p, ranks, n + 1 - ranks)) for p in (0.025, 0.975))
    line = stats.norm.ppf((ranks - 0.5) / n)
    axes.fill_between(line, low, high, color=MUTED, alpha=0.18, linewidth=0)
    axes.plot(line, line, color=ACCENT, linewidth=1)
    _scatter(axes, scores, ordered, ordered.abs())
    axes.set(title="Normal QQ plot", xlabel="Normal quantile", ylabel="Standardised residual")


def _histogram(axes: Axes, rows: pd.DataFrame) -> None:
    values = rows["standardised"].dropna()
    bins = int(np.clip(np.sqrt(len(values)) * 1.5, 6, 80))
    axes.hist(values, bins, density=True, color=MAIN, alpha=0.55, histtype="stepfilled")
    grid = np.linspace(-3.5, 3.5, 100)
    axes.plot(grid, stats.norm.pdf(grid), color=ACCENT)
    axes.set(title="Histogram of residuals", xlabel="Standardised residual", ylabel="Density")


def _leverage(axes: Axes, rows: pd.DataFrame) -> None:
    axes.axhline(0, color=MUTED, linewidth=0.8)
    # Cook's distance, and so the dashes, go by Pearson's residuals and not the deviance's.
    hat = rows["leverage"]
    size = np.sqrt(rows["cooks_distance"] * hat.sum() * (1 - hat) / hat)
    _scatter(axes, hat, np.sign(rows["residual"]) * size, rows["cooks_distance"])
    axes.set(xlim=(0, axes.get_xlim()[1]), ylim=axes.get_ylim())
    leverage = np.linspace(0, min(axes.get_xlim()[1], 1), 100)[1:]
    limit = np.sqrt(COOK_WARNING * rows["leverage"].sum() * (1 - leverage) / leverage)
    axes.plot(leverage, np.c_[limit, -limit], "--", color=ACCENT, linewidth=1)
    axes.set(title="Influence", xlabel="Leverage", ylabel="Standardised residual")


def _cooks(axes: Axes, rows: pd.DataFrame) -> None:
    top = rows["cooks_distance"].dropna().nlargest(_COOKS_DRAWN)
    axes.vlines(top.index, 0, top, color=MAIN, linewidth=1.2)
    _number(axes, pd.DataFrame({"x": top.index, "y": top}).head(_LABELLED))
    axes.set(title="Cook's distance", xlabel="Row", ylim=(0, None))


def _binned(axes: Axes, rows: pd.DataFrame) -> None:
    count = int(np.clip(np.sqrt(len(rows)), 2, 40))
    slices = rows["fitted"].rank(method="min").sub(1) * count // len(rows)
    variance = rows["fitted"] * (1 - rows["fitted"])
    grouped = rows.assign(error=rows["observed"] - rows["fitted"], variance=variance).groupby(
        slices
    )
    means = grouped[["fitted", "error", "variance"]].mean()
    margin = 1.96 * np.sqrt(means["variance"] / grouped.size())
    axes.fill_between(means["fitted"], -margin, margin, color=MUTED, alpha=0.18, linewidth=0)
    axes.axhline(0, color=MUTED, linewidth=0.8)
    marks.points(axes, means["fitted"], means["error"])
    axes.set(title="Binned residuals", xlabel="Fitted chance", ylabel="Observed minus fitted")


def _chances(axes: Axes, rows: pd.DataFrame) -> None:
    for value, label in enumerate(["without the event", "with the event"]):
        fitted = rows["fitted"][rows["observed"] == value]
        axes.hist(fitted, 20, range=(0, 1), alpha=0.55, histtype="stepfilled", label=label)
    axes.legend()
    axes.set(title="Fitted chances", xlabel="Fitted chance", ylabel="Rows")


def effects_chart(model: DiagnosedModel, prefix: str) -> Chart | None:
    effects, statistics = model.effects, model.statistics
    if not effects:
        return None
    columns = len(effects) if len(effects) < 3 else 2 if len(effects) == 4 else 3
    what = statistics["response"]
    what = f"chance of {what}" if statistics["family"] == "binomial" else what
    caption = (
        f"The predicted {what} as one column varies and the others stay at their average, with "
        f"{100 * statistics['level']:g}% intervals."
    )
    if any(effect.partial is not None for effect in effects):
        some = f" of {_PARTIAL_DRAWN:,} random rows" if statistics["n"] > _PARTIAL_DRAWN else ""
        caption += f" Grey points are partial residuals{some}."
    if any(effect.moderator for effect in effects):
        caption += (
            f" An interaction has a line for each of the other column's {MAX_LINES} commonest "
            "levels at most, or for a low, a middle and a high value."
        )
    if len(effects) == MAX_EFFECTS:
        caption += f" The {MAX_EFFECTS} most significant are drawn."
    axes = [effect.curve["x"] for effect in effects]
    if any(x.dtype.kind == "O" and x.nunique() == MAX_LEVELS for x in axes):
        caption += f" A category shows its {MAX_LEVELS} commonest levels."
    draw, height = partial(_effect, what), 2.7 if columns == 3 else 3.2
    return panel_chart(prefix + "partial_effects", caption, effects, draw, columns, height)


def _effect(what: str, axes: Axes, effect: Effect) -> None:
    lines = list(effect.curve.groupby("by", sort=False, dropna=False))
    numeric = effect.curve["x"].dtype.kind in "if"
    handles = []
    for index, (_, curve) in enumerate(lines):
        x, low, high = curve["x"], curve["low"], curve["high"]
        if numeric:
            handles += axes.plot(x, curve["fit"])
            axes.fill_between(x, low, high, color=handles[-1].get_color(), alpha=0.2, linewidth=0)
        else:
            rows = np.arange(len(curve)) + (index - (len(lines) - 1) / 2) * 0.14
            handles += axes.plot(curve["fit"], rows, "o", markersize=4)
            axes.hlines(rows, low, high, color=handles[-1].get_color())
            marks.level_axis(axes, list(x))
    if effect.partial is not None:
        shown = marks.thinned(effect.partial, _PARTIAL_DRAWN)
        marks.points(axes, shown["x"], shown["y"], MUTED)
        axes.collections[-1].set_zorder(0.5)
    if effect.moderator:
        labels = shorten_apart([format_value(by) for by, _ in lines], 16)
        axes.legend(handles, labels, title=shorten(effect.moderator, 20))
    axes.set(title=shorten(effect.column), **{"ylabel" if numeric else "xlabel": shorten(what, 32)})
    axes.locator_params(axis="x", nbins=4)


def random_effects_chart(by_group: pd.DataFrame, prefix: str) -> Chart:
    ordered = by_group.sort_values(by_group.columns[0], ascending=False)
    shown = ordered.iloc[np.unique(np.linspace(0, len(ordered) - 1, _GROUPS_DRAWN).astype(int))]

    def draw(axes: Axes, name: str) -> None:
        axes.axvline(0, color=MUTED, linewidth=0.8)
        axes.plot(shown[name], range(len(shown)), "o", markersize=4)
        marks.level_axis(axes, list(shown.index))
        axes.grid(axis="y")
        axes.set_title(shorten(name))

    caption = "Each group's predicted departure from the fixed effects."
    if len(shown) < len(ordered):
        caption += f" {len(shown)} of {len(ordered):,} groups are drawn, evenly by rank."
    names, height = list(shown), 0.7 + 0.16 * len(shown)
    return panel_chart(prefix + "random_effects", caption, names, draw, len(names), height)
