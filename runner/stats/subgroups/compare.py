"""Score the levels of columns, and test whether each is served worse than the other rows.

A few rows show neither the rare large errors nor, if they all agree, any spread. So a level's
standard error is the larger of its own, and of what so many rows of the whole table would have.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr

from runner.metrics.scoring import Metric
from runner.stats.comparison.paired import LEVEL
from runner.stats.subgroups.pooled_rows import PooledRows, freedom, interval

_FEWEST_ROWS = 10
_FEWEST_OF_A_CLASS = 5
_SMALL_SHARE = 0.02
"""Beside a level with less of the weight, all rows can stand in for the others."""
_TRIVIAL = 0.05
"""Of the others' distance from a perfect score."""
_UNEXPLAINED = 0.1
"""Of a difference: what may be left of it, if class shares or scale are to account for it."""
_SAMPLE = 20_000


@dataclass(frozen=True, eq=False)
class ColumnLevels:
    """The levels of one column."""

    scored: PooledRows
    codes: np.ndarray
    """Each prediction's level."""
    names: Sequence[str]

    @cached_property
    def levels(self) -> list[PooledRows]:
        order, ends = np.argsort(self.codes, kind="stable"), np.bincount(self.codes).cumsum()
        return [self.scored.take(positions) for positions in np.split(order, ends[:-1])]

    def others(self, level: int, most: int | None = None) -> PooledRows:
        """All of them, or a sample of about `most`."""
        count = len(self.codes)
        some = np.arange(count) if not most or count <= most else self._sample
        return self.scored.take(some[self.codes[some] != level])

    @cached_property
    def _sample(self) -> np.ndarray:
        return np.random.default_rng(0).choice(len(self.codes), _SAMPLE, replace=False)


def compare_subgroups(
    groupings: Mapping[str, ColumnLevels], metrics: Sequence[Metric], judges: Sequence[Metric]
) -> pd.DataFrame:
    """A row for each level of each column. It is tested by the first of the `judges`, which are
    among the `metrics`, that it has enough rows for."""
    tables = {name: _levels(grouping, metrics, judges) for name, grouping in groupings.items()}
    table = pd.concat(tables, names=["column", "place"]).reset_index("column")
    table["p_adjusted"] = np.minimum(table["p"] * table["p"].count(), 1)
    table["worse"] = (table["p_adjusted"] <= LEVEL) & table["matters"]
    by_name, columns = {metric.name: metric for metric in judges}, ["others_alike", "explained"]
    causes = [
        _explained(groupings[row["column"]], place, by_name[row["judged_by"]], row)
        if row["worse"]
        else (np.nan, False)
        for place, row in zip(table.index, table.to_dict("records"), strict=True)
    ]
    table = table.drop(columns=["p", "error", "matters"]).reset_index(drop=True)
    return table.join(pd.DataFrame(causes, columns=columns))


def _levels(
    grouping: ColumnLevels, metrics: Sequence[Metric], judges: Sequence[Metric]
) -> pd.DataFrame:
    levels = grouping.levels
    values, errors = np.transpose([level.scores(metrics) for level in levels], (1, 2, 0))
    columns: dict[str, Any] = {"level": grouping.names}
    columns["rows"] = [len(np.unique(level.rows)) for level in levels]
    estimates = {}
    for metric, value, error in zip(metrics, values, errors, strict=True):
        evidence = np.array([level.evidence(metric) for level in levels])
        low, high = interval(metric, value, error, evidence)
        columns |= {metric.name: value, f"{metric.name}_low": low, f"{metric.name}_high": high}
        estimates[metric.name] = value, error, evidence
    table = pd.DataFrame(columns).join(pd.DataFrame(map(target_facts, levels)))
    tests = pd.DataFrame()
    for judge in judges:
        wanted = ~table.index.isin(tests.index)
        tests = pd.concat([tests, _tests(grouping, judge, wanted, *estimates[judge.name])])
    return table.join(tests).assign(matters=lambda rows: rows["matters"].eq(True))


