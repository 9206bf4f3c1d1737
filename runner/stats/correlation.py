"""Covariance and Pearson's correlation, each pair over the rows where both columns have a value.

`DataFrame.corr` gives the same, but pair by pair, which takes minutes for a wide table.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class PairSums:
    """[i, j] is a sum over the rows that have both columns, about those rows' means.

    Without missing values, `rows` is one number and `squares` one column.
    """

    rows: Any
    squares: np.ndarray
    """Of column i; NaN where it is constant."""
    products: np.ndarray

    @classmethod
    def of(cls, blocks: Iterable[np.ndarray], centre: np.ndarray) -> "PairSums":
        """From blocks of rows. `centre` lies near the columns' means, to keep the sums small."""
        each = (_sums(block - centre) for block in blocks)
        rows, sums, squares, products = reduce(lambda a, b: tuple(map(np.add, a, b)), each)
        means = sums / np.maximum(rows, 1)
        own = squares - sums * means
        products -= means * sums.T
        return cls(rows, np.where(own > 1e-12 * squares, own, np.nan), products)

    def covariance(self) -> np.ndarray:
        return self.products / np.where(self.rows > 1, self.rows - 1, np.nan)

    def correlation(self) -> np.ndarray:
        """NaN for a pair in which a column is constant."""
        spread = np.sqrt(self.squares)
        correlation = self.products / spread / spread.T
        np.fill_diagonal(correlation, correlation.diagonal().round())
        return correlation.clip(-1, 1, out=correlation)


def _sums(block: np.ndarray) -> tuple[Any, ...]:
    """The rows, sums, sums of squares and sums of products of each pair."""
    present = np.isfinite(block)
    if present.all():
        squares = np.einsum("ij,ij->j", block, block)
        return len(block), block.sum(axis=0)[:, None], squares[:, None], block.T @ block
    block, ones = np.where(present, block, 0), present.astype(float)
    return ones.T @ ones, block.T @ ones, np.square(block).T @ ones, block.T @ block
