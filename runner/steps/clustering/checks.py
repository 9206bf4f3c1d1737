"""Clustering candidates that can't work, known before any fitting."""

from collections.abc import Iterator, Sequence
from typing import Any

from sklearn.utils import get_tags

from runner.spec import Step

MAX_PAIRWISE_ROWS = 20_000
"""A distance for every pair of this many rows takes 3 GiB."""


def reasons(
    model: Step, method: Any, steps: Sequence[tuple[Step, Any]], rows: int
) -> Iterator[str]:
    """`method` is the model's estimator. `steps` holds those before it, each with its own."""
    for step, estimator in steps:
        inside = getattr(estimator, "transformer", None)
        if hasattr(inside, "__sklearn_tags__") and get_tags(inside).target_tags.required:
            yield f"{step} learns from a target, which clustering doesn't use."
    asked, metric = model.params.get("n_clusters"), model.params.get("metric", "euclidean")
    if asked is not None and (type(asked) is not int or not 1 <= asked <= rows):
        yield f"model.n_clusters must be a whole number from 1 to the {rows:,} rows, not {asked!r}."
    if model.params.get("linkage") == "ward" and metric not in ("euclidean", "l2"):
        yield f"model.linkage=ward takes no model.metric={metric}. Try model.linkage=average."
    if rows > MAX_PAIRWISE_ROWS and (instead := _scales_instead(model, method)):
        yield (
            f"{model} keeps a distance for every pair of rows: {8 * rows**2 / 2**30:,.1f} GiB for "
            f"{rows:,} rows, and its limit is {MAX_PAIRWISE_ROWS:,} rows. "
            f"Try {instead}, which scales."
        )


def _scales_instead(model: Step, estimator: Any) -> str | None:
    """HDBSCAN needs all pairs only where it can't search a tree. Other options declare it."""
    from sklearn.cluster import HDBSCAN  # slow to import
    from sklearn.neighbors import BallTree

    if not isinstance(estimator, HDBSCAN):
        return model.meta.quadratic
    searchable = estimator.metric in BallTree.valid_metrics and estimator.algorithm != "brute"
    return None if searchable else "model.metric=euclidean with model.algorithm=auto"
