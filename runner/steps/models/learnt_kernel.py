"""The kernel of `model=gaussian_process`, and the slope of its marginal likelihood.

It is a sum of three parts: a line in each column, a curve in each column, and a Matérn kernel over
all columns for their interactions. Each column has its own size in each part, so useless ones drop
out. The Matérn part also stretches each column between its knots.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack
from scipy.special import expit, logit

from runner.steps.models.mlp_ensemble import softly_clipped

_EVEN_SPAN, _FEWEST_PIECES = 12**0.5, 3
"""The range of evenly spread values with a variance of 1, and the fewest pieces that share it."""
_ROUNDED_TIP = 4e-4
"""Added to squared distances, so that rounding errors don't grow where two rows meet."""
_LEAST_NOISE, _LEAST_CURVATURE = 3e-4, 1e-4
_NEWTON_STEPS, _LONGEST_STEP, _CLOSE_ENOUGH = 6, 2.0, 0.3
_STRETCH_PRIOR = 2.0
_ROWS_AVERAGED = 5_000
_TAIL, _FAR_OUT = 0.01, 10.0
"""Take a column's range without its tails. A value is far out if it is so many ranges outside."""


class Ramps:
    """Standardises the columns, and cuts each at its quantiles into ramps that rise by 1.

    Values that are far out get a ramp of their own, so that a lone 9999999 flattens no others.
    """

    def __init__(self, X: np.ndarray, pieces: int) -> None:
        usual = np.array([_without_far_values(column) for column in X.T])
        knots = [
            np.union1d(_knots(near, pieces), [column.min(), column.max()])
            for near, column in zip(usual, X.T, strict=True)
        ]
        counts = np.array([len(each) - 1 for each in knots])
        self.columns, self.owner = X.shape[1], np.repeat(np.arange(X.shape[1]), counts)
        """Of each ramp: its column."""
        self.first, self.curved = np.cumsum(counts) - counts, counts[self.owner] > 1
        """Each column's first ramp, and whether a ramp's column has more than one."""
        self.left = np.concatenate([each[:-1] for each in knots])
        self.width = np.concatenate([np.diff(each) for each in knots])
        span = np.where(counts > 1, np.ptp(usual, axis=1), self.width[self.first])
        self.centre = usual.mean(axis=1)
        self.spread = span * np.where(counts > 1, (usual / span[:, None]).std(axis=1), 1)
        self.height = 2 / np.sqrt(counts[self.owner[self.curved]] + 1)
        self.group = np.r_[np.arange(self.columns), self.columns + self.owner[self.curved]]
        """Of each additive term: its column's line, or else that column's curve."""
        ends = np.array([self.left, self.left + self.width]) - self.centre[self.owner]
        low, high = softly_clipped(ends / self.spread[self.owner])
        even = _EVEN_SPAN / counts[self.owner].clip(_FEWEST_PIECES)
        self.length = np.where(self.curved, (high - low + even) / 2, 1)
        """Halfway between the values and their ranks."""
        self.level = np.mean(self._rising(X[:: 1 + len(X) // _ROWS_AVERAGED]), axis=0)

    def _rising(self, X: np.ndarray) -> np.ndarray:
        ramps = X.take(self.owner, axis=1)
        ramps -= self.left
        ramps /= self.width
        return ramps.clip(0, 1, out=ramps)

    def __call__(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ramps, and the additive terms."""
        ramps = self._rising(X)
        ramps -= self.level
        lines = softly_clipped((X - self.centre) / self.spread)
        curves = ramps.compress(self.curved, axis=1)
        curves *= self.height
        return ramps, np.hstack([lines, curves])


def _without_far_values(column: np.ndarray) -> np.ndarray:
    """They become the nearest of the others."""
    ordered, tail = np.sort(column), min(math.ceil(_TAIL * len(column)), len(column) // 2)
    low, high = ordered[tail], ordered[-1 - tail]
    if low >= high:
        return column
    reach = _FAR_OUT * (high - low)
    near = ordered[(ordered >= low - reach) & (ordered <= high + reach)]
    return column.clip(near[0], near[-1])


def _knots(column: np.ndarray, pieces: int) -> np.ndarray:
    """A common value, such as a zero, counts for one piece at most."""
    values, counts = np.unique(column, return_counts=True)
    if len(values) < 3:
        return values if len(values) == 2 else np.r_[values, values + np.abs(values) + 1]
    shares = np.cumsum(np.minimum(counts, len(column) / pieces))
    inner = np.searchsorted(shares, np.arange(1, pieces) * shares[-1] / pieces)
    return values[np.unique([0, *inner, len(values) - 1])]


@dataclass
class LearntKernel:
    ramps: Ramps
    smooth: bool
    """Whether the Matérn part has the order 3/2, or else 1/2."""
    logs: np.ndarray
    """Of each column's relevance, each line's and curve's variance, each ramp's stretch, the
    Matérn part's variance, and the noise."""

    @classmethod
    def first(cls, ramps: Ramps, smooth: bool, X: np.ndarray) -> Self:
        """All columns count alike."""
        spreads, columns = ramps(X)[1].var(axis=0) + 1e-6, ramps.columns
        sizes = [1 / spreads[:columns].sum(), 0.3 / spreads.sum(), 1, 0.7, 0.2]
        counts = [columns, 2 * columns, len(ramps.owner), 1, 1]
        return cls(ramps, smooth, np.repeat(np.log(sizes), counts))

    @property
    def stretches(self) -> slice:
        return slice(3 * self.ramps.columns, -2)

    @property
    def noise(self) -> float:
        return np.exp(self.logs[-1]) + _LEAST_NOISE

    def embed(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows as points for `matern`, and as terms whose products are the additive parts."""
        return self._parts(X)[1:]

    def _parts(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        (ramps, terms), own = self.ramps(X), self.ramps
        ramps *= own.length * np.exp(self.logs[own.owner] / 2 + self.logs[self.stretches])
        terms *= np.exp(self.logs[own.columns + own.group] / 2)
        return ramps, np.add.reduceat(ramps, own.first, axis=1), terms

    def matern(self, points: np.ndarray, others: np.ndarray) -> np.ndarray:
        return self._matern(points, others)[0]

    def _matern(self, points: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Also how fast it falls with half the squared distance."""
        distances = points @ (-2 * others.T)
        distances += np.square(points).sum(axis=1, keepdims=True) + _ROUNDED_TIP
        distances += np.square(others).sum(axis=1)
        np.sqrt(distances, out=distances)
        decay = self.logs[-2] - distances
        np.exp(decay, out=decay)
        if not self.smooth:
            return decay, np.divide(decay, distances, out=distances)
        distances += 1
        return np.multiply(decay, distances, out=distances), decay

    def slope(
        self, X: np.ndarray, y: np.ndarray, weights: np.ndarray, batches: float
    ) -> np.ndarray:
        """Of the log posterior in `logs`, from one of so many `batches`. `y` holds standardised
        numbers, or booleans that say which rows are of some class."""
        (ramps, points, terms), own = self._parts(X), self.ramps
        matern, fall = self._matern(points, points)
        covariance = terms @ terms.T + matern + 1
        if y.dtype == bool:
            pull, of_noise = _pull_of_class(covariance, y, weights), 0.0
        else:
            pull = _pull_of_numbers(covariance, y, self.noise / weights)
            of_noise = np.exp(self.logs[-1]) * (pull.diagonal() / weights).sum()
        fall *= pull
        moves = fall @ points - fall.sum(axis=1, keepdims=True) * points
        of_ramps = (moves[:, own.owner] * ramps).sum(axis=0)
        of_terms = np.bincount(own.group, (terms * (pull @ terms)).sum(axis=0), 2 * own.columns)
        of_columns, of_matern = np.bincount(own.owner, of_ramps), np.vdot(pull, matern)
        slope = np.r_[of_columns, of_terms, 2 * of_ramps * own.curved, of_matern, of_noise]
        slope *= batches / 2
        slope[self.stretches] -= _STRETCH_PRIOR * self.logs[self.stretches]
        return slope


def factored(covariance: np.ndarray, noise: np.ndarray | float) -> tuple[np.ndarray, bool]:
    """Cholesky's lower factor, with `noise` on the diagonal."""
    total = covariance.T.copy(order="F")
    total[np.diag_indices_from(total)] += noise
    return cho_factor(total, lower=True, overwrite_a=True, check_finite=False)


def _inverse(factor: tuple[np.ndarray, bool]) -> np.ndarray:
    half = np.tril(lapack.dtrtri(factor[0], lower=True)[0])
    return half.T @ half


def _pull_of_numbers(covariance: np.ndarray, y: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Twice the slope of the log marginal likelihood in each covariance."""
    inverse = _inverse(factored(covariance, noise))
    return np.outer(inverse @ y, inverse @ y) - inverse


def _pull_of_class(covariance: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The same under Laplace's approximation, with the effect of the mode's moving."""
    base = logit((weights @ y + 0.5) / (weights.sum() + 1))
    scores = np.zeros(len(y))
    for _ in range(_NEWTON_STEPS):
        chances = expit(base + scores)
        curvature = (chances * (1 - chances)).clip(_LEAST_CURVATURE)
        noise, working = 1 / (weights * curvature), scores + (y - chances) / curvature
        factor = factored(covariance, noise)
        dual = cho_solve(factor, working, check_finite=False)
        step = covariance @ dual - scores
        scores += step.clip(-_LONGEST_STEP, _LONGEST_STEP)
        if np.abs(step).max() < _CLOSE_ENOUGH:
            break
    inverse = _inverse(factor)
    through_mode = inverse @ ((noise - noise**2 * inverse.diagonal()) * (1 - 2 * chances))
    half = np.outer(dual - through_mode, dual / 2)
    return half + half.T - inverse
