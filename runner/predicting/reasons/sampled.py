"""Shapley values of any pipeline, estimated from random orders of the table's own columns.

Starting from a background row, the columns take the row's values one at a time, and then give them
back in the same order. That is the method of shap's `PermutationExplainer`, which asks the model
about one row at a time. Here all rows take the same walks: they share each call of the model, and a
row's effects don't depend on the others in its file.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from runner.errors import DataError, RunnerError
from runner.predicting.reasons.effects import ColumnEffects, output_of
from runner.steps.pipeline.wrappers import predict
from runner.steps.table import FeatureTable

_MOST_COLUMNS = 1_000
_ANSWERS_PER_ROW = 2_000
_FEWEST_WALKS, _MOST_WALKS = 16, 100
_MOST_ROWS, _MOST_CELLS = 20_000, 2_000_000


class SampledEffects:
    """An `Explain`. `background` gives up to the number of rows that it is asked for."""

    def __init__(
        self, pipeline: Any, columns: int, background: Callable[[int], FeatureTable], seed: int
    ) -> None:
        if columns > _MOST_COLUMNS:
            raise RunnerError(
                f"these reasons have to be sampled, which takes at most {_MOST_COLUMNS:,} columns.",
                "A linear or tree model has exact ones, after steps that don't mix columns.",
            )
        walks = min(_MOST_WALKS, max(_FEWEST_WALKS, _ANSWERS_PER_ROW // (2 * columns)))
        self.pipeline, self.background = pipeline, background(walks)
        random = np.random.default_rng(seed)
        self.turns = [random.permutation(columns) for _ in range(len(self.background))]
        self.most_rows = max(1, min(_MOST_ROWS, _MOST_CELLS // columns) // (2 * columns))

    def __call__(self, table: FeatureTable, wanted: np.ndarray) -> ColumnEffects:
        with threadpool_limits(1):  # as for the predictions themselves
            return self._walk(table, wanted)

    def _walk(self, table: FeatureTable, wanted: np.ndarray) -> ColumnEffects:
        rows, columns = len(table), len(table.inputs)
        values, base, own = np.zeros((rows, columns)), np.zeros(rows), self._output(table, wanted)
        for at, turns in enumerate(self.turns):
            taken = turns < np.arange(columns)[:, None]
            mixed = self._mixed(table, at, np.vstack([taken, ~taken]))
            found = self._output(mixed, np.repeat(wanted, 2 * columns)).reshape(rows, -1)
            found[:, columns] = own
            changes = np.diff(found, append=found[:, :1])
            values += (changes[:, turns] - changes[:, columns + turns]) / 2
            base += found[:, 0]
        return ColumnEffects(values / len(self.turns), base / len(self.turns))

    def _output(self, table: FeatureTable, wanted: np.ndarray) -> np.ndarray:
        classifies = self.pipeline.steps[-1][1].task == "classification"
        try:
            prediction = predict(self.pipeline, table)
        except Exception as error:  # The steps may be anyone's.
            raise DataError(
                f"the model failed on a mix of a row's values and training values: {error}",
                "Sampled reasons need steps that take any such mix.",
            ) from error
        return np.array(output_of(prediction, wanted, classifies), dtype=float)

    def _mixed(self, table: FeatureTable, start: int, taken: np.ndarray) -> FeatureTable:
        """For each row and each line of `taken`: the background row `start`, with those columns."""
        copies = np.repeat(np.arange(len(table)), len(taken))
        blocks, kinds = {}, np.array(table.kinds)
        for kind, block in table.predictors():
            usual = self.background.blocks[kind].values[start]
            values = np.where(
                taken[:, np.flatnonzero(kinds == kind)], block.values[:, None, :], usual
            )
            blocks[kind] = replace(block, values=values.reshape(len(copies), -1))
        mixed = replace(table.only(()).take(copies), blocks=blocks)
        if mixed.given and self.background.given:
            kept = np.tile(taken, (len(table), 1))
            given = mixed.given.mixed(self.background.given.take([start]), table.inputs, kept)
            mixed = replace(mixed, given=given)
        if mixed.raw is None or self.background.raw is None:
            return mixed
        own, usual = np.tile(taken, (len(table), 1)), self.background.raw.iloc[start]
        raw = {
            name: column.where(own[:, table.inputs.index(name)], usual[name])
            for name, column in mixed.raw.items()
        }
        return replace(mixed, raw=mixed.raw.assign(**raw))
