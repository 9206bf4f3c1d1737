"""What can be known before any fitting: steps that don't suit each other, the data or the folds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags

from runner.spec import COLUMN_SET, Split, Step
from runner.steps.base import CheckedEstimator
from runner.steps.clustering import checks as clustering
from runner.steps.networks import checks as networks
from runner.steps.pipeline import model_checks
from runner.steps.pipeline.recipe import Context, PipelineStage, Recipe
from runner.tasks import TASKS
from runner.validation.folds import InnerFolds
from runner.validation.layouts import Rows


@dataclass(frozen=True, eq=False)
class Compatibility:
    """Judges candidates against the data and the folds."""

    context: Context
    rows: Rows
    splits: Sequence[Split]
    frame: pd.DataFrame

    def why_skipped(self, recipe: Recipe) -> str | None:
        return next(self._reasons(recipe), None)

    def _reasons(self, recipe: Recipe) -> Iterator[str]:
        candidate, model = recipe.candidate, recipe.model
        if TASKS[self.context.task].finds_clusters:
            before = [(stage.step, stage.estimator) for stage in recipe.stages]
            yield from clustering.reasons(
                model.step, model.estimator.estimator, before, self.rows.count
            )
        yield from networks.reasons(candidate, self.context.roles)
        for sampler in candidate.of("resampling"):
            yield from self._sampler_reasons(sampler, recipe)
        yield from self._step_reasons(candidate.steps)
        yield from model_checks.reasons(recipe, self.context, self.rows)
        may_fill = any(candidate.of(group) for group in ("imputer", "filter", "features"))
        if not may_fill and (column := self._incomplete_column(recipe)):
            for stage in filter(_refuses_missing, (*recipe.stages, model)):
                yield (
                    f'{stage.step} takes no missing values, but "{column}" has some. '
                    "Choose an imputer."
                )

    def _step_reasons(self, steps: Sequence[Step]) -> Iterator[str]:
        adding = None
        for step in steps:
            if adding and step.group == "encoder" and step.meta.inner_folds:
                yield (
                    f"{step} would learn each row's own target from the rows that {adding} adds. "
                    "Put encoder before resampling in steps."
                )
            adding = step if step.meta.rows in ("copied", "synthetic") else adding
            most = step.meta.max_rows
            if most and (rows := max(len(split.train) for split in self.splits)) > most:
                yield f"{step} compares all pairs of rows; it takes {most:,} rows, not {rows:,}."

    def _sampler_reasons(self, sampler: Step, recipe: Recipe) -> Iterator[str]:
        rows, model = sampler.meta.rows, recipe.model.step
        if rows == "synthetic" and "weight" in self.rows.roles:
            yield f"{sampler} makes rows that have no dataset.weight. Try resampling=oversample."
        if rows == "copied" and sampler.params.get("shrinkage"):
            yield f"{sampler} makes exact copies, so it takes no shrinkage. Try resampling=smote."
        parameter = model.meta.inner_validation or ""
        if rows in ("copied", "synthetic") and model.params.get(parameter):
            yield f"model.{parameter} would validate on rows that {sampler} adds. Set it to false."
        if rows == "synthetic" and model.meta.inner_folds and not parameter:
            yield f"{model} would validate on rows that {sampler} makes. Try resampling=oversample."
        if sampler.meta.neighbours:
            yield from self._neighbour_reasons(sampler, recipe)

    def _neighbour_reasons(self, sampler: Step, recipe: Recipe) -> Iterator[str]:
        from runner.steps.sampling import too_few_rows  # slow to import

        count, label, fold = self._rarest
        counts = {"": count}
        if recipe.needs_inner_folds:
            counts[" in an inner fold"] = InnerFolds.training_rows(count)
        for where, count in counts.items():
            found = f"fold {fold} has {count}{where}"
            if reason := too_few_rows(sampler.meta, sampler.params, label, count, found):
                yield f"{sampler} {reason}"

    def _incomplete_column(self, recipe: Recipe) -> str | None:
        """The candidate's first numeric predictor that has missing values."""
        sets = (stage.estimator.kinds for stage in recipe.stages if stage.step.group == COLUMN_SET)
        own = next(sets, self.context.kinds)
        return next((name for name in self._incomplete_columns if name in own), None)

    @cached_property
    def _incomplete_columns(self) -> list[str]:
        numeric = (name for name, kind in self.context.kinds.items() if kind == "numeric")
        return [name for name in numeric if self.frame[name].hasnans]

    @cached_property
    def _rarest(self) -> tuple[int, Any, int]:
        """The smallest class of any fold's training rows: its size, its label, and the fold."""
        assert self.rows.target is not None
        counts = np.array(
            [
                np.bincount(self.rows.target[s.train], minlength=len(self.context.classes))
                for s in self.splits
            ]
        )
        split, label = divmod(int(counts.argmin()), counts.shape[1])
        return int(counts.min()), self.context.classes[label], self.splits[split].fold


def _refuses_missing(stage: PipelineStage) -> bool:
    if stage.step.group == "resampling":
        return stage.step.meta.input in (None, "array")
    if "numeric" not in stage.reads or stage.step.columns is not None:
        return False
    if stage.step.meta.takes_missing is not None:
        return not stage.step.meta.takes_missing
    wrapped = vars(stage.estimator).get("estimator", vars(stage.estimator).get("transformer"))
    if not isinstance(wrapped, BaseEstimator) or get_tags(wrapped).input_tags.allow_nan:
        return False
    # Only our tags and scikit-learn's are reliable: a user's class rarely sets them.
    return isinstance(wrapped, CheckedEstimator) or _is_scikit_learns(type(wrapped))


def _is_scikit_learns(kind: type) -> bool:
    """Whether one of its public modules offers this class. `all_estimators` takes a second."""
    loaded = (vars(sklearn)[name] for name in sklearn.__all__ if name in vars(sklearn))
    return any(vars(module).get(kind.__name__) is kind for module in loaded)
