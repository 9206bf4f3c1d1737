"""What the clusters look like: their profile in the original units, and a map of them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from runner.option import Meta
from runner.spec import Candidate

_LEVELS = 5


def profile(frame: pd.DataFrame, kinds: Mapping[str, str], labels: np.ndarray) -> pd.DataFrame:
    """A row per cluster and column: the mean of a number, or the share of a common level.

    `difference` is the distance from the mean of all rows, in their standard deviations.
    """
    parts = []
    for column, level, values in _measures(frame, kinds):
        groups = values.groupby(labels)
        found = groups.agg(["size", "mean", "median", "std"] if level is None else ["size", "mean"])
        difference = (found["mean"] - values.mean()) / (values.std() or np.inf)
        parts.append(
            found.assign(column=column, level=level, overall=values.mean(), difference=difference)
        )
    names = ["cluster", "size", "column", "level", "mean", "median", "std", "overall", "difference"]
    table = pd.concat(parts).reset_index(names="cluster") if parts else pd.DataFrame()
    return table.reindex(columns=names).rename(columns={"size": "rows"})


def _measures(
    frame: pd.DataFrame, kinds: Mapping[str, str]
) -> Iterator[tuple[str, str | None, pd.Series]]:
    for column, kind in kinds.items():
        values = frame[column]
        if kind == "numeric":
            yield column, None, values
        elif kind == "categorical":
            for level in values.value_counts().index[:_LEVELS]:
                yield column, str(level), (values == level).astype(float).where(values.notna())


def components(points: np.ndarray) -> dict[str, Any]:
    """The rows on their first two principal components, and the share of variance on each."""
    from sklearn.decomposition import PCA  # slow to import, and `compare` has no use for it

    count = min(2, *points.shape)
    with np.errstate(invalid="ignore"):
        pca = PCA(count, random_state=0).fit(points)
    places = np.pad(pca.transform(points), [(0, 0), (0, 2 - count)])
    shares = np.pad(np.nan_to_num(pca.explained_variance_ratio_), (0, 2 - count))
    return {"x": places[:, 0].tolist(), "y": places[:, 1].tolist(), "shares": shares.tolist()}


def incomparable(meta: Meta, candidates: Sequence[Candidate]) -> str | None:
    """Why the ranking is not a fair one, if candidates are measured in different spaces."""
    if meta.needs != "points" or meta.name in ("common_silhouette", "stability"):
        return None
    spaces = {candidate.preprocessing for candidate in candidates if not candidate.skipped}
    return (
        f"Each candidate's {meta.name} is measured after its own preprocessing, so it compares "
        "only those that share it. To choose the preprocessing, rank by metric=common_silhouette "
        "or metric=stability."
        if len(spaces) > 1
        else None
    )
