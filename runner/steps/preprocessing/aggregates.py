"""Summaries of the training rows that share a key."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd

from runner.errors import ConfigError, nearest
from runner.parameters import Allowed, some_of
from runner.steps.preprocessing.base import FrameTransformer, beside
from runner.wording import as_list

_KEYS = Allowed("the name of a column, or a list of them", lambda by: bool(as_list(by)))
_STATS = some_of("mean", "sum", "count", "median", "min", "max", "std")


@dataclass(eq=False, repr=False)
class GroupAggregates(FrameTransformer):
    """A new column for each column and statistic, and one for the `count` of rows.

    A key that the training rows lack has a count and a sum of 0, and otherwise the statistic of
    all training rows. A missing value is a key like any other.
    """

    names_columns = True

    by: Annotated[Any, _KEYS] = None
    stats: Annotated[Any, _STATS] = ("mean",)

    @property
    def _keys(self) -> list[str]:
        return [str(key) for key in as_list(self.by)]

    def needs(self, available: Sequence[str]) -> Sequence[str]:
        if absent := [key for key in self._keys if key not in available]:
            raise ConfigError(
                f'by names "{absent[0]}", which is not a predictor.', nearest(absent[0], available)
            )
        return self._keys

    def makes(self, kinds: Mapping[str, str], chosen: Sequence[str]) -> dict[str, str]:
        return {**kinds, **dict.fromkeys(self._summaries(chosen), "numeric")}

    def _summaries(self, chosen: Sequence[str]) -> dict[str, tuple[str, str]]:
        key, stats = "_".join(self._keys), as_list(self.stats)
        summaries = {
            f"{name}_{stat}_by_{key}": (name, stat)
            for name in chosen
            for stat in stats
            if name not in self._keys and stat != "count"
        }
        return summaries | ({f"{key}_count": (self._keys[0], "size")} if "count" in stats else {})

    def _fit(self, X: pd.DataFrame) -> None:
        summaries = self._summaries(self.chosen_)
        if not summaries:
            raise ConfigError("it has no numbers to summarise.", "Name them in columns.")
        self.known_ = [pd.Categorical(X[key]).categories for key in self._keys]
        groups, self.keys_ = self._key_codes(X).factorize()
        grouped = X.groupby(groups)
        self.values_ = {}
        for name, (column, stat) in summaries.items():
            unseen = 0.0 if stat in ("size", "sum") else X[column].agg(stat)
            self.values_[name] = np.append(grouped[column].agg(stat).fillna(unseen), unseen)

    def _key_codes(self, X: pd.DataFrame) -> pd.MultiIndex:
        found = (pd.Categorical(X[key]) for key in self._keys)
        return pd.MultiIndex.from_arrays(
            [
                np.append(known.get_indexer(column.categories), -2)[column.codes]
                for known, column in zip(self.known_, found, strict=True)
            ]
        )

    def _transform(self, X: pd.DataFrame) -> pd.DataFrame:
        groups = self.keys_.get_indexer(self._key_codes(X))
        return beside(X, {name: values[groups] for name, values in self.values_.items()})
