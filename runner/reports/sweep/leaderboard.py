"""The leaderboard's table, and what a click on one of its candidates shows."""

import math
import re
import shlex
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from runner.formatting import is_number, setting_text
from runner.reports.figures import leading
from runner.reports.formats import Cell
from runner.reports.page import Table
from runner.reports.sweep.findings import Findings
from runner.reports.sweep.pipelines import pipeline_of

_MOST_ROWS = 1_000
_MOST_SCORES = 20_000
"""Fold scores on one page. Beyond that, it drops the other metrics, and then the later folds."""
_LONGEST_NOTE, _ALL_NOTES, _FEW_VALUES = 600, 150_000, 30
_FRACTION = re.compile(r"(\d+\.\d+)")
"""What lies between a search's numbers is the same for many candidates."""


def reproduce_command(found: Findings) -> str:
    """It works from any folder."""
    return f"runner reproduce {shlex.quote(str(Path(found.folder).resolve()))}"


def leaderboard_table(found: Findings) -> Table:
    table, tied = found.results, found.summary.tied or ()
    spreads = [f"{name}_std" for name in table if name != found.metric]
    table = table.drop(columns=[*spreads, "aliased", "note"], errors="ignore")
    if (table["status"] == "ok").all():
        table = table.drop(columns=["status", "folds"])
    first, caption = ["rank", "id", found.metric, f"{found.metric}_std"], ""
    keys = [key for key in dict.fromkeys(["model", *found.keys]) if key in table]
    halved = ["train_rows", "sample_score"] if "sample_score" in table else []
    table = table[[*first, *halved, *table.columns.drop([*first, *halved])]].assign(
        **{key: _as_typed(table[key]) for key in keys}
    )
    if tied and found.board is not None and len(found.board) > 1:
        table.insert(len(first), "p_adjusted", table["id"].map(found.board["p_adjusted"].round(4)))
        caption = "Shaded rows can't be told from the best: their p_adjusted is over 0.05."
    if halved:
        caption += f" A sample_score is the {found.metric} on train_rows, where halving dropped it."
    if table[first[-1]].isna().all():
        table = table.drop(columns=first[-1])
    shown = list(table["id"][:_MOST_ROWS])
    return Table(
        table.rename(columns=found.summary.heading),
        caption,
        set(table.index[table["id"].isin([*tied, found.summary.best])]),
        max_rows=_MOST_ROWS,
        pinned=2,
        filters=[*keys, "status"],
        candidates=None if found.fold_scores is None else _candidates(found, shown, keys),
    )


def _as_typed(column: pd.Series) -> pd.Series:
    """A swept key's values. A few get all their digits, if fewer would make two look the same."""
    values = column.astype(object)[column.notna()]
    looks, distinct = len(set(map(setting_text, values))), len(set(map(str, values)))
    texts = map(str if looks < distinct <= _FEW_VALUES else setting_text, values)
    cells = [Cell(t, float(t)) if is_number(v) else t for t, v in zip(texts, values, strict=True)]
    return pd.Series(cells, values.index, dtype=object)


def _candidates(found: Findings, shown: Sequence[str], keys: Sequence[str]) -> dict[str, Any]:
    """For candidates.js. A text that many candidates share is held once, in `texts`."""
    texts: dict[str, int] = defaultdict(count().__next__)
    notes = dict(zip(found.results["id"], found.results["note"].fillna(""), strict=True))
    longest = min(_LONGEST_NOTE, _ALL_NOTES // len({notes[name] for name in shown}))
    about, scores = _fold_scores(found, shown)
    by_id = {
        name: {
            "steps": [
                [[texts[piece] for piece in _FRACTION.split(part)] for part in step]
                for step in pipeline_of(found, found.candidates[name], full=True)
            ],
            "note": texts[leading(notes[name].split(" "), longest)[:longest]],
            "scores": scores.get(name, []),
        }
        for name in shown
    }
    command = f"{reproduce_command(found)} --candidate"
    return {**about, "command": command, "keys": keys, "byId": by_id, "texts": list(texts)}


def _fold_scores(found: Findings, shown: Sequence[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The folds and the metrics; and for each candidate, a list of scores per metric."""
    assert found.fold_scores is not None
    table = found.fold_scores[found.fold_scores["id"].isin(shown)]
    folds = sorted(set(zip(table["repeat"], table["fold"], strict=True))) if found.folds > 1 else []
    metrics, note = list(table.columns[3:]), ""
    if len(shown) * len(folds) * len(metrics) > _MOST_SCORES:
        metrics, folds = metrics[:1], folds[: _MOST_SCORES // len(shown)]
        note = "scores.csv has every metric on every fold."
    if found.summary.pooled:
        note += " A pooled score takes the folds together, so it is not their mean."
    places = {fold: at for at, fold in enumerate(folds)}
    scores: dict[str, Any] = defaultdict(lambda: [[None] * len(folds) for _ in metrics])
    for name, repeat, fold, *values in table[["id", "repeat", "fold", *metrics]].to_numpy():
        if (at := places.get((repeat, fold))) is not None:
            for own, value in zip(scores[name], values, strict=True):
                own[at] = float(f"{value:.6g}") if math.isfinite(value) else None
    repeated = any(repeat > 1 for repeat, _ in folds)
    labels = [f"repeat {repeat}, fold {fold}" if repeated else str(fold) for repeat, fold in folds]
    return {"folds": labels, "metrics": metrics, "foldsNote": note.strip()}, scores
