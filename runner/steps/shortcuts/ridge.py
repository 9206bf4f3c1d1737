"""Ridge: the rows are prepared once, and their Gram matrix is solved for each alpha."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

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
        if classifies or sparse.issparse(fit.X):
            raise ValueError("the library's own fit would differ in its ties, or its tolerance")
        ridge = SharedRidge()
    work = SharedWork(fit.X)
    for ridge.alpha in alphas:
        with work.active():
            ridge.fit(fit.X, fit.y, **fit.params)
        scores = test @ ridge.coef_.T + ridge.intercept_
        yield (ridge.labels(scores), scores) if classifies else (scores, None)
