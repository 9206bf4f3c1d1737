"""How a table was read: enough to read new rows in the same way.

A run's manifest.json holds it under `data.reading`, and a saved model holds it too.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from runner.parameters import Record
from runner.spec import Kind, Roles

LeftOut = Literal["row counter", "identifier", "free text", "empty", "the index"]
LabelType = Literal["text", "integer", "boolean"]


@dataclass(frozen=True, kw_only=True)
class ColumnRule(Record):
    """How one column's cells become values."""

    type: Literal["numeric", "categorical", "date", "text"]
    decimal: str = "."
    unit: str = ""
    levels: tuple[str, ...] = ()
    ordered: bool = False
    format: str = ""
    """Of dates."""
    clock: Literal["UTC", "local", "plain"] = "UTC"
    """Of dates: whether an offset is subtracted, is set aside, or was not there in training."""
    source: str | None = None
    """The column whose cells it is made from, if not its own."""
    blank: str | float | None = None
    """Of a tick box: the level or number that an empty cell stands for."""
    missing: tuple[str, ...] = ()
    """Words for a missing value in this column alone."""
    span: tuple[float, ...] = ()
    """The least and greatest training value; of dates, in seconds since 1970."""
    lost_by_pandas: str | None = None
    """A level such as "None" that `pandas.read_csv` turns into the column's only missing values."""
    kind: Kind = "ignored"
    """What the column is to the models."""
    left_out: LeftOut | None = None
    """Why it is no predictor, though nobody excluded it."""
    labels: LabelType | None = None
    """Of a target that holds classes."""


def rule_for(type: str, **details: Any) -> ColumnRule:
    """A rule that is stored with these details, even those that equal their defaults."""
    return ColumnRule.parse({"type": type, **details})


@dataclass(frozen=True, kw_only=True)
class Reading(Record):
    format: str = "frame"
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header: bool = True
    header_line: int | None = None
    decimal: str | None = None
    missing: tuple[str, ...] = ()
    target: str | None = None
    columns: Mapping[str, ColumnRule] = field(default_factory=dict)
    test: Mapping[str, Any] | None = None
    """The format, dialect and checksum of a separate test table."""
    dropped_rows: Mapping[str, int] = field(default_factory=dict)
    """By cause: `query`, `no_target` or `copies`."""
    notes: tuple[str, ...] = ()

    @property
    def layouts(self) -> list[list[str]]:
        """The columns that new rows without a header may have: all, or all but the target."""
        own = [name for name, rule in self.columns.items() if not rule.source]
        return [own, [name for name in own if name != self.target]]

    def only_for(self, used: Collection[str | None]) -> "Reading":
        """Without what it says of the training file, and the values of the other columns."""
        kept = {*used, self.target}
        bare = {"levels": (), "span": (), "blank": None, "lost_by_pandas": None}
        columns = {n: r if n in kept else r.updated(**bare) for n, r in self.columns.items()}
        return self.updated(columns=columns, notes=(), test=None, dropped_rows={})

    def with_true_time(self, roles: Roles) -> Roles:
        """Local times can't order the rows, so the role goes to their copy in UTC."""
        copies = {rule.source: name for name, rule in self.columns.items() if rule.source}
        return replace(roles, time=copies[roles.time]) if roles.time in copies else roles
