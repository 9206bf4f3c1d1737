"""From a table to the samples, or the counts, that a test compares."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from runner.errors import ConfigError, DataError, nearest
from runner.stats.hypothesis.values import Question
from runner.stats.wording import counted

MAX_GROUPS = 1000


def long_table(frame: pd.DataFrame, question: Question) -> tuple[pd.DataFrame, Question]:
    """The columns `value`, `by` and `subject`, as far as the question names them.

    Several value columns are the groups, and each row of the table is then a subject.
    """
    values = [question.value] if isinstance(question.value, str) else list(question.value or [])
    if not values:
        raise ConfigError(f"test={question.name} needs a column to test.", "Set test.value=COLUMN.")
    others = {"by": question.by, "subject": question.subject}
    for key, name in [*(("value", name) for name in values), *others.items()]:
        if name is not None and name not in frame:
            raise ConfigError(
                f'test.{key} names "{name}", which is not a column.', nearest(name, frame)
            )
    if len(values) == 1:
        columns = {key: frame[name] for key, name in {"value": values[0], **others}.items() if name}
        return _chosen_levels(pd.DataFrame(columns), question), replace(question, value=values[0])
    if question.by or question.subject or question.name == "chi2":
        raise ConfigError(
            "Several columns in test.value are themselves the groups to compare.",
            "Give one column, or leave out test.by and test.subject.",
        )
    table = pd.concat(
        pd.DataFrame({"value": frame[name], "by": name, "subject": frame.index}) for name in values
    )
    table["by"] = pd.Categorical(table["by"], list(dict.fromkeys(values)))
    return table.reset_index(drop=True), replace(
        question, value="value", by="column", subject="row"
    )


def _chosen_levels(table: pd.DataFrame, question: Question) -> pd.DataFrame:
    if "by" not in table:
        if question.levels:
            raise ConfigError("test.levels chooses among groups.", "Set test.by=COLUMN.")
        return table
    table["by"] = labelled(table["by"], str(question.by))
    if not question.levels:
        return table
    known = table["by"].cat.categories
    given = question.levels if isinstance(question.levels, list | tuple) else [question.levels]
    chosen = list(dict.fromkeys(map(_label, given)))
    for level in chosen:
        if level not in known:
            raise ConfigError(f'"{question.by}" has no level "{level}".', nearest(level, known))
    table = table[table["by"].isin(chosen) | table["by"].isna()]
    return table.assign(by=table["by"].cat.set_categories(chosen))


def labelled(column: pd.Series, name: str) -> pd.Series:
    """As a category with text levels, in the values' own order."""
    if column.nunique() > MAX_GROUPS:
        raise DataError(
            f'"{name}" has {column.nunique():,} values; at most {MAX_GROUPS:,} can be groups.'
        )
    return column.astype("category").cat.rename_categories(_label)


def _label(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def as_numbers(column: pd.Series, name: str, ranks_suffice: bool) -> pd.Series:
    if column.dtype.kind in "iufb":
        return column.astype(float).where(np.isfinite)
    if ranks_suffice and column.dtype == "category" and column.cat.ordered:
        return column.cat.codes.where(column.notna()).astype(float)
    raise DataError(
        f'test.value needs numbers, but "{name}" does not hold them.',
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
            "Set test.by=CONDITION and test.subject=COLUMN, or test.value=[BEFORE,AFTER].",
        )
    table = table.dropna()
    repeated = table[table.duplicated(["subject", "by"])]
    if len(repeated):
        subject, group = repeated.iloc[0][["subject", "by"]]
        raise DataError(
            f'{question.subject} {_label(subject)} has several rows for {question.by} "{group}".',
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


def cross_counts(table: pd.DataFrame, question: Question, weights: Sequence[float]) -> pd.DataFrame:
    """Levels of the value by levels of `by`. Empty rows and columns are left out."""
    by = table["by"] if "by" in table else pd.Series("count", table.index)
    keys = [labelled(table["value"], str(question.value)), by]
    counts = (
        pd.Series(weights, table.index).groupby(keys, observed=True).sum().unstack(fill_value=0)
    )
    counts = counts.loc[counts.any(axis=1), counts.any()].sort_index().sort_index(axis=1)
    if len(counts) < 2 or (question.by and counts.shape[1] < 2):
        name = question.value if len(counts) < 2 else question.by
        raise DataError(f'test=chi2 needs at least 2 levels of "{name}".')
    return counts.rename_axis(index=None, columns=None).rename(index=str, columns=str)
