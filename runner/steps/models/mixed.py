"""A linear mixed model that predicts: random intercepts and slopes for one grouping."""

import warnings
from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin

from runner.errors import ConfigError, DataError, nearest
from runner.stats.regression.mixed import Likelihood
from runner.steps.models.linear import Whitening
from runner.steps.table import ENCODED_FROM, FeatureTable


class MixedModel(RegressorMixin, BaseEstimator):
    """Fitted by REML on a table. A group that the training rows lack gets the fixed effects alone.

    `group` names a categorical predictor, which then has no fixed effect. By default the groups
    are those of `dataset.group`.
    """

    def __init__(self, group: str | None = None, slopes: Sequence[str] = ()) -> None:
        self.group = group
        self.slopes = slopes

    def fit(self, X: FeatureTable, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        if sample_weight is not None:
            used = np.flatnonzero(sample_weight)
            X, y, sample_weight = X.take(used), y[used], sample_weight[used]
        weights = np.ones(len(X)) if sample_weight is None else sample_weight / sample_weight.mean()
        codes, groups = pd.factorize(self._groups(X), use_na_sentinel=False)
        if not 1 < len(groups) < len(X):
            raise DataError(
                f"{len(X)} rows in {len(groups)} groups can't give a random effect.",
                "It needs at least 2 groups, and groups of several rows.",
            )
        fixed, slopes = self._fixed(X), self._slopes(X)
        self.centre_, self.spread_ = slopes.mean(axis=0), slopes.std(axis=0)
        self.spread_[self.spread_ == 0] = 1
        whitening, root = Whitening.of(fixed, weights), np.sqrt(weights)[:, None]
        q = whitening(fixed)
        start = q.T @ (weights * y)  # taking the least squares fit off first keeps the sums small
        A = np.column_stack([q, y - q @ start]) * root
        likelihood = Likelihood(A, self._random(X) * root, codes)
        state = likelihood.state(likelihood.minimise(reml=True).x)
        slopes, self.intercept_ = whitening.raw(start + state.b)
        self.coef_ = np.zeros(X.shape[1])
        self.coef_[np.array(X.sources) != self.group] = slopes
        effects = state.shrink.mT @ state.shrink @ likelihood.ZA @ np.r_[-state.b, 1]
        self.effects_ = pd.DataFrame(effects, index=groups)
        return self

    def predict(self, X: FeatureTable) -> np.ndarray:
        effects = self.effects_.reindex(self._groups(X), fill_value=0.0).to_numpy()
        fixed = self._fixed(X) @ self.coef_[np.array(X.sources) != self.group]
        return fixed + self.intercept_ + (self._random(X) * effects).sum(axis=1)

    def _groups(self, X: FeatureTable) -> np.ndarray:
        if self.group is None:
            if "group" not in X.roles:
                warnings.warn("no dataset.group column, so only fixed effects apply", stacklevel=1)
            return X.roles.get("group", np.full(len(X), None))
        for block in (X.blocks[kind] for kind in (ENCODED_FROM, "categorical") if kind in X.blocks):
            if self.group in block.names:
                at = block.names.index(self.group)
                codes = np.nan_to_num(block.values[:, at], nan=-1).astype(int)
                return np.append(block.levels[at].categories.to_numpy(str), "")[codes]
        raise ConfigError(f'model.group names "{self.group}", which is not a category here.')

    def _fixed(self, X: FeatureTable) -> np.ndarray:
        own = {
            name for name, source in zip(X.columns, X.sources, strict=True) if source == self.group
        }
        return X.split(own)[1].matrix()

    def _slopes(self, X: FeatureTable) -> np.ndarray:
        names = [self.slopes] if isinstance(self.slopes, str) else list(self.slopes)
        for name in set(names) - set(X.columns):
            raise ConfigError(
                f'model.slopes names "{name}", which the model doesn\'t get.',
                nearest(name, X.columns),
            )
        return X.split(set(names))[0].matrix()

    def _random(self, X: FeatureTable) -> np.ndarray:
        return np.column_stack([np.ones(len(X)), (self._slopes(X) - self.centre_) / self.spread_])
