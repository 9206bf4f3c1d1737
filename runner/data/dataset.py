"""A table that has been read and typed, with every decision that was taken on the way."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from runner.data.codes import MissingCodes
from runner.data.reading import Reading
from runner.spec import Kind, Roles
from runner.tasks import Task


@dataclass(frozen=True, eq=False)
class Dataset:
    frame: pd.DataFrame
    """The kept rows under a RangeIndex, with every column of the file. Numeric columns are
    float64, categorical ones `category` with text levels (declared order and `ordered`, else
    sorted), dates datetime64, free text and identifiers `str`. A column that is ignored only
    because it was not chosen keeps its type. A classification target keeps the user's labels
    (text, whole numbers or booleans)."""
    rows: np.ndarray
    """Each kept row's 0-based position among the data rows of its file."""
    kinds: Mapping[str, Kind]
    predictors: tuple[str, ...]
    target: str | None
    task: Task | None
    """None when no target was given and the task is not clustering."""
    classes: tuple[Any, ...]
    """The target's labels as plain Python values, sorted as `numpy.unique` sorts them."""
    positive: Any
    """One of `classes` when there are two, else None."""
    roles: Roles
    sha256: str
    reading: Reading
    reading_notes: tuple[str, ...]
    """The decisions on the table, a short line each, for the user."""
    task_note: str | None
    test_rows: int = 0
    """How many of the last rows of `frame` came from a separate test file."""
    codes: tuple[MissingCodes, ...] = ()
    """Numbers that probably stand for a missing value, but were left as they are."""
    codes_override: str = ""
    """The override that would make them missing."""
    sorts_classes: bool = False
    is_rating: bool = False
    """Whether the classes, which nobody asked for, could as well be a quantity."""
    misspelt: Mapping[str, str] = field(default_factory=dict)
    """For each class that nearly spells a common one: where it is, and which that is."""

    def remedy_for_class(self, label: Any, usual: str) -> str:
        """What to do about a class with too few rows."""
        if type(label) is int and len(self.classes) > 2:
            return f"{usual} If the target is a quantity, set dataset.task=regression."
        return self.misspelt.get(label, usual)

    @cached_property
    def class_order(self) -> tuple[int, ...]:
        """The positions in `classes`, in an order that no renaming changes: the positive class
        last, and several classes as they first appear."""
        if self.sorts_classes or not self.classes:
            return tuple(range(len(self.classes)))
        labels = sorted(self.frame[self.target].dropna().unique(), key=lambda c: c == self.positive)
        return tuple(map(self.classes.index, labels))

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.reading_notes, self.task_note) if self.task_note else self.reading_notes
