"""Charts that compare candidates."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations, islice
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from runner.formatting import format_value, setting_value
from runner.reports.figures import (
    ACCENT,
    FULL_WIDTH,
    MAIN,
    MUTED,
    PALETTE,
    Chart,
    leading,
    shorten_apart,
)
from runner.reports.hover import describe
from runner.reports.marks import heat_map, points, wrapped, wrapped_axis, wrapped_size
from runner.reports.sweep.findings import Findings, brief
from runner.stats.comparison.effects import is_numeric
from runner.stats.comparison.paired import LEVEL

TOP = 20
_MOST_LINES = 8
_MOST_KEYS = 6
_MOST_MAPS, _MOST_POINTS = 3, 4_000
"""With more points in the other charts, the page has room for only one map."""
_MOST_TICKS = 30
_MOST_SHAPES = 200
"""More points go into one plain picture, which keeps the page of a large sweep small."""
_LONG_LABEL, _LONGEST_LABEL = 56, 78


def row_labels(found: Findings, candidates: Sequence[str]) -> list[str]:
    """Long ones keep the keys that differ most among these, as long as that tells them apart."""
    settings = [found.settings(name) for name in candidates]
    labels = list(map(brief, settings))
    if max(map(len, labels)) > _LONG_LABEL:
        values = {key: len({repr(own.get(key)) for own in settings}) for key in found.keys}
        keys = sorted(
            (k for k in values if values[k] > 1), key=lambda k: (k != "model", -values[k])
        )
        parts = [[brief({key: own[key]}) for key in keys if key in own] for own in settings]
        labels = [leading(own, _LONG_LABEL, ", ") for own in parts]
        if len(set(labels)) < len(labels):
            labels = [", ".join(own) for own in parts]
    pairs = zip(labels, candidates, strict=True)
    return [label or found.candidates[name].model.name for label, name in pairs]


def intervals(
    axes: Axes, middle: Any, low: Any, high: Any, colours: Any = MAIN, ids: Sequence[str] = ()
) -> None:
    """With `ids`, the rows are those candidates."""
    axes.hlines(range(len(middle)), low, high, color=colours, linewidth=1.4)
    dots = axes.scatter(middle, range(len(middle)), s=22, c=colours, zorder=3)
    texts = (map(format_value, row) for row in zip(middle, low, high, strict=True))
    describe(dots, [f"{m} ({a} to {b})" if a and b else m for m, a, b in texts], ids)
    axes.grid(axis="x")
    axes.locator_params(axis="x", nbins=5)


def leaderboard_chart(found: Findings) -> Chart | None:
    if found.board is None or len(found.board) < 2:
        return None
    top = found.board.head(TOP)
    tested = top["tied"].notna().all()
    colours = [ACCENT, *(MAIN if tied or not tested else MUTED for tied in top["tied"][1:])]
    ids = list(top.index)
    names = shorten_apart(row_labels(found, ids), _LONGEST_LABEL)
    labels = wrapped([f"{rank}. {name}" for rank, name in enumerate(names, 1)])

    def draw(figure: Figure) -> None:
        left, *right = figure.subplots(1, 1 + tested, squeeze=False)[0]
        intervals(left, top["mean"], top["low"], top["high"], colours, ids)
        wrapped_axis(left, labels)
        left.set_xlabel(found.metric)
        for axes in right:
            axes.axvline(0, color=ACCENT, linewidth=0.8)
            ends = top["difference_low"], top["difference_high"]
            intervals(axes, top["difference"], *ends, colours, ids)
            axes.set(ylim=left.get_ylim(), yticks=[], xlabel="Difference from the best, paired")

    caption = f"The best {len(top)} of {len(found.board):,}." if len(top) < len(found.board) else ""
    if tested:
        caption += (
            " Each point is a candidate's mean score, and its line is a 95% interval. Orange is "
            "the best, blue candidates can't be told from it, and grey ones are clearly worse."
        )
    return Chart(
        "leaderboard",
        caption.strip() or "Scores.",
        draw,
        wrapped_size(labels, FULL_WIDTH if tested else FULL_WIDTH / 2),
    )


def effects_chart(found: Findings) -> Chart | None:
    if found.effects is None or found.effects["effect"].isna().all():
        return None
    effects = found.effects.dropna(subset="effect")
    places = effects["effect"].abs().groupby(effects["key"]).rank(method="first", ascending=False)
    largest = effects.loc[places.nsmallest(TOP).index].sort_index()
    better = found.sign * largest["effect"] > 0
    colours = np.where(largest["p"] <= LEVEL, np.where(better, MAIN, ACCENT), MUTED).tolist()
    labels = wrapped([f"{r.key}: {r.value} vs {r.reference}" for r in largest.itertuples()], 28)

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.axvline(0, color=MUTED, linewidth=0.8)
        intervals(axes, largest["effect"], largest["low"], largest["high"], colours)
        wrapped_axis(axes, labels)
        axes.set_xlabel(f"Change in {found.metric}")

    caption = "Blue is better and red is worse than the reference; grey intervals include zero."
    if len(largest) < len(effects):
        caption = f"The largest effects of each key. {caption}"
    return Chart("effects", caption, draw, wrapped_size(labels, FULL_WIDTH / 2))


def parameter_charts(found: Findings) -> Iterator[Chart]:
    """Score against each numeric parameter, and a map for each two that were swept together."""
    if found.board is None:
        return
    settings = {name: found.settings(name) for name in found.board.index}
    numeric = [
        key
        for key in found.keys
        if len({held[key] for held in settings.values() if is_numeric(held.get(key))}) > 1
    ][:_MOST_KEYS]
    for key in (key for key in numeric if key != "model.n_clusters"):  # k has its own section
        own = {name: held for name, held in settings.items() if key in held}
        trained = any("train_scores" in found.explained.get(name, ()) for name in own)
        caption = f"{found.metric} against {key}."
        if trained:
            caption += " Dashes: on the training rows."
        yield Chart(f"score_by_{key}", caption, partial(_draw_lines, found, key, own))
    together = (
        (pair, {name: held for name, held in settings.items() if held.keys() >= set(pair)})
        for pair in combinations(numeric, 2)
    )
    most = _MOST_MAPS if len(settings) * len(numeric) <= _MOST_POINTS else 1
    for (x, y), own in islice((item for item in together if len(item[1]) > 3), most):
        caption = f"The best {found.metric} at each {x} and {y}."
        yield Chart(f"score_by_{x}_and_{y}", caption, partial(_draw_map, found, x, y, own))


def _ordered(values: Sequence[Any]) -> list[Any]:
    numbers = sorted({value for value in values if is_numeric(value)})
    return [*numbers, *sorted({str(setting_value(v)) for v in values if not is_numeric(v)})]


def _places(values: Sequence[Any]) -> tuple[list[int], list[str]]:
    """Each value's position among the distinct ones, and their labels."""
    ordered = _ordered(values)
    at = {value: position for position, value in enumerate(ordered)}
    return [at[v if is_numeric(v) else str(setting_value(v))] for v in values], list(
        map(format_value, ordered)
    )


