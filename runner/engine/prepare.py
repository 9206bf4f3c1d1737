"""Everything that comes before the first fit: read the data, cut the folds, and check the sweep."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from runner.config.arguments import Arguments
from runner.config.metrics import choose_metrics
from runner.config.options import all_serve, task_hint
from runner.config.quantiles import with_quantiles
from runner.config.settings import Settings
from runner.config.space import Space
from runner.config.sweep import Sweep, compose_sweeps
from runner.data.database import with_queried_rows
from runner.data.dataset import Dataset
from runner.data.given import GivenColumns, given_columns
from runner.data.limits import check_predictions
from runner.data.load import load
from runner.engine.candidates import Candidates
from runner.engine.executors.base import Executor
from runner.engine.executors.processes import usable_cores
from runner.engine.memory import MemoryCheck
from runner.engine.search.auto.shape import with_suited_validation
from runner.engine.search.base import Search
from runner.engine.used_code import UsedCode
from runner.engine.workspace import Workspace, make_workspace, scale_of
from runner.errors import ConfigError, require_password
from runner.importing import allow_imports_from, instantiate
from runner.metrics.applies import Scoring
from runner.metrics.given import settled
from runner.metrics.scoring import Truth, make_metric
from runner.option import Node, Option
from runner.spec import Candidate, Prediction, Split
from runner.steps.pipeline.checks import Compatibility
from runner.steps.pipeline.inputs import names_read, raw_columns
from runner.tasks import learns_target
from runner.validation.folds import Folds, RareClassError, make_folds, rows_of
from runner.validation.nested import with_outer_folds
from runner.wording import counted


@dataclass(frozen=True, eq=False)
class PreparedSweep:
    """A sweep that has passed every check that needs no fit."""

    arguments: Arguments
    sweep: Sweep
    dataset: Dataset
    folds: Folds
    workspace: Workspace
    candidates: Candidates
    search: Search
    preview: list[Candidate]
    """What the search will try, as far as that can be known without a score."""
    executor: Executor
    code: UsedCode
    tracker: Any
    """What logs the finished run, or None."""

    @property
    def settings(self) -> Settings:
        return self.sweep.settings

    @property
    def runnable(self) -> list[Candidate]:
        return [candidate for candidate in self.preview if not candidate.skipped]


def compose(
    arguments: Arguments,
    config_name: str | Node | None,
    config_dir: str | Path | None,
    multirun: bool = True,
) -> list[Sweep]:
    allow_imports_from(config_dir, Path.cwd())
    return compose_sweeps(
        arguments.overrides,
        config_name=config_name,
        config_dir=config_dir,
        multirun=multirun,
        has_frame=arguments.frame is not None,
    )


def read_dataset(sweep: Sweep, arguments: Arguments, hint: Any = None) -> Dataset:
    settings = sweep.settings
    config = settings.dataset.params
    test = settings.holdout if isinstance(settings.holdout, str) else None
    return load(
        config,
        arguments.frame,
        task_hint=hint,
        need_target=learns_target(config["task"]) and learns_target(hint),
        test=test if arguments.test_frame is None else arguments.test_frame,
        mentions="" if all(sweep.raw_models) else None,  # no column's type bears on a Pipeline
        derived_from=names_read(sweep.each_node("features")),
    )


def read_given(dataset: Dataset, settings: Settings, arguments: Arguments) -> GivenColumns:
    """The rows of `read_dataset`, as a Pipeline gets them."""
    train = settings.dataset.params["path"] if arguments.frame is None else arguments.frame
    test = settings.holdout if isinstance(settings.holdout, str) else None
    return given_columns(
        dataset, train, test if arguments.test_frame is None else arguments.test_frame
    )


def _object_notes(as_given: GivenColumns | None, ranking: Option) -> Iterator[str]:
    if as_given:
        columns = counted(len(as_given.layout.labels), "column")
        how = "as they were given" if as_given.layout.exact else "as they were read"
        yield f"A Pipeline, or a model that needs none of our steps, gets {columns} {how}."
    if ranking.meta.as_given:
        yield f"Candidates are ranked by {ranking.name}: {ranking.meta.better} is better."


def _with_fitting_task(dataset: Dataset, sweep: Sweep, arguments: Arguments) -> Dataset:
    """A rating whose rarest value can't be in every fold is taken as a quantity."""
    settings = sweep.settings
    if not dataset.is_rating or not all_serve(sweep, "regression"):
        return dataset
    try:
        make_folds(dataset, settings.validation, settings.holdout, settings.seed)
    except RareClassError:
        dataset = read_dataset(sweep, arguments, "regression")
        why = "It is a rating with a value too rare to be a class; dataset.task changes that."
        note = f"{dataset.task_note} {why}"
        reading = dataset.reading.updated(notes=(*dataset.reading_notes, note))
        return replace(dataset, task_note=note, reading=reading)
    return dataset


