"""Apply a run's final model to new rows."""

import pickle
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from runner.config.known_as import likely_key
from runner.data.reading import Reading
from runner.data.reread import Source, read_like
from runner.data.spans import far_outside
from runner.engine.evaluate import attempt
from runner.engine.prepare import final_rows
from runner.engine.refit import RefitJob
from runner.errors import ConfigError, DataError, RunnerError, nearest
from runner.metrics.scoring import Truth, make_metric, score
from runner.predicting.columns import kept_columns, known_targets
from runner.predicting.reasons.background import typical_values
from runner.predicting.request import PastErrors, PredictRequest, RunFacts
from runner.predicting.table import output_table
from runner.reports.progress import Progress
from runner.runs.reopen import own_config_dir, reopen
from runner.runs.run import MODEL_FILE, Run
from runner.runs.stored_results import StoredResults
from runner.spec import Candidate, Prediction, Split, join_predictions
from runner.steps.pipeline.wrappers import predict as apply
from runner.wording import counted, listed

_DIALECT_KEYS = [
    f"dataset.{key}"
    for key in ("sheet", "encoding", "separator", "decimal", "date_format", "header", "names")
]


def predict_rows(
    run: Run,
    data: Source,
    chosen: Candidate,
    keep: Sequence[str],
    overrides: Sequence[str],
    asked: PredictRequest,
    progress: Progress,
) -> pd.DataFrame:
    """The rows that were asked for, with the scores and the notices of all under `attrs`."""
    how = _dialect(overrides)
    described = run.manifest["data"]
    reading = Reading.parse(described["reading"])
    rows = read_like(data, reading, described["predictors"], how)
    read = rows.attrs.pop("notes")
    identifier = run.settings.dataset.params["id"]
    theirs = kept_columns(data, rows, reading, described["predictors"], identifier, keep, how)
    own_config_dir(run)
    with threadpool_limits(1):
        model, notes = _model(run, chosen)
        prediction, trace = attempt("the prediction", lambda: apply(model, rows))
    if trace.error:
        raise DataError(trace.error)
    with progress.counting() as counter:
        facts = run_facts(run, chosen)
        table, said = output_table(model, rows, prediction, theirs, facts, asked, counter)
    scores, remarks = _scores(run, rows, prediction)
    notes += [*read, *trace.notes, *_unseen(run, reading, rows), *remarks]
    compared = [*described["predictors"], *(name for name in rows if name == reading.target)]
    notes += far_outside(rows, reading.columns, compared)
    table.attrs.update(scores=scores, notes=[*notes, *said])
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


def run_facts(run: Run, chosen: Candidate) -> RunFacts:
    errors, typical = partial(_past_errors, run, chosen), cache(partial(_typical_values, run))
    return RunFacts(run.manifest, run.settings.seed, errors, typical)


def _past_errors(run: Run, chosen: Candidate) -> PastErrors:
    """A row that several repeats tested counts once, and a row without weight doesn't count."""
    assert run.truth is not None
    with run.store() as store:
        stored = StoredResults(run, store)
        stored.require_complete(chosen.id)
        splits, found = store.splits("cv"), store.predictions(chosen.id, "cv")
        dependence, groups = stored.dependence, store.array("group")
    rows, first = np.unique(np.concatenate([split.test for split in splits]), return_index=True)
    caveats = []
    if (weights := run.truth.weights) is not None:
        rows, first = rows[weights[rows] > 0], first[weights[rows] > 0]
        caveats.append("Each row counts once in that share, whatever its weight.")
    if (group := run.settings.dataset.params["group"]) and groups is not None:
        caveats.append(
            f'Rows with the same "{group}" err together, and the errors come from '
            f"{counted(len(np.unique(groups[rows])), 'group')}. The share holds on average over "
            "new groups, not within each, and only roughly if groups are few."
        )
    if dependence:
        caveats.append(
            f"The share is not guaranteed, as {dependence}. It holds only while new rows are as "
            "hard to predict as those that were tested."
        )
    prediction = join_predictions([found[split.key] for split in splits]).take(first)
    return PastErrors(prediction, run.truth.values[rows], caveats)


def _typical_values(run: Run) -> np.ndarray:
    """A run of format 1 stored none, so its table is read again."""
    with run.store() as store:
        stored = store.array("typical_values")
    if stored is not None:
        return stored
    opened = reopen(run)
    return typical_values(opened.dataset, final_rows(run.settings, opened.dataset, opened.holdout))


def _model(run: Run, chosen: Candidate) -> tuple[Any, list[str]]:
    """The saved model; or else the candidate, fitted now on the rows that the winner would get."""
    with run.store() as store:
        saved = store.meta("model") or {}
    if saved.get("id") == chosen.id and (run.folder / MODEL_FILE).is_file():
        model, trace = attempt("loading model.joblib", lambda: run.model)
        if trace.error:
            raise RunnerError(trace.error, "Without that file, the model is fitted again.")
        return model, list(trace.notes)
    if chosen.skipped:
        raise RunnerError(f"candidate {chosen.id} was skipped: {chosen.skipped}")
    opened = reopen(run)
    rows = final_rows(run.settings, opened.dataset, opened.holdout)
    result, pickled = RefitJob(chosen, Split(rows, rows[:0])).run(opened.workspace, lambda _: None)
    if pickled is None:
        raise RunnerError(str(result.error))
    return pickle.loads(pickled), [f"Fitted {chosen.id} on {len(rows):,} rows.", *result.notes]


def _unseen(run: Run, reading: Reading, rows: pd.DataFrame) -> list[str]:
    described, notes = run.manifest["data"], []
    for name in described["predictors"]:
        rule, values = reading.columns[name], rows[name]
        if rule.type == "categorical" and len(new := values[~values.isin(rule.levels)].dropna()):
            what = listed((f'"{level}"' for level in new.unique()), 3)
            notes.append(f'"{name}" has new levels in {counted(len(new), "row")}: {what}.')
    return notes


def _scores(
    run: Run, rows: pd.DataFrame, prediction: Prediction
) -> tuple[dict[str, float | None], list[str]]:
    """On the rows whose target is known, under their weights if the table has those too."""
    target, known, settings = run.manifest["target"], run.truth, run.settings
    if known is None or not run.task.learns_target or target not in rows:
        return {}, []
    values, usable = known_targets(run.manifest, rows[target])
    notes, weights = [], None
    if (weight := settings.dataset.params["weight"]) in rows:
        weights = pd.to_numeric(rows[weight], errors="coerce").to_numpy(float)
    if weight and (weights is None or not (weights[usable] >= 0).all()):
        notes, weights = [f'The scores are unweighted, for want of numbers in "{weight}".'], None
    if strange := int((~usable & rows[target].notna()).sum()):
        notes.append(f"Not scored, as their label is not a known class: {counted(strange, 'row')}.")
    if not usable.any():
        return {}, notes
    if not usable.all():
        notes.append(f"Scored on the {counted(int(usable.sum()), 'row')} with a known target.")
    truth = Truth(values, weights, known.classes, known.positive, scale=known.scale)
    with run.store() as store:
        metrics = [make_metric(option, settings.costs) for option in store.metrics.values()]
    scores, blanks = score(metrics, truth.outcome(np.flatnonzero(usable), prediction.take(usable)))
    return scores, [*notes, *blanks]
