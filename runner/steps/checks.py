"""What can be known before any fitting: wrong column names, and pairings that can't work."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from runner.data.splitters import Rows
from runner.errors import ConfigError, nearest
from runner.spec import Split, Step
from runner.steps.clustering import checks as clustering
from runner.steps.columns import ColumnStep
from runner.steps.networks import checks as networks
from runner.steps.registry import Context, Recipe, Stage

_MAKES_COLUMNS = ("features", "reducer", "encoder")


def check_columns(recipe: Recipe, context: Context) -> None:
    """Names can be checked up to the first step that makes columns of its own."""
    for stage in recipe.stages:
        step = stage.estimator
        if isinstance(step, ColumnStep) and stage.step.columns is not None:
            key, selection = f"{stage.step.group}.columns", step.selection
            for name in (*(selection.names or ()), *selection.exclude):
                if name not in context.kinds:
                    raise ConfigError(
                        f'{key} names "{name}", which is not a predictor.',
                        nearest(name, context.kinds),
                    )
            kinds = {*step.kinds, *(("numeric", "categorical") * ("categories" in stage.step.meta))}
            if stage.name != "imputer_categories":
                _check_kinds(stage, key, kinds, context)
        if stage.step.group in _MAKES_COLUMNS or stage.step.params.get("add_indicator"):
            return


def _check_kinds(stage: Stage, key: str, kinds: set[str], context: Context) -> None:
    selection = stage.estimator.selection
    held = {name: kind for name, kind in context.kinds.items() if selection.holds(name, name, kind)}
    for name in selection.names or ():
        if name in held and held[name] not in kinds:
            raise ConfigError(
                f'{stage.step} can\'t take "{name}" in {key}: it is {held[name]}.',
                "Leave it out, or change its kind with dataset.types.",
            )
    if selection.matches is not None and not held:
        raise ConfigError(f'{key}: no predictor matches "{selection.matches}".')


@dataclass(frozen=True, eq=False)
class Pairings:
    """Judges candidates against the data and the folds."""

    context: Context
    rows: Rows
    splits: Sequence[Split]
    gaps: Sequence[str]
    """The numeric predictors that have missing values."""

    def why_skipped(self, recipe: Recipe) -> str | None:
        return next(self._reasons(recipe), None)

    def _reasons(self, recipe: Recipe) -> Iterator[str]:
        candidate, model = recipe.candidate, recipe.model
        estimator = model.estimator.estimator
        if self.context.task == "clustering":
            before = [(stage.step, stage.estimator) for stage in recipe.stages]
            yield from clustering.reasons(model.step, before, self.rows.count)
        yield from networks.reasons(candidate, self.context.roles)
        samplers = candidate.of("resampling")
        weighted = "weight" in self.rows.roles
        for sampler in samplers:
            yield from self._sampler_reasons(sampler, model.step, weighted)
        weighting = [str(s) for s in samplers if s.meta.get("rows") == "weighted"]
        if (weighted or weighting) and not has_fit_parameter(estimator, "sample_weight"):
            yield f"{model.step} takes no weights, which {(weighting or ['dataset.weight'])[0]} needs."
        if self.gaps and not any(
            candidate.of(group) for group in ("imputer", "filter", "features")
        ):
            refusing = [s.step for s in (*recipe.stages, model) if _refuses_gaps(s)]
            if refusing:
                yield f'{refusing[0]} takes no missing values, but "{self.gaps[0]}" has some. Choose an imputer.'
        needs = self.context.metric["_meta_"].get("needs")
        gives = "predict_proba" if candidate.of("calibration") else model.estimator.gives()
        if (needs == "probabilities" and gives != "predict_proba") or (
            needs == "scores" and not gives
        ):
            metric = self.context.metric["_meta_"]["name"]
            yield f"metric={metric} needs {needs}, which {model.step} doesn't give. Try calibration=sigmoid, or another metric."

    def _sampler_reasons(self, sampler: Step, model: Step, weighted: bool) -> Iterator[str]:
        rows = sampler.meta.get("rows")
        if rows == "synthetic" and weighted:
            yield f"{sampler} makes new rows, which have no dataset.weight. Try resampling=oversample."
        parameter = model.meta.get("inner_validation", "")
        if rows in ("copied", "synthetic") and model.params.get(parameter):
            yield f"model.{parameter} would validate on the rows that {sampler} adds. Set it to false."
        parameter = sampler.meta.get("neighbours", "")
        neighbours = sampler.params.get(parameter)
        if type(neighbours) is int and self._rarest[0] <= neighbours:
            count, label, fold = self._rarest
            fewer = f"resampling.{parameter}={count - 1}, or " if count > 1 else ""
            yield (
                f'{sampler} needs {neighbours + 1} rows of class "{label}" in each training fold, '
                f"but fold {fold} has {count}. Try {fewer}resampling=oversample."
            )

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


def _refuses_gaps(stage: Stage) -> bool:
    if stage.step.group == "resampling":
        return stage.step.meta.get("rows") == "synthetic"
    if (
        stage.step.meta.get("gaps")
        or "numeric" not in stage.reads
        or stage.step.columns is not None
    ):
        return False
    wrapped = vars(stage.estimator).get("estimator", vars(stage.estimator).get("transformer"))
    # Only scikit-learn's own tags are reliable: a user's class rarely sets them.
    return (
        type(wrapped).__module__.startswith(("sklearn", "runner"))
        and not get_tags(wrapped).input_tags.allow_nan
    )
