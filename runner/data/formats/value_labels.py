"""Decide whether a column of codes with labels, such as 1 = "Male", is its labels or its numbers.

It is its labels if every value has one. If only some have, as for an age with 99 = "Refused" or a
scale with named ends, it stays numbers, and the user is told. New rows follow the training table.
"""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from runner.data import cells, names
from runner.data.cells import Column, Text
from runner.data.kinds.convert import mask_missing
from runner.data.table import RawTable, ReadRequest
from runner.wording import listed


@dataclass(frozen=True)
class ValueLabels:
    by_code: Mapping[str, str]
    """Both as text. No two codes have one label."""
    ordered: bool

    @classmethod
    def of(cls, stored: Mapping[Any, str], ordered: bool) -> "ValueLabels":
        labels = {cells.spell(code).strip(): names.tidy(label) for code, label in stored.items()}
        uses = Counter(labels.values())
        distinct = {
            code: label if uses[label] == 1 else f"{label} ({code})"
            for code, label in labels.items()
            if label
        }
        return cls(distinct, ordered)


def apply_labels(
    table: RawTable, labelled: Mapping[str, ValueLabels], request: ReadRequest
) -> None:
    partly = []
    for name, labels in labelled.items():
        column = table.columns[name] = _without_missing(table.columns[name], labels, request)
        codes = cells.as_text(column)
        present = codes.words.to_pylist()
        known = [code for code in present if code in labels.by_code]
        wanted = _wants_labels(name, labels, request)
        if wanted is None:
            wanted = bool(known) and (len(known) == len(present) or isinstance(column, Text))
            if known and not wanted:
                code = max(known, key=lambda code: abs(float(code)))
                partly.append(
                    f"{names.quoted(name)} ({code} is {names.quoted(labels.by_code[code])})"
                )
        if wanted:
            words = pa.array([labels.by_code.get(code, code) for code in present], cells.STRING)
            table.columns[name] = cells.from_words(words, codes.codes)
            is_scale = labels.ordered and not isinstance(column, Text)
            order = sorted(present, key=float) if is_scale else []
            table.categories[name] = [labels.by_code.get(code, code) for code in order] or None
    if partly and not request.trained:
        table.notes.append(
            f"Read as numbers, as only some values have labels: {listed(partly)}. List a code "
            "that means a missing value in dataset.missing, or make the column categorical in "
            "dataset.types."
        )


def _without_missing(column: Column, labels: ValueLabels, request: ReadRequest) -> Column:
    """`dataset.missing` may list a code or its label."""
    missing = request.settings.missing
    codes = [*missing, *(code for code, label in labels.by_code.items() if label in missing)]
    return column.without(codes) if isinstance(column, Text) else mask_missing(column, codes, ".")


def _wants_labels(name: str, labels: ValueLabels, request: ReadRequest) -> bool | None:
    """None if neither the training table nor the user has settled it."""
    if trained := names.matches(name, request.trained):
        rule = request.trained[trained[0]]
        levels = set(rule.levels)
        has_codes = levels & set(labels.by_code) and not levels & set(labels.by_code.values())
        return rule.type == "categorical" and not has_codes
    settings, roles = request.settings, request.settings.roles
    if typed := names.matches(name, settings.types):
        return settings.types[typed[0]] in ("categorical", "text")
    if listed_levels := names.matches(name, settings.levels):
        return not set(settings.levels[listed_levels[0]]) <= set(labels.by_code)
    quantities = [roles.weight, roles.time, roles.id, *roles.coordinates]
    are_numbers = all(re.fullmatch(r"-?[\d.]+", label) for label in labels.by_code.values())
    if settings.task == "regression" and not are_numbers:
        quantities.append(settings.target)
    return False if names.matches(name, list(filter(None, quantities))) else None
