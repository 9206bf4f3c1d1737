"""The last step of a clustering pipeline."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from sklearn.metrics import silhouette_score
from sklearn.utils.metaestimators import available_if

from runner.errors import ConfigError
from runner.spec import NOISE, Prediction
from runner.steps.clustering.trees import top_of_tree
from runner.steps.pipeline.model import Model
from runner.steps.protocol import takes_table
from runner.steps.table import FeatureTable

ROW = "row"
"""The role that numbers the engine's rows, so that a fit knows its own among them."""


def numbered(table: FeatureTable) -> FeatureTable:
    return replace(table, roles={**table.roles, ROW: np.arange(len(table))})


@dataclass(frozen=True, eq=False)
class Clustering(Prediction):
    """The clusters of the rows that were fitted, with what it takes to score them."""

    points: FeatureTable | None = None
    facts: Mapping[str, Any] = field(default_factory=dict)


class Clusterer(Model):
    """Clusters are numbered from 0, and noise is -1. `predict_proba` gives memberships."""

    @property
    def places_new_rows(self) -> bool:
        return hasattr(self.estimator, "predict")

    def gives(self) -> str | None:
        return "predict_proba" if hasattr(self.estimator, "predict_proba") else None

    @takes_table
    def fit(self, X: FeatureTable, y: Any = None) -> Self:
        fit = self.prepare(X, None)
        asked = getattr(fit.estimator, "n_clusters", None)
        if isinstance(asked, int) and asked > len(X):
            raise ConfigError(f"model.n_clusters={asked} is more than the {len(X)} rows.")
        estimator = fit.run()
        labels = estimator.labels_ if hasattr(estimator, "labels_") else estimator.predict(fit.X)
        self.labels_ = np.maximum(np.asarray(labels, dtype=np.int32), NOISE)
        self.memberships_ = self._memberships(fit.X)
        self.rows_ = X.roles.get(ROW)
        found = len(np.unique(self.labels_[self.labels_ != NOISE]))
        if isinstance(asked, int) and found < asked:
            warnings.warn(f"only {found} of its {asked} clusters have rows.", stacklevel=1)
        return self

    def fit_predict(self, X: FeatureTable, y: Any = None) -> np.ndarray:
        return self.fit(X).labels_

    @available_if(lambda self: self.places_new_rows)
    @takes_table
    def score(self, X: FeatureTable, y: Any = None, sample_weight: Any = None) -> float:
        """The silhouette of these rows, in the clusters where they are placed."""
        return silhouette_score(self.matrix(X), self.predict(X))

    def _memberships(self, matrix: Any) -> np.ndarray | None:
        if self.gives():
            return self.estimator_.predict_proba(matrix)
        strengths = getattr(self.estimator_, "probabilities_", None)
        return None if strengths is None else strengths[:, None]

    @takes_table
    def prediction(self, X: FeatureTable) -> Prediction:
        if self.rows_ is not None and ROW in X.roles:
            return self._own(X)
        if not self.places_new_rows:
            raise cannot_place(self.meta.name)
        matrix = self.matrix(X)
        memberships = self.estimator_.predict_proba(matrix) if self.gives() else None
        labels = np.asarray(self.estimator_.predict(matrix), dtype=np.int32)
        return Prediction(labels, memberships, bool(self.gives()), X.shape[1])

    def _own(self, X: FeatureTable) -> Clustering:
        """A row that an earlier step dropped is in no cluster."""
        assert self.rows_ is not None
        fitted = np.searchsorted(X.roles[ROW], self.rows_)
        labels, memberships = np.full(len(X), NOISE, dtype=np.int32), None
        labels[fitted] = self.labels_
        if self.memberships_ is not None:
            memberships = np.zeros((len(X), self.memberships_.shape[1]))
            memberships[fitted] = self.memberships_
        tree = top_of_tree(self.estimator_)
        facts = {"tree": tree} if tree else {}
        return Clustering(labels, memberships, bool(self.gives()), X.shape[1], X, facts)


def cannot_place(name: str) -> ConfigError:
    return ConfigError(
        f"model={name} can't place new rows: its clusters exist only for the rows it was given.",
        "Those are in clusters.csv. kmeans, pam, clara, gaussian_mixture and fuzzy_cmeans can.",
    )
