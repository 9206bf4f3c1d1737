"""Fixed faults that change the scores of runs from earlier releases.

`reproduce` names them as the cause. `resume` scores the candidates that they touch again, and
refuses a run whose rows or folds they change.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from runner.data.formats.parquet import once_misread
from runner.runs import reading_changes, step_changes
from runner.runs.run import Run
from runner.runs.stored_results import StoredResults, is_packaged
from runner.spec import Candidate
from runner.stats.comparison.out_of_fold import needs_pooling

Manifest = Mapping[str, Any]


@dataclass(frozen=True)
class Fix:
    since: int
    """The first format that was written with it."""
    text: str
    """What is done now, as a clause."""
    touches: Callable[[Run, Candidate], bool] = lambda run, candidate: False
    """Whether it may change this candidate's scores."""
    changes_inputs: Callable[[Run, Manifest], bool] = lambda run, now: False
    """Given the manifest that the run would have now: whether it changed the rows or the folds."""

    def __str__(self) -> str:
        return f"a fault was fixed: {self.text}"


def _refolds(key: str) -> Callable[[Run, Manifest], bool]:
    """For a fix that was at work if the new manifest has something under `key`."""
    return lambda run, now: bool(now[key]) and now["folds_sha256"] != run.manifest["folds_sha256"]


def _has_inner_folds(run: Run, candidate: Candidate) -> bool:
    """Those may change though the run's own folds don't."""
    nested = run.settings.validation.params.get("outer") is not None
    rules = candidate.of("calibration") + candidate.of("threshold")
    stops = candidate.model.params.get(candidate.model.meta.inner_validation or "")
    return bool(nested or rules or stops) or any(step.meta.inner_folds for step in candidate.steps)


def _cuts_given_folds(run: Run, candidate: Candidate) -> bool:
    return run.settings.validation.name == "predefined" and _has_inner_folds(run, candidate)


def _cuts_periods(run: Run, candidate: Candidate) -> bool:
    return bool(run.settings.dataset.params["time"]) and _has_inner_folds(run, candidate)


@lru_cache(maxsize=1)
def _nests_small_folds(run: Run) -> bool:
    if run.settings.validation.params.get("outer") is None:
        return False
    with run.store() as store:
        stored = StoredResults(run, store)
        packaged = is_packaged(stored.metrics[stored.ranking])
        return packaged and needs_pooling(stored.metric(stored.ranking), store.splits("cv"))


def _correlates_left_out(run: Run, candidate: Candidate) -> bool:
    if run.settings.validation.name != "loo":
        return False
    with run.store() as store:
        return any(m.target == "runner.metrics.squared_correlation" for m in store.metrics.values())


def _misread_parquet(run: Run, now: Manifest) -> bool:
    used = {name for name, kind in now["data"]["columns"].items() if kind != "ignored"}
    paths = (run.settings.dataset.params["path"], run.settings.holdout)
    return any(used & once_misread(Path(path)) for path in paths if isinstance(path, str))


def _reparsed_openml(run: Run, now: Manifest) -> bool:
    is_openml = run.settings.dataset.name == "openml"
    return is_openml and now["data"]["sha256"] != run.manifest["data"]["sha256"]


FIXES: list[Fix] = [
    Fix(
        2,
        "Parquet's categories of numbers stay categories, and its INT96 dates keep their year",
        changes_inputs=_misread_parquet,
    ),
    Fix(
        2,
        "quoted text in OpenML's tables is read as ARFF defines it",
        changes_inputs=_reparsed_openml,
    ),
    Fix(
        2,
        "the copies of a row stay on one side of every split, unless validation.split_copies=true",
        touches=_cuts_given_folds,
        changes_inputs=_refolds("copied_rows"),
    ),
    Fix(
        2,
        "folds in time hold about equal numbers of rows",
        touches=_cuts_periods,
        changes_inputs=_refolds("periods_evened"),
    ),
    Fix(
        2,
        "an empty cell of a tick-box column counts as not ticked",
        changes_inputs=reading_changes.tick_boxes,
    ),
    Fix(
        2, "a time with an offset is read as local time", changes_inputs=reading_changes.local_times
    ),
    Fix(2, "a column of row names is no predictor", changes_inputs=reading_changes.row_names),
    Fix(
        2, "header rows and titles are told from rows of data", changes_inputs=reading_changes.rows
    ),
    Fix(
        2,
        'the positive class is the one that says so, such as "Positive"',
        changes_inputs=reading_changes.positive_class,
    ),
    Fix(
        2,
        'spellings such as "9K" and "9K." are one label',
        changes_inputs=reading_changes.spellings,
    ),
    Fix(2, "a transformed target's predictions are bounded near its range", step_changes.by_bounds),
    Fix(2, "a booster's unset leaf size follows the number of rows", step_changes.by_leaf_size),
    Fix(2, "a model's defaults don't depend on the target's unit", step_changes.by_target_unit),
    Fix(2, "encoder=target encodes the standardised target", step_changes.by_target_encoding),
    Fix(2, "on a large table, samplers don't compare all pairs of rows", step_changes.by_near_rows),
    Fix(2, "imputer=knn may pick others of equally near rows", step_changes.by_tied_donors),
    Fix(2, "rusboost judges its trees on balanced weights", step_changes.by_rusboost),
    Fix(2, "quantile predicts a new level amid the known ones", step_changes.by_least_slopes),
    Fix(2, "linear gives no slope to a column that is constant", step_changes.by_constants),
    Fix(
        2, "an svm gives a score for each class, not for each pair", step_changes.by_pairwise_scores
    ),
    Fix(2, "a parameter that names or weighs a class follows its label", step_changes.by_labels),
    Fix(2, "an alias of a booster's parameter takes its place", step_changes.by_aliases),
    Fix(2, "a formula with keep=true keeps the columns that it uses", step_changes.by_kept_columns),
    Fix(
        2,
        "nested validation pools R2 over small folds",
        lambda run, candidate: _nests_small_folds(run),
    ),
    Fix(2, "under leave-one-out, a negative correlation counts as none", _correlates_left_out),
]


def fixes_of_inputs(run: Run, now: Manifest) -> list[Fix]:
    return [fix for fix in _since(run) if fix.changes_inputs(run, now)]


def fixes_of_candidates(run: Run, candidates: Iterable[Candidate]) -> dict[str, list[Fix]]:
    """By id, for those that any fix touches."""
    fixes = _since(run)
    found = {
        c.id: [fix for fix in fixes if any(fix.touches(run, m) for m in c.members or [c])]
        for c in candidates
    }
    return {name: touching for name, touching in found.items() if touching}


def _since(run: Run) -> list[Fix]:
    return [fix for fix in FIXES if fix.since > run.manifest["format"]]
