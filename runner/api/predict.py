"""`runner predict`: apply a run's final model to new rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from runner.api.stored.outputs import (
    TABLE_SUFFIXES,
    beside,
    check_output,
    prediction_table,
    write_table,
)
from runner.api.stored.reopen import own_config_dir, reopen
from runner.api.stored.run_folder import Run
from runner.data.conform import locate_columns
from runner.data.formats.frames import with_index
from runner.data.load import Source, read_like
from runner.engine.evaluate import attempt
from runner.engine.jobs import RefitJob
from runner.errors import ConfigError, DataError, RunnerError, nearest
from runner.spec import Candidate, Prediction, Split
from runner.stats.metrics.scoring import Truth, make_metric, score
from runner.steps.wrappers import predict as apply
from runner.wording import counted, listed

_DIALECT_KEYS = [
    f"dataset.{key}" for key in ("sheet", "encoding", "separator", "decimal", "date_format")
]


def predict(
    run: str | Path | Run,
    data: Source,
    output: str | Path | None = None,
    *,
    candidate: str | None = None,
    keep: str | Sequence[str] = (),
    overrides: Sequence[str] = (),
) -> pd.DataFrame:
    """A row for each row of `data`, in its order. This runs the run's saved model and classes.

    `attrs["scores"]` has the run's metrics if `data` has the target; `attrs["notes"]`, notices.
    `overrides` say how to read the file where it leaves a doubt: `dataset.sheet=2`.
    """
    how = _dialect(overrides)
    run = run if isinstance(run, Run) else Run(run)
    path, chosen = check_output(output, run, TABLE_SUFFIXES, [data]), run.candidate(candidate)
    described = run.manifest["data"]
    rows = read_like(data, described["reading"], described["predictors"], how)
    read = rows.attrs.pop("notes")
    theirs = _kept(run, data, rows, [keep] if isinstance(keep, str) else keep, how)
    own_config_dir(run)
    with threadpool_limits(1):
        model, notes = _model(run, chosen)
        prediction, trace = attempt("the prediction", lambda: apply(model, rows))
    if trace.error:
        raise DataError(trace.error)
    table = beside(theirs, prediction_table(run, prediction))
    scores, remarks = _scores(run, rows, prediction)
    notes += [*read, *trace.notes, *_unseen(run, rows), *remarks, *write_table(table, path)]
    table.attrs.update(scores=scores, notes=notes)
    return table


def _dialect(overrides: Sequence[str]) -> dict[str, str]:
    pairs = dict(line.partition("=")[::2] for line in overrides)
    for key in pairs.keys() - set(_DIALECT_KEYS):
        raise ConfigError(f'predict takes no key "{key}".', nearest(key, _DIALECT_KEYS))
    return {key.removeprefix("dataset."): value for key, value in pairs.items()}


def _kept(
    run: Run, data: Source, rows: pd.DataFrame, keep: Sequence[str], how: dict[str, str]
) -> pd.DataFrame:
    """The identifier and the kept columns, as the table held them, without any typing."""
    described, identifier = run.manifest["data"], run.config["dataset"]["id"]
    reading, typed = described["reading"], [*described["predictors"], run.manifest["target"]]
    names = [part for name in keep for part in ([name] if name in rows else name.split(","))]
    wanted = list(dict.fromkeys(filter(None, [identifier, *names])))
    if isinstance(data, pd.DataFrame):
        rows = with_index(data)[0].set_axis(data.index)
    elif located := set(locate_columns(wanted, list(rows), ()).values()) & set(typed):
        others = [name for name in described["predictors"] if name not in located]
        rows = read_like(data, {**reading, "target": None}, others, how)
        rows.attrs.clear()
    found = locate_columns(wanted, list(rows), ())
    for name in set(names) - set(found):
        raise DataError(f'there is no column "{name}" to keep.', nearest(name, rows))
    return rows[list(dict.fromkeys(found.values()))]


def _model(run: Run, chosen: Candidate) -> tuple[Any, list[str]]:
    """The saved model; or else the candidate, fitted now on the rows that the winner would get."""
    with run.store() as store:
        saved = store.meta("model") or {}
    if saved.get("id") == chosen.id and (run.folder / "model.joblib").is_file():
        model, trace = attempt("loading model.joblib", lambda: run.model)
        if trace.error:
            raise RunnerError(trace.error, "Without that file, the model is fitted again.")
        return model, list(trace.notes)
    if chosen.skipped:
        raise RunnerError(f"candidate {chosen.id} was skipped: {chosen.skipped}")
    opened = reopen(run)
    rows = opened.holdout.train
    if run.config["refit"] == "all":
        rows = np.arange(len(opened.workspace.frame))
    result, pickled = RefitJob(chosen, Split(rows, rows[:0])).run(opened.workspace, lambda _: None)
    if pickled is None:
        raise RunnerError(str(result.error))
    return cloudpickle.loads(pickled), [f"Fitted {chosen.id} on {len(rows):,} rows.", *result.notes]


def _unseen(run: Run, rows: pd.DataFrame) -> list[str]:
    described, notes = run.manifest["data"], []
    for name in described["predictors"]:
        levels = described["reading"]["columns"][name].get("levels")
        if levels is not None and len(new := rows[name][~rows[name].isin(levels)].dropna()):
            what = listed((f'"{level}"' for level in new.unique()), 3)
            notes.append(f'"{name}" has new levels in {counted(len(new), "row")}: {what}.')
    return notes


def _scores(
    run: Run, rows: pd.DataFrame, prediction: Prediction
) -> tuple[dict[str, float | None], list[str]]:
    """On the rows whose target is known, under their weights if the table has those too."""
    target, known, config = run.manifest["target"], run.truth, run.config
    if known is None or run.manifest["task"] == "clustering" or target not in rows:
        return {}, []
    if known.classes:
        spelled = pd.Index([str(label) for label in run.manifest["classes"]])
        values = spelled.get_indexer(rows[target].astype(str))
        usable = values >= 0
    else:
        values = rows[target].to_numpy(float)
        usable = np.isfinite(values)
    notes, weights = [], None
    if (weight := config["dataset"]["weight"]) in rows:
        weights = pd.to_numeric(rows[weight], errors="coerce").to_numpy(float)
    if weight and (weights is None or not (weights[usable] >= 0).all()):
        notes, weights = [f'The scores are unweighted, for want of numbers in "{weight}".'], None
    if strange := int((~usable & rows[target].notna()).sum()):
        notes.append(f"Not scored, as their label is not a known class: {counted(strange, 'row')}.")
    if not usable.any():
        return {}, notes
    if not usable.all():
        notes.append(f"Scored on the {counted(int(usable.sum()), 'row')} with a known target.")
    truth = Truth(values, weights, known.classes, known.positive)
    metrics = [
        make_metric(node, config["costs"]) for node in (config["metric"], *config["metrics"])
    ]
    scores, blanks = score(metrics, truth.outcome(np.flatnonzero(usable), prediction.take(usable)))
    return scores, [*notes, *(blank.replace("a fold", "these rows") for blank in blanks)]
