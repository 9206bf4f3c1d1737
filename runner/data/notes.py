"""The few lines that tell a user how their table was read."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from runner.data.kinds.infer import Typed
from runner.data.names import joined, quoted
from runner.wording import counted

_SEPARATORS = {";": "semicolons", "\t": "tabs", " ": "spaces"}
_TOPICS = {
    "unit": "Numbers are taken as written, without their sign or unit: {}.",
    "thousands": "Commas are read as thousands separators in {}; dataset.decimal can change that.",
    "infinite": "Infinite values are treated as gaps: {}.",
    "date": "Date formats: {}.",
    "codes": "Read as categories, though they look like numbers: {}.",
    "many": "Categories with many levels: {}.",
    "merged": "Spellings of one label were merged into the commonest: {}.",
    "apart": "Short codes that differ only in case were kept apart: {}.",
    "gap word": "Kept as levels, unless dataset.missing lists them: {}.",
}


def overview(
    source: str,
    values: Mapping[str, Any],
    rows: int,
    predictors: Sequence[str],
    reading: Mapping[str, Any],
) -> str:
    kinds = Counter(reading["columns"][name]["kind"] for name in predictors)
    mix = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())
    gaps = sum(np.count_nonzero(pd.isna(values[name][:rows])) for name in predictors)
    parts = [
        counted(rows, "row"),
        counted(len(predictors), "predictor") + f" ({mix})" * bool(mix),
    ]
    if gaps:
        parts.append(counted(int(gaps), "missing cell"))
    dialect = []
    if (separator := reading.get("separator", ",")) != ",":
        dialect.append(f"separated by {_SEPARATORS.get(separator, quoted(separator))}")
    if reading["decimal"] == ",":
        dialect.append("decimal commas")
    how = f" ({', '.join(dialect)})" if dialect else ""
    return f"Read {source}{how}: {', '.join(parts)}."


def about_columns(typed: Mapping[str, Typed]) -> Iterator[str]:
    """One line for each kind of decision, over the columns that are used."""
    for topic, line in _TOPICS.items():
        found = {name: one.remarks[topic] for name, one in typed.items() if topic in one.remarks}
        if found:
            named = [quoted(name) + f" ({detail})" * bool(detail) for name, detail in found.items()]
            yield line.format(joined(named))


def about_left_out(reasons: Mapping[str, str]) -> Iterator[str]:
    if reasons:
        named = joined([f"{quoted(name)} ({why})" for name, why in reasons.items()])
        yield f"Left out: {named}. To use one, give it a type in dataset.types."
