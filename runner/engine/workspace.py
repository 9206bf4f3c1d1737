"""What every worker holds: the data, sent once, and the means to build and score pipelines."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from runner.config.settings import Settings
from runner.data.dataset import Dataset
from runner.data.given import GivenColumns
from runner.engine.evaluate import State
from runner.metrics.applies import can_pool
from runner.metrics.given import ranks_by_decisions
from runner.metrics.ratings import rating_scale
from runner.metrics.scoring import Metric, Truth, make_metric
from runner.option import Option
from runner.own_code.sources import OwnModule
from runner.spec import SAMPLE, Candidate, Split
from runner.steps.labels import label_array
from runner.steps.pipeline.clusterer import numbered
from runner.steps.pipeline.recipe import Context
from runner.steps.pipeline.registry import Registry
from runner.steps.table import FeatureTable
from runner.tasks import TASKS, learns_target
from runner.validation.copies import CopyRule
from runner.validation.folds import role_columns, rows_of
from runner.validation.layouts import Rows


@dataclass(eq=False)
class Workspace:
    frame: pd.DataFrame
    """The predictors, the roles, and the columns that others are derived from."""
    truth: Truth | None
    context: Context
    metric_options: Sequence[Option]
    modules: tuple[OwnModule, ...] = ()
    """The user's own, which a worker imports from here and never from their files."""
    given: GivenColumns | None = None
    """If some model takes the columns as they were given."""

    def __reduce__(self) -> Any:
        """What is derived is cheaper to make again than to send."""
        return Workspace, tuple(getattr(self, field.name) for field in fields(self))

    def frame_for(self, candidate: Candidate) -> pd.DataFrame:
        """What its plain pipeline is fitted on."""
        return self.given.whole if self.given and candidate.takes_raw else self.frame

    @cached_property
    def registry(self) -> Registry:
        return Registry(self.context)

    @cached_property
    def metrics(self) -> list[Metric]:
        return [make_metric(option, self.context.costs) for option in self.metric_options]

    def metrics_for(self, split: Split) -> list[Metric]:
        """Folds that are pooled get no scores of their own, and their pool none that rank rows."""
        if split.part.startswith("pooled"):
            return [metric for metric in self.metrics if can_pool(metric.needs)]
        if split.part.startswith(SAMPLE):
            return self.metrics[:1]
        is_fold = split.part == "cv" or split.part.startswith("inner")
        return [] if is_fold and self.registry.inner.splitter.pooled else self.metrics

    @cached_property
    def table(self) -> FeatureTable:
        """Every row, coded once. Codes tell the steps nothing but the levels' order."""
        table = self.registry.reader().fit_apply(self.frame, self.truth and self.truth.values)
        table = replace(table, given=self.given)
        return numbered(table) if TASKS[self.context.task].finds_clusters else table

    def target(self, rows: np.ndarray) -> np.ndarray | None:
        """As the user would pass it: numbers, or their own labels."""
        if self.truth is None or not learns_target(self.context.task):
            return None
        values = self.truth.values[rows]
        return label_array(self.context.classes)[values] if self.context.classes else values

    def roles(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        return {name: values[rows] for name, values in self.table.roles.items()}

    def rows(self, positions: np.ndarray) -> Rows:
        """As splits and samples see them."""
        target = self.truth.values[positions] if self.truth else None
        return Rows(len(positions), self.context.task, target, self.roles(positions))

    def state(self, split: Split) -> State:
        return State(
            self.table.take(split.train), self.target(split.train), self.table.take(split.test)
        )


def scale_of(dataset: Dataset) -> np.ndarray | None:
    """The steps of a target that is a rating."""
    if dataset.target is None:
        return None
    rule = dataset.reading.columns[dataset.target].as_dict()
    return rating_scale(dataset.frame[dataset.target].array, dataset.classes, rule)


def make_workspace(
    dataset: Dataset,
    settings: Settings,
    metric_options: Sequence[Option],
    copies: CopyRule | None = None,
    raw: tuple[str, ...] = (),
    given: GivenColumns | None = None,
) -> Workspace:
    rows = rows_of(dataset)
    positive = None if dataset.positive is None else dataset.classes.index(dataset.positive)
    context = Context(
        task=rows.task,
        kinds={name: dataset.kinds[name] for name in dataset.predictors},
        reading=dataset.reading,
        validation=settings.validation,
        roles=dataset.roles,
        classes=dataset.classes,
        positive=positive,
        class_order=dataset.class_order if learns_target(rows.task) else (),
        seed=settings.seed,
        metric=metric_options[0],
        costs=settings.costs,
        copies=copies,
        raw=raw,
        layout=given.layout if given else None,
        ranks_by_decisions=any(map(ranks_by_decisions, metric_options)),
    )
    truth = None
    if rows.target is not None:
        weights, scale = rows.roles.get("weight"), scale_of(dataset)
        truth = Truth(rows.target, weights, len(dataset.classes), positive, scale=scale)
    columns = list(dict.fromkeys([*dataset.predictors, *role_columns(dataset.roles), *raw]))
    return Workspace(dataset.frame[columns], truth, context, metric_options, given=given)
