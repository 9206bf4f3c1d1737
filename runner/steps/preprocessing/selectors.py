"""Selectors: scikit-learn's methods, each with a `k` and with defaults that suit the task."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
from scipy import sparse
from sklearn import feature_selection, linear_model
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from runner.parameters import Count, Positive, at_least, number
from runner.stats.regression.vif import prune
from runner.steps.library_internals import SelectsBySupport
from runner.steps.models.units import TargetSize, adapt, rescaled
from runner.steps.preprocessing.base import Preprocessor
from runner.steps.table import FeatureTable


def top(scores: np.ndarray, k: int | None) -> np.ndarray:
    """The `k` best, ties falling as in `SelectKBest`; without `k`, those from the mean up."""
    if k is None:
        return scores >= min(scores.mean(), scores.max())
    support = np.zeros(len(scores), dtype=bool)
    support[np.argsort(np.where(np.isnan(scores), -np.inf, scores), kind="stable")[-k:]] = True
    return support


class _Selector(SelectsBySupport, Preprocessor):
    k: Any
    task: str
    takes_sparse = False

    def fit(self, X: Any, y: Any = None) -> Self:
        self.check()
        X, y = validate_data(
            self,
            X,
            y,
            dtype=float,
            accept_sparse="csr" if self.takes_sparse else False,
            ensure_min_samples=2,
            y_numeric=not self._classifies,
        )
        self.support_ = self._select(X, y)
        return self

    @property
    def _classifies(self) -> bool:
        return self.task == "classification"

    def _select(self, X: Any, y: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _target_for(self, model: Any, y: np.ndarray) -> np.ndarray:
        """Suit the model to these rows, and return the target as it is to get it."""
        if not self._classifies:
            return rescaled(y, adapt(model, TargetSize.of(y)))
        adapt(model, TargetSize(len(y)))
        return np.unique_inverse(y).inverse_indices

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.input_tags.sparse = False, self.takes_sparse
        tags.target_tags.required = True
        return tags


class Ranked(_Selector):
    """Scores each column, whatever `k` is."""

    takes_sparse = True

    def _select(self, X: Any, y: np.ndarray) -> np.ndarray:
        self.scores_ = self._scores(X, y)
        return top(self.scores_, self.k)

    def _scores(self, X: Any, y: np.ndarray) -> np.ndarray:
        raise NotImplementedError


@dataclass(eq=False, repr=False)
class _RankedByTest(Ranked):
    sparse_below = 0.1

    k: Count = 10
    task: str = "classification"


class FTest(_RankedByTest):
    def _scores(self, X: Any, y: np.ndarray) -> np.ndarray:
        test = feature_selection.f_classif if self._classifies else feature_selection.f_regression
        low, high = _range(X)
        with warnings.catch_warnings(action="ignore"):  # about constant columns, which rank last
            return np.where(low < high, test(X, y)[0], np.nan)


class Chi2(_RankedByTest):
    """The test takes counts, so a column with negative values is first mapped to [0, 1]."""

    def _scores(self, X: Any, y: np.ndarray) -> np.ndarray:
        signed, scores = _range(X)[0] < 0, np.empty(X.shape[1])
        if signed.any():
            mapped = MinMaxScaler(clip=True).fit_transform(_dense(X[:, signed]))
            scores[signed] = feature_selection.chi2(mapped, y)[0]
        if not signed.all():
            scores[~signed] = feature_selection.chi2(X[:, ~signed], y)[0]
        return scores


@dataclass(eq=False, repr=False)
class MutualInformation(Ranked):
    """Columns of 0 and 1 are counted, and the others estimated from `n_neighbors` neighbours."""

    k: Count = 10
    n_neighbors: Count = 3
    task: str = "classification"
    random_state: int | None = None

    def _scores(self, X: Any, y: np.ndarray) -> np.ndarray:
        estimate = getattr(
            feature_selection, f"mutual_info_{'classif' if self._classifies else 'regression'}"
        )
        flags = np.ravel((X != 0).sum(axis=0) == (X == 1).sum(axis=0))
        settings = {"n_neighbors": self.n_neighbors, "random_state": self.random_state}
        scores = np.empty(X.shape[1])
        if flags.any():
            scores[flags] = estimate(X[:, flags], y, discrete_features=True, **settings)
        if not flags.all():
            scores[~flags] = estimate(_dense(X[:, ~flags]), y, discrete_features=False, **settings)
        return scores


@dataclass(eq=False, repr=False)
class TreeImportance(Ranked):
    """Without `k`, the columns of at least the mean importance."""

    takes_sparse = False

    k: Count | None = None
    n_estimators: Count = 100
    task: str = "classification"
    random_state: int | None = None

    def _scores(self, X: Any, y: np.ndarray) -> np.ndarray:
        # Extra trees favour columns with many values less than a random forest does.
        from sklearn import ensemble  # every sweep imports this module, and few need that

        kind = ensemble.ExtraTreesClassifier if self._classifies else ensemble.ExtraTreesRegressor
        forest = kind(
            self.n_estimators,
            max_features="sqrt",
            min_samples_leaf=3,
            random_state=self.random_state,
        )
        return forest.fit(X, self._target_for(forest, y)).feature_importances_


@dataclass(eq=False, repr=False)
class LassoSelector(_Selector):
    """The columns that a lasso on standardised columns gives a coefficient; at most `k`.

    `alpha` is a share of the smallest penalty that would keep none, so it has no units.
    """

    alpha: Annotated[float, number(1e-9, 1)] = 0.05
    k: Count | None = None
    task: str = "classification"
    random_state: int | None = None

    def _select(self, X: Any, y: np.ndarray) -> np.ndarray:
        X = StandardScaler().fit_transform(X)
        # Each class against the rest; of two classes, one says it all.
        targets = [y == label for label in np.unique(y)] if self._classifies else [y]
        targets = targets[1:] if len(targets) == 2 else targets
        pulls = np.max([np.abs(X.T @ (target - target.mean())) for target in targets], axis=0)
        sizes = np.zeros(X.shape[1])
        if pulls.max() > 0:
            model = self._model(self.alpha * pulls.max(), len(X))
            sizes = np.abs([model.fit(X, target).coef_.ravel() for target in targets]).sum(axis=0)
        return top(sizes, self.k or len(sizes)) & (sizes > 0) if sizes.any() else top(pulls, 1)

    def _model(self, penalty: float, rows: int) -> Any:
        if not self._classifies:
            return linear_model.Lasso(penalty / rows, max_iter=5000)
        # liblinear penalises the intercept too, unless its column is large.
        return linear_model.LogisticRegression(
            C=1 / penalty,
            l1_ratio=1,
            solver="liblinear",
            intercept_scaling=100,
            random_state=self.random_state,
        )


class _Wrapper(_Selector):
    """Asks `estimator`, by default a penalised linear model, about standardised columns."""

    estimator: Any

    def _select(self, X: Any, y: np.ndarray) -> np.ndarray:
        if self.k >= X.shape[1]:
            return np.ones(X.shape[1], dtype=bool)
        if self.estimator is not None:
            model = clone(self.estimator)
        elif self._classifies:
            model = linear_model.LogisticRegression(max_iter=1000)
        else:
            model = linear_model.Ridge()
        target = self._target_for(model, y)
        return make_pipeline(StandardScaler(), self._search(model)).fit(X, target)[1].get_support()

    def _search(self, model: Any) -> Any:
        raise NotImplementedError


@dataclass(eq=False, repr=False)
class RecursiveSelector(_Wrapper):
    k: Count = 10
    step: Positive = 0.1
    estimator: Any = None
    task: str = "classification"

    def _search(self, model: Any) -> Any:
        return feature_selection.RFE(model, n_features_to_select=self.k, step=self.step)


@dataclass(eq=False, repr=False)
class SequentialSelector(_Wrapper):
    k: Count = 5
    direction: Literal["forward", "backward"] = "forward"
    cv: Any = 3
    scoring: Any = None
    estimator: Any = None
    task: str = "classification"

    def _search(self, model: Any) -> Any:
        # Accuracy can't tell columns apart while a rare class is never predicted.
        by_class = "neg_log_loss" if hasattr(model, "predict_proba") else "balanced_accuracy"
        return feature_selection.SequentialFeatureSelector(
            model,
            n_features_to_select=self.k,
            direction=self.direction,
            scoring=self.scoring or (by_class if self._classifies else "neg_mean_squared_error"),
            cv=self.cv,
        )


@dataclass(eq=False, repr=False)
class VifSelector(SelectsBySupport, Preprocessor):
    """Drops the term of largest variance inflation until all are under `threshold`.

    Columns of one source, such as a category's indicators, are one term: they stay or go together.
    """

    threshold: Annotated[float, at_least(1)] = 10.0

    def fit_arguments(self, given: FeatureTable, chosen: Sequence[str]) -> dict[str, Any]:
        return {"column_sources": given.sources}

    def fit(self, X: Any, y: Any = None, column_sources: Sequence[str] | None = None) -> Self:
        self.check()
        X = validate_data(self, X, dtype=float)
        terms = list(column_sources or map(str, range(X.shape[1])))
        self.support_ = np.isin(terms, prune(X, terms, self.threshold))
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = False
        return tags


def _dense(X: Any) -> np.ndarray:
    return X.toarray() if sparse.issparse(X) else X


def _range(X: Any) -> tuple[np.ndarray, np.ndarray]:
    return _dense(X.min(axis=0)).ravel(), _dense(X.max(axis=0)).ravel()
