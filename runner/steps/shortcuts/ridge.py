"""Ridge: the rows are prepared once, and their Gram matrix is solved for each alpha."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import linalg, sparse

from runner.steps.pipeline.model import Fit, Model
from runner.steps.sharing import SharedWork


def takes(alpha: Any) -> bool:
    return type(alpha) in (int, float) and 0 < alpha < np.inf


def exact_for(params: Mapping[str, Any]) -> bool:
    return params.keys() <= {"alpha", "solver"} and params.get("solver", "auto") in (
        "auto",
        "cholesky",
    )


def solve_each(model: Model, fit: Fit, test: Any, alphas: Sequence[float]) -> Iterator[Any]:
    from runner.steps.solvers.gram import SharedRidge, SharedRidgeClassifier

    ridge, classifies = fit.estimator, model.task == "classification"
    if not isinstance(ridge, SharedRidge | SharedRidgeClassifier):
        if classifies or sparse.issparse(fit.X) or fit.params:
            raise ValueError("the library solves such a problem another way")
        yield from _as_the_library(fit.X, np.asarray(fit.y), test, alphas)
        return
    work = SharedWork(fit.X)
    for ridge.alpha in alphas:
        with work.active():
            ridge.fit(fit.X, fit.y, **fit.params)
        scores = test @ ridge.coef_.T + ridge.intercept_
        yield (ridge.labels(scores), scores) if classifies else (scores, None)


def _as_the_library(X: Any, y: np.ndarray, test: Any, alphas: Sequence[float]) -> Iterator[Any]:
    """In the order of its Cholesky solver, so that a lone candidate agrees to the last bit."""
    x_mean, y_mean = X.mean(axis=0), y.mean()
    X, y = X - x_mean, (y - y_mean)[:, None]
    wide = X.shape[1] > X.shape[0]
    gram, right = (X @ X.T, y) if wide else (X.T @ X, X.T @ y)
    for alpha in alphas:
        penalised = gram.copy()
        penalised.flat[:: len(gram) + 1] += alpha
        solved = linalg.solve(penalised, right, assume_a="pos", overwrite_a=True)
        coefficients = (X.T @ solved if wide else solved).ravel()
        yield test @ coefficients + (y_mean - x_mean @ coefficients), None
