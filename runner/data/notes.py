"""The few lines that tell a user how their table was read."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from runner.data.codes import MissingCodes
from runner.data.kinds.columns import TypedTable
from runner.data.names import quoted
from runner.data.reading import Reading
from runner.data.rows import KeptRows
from runner.data.spans import far_outside
from runner.wording import counted, listed

_SEPARATORS = {";": "semicolons", "\t": "tabs", " ": "spaces"}
_TOPICS = {
    "unit": "Numbers are taken as written, without their sign or unit: {}.",
    "thousands": "Commas are read as thousands separators in {}; dataset.decimal can change that.",
    "infinite": "Infinite values are treated as missing: {}.",
    "date": "Date formats: {}.",
    "local": "Times with an offset are taken as local times: {}.",
    "tick box": "One value or none, so an empty cell counts as not ticked: {}.",
    "codes": "Read as categories, though they look like numbers: {}.",
    "many": "Categories with many levels: {}.",
    "merged": "Spellings of one label were merged into the commonest: {}.",
    "apart": "Short codes that differ only in case were kept apart: {}.",
    "missing word": "Kept as levels, unless dataset.missing lists them: {}.",
}


def about_reading(rows: KeptRows, typed: TypedTable, reading: Reading) -> Iterator[str]:
    yield _overview(rows, typed.predictors, reading)
    yield from (*rows.train.notes, *rows.notes, *about_left_out(reading))
    remarks = {name: typed.columns[name].remarks for name in typed.used}
    for topic, line in _TOPICS.items():
        if found := {name: said[topic] for name, said in remarks.items() if topic in said}:
            yield line.format(_with_details(found))
    if rows.test is not None:
        yield f"Test rows: {len(rows.positions) - rows.training:,} from {rows.test.name}."
        tested = {name: rows.values[name][rows.training :] for name in typed.predictors}
        for notice in far_outside(tested, reading.columns, typed.predictors):
            yield f"warning: in {rows.test.name}, {notice}"


def about_codes(codes: Sequence[MissingCodes], override: str) -> Iterator[str]:
    if codes:
        more = f" Such a value is also in {listed(quoted(other.column) for other in codes[1:])}."
        yield (
            f"warning: {codes[0]}.{more if codes[1:] else ''} If that stands for a missing "
            f"value, add {shlex.quote(override)}; if not, list it in dataset.not_missing."
        )


def _overview(rows: KeptRows, predictors: Sequence[str], reading: Reading) -> str:
    parts = [counted(rows.training, "row"), counted(len(predictors), "predictor")]
    if kinds := Counter(reading.columns[name].kind for name in predictors).most_common():
        parts[-1] += f" ({', '.join(f'{count:,} {kind}' for kind, count in kinds)})"
    columns = (rows.values[name][: rows.training] for name in predictors)
    if missing := sum(int(np.count_nonzero(pd.isna(column))) for column in columns):
        parts.append(counted(missing, "missing cell"))
    dialect = []
    if (separator := reading.separator or ",") != ",":
        dialect.append(f"separated by {_SEPARATORS.get(separator, quoted(separator))}")
    if not reading.header:
        dialect.append("no header")
    if reading.decimal == ",":
        dialect.append("decimal commas")
    how = f" ({', '.join(dialect)})" if dialect else ""
    return f"Read {rows.train.name}{how}: {', '.join(parts)}."


def about_left_out(reading: Reading) -> Iterator[str]:
    if reasons := {name: rule.left_out for name, rule in reading.columns.items() if rule.left_out}:
        yield f"Left out: {_with_details(reasons)}. To use one, give it a type in dataset.types."


def _with_details(details: Mapping[str, str]) -> str:
    return listed(
        f"{quoted(name)} ({detail})" if detail else quoted(name) for name, detail in details.items()
    )
