"""What the automatic search knows of a table, and the folds that suit it and the time."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from runner.config.settings import Settings
from runner.config.sweep import Sweep
from runner.data.dataset import Dataset
from runner.validation.folds import rows_of

USUAL_SECONDS = 60

_COLUMNS_MADE = {"numeric": 1, "date": 6, "text": 300}
_LEVELS_COUNTED = 32
_LIST_SECONDS = 15.0
"""One fit of each listed candidate, for a million cells. Small tables count as `_FEW_ROWS` more."""
_FEW_ROWS, _MANY_ROWS = 3_000, 20_000
_MOST_REPEATS, _FITS_FOR_A_REPEAT = 4, 13


@dataclass(frozen=True)
class TableShape:
    rows: int
    columns: float
    """About as many as a model gets: a category counts for half of its levels, up to 16."""
    numbers: int
    """The numeric columns."""
    classes: int
    levels: int
    """Of the category that has the most."""
    text: bool
    skew: float
    least_target: float

    @classmethod
    def of(
        cls, frame: pd.DataFrame, kinds: Mapping[str, str], target: np.ndarray | None, classes: int
    ) -> Self:
        levels = [len(frame[n].cat.categories) for n in kinds if kinds[n] == "categorical"]
        columns = sum(_COLUMNS_MADE.get(kind, 0) for kind in kinds.values())
        columns += sum(min(count, _LEVELS_COUNTED) for count in levels) // 2
        amounts = pd.Series(np.nan if classes else target, dtype=float)
        text, most = "text" in kinds.values(), max(levels, default=0)
        numbers = list(kinds.values()).count("numeric")
        return cls(len(frame), columns, numbers, classes, most, text, amounts.skew(), amounts.min())

    @property
    def outputs(self) -> int:
        """How many trees a booster grows in a round."""
        return self.classes if self.classes > 2 else 1


def with_suited_validation(sweep: Sweep, dataset: Dataset) -> Sweep:
    """`validation=auto` becomes the folds that it stands for, so a saved config never has it."""
    settings = sweep.settings
    if settings.validation.target is not None:
        return sweep
    asked = {key: value for key, value in settings.validation.params.items() if value is not None}
    name, suited = _suited(settings, dataset)
    if "folds" in asked or not asked.get("shuffle", True):
        name, suited = "kfold", {}
    node = sweep.library.option("validation", name) | suited
    common = {key: settings.validation.params[key] for key in ("outer", "split_copies")}
    node |= {key: value for key, value in asked.items() if key in node} | common
    root = {**sweep.root, "validation": node}
    return replace(sweep, root=root, settings=Settings.of(root))


def _suited(settings: Settings, dataset: Dataset) -> tuple[str, dict[str, float]]:
    """By how often two cores could fit the whole list. The machine itself has no say."""
    target, kinds = rows_of(dataset).target, {n: dataset.kinds[n] for n in dataset.predictors}
    shape = TableShape.of(dataset.frame, kinds, target, len(dataset.classes))
    cells = (shape.rows + _FEW_ROWS) * shape.columns * shape.outputs**0.5
    given = settings.search.params.get("seconds")
    seconds = given if isinstance(given, int | float) else USUAL_SECONDS
    fits = 2 * (seconds - 3) / (_LIST_SECONDS * max(cells, 1) / 1e6)
    if shape.rows >= _MANY_ROWS and fits < 10:
        return "split", {"test_size": 0.2 if shape.rows < 10 * _MANY_ROWS else 0.1}
    folds = 3 if fits < 1.5 else 5
    if target is not None and dataset.classes and not dataset.is_rating:
        held = settings.holdout if isinstance(settings.holdout, float) else 0
        rarest = np.bincount(target[: shape.rows - dataset.test_rows]).min() * (1 - held)
        folds = int(np.clip(rarest, 2, folds))
    repeats = int(np.clip(fits // _FITS_FOR_A_REPEAT, 1, _MOST_REPEATS))
    may_repeat = shape.rows < _MANY_ROWS and not dataset.roles.time
    return "kfold", {"folds": folds, "repeats": repeats if may_repeat else 1}
