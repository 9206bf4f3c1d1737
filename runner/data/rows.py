"""Choose the rows to keep: those with a target, that meet the query, once each if asked."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from runner.data.kinds import levels, tick_boxes
from runner.data.reading import Reading
from runner.data.table import RawTable
from runner.errors import DataError
from runner.wording import counted


@dataclass
class KeptRows:
    """Typed columns over the training table's rows, and then those of a test table."""

    values: dict[str, Any]
    train: RawTable
    test: RawTable | None = None
    positions: np.ndarray = field(init=False)
    """Each row's position in the two tables, end to end."""
    notes: list[str] = field(default_factory=list)
    dropped: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._in_train = len(self.train)
        self.positions = np.arange(self._in_train)
        self.train.columns = {}  # The cells are no longer needed, and take memory.

    @property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.values, copy=False)

    @property
    def training(self) -> int:
        """How many of the rows are training rows."""
        return int(np.searchsorted(self.positions, self._in_train))

    @property
    def in_own_table(self) -> np.ndarray:
        if self.test is None:
            return self.positions
        return self.positions - np.where(self.positions < self._in_train, 0, self._in_train)

    def locate(self, row: int) -> str:
        table = self.test if self.test is not None and row >= self.training else self.train
        return table.locate(int(self.in_own_table[row]))

    def append(self, test: RawTable, typed: dict[str, Any]) -> None:
        """Add a test table's rows. A column that it lacks is empty there."""
        self.test = test
        for name, values in self.values.items():
            first = pd.Series(values, copy=False)
            second = (
                pd.Series(typed[name]) if name in typed else first[:0].reindex(range(len(test)))
            )
            if isinstance(values, pd.Categorical):
                both = levels.widened(
                    list(values.categories), second.cat.categories, values.ordered
                )
                first, second = first.cat.set_categories(both), second.cat.set_categories(both)
            self.values[name] = pd.concat([first, second]).array
        self.positions = np.arange(self._in_train + len(test))

    def keep(self, mask: np.ndarray, key: str, reason: str) -> None:
        """Drop the rows outside `mask`, and say so."""
        if not (dropped := int((~mask).sum())):
            return
        self.positions = self.positions[mask]
        emptied = self.train if not self.training else None
        if self.training and self.training == len(self.positions):
            emptied = self.test
        if emptied is not None:
            raise DataError(f"No row of {emptied.name} is left after dropping those {reason}.")
        for name, values in self.values.items():
            self.values[name] = values[mask]
        self.dropped[key] = dropped
        self.notes.append(f"Dropped {counted(dropped, 'row')} {reason}.")

    def fill_tick_boxes(self, reading: Reading) -> None:
        for name, rule in reading.columns.items():
            self.values[name] = tick_boxes.fill(self.values[name], rule)

    def forget_unused_levels(self) -> None:
        for name, values in self.values.items():
            if isinstance(values, pd.Categorical) and not values.ordered:
                self.values[name] = values.remove_unused_categories()
