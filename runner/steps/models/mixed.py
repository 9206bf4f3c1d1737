"""A linear mixed model that predicts: random intercepts and slopes for one grouping."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin

from runner.errors import ConfigError, DataError, nearest
from runner.stats.regression.reml import Likelihood, random_design, slope_scales
from runner.steps.base import CheckedEstimator
from runner.steps.models.linear import Whitening
from runner.steps.table import ENCODED_FROM, FeatureTable
from runner.wording import as_list


@dataclass(eq=False, repr=False)
class MixedModel(RegressorMixin, CheckedEstimator):
    """Fitted by REML on a table. A group that the training rows lack gets the fixed effects alone.

    `group` names a categorical predictor, which then has no fixed effect. By default the groups
    are those of `dataset.group`.
    """

    group: str | None = None
    slopes: str | tuple[str, ...] = ()

    def fit(self, X: FeatureTable, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.check()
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
        self.centre_, self.spread_ = slope_scales(slopes)
        Z = random_design(slopes, self.centre_, self.spread_)
        whitening = Whitening.of(fixed, weights)
        q = whitening(fixed)
        start = q.T @ (weights * y)
        likelihood = Likelihood(q, y - q @ start, Z, codes, weights)
        if not (best := likelihood.minimise(reml=True)):
            raise DataError("the fit did not converge.", "Try fewer columns, or fewer slopes.")
        coef, self.intercept_ = whitening.raw(start + best.b)
        self.coef_ = np.zeros(X.shape[1])
        self.coef_[np.array(X.sources) != self.group] = coef
        self.effects_ = pd.DataFrame(likelihood.random_effects(best), index=groups)
        return self

    def predict(self, X: FeatureTable) -> np.ndarray:
        effects = self.effects_.reindex(self._groups(X), fill_value=0.0).to_numpy()
        fixed = self._fixed(X) @ self.coef_[np.array(X.sources) != self.group]
        Z = random_design(self._slopes(X), self.centre_, self.spread_)
        return fixed + self.intercept_ + (Z * effects).sum(axis=1)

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
        own = np.array(X.columns)[np.array(X.sources) == self.group]
        return X.split(set(own))[1].matrix()

    def _slopes(self, X: FeatureTable) -> np.ndarray:
        names = set(as_list(self.slopes))
        if absent := sorted(names - set(X.columns)):
            raise ConfigError(
                f'model.slopes names "{absent[0]}", which the model doesn\'t get.',
                nearest(absent[0], X.columns),
            )
        return X.split(names)[0].matrix()
