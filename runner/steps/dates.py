"""Dates as numbers that a model can use."""

from collections.abc import Sequence
from typing import Any, Self

import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin


class DateParts(TransformerMixin, BaseEstimator):
    """Each date column becomes a column per part. `days` counts from 1970."""

    def __init__(
        self, parts: Sequence[str] = ("days", "year", "month", "day", "weekday", "hour")
    ) -> None:
        self.parts = parts

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.timed_ = {
            name for name in X if (X[name].dropna() != X[name].dropna().dt.normalize()).any()
        }
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(
            {
                f"{name}_{part}": _part(X[name], part)
                for name in X
                for part in self.parts
                if part != "hour" or name in self.timed_
            }
        )


def _part(dates: pd.Series, part: str) -> pd.Series:
    if part == "days":
        return (dates - pd.Timestamp(0)) / pd.Timedelta(days=1)
    return getattr(dates.dt, part).astype(float)
