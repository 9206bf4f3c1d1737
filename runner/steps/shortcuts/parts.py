"""In a sweep a vote or a stack is only asked, so its forests and boosters take their shortcuts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils import Tags, get_tags

from runner.steps import cores
from runner.steps.pipeline.model import Fit, Model
from runner.steps.sharing import shared
from runner.steps.shortcuts import binned, forests


@dataclass(eq=False, repr=False)
class _FittedWhenAsked(BaseEstimator):
    """A shortcut needs the rows to be scored while it fits, so `fit` only notes its own."""

    estimator: Any

    def fit(self, X: Any, y: np.ndarray, **params: Any) -> Self:
        self.rows_, self.classes_ = (X, y, params), np.unique(y)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """A classifier's probabilities: nothing asks it for labels."""
        return shared(X, f"answer of {id(self)}", lambda: self._answer(X), self)

    predict_proba = predict

    def _answer(self, test: Any) -> np.ndarray:
        fit = Fit(clone(self.estimator), *self.rows_)
        if not cores.is_forest(fit.estimator):
            fitted, test = binned.histogram_for(fit, test)
        elif (each := forests.answers_of_members(fit, test)) is None:
            fitted = fit.run()
        else:
            return np.divide(sum(each), fit.estimator.n_estimators)
        return fitted.predict_proba(test) if is_classifier(fitted) else fitted.predict(test)

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.estimator)


def combined(model: Model, fit: Fit, test: Any, sizes: Sequence[Any]) -> Iterator[Any]:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    def quickest(part: Any) -> Any:
        boosts = type(part) in (HistGradientBoostingClassifier, HistGradientBoostingRegressor)
        known = (boosts or cores.is_forest(part)) and type(part.random_state) is int
        return _FittedWhenAsked(part) if known else part

    whole = fit.estimator
    if model.form_ and getattr(whole, "voting", "soft") == "soft":
        whole.estimators = list(map(quickest, whole.estimators))
    yield model.ask(fit.run(), test)
