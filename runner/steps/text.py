"""Free text as numbers."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import TfidfVectorizer


class Tfidf(TransformerMixin, BaseEstimator):
    """A TF-IDF vocabulary for each column. A gap is an empty text."""

    def __init__(self, max_features: int | None = 1000) -> None:
        self.max_features = max_features

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.vectorizers_ = {
            name: TfidfVectorizer(max_features=self.max_features).fit(_texts(X[name])) for name in X
        }
        return self

    def transform(self, X: pd.DataFrame) -> sparse.csr_array:
        parts = [found.transform(_texts(X[name])) for name, found in self.vectorizers_.items()]
        return sparse.csr_array(sparse.hstack(parts))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        words = ((name, found.get_feature_names_out()) for name, found in self.vectorizers_.items())
        return np.array([f"{name}_{word}" for name, found in words for word in found], dtype=object)


def _texts(column: pd.Series) -> pd.Series:
    return column.astype("str").fillna("")
