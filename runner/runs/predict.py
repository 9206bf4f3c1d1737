"""Apply a run's final model to new rows."""

import pickle
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from runner.data.reread import Source
from runner.engine.evaluate import attempt
from runner.engine.prepare import final_rows
from runner.engine.refit import RefitJob
from runner.errors import RunnerError
from runner.predicting.apply import predict_table
from runner.predicting.intervals import interval_rule
from runner.predicting.reasons.background import typical_values
from runner.predicting.request import (
    IntervalRule,
    PastErrors,
    PredictRequest,
    RunFacts,
    ScoringFacts,
)
from runner.reports.progress import Progress
from runner.runs.reopen import own_config_dir, reopen
from runner.runs.run import Run
from runner.runs.store.model_file import MODEL_FILE, read_model
from runner.runs.stored_results import StoredResults
from runner.runs.training_rows import model_columns, training_rows
from runner.spec import Candidate, Split, join_predictions
from runner.wording import counted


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
    own_config_dir(run)
    facts, model = run_facts(run, chosen), partial(final_model, run, chosen)
    with progress.counting() as counter:
        return predict_table(model, facts, data, keep, overrides, asked, counter)


def run_facts(run: Run, chosen: Candidate) -> RunFacts:
    errors, typical = (
        cache(partial(_past_errors, run, chosen)),
        cache(partial(_typical_values, run)),
    )

    def rule(level: float) -> IntervalRule:
        return interval_rule(errors(), level, run.manifest["classes"])

    roles = run.settings.dataset.params
    with run.store() as store:
        metrics = list(store.metrics.values())
    truth, costs = run.truth, run.settings.costs
    scoring = None if truth is None else ScoringFacts(truth, metrics, costs, roles["weight"])
    inputs = model_columns(run, chosen), partial(training_rows, run, chosen)
    return RunFacts(run.manifest, run.settings.seed, rule, typical, roles["id"], scoring, *inputs)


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
    growth = 1.0 if group or dependence else _growth(run, chosen, splits)
    return PastErrors(prediction, run.truth.values[rows], caveats, growth)


def _growth(run: Run, chosen: Candidate, splits: Sequence[Split]) -> float:
    """Only forests and boosters gain reliably from the rows that a fold lacks."""
    model = chosen.main.model
    trained = (model.meta.rounds or "n_estimators" in model.params) and training_rows(run, chosen)
    return trained["rows"] / np.mean([len(split.train) for split in splits]) if trained else 1.0


def _typical_values(run: Run) -> np.ndarray:
    """A run of format 1 stored none, so its table is read again."""
    with run.store() as store:
        stored = store.array("typical_values")
    if stored is not None:
        return stored
    opened = reopen(run)
    rows = final_rows(run.settings, opened.dataset, opened.holdout)
    return typical_values(opened.dataset, rows, opened.workspace.context.raw)


def final_model(run: Run, chosen: Candidate, own_copy: bool = False) -> tuple[Any, list[str]]:
    """The saved model; or else the candidate, fitted now on the rows that the winner would get."""
    with run.store() as store:
        saved = store.meta("model") or {}
    if saved.get("id") == chosen.id and (run.folder / MODEL_FILE).is_file():
        load = partial(read_model, run.folder) if own_copy else lambda: run.model
        model, trace = attempt("loading model.joblib", load)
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
