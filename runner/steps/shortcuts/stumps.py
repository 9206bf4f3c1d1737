"""Which column a stump would split, found from columns that were sorted once.

With weights that add up to 1, a split lowers the Gini impurity by |d|² / (W (1 - W)). W is the
weight on its left, and d is how far each class's weight there is from its share of W.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from runner.steps.shortcuts.rescaled import are_apart

_CACHED_CELLS, _MOST_CELLS = 2**13, 2**23
_LEAST_GAIN, _LEAST_SIDE = 1e-5, 1e-7
"""A split with less weight than this on a side gains next to nothing, however it is rounded."""


@dataclass(frozen=True, eq=False)
class _Block:
    """A few columns, each as a row."""

    columns: np.ndarray
    order: np.ndarray
    differs: np.ndarray
    """Whether a value is less than the next."""
    by_class: tuple[np.ndarray, np.ndarray] | None
    """For more than two classes: the rows by class and then by value, and the way back."""


@dataclass(frozen=True, eq=False)
class SortedColumns:
    X: sparse.csc_array
    y: np.ndarray
    blocks: list[_Block]
    indicators: np.ndarray
    """The columns of 0 and 1, which need no sorting."""
    ones: sparse.coo_array

    @classmethod
    def of(cls, X: Any, y: np.ndarray) -> "SortedColumns | None":
        """None for a matrix that is too large, or sparse in its other columns too."""
        if X.size > _MOST_CELLS:
            return None
        X = sparse.csc_array(X, copy=True)
        X.eliminate_zeros()
        cells = X.tocoo()
        numbers = np.unique(cells.col[cells.data != 1])
        if len(numbers) * len(y) > min(_MOST_CELLS, 10 * X.nnz):
            return None
        values, step = X[:, numbers].T.toarray(), max(1, _CACHED_CELLS // len(y))
        blocks = [
            _block(numbers[at : at + step], values[at : at + step], y)
            for at in range(0, len(numbers), step)
        ]
        indicators = np.setdiff1d(cells.col, numbers)
        return cls(X, y, blocks, indicators, X[:, indicators].tocoo())

    def stump(self, grow: Callable[[np.ndarray], Any], weights: np.ndarray) -> Any:
        """None unless one split is clearly the best, and one class the likeliest on each side."""
        if not weights.all():  # the library splits as if those rows were absent
            return None
        best, second, column = 0.0, 0.0, 0
        for columns, gains in self._gains(weights / weights.sum()):
            at = np.unravel_index(gains.argmax(), gains.shape)
            if (gain := gains[at]) > best:
                gains[at] = 0
                best, second, column = gain, max(best, gains.max()), columns[at[0]]
            else:
                second = max(second, gain)
        rounding = 1e-15 * len(weights)
        if best < _LEAST_GAIN or best - second < rounding / np.sqrt(best):
            return None
        cells, values = slice(*self.X.indptr[column : column + 2]), np.zeros(len(weights), "f4")
        values[self.X.indices[cells]] = self.X.data[cells]
        tree = grow(values[:, None])
        likeliest = np.sort(tree.value[1:, 0])[:, -2:]
        if not are_apart(np.unique(values)) or np.diff(likeliest).min() < rounding:
            return None
        tree.feature[0] = column
        return tree

    def _gains(self, weights: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Some columns, and for each the gain of every split."""
        shares = np.bincount(self.y, weights)
        if count := len(self.indicators):
            rows, classes = self.ones.row, len(shares)
            cells = self.ones.col.astype(np.intp) * classes + self.y[rows]
            sums = np.bincount(cells, weights[rows], count * classes).reshape(count, classes)
            side = sums.sum(axis=1, keepdims=True)
            squares = ((sums - side * shares) ** 2).sum(axis=1, keepdims=True)
            yield self.indicators, _gain(squares, side)
        both = weights + 1j * weights * (self.y - shares[-1])  # one pass adds up both parts
        for block in self.blocks:
            if block.by_class is None:
                sums = both.take(block.order).cumsum(axis=1)
                squares, side = 2 * sums.imag**2, sums.real
            else:
                squares, side = _squares(block, self.y, weights, shares)
            yield block.columns, _gain(squares, side) * block.differs


def _block(columns: np.ndarray, values: np.ndarray, y: np.ndarray) -> _Block:
    order, by_class = np.argsort(values, axis=1), None
    differs = np.diff(np.sort(values, axis=1), axis=1, append=-np.inf) > 0
    if y.max() > 1:
        places = np.argsort(y[order], axis=1, kind="stable")
        back = np.argsort(places, axis=1) + len(y) * np.arange(len(order))[:, None]
        by_class = np.take_along_axis(order, places, axis=1), back
    return _Block(columns, order, differs, by_class)


def _squares(
    block: _Block, y: np.ndarray, weights: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """|d|² and W after each row, at a cost that doesn't grow with the classes.

    A row adds w (e - shares) to d, where e marks its class.
    """
    assert block.by_class is not None
    (rows, back), share, square = block.by_class, shares[y], shares @ shares
    sums = (weights + 1j * weights * (share - square)).take(block.order).cumsum(axis=1)
    own = weights.take(rows).cumsum(axis=1).take(back)
    known = (np.cumsum(shares) - shares)[y] + weights * (1 - 2 * share + square) / 2
    along = own - known.take(block.order) - sums.real * share.take(block.order) - sums.imag
    return (along * (2 * weights).take(block.order)).cumsum(axis=1), sums.real


def _gain(squares: np.ndarray, side: np.ndarray) -> np.ndarray:
    return squares / np.maximum(side * (1 - side), _LEAST_SIDE)
