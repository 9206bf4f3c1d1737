"""The library's AdaBoost, with members that are grown without its checks and copies.

A stump spends its time sorting every column, and only the rows' weights change between rounds. So
the columns are sorted once, and the library's stump is given only the column that it would choose.
Where rounding or chance would decide that, it is given them all.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier

from runner.steps.library_internals import tree_grower
from runner.steps.pipeline.model import Fit, Model
from runner.steps.sharing import shared
from runner.steps.shortcuts import ensembles
from runner.steps.shortcuts.members import MemberDraw
from runner.steps.shortcuts.stumps import SortedColumns


@dataclass(eq=False)
class _Member:
    """As much of an estimator as AdaBoost asks for."""

    grow: Any
    classes_: np.ndarray
    columns: SortedColumns | None
    random_state: int = 0
    tree_: Any = None

    def __sklearn_clone__(self) -> Self:
        return copy(self)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"random_state": self.random_state}

    def set_params(self, **params: Any) -> Self:
        vars(self).update(params)
        return self

    def fit(self, X: Any, y: np.ndarray, sample_weight: Any = None) -> Self:
        grow = partial(self.grow, y=y, weights=sample_weight, seed=self.random_state)
        stump = self.columns.stump(grow, sample_weight) if self.columns else None
        self.tree_ = grow(X) if stump is None else stump
        return self

    def predict(self, X: Any) -> np.ndarray:
        values = self.tree_.value[:, 0]
        of_nodes = values.argmax(axis=1) if len(self.classes_) else values[:, 0]
        return of_nodes[self.tree_.apply(X)]


def boosted(model: Model, fit: Fit, test: Any, sizes: Sequence[int]) -> Iterator[Any]:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    booster, y = fit.estimator, np.asarray(fit.y)
    classes = y.max() + 1 if is_classifier(booster) else 0
    usual = DecisionTreeClassifier(max_depth=1) if classes else DecisionTreeRegressor(max_depth=3)
    tree = usual if booster.estimator is None else booster.estimator
    if model.meta.quick and (grow := tree_grower(tree, fit.X.shape[1], classes)):
        X, test, columns = ensembles.as_singles(fit.X), ensembles.as_singles(test), None
        if classes and booster.estimator is None:
            columns = shared(fit.X, "sorted", partial(SortedColumns.of, X, y), y)
        booster.set_params(estimator=_Member(grow, np.arange(classes), columns))
        fit = replace(fit, X=X)
    return ensembles.bagged(model, fit, test, sizes)


def on_each(draws: Iterator[MemberDraw], fit: Fit, test: Any) -> Iterator[np.ndarray]:
    """The probabilities of an easy ensemble's members."""
    from sklearn.ensemble import AdaBoostClassifier
    from sklearn.tree import DecisionTreeClassifier

    X, y, test = ensembles.as_singles(fit.X), np.asarray(fit.y), ensembles.as_singles(test)
    grow = tree_grower(DecisionTreeClassifier(max_depth=1), X.shape[1], y.max() + 1)
    for draw in draws:
        rows, labels = draw.of(X), draw.targets(y)
        member = _Member(grow, np.unique(y), SortedColumns.of(rows, labels))
        booster = AdaBoostClassifier(member, random_state=draw.seed)
        yield booster.fit(rows, labels).predict_proba(test)
