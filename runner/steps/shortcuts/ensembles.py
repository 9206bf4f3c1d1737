"""Ensembles whose first members are the smaller ensemble: fit the largest, score at each size."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from runner.steps.model import Fit, Model


def forest(model: Model, fit: Fit, test: Any, sizes: Sequence[int]) -> Iterator[Any]:
    trees = fit.run().estimators_
    test = test.astype(np.float32)
    method = model.gives() or "predict"
    # Summed in the forest's own order, so the rounding is the same too.
    totals = accumulate(getattr(tree, method)(test) for tree in trees)
    for size, total in zip(sizes, at_sizes(totals, sizes), strict=True):
        yield answer(model, total / size)


def staged(model: Model, fit: Fit, test: Any, sizes: Sequence[int]) -> Iterator[Any]:
    stages = getattr(fit.run(), f"staged_{model.gives() or 'predict'}")(test)
    for stage in at_sizes(stages, sizes):
        yield answer(model, stage.copy())


def answer(model: Model, output: np.ndarray) -> Any:
    """Probabilities, from which the likeliest class follows; or a regression's values."""
    return (None, output) if model.task == "classification" else (output, None)


def at_sizes(stages: Iterable[np.ndarray], sizes: Sequence[int]) -> Iterator[np.ndarray]:
    """An ensemble that stopped early answers for every larger size with its last stage."""
    pending = list(sizes)
    for size, stage in enumerate(stages, 1):
        while pending and pending[0] == size:
            pending.pop(0)
            yield stage
    for _ in pending:
        yield stage
