"""Skip a candidate that can't fit in memory, before the sweep begins.

Each figure is the least that the candidate will hold at once, so none that would fit is skipped.
Nothing is assumed after a step that may drop rows or columns.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from runner.engine.evaluate import attempt
from runner.engine.executors.machine import memory_limit
from runner.engine.workspace import Workspace
from runner.formatting import format_bytes
from runner.spec import Candidate, Split
from runner.steps.base import takes_sparse
from runner.steps.cores import is_forest
from runner.steps.pipeline.columns import DropRows
from runner.steps.pipeline.inputs import KeepColumns
from runner.steps.pipeline.registry import PipelineStage, Recipe
from runner.steps.pipeline.wrappers import unwrap
from runner.steps.preprocessing.encoders import OneHot
from runner.steps.preprocessing.polynomial import Polynomial
from runner.steps.table import MAX_DENSE_BYTES

_PAIRWISE = {
    "sklearn.decomposition.KernelPCA": 1,
    "sklearn.manifold.Isomap": 1,
    "sklearn.kernel_ridge.KernelRidge": 1,
    "sklearn.gaussian_process.GaussianProcessRegressor": 2,
    "sklearn.gaussian_process.GaussianProcessClassifier": 2,
    "sklearn.cluster.AffinityPropagation": 4,
}
"""How many matrices of rows x rows each holds."""
_KEEP_COLUMNS = ("imputer", "transform", "scaler", "resampling", "target_transform")
_NODE_BYTES = 64
_SMALLER_TREES = 0.9
"""The other trees of a forest may be so much smaller than the one that was measured."""
_FEWER_LEVELS = "encoder.min_frequency=20, encoder=ordinal or encoder=target"


class _Need(NamedTuple):
    size: float
    what: str
    remedy: str


@dataclass(eq=False)
class MemoryCheck:
    """`workers` is None where they are on other machines. Those in `fitted` have results."""

    workspace: Workspace
    splits: Sequence[Split]
    workers: int | None
    fitted: Collection[str] = ()
    _tree_sizes: dict[Any, int] = field(default_factory=dict)

    def why_skipped(self, recipe: Recipe) -> str | None:
        candidate = recipe.candidate
        if candidate.id in self.fitted or candidate.takes_raw:
            return None
        for need in self._needs(recipe):
            if reason := need if isinstance(need, str) else self._shortage(need):
                return reason
        return None

    def _shortage(self, need: _Need) -> str | None:
        if self.workers is None or need.size * self._at_once <= self._limit:
            return None
        room = int(self._limit // need.size)
        each = f" in each of {self._at_once} workers" if room else ""
        fewer = f"executor.workers={room}, " if room else ""
        return (
            f"{need.what} would take at least {format_bytes(need.size)}{each}, but there is "
            f"{format_bytes(self._limit)} of memory. Try {fewer}{need.remedy}; "
            "or resume the run on a larger machine."
        )

    @cached_property
    def _limit(self) -> int:
        return memory_limit()

    @cached_property
    def _rows(self) -> np.ndarray:
        return max((split.train for split in self.splits), key=len)

    @cached_property
    def _at_once(self) -> int:
        """The workers that will be on folds of about that size together. In time, folds grow."""
        alike = sum(len(split.train) >= 0.95 * len(self._rows) for split in self.splits)
        return min(self.workers or 1, alike)

    def _needs(self, recipe: Recipe) -> Iterator[_Need | str]:
        """Text is a fixed limit that the fit would meet on any machine."""
        stages, rows = (*recipe.stages, recipe.model), len(self._rows)
        yield from self._expansions(recipe)
        for stage in stages:
            if _may_drop_rows(stage):
                return
            if matrices := self._pairwise(stage):
                what = f"{stage.step}'s values for all pairs of {rows:,} rows"
                other = stage.step.meta.quadratic or f"another {stage.step.group}"
                yield _Need(8 * matrices * rows**2, what, f"{other}, or fewer rows (dataset.query)")
        if is_forest(forest := recipe.model.estimator.estimator):
            yield from self._forest(recipe.candidate, forest)

    def _pairwise(self, stage: PipelineStage) -> float:
        step = stage.step
        if step.meta.quadratic:
            return step.params.get("linkage") != "single" and not step.params.get("connectivity")
        return _PAIRWISE.get(step.target, 0)

    def _expansions(self, recipe: Recipe) -> Iterator[_Need | str]:
        rows, (numbers, levels), encoded = len(self._rows), self._all_columns, 0
        for stage in recipe.stages:
            step, made = stage.step, getattr(stage.estimator, "transformer", None)
            if isinstance(stage.estimator, KeepColumns):
                numbers, levels = self._columns(stage.estimator.kinds)
            elif _may_drop_rows(stage) or step.columns is not None:
                return
            elif isinstance(made, Polynomial):
                if why := made.too_large(rows, numbers):
                    yield f"{step}: {why}"
                numbers = made.width(numbers)
                remedy = "a lower features.degree, or fewer features.columns"
                yield _Need(8 * rows * numbers, f"the {numbers:,} columns of {step}", remedy)
            elif type(made) is OneHot and made.get_params() == OneHot().get_params():
                encoded, levels = encoded + levels, 0
            elif step.group not in _KEEP_COLUMNS and step.meta.kinds not in (("date",), ("text",)):
                return
        model = recipe.model
        takes_all = model.step.meta.input == "table" or takes_sparse(model.estimator.estimator)
        meta = model.step.meta
        if encoded and (not meta.quick if meta.dense else not takes_all):
            size = 8 * rows * (numbers + encoded)
            what = f"{model.step} takes no sparse input, so its {numbers + encoded:,} columns"
            if size > MAX_DENSE_BYTES:
                yield (
                    f"{what} would take {format_bytes(size)}; the limit is "
                    f"{format_bytes(MAX_DENSE_BYTES)}. Try {_FEWER_LEVELS}."
                )
            yield _Need(size, what, _FEWER_LEVELS)

    @cached_property
    def _all_columns(self) -> tuple[int, int]:
        return self._columns(self.workspace.context.kinds)

    def _columns(self, names: Collection[str]) -> tuple[int, int]:
        """How many of them are numbers, and how many levels the others have."""
        kinds = self.workspace.context.kinds
        numbers = sum(kinds[name] == "numeric" for name in names)
        return numbers, sum(self._levels.get(name, 0) for name in names)

    @cached_property
    def _levels(self) -> dict[str, int]:
        frame, kinds = self.workspace.frame, self.workspace.context.kinds
        codes = {name: frame[name].array.codes for name in kinds if kinds[name] == "categorical"}
        return {
            name: int(np.count_nonzero(np.bincount(own[self._rows].astype(int) + 1)[1:]))
            for name, own in codes.items()
        }

    def _forest(self, candidate: Candidate, forest: Any) -> Iterator[_Need]:
        """How large trees grow depends on the data. If they could be too large, one is grown."""
        trees, depth, rows = forest.n_estimators, forest.max_depth, len(self._rows)
        if type(trees) is not int or self.workers is None:
            return
        node = _NODE_BYTES + 8 * max(1, len(self.workspace.context.classes))
        leaves = min(rows, 2 ** min(depth, 64)) if type(depth) is int else rows
        if 2 * leaves * node * trees * self._at_once > self._limit:
            size = _SMALLER_TREES * trees * node * self._nodes(candidate, self._limit // (8 * node))
            remedy = "a higher model.min_samples_leaf, or fewer model.n_estimators"
            yield _Need(size, f"the {trees:,} trees of {candidate.model}", remedy)

    def _nodes(self, candidate: Candidate, most_rows: int) -> int:
        """Of one tree. 0 if it can't be grown, which the candidate's own fits will explain."""
        model, workspace = candidate.model, self.workspace
        one = replace(model, params={**model.params, "n_estimators": 1}, defaulted=frozenset())
        rules = ("calibration", "threshold")
        steps = (one if s is model else s for s in candidate.steps if s.group not in rules)
        pilot, rows = Candidate(tuple(steps)), self._rows[:: 1 + len(self._rows) // most_rows]

        def grow() -> int:
            pipeline = workspace.registry.pipeline(pilot)
            pipeline.fit(workspace.frame.iloc[rows], workspace.target(rows))
            return unwrap(pipeline)[-1][1].estimators_[0].tree_.node_count

        if pilot.id not in self._tree_sizes:
            self._tree_sizes[pilot.id] = attempt("one tree", grow)[0] or 0
        return self._tree_sizes[pilot.id]


def _may_drop_rows(stage: PipelineStage) -> bool:
    if stage.step.group == "resampling":
        return stage.step.meta.rows in (None, "dropped")
    return isinstance(stage.estimator, DropRows)
