"""The sections of a profile's page. Figures show the leading columns, and tables show all."""

from typing import Any

import pandas as pd

from runner.formatting import format_value
from runner.profiling import distribution_charts as distributions
from runner.profiling import relation_charts as relations
from runner.profiling.cards import card_blocks
from runner.profiling.comparison_page import comparison_blocks
from runner.profiling.relations import strongest_pairs
from runner.profiling.table import Profile
from runner.profiling.target_chart import target_chart
from runner.reports.figures import FULL_WIDTH
from runner.reports.page import Block, Code, Details, Facts, Page, Section, Table

Blocks = list[Block | None]
_NUMBERS = ["column", "missing", "mean", "mean_ci_low", "mean_ci_high", "sd"]
_SHORT = {"mean_ci_low": "low", "mean_ci_high": "high"}
_QUARTILES = ["min", "q1", "median", "q3", "max"]
_OUTLIERS = ["skew", "kurtosis", "fence_low", "fence_high", "mild_outliers", "extreme_outliers"]
_LEVELS = ["column", "kind", "missing", "distinct", "mode", "mode_share"]
_FREQUENCY_TABLES = 100
_MATRIX_COLUMNS = 50
_CARDS_FIRST = 48
"""More cards than this come last, so that they don't bury the other sections."""


def profile_page(profile: Profile) -> Page:
    notes, command = profile.notes, profile.command
    lead = "These overrides follow from the findings. They are guesses for a sweep to test."
    sections = [
        Section("Overview", [Facts(_overview(profile)), *profile.verdicts, *notes[1:]]),
        Section("Drift", comparison_blocks(profile.comparison, profile.source.drawn)),
        Section("Numbers", _numbers(profile)),
        Section("Categories", _categories(profile)),
        Section("Missing values", [distributions.missing_chart(profile)]),
        Section("Target", _target(profile)),
        Section("Correlations", _correlations(profile)),
        Section("Transforms", _transforms(profile)),
        Section("Principal components", _components(profile)),
        Section("What to try", [lead, Code(command)] if command else []),
        Section("Frequencies", _frequencies(profile)),
    ]
    place = 2 if len(profile.columns) <= _CARDS_FIRST else len(sections)
    sections.insert(place, Section("Columns", card_blocks(profile)))
    return Page("Data profile", notes[0], sections)


def _overview(profile: Profile) -> dict[str, Any]:
    table, rows = profile.columns, len(profile.source.frame)
    kinds = {f"{kind.title()} columns": int(n) for kind, n in table["kind"].value_counts().items()}
    empty = int(table["missing"].sum())
    percent = format_value(100 * empty / (rows * len(table)), 2)
    return {
        "Rows": rows,
        **kinds,
        "Empty cells": f"{empty:,} ({percent}%)" if empty else 0,
        "Target": profile.source.target,
    }


def _leading(profile: Profile, drawn: int, of: int) -> str | None:
    if drawn >= of:
        return None
    which = "most associated with the target" if profile.source.target else "first"
    return f"Figures show {drawn} of the {of} columns, those {which}; `plots={of}` draws all."


def _numbers(profile: Profile) -> Blocks:
    table = profile.columns[profile.columns["kind"] == "numeric"]
    if table.empty:
        return []
    histograms, boxes, ecdf, qq = distributions.shape_charts(profile)
    fences = (
        "Outliers lie beyond the fences, 1.5 IQR from the quartiles; extreme ones beyond 3 IQR."
    )
    interval = "`low` and `high` bound the mean's 95% interval."
    outliers = Table(table[["column", "distinct", "iqr", *_OUTLIERS]], fences)
    by_group = None
    if profile.grouping is not None and len(profile.groups):
        shown = profile.groups[["column", "group", "count", *_NUMBERS[2:], *_QUARTILES]]
        by_group = Details(f"By {profile.grouping.name}", [Table(shown.rename(columns=_SHORT))])
    return [
        Table(table[_NUMBERS + _QUARTILES].rename(columns=_SHORT), interval, digits=5),
        Details("Skew and outliers", [outliers]),
        by_group,
        _leading(profile, len(profile.shapes), len(table)),
        histograms,
        boxes,
        Details("ECDF and QQ plots", [ecdf, qq]) if ecdf else None,
    ]


