"""Read new rows and apply a model to them, for `runner predict` and an exported model alike."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from runner.config.known_as import likely_key
from runner.data.conform import with_training_names
from runner.data.reading import Reading
from runner.data.reread import Source, read_like
from runner.engine.evaluate import attempt
from runner.errors import ConfigError, DataError, nearest
from runner.metrics.scoring import make_metric, score
from runner.predicting.columns import kept_columns, known_targets
from runner.predicting.drift import drift_from
from runner.predicting.request import PredictRequest, RunFacts
from runner.predicting.table import output_table
from runner.spec import Prediction
from runner.steps.cores import using_cores
from runner.steps.pipeline.wrappers import predict as apply
from runner.tasks import learns_target
from runner.wording import counted, listed

_DIALECT_KEYS = [
    f"dataset.{key}"
    for key in ("sheet", "encoding", "separator", "decimal", "date_format", "header", "names")
]


def predict_table(
    load_model: Callable[[], tuple[Any, list[str]]],
    facts: RunFacts,
    data: Source,
    keep: Sequence[str],
    overrides: Sequence[str],
    asked: PredictRequest,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> pd.DataFrame:
    """The rows that were asked for, with the scores and the notices of all under `attrs`.

    `load_model` gives the model and its notices. It may be slow, so the rows are checked first.
    """
    how, described = _dialect(overrides), facts.manifest["data"]
    reading, predictors = Reading.parse(described["reading"]), facts.columns
    data = data if isinstance(data, str | Path) else with_training_names(data, reading)
    rows = read_like(data, reading, predictors, how)
    read = rows.attrs.pop("notes")
    theirs = kept_columns(data, rows, reading, predictors, facts.identifier, keep, how)
    with threadpool_limits(1), using_cores():
        model, notes = load_model()
        given = model[0].layout.new_rows(data, rows, how) if model[0].layout else rows
        prediction, trace = attempt("the prediction", lambda: apply(model, given))
    if trace.error:
        raise DataError(trace.error)
    table, said = output_table(model, given, prediction, theirs, facts, asked, on_progress)
    scores, remarks = _scores(facts, rows, prediction)
    notes += [*read, *trace.notes, *_unseen(predictors, reading, rows), *remarks]
    drift, moved = drift_from(facts.training_rows(), rows, reading, predictors)
    table.attrs.update(scores=scores, notes=[*notes, *moved, *said], drift=drift)
    return table


def _dialect(overrides: Sequence[str]) -> dict[str, Any]:
    pairs = dict(line.partition("=")[::2] for line in overrides)
    if unknown := pairs.keys() - set(_DIALECT_KEYS):
        key = min(unknown)
        likely = likely_key(key, ["dataset", *_DIALECT_KEYS])
        remedy = nearest(likely or key, _DIALECT_KEYS)
        raise ConfigError(f'predict takes no key "{key}".', remedy)
    how: dict[str, Any] = {key.removeprefix("dataset."): value for key, value in pairs.items()}
    if "header" in how:
        how["header"] = {"true": True, "false": False}.get(how["header"].lower(), how["header"])
    if "names" in how:
        how["names"] = [name.strip(" '\"") for name in how["names"].strip("[]").split(",")]
    return how


def _unseen(predictors: Sequence[str], reading: Reading, rows: pd.DataFrame) -> list[str]:
    notes = []
    for name in predictors:
        rule, values = reading.columns[name], rows[name]
        if rule.type == "categorical" and len(new := values[~values.isin(rule.levels)].dropna()):
            what = listed((f'"{level}"' for level in new.unique()), 3)
            notes.append(f'"{name}" has new levels in {counted(len(new), "row")}: {what}.')
    return notes


def _scores(
    facts: RunFacts, rows: pd.DataFrame, prediction: Prediction
) -> tuple[dict[str, float | None], list[str]]:
    """On the rows whose target is known, under their weights if the table has those too."""
    target, scoring = facts.manifest["target"], facts.scoring
    if scoring is None or not learns_target(facts.manifest["task"]) or target not in rows:
        return {}, []
    values, usable = known_targets(facts.manifest, rows[target])
    notes, weights = [], None
    if (weight := scoring.weight) in rows:
        weights = pd.to_numeric(rows[weight], errors="coerce").to_numpy(float)
    if weight and (weights is None or not (weights[usable] >= 0).all()):
        notes, weights = [f'The scores are unweighted, for want of numbers in "{weight}".'], None
    if strange := int((~usable & rows[target].notna()).sum()):
        notes.append(f"Not scored, as their label is not a known class: {counted(strange, 'row')}.")
    if not usable.any():
        return {}, notes
    if not usable.all():
        notes.append(f"Scored on the {counted(int(usable.sum()), 'row')} with a known target.")
    truth = replace(scoring.truth, values=values, weights=weights)
    metrics = [make_metric(option, scoring.costs) for option in scoring.metrics]
    scores, blanks = score(metrics, truth.outcome(np.flatnonzero(usable), prediction.take(usable)))
    return scores, [*notes, *blanks]
