"""Exact effects for one model, checked against what the model itself says of every row."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, log_softmax, logsumexp, softmax

from runner.predicting.reasons.effects import ColumnEffects, Curve, NotExact
from runner.predicting.reasons.owners import owner_matrix
from runner.predicting.reasons.sums import terms_of
from runner.steps.pipeline.wrappers import preprocess
from runner.steps.table import FeatureTable

_TOLERANCE = 3e-5
"""Relative to the terms' size. XGBoost adds in single precision."""
_MOST_CELLS = 4_000_000
_SOFTMAX = partial(softmax, axis=1)


class ExactEffects:
    """An `Explain` for a pipeline that ends in a `Model`. `table` has a few of the rows."""

    def __init__(
        self, pipeline: Any, table: FeatureTable, background: Callable[[], FeatureTable]
    ) -> None:
        self.pipeline, self.model = pipeline, pipeline.steps[-1][1]
        model = self.model
        owners, self.groups = owner_matrix(pipeline.steps[:-1], table)
        self.classes = len(model.classes_) if model.task == "classification" else 0
        if self.classes and (len(model.fitted_classes_) < self.classes or not model.gives()):
            raise NotExact("the model has no score for some class")
        self.terms, width = terms_of(model, owners, lambda: self._prepared(background()))
        self.most_rows = max(1, _MOST_CELLS // (max(width, table.shape[1]) * max(1, self.classes)))
        self.links: list[Curve] = [np.asarray]
        """The ways in which the sum may become the model's output, as far as the rows agree."""
        self.links.append(_SOFTMAX if self.classes > 2 else expit if self.classes else np.exp)

    def _prepared(self, background: FeatureTable) -> FeatureTable:
        try:
            return preprocess(self.pipeline, background)
        except Exception as error:  # A user's step may not take the empty text, say.
            raise NotExact("a step fails on the training values") from error

    def __call__(self, table: FeatureTable, wanted: np.ndarray) -> ColumnEffects:
        values, base = self._checked(table)
        link, model = self.links[0], self.model
        if not self.classes:
            centre, spread = vars(model).get("target_scale_", (0.0, 1.0))
            values, base = values[:, 0], np.repeat(base, len(table))
            if link is np.asarray:
                return ColumnEffects(values * spread, base * spread + centre)
            return ColumnEffects(values, base, lambda x: link(x) * spread + centre)
        own = np.argsort(model.fitted_classes_)[wanted]
        if self.classes == 2:
            sign, is_share = 2 * own - 1, link is np.asarray and model.gives() == "predict_proba"
            start = sign * base + (1 - own if is_share else 0)
            return ColumnEffects(
                sign[:, None] * values[:, 0], start, expit if link is expit else None
            )
        if link is _SOFTMAX:
            return _log_odds(values, base, own)
        return ColumnEffects(values[np.arange(len(own)), own], base[own])

    def _checked(self, table: FeatureTable) -> tuple[np.ndarray, np.ndarray]:
        """Of two classes, only the estimator's second."""
        model = self.model
        matrix = model.matrix(preprocess(self.pipeline, table))
        values, base = self.terms(matrix)
        said = model.ask(model.estimator_, matrix)[1 if self.classes else 0]
        said = np.reshape(said, (len(table), -1))
        if self.classes == 2:
            values, base, said = values[:, -1:], base[-1:], said[:, -1:]
        total, size = base + values.sum(axis=2), np.abs(base) + np.abs(values).sum(axis=2)
        self.links = [
            link
            for link in (self.links if total.shape == said.shape else ())
            if (np.abs(link(total) - said) <= _TOLERANCE * (size + np.abs(said))).all()
        ]
        if not self.links:
            raise NotExact("the exact effects did not add up to the model's output")
        return values, base


def _log_odds(values: np.ndarray, base: np.ndarray, own: np.ndarray) -> ColumnEffects:
    """Of one class against the rest, from every class's terms under a softmax.

    Each other class counts by the logarithmic mean of its share of the rest at the base and in the
    row. With those weights (Sato and Vartia's), the effects add up exactly.
    """
    rows, others = np.arange(len(own)), np.arange(len(base) - 1)
    rest = others + (others >= own[:, None])
    theirs = values[rows[:, None], rest]
    start, end = (
        log_softmax(base[rest], axis=1),
        log_softmax(base[rest] + theirs.sum(axis=2), axis=1),
    )
    apart = np.maximum(np.abs(end - start), 1e-12)
    weights = softmax(np.maximum(start, end) + np.log(-np.expm1(-apart) / apart), axis=1)
    effects = values[rows, own] - np.einsum("rk,rkc->rc", weights, theirs)
    return ColumnEffects(effects, base[own] - logsumexp(base[rest], axis=1), expit)
