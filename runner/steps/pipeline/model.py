"""A pipeline's last step: any estimator, fitted on a table and answering in the user's labels."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.metaestimators import available_if

from runner.errors import DataError
from runner.option import Meta, upgraded
from runner.spec import Prediction
from runner.steps import cores
from runner.steps.base import takes_sparse
from runner.steps.labels import encode_labels, number_classes
from runner.steps.library_internals import with_whole_intercept_steps
from runner.steps.models import native
from runner.steps.models.units import TargetSize, adapt, rescaled
from runner.steps.pipeline.copied_rows import once_each
from runner.steps.pipeline.ways import (
    FEWEST_ROWS,
    in_small_chunks,
    quickest_form,
    sparse_form,
    with_solvers,
)
from runner.steps.protocol import takes_table
from runner.steps.sharing import shared
from runner.steps.table import FeatureTable
from runner.tasks import TASKS, Task
from runner.validation.folds import InnerFolds


class Predictor(BaseEstimator):
    """scikit-learn's prediction methods, all derived from one `Prediction`."""

    task: Task
    classes_: np.ndarray

    def prediction(self, X: FeatureTable) -> Prediction:
        raise NotImplementedError

    def gives(self) -> str | None:
        """The method that has this model's class scores, if any."""
        raise NotImplementedError

    def adds_decisions(self) -> bool:
        """Whether its predictions hold decision values beside their probabilities."""
        return False

    def predict(self, X: FeatureTable) -> np.ndarray:
        values = self.prediction(X).values
        return self.classes_[values] if self.task == "classification" else values

    @available_if(lambda self: self.gives() == "predict_proba")
    def predict_proba(self, X: FeatureTable) -> np.ndarray:
        return np.asarray(self.prediction(X).scores)

    @available_if(lambda self: self.gives() == "decision_function" or self.adds_decisions())
    def decision_function(self, X: FeatureTable) -> np.ndarray:
        prediction = self.prediction(X)
        scores = np.asarray(prediction.decisions if self.adds_decisions() else prediction.scores)
        return scores[:, 1] if scores.shape[1] == 2 else scores

    def score(self, X: FeatureTable, y: Any, sample_weight: Any = None) -> float:
        """Accuracy or R², as for any of scikit-learn's models."""
        measure = accuracy_score if self.task == "classification" else r2_score
        return measure(y, self.predict(X), sample_weight=sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = TASKS[self.task].estimator_type
        tags.classifier_tags = ClassifierTags() if self.task == "classification" else None
        tags.regressor_tags = RegressorTags() if self.task == "regression" else None
        return tags


@dataclass(frozen=True, eq=False)
class Fit:
    """A fit that is ready to run. One-fit shortcuts start from here."""

    estimator: Any
    X: Any
    y: np.ndarray | None
    params: dict[str, Any]
    as_if_dense: bool = False
    """Whether `X` is sparse only to save time or memory."""

    def run(self) -> Any:
        steps = with_whole_intercept_steps() if self.as_if_dense else nullcontext()
        with cores.fitting(self.estimator, self.X), steps:
            self.estimator.fit(self.X, self.y, **self.params)
        return self.estimator


@dataclass(eq=False, repr=False)
class Model(Predictor):
    """`estimator` gets a float matrix, classes numbered from 0, and the rows' weights.

    `meta` is the option's `_meta_`. Attributes of the fitted estimator, such as `coef_`, can be
    read here; they go with `feature_names_in_` and `classes_`. The estimator itself numbers the
    classes by their `order`: its class `n` is `classes_[fitted_classes_[n]]`.
    """

    estimator: Any
    task: Task
    classes: tuple[Any, ...] = ()
    meta: Meta = Meta()
    inner: InnerFolds | None = None
    order: tuple[Any, ...] = ()

    def __getattr__(self, name: str) -> Any:
        if name.endswith("_") and not name.startswith("_") and "estimator_" in vars(self):
            value = getattr(self.estimator_, name)
            return self._as_asked(name, value) if name in ("coef_", "intercept_") else value
        raise AttributeError(f"Model has no attribute {name!r}")

    def _as_asked(self, name: str, value: Any) -> Any:
        """Coefficients in the target's own unit, or for the classes in their sorted order."""
        if "target_scale_" in vars(self):
            centre, spread = self.target_scale_
            return value * spread + (centre if name == "intercept_" else 0)
        places = np.argsort(vars(self).get("fitted_classes_", ()))
        if len(places) == 2:
            return -value if places[0] else value
        pairwise = hasattr(self.estimator_, "decision_function_shape")
        return value[places] if np.shape(value)[:1] == places.shape and not pairwise else value

    def __setstate__(self, state: dict[str, Any]) -> None:
        if not isinstance(state["meta"], Meta):  # format 1
            state["meta"] = Meta.parse(upgraded({"_meta_": state["meta"] or {}})["_meta_"])
        super().__setstate__(state)

    def gives(self) -> str | None:
        methods = ("predict_proba", "decision_function") if self.task == "classification" else ()
        return next((method for method in methods if hasattr(self.estimator, method)), None)

    @takes_table
    def fit(self, X: FeatureTable, y: Any = None) -> Self:
        self.prepare(X, y).run()
        return self

    def prepare(self, X: FeatureTable, y: Any) -> Fit:
        if X.shape[1] == 0:
            raise DataError("the steps before the model left no columns.")
        if self.inner is None and getattr(self.estimator, self.meta.inner_validation or "", False):
            X, y = once_each(X, y)
        self.feature_names_in_ = np.array(X.columns, dtype=object)
        self.estimator_ = clone(self.estimator, safe=False)
        target = self._target(y)
        params = {"sample_weight": X.roles["weight"].copy()} if "weight" in X.roles else {}
        if params and self.meta.weights == "relative":
            params["sample_weight"] /= params["sample_weight"].mean()
        target = self._adapt(X, target)
        native.number_constraints(self.estimator_, X.columns)
        if self.meta.takes_categories and "categorical" in X.blocks:
            self.levels_ = native.NativeLevels.of(X, self.meta.takes_categories)
            params |= native.declare(self.estimator_, self.meta.takes_categories, X)
        quick = self.meta.quick and self.meta.input is None and len(X) >= FEWEST_ROWS
        self.form_ = quickest_form(self.estimator_, X) if quick else None
        if self.form_ == "sparse":
            self.sparse_kinds_ = [kind for kind, b in X.predictors() if sparse.issparse(b.values)]
        matrix = self.matrix(X)
        if self.form_:
            self.estimator_ = with_solvers(self.estimator_)
        if sparse.issparse(matrix) and self.meta.sparse:
            self.estimator_.set_params(**self.meta.sparse)
        if self.inner is not None:
            self.inner.give_to(self.estimator_, target, X.roles)
        return Fit(
            self.estimator_, matrix, target, params, bool(self.form_) and sparse.issparse(matrix)
        )

    def _adapt(self, X: FeatureTable, target: Any) -> Any:
        """Suit the estimator to these rows, and return the target as it is to get it."""
        self.__dict__.pop("target_scale_", None)
        if self.task != "regression":
            adapt(self.estimator_, TargetSize(len(X)), Meta(models=self.meta.models))
            return target
        scale = adapt(self.estimator_, TargetSize.of(target, X.roles.get("weight")), self.meta)
        if scale is not None:
            self.target_scale_ = scale
        return rescaled(target, scale)

    def matrix(self, X: FeatureTable) -> Any:
        if self.meta.input == "table":
            return X
        may_be_sparse = not self.meta.dense and takes_sparse(self.estimator)
        if "levels_" in vars(self):
            X = self.levels_.renumbered(X)
            return native.as_taken(X.matrix(may_be_sparse), self.meta.takes_categories, X)
        if (form := vars(self).get("form_")) is None:  # it may change what it is given
            return X.matrix(may_be_sparse)
        if form == "sparse":
            return sparse_form(self.estimator, X, self.sparse_kinds_)
        return shared(X, "dense", lambda: _read_only(X.matrix(may_be_sparse)), may_be_sparse)

    def _target(self, y: Any) -> np.ndarray | None:
        if self.task != "classification":
            return np.array(y, dtype=float) if self.task == "regression" else None
        self.classes_ = encode_labels(y, self.classes)[0]
        order = self.order if set(self.order) == set(self.classes_) else tuple(self.classes_)
        fitted, codes = number_classes(self.estimator_, y, order)
        self.fitted_classes_ = pd.Index(self.classes_).get_indexer(fitted)
        return codes

    @takes_table
    def prediction(self, X: FeatureTable) -> Prediction:
        return self.read(*self.ask(self.estimator_, self.matrix(X)))

    def ask(self, estimator: Any, matrix: Any) -> tuple[np.ndarray | None, ...]:
        """An estimator's values and class scores, and any decision values that it adds.

        No values means the likeliest class.
        """
        method = self.gives()
        derived = method == "predict_proba" and self.meta.argmax
        with in_small_chunks(estimator, matrix):
            scores = None if method is None else cores.answer(estimator, method, matrix)
            return None if derived else cores.answer(estimator, "predict", matrix), scores

    def read(self, values: Any, scores: Any = None, decisions: Any = None) -> Prediction:
        """The estimator's answer in terms of all the classes."""
        features = len(self.feature_names_in_)
        if self.task != "classification":
            centre, spread = vars(self).get("target_scale_", (0.0, 1.0))
            return Prediction(np.ravel(values).astype(float) * spread + centre, features=features)
        values = np.argmax(scores, axis=1) if values is None else np.ravel(values).astype(int)
        probabilities = self.gives() == "predict_proba"
        scores, decisions = self._by_class(scores, probabilities), self._by_class(decisions, False)
        return Prediction(
            self.fitted_classes_[values], scores, probabilities, features, decisions=decisions
        )

    def _by_class(self, scores: Any, probabilities: bool) -> np.ndarray | None:
        """A class that training lacked comes last in every row."""
        if scores is None:
            return None
        found = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        least = 0.0 if probabilities else found.min() - 1.0
        scores = np.full((len(found), len(self.classes_)), least, dtype=float)
        scores[:, self.fitted_classes_] = found
        return scores


def _read_only(matrix: Any) -> Any:
    """So that an estimator that is told not to copy it still does."""
    if isinstance(matrix, np.ndarray):
        matrix.flags.writeable = False
    return matrix
