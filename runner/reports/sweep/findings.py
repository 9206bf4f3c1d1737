"""All that a sweep's report shows, as plain values and frames."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from runner.config.settings import Settings
from runner.formatting import setting_text, settings_text
from runner.option import Option
from runner.spec import Candidate
from runner.stats.comparison.balance import Balance
from runner.stats.comparison.curves import Fitted
from runner.stats.comparison.effects import Edge, KeyStanding
from runner.summary import Summary
from runner.tasks import TASKS, TaskNeeds


@dataclass(frozen=True, eq=False)
class Subgroups:
    table: pd.DataFrame
    """That of subgroups.csv."""
    metric: str
    """The one that judges them."""
    overall: Mapping[str, float]
    """The scores of all rows, that of `metric` first."""
    dependence: str | None


@dataclass(frozen=True, eq=False)
class Findings:
    folder: str
    manifest: Mapping[str, Any]
    config: Settings
    summary: Summary
    results: pd.DataFrame
    candidates: Mapping[str, Candidate]
    keys: Sequence[str]
    ranking: Option
    """The metric that ranks the candidates."""
    folds: int
    leaks: Sequence[str] = ()
    minor_leaks: Sequence[str] = ()
    """Those of the `leaks` that touch too few rows to move a score much."""
    fold_scores: pd.DataFrame | None = None
    """That of scores.csv, for a page."""
    scored_rows: int = 0
    holdout_rows: int = 0
    periods: pd.DataFrame | None = None
    """The times, sizes and scores of folds that follow time."""
    subgroups: Subgroups | None = None
    members: pd.DataFrame | None = None
    """Those of the blend, with their weights."""
    board: pd.DataFrame | None = None
    """By id, best first: `mean`, `low` and `high`, and each one's test against the best."""
    effects: pd.DataFrame | None = None
    standings: Sequence[KeyStanding] = ()
    edges: Sequence[Edge] = ()
    balance: Balance | None = None
    focus: str | None = None
    """The candidate whose predictions and model are shown."""
    fitted: Fitted | None = None
    explained: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """By candidate: its model's own view, and the analyses that were asked for."""
    clusterings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """By candidate: what was recorded of its clusters."""

    @property
    def metric(self) -> str:
        return self.summary.metric

    @property
    def sign(self) -> int:
        return self.ranking.meta.sign

    @property
    def task(self) -> TaskNeeds:
        return TASKS[self.manifest["task"]]

    @property
    def ordered(self) -> bool:
        """Whether the folds follow time."""
        scheme = self.config.validation.name
        return scheme == "time_series" or bool(self.config.dataset.params["time"])

    def settings(self, candidate: str) -> dict[str, Any]:
        """The swept keys that apply to it, in the table's order."""
        held = self.candidates[candidate].settings
        return {key: held[key] for key in self.keys if key in held}

    def named(self, candidate: str) -> str:
        return (
            settings_text(self.settings(candidate))
            or f"model={self.candidates[candidate].model.name}"
        )


def brief(settings: Mapping[str, Any]) -> str:
    """Swept keys for an axis or a legend: an option by its name, a parameter without its group."""
    parts = (
        settings_text({key.partition(".")[2] or key: value})
        if "." in key or value == "none"
        else setting_text(value)
        for key, value in settings.items()
    )
    return ", ".join(parts)
