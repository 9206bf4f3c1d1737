"""RUSBoost that boosts for all its rounds.

imbalanced-learn's trains each tree on balanced rows, but judges it on the unbalanced ones, and ends
at the first that is no better than chance there. On real tables that is often the first or second.
"""

from typing import Any, Self

import numpy as np
from imblearn.ensemble import RUSBoostClassifier
from imblearn.under_sampling import RandomUnderSampler
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from runner.parameters import number, require, whole
from runner.steps.weights import row_weights

_TINY = 1e-10
_SEEDS = np.iinfo(np.int32).max


class RusBoost(RUSBoostClassifier):
    """SAMME, from weights that balance the classes as the undersample does. In each round's sample
    a class keeps its whole weight, and a round that is no better than chance has next to no say."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        require("n_estimators", self.n_estimators, whole(1))
        require("learning_rate", self.learning_rate, number(_TINY))
        X, y = validate_data(self, X, y, accept_sparse="csr")
        check_classification_targets(y)
        self.classes_, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        self.n_classes_ = len(self.classes_)
        random = check_random_state(self.random_state)
        weights = row_weights(sample_weight, X)
        self.estimators_: list[Any] = []
        says: list[float] = []
        for _ in range(self.n_estimators):
            rows = self._sample(y, random)
            if not says:
                weights = weights * (np.bincount(codes[rows]) / counts)[codes]
            weights = np.maximum(weights / weights.sum(), _TINY / len(y))
            factors = np.bincount(codes, weights) / np.bincount(codes[rows], weights[rows])
            learner = self._learner(random)
            learner.fit(X[rows], y[rows], sample_weight=(weights * factors[codes])[rows])
            wrong = learner.predict(X) != y
            error = np.clip(weights @ wrong, _TINY, 1 - _TINY)
            odds = (1 - error) / error * (self.n_classes_ - 1)
            self.estimators_.append(learner)
            says.append(max(self.learning_rate * np.log(odds), _TINY))
            if not wrong.any():
                break
            weights = np.where(wrong, weights, weights * np.exp(-says[-1]))
        self.estimator_weights_ = np.array(says)
        return self

    def _sample(self, y: np.ndarray, random: np.random.RandomState) -> np.ndarray:
        sampler = RandomUnderSampler(
            sampling_strategy=self.sampling_strategy,
            replacement=self.replacement,
            random_state=random.randint(_SEEDS),
        )
        sampler.fit_resample(np.zeros((len(y), 1)), y)
        return sampler.sample_indices_

    def _learner(self, random: np.random.RandomState) -> Any:
        stump = DecisionTreeClassifier(max_depth=1)
        learner = stump if self.estimator is None else clone(self.estimator)
        seeded = [name for name in learner.get_params() if name.endswith("random_state")]
        return learner.set_params(**{name: random.randint(_SEEDS) for name in seeded})
