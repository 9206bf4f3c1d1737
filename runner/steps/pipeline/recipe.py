"""A candidate as unfitted estimators in their order, and what they may know of the run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from runner.data.given import GivenLayout
from runner.data.reading import Reading
from runner.option import Option
from runner.spec import Candidate, Roles, Step
from runner.steps.table import ENCODED_FROM, KINDS
from runner.tasks import Task
from runner.validation.copies import CopyRule
from runner.validation.folds import InnerFolds

EVERYTHING = frozenset([*KINDS, ENCODED_FROM, "target", "rows"])


@dataclass(frozen=True, eq=False)
class Context:
    """What the steps may know about a run. It holds no rows."""

    task: Task
    kinds: Mapping[str, str]
    """The predictors."""
    reading: Reading
    validation: Option
    metric: Option
    roles: Roles = Roles()
    classes: tuple[Any, ...] = ()
    positive: int | None = None
    """The positive class's position in `classes`."""
    class_order: tuple[int, ...] = ()
    """The positions in `classes`, in the order in which estimators get them."""
    seed: int = 0
    costs: Mapping[str, float | None] = field(default_factory=dict)
    copies: CopyRule | None = None
    raw: tuple[str, ...] = ()
    """The columns that any candidate derives others from."""
    layout: GivenLayout | None = None
    """Of the columns as they were given, if some model takes those."""
    ranks_by_decisions: bool = False
    """Whether some metric is a scorer that prefers decision values to probabilities."""


@dataclass(frozen=True, eq=False)
class PipelineStage:
    """An unfitted estimator, with the parts of a table that it reads and those it may change."""

    step: Step
    name: str
    estimator: Any
    key: str
    reads: frozenset[str] = EVERYTHING
    writes: frozenset[str] = EVERYTHING


@dataclass(frozen=True, eq=False)
class Recipe:
    candidate: Candidate
    stages: tuple[PipelineStage, ...]
    """Before the model: the target's transform if there is one, then transformers and samplers."""
    model: PipelineStage
    rules: tuple[PipelineStage, ...]

    @property
    def needs_inner_folds(self) -> bool:
        return InnerFolds.needed_by(rule.estimator for rule in self.rules)
