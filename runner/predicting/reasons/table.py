"""The columns of `--reasons`: each row's largest effects, what the rest come to, and the base."""

import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from runner.data.cells import spell
from runner.predicting.reasons.background import background_rows
from runner.predicting.reasons.effects import NotExact
from runner.predicting.reasons.plan import ReasonsPlan
from runner.predicting.reasons.shared import SharedEffects
from runner.predicting.request import RunFacts
from runner.steps.table import FeatureTable
from runner.wording import counted, listed

_FIRST_ROWS = 8
_SECONDS_PER_BATCH, _TIMES_THE_FIRST, _BATCHES = 1.0, 3, 40
"""Batches grow until they are this slow and this few, as walks and CatBoost pay for each."""
_SCORES = {"predict_proba": "probability", "decision_function": "score", None: "share"}


def reasons_table(
    model: Any,
    rows: pd.DataFrame,
    wanted: np.ndarray,
    count: int,
    facts: RunFacts,
    on_progress: Callable[[int, int], None],
) -> tuple[pd.DataFrame, list[str]]:
    """With its notices. `wanted` holds the class to explain for each row, if there are classes."""
    reader, pipeline, classes = model[0], model[1:], facts.manifest["classes"]
    predictors = facts.manifest["data"]["predictors"]

    def background(count: int | None, seed: int) -> FeatureTable:
        values = facts.typical_values()
        usual = background_rows(values, count, predictors, reader.reading, seed)
        return reader.apply(usual.reindex(columns=table.inputs))  # What no model got is missing.

    table = reader.apply(rows)
    plan = ReasonsPlan(table[:1], background, facts.seed)
    # The rows that are made up here would draw warnings that say nothing of the user's.
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        found = None
        while found is None:
            found = _largest(plan, pipeline, table, wanted, count, on_progress)
    places, effects, others, base, last = found
    names, columns = np.array(table.inputs, dtype=object), {}
    for n, (place, effect) in enumerate(zip(places.T, effects.T, strict=True), 1):
        columns[f"reason_{n}"] = names[place]
        columns[f"reason_{n}_value"] = _values(rows, names, place)
        columns[f"reason_{n}_effect"] = effect
    scale = "log-odds" if last.curve else _SCORES[pipeline[-1].gives()] if classes else "prediction"
    scales = np.array([f"{scale} of {label}" for label in classes], dtype=object)
    columns |= {"other_effects": others, "base_value": base}
    columns["effect_scale"] = scales[wanted] if classes else scale
    notes = [_how(plan, scale, last.carried)]
    if count > len(names):
        notes.append(f"There are only {counted(len(names), 'predictor')} to give as reasons.")
    return pd.DataFrame(columns, copy=False), notes


def _largest(
    plan: ReasonsPlan,
    pipeline: Any,
    table: FeatureTable,
    wanted: np.ndarray,
    count: int,
    on_progress: Callable[[int, int], None],
) -> tuple[Any, ...] | None:
    """Each row's places, effects, sum of other effects and base; and the last batch whole.

    Batches keep the memory small. None means that the plan has changed on the way.
    """
    plan.parts.clear()
    explain = plan.explainer(pipeline)
    most, size, done, found = min(part.most_rows for part in plan.parts), _FIRST_ROWS, 0, []
    slow = 0.0
    on_progress(0, len(table))
    while done < len(table):
        batch, start = np.arange(done, min(done + min(size, most), len(table))), time.monotonic()
        try:
            effects = explain(table.take(batch), wanted[batch])
        except NotExact:
            return None
        effects = effects if effects.curve is expit else effects.on_output_scale()
        order = np.argsort(-np.abs(effects.values), axis=1, kind="stable")
        values = np.take_along_axis(effects.values, order, axis=1) + 0.0  # which turns -0 into 0
        others = values[:, count:].sum(axis=1)
        found.append((order[:, :count].copy(), values[:, :count].copy(), others, effects.base))
        done += len(batch)
        seconds = time.monotonic() - start
        slow = slow or max(_SECONDS_PER_BATCH, _TIMES_THE_FIRST * seconds)
        if seconds < slow or len(batch) < len(table) / _BATCHES:
            size = 4 * len(batch)
        on_progress(done, len(table))
    return *map(np.concatenate, zip(*found, strict=True)), effects


def _values(rows: pd.DataFrame, names: np.ndarray, places: np.ndarray) -> pd.Series:
    """Each row's value in the column at its place: a number, or else text."""
    found = np.full(len(rows), None, dtype=object)
    for place, at in pd.Series(places).groupby(places).indices.items():
        codes, distinct = rows[names[place]].iloc[at].factorize()
        shown = [_plain(value) for value in distinct]
        found[at] = np.array([*shown, None], dtype=object)[codes]
    return pd.Series(found).infer_objects()


def _plain(value: Any) -> Any:
    if not isinstance(value, float):
        return spell(value)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _how(plan: ReasonsPlan, scale: str, carried: bool) -> str:
    way = "exact on the model's own scale, and carried over from it" if carried else "exact"
    if any(isinstance(part, SharedEffects) for part in plan.parts):
        way += ", but columns that another is derived from share their total by sampling"
    if why := listed(dict.fromkeys(plan.refused.values())):
        way = f"sampled{' for some members' if len(plan.parts) > 1 else ''}, as {why}"
    return f"The reasons are {way}. With other_effects and base_value, they add up to the {scale}."
