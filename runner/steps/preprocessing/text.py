"""Free text: tidied, and as numbers."""

import html
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

from runner.parameters import Count, NotNegative, Positive
from runner.steps.preprocessing.base import FrameTransformer
from runner.steps.preprocessing.levels import relabelled
from runner.wording import as_list

_TAG = re.compile(r"<[/!?]?[A-Za-z-][^<>]*>")
_StopWords = Literal["english"] | tuple[Any, ...] | None


@dataclass(eq=False, repr=False)
class CleanText(FrameTransformer):
    """In this order: markup, letter case, `replace`, stop words, punctuation and spare spaces.

    Words and phrases are matched whole, in any letter case. A column keeps its kind.
    """

    markup: bool = True
    lowercase: bool = True
    replace: Mapping[str, str] | None = None
    stop_words: _StopWords = None
    punctuation: bool = False

    def makes(self, kinds: Mapping[str, str], chosen: Sequence[str]) -> dict[str, str]:
        return dict(kinds)

    def _fit(self, X: pd.DataFrame) -> None:
        self.new_ = {str(old).lower(): str(new or "") for old, new in (self.replace or {}).items()}
        self.stops_ = _stop_words(self.stop_words)
        self.replaced_, self.stopped_ = _any_of(list(self.new_)), _any_of(self.stops_)

    def _transform(self, X: pd.DataFrame) -> pd.DataFrame:
        cleaned = pd.DataFrame({name: relabelled(X[name], self._clean) for name in X}, X.index)
        return cleaned.astype({name: "str" for name in X if X[name].dtype == "str"})

    def _clean(self, text: str) -> str | None:
        text = html.unescape(_TAG.sub(" ", text)) if self.markup else text
        text = " ".join((text.lower() if self.lowercase else text).split())
        if self.new_:
            text = self.replaced_.sub(lambda word: self.new_.get(word[0].lower(), word[0]), text)
        text = self.stopped_.sub(" ", text) if self.stops_ else text
        text = re.sub(r"[^\w\s]", " ", text) if self.punctuation else text
        return " ".join(text.split()) or None


@dataclass(eq=False, repr=False)
class Tfidf(FrameTransformer):
    """A TF-IDF vocabulary for each column. A missing value is an empty text."""

    kind = "encoded"

    max_features: Count | None = 1000
    ngram_range: tuple[int, int] = (1, 1)
    min_df: NotNegative = 1
    max_df: Positive = 1.0
    stop_words: _StopWords = None
    analyzer: Literal["word", "char", "char_wb"] = "word"
    sublinear_tf: bool = False

    def _fit(self, X: pd.DataFrame) -> None:
        settings = self.get_params() | {"stop_words": _stop_words(self.stop_words) or None}
        self.vectorizers_ = {}
        for name in X:
            vectorizer, texts = TfidfVectorizer(**settings), _texts(X[name])
            if any(map(vectorizer.build_analyzer(), texts)):
                self.vectorizers_[name] = vectorizer.fit(texts)
            else:
                warnings.warn(f'"{name}" has no words in the training rows', stacklevel=1)

    def _transform(self, X: pd.DataFrame) -> sparse.csr_array:
        parts = [found.transform(_texts(X[name])) for name, found in self.vectorizers_.items()]
        return sparse.csr_array(sparse.hstack(parts) if parts else (len(X), 0))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        words = ((name, found.get_feature_names_out()) for name, found in self.vectorizers_.items())
        return np.array([f"{name}_{word}" for name, found in words for word in found], dtype=object)


def _stop_words(words: Any) -> list[str]:
    found = ENGLISH_STOP_WORDS if words == "english" else as_list(words)
    return sorted(str(word).lower() for word in found)


def _any_of(words: Sequence[str]) -> re.Pattern[str]:
    longest_first = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    return re.compile(rf"(?<!\w)(?:{longest_first})(?!\w)", re.IGNORECASE)


def _texts(column: pd.Series) -> list[str]:
    return column.astype("str").fillna("").tolist()
