"""What `predict` is asked for beyond the predictions, and what it needs to know of the run."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from runner.errors import ConfigError, nearest
from runner.metrics.scoring import Truth
from runner.option import Option
from runner.parameters import Allowed, Count, check_parameters, number, whole
from runner.spec import Prediction
from runner.wording import as_list


def _count_or_share(top: Any) -> Any:
    """Text such as 100, 0.1 or 10% as a number; anything else as it is."""
    found = re.fullmatch(r"(\d*\.?\d+) ?(%?)", top.strip()) if isinstance(top, str) else None
    if found is None:
        return top
    return float(found[1]) / 100 if found[2] else int(top) if found[1].isdigit() else float(top)


_TOP = Allowed(
    "a number of rows such as 100, or a share such as 0.1 or 10%",
    lambda top: any(a.holds(_count_or_share(top)) for a in (whole(1), number(most=1, above=0))),
)
_NAMES = Allowed(
    'a new name, "OLD=NEW", a list of those, or a mapping',
    lambda names: isinstance(names, Mapping) or all(isinstance(n, str) for n in as_list(names)),
)


@dataclass(frozen=True, kw_only=True)
class PredictRequest:
    """`runner.predict` documents each field."""

    reasons: Count | None = None
    interval: Annotated[float, number(above=0, below=1)] | None = None
    sort: bool = False
    top: Annotated[Any, _TOP] | None = None
    ascending: bool = False
    label: Any = None
    rename: Annotated[Any, _NAMES] | None = None
    submission: bool = False

    def __post_init__(self) -> None:
        check_parameters(self)
        if self.submission and self.reasons:
            raise ConfigError("a submission file holds no reasons.", "Ask for one or the other.")

    @property
    def sorts(self) -> bool:
        return self.sort or self.ascending or self.top is not None

    def rows_kept(self, rows: int) -> int:
        """A share is rounded up."""
        top = rows if self.top is None else _count_or_share(self.top)
        return max(1, math.ceil(round(top * rows, 9))) if isinstance(top, float) else min(top, rows)

    def new_names(self, columns: Sequence[str], probability: str | None) -> dict[str, str]:
        """By the old names, which are among `columns`. `probability` stands for the one given."""
        old_names = {name: name for name in columns}
        old_names |= {"probability": probability} if probability else {}
        pairs: Any = (text.rpartition("=")[::2] for text in as_list(self.rename))
        pairs = self.rename.items() if isinstance(self.rename, Mapping) else pairs
        names = {}
        for old, new in pairs:
            if old and old not in old_names:
                raise ConfigError(f'there is no column "{old}" to rename.', nearest(old, old_names))
            if not str(new).strip():
                raise ConfigError("rename needs a new name.", "Write NEW, or OLD=NEW.")
            names[old_names[old or columns[0]]] = str(new)
        return names


@dataclass(frozen=True, eq=False)
class PastErrors:
    """An out-of-fold prediction for each training row that was tested, and its target."""

    prediction: Prediction
    truth: np.ndarray
    caveats: Sequence[str] = ()
    """What makes these rows unlike independent draws."""
    growth: float = 1.0
    """The final model's rows over a fold's, for a kind of model that gains from more rows."""


@dataclass(frozen=True, eq=False)
class IntervalRule:
    """All that intervals of one level take from the past errors. See `intervals`."""

    level: float
    rows: int
    limit: float
    """The worst score that an answer in an interval or a set may have."""
    notes: Sequence[str]
    curves: Sequence[Any] = ()
    """For numbers: how far the errors reach on each side of a prediction."""
    never_negative: bool = False


@dataclass(frozen=True, eq=False)
class ScoringFacts:
    """How to score new rows that have the target. They replace the values of `truth`."""

    truth: Truth
    metrics: Sequence[Option]
    costs: Mapping[str, float | None]
    weight: str | None


@dataclass(frozen=True, eq=False)
class RunFacts:
    """All that predicting knows of a run, so an exported model carries it too. The functions are
    called only when their answer is needed."""

    manifest: Mapping[str, Any]
    seed: int
    interval_rule: Callable[[float], IntervalRule]
    typical_values: Callable[[], np.ndarray]
    """See `reasons.background`."""
    identifier: str | None = None
    scoring: ScoringFacts | None = None
    columns: Sequence[str] = ()
    """Those that the model reads."""
    training_rows: Callable[[], Mapping[str, Any] | None] = lambda: None
    """See `drift.describe_training`."""

    def class_meant(self, label: Any) -> int | None:
        """The position of `label`, or else of the positive class if there is one."""
        classes = [str(each) for each in self.manifest["classes"]]
        if label is not None and not classes:
            raise ConfigError("label names a class, but this run predicts none.", "Leave it out.")
        label = self.manifest["positive"] if label is None else label
        if label is not None and str(label) not in classes:
            raise ConfigError(f'the target has no class "{label}".', nearest(str(label), classes))
        return None if label is None else classes.index(str(label))
