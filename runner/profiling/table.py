"""The profile of a whole table. Numbers use every row; only scatter plots use a sample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from runner.data.codes import MissingCodes
from runner.parameters import one_of, require, whole
from runner.profiling import columns, numbers, relations
from runner.profiling.comparison import TableComparison
from runner.profiling.numbers import Shape
from runner.profiling.transforms import Transform
from runner.runs.standalone import Saved, require_column
from runner.verdict import Verdict

MOST_CORRELATED = 1000
SAMPLE_ROWS = 20_000
GROUPS_DRAWN = 10
_MAP_ROWS = 200
_COUNTS = ["count", "missing", "distinct", "mild_outliers", "extreme_outliers"]
_LAYOUT = """column kind role count missing missing_share distinct mean mean_ci_low mean_ci_high
    median sd variance min q1 q3 max iqr skew kurtosis fence_low fence_high mild_outliers
    extreme_outliers mode mode_share frequency_ratio distinct_percent near_zero_variance
    first last association transform""".split()  # noqa: SIM905


@dataclass(frozen=True, eq=False)
class ProfileSource:
    """The table to describe, and how."""

    frame: pd.DataFrame
    kinds: Mapping[str, str]
    predictors: Sequence[str]
    target: str | None = None
    notes: tuple[str, ...] = ()
    by: str | None = None
    """None splits by the target's classes, if it has any."""
    drawn: int = 12
    standardise: bool = True
    codes: Sequence[MissingCodes] = ()
    codes_override: str = ""
    """What would make the codes missing."""

    def __post_init__(self) -> None:
        require("plots", self.drawn, whole(1))
        require("pca.standardise", self.standardise, one_of(True, False))
        require_column("by", self.by or None, self.frame)

    @property
    def has_classes(self) -> bool:
        return self.target is not None and self.kinds[self.target] != "numeric"


