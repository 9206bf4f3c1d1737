"""What our transformers share: what a pipeline can ask of them, and the handling of their input.

A public `fit` or `transform` validates; a subclass holds only its algorithm.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from runner.errors import ConfigError
from runner.steps.base import CheckedEstimator
from runner.steps.table import FeatureTable

Text = str | float
"""Not checked: the command line reads a name such as 2020 as a number."""


def named_after(columns: Sequence[str], kind: str) -> dict[str, str]:
    """Columns whose names begin with those that they are made from: `a`, `a_red`, `a^2`, `a*b`."""
    return {name + ending: kind for name in columns for ending in ("", "_*", "^*", "**")}


class Preprocessor(TransformerMixin, CheckedEstimator):
    """What a pipeline can ask of a transformer of ours."""

    names_columns = False
    """Whether its own parameters can name columns."""
    kind = "numeric"
    """Of the columns that it makes."""

    def needs(self, available: Sequence[str]) -> Sequence[str]:
        """The columns that its parameters name. It is given them beside the chosen ones."""
        return ()

    def makes(self, kinds: Mapping[str, str], chosen: Sequence[str]) -> dict[str, str]:
        """Before any fit: each column that it returns, by kind. A final `*` is any ending."""
        return named_after(chosen, self.kind)

    def fit_arguments(self, given: FeatureTable, chosen: Sequence[str]) -> dict[str, Any]:
        """What its `fit` needs to know of the columns, beyond their values."""
        return {}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class NumberTransformer(Preprocessor):
    """A transformer of a float matrix that may have missing values."""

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


class FrameTransformer(Preprocessor):
    """From a DataFrame of typed columns to another, whose names can be told beforehand."""

    def fit_arguments(self, given: FeatureTable, chosen: Sequence[str]) -> dict[str, Any]:
        return {"chosen_columns": chosen}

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
        """Most of them learn nothing."""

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
    if taken := [name for name in made if name in X.columns]:
        raise ConfigError(f'it would make a second column "{taken[0]}".', "Rename one of them.")
    return pd.concat([X, pd.DataFrame(made, index=X.index)], axis=1)


def input_names(estimator: Any, given: Any = None) -> list[str]:
    names = getattr(estimator, "feature_names_in_", None) if given is None else given
    return [f"x{i}" for i in range(estimator.n_features_in_)] if names is None else list(names)
