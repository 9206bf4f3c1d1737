"""Shapley values of any pipeline, estimated from random orders of the table's own columns.

Starting from a background row, the columns take the row's values one at a time, and then give them
back in the same order. That is the method of shap's `PermutationExplainer`, which asks the model
about one row at a time. Here all rows take the same walks: they share each call of the model, and a
row's effects don't depend on the others in its file.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from runner.errors import DataError, RunnerError
from runner.predicting.reasons.effects import ColumnEffects, Curve, output_of
from runner.steps.pipeline.wrappers import predict
from runner.steps.table import FeatureTable

_MOST_COLUMNS = 1_000
_ANSWERS_PER_ROW = 2_000
_FEWEST_WALKS, _USUAL_WALKS, _MOST_WALKS = 4, 16, 100
_MOST_ROWS, _MOST_CELLS = 20_000, 2_000_000


class SampledEffects:
    """An `Explain`. `background` is as in `ReasonsPlan`.

    Only the inputs at the places in `moving` take part. The others keep the row's values.
    `effort` is a share of the usual walks, for effects that are only a part of the whole.
    """

    def __init__(
        self,
        pipeline: Any,
        moving: Sequence[int],
        background: Callable[[int, int], FeatureTable],
        seed: int,
        effort: float,
    ) -> None:
        if (count := len(moving)) > _MOST_COLUMNS:
            raise RunnerError(
                f"these reasons have to be sampled, which takes at most {_MOST_COLUMNS:,} columns.",
                "A linear or tree model has exact ones, after steps that don't mix columns.",
            )
        walks = min(_MOST_WALKS, max(_USUAL_WALKS, _ANSWERS_PER_ROW // (2 * count)))
        self.pipeline = pipeline
        self.background = background(max(_FEWEST_WALKS, round(effort * walks)), seed)
        random = np.random.default_rng(seed)
        self.orders = [random.permutation(moving) for _ in range(len(self.background))]
        answers = min(_MOST_ROWS, _MOST_CELLS // len(self.background.inputs))
        self.most_rows = max(1, answers // (2 * count))

    def __call__(
        self, table: FeatureTable, wanted: np.ndarray, scale: Curve = np.asarray
    ) -> ColumnEffects:
        """They add up to the output on this `scale`."""
        values, base = np.zeros((len(table), len(table.inputs))), np.zeros(len(table))
        with threadpool_limits(1):  # as for the predictions themselves
            for start, order in enumerate(self.orders):
                found = scale(self._walk(table, wanted, start, order))
                there, back = np.hsplit(np.diff(found, append=found[:, :1]), 2)
                values[:, order] += (there - back) / 2
                base += found[:, 0]
        return ColumnEffects(values / len(self.orders), base / len(self.orders))

    def _walk(
        self, table: FeatureTable, wanted: np.ndarray, start: int, order: np.ndarray
    ) -> np.ndarray:
        """Rows x steps: the output before each column is taken, and before each is given back."""
        usual, taken = self.background.take(np.array([start])), np.tri(len(order), k=-1, dtype=bool)
        own = np.ones((2 * len(order), len(table.inputs)), bool)
        own[:, order] = np.vstack([taken, ~taken])
        # A column in which the two rows agree changes nothing, so the model isn't asked again.
        changed = np.tile(_differs(table, usual)[:, order], 2)
        asked = np.column_stack([np.ones(len(table), bool), changed[:, :-1]])
        row, step = np.nonzero(asked)
        found = self._output(_mixed(table.take(row), usual, own[step]), wanted[row])
        return found[asked.cumsum() - 1].reshape(asked.shape)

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


def _differs(table: FeatureTable, usual: FeatureTable) -> np.ndarray:
    """Rows x inputs: whether a value may be other than that of the one `usual` row."""
    found, kinds = np.ones((len(table), len(table.inputs)), bool), np.array(table.kinds)
    for kind, block in () if table.given else table.predictors():
        found[:, np.flatnonzero(kinds == kind)] = block.values != usual.blocks[kind].values
    return found


def _mixed(table: FeatureTable, usual: FeatureTable, own: np.ndarray) -> FeatureTable:
    """Where `own`, rows x inputs, is false: the values of the one `usual` row."""
    blocks, kinds = {}, np.array(table.kinds)
    for kind, block in table.predictors():
        kept = own[:, np.flatnonzero(kinds == kind)]
        values = np.where(kept, block.values, usual.blocks[kind].values)
        blocks[kind] = replace(block, values=values)
    mixed = replace(table, blocks=blocks)
    if table.given and usual.given:
        mixed = replace(mixed, given=table.given.mixed(usual.given, table.inputs, own))
    if table.raw is None or usual.raw is None:
        return mixed
    raw = {
        name: column.where(own[:, table.inputs.index(name)], usual.raw[name].iloc[0])
        for name, column in table.raw.items()
    }
    return replace(mixed, raw=table.raw.assign(**raw))
