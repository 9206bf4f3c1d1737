"""An orthonormal basis for a design matrix, and which of its columns are aliased.

Columns are centred and scaled before the decomposition, so that no result depends on their units.
"""

from dataclasses import dataclass

import numpy as np

TOLERANCE = 1e-7
"""A column is aliased when the others leave less than this share of its length, as in R's lm."""
NEGLIGIBLE = 1e-6
"""Below this, a unit-length column has no part in a linear dependence."""
_BLOCK_ROWS = 8192


def upper(X: np.ndarray) -> np.ndarray:
    """R of the QR decomposition."""
    return np.asarray(np.linalg.qr(X, mode="r"))


def triangle(
    X: np.ndarray, centre: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """R of the QR decomposition of X - centre with its columns at unit length, and their lengths.

    Rows are taken in blocks, so X is never copied whole. A constant column comes out as zeros.
    """
    R = np.empty((0, X.shape[1]))
    step = max(_BLOCK_ROWS, 8 * X.shape[1])
    for start in range(0, len(X), step):
        block = X[start : start + step] - centre
        if weights is not None:
            block *= np.sqrt(weights[start : start + step, None])
        R = upper(np.vstack([R, block]))
    length = np.linalg.norm(R, axis=0)
    total = len(X) if weights is None else weights.sum()
    flat = length <= 1e-11 * np.sqrt(total) * np.abs(centre)  # only the mean's rounding is left
    R[:, flat] = 0
    length[flat] = 1
    return R / length, length


def independent(R: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which unit-length columns add to those before them, and an orthonormal basis of these."""
    kept = np.zeros(R.shape[1], dtype=bool)
    found = np.empty((min(R.shape), R.shape[0]))
    rank = 0
    for index, column in enumerate(R.T):
        for _ in range(2):  # a second pass removes the rounding of the first
            column = column - (found[:rank] @ column) @ found[:rank]
        length = np.linalg.norm(column)
        if length > TOLERANCE:
            kept[index], found[rank] = True, column / length
            rank += 1
    return kept, found[:rank].T


@dataclass(frozen=True, eq=False)
class Basis:
    q: np.ndarray
    """Orthonormal columns that span X."""
    back: np.ndarray
    """Turns coefficients of `q` into coefficients of X. Those of aliased columns are zero."""
    kept: np.ndarray
    null: np.ndarray
    """A column for each aliased column of X: X @ null is zero."""
    length: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray) -> "Basis":
        """If the first column is all ones, it is the intercept, and the others are centred."""
        centre = np.zeros(X.shape[1])
        if (X[:, 0] == 1).all():
            centre[1:] = X[:, 1:].mean(axis=0)
        R, length = triangle(X, centre)
        kept, directions = independent(R)
        back = np.zeros((X.shape[1], directions.shape[1]))
        back[kept] = np.linalg.inv(directions.T @ R[:, kept])
        null = np.eye(X.shape[1])[:, ~kept] - back @ (directions.T @ R[:, ~kept])
        null[np.abs(null) < NEGLIGIBLE] = 0
        back, null = back / length[:, None], null / length[:, None]
        q = (X - centre) @ back
        back[0] -= centre @ back
        shift = centre @ null
        null[0] -= np.where(np.abs(shift) > 1e-9 * (np.abs(centre) @ np.abs(null)), shift, 0)
        return cls(q, back, kept, null, length)

    @property
    def entangled(self) -> np.ndarray:
        """The columns that take part in a dependence, whether aliased or kept."""
        return np.count_nonzero(self.null, axis=1) > 0

    def determines(self, rows: np.ndarray) -> np.ndarray:
        """Whether each new row's prediction is the same whichever aliased columns are dropped."""
        size = np.abs(rows) @ np.abs(self.null)
        return (np.abs(rows @ self.null) <= NEGLIGIBLE * size).all(axis=1)
