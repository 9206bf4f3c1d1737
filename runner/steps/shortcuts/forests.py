"""Forests, a tree at a time: each is grown as the library would grow it, asked, and let go.

On a few thousand rows, cloning, checking and dispatching a tree takes the library about as long as
growing it. On many rows, no forest has to be held in memory.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.utils import check_array

from runner.steps.library_internals import check_library_parameters
from runner.steps.pipeline.model import Fit, Model
from runner.steps.shortcuts import ensembles

_UNSET = ("class_weight", "max_samples", "n_jobs", "oob_score")


def tree_by_tree(model: Model, fit: Fit, test: Any, sizes: Sequence[int]) -> Iterator[Any]:
    forest = fit.estimator
    unusual = fit.params or not model.form_ or any(getattr(forest, name) for name in _UNSET)
    has_missing = any(np.isnan(matrix.sum()) for matrix in (fit.X, test))
    if unusual or has_missing or forest.criterion == "poisson":
        yield from ensembles.forest(model, fit, test, sizes)
        return
    check_library_parameters(forest)
    test = check_array(test, accept_sparse="csr", dtype=np.float32)
    method = model.gives() or "predict"
    totals = accumulate(getattr(tree, method)(test, check_input=False) for tree in _trees(fit))
    for size, total in zip(sizes, ensembles.at_sizes(totals, sizes), strict=True):
        yield ensembles.answer(model, total / size)


def _trees(fit: Fit) -> Iterator[Any]:
    forest, X = fit.estimator, check_array(fit.X, accept_sparse="csc", dtype=np.float32)
    if sparse.issparse(X):
        X.sort_indices()
    seeds, random = np.random.RandomState(forest.random_state), np.random.RandomState(0)
    params = {name: getattr(forest, name) for name in forest.estimator_params}
    tree = clone(forest.estimator).set_params(**params | {"random_state": random})
    rows, draws = X.shape[0], None
    for _ in range(forest.n_estimators):
        random.seed(seed := seeds.randint(np.iinfo(np.int32).max))
        if forest.bootstrap:
            draws = np.bincount(random.randint(0, rows, rows), minlength=rows).astype(float)
            random.seed(seed)
        with config_context(skip_parameter_validation=True, assume_finite=True):
            tree.fit(X, fit.y, draws, check_input=False)
        yield tree