def _categories(profile: Profile) -> Blocks:
    table = profile.columns[profile.columns["kind"] != "numeric"]
    counts = table.set_index("column")["count"]
    names = [name for name in profile.ranked("categorical") if counts[name]]
    drawn = names[: profile.source.drawn]
    shown = table[[*_LEVELS, "near_zero_variance", "first", "last"]]
    return [
        Table(shown.dropna(axis=1, how="all")) if len(table) else None,
        _leading(profile, len(drawn), len(names)),
        distributions.levels_chart(profile, drawn),
    ]


def _frequencies(profile: Profile) -> Blocks:
    tables = dict(list(profile.frequencies.groupby("column", sort=False)))
    folded = [
        Details(name, [Table(table.drop(columns="column"))])
        for name, table in list(tables.items())[:_FREQUENCY_TABLES]
    ]
    target = profile.source.target
    balance = None
    if profile.source.has_classes and target in tables:
        balance = Table(tables[target].drop(columns="column"), f"The classes of {target}.")
    rest = " (frequencies.csv has the rest)" if len(tables) > len(folded) else ""
    return [balance, Details(f"Tables for {len(folded)} columns{rest}", folded) if folded else None]


def _target(profile: Profile) -> Blocks:
    table = profile.columns.set_index("column").loc[profile.ranked("numeric", "categorical")]
    ranked = table.dropna(subset="association").reset_index()
    if ranked.empty:
        return []
    about = (
        "From 0 to 1: |r| for two numbers, eta for a number and a category, and Cramér's V for "
        "two categories. Each sees one predictor alone."
    )
    names = list(ranked["column"][: profile.source.drawn])
    strengths = Table(ranked[["column", "kind", "count", "association"]], about)
    return [
        _leading(profile, len(names), len(ranked)),
        target_chart(profile, names),
        Details("Association with the target", [strengths]),
    ]


def _correlations(profile: Profile) -> Blocks:
    pairs = strongest_pairs(profile.correlations, 15)
    if pairs.empty:
        return []
    heat = relations.correlation_chart(profile)
    beside = 2 if heat and heat.size[0] == FULL_WIDTH else 1  # joint plots fill up the row
    count = len(profile.covariance)
    shown = profile.covariance.iloc[:_MATRIX_COLUMNS, :_MATRIX_COLUMNS]
    cut = f"The first {len(shown)} of {count} columns." if len(shown) < count else ""
    covariance = Table(shown.reset_index(names="", allow_duplicates=True), cut, digits=3)
    return [
        heat,
        *(relations.joint_chart(profile, *pair) for pair in pairs.head(beside).to_numpy()),
        relations.pairs_chart(profile),
        Details("Strongest pairs", [Table(pairs, digits=3)]),
        Details("Covariance matrix", [covariance]),
    ]


def _transforms(profile: Profile) -> Blocks:
    rows = [
        (name, it.name, it.skew_before, it.skew_after) for name, it in profile.transforms.items()
    ]
    table = pd.DataFrame(rows, columns=["column", "transform", "skew_before", "skew_after"])
    return [distributions.transforms_chart(profile), Table(table, digits=3)] if rows else []


def _components(profile: Profile) -> Blocks:
    if profile.pca.empty:
        return []
    how = "standardised" if profile.source.standardise else "in their own units"
    return [
        f"Of the {len(profile.loadings)} number predictors, {how}, with the median for missing "
        f"values. It takes {profile.components_for(0.95)} to hold 95% of the variance.",
        *relations.component_charts(profile),
        Table(profile.pca, digits=6, max_rows=10),
    ]
