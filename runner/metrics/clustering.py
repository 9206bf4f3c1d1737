"""Scores of a clustering.

Leaving rows out as noise must not pay. So each noise row first joins the cluster of its nearest
clustered row, those clusters are scored, and the score is then made worse for the noise.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import sklearn
from sklearn import metrics
from sklearn.neighbors import NearestNeighbors

from runner.errors import ConfigError
from runner.metrics.outcome import Outcome
from runner.parameters import number, require, whole
from runner.spec import NOISE

_CHUNK_MEBIBYTES = 64


@dataclass(frozen=True, eq=False, kw_only=True)
class Grouping(Outcome):
    """The clusters of all rows. `truth` is empty without known labels."""

    points: np.ndarray
    """The rows as the model saw them."""
    seed: int
    common_points: Callable[[], np.ndarray]
    """The rows in a space that is the same for every candidate."""
    refit: Callable[[np.ndarray], "Grouping"]
    """The whole pipeline, fitted again on the rows at these positions."""
    units: np.ndarray
    """A number for each row. Rows that share one are drawn together."""

    @cached_property
    def noise(self) -> np.ndarray:
        return self.prediction.values == NOISE

    @cached_property
    def clusters(self) -> int:
        return len(np.unique(self.prediction.values[~self.noise]))

    @cached_property
    def labels(self) -> np.ndarray:
        """With no noise left."""
        labels, noise = self.prediction.values.copy(), self.noise
        if self.clusters < 2:
            return np.zeros_like(labels)
        if noise.any():
            search = NearestNeighbors(n_neighbors=1).fit(self.points[~noise])
            nearest = search.kneighbors(self.points[noise], return_distance=False)[:, 0]
            labels[noise] = labels[~noise][nearest]
        return labels

    @cached_property
    def inertia(self) -> float:
        """The sum of squared distances to the clusters' means."""
        parts = (self.points[self.labels == label] for label in np.unique(self.labels))
        return float(sum(len(part) * (part - part[0]).var(axis=0).sum() for part in parts))

    @property
    def divided(self) -> bool:
        return 1 < self.clusters < len(self.labels)

    def charged(self, score: float, higher: bool = True) -> np.ndarray:
        """A score of `labels`, made worse in proportion to the noise."""
        kept = 1 - self.noise.mean()
        return np.array([score * kept if (score > 0) == higher else score / (kept or 1)])


_BLANK = np.array([np.nan])


def _silhouette(outcome: Grouping, points: np.ndarray, distance: str, sample: int) -> np.ndarray:
    if type(sample) is not int or sample < 3:
        raise ConfigError(f"metric.sample must be a whole number from 3, not {sample!r}.")
    rows = np.random.default_rng(outcome.seed).permutation(len(points))[:sample]
    labels = outcome.labels[rows]
    if not 1 < len(np.unique(labels)) < len(rows):
        return _BLANK
    points = points[rows]
    if distance == "euclidean":
        points -= points.mean(axis=0)  # distances come from dot products, which an offset spoils
    with sklearn.config_context(working_memory=_CHUNK_MEBIBYTES):
        widths = metrics.silhouette_samples(points, labels, metric=distance)
    return np.array([np.where(outcome.noise[rows], np.minimum(widths, 0), widths).mean()])


def silhouette(outcome: Grouping, distance: str = "euclidean", sample: int = 10_000) -> np.ndarray:
    """A noise row counts at most 0."""
    return _silhouette(outcome, outcome.points, distance, sample)


def common_silhouette(
    outcome: Grouping, distance: str = "euclidean", sample: int = 10_000
) -> np.ndarray:
    return _silhouette(outcome, outcome.common_points(), distance, sample)


def calinski_harabasz(outcome: Grouping) -> np.ndarray:
    if outcome.divided and outcome.inertia == 0:
        return _BLANK  # it is infinite, where scikit-learn gives 1
    return of_function(metrics.calinski_harabasz_score, "points", True, outcome)


def davies_bouldin(outcome: Grouping) -> np.ndarray:
    return of_function(metrics.davies_bouldin_score, "points", False, outcome)


def adjusted_rand(outcome: Grouping) -> np.ndarray:
    return of_function(metrics.adjusted_rand_score, "labels", True, outcome)


def nmi(outcome: Grouping) -> np.ndarray:
    return of_function(metrics.normalized_mutual_info_score, "labels", True, outcome)


def of_function(function: Any, needs: str, higher: bool, outcome: Grouping) -> np.ndarray:
    """Call a metric in scikit-learn's style, which takes either the points or the known labels."""
    if needs == "labels":
        known = outcome.truth >= 0
        return outcome.charged(function(outcome.truth[known], outcome.labels[known]), higher)
    if not outcome.divided:
        return _BLANK
    return outcome.charged(function(outcome.points, outcome.labels), higher)


def stability(outcome: Grouping, subsamples: int = 10, share: float = 0.8) -> np.ndarray:
    """The mean adjusted Rand index between these clusters and those of refits on subsamples."""
    require("metric.subsamples", subsamples, whole(1))
    require("metric.share", share, number(above=0, below=1))
    random, count = np.random.default_rng(outcome.seed), outcome.units.max() + 1
    if not outcome.divided or count < 2:
        return _BLANK
    agreement = []
    for _ in range(subsamples):
        drawn = random.permutation(count)[: np.clip(round(share * count), 1, count - 1)]
        rows = np.flatnonzero(np.isin(outcome.units, drawn))
        again = outcome.refit(rows).labels
        agreement.append(metrics.adjusted_rand_score(outcome.labels[rows], again))
    return outcome.charged(float(np.mean(agreement)))
