"""Nearest neighbours: one query at the largest k serves every smaller one, and both weightings."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn import get_config

from runner.steps.library_internals import searches_by_brute_force
from runner.steps.pipeline.model import Fit, Model
from runner.steps.pipeline.ways import in_small_chunks
from runner.steps.sharing import shared
from runner.steps.shortcuts.ensembles import answer


def exact_for(params: Mapping[str, Any]) -> bool:
    return params.get("weights", "uniform") in ("uniform", "distance")


def nearest(model: Model, fit: Fit, test: Any, counts: Sequence[int]) -> Iterator[Any]:
    several = len(counts) > 1
    if several and counts[-1] >= fit.X.shape[0] // 2:
        raise ValueError("at half the rows the estimator changes its algorithm, and so its ties")
    estimator = fit.run()
    search = repr(estimator.get_params() | {"weights": None})
    query = partial(estimator.kneighbors, test, counts[-1] + several)
    with in_small_chunks(estimator, test):
        distances, rows = shared(test, "neighbours", query, fit.X, search, several)
    assert fit.y is not None
    is_class = model.task == "classification"
    targets = (np.unique_inverse(fit.y).inverse_indices if is_class else fit.y)[rows]
    for k in counts:
        weights = _weights(distances[:, :k]) if estimator.weights == "distance" else None
        if is_class:
            output = _shares(targets[:, :k], weights, len(estimator.classes_))
        else:
            output = np.average(targets[:, :k], axis=1, weights=weights)
        # Which of two equally distant rows is the k-th depends on k, so the estimator must say.
        if several and len(again := _chunks_of(_contested(distances, targets, k), estimator)):
            estimator.n_neighbors = k
            with in_small_chunks(estimator, test):
                output[again] = getattr(estimator, model.gives() or "predict")(test[again])
        yield answer(model, output)


def _contested(distances: np.ndarray, targets: np.ndarray, k: int) -> np.ndarray:
    """The test rows with a tie at the k-th distance that could change their answer."""
    tied = distances == distances[:, [k - 1]]
    differs = (tied & (targets != targets[:, [k - 1]])).any(axis=1)
    return tied[:, k] & (differs | tied[:, -1])


def _chunks_of(rows: np.ndarray, estimator: Any) -> np.ndarray:
    """Brute force takes distances from a matrix product per chunk of rows. Its rounding, which
    decides near ties, is the same only if the chunk is."""
    if not searches_by_brute_force(estimator):
        return np.flatnonzero(rows)
    chunks = np.arange(len(rows)) // get_config()["pairwise_dist_chunk_size"]
    return np.flatnonzero(np.isin(chunks, chunks[rows])) if rows.any() else chunks[:0]


def _weights(distances: np.ndarray) -> np.ndarray:
    """Inverse distances; but where some rows coincide with the test row, only they count."""
    with np.errstate(divide="ignore"):
        weights = 1 / distances
    coincide = np.isinf(weights)
    return np.where(coincide.any(axis=1, keepdims=True), coincide, weights)


def _shares(labels: np.ndarray, weights: np.ndarray | None, classes: int) -> np.ndarray:
    rows = len(labels)
    cells = (labels + classes * np.arange(rows)[:, None]).ravel()
    counts = np.bincount(cells, None if weights is None else weights.ravel(), rows * classes)
    votes = counts.reshape(rows, classes)
    return votes / votes.sum(axis=1, keepdims=True)
