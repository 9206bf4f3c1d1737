"""What a test is asked, and what it answers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from runner.errors import ConfigError
from runner.verdict import Verdict

ALTERNATIVES = ("two_sided", "less", "greater")


@dataclass(frozen=True)
class Question:
    """The keys under `test`."""

    name: str
    value: str | None = None
    by: str | None = None
    subject: str | None = None
    levels: Sequence[Any] | None = None
    columns: Sequence[str] | None = None
    mu: float = 0.0
    sigma: float | Sequence[float] | None = None
    expected: Sequence[float] | None = None
    correction: bool = True
    alpha: float = 0.05
    alternative: str = "two_sided"

    def __post_init__(self) -> None:
        if not _is_number(self.alpha) or not 0 < self.alpha < 0.5:
            raise ConfigError(f"test.alpha={self.alpha} must lie between 0 and 0.5.", "Try 0.05.")
        if not _is_number(self.mu):
            raise ConfigError(f"test.mu={self.mu} must be a number.")
        if not isinstance(self.correction, bool):
            raise ConfigError(f"test.correction={self.correction} must be true or false.")
        for key, given in (("sigma", self.sigma), ("expected", self.expected)):
            values: Any = given if isinstance(given, list | tuple) else [given]
            if given is not None and not all(_is_number(item) and item > 0 for item in values):
                raise ConfigError(f"test.{key}={given} must hold positive numbers.")
        if self.alternative not in ALTERNATIVES:
            raise ConfigError(
                f"test.alternative={self.alternative} is not known.",
                f"Choose from: {', '.join(ALTERNATIVES)}.",
            )

    @property
    def tail(self) -> float:
        """The chance in each tail that rejects."""
        return self.alpha / 2 if self.alternative == "two_sided" else self.alpha

    def p_value(self, below: float, above: float) -> float:
        """From the chances of a statistic at most, and at least, the one observed."""
        chosen = {"less": below, "greater": above, "two_sided": 2 * min(below, above)}
        return min(float(chosen[self.alternative]), 1.0)

    def rejecting(self, low: float, high: float) -> tuple[float, float]:
        """The two critical values, of which a one-sided test keeps one."""
        return (
            -math.inf if self.alternative == "greater" else float(low),
            math.inf if self.alternative == "less" else float(high),
        )

    def interval(self, low: float, high: float) -> tuple[float, float]:
        return (
            -math.inf if self.alternative == "less" else float(low),
            math.inf if self.alternative == "greater" else float(high),
        )


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


@dataclass(frozen=True, eq=False)
class Outcome:
    method: str
    symbol: str
    statistic: float
    df: float | list[float] | None
    p: float
    critical: tuple[float, float]
    """The null hypothesis is rejected at or below the first, and at or above the second."""
    null: Any
    """The statistic's distribution under the null hypothesis, frozen from scipy.stats."""
    estimand: str
    estimate: float
    interval: tuple[float, float]
    effect_name: str
    effect: float
    extra: dict[str, Any] = field(default_factory=dict)
    verdicts: Sequence[Verdict] = ()


@dataclass(frozen=True, eq=False)
class Result:
    question: Question
    outcome: Outcome
    reading: str
    n: int
    dropped: int
    value: str
    groups: pd.DataFrame
    """A summary of each group; for chi2, the counts."""
    samples: dict[str, Any] = field(default_factory=dict)
    pairs: pd.DataFrame = field(default_factory=pd.DataFrame)
    verdicts: Sequence[Verdict] = ()

    def as_record(self) -> dict[str, Any]:
        question, outcome = self.question, self.outcome
        low, high = outcome.critical
        return {
            "test": question.name,
            "method": outcome.method,
            "statistic": outcome.statistic,
            "df": outcome.df,
            "p": outcome.p,
            "estimate": outcome.estimate,
            "estimate_of": outcome.estimand,
            "ci_low": outcome.interval[0],
            "ci_high": outcome.interval[1],
            "effect_size": outcome.effect,
            "effect_size_name": outcome.effect_name,
            "alpha": question.alpha,
            "alternative": question.alternative,
            "critical_value": high if math.isfinite(high) else low,
            "critical_low": low,
            "critical_high": high,
            "reject": bool(outcome.p <= question.alpha),
            "n": self.n,
            "rows_dropped": self.dropped,
            **outcome.extra,
            "reading": self.reading,
        }
