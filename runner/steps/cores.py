"""Idle cores for forests, whose answers stay the same to the last bit.

Each tree's seed is drawn before any is grown, so threads don't change a fit. A forest's own threads
would add up its trees' predictions in the order in which they end. Here each thread takes some of
the rows through all the trees, in their order.
"""

import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
from joblib import cpu_count, parallel_config

from runner.importing import locate

FORESTS = {
    "RandomForestClassifier": "sklearn.ensemble",
    "RandomForestRegressor": "sklearn.ensemble",
    "ExtraTreesClassifier": "sklearn.ensemble",
    "ExtraTreesRegressor": "sklearn.ensemble",
    "BalancedRandomForestClassifier": "imblearn.ensemble",
}
_ROWS_PER_THREAD = 1_000
_cores = ContextVar("cores", default=1)


@contextmanager
def using_cores(most: int | None = None) -> Iterator[None]:
    """By default, all that this process may use."""
    token = _cores.set(min(cpu_count(), most or cpu_count()))
    try:
        yield
    finally:
        _cores.reset(token)


def is_forest(estimator: Any) -> bool:
    """A subclass may fit or predict in a way of its own."""
    name = type(estimator).__name__
    return name in FORESTS and type(estimator) is locate(f"{FORESTS[name]}.{name}")


def _threads(estimator: Any, X: Any) -> int:
    """An `n_jobs` that the user set stands."""
    if _cores.get() == 1 or not is_forest(estimator) or estimator.n_jobs is not None:
        return 1
    return max(1, min(_cores.get(), np.shape(X)[0] // _ROWS_PER_THREAD))


@contextmanager
def fitting(estimator: Any, X: Any) -> Iterator[None]:
    if (threads := _threads(estimator, X)) == 1:
        yield
        return
    # scikit-learn's threads each swap the warning filters, and may leave the wrong ones behind.
    with parallel_config("threading", n_jobs=threads), warnings.catch_warnings():
        yield


def answer(estimator: Any, method: str, X: Any) -> np.ndarray:
    """What the estimator's method gives."""
    threads = _threads(estimator, X) if isinstance(X, np.ndarray) else 1
    labels = method == "predict" and hasattr(estimator, "classes_")
    if threads == 1 or labels or not max(-X.min(), X.max()) <= np.finfo(np.float32).max:
        return getattr(estimator, method)(X)

    def mean(rows: np.ndarray) -> np.ndarray:
        each = (getattr(tree, method)(rows, check_input=False) for tree in estimator.estimators_)
        return np.divide(sum(each), len(estimator.estimators_))

    with ThreadPoolExecutor(threads) as pool:
        return np.concatenate(list(pool.map(mean, np.array_split(X.astype(np.float32), threads))))
