"""Ridge: one Gram matrix, solved for each alpha just as the estimator's Cholesky solver would."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import linalg, sparse

from runner.steps.pipeline.model import Fit, Model


def takes(alpha: Any) -> bool:
    return type(alpha) in (int, float) and 0 < alpha < np.inf


def exact_for(params: Mapping[str, Any]) -> bool:
    return params.keys() <= {"alpha", "solver"} and params.get("solver", "auto") in (
        "auto",
        "cholesky",
    )


def solve_each(model: Model, fit: Fit, test: Any, alphas: Sequence[float]) -> Iterator[Any]:
    X, y = fit.X, np.asarray(fit.y)
    if sparse.issparse(X) or fit.params:
        raise ValueError("the estimator solves sparse and weighted problems another way")
    x_mean, y_mean = X.mean(axis=0), y.mean()
    X -= x_mean
    y = (y - y_mean)[:, None]
    wide = X.shape[1] > X.shape[0]
    gram, right = (X @ X.T, y) if wide else (X.T @ X, X.T @ y)
    for alpha in alphas:
        penalised = gram.copy()
        penalised.flat[:: len(gram) + 1] += alpha
        solved = linalg.solve(penalised, right, assume_a="pos", overwrite_a=True)
        coefficients = (X.T @ solved if wide else solved).ravel()
        yield test @ coefficients + (y_mean - x_mean @ coefficients), None
