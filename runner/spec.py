"""The plain, frozen values that the layers hand to each other."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from runner.names import first_name, with_names
from runner.option import Meta
from runner.tasks import Task

if TYPE_CHECKING:
    import numpy as np

Kind = Literal["numeric", "categorical", "date", "text", "ignored"]

FORMAT = 2
"""The version of a run's folder and of the configs saved in it."""

NOISE = -1
"""The cluster of a row that is in none."""

SAMPLE = "sample"
"""How the part of a split begins that `search=halving` has cut from a fold."""

BLEND_CLASS = "runner.pipeline.Blend"

FIGURE_FORMATS = ("svg", "pdf", "png")
EXPLANATIONS = ("model", "train_scores", "learning_curve", "importance", "partial_dependence")
"""The analyses that take further fits, and so are made only on request."""

EXPORTS = ("predictions", "data", "folds", "config", "model", "bundle")

YAML_EXPONENT = (
    "tag:yaml.org,2002:float",
    re.compile(r"^[-+]?\d+(\.\d*)?[eE][-+]?\d+$"),
    list("-+0123456789"),
)
"""A resolver that makes 1e-3 a number. Configs are read and written with the same one."""

PIPELINE_GROUPS = (
    *("filter", "features", "imputer", "outliers", "transform", "scaler", "reducer", "encoder"),
    *("resampling", "selector", "model"),
)
WRAPPER_GROUPS = ("target_transform", "calibration", "threshold")
STEP_GROUPS = PIPELINE_GROUPS + WRAPPER_GROUPS
"""The groups that tell candidates apart. Every other key belongs to the run as a whole."""
VARIANT = "variant"
"""The column that tells a model's candidates apart, where a search takes them from its own list."""

COLUMN_SET = "dataset"
"""The group of a candidate's first step, if `dataset.columns` or `dataset.drop` lists sets."""
SET_KEYS = ("dataset.columns", "dataset.drop")

GROUP_TASKS: Mapping[str, tuple[Task, ...]] = {
    "resampling": ("classification",),
    "calibration": ("classification",),
    "threshold": ("classification",),
    "target_transform": ("regression",),
}
"""The groups whose options serve only one task."""


def column_sets(value: Any) -> list[Any] | None:
    """The sets in a value of one of `SET_KEYS`; None for one name, or a plain list of them."""
    if isinstance(value, Mapping):
        return list(value.values()) or None
    listed = isinstance(value, list | tuple) and any(isinstance(v, list | tuple) for v in value)
    return list(value) if listed else None


