"""summary.json: a finished run's winner, its scores, and what the analysis concluded."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from runner.formatting import format_score
from runner.parameters import Record
from runner.verdict import Verdict

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Corrected:
    """The score to expect on new rows, with its 95% interval."""

    estimate: float
    low: float
    high: float
    draws: int


@dataclass(frozen=True)
class Nested:
    """The score of the whole search. There is no estimate if an outer fold had no winner.

    A pooled estimate has no `std`.
    """

    estimate: float | None
    std: float | None
    scores: list[float | None]
    winners: list[dict[str, Any] | None]


@dataclass(frozen=True)
class LaterCheck:
    """How the winner was scored on the latest rows, with the sizes of a fold to compare."""

    column: str | None
    keys: list[str]
    rows: int
    training_rows: int
    fold_rows: float
    fold_training_rows: float
    noise: float | None


@dataclass(frozen=True)
class ModelCost:
    """The time that a final model takes to predict 1,000 rows, and its size when saved."""

    seconds: float
    bytes: int


@dataclass(frozen=True, kw_only=True)
class BlendSummary(Record):
    """The blend beside the best `single` candidate. A positive `gain` favours the blend."""

    id: str
    weights: Mapping[str, float]
    threshold: float | None
    single: str
    gain: float | None = None
    low: float | None = None
    high: float | None = None
    cost: ModelCost | None = None
    single_cost: ModelCost | None = None


@dataclass(frozen=True, kw_only=True)
class Summary(Record):
    """docs/formats.md says what each key means."""

    best: str | None
    metric: str
    cv: float | None
    holdout: float | None
    corrected: Corrected | None
    tied: tuple[str, ...] | None
    cv_std: float | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    holdout_scores: Mapping[str, float | None] = field(default_factory=dict)
    holdout_looks: int = 1
    refit_error: str | None = None
    winner: Mapping[str, Any] = field(default_factory=dict)
    chosen_threshold: float | None = None
    nested: Nested | None = None
    blend: BlendSummary | None = None
    later: float | None = None
    later_check: LaterCheck | None = None
    candidates: Mapping[str, int] = field(default_factory=dict)
    pooled: tuple[str, ...] = ()
    by_class: tuple[str, ...] = ()
    taken_at: Mapping[str, str] = field(default_factory=dict)
    corrected_note: str | None = None
    baseline: float | None = None
    beats_baseline: bool | None = None
    tied_note: str | None = None
    cheapest: str | None = None
    cheapest_close: str | None = None
    edges: tuple[Mapping[str, Any], ...] = ()
    balancing: tuple[Mapping[str, Any], ...] | None = None
    conclusions: tuple[Verdict, ...] = ()
    subgroups: tuple[Verdict, ...] = ()

    def as_dict(self) -> dict[str, Any]:
        return {**super().as_dict(), "later": self.later}

    def heading(self, metric: str) -> str:
        """A metric's name, and how it was taken if that is not plain."""
        how = "pooled" if metric in self.pooled else "class mean" if metric in self.by_class else ""
        how = ", ".join(filter(None, [self.taken_at.get(metric), how]))
        return f"{metric} ({how})" if how else metric

    def as_shown(self, results: "pd.DataFrame") -> "pd.DataFrame":
        """The leaderboard with each pooled score in place of its mean over small folds."""
        pooled = {name: f"{name}_pooled" for name in self.pooled}
        shown = results.assign(**{name: results[column] for name, column in pooled.items()})
        shown[[f"{name}_std" for name in pooled]] = float("nan")
        return shown.drop(columns=list(pooled.values()))

    @property
    def holdout_reuse(self) -> str:
        """Each winner that a resumed run tests on the holdout makes it a little less fresh."""
        return f" (used {self.holdout_looks} times)" if self.holdout_looks > 1 else ""

    def estimates(self) -> Iterator[tuple[str, str]]:
        """The winner's scores beside that of its folds, each as its name and its text."""
        if corrected := self.corrected:
            interval = f"{format_score(corrected.low)} to {format_score(corrected.high)}"
            yield "corrected", f"{format_score(corrected.estimate)} (95% interval {interval})"
        if (nested := self.nested) and nested.estimate is not None:
            how = "pooled" if nested.std is None else f"std {format_score(nested.std)}"
            spread = f"{how} over {len(nested.scores)} outer folds"
            yield "nested validation", f"{format_score(nested.estimate)} ({spread})"
        if self.holdout is not None:
            yield "holdout", format_score(self.holdout) + self.holdout_reuse
        if self.later is not None:
            yield "later rows", format_score(self.later)
        if self.baseline is not None:
            yield "no skill", format_score(self.baseline)