@dataclass(frozen=True, eq=False)
class Profile(Saved):
    """A table's description. A part that does not apply to it is empty."""

    source: ProfileSource
    columns: pd.DataFrame
    frequencies: pd.DataFrame
    groups: pd.DataFrame
    """The number columns' summaries within each level of `grouping`."""
    grouping: pd.Series | None
    shapes: dict[str, dict[str, Shape]]
    """For each number column that is drawn, its shape in each group; "" stands for all rows."""
    transforms: dict[str, Transform]
    repeated_rows: int
    missing_map: pd.DataFrame
    """The share of missing values in each stretch of rows, for the columns that have any."""
    sample: pd.DataFrame
    covariance: pd.DataFrame = field(default_factory=pd.DataFrame)
    correlations: pd.DataFrame = field(default_factory=pd.DataFrame)
    pca: pd.DataFrame = field(default_factory=pd.DataFrame)
    loadings: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Unit eigenvectors: a row per column, and a column per component."""
    scores: pd.DataFrame = field(default_factory=pd.DataFrame)
    verdicts: tuple[Verdict, ...] = ()
    overrides: tuple[str, ...] = ()
    """What the verdicts suggest, ready for `runner.run`."""
    command: str = ""
    comparison: TableComparison | None = None

    @property
    def drift(self) -> pd.DataFrame:
        """With `against` or `late`: a row per column, those that moved first."""
        return pd.DataFrame() if self.comparison is None else self.comparison.table

    @property
    def sections_shown(self) -> int:
        return 4

    def ranked(self, *kinds: str) -> list[str]:
        return _ranked(self.columns, kinds)

    def components_for(self, share: float) -> int:
        return int((self.pca["cumulative_share"] < share).sum()) + 1

    def files(self) -> dict[str, pd.DataFrame]:
        tables = {
            name: getattr(self, name)
            for name in ("columns", "frequencies", "groups", "pca", "drift")
        }
        for name in ("correlations", "covariance", "loadings"):
            tables[name] = getattr(self, name).reset_index(names="column", allow_duplicates=True)
        kept = [name for name, table in tables.items() if len(table) or name == "correlations"]
        return {f"{name}.csv": tables[name] for name in kept}

    def __repr__(self) -> str:
        return f"Profile of {len(self.columns)} columns, in {self.folder}"


def profile_table(source: ProfileSource) -> Profile:
    frame, kinds = source.frame, source.kinds
    by = source.by or (source.target if source.has_classes else None)
    grouping = columns.as_groups(frame[by], kinds[by] == "categorical") if by else None
    described = {name: columns.describe(frame[name], kinds[name]) for name in frame}
    table = _column_table(source, described)
    sample = frame.sample(min(len(frame), SAMPLE_ROWS), random_state=0)
    ranked, related = _ranked(table, ["numeric"]), {}
    in_use = table[table["column"].isin(ranked[:MOST_CORRELATED])].set_index("column")
    if len(in_use):
        related = relations.pairwise(frame, in_use)
    if len(varying := in_use[(in_use["role"] == "predictor") & (in_use["sd"] > 0)]) > 1:
        related |= relations.principal_components(frame, varying, sample, source.standardise)
    drawn = [name for name in ranked if described[name].summary["count"]]
    groups, shapes = _within_groups(frame, drawn, source.drawn, grouping)
    frequencies = [columns.frequency_table(name, it.frequencies) for name, it in described.items()]
    return Profile(
        source=source,
        columns=table,
        frequencies=pd.concat(frequencies, ignore_index=True),
        groups=groups,
        grouping=grouping,
        shapes=shapes,
        transforms={name: it for name in drawn if (it := described[name].transform)},
        repeated_rows=_repeated_rows(frame, table),
        missing_map=_missing_map(frame, table),
        sample=sample,
        notes=source.notes,
        **related,
    )


def _column_table(source: ProfileSource, described: dict[str, columns.Description]) -> pd.DataFrame:
    frame, target = source.frame, source.target
    outcome = frame[target].astype("category" if source.has_classes else float) if target else None
    roles = dict.fromkeys(source.predictors, "predictor") | {target: "target"}
    rows = []
    for name, description in described.items():
        kind, role = source.kinds[name], roles.get(name, "other")
        row = {"column": name, "kind": kind, "role": role, **description.summary}
        if outcome is not None and role == "predictor" and kind in columns.TALLIED:
            row["association"] = relations.association(frame[name], outcome)
        rows.append(row | {"transform": description.transform and description.transform.name})
    return pd.DataFrame(rows).reindex(columns=_LAYOUT).astype(dict.fromkeys(_COUNTS, "Int64"))


def _ranked(table: pd.DataFrame, kinds: Sequence[str]) -> list[str]:
    """The target, then the predictors by association with it times their share of filled rows."""
    table = table[table["kind"].isin(kinds) & (table["role"] != "other")]
    strength = table["association"] * (1 - table["missing_share"])
    strength = strength.mask(table["role"] == "target", 2)
    return list(table["column"][strength.sort_values(ascending=False, kind="stable").index])


def _within_groups(
    frame: pd.DataFrame, names: list[str], drawn: int, groups: pd.Series | None
) -> tuple[pd.DataFrame, dict[str, dict[str, Shape]]]:
    members = {"": np.arange(len(frame))}
    if groups is not None:
        found = groups.groupby(groups, observed=True).indices
        members = {level: found[level] for level in groups.cat.categories}
    largest = sorted(members, key=lambda level: -len(members[level]))[:GROUPS_DRAWN]
    rows, shapes = [], {}
    for position, name in enumerate(names if groups is not None else names[:drawn]):
        parts = columns.split_sorted(frame[name], members)
        if groups is not None:
            rows += [
                {"column": name, "group": level, "count": len(part), **numbers.summarise(part)}
                for level, part in parts.items()
            ]
        parts = {level: part for level, part in parts.items() if level in largest}
        if position < drawn and parts:
            edges = numbers.bin_edges(np.sort(np.concatenate(list(parts.values()))))
            shapes[name] = {level: Shape.of(part, edges) for level, part in parts.items()}
    return pd.DataFrame(rows), shapes


def _repeated_rows(frame: pd.DataFrame, table: pd.DataFrame) -> int:
    """The most varied columns rule out nearly all rows, so that few are compared in full."""
    if table["distinct"].max() == len(frame):
        return 0
    varied = list(table.nlargest(2, "distinct")["column"])
    return int(frame[frame.duplicated(varied, keep=False)].duplicated().sum())


def _missing_map(frame: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    lacking = table[table["missing"] > 0].sort_values("missing", ascending=False, kind="stable")
    starts = np.unique(np.linspace(0, len(frame), _MAP_ROWS, endpoint=False).astype(int))
    sizes = np.diff(np.r_[starts, len(frame)])
    absent = ((name, frame[name].isna().to_numpy()) for name in lacking["column"])
    counts = {name: np.add.reduceat(rows, starts, dtype=int) for name, rows in absent}
    return pd.DataFrame(counts, index=starts).div(sizes, axis=0)