def digest(*parts: Any) -> str:
    """A short hash of JSON values. It tells 1 from 1.0, as estimators do."""
    text = json.dumps(parts, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _sorted(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _sorted(value[key]) for key in sorted(value, key=str)}
    return [_sorted(item) for item in value] if isinstance(value, list | tuple) else value


@dataclass(frozen=True)
class Roles:
    """The columns that describe a row rather than predict from it."""

    id: str | None = None
    group: str | None = None
    time: str | None = None
    coordinates: tuple[str, ...] = ()
    weight: str | None = None


@dataclass(frozen=True)
class Interval:
    """A continuous range that a random or Optuna search draws from."""

    low: float
    high: float
    log: bool = False
    integer: bool = False

    def __str__(self) -> str:
        text = f"interval({self.low!r}, {self.high!r})"
        text = f"int({text})" if self.integer else text
        return f"tag(log, {text})" if self.log else text


Values = Sequence[Any] | Interval
"""What one key takes in a sweep."""


@dataclass(frozen=True, eq=False)
class Step:
    """One option of one group, with its class chosen for the task and its parameters settled."""

    group: str
    name: str
    target: str
    params: Mapping[str, Any]
    columns: Any = None
    meta: Meta = Meta()
    defaulted: frozenset[str] = frozenset()
    """The parameters that only repeat the constructor's default, and so don't change the key."""

    @property
    def node(self) -> dict[str, Any]:
        """Its class and parameters, as `instantiate` takes them."""
        return {"_target_": self.target, **self.params}

    @cached_property
    def key(self) -> str:
        return self.key_without(None)

    def key_without(self, parameter: str | None) -> str:
        """The key that this step shares with those that differ only in `parameter`."""
        ignored = self.defaulted | {parameter}
        params = {name: value for name, value in self.params.items() if name not in ignored}
        parts = [
            with_names(params, first_name),
            self.columns,
            [self.meta.kinds, self.meta.categories],
            *(["as given"] if self.meta.as_given else []),
            *(["raw"] if self.meta.input == "raw" else []),
        ]
        return digest(self.group, first_name(self.target), _sorted(parts))

    def __str__(self) -> str:
        return f"{self.group}={self.name}"


@dataclass(frozen=True, eq=False)
class Candidate:
    """One pipeline of a sweep."""

    steps: tuple[Step, ...]
    """In the order of fitting; `none` options leave no step."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The swept keys that apply to it, named as typed."""
    skipped: str | None = None
    members: tuple[Candidate, ...] = ()
    """Of a blend, the heaviest first. Its one step holds their ids and weights."""

    @cached_property
    def id(self) -> str:
        # A leading letter keeps spreadsheets and CSV readers from taking an id for a number.
        return "c" + digest([step.key for step in self.steps])[:9]

    def of(self, group: str) -> tuple[Step, ...]:
        return tuple(step for step in self.steps if step.group == group)

    @property
    def model(self) -> Step:
        return self.of("model")[0]

    @property
    def takes_raw(self) -> bool:
        """Whether its model, or that of a member, gets the table's own columns."""
        return any(c.model.meta.input == "raw" for c in self.members or [self])

    @property
    def preprocessing(self) -> tuple[str, ...]:
        """Equal for the candidates that differ only in their model."""
        return tuple(step.key for step in self.steps if step.group != "model")

    @property
    def main(self) -> Candidate:
        """A blend's heaviest member. Any other candidate is its own."""
        return self.members[0] if self.members else self

    @cached_property
    def without_threshold(self) -> Candidate:
        """As a blend uses it: a threshold changes no probability."""
        steps = tuple(step for step in self.steps if step.group != "threshold")
        return replace(self, steps=steps) if self.of("threshold") else self


def blend_of(weights: Mapping[Candidate, float], threshold: float | None = None) -> Candidate:
    ids = [member.id for member in weights]
    params = {"members": ids, "weights": list(weights.values()), "threshold": threshold}
    step = Step("model", "blend", BLEND_CLASS, params, meta=Meta(name="blend"))
    return Candidate((step,), {"model": "blend"}, members=tuple(weights))


@dataclass(frozen=True, eq=False)
class Split:
    """Positions of training and test rows in the data set's frame."""

    train: np.ndarray
    test: np.ndarray
    repeat: int = 1
    fold: int = 1
    part: str = "cv"
    """`cv` for the leaderboard's folds, `holdout`, or a part of nested validation."""

    @property
    def key(self) -> str:
        return f"{self.part}/{self.repeat}/{self.fold}"


@dataclass(frozen=True, eq=False)
class Prediction:
    """What a model says of some rows."""

    values: np.ndarray
    """Numbers on the target's own scale, or positions in the sorted classes."""
    scores: np.ndarray | None = None
    """A column per class: probabilities, or else decision values."""
    probabilities: bool = False
    features: int = 0
    """How many columns the model was fitted on."""
    decisions: np.ndarray | None = field(default=None, kw_only=True)
    """Beside probabilities, for a scorer that ranks rows by these. They are never stored."""

    def take(self, rows: np.ndarray | slice) -> Prediction:
        scores, decisions = (None if a is None else a[rows] for a in (self.scores, self.decisions))
        return replace(self, values=self.values[rows], scores=scores, decisions=decisions)


def join_predictions(parts: Sequence[Prediction]) -> Prediction:
    """The predictions of several folds, one after the other."""
    import numpy as np

    scores = [part.scores for part in parts if part.scores is not None]
    values = np.concatenate([part.values for part in parts])
    joined = np.concatenate(scores) if scores else None
    return replace(parts[0], values=values, scores=joined, decisions=None)


@dataclass(frozen=True, eq=False)
class FoldResult:
    """One candidate on one split. A failure is a value: `error` holds its cause."""

    candidate: str
    split: str
    scores: Mapping[str, float | None] = field(default_factory=dict)
    prediction: Prediction | None = None
    seconds: float = 0.0
    """What the candidate's own pipeline would have cost, with nothing shared."""
    notes: tuple[str, ...] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)
    """JSON values that steps record, such as class counts or a chosen threshold."""
    error: str | None = None
