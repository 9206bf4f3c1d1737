"""Numbers as ordered categories."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from runner.formatting import is_number
from runner.steps.preprocessing.base import ColumnRewriter
from runner.wording import as_list

_MOST_BINS = 10_000


class Bin(ColumnRewriter):
    """Cut at `edges`, or into `bins` of equal `width` or equal shares of rows (`quantile`).

    The outer bins are open, so n edges make n + 1 bins. A bin holds its lower edge, or with
    `right` its upper one. Unlike `KBinsDiscretizer`, it takes gaps and given edges.
    """

    suffix = "bin"

    def __init__(
        self,
        edges: Sequence[float] | None = None,
        bins: int = 5,
        strategy: str = "quantile",
        labels: Sequence[str] | None = None,
        right: bool = False,
        keep: bool = False,
    ) -> None:
        self.edges = edges
        self.bins = bins
        self.strategy = strategy
        self.labels = labels
        self.right = right
        self.keep = keep

    def check(self) -> None:
        self.require_number("bins", 2, _MOST_BINS)
        self.require_count("bins", 2)
        self.require_among("strategy", ("quantile", "width"))
        edges, labels = as_list(self.edges), as_list(self.labels)
        rising = all(map(is_number, edges)) and all(a < b for a, b in pairwise(edges))
        self.require("edges", rising and (self.edges is None or bool(edges)), "rising numbers")
        count = len(edges) + 1 if edges else self.bins
        distinct = self.labels is None or len(set(labels)) == len(labels) == count
        self.require("labels", distinct, f"{count} different names, one for each bin")

    def _fit(self, X: pd.DataFrame) -> None:
        self.edges_ = {name: self._edges(X[name].dropna().to_numpy(float)) for name in X}

    def _edges(self, values: np.ndarray) -> np.ndarray:
        if self.edges is not None or not len(values):
            return np.array(as_list(self.edges), dtype=float)
        if self.strategy == "width":
            return np.linspace(values.min(), values.max(), self.bins + 1)[1:-1]
        edges = np.quantile(values, np.arange(1, self.bins) / self.bins)
        # An edge on a value that most rows share, such as 0, still has to part it from the rest.
        end = values.max() if self.right else values.min()
        others = values[values != end]
        if len(others):
            edges[edges == end] = others.max() if self.right else others.min()
        return edges

    def _rewrite(self, column: pd.Series) -> pd.Categorical:
        edges, values = self.edges_[column.name], column.to_numpy(float)
        if self.labels is None:
            edges = np.unique(edges)
        codes = np.searchsorted(edges, values, side="left" if self.right else "right")
        labels = self._labels(edges) if self.labels is None else list(map(str, self.labels))
        return pd.Categorical.from_codes(np.where(np.isnan(values), -1, codes), labels, True)

    def _labels(self, edges: np.ndarray) -> list[str]:
        for digits in range(6 if self.edges is None else 12, 18):
            texts = [
                np.format_float_positional(edge, digits, fractional=False, trim="-")
                for edge in edges
            ]
            if len(set(texts)) == len(texts):
                break
        if not texts:
            return ["all"]
        below, inside, above = ("<=", "({}, {}]", ">") if self.right else ("<", "[{}, {})", ">=")
        return [below + texts[0], *(inside.format(*p) for p in pairwise(texts)), above + texts[-1]]
