"""What a test is asked, and what it answers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import pandas as pd

from runner.formatting import format_value
from runner.parameters import Positive, check_parameters, number
from runner.runs.standalone import Saved
from runner.verdict import Verdict
from runner.wording import p_text


@dataclass(frozen=True)
class Question:
    """The keys under `test`."""

    name: str
    value: str | None = None
    by: str | None = None
    subject: str | None = None
    levels: Any = None
    columns: Any = None
    mu: Annotated[float, number()] = 0.0
    sigma: Positive | tuple[Positive, ...] | None = None
    expected: Positive | tuple[Positive, ...] | None = None
    correction: bool = True
    alpha: Annotated[float, number(above=0, below=0.5)] = 0.05
    alternative: Literal["two_sided", "less", "greater"] = "two_sided"

    def __post_init__(self) -> None:
        check_parameters(self, "test.")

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


@dataclass(frozen=True, eq=False)
class TestResult:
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
class Hypothesis(Saved):
    """A test, the values that it was run on, and its answer."""

    question: Question
    outcome: TestResult
    claim: str
    """The alternative hypothesis, in words."""
    n: int
    dropped: int
    groups: pd.DataFrame
    """A summary of each group; for chi2, the counts."""
    verdicts: Sequence[Verdict]
    samples: dict[str, Any] = field(default_factory=dict)
    pairs: pd.DataFrame = field(default_factory=pd.DataFrame)
    level_names: dict[str, list[str]] = field(default_factory=dict)
    """For a correlation, the ordered levels that a sample's numbers stand for."""

    @property
    def reading(self) -> str:
        alpha, outcome = self.question.alpha, self.outcome
        evidence = "evidence" if outcome.p <= alpha else "not enough evidence"
        estimate, low, high = map(format_value, (outcome.estimate, *outcome.interval))
        return (
            f"At the {100 * alpha:g}% level there is {evidence} that {self.claim} "
            f"({p_text(outcome.p)}; {outcome.estimand} {estimate}, "
            f"{100 * (1 - alpha):g}% interval {low} to {high})."
        )

    @property
    def test(self) -> dict[str, Any]:
        """The content of test.json."""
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

    @property
    def table(self) -> pd.DataFrame:
        """`test` as one row."""
        return pd.DataFrame([self.test])

    def files(self) -> dict[str, Any]:
        pairs = {"pairs.csv": self.pairs} if len(self.pairs) else {}
        return {"test.json": self.test, "groups.csv": self.groups, **pairs}

    def __repr__(self) -> str:
        return f"{self.outcome.method}. {self.reading}"
