"""Numbers as ordered categories."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd

from runner.errors import ConfigError
from runner.formatting import is_number
from runner.parameters import Allowed, whole
from runner.steps.preprocessing.base import ColumnRewriter
from runner.wording import as_list


def _rising(value: Any) -> bool:
    edges = as_list(value)
    return bool(edges) and all(map(is_number, edges)) and all(a < b for a, b in pairwise(edges))


@dataclass(eq=False, repr=False)
class Bin(ColumnRewriter):
    """Cut at `edges`, or into `bins` of equal `width` or equal shares of rows (`quantile`).

    The outer bins are open, so n edges make n + 1 bins. A bin holds its lower edge, or with
    `right` its upper one. Unlike `KBinsDiscretizer`, it takes missing values and given edges.
    """

    suffix = "bin"

    edges: Annotated[Any, Allowed("rising numbers", _rising)] | None = None
    bins: Annotated[int, whole(2, 10_000)] = 5
    strategy: Literal["quantile", "width"] = "quantile"
    labels: Sequence[str] | None = None
    right: bool = False
    keep: bool = False

    def check(self) -> None:
        super().check()
        edges, labels = as_list(self.edges), as_list(self.labels)
        count = len(edges) + 1 if edges else self.bins
        if self.labels is not None and not len(set(labels)) == len(labels) == count:
            raise ConfigError(
                f"labels must be {count} different names, one for each bin, not {labels}."
            )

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
