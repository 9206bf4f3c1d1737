"""The rows that all formulas of one call are fitted on, so that their fits can be compared."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from runner.diagnosis.advice import Advice
from runner.errors import ConfigError, DataError, nearest
from runner.verdict import Verdict
from runner.wording import as_list, counted, listed

_MIN_ROWS = 3


def complete_rows(
    frame: pd.DataFrame, needed: Sequence[str], weight: str | None
) -> tuple[pd.DataFrame, dict[str, int]]:
    """The rows that have every needed column, and how many values each of those columns lacks.

    Dates become days since 1970, text becomes categories, and unused levels go.
    """
    table = pd.DataFrame({name: _modelled(frame[name]) for name in dict.fromkeys(needed)})
    counts = table.isna().sum().sort_values(ascending=False)
    missing, kept = counts[counts > 0].to_dict(), table.notna().all(axis=1)
    if weight:
        if table[weight].dtype.kind not in "iuf" or (table[weight] < 0).any():
            raise DataError(f'dataset.weight needs numbers from 0, which "{weight}" does not hold.')
        kept &= table[weight] > 0
    if kept.sum() < _MIN_ROWS:
        raise DataError(
            f"Only {counted(kept.sum(), 'row')} of {len(frame):,} can be used"
            + (f": there are {_cause(missing)}." if missing else "."),
            "Leave the emptiest columns out of the formula, or out with dataset.drop.",
        )
    rows = frame[kept].copy()
    for name, column in table[kept].items():
        rows[name] = column.cat.remove_unused_categories() if column.dtype == "category" else column
    return rows, missing


def dropped_rows(given: int, missing: dict[str, int], advice: Advice) -> Verdict:
    used, terms = len(advice.design.rows), advice.design.terms
    finding = f"{given - used:,} of {given:,} rows were dropped for {_cause(missing)}."
    if used >= 0.95 * given:
        return Verdict("note", "Dropped rows", finding)
    step = "The rows that remain may not be typical."
    for name, count in missing.items():
        if count >= (given - used) / 5 and (own := [t for t in terms if name in t.sources]):
            step += f" To keep more, leave out {name}: {advice.without_terms(own)}."
            break
    return Verdict("warning", "Dropped rows", finding, step)


def _cause(missing: dict[str, int]) -> str:
    columns = listed((f"{name} ({count:,})" for name, count in missing.items()), 5)
    return f"missing values in {columns}" if missing else "a weight of 0"


def with_references(rows: pd.DataFrame, references: Any) -> pd.DataFrame:
    """Put the level of each `column:level` first, which makes it the baseline."""
    rows = rows.copy(deep=False)
    if isinstance(references, dict):
        references = [f"{column}:{level}" for column, level in references.items()]
    for reference in map(str, as_list(references)):
        names = [name for name in rows if reference.startswith(f"{name}:")]
        if not names:
            raise ConfigError(
                f'reference="{reference}" does not start with a column and a colon.',
                f"Write reference=COLUMN:LEVEL. {nearest(reference.partition(':')[0], rows)}",
            )
        name = max(names, key=len)
        level = reference[len(name) + 1 :]
        if rows[name].dtype != "category":
            raise ConfigError(
                f'reference names "{name}", which is not a column of levels.',
                f"In the formula, write C({name}, Treatment({level})).",
            )
        levels = {str(label): label for label in rows[name].cat.categories}
        if level not in levels:
            raise ConfigError(f'"{name}" has no level "{level}" in use.', nearest(level, levels))
        rows[name] = rows[name].cat.reorder_categories([levels.pop(level), *levels.values()])
    return rows


def _modelled(column: pd.Series) -> pd.Series:
    if column.dtype.kind == "M":
        return (column.dt.tz_localize(None) - pd.Timestamp(0)) / pd.Timedelta(days=1)
    if column.dtype.kind in "iuf":
        values = column.to_numpy(float, na_value=np.nan)
        return pd.Series(np.where(np.isfinite(values), values, np.nan), column.index)
    return column.astype("category")
