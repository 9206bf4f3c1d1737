"""The whole table: predictions and their intervals, in order, renamed, and with their reasons."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from runner.errors import ConfigError
from runner.predicting import intervals
from runner.predicting.columns import beside, known_targets, prediction_table
from runner.predicting.request import PredictRequest, RunFacts
from runner.spec import Prediction
from runner.tasks import TASKS
from runner.wording import counted, listed


def output_table(
    model: Any,
    rows: pd.DataFrame,
    prediction: Prediction,
    theirs: pd.DataFrame,
    facts: RunFacts,
    asked: PredictRequest,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> tuple[pd.DataFrame, list[str]]:
    """With its notices. `prediction` is the model's for `rows`, and `theirs` the kept columns."""
    manifest, notes = facts.manifest, list[str]()
    clusters = TASKS[manifest["task"]].finds_clusters
    if clusters and (asked.reasons or asked.interval or asked.sorts):
        raise ConfigError(
            "reasons, intervals and sorting need a run that predicts a target, not clusters.",
            "The run's cluster_profiles.csv shows what sets each cluster apart.",
        )
    meant = None if clusters else facts.class_meant(asked.label)
    ours = prediction_table(manifest, prediction)
    if_scored = None if meant is None or prediction.scores is None else ours.columns[1 + meant]
    if asked.interval:
        columns, notes = _intervals(rows, prediction, facts, asked.interval)
        ours = ours.assign(**columns)
    names = asked.new_names(list(ours), if_scored if prediction.probabilities else None)
    kept = np.arange(len(rows))
    if asked.sorts:
        by = _sorted_by(facts, if_scored, prediction)
        kept, remarks = _order(ours[by].to_numpy(), asked)
        notes += remarks
    if asked.submission:
        ours = ours[list(names) or ours.columns[:1]]
        if theirs.columns.empty:
            notes.append("No column identifies the rows. To add one, use --keep COLUMN.")
    ours = _renamed(ours, names, theirs).iloc[kept]
    numbered = asked.sorts and not asked.submission and "row" not in ours
    ours, first = (ours.assign(row=kept), ["row"]) if numbered else (ours, [])
    table = beside(theirs.iloc[kept], ours, first)
    if asked.reasons:
        from runner.predicting.reasons.table import reasons_table

        wanted = prediction.values[kept] if meant is None else np.full(len(kept), meant)
        found, remarks = reasons_table(
            model, rows.iloc[kept], wanted, asked.reasons, facts, on_progress
        )
        table, notes = beside(table, found), [*notes, *remarks]
    return table, notes


def _intervals(
    rows: pd.DataFrame, prediction: Prediction, facts: RunFacts, level: float
) -> tuple[dict[str, Any], list[str]]:
    rule, manifest = facts.interval_rule(level), facts.manifest
    target = rows.get(manifest["target"], pd.Series(np.nan, rows.index))
    truth, known = known_targets(manifest, target)
    if classes := manifest["classes"]:
        sets = intervals.likely_classes(rule, prediction)
        columns = {"likely_labels": intervals.sets_as_text(sets, prediction, classes)}
        held = sets[np.arange(len(rows)), truth]
    else:
        low, high = intervals.bounds(rule, prediction.values)
        columns, held = {"low": low, "high": high}, (low <= truth) & (truth <= high)
    what = "sets of labels" if classes else "intervals"
    said = f"The {100 * level:g}% {what} rest on {rule.rows:,} out-of-fold predictions."
    if known.any():
        said += f" They hold {held[known].mean():.1%} of {counted(known.sum(), 'known target')}."
    return columns, [said, *rule.notes]


def _sorted_by(facts: RunFacts, scores: str | None, prediction: Prediction) -> str:
    if not (classes := facts.manifest["classes"]):
        return "prediction"
    if prediction.scores is None:
        raise ConfigError("this model gives labels but no scores, so the rows can't be sorted.")
    if scores is None:
        raise ConfigError(
            f"the target has {len(classes):,} classes, and the rows are sorted by one of them.",
            f"Add --label with {listed(classes, last='or')}.",
        )
    return scores


def _order(values: np.ndarray, asked: PredictRequest) -> tuple[np.ndarray, list[str]]:
    order = np.argsort(values if asked.ascending else -values, kind="stable")
    kept, cut = np.split(order, [asked.rows_kept(len(values))])
    if tied := int((values[cut] == values[kept[-1]]).sum()):
        return kept, [f"The list ends in a tie, and leaves out {counted(tied, 'tied row')}."]
    return kept, []


def _renamed(ours: pd.DataFrame, names: dict[str, str], theirs: pd.DataFrame) -> pd.DataFrame:
    ours = ours.rename(columns=names)
    every = [*theirs, *ours]
    if twice := [name for name in names.values() if every.count(name) > 1]:
        raise ConfigError(
            f'rename would make a second column "{twice[0]}".', "Choose another name."
        )
    return ours
