"""What `predict` says of new rows beside the training rows, from a record that is plain JSON."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from runner.data.equal_rows import row_hashes
from runner.data.names import quoted
from runner.data.reading import Reading
from runner.data.spans import far_outside
from runner.stats import drift
from runner.wording import counted, listed

_DETAILED, _NAMED = 6, 50
_SURPRISE = np.log(100)
_UNCHECKED = "Drift was not checked: this run kept no summary of its rows, and can't read them now."


def describe_training(
    frame: pd.DataFrame, reading: Reading, columns: Sequence[str], group: str | None
) -> dict[str, Any]:
    """`frame` has the training rows, and `columns` are those that the model reads."""
    rules = {name: reading.columns[name] for name in filter(None, [*columns, reading.target])}
    kinds = {name: "categorical" if rule.labels else rule.type for name, rule in rules.items()}
    summary = drift.summarise(frame, kinds, frame[group] if group else None)
    hashes = np.sort(row_hashes(frame, columns)).astype("<u8").tobytes()
    return {**summary, "group": group, "hashes": base64.b64encode(hashes).decode()}


def drift_from(
    training: Mapping[str, Any] | None, rows: pd.DataFrame, reading: Reading, columns: Sequence[str]
) -> tuple[list[dict[str, Any]], list[str]]:
    """The columns that moved or have rows outside their range, and the notices.

    Without `training`, the reading's spans are all that is known.
    """
    # A target that is unknown in some rows may be known in just the unusual ones.
    labelled = reading.target in rows and rows[reading.target].notna().all()
    compared = [*columns, *([str(reading.target)] if reading.target in rows else [])]
    if training is None:
        return [], [*far_outside(rows, reading.columns, compared), _UNCHECKED]
    summary = dict(training)
    found = drift.compare(
        summary, rows[compared if labelled else list(columns)], rows.get(training["group"])
    )
    notes = [*_seen_before(training["hashes"], rows, columns)] if "hashes" in training else []
    notes += _moved(found)
    if outside := drift.outside_text(summary, rows, found):
        notes.append(f"warning: outside the training range are {outside}.")
    tails = {name: held.get("tails", (1, 1)) for name, held in training["columns"].items()}
    notes += far_outside(rows, reading.columns, compared, tails)
    return [each._asdict() for each in found if each.moved or each.below or each.above], notes


def _moved(found: Sequence[drift.ColumnDrift]) -> Iterator[str]:
    if moved := [each for each in found if each.moved]:
        parts = [*map(drift.change_text, moved[:_DETAILED])]
        parts += [quoted(each.column) for each in moved[_DETAILED:]]
        yield (
            f"warning: moved from the training rows, so the run's scores may not hold: "
            f"{listed(parts, _NAMED)}."
        )


def _seen_before(encoded: str, rows: pd.DataFrame, columns: Sequence[str]) -> Iterator[str]:
    """New rows equal training rows by chance as often as those equal each other."""
    trained, new = (
        np.frombuffer(base64.b64decode(encoded), "<u8"),
        np.sort(row_hashes(rows, columns)),
    )
    seen = trained[trained.searchsorted(new).clip(max=len(trained) - 1)] == new
    same = trained[1:] == trained[:-1]
    chance = (np.append(same, False) | np.append(False, same)).mean()
    worth = len(trained) / 2 if chance else len(trained)  # Equal rows come in pairs at least.
    likelier = (
        seen.mean() > chance and drift.surprise(chance, worth, seen.mean(), len(new)) > _SURPRISE
    )
    if likelier or np.array_equal(trained, new):
        some = f" About {chance:.0%} would by chance." if chance >= 0.01 and not seen.all() else ""
        yield (
            f"warning: the model was trained on {seen.sum():,} of {counted(len(new), 'row')} here, "
            f"or on rows equal to them, so their predictions and scores look too good.{some}"
        )
