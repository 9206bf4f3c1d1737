"""From a table to the samples, or the counts, that a test compares."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from runner.errors import ConfigError, DataError, nearest
from runner.hypotheses.values import Question
from runner.runs.standalone import require_column
from runner.wording import as_list, counted, label_text

MAX_GROUPS = 1000


def long_table(frame: pd.DataFrame, question: Question) -> tuple[pd.DataFrame, Question]:
    """The columns `value`, `by` and `subject`, as far as the question names them."""
    if question.columns:
        return _stacked(frame, question)
    if not question.value:
        raise ConfigError(f"test={question.name} needs a column to test.", "Set test.value=COLUMN.")
    named = {"value": question.value, "by": question.by, "subject": question.subject}
    table = pd.DataFrame({key: _column(frame, name, key) for key, name in named.items() if name})
    return _chosen_levels(table, question), question


def _column(frame: pd.DataFrame, name: str, key: str) -> pd.Series:
    require_column(f"test.{key}", name, frame)
    return frame[name]


def _stacked(frame: pd.DataFrame, question: Question) -> tuple[pd.DataFrame, Question]:
    """The columns become the groups, and each row a subject."""
    names = list(dict.fromkeys(map(str, as_list(question.columns))))
    if question.by or question.subject or question.levels or question.name == "chi2":
        raise ConfigError(
            "test.columns are themselves the groups of numbers to compare.",
            "Use either test.columns, or test.value with test.by.",
        )
    columns = {name: _column(frame, name, "columns") for name in names}
    # Labels on one ordered scale stay labels here, for a rank test to number.
    kinds = {column.dtype for column in columns.values()}
    if len(kinds) > 1 or not getattr(kinds.pop(), "ordered", False):
        columns = {name: as_numbers(column, name, False) for name, column in columns.items()}
    table = pd.concat(
        pd.DataFrame({"value": values, "by": name, "subject": frame.index})
        for name, values in columns.items()
    )
    table["by"] = pd.Categorical(table["by"], names)
    question = replace(question, value="value", by="column", subject="row")
    return table.reset_index(drop=True), question


def _chosen_levels(table: pd.DataFrame, question: Question) -> pd.DataFrame:
    if "by" not in table:
        if question.levels:
            raise ConfigError("test.levels chooses among groups.", "Set test.by=COLUMN.")
        return table
    table["by"] = labelled(table["by"], str(question.by))
    if not question.levels:
        return table
    known = table["by"].cat.categories
    chosen = list(dict.fromkeys(map(label_text, as_list(question.levels))))
    if absent := [level for level in chosen if level not in known]:
        raise ConfigError(f'"{question.by}" has no level "{absent[0]}".', nearest(absent[0], known))
    table = table[table["by"].isin(chosen) | table["by"].isna()]
    return table.assign(by=table["by"].cat.set_categories(chosen))


def labelled(column: pd.Series, name: str) -> pd.Series:
    """As a category with text levels, in the values' own order."""
    if column.nunique() > MAX_GROUPS:
        raise DataError(
            f'"{name}" has {column.nunique():,} values; at most {MAX_GROUPS:,} can be groups.'
        )
    return column.astype("category").cat.rename_categories(label_text)


def as_numbers(column: pd.Series, name: str, ranks_suffice: bool) -> pd.Series:
    if column.dtype.kind in "iufb":
        return column.astype(float).where(np.isfinite)
    if column.dtype == "category" and set(column.cat.categories) <= {"False", "True"}:
        return (column == "True").astype(float).where(column.notna())
    if ranks_suffice and column.dtype == "category" and column.cat.ordered:
        return column.cat.codes.where(column.notna()).astype(float)
    raise DataError(
        f'The test needs numbers, but "{name}" does not hold them.',
        "For labels use test=chi2; for ordered labels, dataset.levels and a rank test.",
    )


def independent_samples(table: pd.DataFrame, question: Question) -> dict[str, np.ndarray]:
    if "by" not in table:
        return {str(question.value): table["value"].dropna().to_numpy()}
    groups = table.dropna(subset="value").groupby("by", observed=True)["value"]
    return {str(label): values.to_numpy() for label, values in groups}


def matched_samples(table: pd.DataFrame, question: Question) -> dict[str, np.ndarray]:
    """One value per subject in each group. Subjects that lack one are left out."""
    if "subject" not in table or "by" not in table:
        raise ConfigError(
            f"test={question.name} needs to know which values belong together.",
            "Set test.by=CONDITION and test.subject=COLUMN, or test.columns=[BEFORE,AFTER].",
        )
    table = table.dropna()
    repeated = table[table.duplicated(["subject", "by"])]
    if len(repeated):
        subject, group = repeated.iloc[0][["subject", "by"]]
        raise DataError(
            f'{question.subject} {label_text(subject)} has several rows in "{group}".',
            "Keep one row for each subject and condition, or use runner diagnose mixed.group=.",
        )
    wide = table.pivot(index="subject", columns="by", values="value").sort_index(axis=1).dropna()
    if len(wide) < 2:
        raise DataError(
            f'{counted(len(wide), "value")} of "{question.subject}" can be found under every '
            f'"{question.by}", and the test needs 2.',
            "If the groups hold different subjects, use test=welch, anova or kruskal.",
        )
    return {str(label): values.to_numpy() for label, values in wide.items()}


def two_columns(frame: pd.DataFrame, question: Question) -> pd.DataFrame:
    """The columns of a correlation: `columns`, or else `by` and `value`."""
    if question.subject or question.levels or (question.columns and question.by):
        raise ConfigError(
            f"test={question.name} takes two columns, and neither groups nor subjects.",
            "Give only test.columns=[X,Y]. To choose rows, use dataset.query.",
        )
    named = [("columns", str(name)) for name in as_list(question.columns)]
    if not named:
        keys = {"by": question.by, "value": question.value}
        named = [(key, name) for key, name in keys.items() if name]
    columns = {name: _column(frame, name, key) for key, name in named}
    if len(columns) != 2:
        more = " runner profile gives the correlations of many." if len(columns) > 2 else ""
        raise ConfigError(
            f"test={question.name} needs 2 different columns, but has {len(columns)}.",
            f"Set test.columns=[X,Y], or test.value=Y and test.by=X.{more}",
        )
    return pd.DataFrame(columns)


def cross_counts(table: pd.DataFrame, question: Question, weights: Sequence[float]) -> pd.DataFrame:
    """Levels of the value by levels of `by`. Empty rows and columns are left out."""
    by = table["by"] if "by" in table else pd.Series("count", table.index)
    keys = [labelled(table["value"], str(question.value)), by]
    cells = pd.Series(weights, table.index).groupby(keys, observed=True)
    counts = cells.sum().unstack(fill_value=0)
    counts = counts.loc[counts.any(axis=1), counts.any()].sort_index().sort_index(axis=1)
    if len(counts) < 2 or (question.by and counts.shape[1] < 2):
        name = question.value if len(counts) < 2 else question.by
        raise DataError(f'test=chi2 needs at least 2 levels of "{name}".')
    return counts.rename_axis(index=None, columns=None).rename(index=str, columns=str)
