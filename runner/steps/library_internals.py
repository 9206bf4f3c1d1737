"""All that the steps rely on in scikit-learn and imbalanced-learn beyond their public interfaces.

Neither offers another way to these things. Each has a test, and scikit-learn has an upper pin.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

_NOTHING_TO_DO = ("The specified ratio required", "No samples will be", "Not any neigbours")


class SelectsBySupport(SelectorMixin):
    """A selector whose `fit` sets `support_`."""

    support_: np.ndarray

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_


def searches_by_brute_force(neighbours: Any) -> bool:
    """What a fitted nearest-neighbours estimator made of `algorithm=auto`."""
    return neighbours._fit_method == "brute"


def output_format(transformer: Any) -> str:
    """What `set_output`, or else scikit-learn's config, asks of `transform`."""
    own = getattr(transformer, "_sklearn_output_config", {})
    return own.get("transform") or get_config()["transform_output"]


def resampled_if_needed(sampler: Any, X: np.ndarray, y: np.ndarray) -> tuple[Any, Any] | None:
    """None if the sampler has no rows to add or drop, which only its error's text tells."""
    try:
        return sampler.fit_resample(X, y)
    except (ValueError, RuntimeError) as error:
        if not str(error).startswith(_NOTHING_TO_DO):
            raise
        return None


@contextmanager
def without_warnings_by_position() -> Iterator[None]:
    """Two plain `UserWarning`s name columns by their position, which tells our user nothing."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Found unknown categories|Skipping features without")
        yield
