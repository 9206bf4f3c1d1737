"""The typed form of `search.candidates` and `search.tried`."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self

from runner.engine.search.auto.shape import TableShape
from runner.errors import ConfigError
from runner.option import Meta
from runner.parameters import Count, NotNegative, Positive, Record, Share, number
from runner.spec import STEP_GROUPS
from runner.tasks import Task

_Limit = Annotated[float, number()]
_SKEWED = 0.5


@dataclass(frozen=True, kw_only=True)
class Conditions(Record):
    """All that are given must hold."""

    task: Task | None = None
    min_rows: _Limit = 0
    max_rows: _Limit = math.inf
    min_cells: _Limit = 0
    max_cells: _Limit = math.inf
    min_classes: _Limit = 0
    max_classes: _Limit = math.inf
    max_columns: _Limit = math.inf
    max_numbers: _Limit = math.inf
    """Numeric columns."""
    min_levels: _Limit = 0
    text: bool = False
    skewed: Literal["positive", "not_negative"] | None = None
    """The target has a long upper tail, and values of this kind."""
    metrics: tuple[str, ...] = ()
    scores_labels: bool = False
    without: str | None = None
    """A model that the sweep can't use."""

    def hold(self, shape: TableShape, task: Task, metric: Meta, usable: Collection[str]) -> bool:
        in_range = shape.least_target > 0 if self.skewed == "positive" else shape.least_target >= 0
        return (
            self.task in (None, task)
            and self.min_rows <= shape.rows <= self.max_rows
            and self.min_cells <= shape.rows * shape.columns <= self.max_cells
            and self.min_classes <= shape.classes <= self.max_classes
            and shape.columns <= self.max_columns
            and shape.numbers <= self.max_numbers
            and self.min_levels <= shape.levels
            and (shape.text or not self.text)
            and (not self.skewed or (shape.skew > _SKEWED and in_range))
            and (not self.metrics or metric.name in self.metrics)
            and (not self.scores_labels or metric.needs == "values")
            and self.without not in usable
        )


@dataclass(frozen=True, kw_only=True)
class FitCost(Record):
    """A first guess at the seconds of one fit, or of 1,000 rounds. Measured times correct it."""

    seconds: NotNegative = 0.1
    per_million_cells: NotNegative = 2.0
    per_million_rows: NotNegative = 0.0
    per_numeric_column: NotNegative = 0.0
    class_power: NotNegative = 0.5
    """Many classes multiply it by their number to this power."""

    def on(self, rows: float, shape: TableShape) -> float:
        fixed = self.seconds + self.per_numeric_column * shape.numbers
        per_million = self.per_million_rows + self.per_million_cells * shape.columns
        return (fixed + per_million * rows / 1e6) * shape.outputs**self.class_power


@dataclass(frozen=True, kw_only=True)
class ListEntry(Record):
    """conf/search/auto.yaml says what each key means."""

    steps: Mapping[str, Any] = field(default_factory=dict)
    sweep: Mapping[str, Any] = field(default_factory=dict)
    around: Mapping[str, Any] = field(default_factory=dict)
    rounds: Count | None = None
    fastest: Positive | None = None
    share: Share = 0.125
    cost: FitCost = FitCost()
    when: Conditions = Conditions()

    @classmethod
    def read(cls, name: str, node: Any) -> Self:
        """Its steps stand beside its other keys."""
        key = f"search.candidates.{name}"
        if not isinstance(node, Mapping) or not node.get("model"):
            raise ConfigError(f"{key} names no model.", "Write it as {model: NAME, ...}.")
        steps = {group: value for group, value in node.items() if group in STEP_GROUPS}
        others = {name: value for name, value in node.items() if name not in steps}
        entry = cls.parse({**others, "steps": steps}, f"{key}.")
        for name, values in {**entry.sweep, **entry.around}.items():
            if not (isinstance(values, list) and values):
                raise ConfigError(f"in {key}, {name} needs a list of values, not {values!r}.")
        return entry

    @property
    def model(self) -> str:
        """The option's name."""
        model = self.steps["model"]
        return model if isinstance(model, str) else model.get("use", "custom")


@dataclass(frozen=True, kw_only=True)
class Variant(Record):
    """An entry with the values that one trial gave it."""

    name: str = ""
    number: Count = 1
    """Among the trials of that entry."""
    sweep: Mapping[str, Any] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return self.name if self.number == 1 else f"{self.name}_{self.number}"