def _can_score(dataset: Dataset, settings: Settings, ranking: Option, truth: np.ndarray) -> bool:
    """Whether perfect predictions of these classes would have a score. A user's metric is asked
    only about rows of every class."""
    classes, metric = len(dataset.classes), make_metric(ranking, settings.costs)
    if len(np.unique(truth)) == classes:
        return True
    positive = None if dataset.positive is None else dataset.classes.index(dataset.positive)
    perfect = Prediction(truth, np.eye(classes)[truth], True)
    whole = Truth(truth, None, classes, positive, scale=scale_of(dataset))
    return not metric.slow and np.isfinite(metric(whole.outcome(np.arange(len(truth)), perfect))[0])


def prepare(sweep: Sweep, arguments: Arguments, fitted: Collection[str] = ()) -> PreparedSweep:
    """Raises on any mistake that can be found without fitting. The candidates in `fitted` have
    results already, so this machine's memory is no reason to skip them."""
    given = sweep.settings  # with the passwords
    for key in ("tracker.uri", "executor.address"):
        require_password(key, sweep.urls.get(key, ""))
    tracker = instantiate(given.tracker.node) if given.tracker.target else None
    rows = with_queried_rows(given.dataset.params, arguments.frame)
    sweep, arguments = sweep.without_password(), replace(arguments, frame=rows)
    settings = sweep.settings
    dataset = read_dataset(sweep, arguments, task_hint(sweep))
    sweep = with_suited_validation(sweep, dataset)
    settings = sweep.settings
    dataset = _with_fitting_task(dataset, sweep, arguments)
    assert dataset.task is not None
    if settings.blend and not learns_target(dataset.task):
        raise ConfigError(
            f"a blend averages predictions of a target, and {dataset.task} has none.",
            "Leave blend out.",
        )
    rating = scale_of(dataset) is not None
    scoring = Scoring(dataset.task, len(dataset.classes), settings.costs, rating=rating)
    truth = rows_of(dataset).target if learns_target(dataset.task) else None
    settle = partial(settled, truth=truth, classes=dataset.classes)
    metrics = choose_metrics(settings, sweep.library, scoring, settle)
    sweep, metrics = with_quantiles(sweep, metrics, dataset.task)
    is_backtest = settings.validation.params.get("horizon")
    can_score = partial(_can_score, dataset, settings, metrics[0]) if is_backtest else None
    folds = make_folds(dataset, settings.validation, settings.holdout, settings.seed, can_score)
    if folds.pooled and settings.search.meta.by_fold:
        raise ConfigError(
            "a race compares fold scores, and leave-one-out has none.", "Try validation=kfold."
        )
    replace(scoring, pooled=folds.pooled).require(metrics[0].meta)
    folds = with_outer_folds(dataset, settings.validation, folds, settings.seed, can_score)
    space = Space(sweep, dataset.task, min(len(split.train) for split in folds.all_splits))
    raw = raw_columns(sweep.each_node("features"), dataset.reading)
    as_given = read_given(dataset, settings, arguments) if any(sweep.raw_models) else None
    told = (*dataset.reading_notes, *_object_notes(as_given, metrics[0]))
    dataset = replace(dataset, reading_notes=told)
    workspace = make_workspace(dataset, settings, metrics, folds.copy_rule, raw, as_given)
    assert workspace.metrics  # a metric that can't be built is named now
    compatibility = Compatibility(
        workspace.context, rows_of(dataset, folds.copies), folds.all_splits, dataset.frame
    )
    executor = instantiate(given.executor.node)
    memory = MemoryCheck(workspace, folds.splits, _local_workers(given), fitted)
    candidates = Candidates(space, workspace.registry, compatibility, memory)
    search = instantiate(settings.search.node)
    preview = search.preview(candidates)
    _check_size(preview, folds, len(dataset.classes))
    code = UsedCode.of(sweep, metrics)
    workspace.modules = code.modules
    return PreparedSweep(
        arguments,
        sweep,
        dataset,
        folds,
        workspace,
        candidates,
        search,
        preview,
        executor,
        code,
        tracker,
    )


def _local_workers(settings: Settings) -> int | None:
    """None if they are on a cluster."""
    params = settings.executor.params
    return None if params.get("address") else params.get("workers") or usable_cores()


def final_rows(settings: Settings, dataset: Dataset, holdout: Split) -> np.ndarray:
    """Those that the saved model is trained on. A test file stays unseen, to be predicted later."""
    own = np.arange(len(dataset.frame) - dataset.test_rows)  # with those in a gap or a buffer
    return own if settings.refit == "all" and (holdout.test < len(own)).any() else holdout.train


def _check_size(preview: list[Candidate], folds: Folds, classes: int) -> None:
    reasons = [candidate.skipped for candidate in preview]
    if all(reasons):
        raise ConfigError(("no candidate can run: " if len(reasons) > 1 else "") + str(reasons[0]))
    tested = sum(len(split.test) for split in folds.all_splits)
    check_predictions(reasons.count(None) * tested * (1 + classes))
