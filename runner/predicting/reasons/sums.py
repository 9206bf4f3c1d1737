"""A linear model's or a tree model's raw output, as a base and a term for each column."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from runner.errors import import_extra
from runner.predicting.reasons.effects import NotExact
from runner.steps.library_internals import histogram_trees
from runner.steps.pipeline.model import Model
from runner.steps.table import FeatureTable

Terms = Callable[[Any], tuple[np.ndarray, np.ndarray]]
"""From the estimator's matrix: rows x outputs x the table's own columns, and each output's base."""

_HISTOGRAM = HistGradientBoostingClassifier | HistGradientBoostingRegressor


def terms_of(
    model: Model, owners: sparse.csr_array, background: Callable[[], FeatureTable]
) -> tuple[Terms, int]:
    """With the number of columns that it works on."""
    estimator = model.estimator_
    if hasattr(estimator, "coef_"):
        return _linear(estimator, owners, model.matrix(background())), owners.shape[0]
    if getattr(estimator, "linear_tree", False):  # LightGBM would print a fatal error, too.
        raise NotExact("the trees have linear leaves")
    if isinstance(estimator, _HISTOGRAM) and estimator.is_categorical_ is not None:
        trees, columns, as_numbers = histogram_trees(estimator)
        terms = _trees(trees, owners[columns])
        return lambda matrix: terms(as_numbers(matrix)), len(columns)
    if isinstance(estimator, _HISTOGRAM) or hasattr(type(estimator), "feature_importances_"):
        return _trees(estimator, owners), owners.shape[0]
    raise NotExact("the model is neither linear nor made of trees")


def _linear(estimator: Any, owners: sparse.csr_array, background: Any) -> Terms:
    """A column's Shapley value is its coefficient times its distance from its mean."""
    slopes = estimator.coef_
    slopes = np.atleast_2d(slopes.toarray() if sparse.issparse(slopes) else slopes)
    if isinstance(background, FeatureTable) or slopes.shape[1:] != owners.shape[:1]:
        raise NotExact("the model is more than its coefficients")
    means = np.ravel(background.mean(axis=0))
    base = slopes @ means + np.ravel(getattr(estimator, "intercept_", 0.0))
    return lambda matrix: (_summed((_dense(matrix) - means)[:, None, :] * slopes, owners), base)


def _trees(trees: Any, owners: sparse.csr_array) -> Terms:
    """The trees count the training rows that reached each node, so they need no background."""
    shap = import_extra("shap", "shap", "--reasons")
    explainer = _asking_shap(lambda: shap.TreeExplainer(trees))

    def terms(matrix: Any) -> tuple[np.ndarray, np.ndarray]:
        rows = _dense(matrix, np.nan if hasattr(trees, "get_booster") else 0.0)
        found = _asking_shap(lambda: explainer.shap_values(rows, check_additivity=False))
        values = _summed(np.atleast_3d(found).transpose(0, 2, 1), owners)
        return values, np.ravel(explainer.expected_value).astype(float)

    return terms


def _dense(matrix: Any, empty: float = 0.0) -> Any:
    """To XGBoost, a sparse matrix's empty cell is a missing value."""
    if not sparse.issparse(matrix):
        return matrix
    cells, dense = matrix.tocoo(), np.full(matrix.shape, empty)
    dense[cells.row, cells.col] = cells.data
    return dense


def _asking_shap(work: Callable[[], Any]) -> Any:
    try:
        return work()
    except Exception as error:  # It has no one class for the trees that it can't read.
        raise NotExact("shap can't read these trees") from error


def _summed(values: np.ndarray, owners: sparse.csr_array) -> np.ndarray:
    rows, outputs, columns = values.shape
    return (values.reshape(-1, columns) @ owners).reshape(rows, outputs, -1)