def _spans_decades(values: Sequence[float]) -> bool:
    distinct = np.unique(values)
    wide = distinct[0] > 0 and distinct[-1] >= 20 * distinct[0]
    return bool(wide and np.median(distinct) < distinct[-1] / 4 or wide and len(distinct) == 2)


def _worst_shown(found: Findings, scores: pd.Series) -> float | None:
    """A limit, where a few candidates are so bad that the rest would look alike."""
    behind = (scores - scores.iloc[0]).abs()
    baseline = found.summary.baseline
    reach = 3 * max(behind.median(), 0 if baseline is None else abs(baseline - scores.iloc[0]))
    return scores.iloc[0] - found.sign * reach if 0 < reach < behind.max() / 2 else None


def _draw_lines(found: Findings, key: str, own: dict[str, dict[str, Any]], figure: Figure) -> None:
    assert found.board is not None
    axes, values = figure.subplots(), [held[key] for held in own.values()]
    if not all(map(is_numeric, values)):
        values, labels = _places(values)
        step = 1 + len(labels) // 12
        axes.set_xticks(range(len(labels))[::-step], labels[::-step])
    elif _spans_decades(values):
        axes.set_xscale("log")
    elif all(type(value) is int for value in values):
        axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    trained = [
        found.explained.get(name, {}).get("train_scores", {}).get("training") for name in own
    ]
    table = pd.DataFrame({"x": values, "score": found.board["mean"][list(own)]}, index=list(own))
    table["train"] = np.array(trained, dtype=float)
    varying = [
        k for k in found.keys if k != key and len({repr(h.get(k)) for h in own.values()}) > 1
    ]
    lines = defaultdict(list)
    for name, held in own.items():
        lines[brief({k: held[k] for k in varying if k in held})].append(name)
    if len(lines) > _MOST_LINES:
        points(axes, table["x"], table["score"], MUTED)
        axes.collections[-1].set_rasterized(len(table) > _MOST_SHAPES)
        describe(axes.collections[-1], candidates=list(table.index))
        gridded = table["x"].nunique() < len(table)
        lines = defaultdict(
            list, {"best at each value": list(table.drop_duplicates("x").index)} if gridded else {}
        )
    handles = []
    for names, colour in zip(lines.values(), PALETTE, strict=False):
        line = table.loc[names].sort_values("x")
        size = 3.5 if len(line) <= _MOST_TICKS else 0
        handles += axes.plot(line["x"], line["score"], "o-", color=colour, markersize=size)
        describe(handles[-1], candidates=list(line.index))
        axes.plot(line["x"], line["train"], "--", color=colour, linewidth=1, label="training rows")
    if found.summary.best in own:
        winner = table["x"][:1], table["score"][:1]
        describe(axes.scatter(*winner, s=90, c="none", edgecolors=ACCENT, zorder=4))
    if any(lines):
        labels = shorten_apart(list(lines), 52)
        columns = 2 if max(map(len, labels)) <= 26 else 1
        figure.legend(handles, labels, loc="outside upper center", ncols=columns, labelspacing=0.2)
    if (worst := _worst_shown(found, table["score"])) is not None:
        best = found.sign * (found.sign * table[["score", "train"]]).max().max()
        axes.set_ylim(*sorted([worst, best + (best - worst) / 20]))
        axes.set_title("Far worse scores are off the chart", fontweight="normal")
    axes.set(xlabel=key, ylabel=found.metric)
    axes.grid(axis="y")


