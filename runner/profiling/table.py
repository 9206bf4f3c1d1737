"""The profile of a whole table. Numbers use every row; only scatter plots use a sample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from runner.errors import ConfigError, nearest
from runner.profiling import columns, numbers, relations
from runner.profiling.numbers import Shape
from runner.profiling.relations import Components
from runner.profiling.transforms import Transform

MOST_CORRELATED = 1000
SAMPLE_ROWS = 20_000
GROUPS_DRAWN = 10
_MAP_ROWS = 200
_TALLIED = ("numeric", "categorical")  # names, identifiers and prose stay out of the report
_COUNTS = ["count", "missing", "distinct", "mild_outliers", "extreme_outliers"]
_LAYOUT = """column kind role count missing missing_share distinct mean mean_ci_low mean_ci_high
    median sd variance min q1 q3 max iqr skew kurtosis fence_low fence_high mild_outliers
    extreme_outliers mode mode_share frequency_ratio distinct_percent near_zero_variance
    first last association transform""".split()  # noqa: SIM905


@dataclass(frozen=True, eq=False)
class Subject:
    """The table to describe, and how."""

    frame: pd.DataFrame
    kinds: Mapping[str, str]
    predictors: Sequence[str]
    target: str | None = None
    by: str | None = None
    """None splits by the target's classes, if it has any."""
    drawn: int = 12
    standardise: bool = True

    @property
    def has_classes(self) -> bool:
        return self.target is not None and self.kinds[self.target] != "numeric"


@dataclass(frozen=True, eq=False)
class Profile:
    subject: Subject
    columns: pd.DataFrame
    frequencies: pd.DataFrame
    covariance: pd.DataFrame
    correlations: pd.DataFrame
    components: Components | None
    transforms: dict[str, Transform]
    repeated_rows: int
    missing_map: pd.DataFrame
    """The share of gaps in each stretch of rows, for the columns that have any."""
    groups: pd.Series | None
    by_group: pd.DataFrame
    shapes: dict[str, dict[str, Shape]]
    """For each number column that is drawn, its shape in each group; "" stands for all rows."""
    sample: pd.DataFrame

    def ranked(self, *kinds: str) -> list[str]:
        return _ranked(self.columns, kinds)


def profile_table(subject: Subject) -> Profile:
    frame, groups = subject.frame, _groups(subject)
    described = {name: columns.describe(frame[name], _is_number(subject, name)) for name in frame}
    table = _column_table(subject, described)
    sample = frame.sample(min(len(frame), SAMPLE_ROWS), random_state=0)
    in_use = table[(table["kind"] == "numeric") & (table["role"] != "other")].set_index("column")
    in_use = in_use.loc[in_use.index.isin(_ranked(table, ["numeric"])[:MOST_CORRELATED])]
    covariance = correlations = pd.DataFrame()
    if len(in_use):
        covariance, correlations = relations.covariance_and_correlation(
            frame[in_use.index], in_use["mean"].to_numpy(float)
        )
    varying, components = in_use[(in_use["role"] == "predictor") & (in_use["sd"] > 0)], None
    if len(varying) > 1:
        components = relations.principal_components(
            frame[varying.index], varying["median"].to_numpy(float), sample, subject.standardise
        )
    drawn = [name for name in _ranked(table, ["numeric"]) if described[name].summary["count"]]
    by_group, shapes = _within_groups(frame, drawn, subject.drawn, groups)
    return Profile(
        subject=subject,
        columns=table,
        frequencies=pd.concat(
            [
                columns.frequency_table(
                    name, it.frequencies if subject.kinds[name] in _TALLIED else it.frequencies[:0]
                )
                for name, it in described.items()
            ],
            ignore_index=True,
        ),
        covariance=covariance,
        correlations=correlations,
        components=components,
        transforms={name: it for name in drawn if (it := described[name].transform)},
        repeated_rows=_repeated_rows(frame, table),
        missing_map=_missing_map(frame, table),
        groups=groups,
        by_group=by_group,
        shapes=shapes,
        sample=sample,
    )


def _is_number(subject: Subject, name: str) -> bool:
    return subject.kinds[name] == "numeric"


def _groups(subject: Subject) -> pd.Series | None:
    if isinstance(subject.drawn, bool) or not isinstance(subject.drawn, int) or subject.drawn < 1:
        raise ConfigError(f"plots={subject.drawn} must be a whole number from 1.")
    by = subject.by or (subject.target if subject.has_classes else None)
    if by is None:
        return None
    if by not in subject.frame:
        raise ConfigError(f'by names "{by}", which is not a column.', nearest(by, subject.frame))
    return columns.as_groups(subject.frame[by], subject.kinds[by] == "categorical")


def _column_table(subject: Subject, described: dict[str, columns.Description]) -> pd.DataFrame:
    frame, target = subject.frame, subject.target
    outcome = frame[target].astype("category" if subject.has_classes else float) if target else None
    roles = dict.fromkeys(subject.predictors, "predictor") | {target: "target"}
    rows = []
    for name, description in described.items():
        kind, role = subject.kinds[name], roles.get(name, "other")
        row = {"column": name, "kind": kind, "role": role, **description.summary}
        if kind not in _TALLIED:
            row["mode"] = None
        elif outcome is not None and role == "predictor":
            row["association"] = relations.association(frame[name], outcome)
        rows.append(row | {"transform": description.transform and description.transform.name})
    return pd.DataFrame(rows).reindex(columns=_LAYOUT).astype(dict.fromkeys(_COUNTS, "Int64"))


def _ranked(table: pd.DataFrame, kinds: Sequence[str]) -> list[str]:
    """The target, then the predictors by their association with it, discounted for gaps."""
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
    gappy = table[table["missing"] > 0].sort_values("missing", ascending=False, kind="stable")
    starts = np.unique(np.linspace(0, len(frame), _MAP_ROWS, endpoint=False).astype(int))
    sizes = np.diff(np.r_[starts, len(frame)])
    return pd.DataFrame(
        {
            name: np.add.reduceat(frame[name].isna().to_numpy(), starts, dtype=int) / sizes
            for name in gappy["column"]
        },
        index=starts,
    )
