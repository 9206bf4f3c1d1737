"""What our transformers share: checked parameters, and the handling of their input.

A public `fit` or `transform` validates; a subclass holds only its algorithm.
"""

from collections.abc import Collection, Mapping, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from runner.errors import ConfigError, nearest
from runner.formatting import is_number
from runner.wording import as_list


class Preprocessor(BaseEstimator):
    def check(self) -> None:
        """Raise on a parameter that no data could make right. It is called before any fit."""

    def require(self, name: str, holds: bool, what: str) -> None:
        if not holds:
            raise ConfigError(f"{name} must be {what}, not {getattr(self, name)!r}.")

    def require_number(self, name: str, low: float = -np.inf, high: float = np.inf) -> None:
        value = getattr(self, name)
        bounds = f" from {low:g}" * (low > -np.inf) + f" to {high:g}" * (high < np.inf)
        self.require(name, is_number(value) and low <= value <= high, f"a number{bounds}")

    def require_count(self, name: str, least: int = 1) -> None:
        value = getattr(self, name)
        whole = is_number(value) and isinstance(value, Integral)
        self.require(name, whole and value >= least, f"a whole number from {least}")

    def require_among(self, name: str, choices: Collection[str]) -> None:
        """The parameter, or each item of a list, is one of `choices`."""
        for value in as_list(getattr(self, name)) or ["null"]:
            if value not in choices:
                raise ConfigError(f'{name} can\'t be "{value}".', nearest(value, choices))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class NumberTransformer(TransformerMixin, Preprocessor):
    """A transformer of a float matrix that may have gaps."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self.check()
        self._fit(validate_data(self, X, dtype=float, ensure_all_finite="allow-nan"))
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._transform(
            validate_data(self, X, dtype=float, ensure_all_finite="allow-nan", reset=False)
        )

    def _fit(self, X: np.ndarray) -> None:
        raise NotImplementedError

    def _transform(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class ColumnSelector(SelectorMixin, Preprocessor):
    """A selector whose `fit` sets `support_`."""

    support_: np.ndarray

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_


class FrameTransformer(TransformerMixin, Preprocessor):
    """From a DataFrame of typed columns to another, whose names can be told beforehand."""

    names_columns = False
    """Whether its own parameters can name columns."""

    def needs(self, available: Sequence[str]) -> Sequence[str]:
        """The columns that its parameters name. It is given them beside the chosen ones."""
        return ()

    def makes(self, kinds: Mapping[str, str], chosen: Sequence[str]) -> dict[str, str]:
        """The name and kind of each column that it returns. A final `*` stands for any ending."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None, chosen_columns: Sequence[str] | None = None) -> Self:
        self.check()
        frame = self._frame(X, reset=True)
        self.chosen_ = list(frame.columns if chosen_columns is None else chosen_columns)
        self._fit(frame)
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._transform(self._frame(X, reset=False))

    def _fit(self, X: pd.DataFrame) -> None:
        """Most operations learn nothing."""

    def _transform(self, X: pd.DataFrame) -> Any:
        raise NotImplementedError

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            return validate_data(self, X, reset=reset, skip_check_array=True).rename(columns=str)
        values = validate_data(self, X, reset=reset, dtype=float, ensure_all_finite="allow-nan")
        return pd.DataFrame(values, columns=input_names(self))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags


class ColumnRewriter(FrameTransformer):
    """Changes each column on its own: in place, or with `keep` into a new `COLUMN_SUFFIX`."""

    keep: bool
    suffix: str
    kind = "categorical"

    def makes(self, kinds: Mapping[str, str], chosen: Sequence[str]) -> dict[str, str]:
        return {**kinds, **{self._name(name): self.kind for name in chosen}}

    def _transform(self, X: pd.DataFrame) -> pd.DataFrame:
        changed = {self._name(name): self._rewrite(X[name]) for name in X}
        return beside(X, changed) if self.keep else pd.DataFrame(changed, index=X.index)

    def _name(self, name: str) -> str:
        return f"{name}_{self.suffix}" if self.keep else name

    def _rewrite(self, column: pd.Series) -> Any:
        raise NotImplementedError


def beside(X: pd.DataFrame, made: Mapping[str, Any]) -> pd.DataFrame:
    """New columns never take the place of old ones."""
    for name in made.keys() & set(X.columns):
        raise ConfigError(f'it would make a second column "{name}".', "Rename one of them.")
    return pd.concat([X, pd.DataFrame(made, index=X.index)], axis=1)


def input_names(estimator: Any, given: Any = None) -> list[str]:
    names = getattr(estimator, "feature_names_in_", None) if given is None else given
    return [f"x{i}" for i in range(estimator.n_features_in_)] if names is None else list(names)