def _draw_map(
    found: Findings, x: str, y: str, own: dict[str, dict[str, Any]], figure: Figure
) -> None:
    assert found.board is not None
    axes, scores = figure.subplots(), found.board["mean"][list(own)]
    xs, ys = ([held[key] for held in own.values()] for key in (x, y))
    (columns, across), (rows, down) = _places(xs), _places(ys)
    worst = _worst_shown(found, scores)
    low, high = sorted([scores.iloc[0], scores.iloc[-1] if worst is None else worst])
    style: dict[str, Any] = {
        "cmap": "YlGnBu" if found.sign > 0 else "YlGnBu_r",
        "vmin": low,
        "vmax": high,
    }
    if max(len(across), len(down)) > _MOST_TICKS and all(map(is_numeric, [*xs, *ys])):
        few = len(xs) <= _MOST_SHAPES
        style |= {"s": 22, "lw": 0.3} if few else {"s": 12, "lw": 0, "antialiased": False}
        drawn = axes.scatter(xs[::-1], ys[::-1], c=scores[::-1], edgecolors=MUTED, **style)
        drawn.set_rasterized(not few)
        describe(drawn, candidates=list(own)[::-1])
        axes.set_xscale("log" if _spans_decades(xs) else "linear")
        axes.set_yscale("log" if _spans_decades(ys) else "linear")
    else:
        cells = pd.Series(scores.to_numpy(), [rows, columns])
        grid = cells[~cells.index.duplicated()].unstack()
        grid = grid.rename(index=down.__getitem__, columns=across.__getitem__)
        drawn = heat_map(axes, grid, grid.map(format_value), **style)
        best = pd.Series(list(own), cells.index)[~cells.index.duplicated()]
        describe(drawn, candidates=list(best.unstack(fill_value="").to_numpy().ravel()))
    figure.colorbar(drawn, label=found.metric)
    axes.set(xlabel=x, ylabel=y)