def target_facts(scored: PooledRows) -> dict[str, float]:
    """What the rows are, beside what they are predicted to be."""
    outcome = scored.outcome
    sides = {"predicted": outcome.prediction.values, "actual": outcome.truth}
    with np.errstate(all="ignore"):
        if not outcome.classes:
            return {f"{side}_mean": outcome.mean(values)[0] for side, values in sides.items()}
        if (positive := outcome.positive) is None:
            return {}
        return {f"{side}_positive": outcome.mean(v == positive)[0] for side, v in sides.items()}


def _has_enough(scored: PooledRows, metric: Metric) -> bool:
    return (
        round(scored.size) >= _FEWEST_ROWS and round(scored.evidence(metric)) >= _FEWEST_OF_A_CLASS
    )


def _tests(
    grouping: ColumnLevels,
    metric: Metric,
    wanted: np.ndarray,
    values: np.ndarray,
    errors: np.ndarray,
    evidence: np.ndarray,
) -> pd.DataFrame:
    """A row for each of the `wanted` levels that can be tested."""
    whole, levels = grouping.scored, grouping.levels
    weights = np.array([level.weights.sum() for level in levels])
    usable = np.isfinite(errors) & [_has_enough(level, metric) for level in levels]
    found = {}
    if len(levels) > 1 and (wanted & usable).any():
        (overall,), (spread,) = whole.scores([metric])
        # A metric such as AUC runs lower within any band of a strong predictor than across them.
        weighed = np.where(usable, weights * values, 0), weights * usable
        with np.errstate(all="ignore"):
            peers = (weighed[0].sum() - weighed[0]) / (weighed[1].sum() - weighed[1])
        for at in np.flatnonzero(wanted & usable).tolist():
            rest, other, error = whole, overall, spread
            if weights[at] >= _SMALL_SHARE * weights.sum():
                rest = grouping.others(at)
                (other,), (error,) = rest.scores([metric])
            if not (np.isfinite(error) and _has_enough(rest, metric)):
                continue
            usual = spread * np.sqrt(whole.size / np.array([levels[at].size, rest.size]))
            error = np.hypot(*np.fmax([errors[at], error], usual))
            behind = np.nanmin(metric.sign * (np.array([other, peers[at]]) - values[at]))
            found[at] = other, behind, error, min(evidence[at], rest.evidence(metric))
    table = pd.DataFrame(found, ["others", "behind", "error", "evidence"], dtype=float).T
    t = (table["behind"].clip(lower=0) / table["error"]).fillna(0)
    perfect = np.nan_to_num(metric.limits[metric.higher_is_better], posinf=0)
    return pd.DataFrame({"judged_by": metric.name}, table.index).assign(
        others=table["others"],
        error=table["error"],
        p=2 * stdtr(freedom(table["evidence"].to_numpy()), -t),
        matters=table["behind"] > _TRIVIAL * (table["others"] - perfect).abs(),
    )


def _explained(
    grouping: ColumnLevels, place: int, metric: Metric, row: Mapping[str, Any]
) -> tuple[float, bool]:
    """What the other rows would score with the level's class shares or scale, and whether that
    accounts for the difference."""
    level, others = grouping.levels[place], grouping.others(place, _SAMPLE)
    ours, theirs = level.outcome, others.outcome
    with np.errstate(all="ignore"):
        if ours.classes and not ours.actual[theirs.actual == 0].any():
            factors = np.nan_to_num(ours.actual[0] / theirs.actual[0])
            alike = replace(theirs, weights=theirs.weights * factors[theirs.truth])
        elif not ours.classes and metric.limits == (0, np.inf):
            ratio = np.nanmax(_scales(level) / _scales(others))
            prediction = replace(theirs.prediction, values=theirs.prediction.values * ratio)
            alike = replace(theirs, truth=theirs.truth * ratio, prediction=prediction)
        else:
            return np.nan, False
    expected = metric(alike)[0]
    behind, left = (metric.sign * (score - row[metric.name]) for score in (row["others"], expected))
    return expected, bool(left <= np.clip(2 * row["error"], _UNEXPLAINED * behind, behind / 2))


def _scales(scored: PooledRows) -> np.ndarray:
    """How widely the target varies, and how large a positive one is known to be."""
    outcome = scored.outcome
    spread = np.sqrt(outcome.mean((outcome.truth - outcome.mean(outcome.truth)) ** 2))
    size = outcome.mean(outcome.prediction.values) if outcome.truth.min() >= 0 else [np.nan]
    return np.r_[spread, size]
