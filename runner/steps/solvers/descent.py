"""The library's coordinate descent on a Gram matrix, with jumps where it would crawl.

Descent soon finds which slopes are not 0, and then takes thousands of rounds if their columns are
nearly collinear. Their values solve linear equations. The library's own test still ends the fit.
"""

import warnings
from contextlib import suppress
from typing import Any

import numpy as np
from scipy import linalg
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import enet_path

_FEWEST_COLUMNS = 250
"""With fewer, even thousands of rounds are quick."""
_COLUMNS_PER_ROUND = 15
"""A jump on as many columns takes about as long as a round."""
_DAMPING = 1e-5
"""The share that is added to the diagonal, as there may be more slopes than rows."""
_SHORTER = 0.5 ** np.arange(8)


def descend(
    net: Any, products: np.ndarray, right: np.ndarray, y: np.ndarray
) -> tuple[np.ndarray, float, int]:
    """The slopes of an elastic net, their duality gap, and the rounds of descent."""
    names = ("l1_ratio", "positive", "tol", "random_state", "selection")

    def after(rounds: int, start: np.ndarray) -> tuple[np.ndarray, float, int]:
        _, slopes, gaps, taken = enet_path(
            np.broadcast_to(0.0, (len(y), len(right))),  # of which only the shape is read
            y,
            alphas=[net.alpha],
            precompute=products,
            Xy=right,
            coef_init=start,
            max_iter=rounds,
            check_input=False,
            return_n_iter=True,
            **{name: getattr(net, name) for name in names},
        )
        return slopes[:, 0], gaps[0], taken[0]

    slopes, done = np.zeros(len(right)), 0
    rounds = min(len(right), len(y)) // _COLUMNS_PER_ROUND + 10
    jumps = len(right) >= _FEWEST_COLUMNS and net.selection == "cyclic"
    while jumps and done + rounds < net.max_iter:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            slopes, gap, taken = after(rounds, slopes)
        done += taken
        if taken < rounds:
            return slopes, gap, done
        with suppress(linalg.LinAlgError):
            _jump(slopes, products, right, net.alpha * len(y), net.l1_ratio)
    slopes, gap, taken = after(net.max_iter - done, slopes)
    return slopes, gap, done + taken


def _jump(
    slopes: np.ndarray, products: np.ndarray, right: np.ndarray, penalty: float, l1_ratio: float
) -> None:
    """Move towards the optimum for the present signs. A slope that would change its sign stops."""
    used = np.flatnonzero(slopes)
    start, curvature = slopes[used], products[used].take(used, axis=1)
    signs, diagonal = np.sign(start), curvature.diagonal() + penalty * (1 - l1_ratio)
    np.fill_diagonal(curvature, diagonal)
    gradient = curvature @ start - right[used] + penalty * l1_ratio * signs
    damped = curvature.copy()
    np.fill_diagonal(damped, diagonal * (1 + _DAMPING))
    factor = linalg.cho_factor(damped.T, lower=True, overwrite_a=True, check_finite=False)
    ends = start - np.outer(_SHORTER, linalg.cho_solve(factor, gradient, check_finite=False))
    ends[ends * signs < 0] = 0
    moves = ends - start
    changes = (moves * (gradient + moves @ curvature / 2)).sum(axis=1)
    if changes.min() < 0:
        slopes[used] = ends[changes.argmin()]
