"""A model's own view of itself, and the analyses that were asked for."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from runner.formatting import format_value
from runner.reports.figures import (
    ACCENT,
    FULL_WIDTH,
    MAIN,
    MUTED,
    PALETTE,
    Chart,
    panel_chart,
    shorten,
    shorten_apart,
)
from runner.reports.marks import (
    MOST_SLANTED,
    colour_legend,
    heat_map,
    level_axis,
    rows_size,
    wrapped,
    wrapped_axis,
    wrapped_size,
)
from runner.reports.page import Block, Details, Table
from runner.reports.sweep.findings import Findings
from runner.reports.sweep.scores import TOP, intervals, row_labels
from runner.verdict import Verdict
from runner.wording import listed

Data = Mapping[str, Any]
_SIDES = {"training": MUTED, "validation": MAIN}
_MOST_IMPORTANT = TOP - 5


def own_view(explained: Data) -> Iterator[Block]:
    view = explained.get("view") or {}
    if "loss" in view:
        yield _loss_chart(view["loss"])
    if "rules" in view:
        cut = " The tree goes deeper: these are its first levels." if view["cut"] else ""
        yield Table(pd.DataFrame(view["rules"]), f"The tree's rules, on its training rows.{cut}")
    if "coefficients" in view:
        table = pd.DataFrame(view["coefficients"], view["terms"], view["functions"])
        title = "Discriminant functions" if view["discriminant"] else "Coefficients"
        caption = f"{title}, on the columns as the steps left them.{_about_terms(view)}"
        shown = table.head(TOP).set_axis(wrapped(table.index[:TOP]))
        width = FULL_WIDTH if shown.shape[1] > MOST_SLANTED else FULL_WIDTH / 2
        size = wrapped_size(list(shown.index), width)
        yield Chart(title.lower(), caption, partial(_draw_terms, shown), size)
    if path := explained.get("path"):
        what = "the size of each term over the classes" if path["norms"] else "each coefficient"
        caption = f"Regularisation path: {what} as {path['key']} changes. Dots mark its own value."
        if path.get("count", 0) > len(path["terms"]):
            caption += f" The {len(path['terms'])} largest of {path['count']:,} terms are drawn."
        yield Chart("path", caption, partial(_draw_path, path), (FULL_WIDTH / 2, 5))
    if "coefficients" in view:
        intercept = pd.DataFrame([view["intercept"]], ["(intercept)"], view["functions"])
        whole = pd.concat([intercept, table]).reset_index(names="term", allow_duplicates=True)
        most = f"The {len(table)} largest of {view['count']:,} terms."
        caption = most if len(table) < view["count"] else ""
        yield Details(f"{title} as a table", [Table(whole, caption)])


def _about_terms(view: Data) -> str:
    about = f" The {TOP} largest of {view['count']:,}." if view["count"] > TOP else ""
    if view.get("classes", 0) > max(len(view["functions"]), 2):
        about += f" The first {len(view['functions'])} of {view['classes']:,} classes."
    if view.get("contrasts"):
        about += " A category's level is shown as its difference from a reference level."
    elif "contrasts" not in view:
        about += (
            " This run recorded each level of a category apart, though only their differences "
            "mean something. To see those, use `runner report` with `--explain model`."
        )
    return about + view["note"]


def _loss_chart(loss: Mapping[str, Any]) -> Chart:
    """`loss` is what the network recorded as it was fitted."""

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        epochs = range(1, len(loss["training"]) + 1)
        axes.plot(epochs, loss["training"], ".-", label="training rows")
        if loss["validation"]:
            axes.plot(epochs, loss["validation"], ".-", label="rows watched for early stopping")
            axes.axvline(loss["kept"], color=MUTED, linestyle="--", label="the weights kept")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(xlabel="epoch", ylabel="loss", yscale="log")
        axes.legend()

    caption = (
        "The loss in each epoch of the final fit: cross-entropy, or the squared error of the "
        "standardised target."
    )
    return Chart("loss", caption, draw)


def _draw_terms(table: pd.DataFrame, figure: Figure) -> None:
    axes = figure.subplots()
    if table.shape[1] > 1:
        reach = np.abs(table.to_numpy()).max()
        figure.colorbar(heat_map(axes, table, None, cmap="RdBu", vmin=-reach, vmax=reach))
    else:
        values = table.iloc[:, 0]
        axes.barh(range(len(table)), values, 0.7, color=np.where(values > 0, MAIN, ACCENT))
        axes.axvline(0, color=MUTED, linewidth=0.8)
        axes.set_xlabel(shorten(table.columns[0], 40))
        axes.locator_params(axis="x", nbins=4)
    wrapped_axis(axes, list(table.index))


def _draw_path(path: Data, figure: Figure) -> None:
    axes, values = figure.subplots(), np.array(path["coefficients"], dtype=float)
    named = path["terms"][: len(PALETTE) - 2]
    if values.shape[1] > len(named):
        axes.plot(path["values"], values[:, len(named) :], color=MUTED, linewidth=0.5, alpha=0.5)
    lines = axes.plot(path["values"], values[:, : len(named)])
    axes.axvline(path["chosen"], color=MUTED, linestyle=":")
    axes.set(xscale="log", xlabel=path["key"])
    figure.legend(lines, shorten_apart(named, 60), loc="outside upper center")


def on_request(found: Findings, explained: Data) -> Iterator[Block]:
    if curve := explained.get("learning_curve"):
        yield learning_verdict(curve, found.sign, found.summary.baseline)
        caption = "Learning curve: means over folds."
        yield Chart("learning_curve", caption, partial(_draw_learning, curve, found.metric))
    if importance := explained.get("importance"):
        table = pd.DataFrame(importance).astype({"low": float, "high": float})
        caption = (
            f"Permutation importance: how much worse {found.metric} gets on validation rows when a "
            "column is shuffled, with 95% intervals. Columns that stand in for each other rank low."
        )
        if len(table) > _MOST_IMPORTANT:
            caption += f" The {_MOST_IMPORTANT} most important of {len(table):,} columns."
        yield Chart("importance", caption, partial(_draw_importance, table.head(_MOST_IMPORTANT)))
        yield Details("Permutation importance as a table", [Table(table)])
    if dependence := explained.get("partial_dependence"):
        yield _dependence_chart(dependence)
    ranked = [] if found.board is None else found.board.index[:TOP]
    if scored := [name for name in ranked if "train_scores" in found.explained.get(name, ())]:
        caption = "Training against validation scores. A long line is a model that overfits."
        if len(scored) < len(found.results):
            caption += f" {len(scored)} of {len(found.results):,} candidates, the best first."
        size = rows_size(len(scored) + 1, FULL_WIDTH)
        yield Chart("train_scores", caption, partial(_draw_train_scores, found, scored), size)


def learning_verdict(curve: Data, sign: int, baseline: float | None) -> Verdict:
    """The lead of the training score is judged against what it gains over no skill."""
    train, validation = (sign * np.array(curve[side], dtype=float) for side in _SIDES)
    gain = train[-1] - (validation[0] if baseline is None else sign * baseline)
    lead, rise = train[-1] - validation[-1], validation[-1] - validation[max(len(train) - 3, 0)]
    scores = (
        f"It scores {format_value(curve['training'][-1])} on its training rows and "
        f"{format_value(curve['validation'][-1])} on validation rows"
    )
    if lead > 0.15 * abs(gain):
        advice = "The curve still rises, so more rows should help, as may a simpler model."
        advice = advice if rise > 0.02 * abs(gain) else "Try a simpler or more regularised model."
        return Verdict("warning", "Variance", f"{scores}: far apart.", advice)
    advice = "More rows won't help much; a more flexible model or better columns may."
    return Verdict("note", "Bias", f"{scores}: what error is left is bias or noise.", advice)


def _draw_learning(curve: Data, metric: str, figure: Figure) -> None:
    axes = figure.subplots()
    for side, colour in _SIDES.items():
        axes.plot(curve["rows"], curve[side], "o-", color=colour, markersize=4, label=side)
    axes.set(xlabel="Training rows", ylabel=metric)
    axes.grid(axis="y")
    axes.legend()


def _draw_importance(table: pd.DataFrame, figure: Figure) -> None:
    axes = figure.subplots()
    axes.axvline(0, color=MUTED, linewidth=0.8)
    intervals(axes, table["importance"], table["low"], table["high"])
    level_axis(axes, list(table["column"]), 28)


def _dependence_chart(dependence: Data) -> Chart:
    columns = dependence["columns"]
    names = [column["name"] for column in columns]
    titles = dict(zip(names, shorten_apart(names, 30), strict=True))

    def draw(axes: Axes, column: Data) -> None:
        values = column["values"]
        if column["numeric"]:
            axes.plot(values, column["means"])
        else:
            axes.plot(range(len(values)), column["means"], "o", markersize=5)
            labels = shorten_apart(values, 12)
            axes.set_xticks(range(len(values)), labels, rotation=30, ha="right")
        every = np.concatenate([np.ravel(other["means"]) for other in columns])
        axes.update_datalim([(0, every.min()), (0, every.max())], updatex=False)
        axes.autoscale_view()
        axes.set_title(titles[column["name"]])

    def finish(figure: Figure) -> None:
        figure.supylabel(shorten(dependence["of"], 40), fontsize=9)
        colour_legend(figure, dict(zip(dependence["outputs"], PALETTE, strict=False)), "Class")

    caption = (
        "Partial dependence on the most important columns: the mean prediction when every row is "
        "given the same value. A number with many values runs from its 5th to its 95th percentile."
    )
    if cut := [c["name"] for c in columns if c.get("levels", 0) > len(c["values"])]:
        caption += f" Only the commonest levels of {listed(cut)} are drawn."
    if dependence.get("classes", 0) > max(len(dependence["outputs"]), 2):
        caption += f" The first {len(dependence['outputs'])} of {dependence['classes']} classes."
    return panel_chart("partial_dependence", caption, columns, draw, 3, 2.3, finish)


def _draw_train_scores(found: Findings, candidates: list[str], figure: Figure) -> None:
    axes = figure.subplots()
    table = pd.DataFrame([found.explained[c]["train_scores"] for c in candidates], dtype=float)
    axes.hlines(table.index, table["training"], table["validation"], color=MUTED, linewidth=1)
    for side, colour in _SIDES.items():
        axes.scatter(table[side], table.index, s=24, c=colour, zorder=3)
    level_axis(axes, row_labels(found, candidates), 56)
    axes.set_xlabel(found.metric)
    colour_legend(figure, _SIDES, "Rows")
