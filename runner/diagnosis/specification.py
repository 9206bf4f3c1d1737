"""The models that are asked for, and how their uncertainty is measured."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import numpy as np

from runner.diagnosis.response import LINKS
from runner.diagnosis.timeline import Timeline
from runner.errors import ConfigError, DataError
from runner.parameters import check_parameters, number, one_of, whole
from runner.runs.standalone import require_column
from runner.spec import Roles
from runner.stats.regression.formula import Formula, parse
from runner.stats.regression.matrix import MAX_COLUMNS
from runner.wording import as_list

_KINDS = one_of("auto", "classical", "robust", "hc0", "hc1", "hc2", "hc3", "hac")
_ERRORS = replace(_KINDS, text=f"{_KINDS.text} (for clustered errors, set cluster=COLUMN)")
ALL_COLUMNS = re.compile(r"(?<![\w.])\.(?![\w.])")
"""The dot of a formula."""
_ALL_PAIRS = re.compile(r"[~+(]\.(\)?(\^|\*\*)[2-9]|[:*]\.(?![\w.]))")


@dataclass(frozen=True)
class Specification:
    """The keys of conf/diagnose.yaml, and then what the data set adds."""

    formula: str | tuple[str, ...] | None = None
    family: Annotated[str, one_of("auto", *LINKS)] = "auto"
    link: str | None = None
    errors: Annotated[str, _ERRORS] = "auto"
    lags: Annotated[int, whole(0)] | None = None
    cluster: str | None = None
    reference: Any = None
    level: Annotated[float, number(above=0, below=1)] = 0.95
    group: Any = None
    slopes: Sequence[str] = ()
    target: str | None = None
    predictors: Sequence[str] = ()
    """What `.` stands for."""
    roles: Roles = Roles()
    log_jacobian: Callable[[np.ndarray], float] | None = None
    """Of a transform that the target has already been through."""
    raw_target: str | None = None
    """The target's name before that transform."""
    timeline: Timeline | None = None
    """For HAC errors."""
    without_target: int = 0
    """Rows that the reader has already dropped for a missing target."""
    query: str | None = None
    """The `dataset.query` that chose the rows."""
    of_run: bool = False
    """Whether the rows are a run's design, which takes no `dataset` key but the query."""
    has_periods: bool = True
    """Whether HAC errors could be asked for."""
    errors_given: str = "auto"
    """What `errors` was before it was settled."""

    def check(self, columns: Sequence[str]) -> None:
        check_parameters(self)
        if self.cluster and self.errors not in ("auto", "robust"):
            raise ConfigError(f"cluster= does not go with errors={self.errors}.", "Give only one.")
        if self.lags is not None and self.errors != "hac":
            raise ConfigError("lags is for HAC errors.", "Set errors=hac, or leave lags out.")
        if self.slopes and not self.group:
            raise ConfigError("mixed.slopes needs groups.", "Set mixed.group=COLUMN.")
        require_column("cluster", self.cluster, columns)
        require_column("mixed.group", self.group, columns)
        for name in self.slopes:
            require_column("mixed.slopes", name, columns)

    def formulas(self, columns: Sequence[str]) -> list[Formula]:
        dot = [name for name in self.predictors if name != self.cluster]
        texts = as_list(self.formula) or ["."]
        for text in texts:
            _refuse_wide(text, len(dot))
        return [
            parse(text, columns, target=self.target, dot=dot, group=self.group, slopes=self.slopes)
            for text in texts
        ]

    def settled(self, formula: Formula) -> Self:
        """With `errors` as `classical`, `clustered`, `hac`, or `hc0` to `hc3`.

        Rows of a declared group are not independent, so by default they are a cluster.
        """
        declared = self.roles.group if self.errors == "auto" and not formula.group else None
        if cluster := self.cluster or declared:
            return replace(self, errors="clustered", cluster=cluster, errors_given=self.errors)
        meant = {"auto": "classical", "robust": "hc3"}
        return replace(self, errors=meant.get(self.errors, self.errors), errors_given=self.errors)


def _refuse_wide(text: str, columns: int) -> None:
    """From the formula's text alone, as it takes long to expand a dot into thousands of terms."""
    bare = re.sub(r"`[^`]*`|'[^']*'|\"[^\"]*\"", "name", text)
    left = max(0, columns - 1 - len(re.findall(r"\w+", bare)))  # each word might take one out
    terms = math.comb(left, 2) if _ALL_PAIRS.search(f"~{bare}".replace(" ", "")) else left
    if ALL_COLUMNS.search(bare) and terms > MAX_COLUMNS:
        raise DataError(
            f"the formula takes in all {columns:,} columns of the table, and so makes more than "
            f"the {MAX_COLUMNS:,} terms that a model can have.",
            "Name fewer terms, as in formula='y ~ a + b'. To find columns that matter, run a "
            "sweep with model=lasso or model=random_forest and explain=[importance].",
        )
