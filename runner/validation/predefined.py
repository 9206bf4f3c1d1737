"""Folds and a holdout that the user supplies in a file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from runner.errors import ConfigError, DataError
from runner.spec import Split
from runner.validation.splitters import Splitter

_LAYOUT = "It needs the columns row (from 0), part (train or test) and repeat1, repeat2, ..."


@dataclass
class Predefined(Splitter):
    path: str | None = None

    def read(self, file_rows: np.ndarray, dropped: int) -> tuple[Split, list[Split]]:
        """The holdout and the folds, given each kept row's position in the data file."""
        table, count = self._table(), max(len(file_rows) + dropped, file_rows.max() + 1)
        if len(beyond := table.index[(table.index < 0) | (table.index >= count)]):
            raise DataError(
                f"{self.path} lists row {beyond[0]}, but the data has rows 0 to {count - 1}.",
                "Was it made for another table?",
            )
        unlisted = np.unique(file_rows[~np.isin(file_rows, table.index)])
        if len(unlisted):
            raise DataError(
                f"{self.path} doesn't list row {unlisted[0]} of the data "
                f"({len(unlisted):,} in all).",
                "Was it made for another table?",
            )
        table = table.loc[file_rows].reset_index(drop=True)
        trains = (table["part"] == "train").to_numpy()
        splits = []
        for repeat, name in enumerate(table.columns.drop("part"), 1):
            folds = pd.to_numeric(table[name], errors="coerce").to_numpy(float)
            if (unplaced := trains & (np.isnan(folds) | (folds != folds.round()))).any():
                row = file_rows[unplaced.argmax()]
                raise DataError(f"{self.path} gives training row {row} no fold number in {name}.")
            numbers = np.unique(folds[trains])
            if len(numbers) < 2:
                raise DataError(f"{name} of {self.path} has fewer than two folds.")
            for fold in numbers:
                train, test = trains & (folds != fold), trains & (folds == fold)
                splits.append(Split(np.flatnonzero(train), np.flatnonzero(test), repeat, int(fold)))
        return Split(np.flatnonzero(trains), np.flatnonzero(~trains), part="holdout"), splits

    def _table(self) -> pd.DataFrame:
        if self.path is None:
            raise ConfigError("validation=predefined needs validation.path.", _LAYOUT)
        try:
            table = pd.read_csv(Path(self.path).expanduser(), encoding="utf-8-sig")
        except (OSError, ValueError) as error:
            raise DataError(f"can't read the folds in {self.path}: {error}") from error
        repeats = [name for name in table.columns if name.startswith("repeat")]
        if "row" not in table or not repeats or table["row"].dtype.kind != "i":
            raise DataError(f"{self.path} is not a file of folds.", _LAYOUT)
        if table["row"].duplicated().any():
            row = table["row"][table["row"].duplicated()].iloc[0]
            raise DataError(f"{self.path} lists row {row} twice.")
        table["part"] = (
            table["part"].astype(str).str.strip().str.lower() if "part" in table else "train"
        )
        if strange := set(table["part"].unique()) - {"train", "test"}:
            raise DataError(f'{self.path} has the part "{strange.pop()}".', _LAYOUT)
        return table.set_index("row")[["part", *repeats]]
