"""Votes and stacks of a plain list of models."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import joblib
import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin, clone, is_classifier
from sklearn.model_selection import check_cv
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from runner.errors import ConfigError
from runner.parameters import Allowed
from runner.steps.base import CheckedEstimator
from runner.steps.sharing import shared
from runner.steps.weights import row_weights

_MODELS = Allowed(
    "a list of models, such as [ridge,random_forest]",
    lambda models: isinstance(models, list | tuple) and bool(models),
)


def _fitted(estimator: Any, X: Any, y: np.ndarray, weights: np.ndarray | None) -> Any:
    return clone(estimator).fit(X, y, **({} if weights is None else {"sample_weight": weights}))


@dataclass(eq=False, repr=False)
class _Ensemble(CheckedEstimator):
    estimators: Annotated[Sequence[Any], _MODELS]

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.check()
        X, y = validate_data(self, X, y, **self._accepts())
        weights = None if sample_weight is None else row_weights(sample_weight, X)
        if is_classifier(self):
            check_classification_targets(y)
            self.classes_, y = np.unique(y, return_inverse=True)
        self._combine(X, y, weights)

        def parts() -> list[Any]:
            return [_fitted(part, X, y, weights) for part in self.estimators]

        self.estimators_ = shared(X, "parts", parts, y, weights, joblib.hash(self.estimators))
        return self

    def _combine(self, X: Any, y: np.ndarray, weights: np.ndarray | None) -> None:
        """Learn how the parts' answers are put together. A vote has nothing to learn."""

    def _accepts(self) -> dict[str, Any]:
        tags = get_tags(self).input_tags
        finite = "allow-nan" if tags.allow_nan else True
        return {"accept_sparse": tags.sparse and "csr", "ensure_all_finite": finite}

    def _new(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, **self._accepts())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        listed = self.estimators if isinstance(self.estimators, list | tuple) else ()
        parts = [get_tags(part).input_tags for part in listed]
        tags.input_tags.allow_nan = all(part.allow_nan for part in parts)
        tags.input_tags.sparse = all(part.sparse for part in parts)
        return tags


@dataclass(eq=False, repr=False)
class _Vote(_Ensemble):
    weights: Sequence[float] | None = None

    def check(self) -> None:
        super().check()
        if self.weights is not None and np.shape(self.weights) != (len(self.estimators),):
            raise ConfigError(f"weights needs a number for each of {len(self.estimators)} models.")


class VoteRegressor(RegressorMixin, _Vote):
    def predict(self, X: Any) -> np.ndarray:
        X = self._new(X)
        return np.average([part.predict(X) for part in self.estimators_], 0, self.weights)


@dataclass(eq=False, repr=False)
class VoteClassifier(ClassifierMixin, _Vote):
    """`soft` averages probabilities. A part that has none, and any part under `hard`, gives its
    whole vote to one class."""

    voting: Literal["soft", "hard"] = "soft"

    def predict_proba(self, X: Any) -> np.ndarray:
        X = self._new(X)
        votes = [
            part.predict_proba(X)
            if self.voting == "soft" and hasattr(part, "predict_proba")
            else np.eye(len(self.classes_))[np.ravel(part.predict(X))]
            for part in self.estimators_
        ]
        return np.average(votes, 0, self.weights)

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


@dataclass(eq=False, repr=False)
class _Stack(_Ensemble):
    """scikit-learn's stacking needs folds that test every row, which folds in time don't."""

    final_estimator: Any
    cv: Any = 5

    def _combine(self, X: Any, y: np.ndarray, weights: np.ndarray | None) -> None:
        def of(rows: np.ndarray) -> np.ndarray | None:
            return None if weights is None else weights[rows]

        folds = list(check_cv(self.cv, y, classifier=is_classifier(self)).split(X, y))
        answers = [
            self._answers(
                [_fitted(p, X[train], y[train], of(train)) for p in self.estimators], X[test]
            )
            for train, test in folds
        ]
        tested = np.concatenate([test for _, test in folds])
        order = np.argsort(tested, kind="stable")
        rows = tested[order]
        self.final_estimator_ = _fitted(
            self.final_estimator, np.vstack(answers)[order], y[rows], of(rows)
        )

    def _answers(self, parts: Sequence[Any], X: Any) -> np.ndarray:
        return np.column_stack([self._answer(part, X) for part in parts])

    def _answer(self, part: Any, X: Any) -> np.ndarray:
        return part.predict(X)

    def _final(self, method: str, X: Any) -> np.ndarray:
        X = self._new(X)
        return getattr(self.final_estimator_, method)(self._answers(self.estimators_, X))


class StackRegressor(RegressorMixin, _Stack):
    def predict(self, X: Any) -> np.ndarray:
        return self._final("predict", X)


class StackClassifier(ClassifierMixin, _Stack):
    def _combine(self, X: Any, y: np.ndarray, weights: np.ndarray | None) -> None:
        super()._combine(X, y, weights)
        self._check_classes(self.final_estimator_)

    def _check_classes(self, fitted: Any) -> None:
        if len(fitted.classes_) < len(self.classes_):
            raise ValueError("a class is absent from an inner fold; try a smaller model.cv")

    def _answer(self, part: Any, X: Any) -> np.ndarray:
        self._check_classes(part)
        if not hasattr(part, "predict_proba"):
            return getattr(part, "decision_function", part.predict)(X)
        probabilities = part.predict_proba(X)
        return probabilities[:, 1:] if len(self.classes_) == 2 else probabilities

    def predict(self, X: Any) -> np.ndarray:
        positions = self._final("predict", X)
        return self.classes_[positions]

    @available_if(lambda self: hasattr(self.final_estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        return self._final("predict_proba", X)

    @available_if(lambda self: hasattr(self.final_estimator, "decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        return self._final("decision_function", X)
